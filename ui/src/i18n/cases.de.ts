import type * as english from "./cases.en";

export const cases: typeof english.cases = {
  make: "Eval-Fall anlegen",
  offer: "Als Testfall anbieten",
  about: "Ein Fall stellt dieselbe Frage später als Probelauf noch einmal und prüft, was der Agent tut.",
  shared: "Alles, was hier steht, kommt in die Dateien des Projekts und bleibt dort, auch wenn der Chat gelöscht wird.",
  consent:
    "Wenn Sie ihn anbieten, können Admins lesen, was hier steht, und sonst nichts aus Ihrem Chat. " +
    "Nimmt ihn jemand an, bleibt er in den Dateien des Projekts, auch wenn Sie den Chat löschen. " +
    "Bis dahin können Sie ihn zurückziehen.",
  ownerOffers: (owner) => `Dieser Chat ist privat. ${owner} kann das dort als Testfall anbieten.`,
  sendOffer: "Den Admins anbieten",
  offered: "Angeboten. Sie können den Fall zurückziehen, bis ein Admin ihn angenommen hat.",
  withdraw: "Angebot zurückziehen",
  decline: "Ablehnen",
  contains: "Eine richtige Antwort enthält",
  anyQuery:
    "Viele Abfragen sind richtig, deshalb wird die Antwort geprüft. Nennen Sie die richtige Zahl oder den Namen, je Zeile eine Angabe.",
  suiteHint: "Ein neuer Name legt eine neue Suite an.",
  added: (file) => `Zu ${file} hinzugefügt.`,
  offers: "Angebotene Fälle",
  offeredBy: "Angeboten von",
  offeredAt: "Wann",
  look: "Prüfen",
  lookAt: (owner) => `Angebot von ${owner} prüfen`,
  fields: "Richtig, je Feld",
  field: "Feld",
  right: "Richtig",
  before: "Vorher",
  after: "Nachher",
};

export const caseReasons: typeof english.caseReasons = {
  case_incomplete: () => "Daraus lässt sich kein Fall machen, weil der Lauf seine Arbeit nicht beendet hat.",
  offers_full: () => "Zu viele Ihrer Angebote warten noch. Zuerst muss sich ein Admin darum kümmern.",
};
