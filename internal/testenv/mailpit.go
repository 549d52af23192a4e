package testenv

import (
	"encoding/json"
	"net/http"
	"net/textproto"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Mailbox is a running Mailpit, a real SMTP server that keeps what it gets.
type Mailbox struct {
	URL string // smtp://127.0.0.1:PORT
	api string
}

// Mail is a message as Mailpit decoded it.
type Mail struct {
	ID          string
	From        Address
	To, Cc, Bcc []Address
	Subject     string
	Text, HTML  string
	Attachments []struct {
		FileName, ContentType string
		Size                  int
	}
}

// Address is a sender or recipient of a Mail.
type Address struct{ Name, Address string }

// Mailpit starts a mail server for this test, with any further flags.
func Mailpit(t testing.TB, flags ...string) *Mailbox {
	t.Helper()
	program := Need(t, "mailpit", "see https://mailpit.axllent.org/docs/install/")
	smtp, web := FreePort(t), FreePort(t)
	process := Start(t, exec.Command(program, append([]string{
		"--smtp", loopback(smtp), "--listen", loopback(web), "--database", filepath.Join(t.TempDir(), "mail.db"),
		"--max", "0", "--disable-version-check", "--smtp-disable-rdns",
	}, flags...)...))
	process.WaitForPort(t, smtp)
	process.WaitForPort(t, web)
	return &Mailbox{URL: "smtp://" + loopback(smtp), api: "http://" + loopback(web) + "/api/v1"}
}

// Messages returns every mail received, oldest first.
func (m *Mailbox) Messages(t testing.TB) []Mail {
	t.Helper()
	var list struct{ Messages []struct{ ID string } }
	m.get(t, "/messages?limit=100000", &list)
	mails := make([]Mail, len(list.Messages))
	for i, summary := range list.Messages {
		m.get(t, "/message/"+summary.ID, &mails[i])
	}
	slices.Reverse(mails)
	return mails
}

// Header returns the fields of a mail's header.
func (m *Mailbox) Header(t testing.TB, mail Mail) (header textproto.MIMEHeader) {
	t.Helper()
	m.get(t, "/message/"+mail.ID+"/headers", &header)
	return header
}

func (m *Mailbox) get(t testing.TB, path string, into any) {
	t.Helper()
	response, err := http.Get(m.api + path)
	must(t, err)
	defer response.Body.Close()
	must(t, json.NewDecoder(response.Body).Decode(into))
}
