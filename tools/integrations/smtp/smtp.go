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
	"github.com/werk/werk/tools/integrations"
)

const maxRecipients = 100

// Config declares mails. Except on loopback they travel only over TLS.
type Config struct {
	URL   string          `json:"url" werk:"required,connection" jsonschema:"smtp://user:password@host:587 or smtps://user:password@host:465"`
	From  string          `json:"from" werk:"required,connection"`
	Tools map[string]Tool `json:"tools"`
}

// Tool is a plain-text mail. Each address may be an expression that gives one or a list.
type Tool struct {
	integrations.ToolConfig
	To          []string `json:"to" werk:"required"`
	Cc          []string `json:"cc,omitempty"`
	Bcc         []string `json:"bcc,omitempty"`
	ReplyTo     []string `json:"reply_to,omitempty"`
	Subject     string   `json:"subject" werk:"required"`
	Body        string   `json:"body" werk:"required"`
	Attachments []string `json:"attachments,omitempty" jsonschema:"Paths that begin with files/, or the names of files in the thread"`
}

// New returns tools that send mail. With mistakes it returns them all, and an
// integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	server, err := parseMailServer(config.URL)
	in.FailConnection(err, "url")
	if env.Login != nil {
		server.login = env.Login
	}
	in.Use(server)
	from, err := parseAddresses(config.From)
	if err == nil && len(from) != 1 {
		err = errors.New("it must be one address")
	}
	in.FailConnection(err, "from")
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		tool := config.Tools[name]
		t := &smtpTool{Declaration: in.Declare(name, name, tool.ToolConfig), server: server, from: from}
		t.CheckDefinition()
		if !t.Writes() {
			t.Fail(errors.New("sending mail is a write"), "effect")
		}
		t.addresses = map[mail.AddrHeader]*expr.Template{
			mail.HeaderTo: t.list(tool.To, "to"), mail.HeaderCc: t.list(tool.Cc, "cc"),
			mail.HeaderBcc: t.list(tool.Bcc, "bcc"), mail.HeaderReplyTo: t.list(tool.ReplyTo, "reply_to"),
		}
		t.subject = t.Text(tool.Subject, "subject")
		t.body = t.Text(tool.Body, "body")
		t.attachments = t.list(tool.Attachments, "attachments")
		t.Implement(t.describe, t.send, tool, config.From, integrations.WithoutPassword(config.URL))
	}
	in.RefuseTemplates(config)
	return in.Done()
}

// Send sends a plain-text mail through the server of a configuration, outside any run.
func Send(ctx context.Context, config Config, to []string, subject, body string) error {
	server, serverErr := parseMailServer(config.URL)
	from, fromErr := parseAddresses(config.From)
	recipients, toErr := parseAddresses(to...)
	if err := errors.Join(serverErr, fromErr, toErr); err != nil {
		return err
	}
	l := letter{
		addresses: map[mail.AddrHeader][]*netmail.Address{mail.HeaderFrom: from, mail.HeaderTo: recipients},
		subject:   oneLineSubject(subject),
		body:      body,
	}
	message, err := l.message()
	if err != nil {
		return err
	}
	return server.send(ctx, message)
}

type smtpTool struct {
	*integrations.Declaration
	server                     mailServer
	from                       []*netmail.Address
	addresses                  map[mail.AddrHeader]*expr.Template
	subject, body, attachments *expr.Template
}

func (t *smtpTool) list(sources []string, key string) *expr.Template {
	raw, _ := json.Marshal(append([]string{}, sources...))
	return t.Value(raw, key)
}

func (t *smtpTool) compose(ctx context.Context, call *werk.Call) (*letter, error) {
	l := &letter{addresses: map[mail.AddrHeader][]*netmail.Address{mail.HeaderFrom: t.from}}
	vars := integrations.Vars(call)
	count := 0
	for header, template := range t.addresses {
		texts, err := template.Strings(vars)
		if err == nil {
			l.addresses[header], err = parseAddresses(texts...)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", header, err)
		}
		count += len(l.addresses[header])
	}
	if len(l.addresses[mail.HeaderTo]) == 0 || count > maxRecipients {
		return nil, fmt.Errorf("a mail needs an address under To, and may have %d in all", maxRecipients)
	}
	names, err := t.attachments.Strings(vars)
	subjectErr := integrations.Fill(&l.subject, t.subject, vars)
	bodyErr := integrations.Fill(&l.body, t.body, vars)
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
	return l, nil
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
	// The ID comes from the call, so that a person can search the server's log for it.
	sender := withASCIIDomain(t.from[0].Address)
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
