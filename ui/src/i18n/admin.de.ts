import type * as english from "./admin.en";

const runs = (n: number) => `${n.toLocaleString("de")} ${n === 1 ? "Lauf" : "Läufe"}`;

export const manageAgents: typeof english.manageAgents = {
  make: "Neuer Agent",
  copy: "Kopieren",
  rename: "Umbenennen",
  delete: "Löschen",
  copyTitle: (name) => `${name} kopieren`,
  renameTitle: (name) => `${name} umbenennen`,
  deleteTitle: (name) => `${name} löschen`,
  name: "Name",
  nameHint: "Buchstaben von a bis z, Ziffern, _ und -",
  descriptionHint: "Das lesen Personen, wenn sie einen Agenten wählen.",
  firstInstructions:
    "Antworte in der Sprache der Person. Nimm Fakten aus deinen Tools, und sag es, wenn du etwas nicht weißt.",
  next: "Weiter",
  renameText: "Seine Chats und wartenden Läufe gehen weiter, und Programme erreichen ihn auch unter dem alten Namen.",
  deleteText:
    "Seine Chats bleiben lesbar, lassen sich aber nicht fortsetzen. Seine Läufe bleiben im Protokoll, und seine Suiten behalten ihre Fälle.",
  cancels: (n) => `Noch nicht beendet: ${runs(n)}. Das Löschen bricht alles davon ab, samt den offenen Anfragen.`,
  deleteConfirm: "Agenten löschen",
  access: "Wer ihn nutzen darf",
  nobody: "Die Datei lässt zurzeit niemanden zu.",
  unknown: (names) => `Dazu gibt es noch kein Konto: ${names}`,
  improve: "Verbessern und testen",
  editTool: "Bearbeiten und testen",
  connect: "System verbinden",
  askAdminForKey: "Dem Modell dieses Agenten fehlt noch der Schlüssel. Bitte sagen Sie einem Admin Bescheid.",
};

export const runTotals: typeof english.runTotals = {
  sort: "Sortieren nach",
  orders: { newest: "Datum", cost: "Kosten" },
  sum: (n, cost) => `${runs(n)} für ${cost}. Diagramme, Liste und Export enthalten dieselben Läufe.`,
  unlisted: (parts) => `Außerdem an diesen Tagen ausgegeben, hier ohne Zeile: ${parts}.`,
  kinds: {
    evals_usd: "Evals und Tuning",
    knowledge_usd: "Indexieren von Dokumenten",
    erased_usd: "gelöschte Chats",
  },
  erasedOrEarlier: "gelöschte Chats und früher begonnene Läufe",
};

export const adminReasons: typeof english.adminReasons = {
  no_agent: ({ agent }) =>
    `Es gibt keinen Agenten ${agent}. Vielleicht wurde er gelöscht; beginnen Sie einen Chat mit einem anderen.`,
  no_model_key: ({ name }) => `Dieser Agent kann erst laufen, wenn sein Modell einen Schlüssel hat (${name}).`,
  agent_former_name: ({ agent }) =>
    `Die früheren Chats von ${agent} brauchen diesen Namen noch. Wählen Sie einen anderen.`,
  agent_at_work: ({ agent }) =>
    `Dieser Agent arbeitet gerade für ${agent}. Benennen Sie ihn um, sobald dieser Lauf beendet oder abgebrochen ist.`,
  agent_in_use: ({ files }) => `Dieser Agent lässt sich nicht löschen, solange er in ${files} verwendet wird.`,
  agent_has_runs: () =>
    "Inzwischen haben weitere Läufe dieses Agenten begonnen. Es wurde nichts gelöscht; versuchen Sie es erneut.",
  bad_time_limit: () => "Ein Zeitlimit muss über null liegen, etwa 90s oder 10m.",
  field_at_least: ({ field, limit }) => `„${field}“ muss mindestens ${limit} sein.`,
  field_above: ({ field, limit }) => `„${field}“ muss über ${limit} liegen.`,
  field_at_most: ({ field, limit }) => `„${field}“ darf höchstens ${limit} sein.`,
  field_too_short: ({ field, limit }) =>
    limit === "1" ? `„${field}“ darf nicht leer sein.` : `„${field}“ braucht mindestens ${limit} Zeichen.`,
  field_too_long: ({ field, limit }) => `„${field}“ darf höchstens ${limit} Zeichen haben.`,
  field_too_many: ({ field, limit }) => `„${field}“ darf höchstens ${limit} Einträge haben.`,
  field_missing: ({ field }) => `„${field}“ fehlt.`,
  field_whole_number: ({ field }) => `„${field}“ muss eine ganze Zahl sein.`,
  field_invalid: ({ field }) => `Der Wert von „${field}“ ist nicht gültig.`,
};

export const fieldNames: typeof english.fieldNames = {
  cost_usd: "Kosten in US-Dollar",
  description: "Beschreibung",
  email: "E-Mail",
  message: "Nachricht",
  password: "Passwort",
  processes: "Prozesse",
  query: "Suche",
  since: "Von",
  steps: "Schritte",
  title: "Titel",
  until: "Bis",
};
