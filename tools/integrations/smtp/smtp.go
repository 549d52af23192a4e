// Package smtp makes tools that send mail.
package smtp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	netmail "net/mail"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/mailhead"
	"github.com/werk/werk/tools/integrations"
)

const maxRecipients = 100

// Config declares mails. Except on loopback they travel only over TLS.
type Config struct {
	URL   string                `json:"url" werk:"required,connection" jsonschema:"smtp://user:password@host:587 or smtps://user:password@host:465"`
	Auth  integrations.MailAuth `json:"auth,omitzero"`
	From  string                `json:"from" werk:"connection" jsonschema:"The sender; with personal accounts, each user by default"`
	Tools map[string]Tool       `json:"tools"`
}

// Grant returns the OAuth client, or nil.
func (c Config) Grant() *integrations.OAuth2 { return c.Auth.OAuth2 }

// Tool is a mail. Each address may be an expression that gives one or a list.
type Tool struct {
	integrations.ToolConfig
	From        string   `json:"from,omitempty" jsonschema:"The sender; by default the integration's"`
	To          []string `json:"to" werk:"required"`
	Cc          []string `json:"cc,omitempty"`
	Bcc         []string `json:"bcc,omitempty"`
	ReplyTo     []string `json:"reply_to,omitempty"`
	Subject     string   `json:"subject" werk:"required"`
	Body        string   `json:"body" werk:"required"`
	Format      string   `json:"format,omitempty" enum:"text,markdown" jsonschema:"markdown sends HTML with a text part"`
	InReplyTo   string   `json:"in_reply_to,omitempty" jsonschema:"The message_id of the mail that this one answers"`
	Attachments []string `json:"attachments,omitempty" jsonschema:"Paths that begin with files/, or the names of files in the thread"`
}

// New returns tools that send mail. With mistakes it returns them all, and an
// integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	server, err := newMailServer(config)
	in.FailConnection(err, "url")
	in.FailConnection(config.Auth.OAuth2.Check(), "auth")
	in.UseLogin(&server.MailServer, config.Auth, func(ctx context.Context) (string, error) { return server.Check(ctx) })
	in.Use(server)
	var from []*netmail.Address
	if config.From != "" {
		from, err = parseSender(config.From)
		in.FailConnection(err, "from")
	} else if config.Auth.Personal == nil {
		in.Fail(errors.New("from is missing"))
	}
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		tool := config.Tools[name]
		t := &smtpTool{Declaration: in.Declare(name, name, tool.ToolConfig), server: server, from: from}
		t.compile(tool)
		t.Implement(t.describe, t.send, tool, config.From, integrations.WithoutPassword(config.URL))
	}
	in.RefuseTemplates(config)
	return in.Done()
}

// Send sends a plain-text mail through the server of a configuration, outside any run.
// It is marked as automatic.
func Send(ctx context.Context, config Config, to []string, subject, body string) error {
	server, serverErr := newMailServer(config)
	from, fromErr := parseSender(config.From)
	recipients, toErr := parseAddresses(to...)
	if err := errors.Join(serverErr, fromErr, toErr); err != nil {
		return err
	}
	l := letter{
		addresses: map[mail.AddrHeader][]*netmail.Address{mail.HeaderFrom: from, mail.HeaderTo: recipients},
		subject:   oneLineSubject(subject),
		body:      body,
		origin:    mailhead.Notice,
	}
	message, err := l.message()
	if err != nil {
		return err
	}
	return server.send(ctx, message)
}

type smtpTool struct {
	*integrations.Declaration
	server               mailServer
	from                 []*netmail.Address // nil if each user sends as themselves
	addresses            map[mail.AddrHeader]*expr.Template
	subject, attachments *expr.Template
	sender, inReplyTo    *expr.Template // nil unless the tool has them
	// The tool has one of these two.
	body     *expr.Template
	markdown *markdownBody
}

func (t *smtpTool) compile(tool Tool) {
	t.CheckDefinition()
	if !t.Writes() {
		t.Fail(errors.New("sending mail is a write"), "effect")
	}
	t.sender = t.Text(tool.From, "from")
	if tool.From != "" && !strings.Contains(tool.From, "{{") {
		_, err := parseSender(tool.From)
		t.Fail(err, "from")
	}
	t.addresses = map[mail.AddrHeader]*expr.Template{
		mail.HeaderTo: t.list(tool.To, "to"), mail.HeaderCc: t.list(tool.Cc, "cc"),
		mail.HeaderBcc: t.list(tool.Bcc, "bcc"), mail.HeaderReplyTo: t.list(tool.ReplyTo, "reply_to"),
	}
	t.inReplyTo = t.Text(tool.InReplyTo, "in_reply_to")
	t.subject = t.Text(tool.Subject, "subject")
	t.attachments = t.list(tool.Attachments, "attachments")
	t.Tool.TakesFiles = len(tool.Attachments) > 0
	switch tool.Format {
	case "markdown":
		t.markdown = compileMarkdown(t.Declaration, tool.Body)
	case "", "text":
		t.body = t.Text(tool.Body, "body")
	default:
		t.Fail(errors.New("it must be text or markdown"), "format")
	}
}

func (t *smtpTool) list(sources []string, key string) *expr.Template {
	raw, _ := json.Marshal(append([]string{}, sources...))
	return t.Value(raw, key)
}

func (t *smtpTool) senderOf(call *werk.Call, vars expr.Vars) ([]*netmail.Address, error) {
	switch {
	case t.sender != nil:
		text, err := t.sender.Text(vars)
		if err != nil {
			return nil, err
		}
		return parseSender(text)
	case t.from != nil:
		return t.from, nil
	case call.Account != nil && strings.Contains(call.Account.Name, "@"):
		return parseSender(call.Account.Name)
	}
	return parseSender(call.User.Email)
}

// address fills in the sender, the recipients and the mail that is answered.
func (t *smtpTool) address(l *letter, call *werk.Call, vars expr.Vars) error {
	from, err := t.senderOf(call, vars)
	if err != nil {
		return fmt.Errorf("from: %w", err)
	}
	l.addresses = map[mail.AddrHeader][]*netmail.Address{mail.HeaderFrom: from}
	count := 0
	for header, template := range t.addresses {
		texts, err := template.Strings(vars)
		if err == nil {
			l.addresses[header], err = parseAddresses(texts...)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", header, err)
		}
		count += len(l.addresses[header])
	}
	if len(l.addresses[mail.HeaderTo]) == 0 || count > maxRecipients {
		return fmt.Errorf("a mail needs an address under To, and may have %d in all", maxRecipients)
	}
	if t.inReplyTo == nil {
		return nil
	}
	ids, err := t.inReplyTo.Strings(vars)
	if id := strings.Join(ids, " "); err == nil && id != "" {
		l.inReplyTo, err = mailhead.ParseID(id)
	}
	if err != nil {
		return fmt.Errorf("in_reply_to: %w", err)
	}
	return nil
}

func (t *smtpTool) compose(ctx context.Context, call *werk.Call) (*letter, error) {
	l, vars := &letter{}, integrations.Vars(call)
	if err := t.address(l, call, vars); err != nil {
		return nil, err
	}
	names, err := t.attachments.Strings(vars)
	subjectErr := integrations.Fill(&l.subject, t.subject, vars)
	bodyErr := integrations.Fill(&l.body, t.body, vars)
	if t.markdown != nil {
		l.body, l.html, bodyErr = t.markdown.render(vars)
	}
	if err := errors.Join(err, subjectErr, bodyErr); err != nil {
		return nil, err
	}
	l.subject = oneLineSubject(l.subject)
	room := integrations.MaxFileBytes
	for _, name := range names {
		file, err := t.ReadFile(ctx, call, name)
		if err != nil {
			return nil, err
		}
		room -= len(file.Data)
		if room < 0 {
			return nil, fmt.Errorf("the attachments are larger than %d MB", integrations.MaxFileBytes>>20)
		}
		l.attachments = append(l.attachments, file)
	}
	return l, l.place(ctx, call)
}

func (t *smtpTool) describe(ctx context.Context, call *werk.Call) (werk.Action, error) {
	l, err := t.compose(ctx, call)
	if err != nil {
		return werk.Action{}, err
	}
	return l.action(), nil
}

func (t *smtpTool) send(ctx context.Context, call *werk.Call) (werk.Result, error) {
	l, err := t.compose(ctx, call)
	var message *mail.Msg
	if err == nil {
		message, err = l.message()
	}
	if err == nil && !bytes.Equal(l.action().Data, call.Action.Data) {
		err = errors.New("an attachment has changed since the approval")
	}
	if err != nil {
		return werk.Result{}, werk.NotDone(err)
	}
	if l.withheld != nil {
		value, err := json.Marshal(map[string]any{"sent": false, "reason": l.withheld.text})
		return werk.Result{Value: value}, err
	}
	// The ID comes from the call, so that a person can search the server's log for it.
	sender := withASCIIDomain(l.addresses[mail.HeaderFrom][0].Address)
	message.SetMessageIDWithValue(call.Key + sender[strings.LastIndexByte(sender, '@'):])
	if err := t.server.send(ctx, message); err != nil {
		return werk.Result{}, err
	}
	var to []string
	for _, address := range l.addresses[mail.HeaderTo] {
		to = append(to, spelled(address))
	}
	value, err := json.Marshal(struct {
		Sent    bool     `json:"sent"`
		To      []string `json:"to"`
		Subject string   `json:"subject"`
	}{true, to, l.subject})
	return werk.Result{Value: value}, err
}
