import type * as english from "./changes.en";

export const changes: typeof english.changes = {
  review: "Änderung prüfen",
  save: "Änderung speichern",
  nothing: "An den Dateien ändert sich nichts.",
  created: (file) => `${file} (neu)`,
  deleted: (file) => `${file} (gelöscht)`,
  renamed: (from, to) => `${to} (bisher ${from})`,
  variables: (names) => `Wird in .env abgelegt und nie wieder angezeigt: ${names}`,
  setVariables: (names) => `Setzen Sie diese Variablen dort, wo der Server läuft: ${names}`,
  unsavable: {
    read_only:
      "Nicht gespeichert: Der Server kann diese Dateien nicht schreiben. Übernehmen Sie die Änderung dort, wo sie gepflegt werden.",
    several_nodes:
      "Nicht gespeichert: werk läuft auf mehreren Knoten mit je eigenen Dateien. Committen Sie die Änderung und verteilen Sie sie auf alle.",
  },
  download: "Patch herunterladen",
  howToApply: "Führen Sie im Projektordner aus: git apply werk.patch",
  byHand:
    "Ein Geheimnis aus der Datei ist hier verdeckt, deshalb kann git den Patch nicht anwenden. Ändern Sie die Datei von Hand.",
  onlyInFile: (file) => `Diese Werte lassen sich nur in ${file} selbst setzen.`,
};

export const changeReasons: typeof english.changeReasons = {
  change_breaks: () => "Mit dieser Änderung hätte das Projekt Fehler. Es wurde nichts gespeichert.",
  change_files_broken: () =>
    "Die Dateien des Projekts haben schon Fehler. Es wurde nichts gespeichert. Beheben Sie diese zuerst in den Dateien.",
  change_not_written: ({ file }) => `Der Server konnte ${file} nicht schreiben. Es wurde nichts gespeichert.`,
  change_stops_agent: ({ agent }) =>
    `Der Agent ${agent} könnte mit diesem Modell nicht laufen. Es wurde nichts gespeichert. Prüfen Sie die Schreibweise.`,
  change_bad_name: () => "Ein Name hat bis zu 50 Buchstaben von a bis z, Ziffern, _ und -.",
  change_name_taken: ({ file }) => `Diesen Namen hat schon ${file}. Wählen Sie einen anderen.`,
  change_bad_file: () => "Diese Datei kann die App nicht ändern.",
  change_link: ({ file }) => `${file} ist ein Link aus dem Projekt hinaus. Bearbeiten Sie die Datei selbst.`,
  change_layout: ({ file }) =>
    `Der Aufbau von ${file} lässt keine sichere Änderung zu. Bearbeiten Sie die Datei selbst.`,
  change_only_in_files: () => "Zum Schutz des Servers lässt sich das nur in den Projektdateien einstellen.",
  change_secret_moves: ({ name }) =>
    `${name} würde ein gespeichertes Geheimnis an eine andere Adresse senden. Geben Sie alle Geheimnisse neu ein oder wählen Sie einen anderen Namen.`,
  change_database_url: () =>
    "Schreiben Sie die Datenbank als postgres://benutzer:passwort@host/datenbank, Sonderzeichen im Passwort mit %-Codes.",
  change_variable_fixed: ({ name }) =>
    `${name} ist in der Umgebung des Servers gesetzt und lässt sich nur dort ändern.`,
  change_variable_name: ({ name }) => `Die Variable ${name} kann die App nicht setzen.`,
};
