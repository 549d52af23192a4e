// Package smtp makes tools that send mail.
package smtp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	netmail "net/mail"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/wneessen/go-mail"
	"golang.org/x/net/idna"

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
		if t.CheckDefinition(); !t.Writes() {
			t.Fail(errors.New("sending mail is a write"), "effect")
		}
		t.addresses = map[mail.AddrHeader]*expr.Template{
			mail.HeaderTo: t.list(tool.To, "to"), mail.HeaderCc: t.list(tool.Cc, "cc"),
			mail.HeaderBcc: t.list(tool.Bcc, "bcc"), mail.HeaderReplyTo: t.list(tool.ReplyTo, "reply_to"),
		}
		t.subject, t.body, t.attachments = t.Text(tool.Subject, "subject"), t.Text(tool.Body, "body"), t.list(tool.Attachments, "attachments")
		t.Implement(t.describe, t.send, tool, config.From, integrations.WithoutPassword(config.URL))
	}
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
	l := letter{addresses: map[mail.AddrHeader][]*netmail.Address{mail.HeaderFrom: from, mail.HeaderTo: recipients}, subject: oneLineSubject(subject), body: body}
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

// A letter is a mail with every value filled in. What is shown and what is sent both come from it.
type letter struct {
	addresses     map[mail.AddrHeader][]*netmail.Address
	subject, body string
	attachments   []attachment
}

type attachment struct {
	name string
	data []byte
}

func (t *smtpTool) compose(ctx context.Context, call *werk.Call) (*letter, error) {
	l, vars := &letter{addresses: map[mail.AddrHeader][]*netmail.Address{mail.HeaderFrom: t.from}}, integrations.Vars(call)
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
	if err := errors.Join(err, integrations.Fill(&l.subject, t.subject, vars), integrations.Fill(&l.body, t.body, vars)); err != nil {
		return nil, err
	}
	l.subject = oneLineSubject(l.subject)
	room := integrations.MaxFileBytes
	for _, name := range names {
		data, err := t.ReadFile(ctx, call, name)
		if err != nil {
			return nil, fmt.Errorf("attachment %q: %w", name, err)
		}
		if room -= len(data); room < 0 {
			return nil, fmt.Errorf("the attachments are larger than %d MB", integrations.MaxFileBytes>>20)
		}
		l.attachments = append(l.attachments, attachment{path.Base(name), data})
	}
	return l, nil
}

func oneLineSubject(subject string) string { return strings.Join(strings.Fields(subject), " ") }

// parseAddresses reads lists with commas or semicolons, as address fields in databases hold them.
func parseAddresses(texts ...string) (all []*netmail.Address, err error) {
	for _, text := range texts {
		if strings.TrimSpace(text) == "" {
			continue
		}
		list, err := netmail.ParseAddressList(text)
		if err != nil {
			list, err = netmail.ParseAddressList(strings.ReplaceAll(text, ";", ","))
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not a mail address", text)
		}
		all = append(all, list...)
	}
	return all, nil
}

func (l *letter) action() werk.Action {
	action := werk.Action{Title: "Send a mail", Body: l.body}
	for _, header := range []mail.AddrHeader{mail.HeaderFrom, mail.HeaderTo, mail.HeaderCc, mail.HeaderBcc, mail.HeaderReplyTo} {
		var shown []string
		for _, address := range l.addresses[header] {
			if address.Name == "" {
				shown = append(shown, address.Address)
			} else {
				shown = append(shown, fmt.Sprintf("%q <%s>", address.Name, address.Address))
			}
		}
		if shown != nil {
			action.Fields = append(action.Fields, werk.Field{Name: string(header), Value: strings.Join(shown, ", ")})
		}
	}
	action.Fields = append(action.Fields, werk.Field{Name: "Subject", Value: l.subject})
	for _, file := range l.attachments {
		action.Fields = append(action.Fields, werk.Field{Name: "Attachment", Value: fmt.Sprintf("%s (%d bytes)", file.name, len(file.data))})
		sum := sha256.Sum256(file.data)
		action.Data = append(action.Data, sum[:]...)
	}
	return action
}

func (l *letter) message() (*mail.Msg, error) {
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	for header, addresses := range l.addresses {
		var spelled []*netmail.Address
		for _, address := range addresses {
			spelled = append(spelled, &netmail.Address{Name: address.Name, Address: withASCIIDomain(address.Address)})
		}
		if len(spelled) > 0 {
			message.SetAddrHeaderFromMailAddress(header, spelled...)
		}
	}
	message.Subject(l.subject)
	message.SetBodyString(mail.TypeTextPlain, l.body)
	for _, file := range l.attachments {
		if err := message.AttachReader(file.name, bytes.NewReader(file.data)); err != nil {
			return nil, err
		}
	}
	return message, nil
}

// withASCIIDomain spells a domain such as müller.de as every mail server takes it.
func withASCIIDomain(address string) string {
	at := strings.LastIndexByte(address, '@') + 1
	if domain, err := idna.Lookup.ToASCII(address[at:]); err == nil && !isASCII(address[at:]) {
		return address[:at] + domain
	}
	return address
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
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
	_, domain, _ := strings.Cut(withASCIIDomain(t.from[0].Address), "@")
	message.SetMessageIDWithValue(call.Key + "@" + domain)
	if err := t.server.send(ctx, message); err != nil {
		return werk.Result{}, err
	}
	var to []string
	for _, address := range l.addresses[mail.HeaderTo] {
		to = append(to, address.Address)
	}
	value, err := json.Marshal(struct {
		Sent    bool     `json:"sent"`
		To      []string `json:"to"`
		Subject string   `json:"subject"`
	}{true, to, l.subject})
	return werk.Result{Value: value}, err
}
