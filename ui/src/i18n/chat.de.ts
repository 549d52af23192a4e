import type * as en from "./chat.en";
import { connectionReasons, connections } from "./connections.de";

const tellAnAdmin = "Versuchen Sie es später erneut, und informieren Sie einen Admin, wenn es so bleibt.";

export const chatReasons: typeof en.chatReasons = {
  ...connectionReasons,
  explained: ({ text }) => text ?? "",
  unreachable: () => `Das andere System ist nicht erreichbar. ${tellAnAdmin}`,
  connection_lost: () => `Die Verbindung zum anderen System ist abgebrochen. ${tellAnAdmin}`,
  access_refused: () =>
    "Das andere System hat die Anmeldung abgelehnt oder erlaubt das nicht. Bitte informieren Sie einen Admin.",
  not_there: () => "Das Gesuchte gibt es im anderen System nicht. Prüfen Sie die Nummer oder den Namen.",
  system_busy: () => "Das andere System erhält zu viele Anfragen. Versuchen Sie es in einigen Minuten erneut.",
  system_failed: () => `Das andere System hat eine Störung. ${tellAnAdmin}`,
  request_refused: () => "Das andere System hat diese Angaben abgelehnt. Prüfen Sie sie, und fragen Sie erneut.",
  page_refused: () =>
    "Die Website hat diese Seite nicht herausgegeben. Öffnen Sie sie selbst, und fügen Sie das Wichtige ein.",
  mail_unreachable: () => `Der Mailserver ist nicht erreichbar, deshalb wurde keine E-Mail versendet. ${tellAnAdmin}`,
  mail_refused: () =>
    `Der Mailserver hat die E-Mail nicht angenommen, deshalb wurde sie nicht versendet. ${tellAnAdmin}`,
  recipient_refused: ({ address }) =>
    `Der Mailserver lehnt ${address} ab, deshalb wurde keine E-Mail versendet. Prüfen Sie die Adresse.`,
  answer_diverted: ({ to, from }) => `Die Antwort geht an ${to}, aber die E-Mail kam von ${from}.`,
  answers_own_mail: () => "werk antwortet nicht auf eigene E-Mails.",
  answers_program: () => "Die E-Mail stammt von einem Programm, und zwei Programme könnten einander endlos antworten.",
  file_protected: () => "Die Datei ist durch ein Passwort geschützt. Hängen Sie eine Kopie ohne Passwort an.",
  file_damaged: () => "Die Datei ist beschädigt. Speichern Sie sie neu, und hängen Sie die neue Kopie an.",
  file_too_long: () => "Die Datei ist zu groß zum Lesen. Hängen Sie nur den wichtigen Teil an.",
  file_unsupported: () =>
    "Diese Art von Datei ist nicht lesbar. Speichern Sie sie als PDF-, Word-, Excel- oder Textdatei.",
  file_missing: () => "Diese Datei gibt es nicht. Prüfen Sie den Namen, oder hängen Sie sie an.",
  cannot_read_files: ({ agent }) =>
    `${agent} kann keine Dateien lesen. Entfernen Sie sie, oder beginnen Sie einen Chat mit einem anderen Agenten.`,
  step_failed: ({ step }) => `Der Schritt „${step}“ ist nicht gelungen.`,
  not_approved: () => "Er wurde abgelehnt oder nicht rechtzeitig freigegeben.",
  limit_reached: () => "Dieser Teil der Aufgabe wurde nicht beendet.",
  written_elsewhere: () =>
    "Dies oder etwas Ähnliches wurde schon in einer anderen Fassung dieses Chats ausgeführt. Es kann doppelt geschehen.",
  note_unattended: () => "Notizen ändern sich nur in einem Chat mit Ihnen.",
  note_length: ({ most }) => `Eine Notiz muss 1 bis ${most} Zeichen haben.`,
  notes_full: ({ most }) =>
    `Sie haben ${most} Notizen, mehr sind nicht möglich. Löschen Sie einige in den Einstellungen.`,
  no_note: () => "Diese Notiz gibt es nicht mehr.",
};

export const chatTexts: typeof en.chatTexts = {
  connections,
  technicalName: "Technischer Name:",
  failure: {
    unchanged: "Es wurde nichts geändert.",
    changed: "Diese Änderungen wurden vorher ausgeführt und bleiben bestehen:",
    perhaps: (title) => `${title} (möglicherweise)`,
    more: (n) => `und ${n.toLocaleString("de")} weitere`,
    next: "Fragen Sie erneut, und informieren Sie einen Admin, wenn es wieder fehlschlägt.",
    silent: "Das Modell hat keine Antwort gegeben.",
    afterLimit: {
      output: "Schreiben Sie „weiter“ für den Rest, oder fragen Sie nach weniger.",
      window: "Beginnen Sie einen neuen Chat.",
      daily_budget: "Versuchen Sie es morgen erneut, oder fragen Sie einen Admin.",
    },
    afterOtherLimit: "Schreiben Sie „weiter“, oder bitten Sie um einen kleineren Teil der Aufgabe.",
  },
  versions: {
    regenerate: "Neu antworten",
    edit: "Nachricht bearbeiten",
    editHint: "Ab hier beginnt eine neue Fassung des Chats. Die bisherige bleibt in Ihrer Liste.",
    begins: "Hier beginnt eine neue Fassung des Chats.",
    original: "Frühere Fassung öffnen",
    written:
      "Diese Änderungen wurden in einer anderen Fassung dieses Chats ausgeführt und bleiben bestehen. Ohne Freigabe wird keine wiederholt.",
    erased: "Einzelheiten mit jener Fassung gelöscht",
    rename: "Chat umbenennen",
    title: "Titel",
  },
  memory: {
    title: "Gedächtnis",
    text: "Agenten mit Gedächtnis erhalten diese Notizen zu Beginn jedes Ihrer Chats. In die Chats anderer gelangen sie nicht.",
    none: "Noch keine Notizen",
    noneText: "Sagen Sie einem Agenten, was er sich merken soll.",
    note: "Notiz",
    made: "Erstellt",
    edit: "Notiz bearbeiten",
    delete: "Notiz löschen",
    deleteText: "Neue Chats erhalten diese Notiz nicht mehr. Frühere Chats bleiben, wie sie sind.",
    manage: "Notizen verwalten",
    why: "Dieser Chat enthält Text aus anderen Quellen, deshalb ändern sich Notizen nur mit Ihrem Ja.",
    calls: { remember: "Merken", forget: "Vergessen" },
  },
};
