package smtp

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	netmail "net/mail"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/wneessen/go-mail"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
)

const mailTools = `
from: Büro <billing@example.com>
tools:
  send:
    input_schema: {type: object, properties: {to: {}, cc: {}, subject: {}, files: {}}}
    once: {key: "{{ input.subject }}"}
    to: "{{ input.to }}"
    cc: "{{ input.?cc }}"
    bcc: archive@example.com
    subject: "{{ input.subject }}"
    body: "Grüße,\n.\n{{ money(1234.5) }} €\n"
    attachments: "{{ input.?files }}"
`

func TestTheMailIsTheOneThatWasShown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("files/terms.txt", "terms")
	box := testenv.Mailpit(t, "--smtp-auth-file", write("passwords", "ann:p@ss"), "--smtp-auth-allow-insecure")
	login := func(password string) string {
		return "url: " + strings.Replace(box.URL, "//", "//ann:"+password+"@", 1)
	}
	g := gatetest.New(t, New, integrations.Env{Dir: dir, Locale: "de"}, login("p%40ss")+mailTools)
	upload, err := g.Runner.Upload(t.Context(), werk.User{}, "Rechnung März.csv", "text/csv", []byte("a,b"))
	if err != nil {
		t.Fatal(err)
	}
	g.Task.Attachments = []string{upload.ID}
	waiting := g.Ask("send", `{"to":"Jörg <a@example.com>; b@example.com","cc":["c@example.com"],"subject":"Fällig\r\nBcc: x@example.com","files":["files/terms.txt","Rechnung März.csv"]}`)
	g.Task.Attachments = nil
	shown := waiting.Pending[0].Action
	var lines []string
	for _, field := range shown.Fields {
		lines = append(lines, field.Key+" "+field.Name+": "+field.Value)
	}
	const want = `mail_from From: "Büro" <billing@example.com>
mail_to To: "Jörg" <a@example.com>, b@example.com
mail_cc Cc: c@example.com
mail_bcc Bcc: archive@example.com
mail_subject Subject: Fällig Bcc: x@example.com
mail_attachment Attachment: terms.txt (5 bytes)
mail_attachment Attachment: Rechnung März.csv (3 bytes)`
	if got := strings.Join(lines, "\n"); got != want || shown.TitleKey != "send_mail" || len(box.Messages(t)) != 0 {
		t.Fatalf("shown %s", got)
	}
	if done := g.Approve(waiting); done.Status != werk.Completed {
		t.Fatal(done.Text)
	}
	sent := box.Messages(t)[0]
	if got, want := fmt.Sprint(sent.From, sent.To, sent.Cc, sent.Bcc, sent.Subject, sent.Attachments), `{Büro billing@example.com} [{Jörg a@example.com} { b@example.com}] [{ c@example.com}] `+
		`[{ archive@example.com}]Fällig Bcc: x@example.com[{terms.txt text/plain 5} {Rechnung März.csv text/csv 3}]`; got != want {
		t.Errorf("sent %s", got)
	}
	if body := strings.ReplaceAll(sent.Text, "\r\n", "\n"); body != shown.Body || body != "Grüße,\n.\n1.234,50 €\n" {
		t.Errorf("sent %q, shown %q", body, shown.Body)
	}

	waiting = g.Ask("send", `{"to":"a@example.com","subject":"2","files":["files/terms.txt"]}`)
	write("files/terms.txt", "other")
	if got := g.Approve(waiting); !strings.Contains(got.Text, "void") {
		t.Errorf("after the attachment changed: %s", got.Text)
	}
	g.Fails("send", `{"to":"a@example.com","subject":"3","files":["files/../passwords"]}`, "no such file under files/")
	g.Fails("send", `{"to":"a@example.com","subject":"3","files":["passwords"]}`, "neither a file in this thread")
	g.Fails("send", `{"to":"a@example.com\r\nBcc: x@example.com","subject":"3"}`, "is not a mail address")
	g.Fails("send", `{"to":null,"subject":"3"}`, "null")
	gatetest.New(t, New, integrations.Env{}, login("wrong")+mailTools).Fails("send", `{"to":"a@example.com","subject":"3"}`, "refused the login")
	if n := len(box.Messages(t)); n != 1 {
		t.Errorf("%d mails were sent", n)
	}
}

// moodyServer behaves as each recipient's name says.
type moodyServer struct {
	conn     *smtp.Conn
	to       string
	accepted *atomic.Int32
}

func (s *moodyServer) Reset()        {}
func (s *moodyServer) Logout() error { return nil }

func (s *moodyServer) Mail(_ string, options *smtp.MailOptions) error {
	if options.UTF8 {
		return &smtp.SMTPError{Code: 550, Message: "the next server lacks SMTPUTF8"}
	}
	return nil
}

func (s *moodyServer) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch s.to += to; to {
	case "stranger@example.com", "stranger@xn--mller-kva.example", "e@example.org> x@example.com":
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	case "slow@example.com":
		time.Sleep(gatetest.Stall)
	case "early@example.com":
		return s.conn.Conn().Close()
	}
	return nil
}

func (s *moodyServer) Data(content io.Reader) error {
	if _, err := io.Copy(io.Discard, content); err != nil || strings.HasPrefix(s.to, "spam@") {
		return &smtp.SMTPError{Code: 554, Message: "looks like spam"}
	}
	if s.accepted.Add(1); strings.HasPrefix(s.to, "late@") {
		return s.conn.Conn().Close()
	}
	return nil
}

func startMoodyServer(t *testing.T, secure *tls.Config, implicitTLS bool) (net.Listener, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if implicitTLS {
		listener = tls.NewListener(listener, secure)
	}
	accepted := new(atomic.Int32)
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) { return &moodyServer{conn: c, accepted: accepted}, nil }))
	server.EnableSMTPUTF8, server.TLSConfig, server.ErrorLog = true, secure, log.New(io.Discard, "", 0)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return listener, accepted
}

func TestAMailIsSentNotSentOrUnknown(t *testing.T) {
	listener, accepted := startMoodyServer(t, nil, false)
	// All share one once key, which each certain failure gives back.
	g := gatetest.New(t, New, integrations.Env{}, "url: smtp://"+listener.Addr().String()+mailTools)
	g.Fails("send", `{"to":["a@example.com","stranger@example.com"],"subject":"s"}`, "no such user")
	g.Fails("send", `{"to":"Jörg <stranger@Müller.example>","subject":"s"}`, "no such user")
	g.Fails("send", `{"to":"jörg@example.com","subject":"s"}`, "lacks SMTPUTF8")
	g.Fails("send", `{"to":"early@example.com","subject":"s"}`, "was not sent")
	g.Fails("send", `{"to":"spam@example.com","subject":"s"}`, "looks like spam")
	g.IsUnknown("send", `{"to":"late@example.com","subject":"s"}`)
	g.Fails("send", `{"to":"a@example.com","subject":"s"}`, "already")
	gatetest.New(t, New, integrations.Env{}, "url: smtps://"+listener.Addr().String()+mailTools).Fails("send", `{"to":"a@example.com","subject":"s"}`, "tls")
	gatetest.New(t, New, integrations.Env{}, fmt.Sprint("url: smtp://127.0.0.1:", testenv.FreePort(t), mailTools)).Fails("send", `{"to":"a@example.com","subject":"s"}`, "cannot reach")
	if accepted.Load() != 1 {
		t.Errorf("the server took %d mails", accepted.Load())
	}
}

func TestOnlyLoopbackMayGoWithoutTLS(t *testing.T) {
	for address, want := range map[string]string{
		"smtp://mail.example.com": "STARTTLS", "smtp://10.0.0.5:25": "STARTTLS", "smtp://127.0.0.1.example.com:25": "STARTTLS",
		"smtps://mail.example.com": "TLS", "smtp://mail.example.com:465": "TLS",
		"smtp://127.0.0.1:25": "", "smtp://[::1]:25": "", "smtp://localhost:25": "",
	} {
		server, err := newMailServer(Config{URL: address})
		got := map[bool]string{true: "START"}[server.StartTLS] + map[bool]string{true: "TLS"}[server.StartTLS || server.ImplicitTLS]
		if err != nil || got != want {
			t.Errorf("%s: %q, %v; want %q", address, got, err, want)
		}
	}
}

func TestMailOverTLS(t *testing.T) {
	t.Parallel()
	site := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	defer site.Close()
	trusted := site.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	for name, test := range map[string]struct {
		server mailServer
		offer  *tls.Config
		want   string
	}{
		"STARTTLS":    {mailServer{MailServer: integrations.MailServer{StartTLS: true}, roots: trusted}, site.TLS, ""},
		"implicit":    {mailServer{MailServer: integrations.MailServer{ImplicitTLS: true}, roots: trusted}, site.TLS, ""},
		"not offered": {mailServer{MailServer: integrations.MailServer{StartTLS: true}, roots: trusted}, nil, "does not support STARTTLS"},
		"not trusted": {mailServer{MailServer: integrations.MailServer{StartTLS: true}}, site.TLS, "certificate"},
	} {
		listener, accepted := startMoodyServer(t, test.offer, test.server.ImplicitTLS)
		test.server.Host, test.server.Port = "127.0.0.1", listener.Addr().(*net.TCPAddr).Port
		addresses, _ := parseAddresses("a@example.com")
		message, _ := (&letter{addresses: map[mail.AddrHeader][]*netmail.Address{mail.HeaderFrom: addresses, mail.HeaderTo: addresses}}).message()
		err := test.server.send(t.Context(), message)
		if sent := accepted.Load() == 1; sent != (test.want == "") || sent != (err == nil) || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: %d mails, %v", name, accepted.Load(), err)
		}
	}
}

func TestAQuotedRecipientKeepsItsQuotes(t *testing.T) {
	t.Parallel()
	listener, _ := startMoodyServer(t, nil, false)
	g := gatetest.New(t, New, integrations.Env{}, "url: smtp://"+listener.Addr().String()+mailTools)
	const address = `"e@example.org> x"@example.com`
	waiting := g.Ask("send", fmt.Sprintf(`{"to":%q,"subject":"s"}`, address))
	if shown := waiting.Pending[0].Action.Fields[1].Value; shown != address {
		t.Errorf("the approval shows %s", shown)
	}
	// The server refuses this mailbox by its whole name, which it can read only inside the quotes.
	if got := g.Approve(waiting).Text; !strings.Contains(got, "no such user") {
		t.Errorf("got %s", got)
	}
}

func TestAMailIsNotFinishedWithoutTheLease(t *testing.T) {
	t.Parallel()
	listener, accepted := startMoodyServer(t, nil, false)
	g := gatetest.New(t, New, integrations.Env{}, "url: smtp://"+listener.Addr().String()+mailTools+"    approval: none")
	g.CallWithoutRenewal("send", `{"to":"slow@example.com","subject":"s"}`)
	if accepted.Load() != 0 {
		t.Error("the mail went out")
	}
}
