package background

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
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
		alert.Cause = firstLine(alert.Cause)
		linked = append(linked, linkedAlert{alert, j.URL() + page})
	}
	return linked
}

func (j *Jobs) alertMessage(alerts []records.Alert) message {
	words := englishAlerts
	if j.speaksGerman() {
		words = germanAlerts
	}
	m := message{subject: "werk: " + fmt.Sprintf(words.many, len(alerts)), open: words.open}
	if len(alerts) == 1 {
		m.subject = "werk: " + words.headline(alerts[0])
	}
	for _, alert := range j.linked(alerts[:min(len(alerts), noticeLines)]) {
		m.entries = append(m.entries, entry{words.describe(alert.Alert), alert.URL})
	}
	if len(alerts) > noticeLines {
		m.entries = append(m.entries, entry{fmt.Sprintf(words.more, len(alerts)-noticeLines), j.URL() + "/triggers"})
	}
	return m
}
