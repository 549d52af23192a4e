package background

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/invisible"
	"github.com/werk/werk/internal/records"
)

// alertWords are the words of sent alerts in one language.
type alertWords struct {
	many, more, open, step, detail string
	// behindLink takes the place of a cause that exists only in English. It is empty for English.
	behindLink string

	kinds map[records.AlertKind]string // NAME stands for the workflow
	// causes are by a reason's code. They take the place of what the gate has told a model.
	causes map[string]string
}

func (w alertWords) headline(alert records.Alert) string {
	return strings.ReplaceAll(w.kinds[alert.Kind], "NAME", alert.Workflow)
}

// quotesData lists the alerts whose cause is no sentence, but a subject, a setting or a name.
var quotesData = []records.AlertKind{
	records.UnverifiedSender, records.RunsCapped, records.CostCapped, records.RequestUnread, records.NobodyDecides,
}

// describe says what has happened, and why.
func (w alertWords) describe(alert records.Alert) string {
	lines := []string{w.headline(alert)}
	var cause string
	if why := alert.Reason; why != nil {
		if step := why.Params["step"]; step != "" {
			lines = append(lines, fmt.Sprintf(w.step, step))
		}
		// The text is a lookup's else, or a tool's own sentence for staff.
		cause = cmp.Or(firstLine(why.Params["text"]), w.causes[cmp.Or(why.Params["cause"], why.Code)])
	}
	switch {
	case cause != "":
		lines = append(lines, cause)
	case alert.Cause == "":
	case w.behindLink != "" && !slices.Contains(quotesData, alert.Kind):
		lines = append(lines, w.behindLink)
	default:
		lines = append(lines, w.detail+" "+firstLine(alert.Cause))
	}
	return strings.Join(lines, "\n")
}

// firstLine is what may be sent of a cause. A failed run goes on to list its writes, whose arguments need a login.
func firstLine(cause string) string {
	line, _, _ := strings.Cut(cause, "\n")
	return invisible.Reveal(clip.To(line, 300))
}

var englishAlerts = alertWords{
	many:   "%d alerts about unattended work",
	more:   "And %d more:",
	open:   "Open",
	step:   "The step “%s” did not succeed.",
	detail: "Technical detail:",
	causes: map[string]string{
		"invalid_arguments": "Its input was not valid.",
		"no_tool":           "Its tool does not exist, or is switched off.",
		"no_pool":           "Nobody is set up to approve it.",
		"not_approved":      "It was denied, or not approved in time.",
		"action_changed":    "The action changed after it was approved.",
		"repeated":          "The same action was started before.",
		"did_not_happen":    "It was interrupted, and did not happen.",
		"lookup_unmet":      "The data does not allow it.",
		"lookup_failed":     "Its data could not be checked.",
		"not_connected":     "No personal account is connected for it.",
		"program_failed":    "Its program stopped with an error.",
		"limit_reached":     "It reached a limit.",
		"timed_out":         "Its tool did not answer in time.",
		"unreachable":       "The other system cannot be reached.",
		"access_refused":    "The other system refused the login.",
		"mail_unreachable":  "The mail server cannot be reached.",
		"model_unavailable": "The model is overloaded or out of reach.",
		"model_access":      "The model's provider refused the key.",
		"connection_lost":   "The connection to the other system broke off.",
		"not_there":         "The other system does not have what was asked for.",
		"system_busy":       "The other system gets too many requests.",
		"system_failed":     "The other system has a fault.",
		"request_refused":   "The other system did not accept the values.",
		"page_refused":      "The website did not hand out the page.",
		"mail_refused":      "The mail server did not take the mail.",
		"recipient_refused": "The mail server refused a recipient.",
		"file_protected":    "A file is protected by a password.",
		"file_damaged":      "A file is damaged.",
		"file_too_long":     "A file is too large to read.",
		"file_unsupported":  "A file is of a kind that cannot be read.",
		"file_missing":      "A file is missing.",
		"cannot_read_files": "Its agent cannot read files.",
		"cannot_delegate":   "The task cannot be handed on any further.",
		"not_reached":       "Its program ended before this call.",
		"note_unattended":   "Notes change only in a chat.",
		"account_refused":   "A personal login had run out, and has been renewed.",
		"token_unavailable": "A personal login could not be renewed.",
		"connection_key":    "The key for personal logins is missing or wrong.",
		"given_up":          "The server stopped twice during the run.",
		"model_declined":    "The model declined to answer.",
		"model_failed":      "The model's provider refused the request.",
	},
	kinds: map[records.AlertKind]string{
		records.RunFailed:        "A run of NAME has failed",
		records.WriteMissed:      "A run of NAME has ended without one of its writes",
		records.TimeSkipped:      "A scheduled run of NAME was skipped",
		records.DeliveryRefused:  "NAME could not take a delivery",
		records.UnverifiedSender: "A mail for NAME names a listed sender, but is not verified",
		records.BadSignature:     "A webhook for NAME had a wrong signature",
		records.TriggerFailing:   "The trigger of NAME does not work",
		records.RunsCapped:       "NAME has reached its runs for this hour; deliveries wait",
		records.CostCapped:       "NAME has reached its cost for today; deliveries wait",
		records.DeliveriesHeld:   "Deliveries for NAME may have run before, and wait for an admin",
		records.TriggerGone:      "Deliveries wait for NAME, whose trigger is gone",
		records.RequestUnread:    "A request of NAME has long been waiting",
		records.NobodyDecides:    "Nobody can decide a request of NAME",
		records.RunStalled:       "A run of NAME is not getting on",
		records.AlertsUnsent:     "Alerts could not be sent",
	},
}

var germanAlerts = alertWords{
	many:       "%d Meldungen zu automatischen Abläufen",
	more:       "Und %d weitere:",
	open:       "Öffnen",
	step:       "Der Schritt „%s“ ist nicht gelungen.",
	detail:     "Angabe:",
	behindLink: "Die technische Ursache steht in werk.",
	causes: map[string]string{
		"invalid_arguments": "Seine Angaben waren ungültig.",
		"no_tool":           "Sein Tool gibt es nicht, oder es ist ausgeschaltet.",
		"no_pool":           "Für die Freigabe ist niemand eingerichtet.",
		"not_approved":      "Er wurde abgelehnt oder nicht rechtzeitig freigegeben.",
		"action_changed":    "Die Aktion hat sich nach der Freigabe geändert.",
		"repeated":          "Dieselbe Aktion wurde schon einmal gestartet.",
		"did_not_happen":    "Er wurde unterbrochen und nicht ausgeführt.",
		"lookup_unmet":      "Die Daten lassen ihn nicht zu.",
		"lookup_failed":     "Seine Daten konnten nicht geprüft werden.",
		"not_connected":     "Dafür ist kein persönliches Konto verbunden.",
		"program_failed":    "Sein Programm endete mit einem Fehler.",
		"limit_reached":     "Er hat ein Limit erreicht.",
		"timed_out":         "Sein Tool hat nicht rechtzeitig geantwortet.",
		"unreachable":       "Das andere System ist nicht erreichbar.",
		"access_refused":    "Das andere System hat die Anmeldung abgelehnt.",
		"mail_unreachable":  "Der Mailserver ist nicht erreichbar.",
		"model_unavailable": "Das Modell ist überlastet oder nicht erreichbar.",
		"model_access":      "Der Anbieter des Modells hat den Schlüssel abgelehnt.",
		"connection_lost":   "Die Verbindung zum anderen System ist abgebrochen.",
		"not_there":         "Das andere System kennt das Gesuchte nicht.",
		"system_busy":       "Das andere System erhält zu viele Anfragen.",
		"system_failed":     "Das andere System hat eine Störung.",
		"request_refused":   "Das andere System hat die Angaben nicht angenommen.",
		"page_refused":      "Die Website hat die Seite nicht herausgegeben.",
		"mail_refused":      "Der Mailserver hat die E-Mail nicht angenommen.",
		"recipient_refused": "Der Mailserver hat einen Empfänger abgelehnt.",
		"file_protected":    "Eine Datei ist mit einem Passwort geschützt.",
		"file_damaged":      "Eine Datei ist beschädigt.",
		"file_too_long":     "Eine Datei ist zu groß zum Lesen.",
		"file_unsupported":  "Eine Datei hat ein Format, das sich nicht lesen lässt.",
		"file_missing":      "Eine Datei fehlt.",
		"cannot_read_files": "Sein Agent kann keine Dateien lesen.",
		"cannot_delegate":   "Die Aufgabe kann nicht noch weiter übergeben werden.",
		"not_reached":       "Sein Programm endete vor diesem Aufruf.",
		"note_unattended":   "Notizen ändern sich nur in einem Chat.",
		"account_refused":   "Eine persönliche Anmeldung war abgelaufen und ist erneuert.",
		"token_unavailable": "Eine persönliche Anmeldung ließ sich nicht erneuern.",
		"connection_key":    "Der Schlüssel für persönliche Anmeldungen fehlt oder ist falsch.",
		"given_up":          "Der Server ist während des Laufs zweimal ausgefallen.",
		"model_declined":    "Das Modell hat die Antwort abgelehnt.",
		"model_failed":      "Der Anbieter des Modells hat die Anfrage abgelehnt.",
	},
	kinds: map[records.AlertKind]string{
		records.RunFailed:        "Ein Lauf von NAME ist fehlgeschlagen",
		records.WriteMissed:      "Ein Lauf von NAME hat eine seiner Aktionen nicht ausgeführt",
		records.TimeSkipped:      "Ein geplanter Lauf von NAME ist ausgefallen",
		records.DeliveryRefused:  "NAME konnte eine Zustellung nicht annehmen",
		records.UnverifiedSender: "Eine Mail für NAME nennt einen erlaubten Absender, ist aber nicht bestätigt",
		records.BadSignature:     "Ein Webhook für NAME hatte eine falsche Signatur",
		records.TriggerFailing:   "Der Auslöser von NAME funktioniert nicht",
		records.RunsCapped:       "NAME hat die Läufe dieser Stunde ausgeschöpft; Zustellungen warten",
		records.CostCapped:       "NAME hat die Kosten für heute ausgeschöpft; Zustellungen warten",
		records.DeliveriesHeld:   "Zustellungen für NAME liefen vielleicht schon und warten auf einen Admin",
		records.TriggerGone:      "Zustellungen warten auf NAME, doch der Auslöser fehlt",
		records.RequestUnread:    "Eine Anfrage von NAME wartet schon lange",
		records.NobodyDecides:    "Niemand kann eine Anfrage von NAME entscheiden",
		records.RunStalled:       "Ein Lauf von NAME kommt nicht voran",
		records.AlertsUnsent:     "Meldungen konnten nicht gesendet werden",
	},
}
