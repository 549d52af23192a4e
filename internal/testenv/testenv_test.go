package testenv

import (
	"net/smtp"
	"strings"
	"testing"
)

func TestPostgresKeepsItsDataAcrossARestart(t *testing.T) {
	server := StartPostgres(t)
	server.Database(t)
	server.Stop()
	server.Start()
	if err := server.exec("DROP DATABASE test1"); err != nil {
		t.Fatal(err)
	}
}

func TestMailpitShowsWhatWasSent(t *testing.T) {
	box := Mailpit(t)
	must(t, smtp.SendMail(strings.TrimPrefix(box.URL, "smtp://"), nil, "a@example.com", []string{"b@example.com"},
		[]byte("To: b@example.com\r\nSubject: Hello\r\n\r\nText\r\n")))
	if mails := box.Messages(t); len(mails) != 1 || mails[0].Subject != "Hello" || mails[0].To[0].Address != "b@example.com" {
		t.Fatalf("got %+v", mails)
	}
}
