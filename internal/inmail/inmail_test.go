package inmail

import (
	"encoding/json"
	"strings"
	"testing"
)

const withFiles = `From: =?utf-8?q?J=C3=B6rg?= <Joerg@Supplier.example>
Reply-To: other@elsewhere.example
To: Books <books@example.com>, ann@example.com
Subject: =?iso-8859-1?q?Rechnung_f=FCr_M=E4rz?=
Date: Mon, 1 Mar 2027 09:30:00 +0100
Message-ID: <7@supplier.example>
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

Gr=FC=DFe

J=F6rg
--b
Content-Type: application/pdf; name="../a.pdf"
Content-Transfer-Encoding: base64

JVBERg==
--b
Content-Type: application/pdf; name="a.pdf"

second
--b
Content-Type: message/rfc822

From: x@example.com

Forwarded
--b
Content-Type: application/pdf; name="broken.pdf"
Content-Transfer-Encoding: base64

JVBERg=*=*
--b--
`

func TestAMailBecomesInputAndFiles(t *testing.T) {
	mail, err := Parse([]byte(withFiles))
	if err != nil {
		t.Fatal(err)
	}
	text, note, _ := strings.Cut(mail.Input.Text, "\n\n[")
	mail.Input.Text = text
	got, _ := json.Marshal(mail.Input)
	want := `{"from":"joerg@supplier.example","verified":false,"to":["books@example.com","ann@example.com"],` +
		`"subject":"Rechnung für März","date":"2027-03-01T09:30:00+01:00","text":"Grüße\n\nJörg",` +
		`"message_id":"7@supplier.example","files":["a.pdf","a (2).pdf","mail (2).eml"]}`
	if string(got) != want || string(mail.Files[0].Data) != "%PDF" || !strings.Contains(note, "broken.pdf is left out") {
		t.Errorf("got %s, with the note %q", got, note)
	}
}

func TestWhatIsMissingIsSaid(t *testing.T) {
	mail, err := Parse([]byte(withFiles[:strings.Index(withFiles, "second")]))
	if err == nil || mail.Key == "" || mail.Input.From == "" {
		t.Errorf("a mail that is cut off gives %+v, %v", mail.Input, err)
	}
	if _, err := Parse([]byte("%PDF-1.7\nstream")); err == nil || !strings.Contains(err.Error(), "not a mail") {
		t.Errorf("a PDF gives %v", err)
	}
	mail, err = Parse([]byte("From: a@example.com\n\n" + strings.Repeat("long text\n", maxText)))
	if err != nil || len(mail.Input.Text) > maxText+100 || !strings.Contains(mail.Input.Text, "is cut here") {
		t.Errorf("a long text gives %d bytes, %v", len(mail.Input.Text), err)
	}
	if mail.Input.MessageID == "" {
		t.Error("a mail without an ID got no stand-in")
	}
}
