import type * as english from "./systems.en";

export const systems: typeof english.systems = {
  title: "Systeme",
  text: "Die Datenbanken, APIs, Postfächer und MCP-Server, mit denen Agenten arbeiten.",
  none: "Noch ist kein System verbunden",
  noneText: "Eine Datenbank, eine API, ein Postfach oder ein MCP-Server.",
  types: {
    sql: "Datenbank",
    openapi: "API",
    http: "API",
    imap: "Postfach",
    smtp: "Postausgang",
    caldav: "Kalender",
    mcp: "MCP-Server",
    program: "MCP-Programm",
  },
  usedBy: (agents) => `Genutzt von ${agents}`,
  unused: "Kein Agent nutzt es",

  connect: "System verbinden",
  firstStep: "Schritt 1 von 2: Geben Sie an, wo es zu finden ist. Der Test speichert nichts.",
  secondStep: "Schritt 2 von 2: Wählen Sie die Werkzeuge, und wer sie bekommt.",
  kind: "Art des Systems",
  kinds: {
    database: { title: "Datenbank", text: "PostgreSQL, MySQL oder MariaDB" },
    api: { title: "API", text: "Mit OpenAPI-Beschreibung" },
    mailbox: { title: "Postfach", text: "Über IMAP und SMTP" },
    mcp: { title: "MCP-Server", text: "Unter einer Webadresse" },
  },
  name: "Name",
  nameHint: "Ein kurzer Name in Kleinbuchstaben, etwa shop.",
  address: "Adresse",
  databaseHint: "Sie beginnt mit postgres:// oder mysql:// und endet mit dem Namen der Datenbank.",
  serverHint: "Ein Server, der als Programm läuft, lässt sich nur in den Projektdateien eintragen.",
  user: "Benutzer",
  readerHint: "Am besten ein Konto, das nur lesen darf.",
  apiUserHint: "Nur wenn die API Benutzer und Passwort verlangt.",
  password: "Passwort",
  token: "Schlüssel, Token oder Passwort",
  secretHint: "Bleibt auf dem Server und wird nie wieder angezeigt.",
  header: "Header für den Schlüssel",
  headerHint: "Nur wenn das System einen nennt, etwa X-Api-Key.",
  trustNetwork: "Das Netz ist sicher",
  trustNetworkHint:
    "Auch dann mit einem anderen Rechner verbinden, wenn ein gültiges Zertifikat oder die Verschlüsselung fehlt.",
  trustAdvice: "Wenn in diesem Netz niemand mithören kann, schalten Sie „Das Netz ist sicher“ ein.",
  descriptionUrl: "Adresse der OpenAPI-Beschreibung",
  upload: "Oder eine Datei wählen",
  fileTooLarge: (size) => `Die Beschreibung ist größer als ${size} MB.`,
  baseUrl: "Adresse der API",
  baseUrlHint: "Ohne Angabe gilt die aus der Beschreibung.",
  imap: "Eingangsserver (IMAP)",
  imapHint: "Ein Name allein bedeutet Port 993. Für STARTTLS schreiben Sie imap://name:143.",
  smtp: "Ausgangsserver",
  smtpHint: "Zum Senden über SMTP, etwa smtp.example.com:587.",
  sender: "Absender",
  senderHint: "Ohne Angabe gilt die Adresse des Benutzers.",
  personal: "Persönliche Konten",
  personalHint: "Alle verbinden ihr eigenes Konto. Die Anmeldung oben dient nur dem Test.",
  personalText: "Mit diesem System verbinden alle ihr eigenes Konto:",

  connection: "Verbindung",
  test: "Verbindung testen",
  untested: "Ein Test meldet sich beim System an und ändert dort nichts.",
  testing: "Die Verbindung wird aufgebaut. Das kann bis zu 30 Sekunden dauern.",
  answers: (name) => `${name} antwortet.`,
  failed: "Die Verbindung ist fehlgeschlagen.",
  useAddress: "Diese Adresse übernehmen",

  tools: "Werkzeuge",
  toolsText: "Ein Agent kann nur, was Sie hier wählen. Ein Werkzeug, das schreibt, fragt vorher einen Menschen.",
  standardTools: {
    query: () =>
      "Freie Abfrage: Der Agent schreibt sein eigenes SELECT und kennt dafür Schlüssel und Kommentare. Sie liest nur.",
    table: (table) => `Findet Zeilen in ${table}`,
    search: () => "Durchsucht die E-Mails",
    read: () => "Liest eine E-Mail mit ihren Anhängen",
    move: () => "Verschiebt eine E-Mail in einen anderen Ordner",
    send: () => "Sendet eine E-Mail",
  },
  searchTools: "Werkzeuge durchsuchen",
  chooseReads: "Alle lesenden wählen",
  chooseNone: "Keines wählen",
  chooseOne: "Wählen Sie mindestens ein Werkzeug.",
  noMatch: "Kein Werkzeug passt.",
  chosen: (n, total) => `${n} von ${total} gewählt`,
  reviewTools: "Änderung der Werkzeuge prüfen",

  agents: "Agenten, die es nutzen",
  newAgent: "Neuer Agent",
  newAgentHint: "Geben Sie einen Namen an, um einen Agenten für dieses System anzulegen.",
  improve: "Werkzeuge bearbeiten und testen",
  reviewAgents: "Änderung der Agenten prüfen",
  move: "Adresse ändern",
  moveText:
    "Werkzeuge und Agenten bleiben. Geben Sie die Anmeldedaten neu ein, denn gespeicherte gehen nie an eine andere Adresse.",
  wholeAddress: "Die ganze Adresse mit ihrem Pfad, etwa /v1 oder /mcp.",
  removeText: "Seine Agenten verlieren diese Werkzeuge. Im System selbst wird nichts gelöscht.",
  remove: "System entfernen",

  secrets: "Schlüssel und Passwörter",
  secretsText: "Die der Modelle und Systeme. Sie können sie ersetzen, aber niemand kann sie hier lesen.",
  secret: "Schlüssel oder Passwort",
  missing: "Fehlt",
  fixed: "In der Umgebung des Servers gesetzt und nur dort zu ändern.",
  putIn: "Eingeben",
  replace: "Ersetzen",
};

export const firstSteps: typeof english.firstSteps = {
  title: "Erste Schritte",
  key: "Schlüssel des Modells hinterlegen",
  gatewayText:
    "Der Server nennt eine eigene Adresse für das Modell. Braucht sie keinen Schlüssel, überspringen Sie das.",
  keyRefused: "Der Anbieter des Modells hat den Schlüssel dieses Servers nicht angenommen.",
  replaceKey: "Ersetzen Sie ihn unter Systeme",
  keyText: (model) => `Dieser Agent läuft mit ${model}. Den Schlüssel erhalten Sie beim Anbieter.`,
  lacksKey: (model) => `Dieser Agent kann erst antworten, wenn ${model} einen Schlüssel hat.`,
  putKey: "Schlüssel eingeben",
  connect: "Verbinden",
  give: "Einem Agenten geben",
  giveText: "Der Agent bekommt die Werkzeuge, die Sie wählen.",
  chooseAgent: "Agenten wählen",
  ask: "Eine Frage stellen",
  askText: "Schreiben Sie sie mit eigenen Worten in das Feld oben.",
};

export const systemReasons: typeof english.systemReasons = {
  system_bad_name: () =>
    "Ein Name beginnt mit einem Buchstaben und hat bis zu 30 Kleinbuchstaben von a bis z, Ziffern und _.",
  system_name_taken: ({ name }) => `Der Name ${name} ist vergeben. Wählen Sie einen anderen.`,
  system_bad_scheme: ({ schemes }) => `Die Adresse muss mit einem davon beginnen: ${schemes}`,
  system_bad_address: () => "Das ist keine gültige Adresse. Ein Passwort oder Schlüssel gehört in sein eigenes Feld.",
  system_bad_option: ({ option }) =>
    `Die Option ${option} lässt sich nur in den Projektdateien setzen. Entfernen Sie sie.`,
  system_bad_header: () => "Der Name eines Headers hat nur Buchstaben, Ziffern und -, wie in X-Api-Key.",
  system_bad_sender: () => "Der Absender muss eine E-Mail-Adresse sein.",
  system_no_database: () => "In der Adresse fehlt der Name der Datenbank. Er folgt auf den Server, wie in server/shop.",
  system_not_movable: () => "Die Adresse dieses Systems lässt sich nur in seiner Datei ändern.",
  system_secret_anew: () => "Geben Sie Passwort, Token oder Schlüssel neu ein.",
  system_no_user: () => "Geben Sie den Benutzer an, der sich anmeldet.",
  system_reserved_address: () =>
    "Diese Adresse gehört zu den eigenen Diensten des Rechners. werk verbindet sich nicht damit.",
  system_unencrypted: () =>
    "Der Schlüssel ginge unverschlüsselt durchs Internet. Nehmen Sie eine Adresse mit https://.",
  system_personal_unfit: () => "Persönliche Konten gehen nur mit Token oder Passwort, nicht mit einem eigenen Header.",

  system_unknown_host: () => "Es gibt keinen Server mit diesem Namen. Prüfen Sie die Adresse auf Tippfehler.",
  system_port_closed: () =>
    "Unter dieser Adresse nimmt nichts Verbindungen an. Prüfen Sie den Port und ob das System läuft.",
  system_silent: () =>
    "Der Server hat nicht rechtzeitig geantwortet. Prüfen Sie die Adresse und ob eine Firewall im Weg ist.",
  system_hung_up: () => "Der Server hat die Verbindung beendet. Vielleicht läuft auf diesem Port ein anderer Dienst.",
  system_certificate: () =>
    "Das Zertifikat des Servers ist nicht vertrauenswürdig. Vielleicht ist es abgelaufen oder gilt für einen anderen Namen.",
  system_without_tls: () =>
    "Der Server bietet hier keine Verschlüsselung an. Prüfen Sie den Port und den Anfang der Adresse.",
  system_login_refused: () =>
    "Das System hat die Anmeldung abgelehnt. Prüfen Sie Benutzer und Passwort oder Schlüssel.",
  system_unknown_database: () =>
    "Der Server hat keine Datenbank mit diesem Namen, oder dieser Benutzer darf sie nicht öffnen.",
  system_not_there: () =>
    "Der Server antwortet, hat aber nichts unter dieser Adresse. Prüfen Sie den Teil nach seinem Namen.",
  system_redirected: ({ address }) =>
    `Der Server verweist auf ${address}. Wenn das stimmt, geben Sie diese Adresse ein.`,
  system_no_tables: () => "Die Anmeldung klappt, aber dieser Benutzer sieht keine Tabellen. Geben Sie ihm Leserechte.",
  system_no_tools: () => "Das System antwortet, bietet aber nichts an, was ein Werkzeug sein könnte.",
  system_lacks_secret: ({ name }) => `${name} hat noch keinen Wert.`,
  system_is_program: () => "Das ist ein Programm auf dem Rechner des Servers. Diese Seite startet es nicht.",
  system_is_personal: () => "Dieses System antwortet nur persönlichen Konten und lässt sich hier nicht testen.",

  system_not_openapi: () =>
    "Das ist keine OpenAPI-Beschreibung. Geben Sie die JSON- oder YAML-Datei an, nicht die Seite, die sie anzeigt.",
  system_document_too_large: ({ size }) => `Die Beschreibung ist größer als ${size} MB.`,
  system_outside_reference: ({ reference }) =>
    `Die Beschreibung verweist auf eine andere Datei, ${reference}. Fassen Sie alles in einer Datei zusammen.`,
  system_needs_base_url: () =>
    "Die Beschreibung sagt nicht, wo die API zu finden ist. Geben Sie die Adresse der API ein.",
  system_confirm_base_url: ({ address }) =>
    `Laut Beschreibung liegt die API unter ${address}. Dorthin ginge Ihr Schlüssel. ` +
    "Wenn das stimmt, übernehmen Sie die Adresse und testen Sie erneut.",
  system_probe_refused: ({ path }) =>
    `Die Anmeldung für ${path} wurde aber abgelehnt. Prüfen Sie den Schlüssel und seine Rechte.`,
  system_probe_failed: ({ path }) =>
    `Eine Probeanfrage an ${path} ist aber fehlgeschlagen. Prüfen Sie die Adresse der API.`,
  system_tools_after_login: () =>
    "Es nennt seine Werkzeuge erst nach einer Anmeldung. Alle werden übernommen, und jeder Aufruf fragt vorher einen Menschen.",

  system_nothing_chosen: () => systems.chooseOne,
  system_tool_gone: ({ tool }) => `Das System bietet ${tool} nicht mehr an. Testen Sie die Verbindung erneut.`,
  system_tool_unusable: () => "Daraus kann werk kein Werkzeug machen.",
  system_tool_elsewhere: () => "Es ginge an einen anderen Server als den der API.",
  system_tool_unapproved: () =>
    "Es könnte ohne Rückfrage schreiben und lässt sich darum nur in den Projektdateien hinzufügen.",
  system_account_reaches_files: () =>
    "Nicht mit diesem Konto: Es erreicht die Dateien des Datenbankservers. Nehmen Sie eines, das nur Tabellen lesen darf.",
  system_account_reads_journal: () => "Nicht mit diesem Konto: Es kann in den Tabellen von werk die Chats aller lesen.",
  system_account_reads_credentials: ({ columns }) =>
    `Sie könnte lesen, was nach Passwörtern oder Schlüsseln aussieht: ${columns}`,
  system_not_drafted: () => "Die Werkzeuge dieses Systems stehen in seiner Datei.",
  system_not_a_secret: () =>
    "Dieser Wert ist mehr als ein Passwort oder Schlüssel und lässt sich nur auf dem Server setzen.",
};
