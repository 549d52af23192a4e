package project

import (
	"net/mail"
	"time"

	"github.com/werk/werk/internal/yamldoc"
)

// Notify says how news leaves the server.
type Notify struct {
	Via     string `json:"via" jsonschema:"The smtp integration through which a mail is sent"`
	Webhook string `json:"webhook" werk:"connection" jsonschema:"A URL that gets a POST"`
	Format  string `json:"format" enum:"slack,teams" jsonschema:"Of the webhook's body; werk's own JSON by default"`
}

// Alerts is the key alerts of werk.yaml: how admins hear of unattended work that has failed or waits.
type Alerts struct {
	Notify
	To          []string      `json:"to" jsonschema:"Who gets the mail; all admins by default"`
	UnreadAfter time.Duration `json:"unread_after" jsonschema:"How long a request may wait unreported; 4h by default"`
}

// checkNotices runs once the integrations are loaded.
func (l *loader) checkNotices() {
	for name, pool := range l.Settings.Pools {
		if pool.Notify == nil {
			continue
		}
		node := l.Node.At("pools", name, "notify")
		if pool.Notify.Via == "" && !node.At("webhook").Exists() {
			l.report(node.Errorf("notify needs via, with the name of an smtp integration, or webhook"))
		}
		l.checkNotify(*pool.Notify, node)
	}
	alerts, node := l.Settings.Alerts, l.Node.At("alerts")
	l.checkNotify(alerts.Notify, node)
	if len(alerts.To) > 0 && alerts.Via == "" {
		l.report(node.At("to").Errorf("to needs via, with the name of an smtp integration"))
	}
	for _, address := range node.At("to").Items() {
		if _, err := mail.ParseAddress(address.Text()); err != nil {
			l.report(address.Errorf("%q is no email address", address.Text()))
		}
	}
}

func (l *loader) checkNotify(notify Notify, node yamldoc.Node) {
	if notify.Via != "" {
		_, err := l.Integrations.MailConfig(notify.Via)
		l.report(node.At("via").Locate(err))
	}
	if notify.Format != "" && !node.At("webhook").Exists() {
		l.report(node.At("format").Errorf("format is that of a webhook, which is missing"))
	}
}
