package background

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/invisible"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/integrations/smtp"
)

const (
	// alertPause is the least time between two messages, so that a flood of failures makes few.
	alertPause = time.Minute
	alertBatch = 1000
)

// SendAlerts sends the alerts that have not gone out yet, as one message in each way.
// Only a crash right after sending repeats one. A way that fails becomes an alert itself.
func (j *Jobs) SendAlerts(ctx context.Context, _ time.Time) error {
	settings := j.Folder.Project().Settings.Alerts
	var errs []error
	if settings.Via != "" {
		errs = append(errs, j.sendAlerts(ctx, records.ByMail, settings))
	}
	if settings.Webhook != "" {
		errs = append(errs, j.sendAlerts(ctx, records.ByWebhook, settings))
	}
	return errors.Join(errs...)
}

func (j *Jobs) sendAlerts(ctx context.Context, way string, settings project.Alerts) error {
	alerts, err := j.UnsentAlerts(ctx, way, 1)
	if err != nil || len(alerts) == 0 {
		return err
	}
	// The claim is never given back, which makes the pause hold for all machines.
	err = j.Store.Claim(ctx, werk.Claim{Key: "alerts:" + way, Holder: rand.Text(), For: alertPause})
	if errors.Is(err, werk.ErrClaimed) {
		return nil
	}
	if err == nil {
		alerts, err = j.UnsentAlerts(ctx, way, alertBatch)
	}
	if err != nil || len(alerts) == 0 {
		return err
	}
	sending, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	if way == records.ByMail {
		err = j.mailAlerts(sending, settings, j.alertMessage(alerts))
	} else {
		err = post(sending, settings.Notify, j.alertMessage(alerts), map[string]any{"alerts": j.linked(alerts)})
	}
	return j.noteSent(ctx, way, alerts, err)
}

func (j *Jobs) noteSent(ctx context.Context, way string, alerts []records.Alert, failure error) error {
	uncancelled := context.WithoutCancel(ctx)
	unsent := records.NewAlert(records.AlertsUnsent, "", way, j.Folder.Redact(fmt.Sprint(way, ": ", failure)))
	switch {
	case failure == nil:
		return errors.Join(j.MarkSent(uncancelled, way, alerts), j.Withdraw(uncancelled, unsent.ID))
	case ctx.Err() != nil:
		return failure
	}
	return errors.Join(failure, j.Raise(ctx, unsent), j.MarkSent(ctx, way, []records.Alert{unsent}))
}

func (j *Jobs) mailAlerts(ctx context.Context, settings project.Alerts, m message) error {
	config, err := j.Folder.Project().Integrations.MailConfig(settings.Via)
	if err != nil {
		return err
	}
	to := settings.To
	if len(to) == 0 {
		to, err = j.adminAddresses(ctx)
	}
	if err != nil {
		return err
	}
	return smtp.Send(ctx, config, to, m.subject, m.body())
}

func (j *Jobs) adminAddresses(ctx context.Context) (addresses []string, _ error) {
	people, err := j.Accounts.List(ctx)
	for _, person := range people {
		if person.IsAdmin() {
			addresses = append(addresses, person.Email)
		}
	}
	if err == nil && len(addresses) == 0 {
		err = errors.New("there is no admin to write to; add one, or set alerts.to")
	}
	return addresses, err
}

type linkedAlert struct {
	records.Alert
	URL string `json:"url"`
}

func (j *Jobs) linked(alerts []records.Alert) (linked []linkedAlert) {
	for _, alert := range alerts {
		page := "/triggers"
		if alert.Run != "" {
			page = "/runs/" + alert.Run
		}
		// A failed run goes on to list its writes, whose arguments need a login.
		firstLine, _, _ := strings.Cut(alert.Cause, "\n")
		alert.Cause = invisible.Reveal(clip.To(firstLine, 300))
		linked = append(linked, linkedAlert{alert, j.URL() + page})
	}
	return linked
}

func (j *Jobs) alertMessage(alerts []records.Alert) message {
	words := englishAlerts
	if j.speaksGerman() {
		words = germanAlerts
	}
	headline := func(alert records.Alert) string {
		return strings.ReplaceAll(words.kinds[alert.Kind], "NAME", alert.Workflow)
	}
	m := message{subject: "werk: " + fmt.Sprintf(words.many, len(alerts)), open: words.open}
	if len(alerts) == 1 {
		m.subject = "werk: " + headline(alerts[0])
	}
	for _, alert := range j.linked(alerts[:min(len(alerts), noticeLines)]) {
		m.entries = append(m.entries, entry{strings.TrimSpace(headline(alert.Alert) + "\n" + alert.Cause), alert.URL})
	}
	if len(alerts) > noticeLines {
		m.entries = append(m.entries, entry{fmt.Sprintf(words.more, len(alerts)-noticeLines), j.URL() + "/triggers"})
	}
	return m
}

type alertWords struct {
	many, more, open string
	kinds            map[records.AlertKind]string // NAME stands for the workflow
}

var englishAlerts = alertWords{
	many: "%d alerts about unattended work",
	more: "And %d more:",
	open: "Open",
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
	many: "%d Meldungen zu automatischen Abläufen",
	more: "Und %d weitere:",
	open: "Öffnen",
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
