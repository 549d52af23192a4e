import { caseReasons, cases } from "./cases.de";
import { adminReasons, fieldNames, manageAgents, runTotals } from "./admin.de";
import { changeReasons, changes } from "./changes.de";
import { chatReasons, chatTexts } from "./chat.de";
import type { en } from "./en";
import { requestsDe } from "./requests.de";
import { pageTexts } from "./pages.de";
import { settingsTexts } from "./settings.de";
import { firstSteps, systemReasons, systems } from "./systems.de";
import { triggers } from "./triggers.de";
import { workbench, workbenchReasons } from "./workbench.de";
import { manyDe } from "./shared";

export const de: typeof en = {
  ...chatTexts,
  cases,
  changes,
  fieldNames,
  manageAgents,
  runTotals,
  systems,
  firstSteps,
  actions: "Aktionen",
  add: "Hinzufügen",
  agent: "Agent",
  all: "Alle",
  back: "Zurück",
  cancel: "Abbrechen",
  choose: "Bitte wählen …",
  close: "Schließen",
  copied: "Kopiert",
  copy: "Kopieren",
  cost: "Kosten",
  delete: "Löschen",
  deleteNamed: (name) => `${name} löschen`,
  discard: "Verwerfen",
  done: "Fertig",
  dryRun: "Probelauf",
  edit: "Bearbeiten",
  editNamed: (name) => `${name} bearbeiten`,
  loading: "Wird geladen",
  loadMore: "Mehr anzeigen",
  model: "Modell",
  no: "Nein",
  nodesDiffer: "Die Projektdateien weichen auf diesen Knoten ab. Wo ein Tool abweicht, verfällt seine Freigabe.",
  openChat: "Chat öffnen",
  optional: (label) => `${label} (optional)`,
  outOf: (n, total) => `${n} von ${total}`,
  pageFailed: "Diese Seite konnte nicht angezeigt werden. Bitte laden Sie sie neu.",
  projectBroken: "Die Projektdateien enthalten Fehler. werk arbeitet mit dem letzten fehlerfreien Stand weiter.",
  remove: (name) => `${name} entfernen`,
  save: "Speichern",
  showAll: "Alles anzeigen",
  showLess: "Weniger anzeigen",
  showMore: (n) => `Mehr anzeigen (${n.toLocaleString("de")})`,
  start: "Starten",
  started: "Gestartet",
  startNamed: (name) => `${name} starten`,
  yes: "Ja",

  notFound: { title: "Nicht gefunden", text: "Unter dieser Adresse gibt es keine Seite." },

  errors: {
    invalid: "Das kann so nicht angenommen werden.",
    config: "Die Einrichtung des Projekts lässt das nicht zu.",
    forbidden: "Dazu fehlt Ihnen die Berechtigung.",
    conflict: "Das wurde inzwischen geändert. Bitte laden Sie die Seite neu.",
    too_large: "Das ist zu groß für den Server.",
    unavailable: "Der Server kann das gerade nicht erledigen. Bitte versuchen Sie es gleich noch einmal.",
    internal: "Etwas ist schiefgegangen. Ein Admin findet die Ursache im Log des Servers.",
    offline: "Der Server ist nicht erreichbar.",
    unauthorized: "Bitte melden Sie sich erneut an.",
    not_found: "Das gibt es nicht, oder es gehört jemand anderem.",
    busy: "Der Agent arbeitet noch an der letzten Nachricht.",
    has_writes: "In diesem Chat hat ein Agent etwas geändert, deshalb bleibt er im Protokoll.",
    decided: "Darüber wurde bereits entschieden.",
    rate_limited: "Zu viele Versuche. Bitte warten Sie einen Moment.",
    wrong_password: "Die E-Mail-Adresse oder das Passwort ist falsch.",
    link_expired: "Dieser Link wurde schon benutzt oder ist abgelaufen. Ein Admin kann Ihnen einen neuen geben.",
  },

  reasons: {
    ...chatReasons,
    ...workbenchReasons,
    ...caseReasons,
    ...changeReasons,
    ...systemReasons,
    ...adminReasons,
    invalid_arguments: () =>
      "Die Angaben des Agenten für diesen Aufruf waren ungültig, deshalb wurde nichts ausgeführt.",
    program_failed: ({ line }) => `Das Programm wurde wegen eines Fehlers${line ? ` in Zeile ${line}` : ""} beendet.`,
    not_reached: () => "Das Programm endete vor dieser Stelle, deshalb wurde nichts ausgeführt.",
    no_tool: () => "Dieses Tool gibt es nicht, oder es ist ausgeschaltet.",
    lookup_unmet: () => "Die vorhandenen Daten lassen diese Aktion nicht zu, deshalb wurde nichts ausgeführt.",
    lookup_failed: () => "Die Daten für diese Aktion konnten nicht geprüft werden, deshalb wurde nichts ausgeführt.",
    repeated: ({ time }) =>
      `Diese Aktion wurde bereits gestartet${time ? ` (${time})` : ""} und wird nicht wiederholt.`,
    action_changed: () => "Die Aktion hat sich geändert, seit sie angezeigt wurde, deshalb wurde nichts ausgeführt.",
    cannot_delegate: () => "Diese Aufgabe kann nicht noch weiter übergeben werden.",
    no_pool: () => "Für diese Freigabe ist niemand eingerichtet. Bitte informieren Sie einen Admin.",
    did_not_happen: () => "Die Aktion wurde unterbrochen und nicht ausgeführt.",
    timed_out: () => "Das Tool hat nicht rechtzeitig geantwortet.",
    process_stopped: () =>
      "Der Server wurde während der Arbeit beendet. Die Aktion kann noch ankommen; prüfen Sie gleich noch einmal, bevor Sie antworten.",
    run_ended: () => "Der Lauf endete während der Arbeit.",
    given_up: () =>
      "Der Server ist während dieses Laufs zweimal ausgefallen, daher wurde er aufgegeben. Prüfen Sie, was er geändert hat, und sagen Sie einem Admin Bescheid.",
    feature_refused: () =>
      "Der Anbieter des Modells lehnt eine Zusatzfunktion ab, daher arbeitet der Agent ohne sie weiter. Bitte informieren Sie einen Admin.",
    summary_failed: () =>
      "Frühere Nachrichten passen nicht mehr und ließen sich nicht zusammenfassen. Nichts wurde gelöscht; mit Ihrer nächsten Nachricht folgt ein neuer Versuch.",
    fallback: ({ from, to, cause }) =>
      cause === "declined"
        ? `${from} hat die Antwort abgelehnt, daher hat ${to} übernommen.`
        : `${from} ist nicht verfügbar, daher hat ${to} übernommen.`,
    model_declined: () =>
      "Das Modell hat die Antwort abgelehnt. Wenn Sie weiterschreiben, bleibt diese Nachricht außen vor; Sie können sie also anders formulieren.",
    model_unavailable: () => "Das Modell ist überlastet oder nicht erreichbar. Versuchen Sie es gleich noch einmal.",
    model_access: () =>
      "Der Anbieter des Modells hat den Schlüssel dieses Servers nicht akzeptiert. Bitte informieren Sie einen Admin.",
    model_failed: () =>
      "Der Anbieter des Modells hat die Anfrage abgelehnt. Wenn das wieder geschieht, informieren Sie bitte einen Admin.",
    cache_misses: () =>
      "Der Cache des Modells greift nicht, deshalb kostet dieser Chat mehr als nötig. Bitte informieren Sie einen Admin.",
    repeats_write: () =>
      "Der Agent verlangt dieselbe Aktion zum zweiten Mal. Wenn Sie freigeben, geschieht sie vielleicht doppelt.",
    restored: () =>
      "Die Daten stammen aus einer Sicherung, und diese Aktion kann seitdem geschehen sein. Prüfen Sie das, bevor Sie freigeben.",
    already_decided: ({ by, decision }) =>
      by
        ? `${by} hat das bereits ${{ approve: "freigegeben", deny: "abgelehnt" }[decision ?? ""] ?? "beantwortet"}.`
        : "Das ist nicht mehr offen.",
    unreadable: () => "Diese Datei lässt sich hier nicht anzeigen. Laden Sie sie herunter.",
    expired: () => "Die Frist für diese Entscheidung ist abgelaufen.",
    edit_refused: () => "Mit diesen Werten kann die Aktion nicht ausgeführt werden.",
    form_invalid: () => "Das Formular ist nicht richtig ausgefüllt.",
    message_too_large: () => "Die Nachricht ist zu lang. Hängen Sie sie als Datei an.",
    file_too_large: ({ mib }) => `Eine Datei darf höchstens ${mib} MiB groß sein.`,
    file_quota: ({ mib }) =>
      `Ihre Dateien dürfen zusammen ${mib} MiB belegen. Löschen Sie Chats mit großen Dateien, oder fragen Sie einen Admin.`,
    daily_input: () =>
      "Sie haben die Menge für einen Tag ausgeschöpft. Versuchen Sie es später, oder fragen Sie einen Admin.",
    queue_full: () => "Es warten zu viele Läufe. Bitte versuchen Sie es gleich noch einmal.",
    evals_busy: () => "Mehr Evals können gerade nicht laufen. Warten Sie, bis eines fertig ist.",
    exists: ({ name }) => `${name} gibt es bereits.`,
    source_on_one_node: ({ name }) =>
      `werk läuft auf mehreren Knoten. Legen Sie den Ordner knowledge/${name} in den Dateien jedes Knotens an.`,
    read_only: () => "Der Projektordner ist schreibgeschützt.",
    source_pending: () =>
      "Die Quelle ist angelegt und erscheint, sobald die Fehler in den Projektdateien behoben sind.",
    bad_email: () => "Schreiben Sie die E-Mail-Adresse wie ada@example.com.",
    last_admin: () => "Dies ist der letzte Admin. Machen Sie zuerst jemand anderen zum Admin.",
    account_disabled: () => "Dieses Konto ist gesperrt. Entsperren Sie es zuerst.",
    wrong_current_password: () => "Das aktuelle Passwort ist falsch.",
    provider_only: () =>
      "Sie melden sich über Ihren Anbieter an. Für ein Passwort bitten Sie einen Admin um einen Anmeldelink.",
  },

  status: {
    running: "Läuft",
    waiting: "Wartet",
    completed: "Abgeschlossen",
    limit: "Limit erreicht",
    failed: "Fehlgeschlagen",
    cancelled: "Gestoppt",
  },

  nav: {
    main: "Hauptmenü",
    menu: "Menü",
    skip: "Zum Inhalt springen",
    newChat: "Neuer Chat",
    inbox: "Eingang",
    agents: "Agenten",
    workflows: "Workflows",
    knowledge: "Wissen",
    runs: "Läufe",
    evals: "Evals",
    settings: "Einstellungen",
    search: "Chats durchsuchen",
    noThreads: "Hier erscheinen Ihre Chats.",
    noMatch: "Kein Chat gefunden.",
    today: "Heute",
    yesterday: "Gestern",
    lastWeek: "Letzte 7 Tage",
  },

  login: {
    title: "Anmelden",
    submit: "Anmelden",
    withProvider: (name) => `Weiter mit ${name}`,
    providerFailed:
      "Die Anmeldung über Ihren Anbieter ist fehlgeschlagen. Versuchen Sie es erneut, oder fragen Sie einen Admin.",
    noAccount: "Sie haben hier kein Konto. Bitten Sie einen Admin um eine Einladung.",
    forgot: "Passwort vergessen? Ein Admin kann Ihnen einen Anmeldelink geben.",
    welcome: "Willkommen bei werk",
    firstAdmin: "Legen Sie das erste Admin-Konto an. Danach können Sie andere einladen.",
    createAdmin: "Konto anlegen",
    noAdmin:
      "Es gibt noch keinen Admin. Um der erste zu werden, öffnen Sie den Link, den werk serve beim Start ausgegeben hat.",
    switchTitle: "Konto wechseln?",
    switchText: (email) =>
      `Sie sind als ${email} angemeldet. Dieser Link meldet Sie mit dem Konto an, für das er erstellt wurde, und ist danach verbraucht. Ist er für jemand anderen, geben Sie ihn weiter.`,
    switchAccount: "Link verwenden",
    stay: "Angemeldet bleiben",
    goOn: "Weiter",
  },

  chat: {
    greeting: "Was steht an?",
    conversation: "Unterhaltung",
    message: "Nachricht",
    placeholder: (agent) => `Nachricht an ${agent}`,
    send: "Senden",
    stop: "Stopp",
    attach: "Dateien anhängen",
    drop: "Dateien zum Anhängen hier ablegen",
    uploading: "Wird hochgeladen",
    uploadFailed: "Nicht alle Dateien konnten hochgeladen werden.",
    dryRunText: "Im Probelauf liest der Agent echte Daten, zeigt aber nur, was er ändern oder senden würde.",
    interrupts: "Das Senden stoppt den Lauf und zieht seine offenen Anfragen zurück.",
    working: "In Arbeit …",
    summedUp: "Frühere Nachrichten passen nicht mehr, daher arbeitet der Agent mit einer Zusammenfassung weiter.",
    retrying: "Das Modell hat nicht geantwortet. Neuer Versuch …",
    stopping: "Wird gestoppt …",
    reconnecting: "Die Verbindung ist unterbrochen und wird neu aufgebaut …",
    cancelled: "Gestoppt.",
    failed: "Der Lauf ist fehlgeschlagen.",
    limit: (reason) => `Der Agent hat aufgehört, bevor er fertig war. ${reason}`,
    limits: {
      steps: "Die Höchstzahl an Schritten ist erreicht.",
      calls: "Die Höchstzahl an Aufrufen ist erreicht.",
      cost: "Das Kostenlimit ist erreicht.",
      time: "Das Zeitlimit ist erreicht.",
      repeat: "Derselbe Aufruf lieferte immer wieder dasselbe Ergebnis.",
      output: "Die Antwort war zu lang und wurde abgeschnitten.",
      output_schema: "Die Antwort hatte auch nach Korrekturen nicht die verlangte Form.",
      window: "Die Unterhaltung ist zu lang für das Modell.",
      storage: "Die Ergebnisse sind zu groß zum Speichern geworden.",
      daily_budget: "Das Tagesbudget ist aufgebraucht.",
    },
    approvalsOpen: (n) => `${n} Aktionen warten auf Ihre Freigabe.`,
    openImage: (name, host) => `${name || "Bild"} (${host})`,
    usage: (input, cached, output) => `${input} Eingabe-Tokens (${cached} aus dem Cache), ${output} Ausgabe-Tokens`,
    toEnd: "Zum Ende springen",
    delete: "Chat löschen",
    deleteText:
      "Der Chat und seine Dateien werden endgültig gelöscht, sein Lauf wird gestoppt. Was der Agent getan hat, bleibt bestehen.",
    uploadInterrupted: "Das Hochladen wurde unterbrochen. Hängen Sie die Datei noch einmal an.",
    notYourAgent: (agent) =>
      `Sie dürfen den Agenten ${agent} nicht verwenden, oder es gibt ihn nicht. Fragen Sie einen Admin, oder wählen Sie einen anderen:`,
    answerAbove: "Oben entscheiden oder antworten",
    interruptTitle: "Offene Anfragen zurückziehen?",
    interruptText:
      "Eine Nachricht gibt nichts frei und beantwortet nichts. Sie stoppt den Lauf und zieht alles zurück, was wartet. Zum Entscheiden verwenden Sie die Schaltflächen im Chat.",
    interruptAction: "Stoppen und senden",
    retry: "Erneut versuchen",
  },

  calls: {
    input: "Eingabe",
    action: "Aktion",
    result: "Ergebnis",
    empty: "Leer",
    told: "Meldung an den Agenten",
    unexplained: {
      failed: "Das Tool hat einen Fehler gemeldet.",
      refused: "Das Tool hat diesen Aufruf verweigert, deshalb wurde nichts ausgeführt.",
    },
    partial: "Dies ist nur ein Teil des Ergebnisses.",
    showJson: "Als JSON anzeigen",
    showReadable: "Als Text anzeigen",
    folded: (n) => `${manyDe(n, "weiteren Aufruf", "weitere Aufrufe")} anzeigen`,
    image: (n, title) => `Bild ${n} aus ${title}`,
    workflow: (name) => `Workflow ${name}`,
    builtIn: new Map([
      ["web_search", "Im Web suchen"],
      ["web_fetch", "Webseite lesen"],
      ["file_list", "Dateien auflisten"],
      ["file_read", "Datei lesen"],
      ["file_search", "Dateien durchsuchen"],
      ["knowledge_search", "Wissen durchsuchen"],
      ["run_program", "Programm"],
      ["program.save", "Datei speichern"],
      ["run_code", "Code ausführen"],
      ["delegate", "Aufgabe übergeben"],
      ["ask_user", "Rückfrage"],
      ["update_todos", "Plan aktualisieren"],
      ["read_result", "Weiterlesen"],
      ["find_tools", "Tools suchen"],
    ]),
    states: {
      queued: "Eingereiht",
      running: "Läuft",
      waiting: "Wartet",
      approval: "Freigabe nötig",
      question: "Antwort nötig",
      connect: "Konto nötig",
      done: "Erledigt",
      failed: "Fehlgeschlagen",
      refused: "Verweigert",
      denied: "Abgelehnt",
      dry_run: "Probelauf",
      cancelled: "Gestoppt",
      unknown: "Ausgang unklar",
    },
    restLoading: "Dies ist der Anfang. Der Rest wird geladen …",
    restFailed:
      "Dies ist nur der Anfang. Der Rest ließ sich nicht laden; schließen und öffnen Sie dies für einen neuen Versuch.",
  },

  todos: {
    plan: "Plan",
    states: { pending: "Offen", in_progress: "In Arbeit", done: "Erledigt", dropped: "Verworfen" },
  },

  sources: {
    title: "Quellen",
    number: (n) => `Quelle ${n}`,
    label: (n, title) => `Quelle ${n}: ${title}`,
    open: "Original öffnen",
    openAtPage: (page) => `Original auf Seite ${page} öffnen`,
  },

  programs: {
    notReached: "Nicht erreicht",
    log: "Protokoll",
    showTable: "Als Tabelle anzeigen",
    showChart: "Als Diagramm anzeigen",
    save: "Als Workflow speichern",
    saveText: "Das Programm läuft dann ohne Modell, für dieselben Personen und mit denselben Freigaben.",
    name: "Name",
    nameHint: "Buchstaben von a bis z, Ziffern, _ und -",
    description: "Beschreibung",
    saved: (file) =>
      `Als ${file} gespeichert. Bitte auf Daten und Namen prüfen, die nur für diesen Lauf gedacht waren.`,
  },

  ...requestsDe,

  agents: {
    text: "Jeder Agent hat eigene Anweisungen und Tools.",
    none: "Noch keine Agenten",
    noneForAdmin: "Ein Agent ist ein Modell mit Anweisungen und Werkzeugen. Legen Sie den ersten an.",
    noneForMember: "Bitten Sie einen Admin um Zugriff.",
    general: "Allgemein",
    tools: "Tools",
    description: "Beschreibung",
    instructions: "Anweisungen",
    instructionsHint: "Das Modell liest sie vor jeder Nachricht.",
    callable: "Andere Agenten dürfen ihm Aufgaben übergeben",
    callableHint: "Sie müssen ihn außerdem unter „Unteragenten“ einschalten.",
    limits: "Limits pro Lauf",
    stepsHint: "Ein Schritt ist eine Anfrage an das Modell.",
    costLimit: "Kosten in US-Dollar",
    timeLimit: "Zeit",
    timeHint: "Etwa 90s oder 10m. Das Warten auf Personen zählt nicht mit.",
    cannotRun: "Dieser Agent kann derzeit nicht laufen.",
    readOnly: "Nur Admins können einen Agenten ändern.",
    unsaved: (file) => `Ungespeicherte Änderungen an ${file}`,
    saved: (file) => `In ${file} gespeichert.`,
    stale:
      "Jemand hat diese Datei inzwischen geändert, daher wurde nichts gespeichert. Behalten Sie Ihre Änderungen, oder verwerfen Sie sie.",
    keepMine: "Meine Änderungen behalten",
    inTheFile: (field) => `Jetzt in der Datei: ${field}`,
  },

  tools: {
    families: "Was er nutzen darf",
    forModel: "Was das Modell erhält",
    summary: (n, tokens) => `${manyDe(n, "Tool", "Tools")} · etwa ${tokens} Tokens pro Anfrage`,
    tokens: (n) => `${n} Tokens`,
    none: "Kein Tool ist eingeschaltet",
    forbidden: "In werk.yaml untersagt.",
    unavailable: (cause) => `Nicht verfügbar: ${cause}`,
    noOptions: "Im Projekt ist nichts eingerichtet.",
    writes: "Schreibt",
    deferred: "Bei Bedarf",
    findings: (n) => `Die Prüfung ergab ${manyDe(n, "Befund", "Befunde")}.`,
    noFindings: "Die Prüfung ergab keine Befunde.",
    chooseSome: "Schalten Sie unten ein, was dieser Agent verwenden darf.",
  },

  families: {
    memory: { label: "Gedächtnis", description: "Kurze Notizen zu jeder Person für ihre späteren Chats behalten." },
    web: { label: "Web", description: "Im Web suchen und öffentliche Seiten lesen." },
    files: { label: "Dateien", description: "Anhänge und Projektdateien lesen." },
    knowledge: { label: "Wissen", description: "Dokumente durchsuchen und zitieren." },
    programs: {
      label: "Programme",
      description: "Viele Zeilen mit den anderen Tools abarbeiten, Tabellen und Diagramme erstellen.",
    },
    run_code: { label: "Code ausführen", description: "In einer Sandbox rechnen und Diagramme zeichnen." },
    agents: { label: "Unteragenten", description: "Aufgaben an andere Agenten übergeben." },
    workflows: { label: "Workflows", description: "Feste Abläufe starten." },
    mcp: { label: "MCP-Server", description: "Die Tools von MCP-Servern nutzen." },
    integrations: { label: "Integrationen", description: "Datenbanken, APIs, E-Mail und Kalender nutzen." },
    ask_user: { label: "Rückfragen", description: "Anhalten und nachfragen, wenn etwas unklar ist." },
    todos: { label: "Aufgabenliste", description: "Bei längeren Aufgaben einen Plan führen." },
  },

  ...pageTexts,
  triggers,
  workbench,

  ...settingsTexts,
};
