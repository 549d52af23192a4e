package background

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/invisible"
	"github.com/werk/werk/internal/records"
)

// alertWords are the words of sent alerts in one language.
type alertWords struct {
	many, more, open, step, detail string

	kinds map[records.AlertKind]string // NAME stands for the workflow
	// causes are by a reason's code. They take the place of what the gate has told a model.
	causes map[string]string
}

func (w alertWords) headline(alert records.Alert) string {
	return strings.ReplaceAll(w.kinds[alert.Kind], "NAME", alert.Workflow)
}

// describe says what has happened, and why. A cause that has no words here is marked as a technical detail.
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
	if cause != "" {
		lines = append(lines, cause)
	} else if alert.Cause != "" {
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
	many:   "%d Meldungen zu automatischen Abläufen",
	more:   "Und %d weitere:",
	open:   "Öffnen",
	step:   "Der Schritt „%s“ ist nicht gelungen.",
	detail: "Technische Angabe:",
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
