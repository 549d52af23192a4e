package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/webhook"
	"github.com/werk/werk/internal/yamldoc"
)

// The caps of a trigger that sets none.
const (
	defaultRunsPerHour = 200
	defaultDailyUSD    = 20
)

// mailInput describes the input of a workflow that a mail starts.
const mailInput = `{"type":"object","properties":{
	"from":{"type":"string","default":""},
	"verified":{"type":"boolean","default":false},
	"to":{"default":""},
	"subject":{"type":"string","default":""},
	"date":{"type":"string","default":""},
	"text":{"type":"string","default":""},
	"message_id":{"type":"string","default":""},
	"files":{"type":"array","items":{"type":"string"},"default":[]}}}`

var senderPattern = regexp.MustCompile(`^(\*|[^\s@*<>,;]+)@[^\s@*<>,;]+$`)

// Trigger is the key trigger of a workflow: what starts it from outside.
type Trigger struct {
	Mail        *MailTrigger    `json:"mail"`
	Webhook     *WebhookTrigger `json:"webhook"`
	As          string          `json:"as" jsonschema:"The user for whom it runs; the operator by default"`
	RunsPerHour int             `json:"runs_per_hour" jsonschema:"Past it, deliveries wait; 200 by default"`
	DailyUSD    float64         `json:"daily_usd" jsonschema:"Past this cost in a day, deliveries wait; 20 by default"`
}

// Origin returns that of the trigger's runs.
func (t *Trigger) Origin() werk.Origin {
	if t.Mail != nil {
		return werk.FromMail
	}
	return werk.FromWebhook
}

func (t *Trigger) describe(workflow string) string {
	source := "started by POST /api/v1/hooks/" + workflow
	if t.Mail != nil {
		source = fmt.Sprintf("started by mail in %s of %s", t.Mail.Folder, t.Mail.Via)
	}
	return fmt.Sprintf("%s, at most %d runs an hour and $%g a day", source, t.RunsPerHour, t.DailyUSD)
}

// checkTrigger returns why nothing could arrive.
func (p *Project) checkTrigger(ctx context.Context, trigger *Trigger) error {
	if trigger.Webhook != nil {
		return trigger.Webhook.unset
	}
	mailbox, err := p.Integrations.Mailbox(ctx, trigger.Mail.Via, trigger.Mail.Folder)
	if err != nil {
		return err
	}
	return mailbox.Close()
}

// MailTrigger starts a run for each mail that arrives in a folder.
type MailTrigger struct {
	Via     string   `json:"via" werk:"required" jsonschema:"An imap integration"`
	Folder  string   `json:"folder" jsonschema:"INBOX by default"`
	Senders []string `json:"senders" jsonschema:"Addresses or *@domain; only their verified mail starts a run"`
}

// Lists reports whether an address is among the senders.
func (m *MailTrigger) Lists(address string) bool {
	wholeDomain := "*" + address[max(strings.LastIndexByte(address, '@'), 0):]
	return slices.ContainsFunc(m.Senders, func(sender string) bool {
		return strings.EqualFold(sender, address) || strings.EqualFold(sender, wholeDomain)
	})
}

// WebhookTrigger starts a run for each signed request to the workflow's address.
type WebhookTrigger struct {
	Secret    string             `json:"secret" werk:"required,secret" jsonschema:"What the sender signs with"`
	Signature *webhook.Signature `json:"signature" werk:"required"`
	Key       string             `json:"key" jsonschema:"What makes a delivery the same; by default its ID or body"`

	verifier *webhook.Verifier
	unset    error
	key      *expr.Template
}

// Verifier returns an error if the secret's variable is not set.
func (w *WebhookTrigger) Verifier() (*webhook.Verifier, error) { return w.verifier, w.unset }

// KeyOf returns what the trigger's key gives for an input, or "" if it has none.
func (w *WebhookTrigger) KeyOf(input json.RawMessage) (string, error) {
	if w.key == nil {
		return "", nil
	}
	key, err := w.key.Text(expr.Vars{"input": expr.Parse(input)})
	if err == nil && strings.TrimSpace(key) == "" {
		err = errors.New(w.Key + " is empty")
	}
	if err != nil {
		return "", fmt.Errorf("the key %w", err) // The error begins with the expression.
	}
	return key, nil
}

// Trigger returns a workflow's trigger, or nil if it has none or the project forbids it.
func (s *Workflows) Trigger(name string) *Trigger {
	w := s.byName[name]
	if w == nil || s.project.Forbidden("workflows", name) {
		return nil
	}
	return w.file.Value.Trigger
}

// loadTrigger checks a workflow's trigger, and fills in its defaults and the input that it gives.
func (p *Project) loadTrigger(file *File[WorkflowFile]) error {
	trigger, node := file.Value.Trigger, file.Node.At("trigger")
	if trigger == nil {
		return nil
	}
	var errs []error
	caps := map[string]float64{"runs_per_hour": float64(trigger.RunsPerHour), "daily_usd": trigger.DailyUSD}
	for key, value := range caps {
		if node.At(key).Exists() && value <= 0 {
			errs = append(errs, node.At(key).Errorf("%s must be above 0; to stop a trigger, pause it", key))
		}
	}
	trigger.RunsPerHour = cmp.Or(trigger.RunsPerHour, defaultRunsPerHour)
	trigger.DailyUSD = cmp.Or(trigger.DailyUSD, defaultDailyUSD)
	switch {
	case (trigger.Mail == nil) == (trigger.Webhook == nil):
		errs = append(errs, node.Errorf("a trigger needs exactly one of mail and webhook"))
	case trigger.Mail != nil:
		if file.Value.InputSchema != nil {
			errs = append(errs, file.Node.At("input_schema").Errorf("the mail is the input, so leave input_schema out"))
		}
		file.Value.InputSchema = json.RawMessage(mailInput)
		errs = append(errs, p.loadMailTrigger(trigger.Mail, node.At("mail")))
	default:
		if file.Value.InputSchema == nil {
			file.Value.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		errs = append(errs, p.loadWebhookTrigger(trigger.Webhook, node.At("webhook")))
	}
	return errors.Join(errs...)
}

func (p *Project) loadMailTrigger(mail *MailTrigger, node yamldoc.Node) error {
	if mail.Folder == "" || strings.EqualFold(mail.Folder, "INBOX") {
		mail.Folder = "INBOX"
	}
	var errs []error
	var mailboxes []string
	for _, file := range p.Integrations.Files {
		if file.Node.At("type").Text() == "imap" {
			mailboxes = append(mailboxes, file.Name)
		}
		if file.Name == mail.Via && file.Node.At("auth", "personal").Exists() {
			const text = "%s has personal accounts; a trigger needs an integration with the one mailbox's own login"
			errs = append(errs, node.At("via").Errorf(text, mail.Via))
		}
	}
	if mail.Via != "" && !slices.Contains(mailboxes, mail.Via) {
		hint := nearest.Hint(mail.Via, mailboxes)
		errs = append(errs, node.At("via").Errorf("unknown imap integration %q%s", mail.Via, hint))
	}
	senders := node.At("senders")
	if senders.Exists() && len(mail.Senders) == 0 {
		errs = append(errs, senders.Errorf("senders is empty; name some, or leave it out to admit everyone"))
	}
	for _, sender := range senders.Items() {
		if !senderPattern.MatchString(sender.Text()) {
			const text = `%q is no sender; write an address, or "*@example.com" for a whole domain`
			errs = append(errs, sender.Errorf(text, sender.Text()))
		}
	}
	return errors.Join(errs...)
}

func (p *Project) loadWebhookTrigger(hook *WebhookTrigger, node yamldoc.Node) error {
	unset, err := p.decode(node, hook)
	p.unset = append(p.unset, unset...)
	hook.unset = invalid(unset)
	if err != nil {
		return err
	}
	var keyErr, secretErr error
	if hook.Key != "" {
		hook.key, keyErr = expr.Scope{Locale: p.Locale}.With("input").Compile(hook.Key)
	}
	if hook.Key != "" && !strings.Contains(hook.Key, "{{") {
		keyErr = errors.New(`this key is the same for every delivery; write one such as "{{ input.id }}"`)
	}
	if hook.unset == nil {
		hook.verifier, secretErr = webhook.NewVerifier(*hook.Signature, hook.Secret)
	}
	return errors.Join(node.At("key").Locate(keyErr), node.At("secret").Locate(secretErr))
}
