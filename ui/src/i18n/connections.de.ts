import type * as en from "./connections.en";

export const connectionReasons: typeof en.connectionReasons = {
  credentials_refused: () =>
    "Das andere System hat diese Anmeldung abgelehnt. Prüfen Sie sie, und versuchen Sie es erneut.",
  credentials_incomplete: () => "Die Anmeldung ist unvollständig. Füllen Sie alle Felder aus.",
  connection_unreachable: () =>
    "Das andere System ist nicht erreichbar, deshalb wurde nichts gespeichert. Versuchen Sie es später erneut.",
  connection_key: () =>
    "Dieser Server kann persönliche Anmeldungen zurzeit weder speichern noch öffnen. Bitte informieren Sie einen Admin.",
  not_connected: ({ connection }) => `Für ${connection} ist kein Konto verbunden.`,
  account_refused: ({ connection }) =>
    `${connection} hat die alte Anmeldung abgelehnt. Sie ist erneuert, versuchen Sie es also noch einmal.`,
  token_unavailable: ({ connection }) =>
    `Ihre Anmeldung bei ${connection} ließ sich nicht erneuern. Versuchen Sie es gleich noch einmal.`,
  account_changed: () => "Seit der Freigabe wurde ein anderes Konto verbunden, deshalb ist ein neues Ja nötig.",
};

export const connections: typeof en.connections = {
  title: "Verbindungen",
  text: "Agenten nutzen diese Systeme mit Ihrem eigenen Konto, und nur in Ihren eigenen Chats und Läufen.",
  none: "Kein System braucht ein Konto von Ihnen",
  states: { none: "Nicht verbunden", connected: "Verbunden", lapsed: "Nicht angenommen" },
  connect: "Verbinden",
  connectTo: (name) => `${name} verbinden`,
  signIn: "Anmelden und verbinden",
  again: "Neu verbinden",
  notNow: "Jetzt nicht",
  disconnect: "Trennen",
  disconnectFrom: (name) => `${name} trennen`,
  disconnectText: "werk löscht die gespeicherte Anmeldung. Ein Agent, der sie braucht, fragt Sie erneut.",
  username: "Benutzername",
  mailbox: "Adresse des Postfachs",
  token: "Token",
  passwordHint: "Ihr Passwort für das andere System, nicht für werk. Nehmen Sie möglichst ein App-Passwort.",
  goesTo: (host) =>
    `Ihre Anmeldung wird verschlüsselt gespeichert und nur für ${host} benutzt. Der Agent sieht sie nie.`,
  asks: (name) =>
    `Dafür ist Ihr eigenes Konto bei „${name}“ nötig. Verbinden Sie es, dann geht die Arbeit von selbst weiter.`,
  lapsed: (name) =>
    `Ihre Anmeldung bei „${name}“ gilt nicht mehr oder war falsch eingegeben. Verbinden Sie sie neu, dann geht die Arbeit von selbst weiter.`,
  sameAccount: "Das wartet auf dasselbe Konto wie oben.",
  notHere: "Oben verbinden. Hier nie ein Passwort eingeben",
  connected: "Konto verbunden",
  declined: "Kein Konto verbunden, deshalb nicht ausgeführt",
  actsAs: (account, name) => `Konto: ${account} bei ${name}`,
  actsWithToken: (account, name) => `Konto: das von ${account} für ${name} verbundene`,
  account: "Konto",
  otherAccount: "Anderes Konto",
  failures: {
    denied: "Sie haben den Zugriff nicht erlaubt, deshalb wurde kein Konto verbunden.",
    expired:
      "Diese Anmeldung hat zu lange gedauert, wurde schon benutzt oder durch eine neuere ersetzt. Es wurde nichts geändert.",
    failed:
      "Die Anmeldung ist fehlgeschlagen, deshalb wurde kein Konto verbunden. Versuchen Sie es erneut, und informieren Sie einen Admin, wenn es so bleibt.",
  },
};
