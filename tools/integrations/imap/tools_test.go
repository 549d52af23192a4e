package imap

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/imaptest"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
)

const mailTools = `
tools:
  find: {search: {}}
  read: {read: {}}
  move: {move: {}}
  file: {move: {folder: INBOX, to: Gebucht März}, approval: none}
`

const withAttachment = "From: j@mueller.example\r\nSubject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\r\n" +
	"Message-ID: <11@supplier.example>\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nSee the list.\r\n" +
	"--b\r\nContent-Type: text/csv; name=list.csv\r\n\r\na,b\r\n--b--\r\n"

func listed(g *gatetest.Gate, input, field string) string {
	return gjson.GetBytes(g.Ask("find", input).Output, "rows.#."+field).Raw
}

func TestMailIsFoundReadAndMoved(t *testing.T) {
	t.Parallel()
	server := testenv.Dovecot(t, testenv.DovecotOptions{})
	server.Deliver(t, inbox, numbered(1), []byte(withAttachment), []byte("From: scan@example.com\r\n\r\nNo ID\r\n"))
	server.Deliver(t, "Archive")
	g := gatetest.New(t, New, integrations.Env{}, "url: "+server.URL+mailTools)
	for input, want := range map[string]string{
		`{}`:                          "[3,2,1]",
		`{"limit":2}`:                 "[3,2]",
		`{"subject":"grüße"}`:         "[2]",
		`{"from":"ann","text":"pay"}`: "[1]",
		`{"text":"\") ALL\r\nA1 DELETE Archive"}`: "[]",
		`{"folder":"Archive"}`:                    "[]",
	} {
		if got := listed(g, input, "uid"); got != want {
			t.Errorf("%s finds %s, want %s", input, got, want)
		}
	}
	g.Fails("find", `{"folder":"Archiv"}`, `did you mean "Archive"`)

	read := g.Ask("read", `{"message_id":"<11@supplier.example>"}`)
	events, err := g.Runner.Journal().Events(t.Context(), read.Thread, 0)
	must(t, err)
	var files []werk.File
	for _, event := range events {
		if event.Type == werk.EventCallEnded && !event.Trusted {
			files = event.Outcome.Files
		}
	}
	if !strings.Contains(read.Text, "See the list.") || len(files) != 2 {
		t.Fatalf("read %s, with these files from outside: %v", read.Text, files)
	}
	if name := gjson.GetBytes(read.Output, "files.0").Str; name != files[1].Name || files[1].Size != 3 {
		t.Errorf("the attachment %s is %+v", name, files[1])
	}
	if got := listed(g, `{"unread":true}`, "uid"); got != "[3,2,1]" {
		t.Errorf("after reading, the unread mails are %s", got)
	}

	waiting := g.Ask("move", `{"message_id":"1@supplier.example","to":"Archive"}`)
	if len(waiting.Pending) != 1 || waiting.Pending[0].Action.Fields[1].Value != "Invoice 1" {
		t.Fatalf("a move gives %+v", waiting)
	}
	if done := g.Approve(waiting); done.Status != werk.Completed || server.Count(t, "Archive") != 1 {
		t.Errorf("the move ended with %s", done.Text)
	}
	g.Fails("move", `{"message_id":"1@supplier.example","to":"Archive"}`, "INBOX has no mail with")
	g.Fails("move", `{"message_id":"11@supplier.example","to":"New"}`, `there is no folder "New"`)
	standIn := gjson.Get(listed(g, `{"from":"scan"}`, "message_id"), "0").Raw
	g.Gives("file", `{"message_id":`+standIn+`}`, `{"folder":"Gebucht März","moved":true}`)
	if server.Count(t, "Gebucht März") != 1 || server.Count(t, inbox) != 1 {
		t.Error("the mail without an ID was not filed")
	}
}

func TestDaysAreThoseOfTheProject(t *testing.T) {
	t.Parallel()
	server := imaptest.Start(t)
	for i, hour := range []int{-2, -1, 22, 23} {
		server.DeliverAt(inbox, numbered(i), time.Date(2027, 3, 1, hour, 30, 0, 0, time.UTC))
	}
	g := gatetest.New(t, New, integrations.Env{Location: time.FixedZone("", 3600)}, "url: "+server.URL+mailTools)
	want := `["2027-03-01T23:30:00+01:00","2027-03-01T00:30:00+01:00"]`
	if got := listed(g, `{"since":"2027-03-01","until":"2027-03-01"}`, "received"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestARepeatedMessageIDMovesNoOtherMail(t *testing.T) {
	t.Parallel()
	server := imaptest.Start(t)
	server.Deliver(inbox, append(numbered(1), "Another text\r\n"...))
	server.Deliver(inbox, numbered(1))
	server.Deliver(inbox, append([]byte("Received: again\r\n"), numbered(1)...))
	g := gatetest.New(t, New, integrations.Env{}, "url: "+server.URL+mailTools)
	g.Fails("file", `{"message_id":"1@supplier.example"}`, "one of their uids [1 2 3]")
	if read := g.Ask("read", `{"message_id":"1@supplier.example","uid":1}`); !strings.Contains(read.Text, "Another") {
		t.Errorf("read %s", read.Text)
	}
	g.ArrivesByMail(string(numbered(1)))
	g.Gives("file", `{"message_id":"1@supplier.example"}`, `{"folder":"Gebucht März","moved":true}`)
	g.Task = werk.Task{}
	if got := listed(g, `{}`, "uid"); got != "[1]" {
		t.Errorf("the inbox keeps %s", got)
	}
}

// slowLogin holds up the second connection, which is that of the move itself.
type slowLogin struct {
	integrations.Login
	calls int
}

func (l *slowLogin) Credentials(ctx context.Context) (integrations.Credentials, error) {
	l.calls++
	if l.calls == 2 {
		time.Sleep(gatetest.Stall)
	}
	return l.Login.Credentials(ctx)
}

func TestAProcessThatLostItsRunMovesNothing(t *testing.T) {
	t.Parallel()
	server := imaptest.Start(t)
	server.Deliver(inbox, numbered(1))
	server.Deliver("Gebucht März", numbered(2))
	login := &slowLogin{Login: integrations.Credentials{Username: "office", Password: "mailbox-password"}}
	g := gatetest.New(t, New, integrations.Env{Login: login}, "url: "+server.URL+mailTools)
	g.CallWithoutRenewal("file", `{"message_id":"1@supplier.example"}`)
	if server.Count(inbox) != 1 {
		t.Error("the mail was moved")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	const url = "url: imaps://ann:secret@mail.example\n"
	for text, want := range map[string]string{
		"url: mail.example":                                          "imaps://user:password@host:993",
		"url: imaps://mail.example":                                  "needs a user",
		url + "tools: {a: {}}":                                       "exactly one of",
		url + "tools: {a: {move: {}, effect: read}}":                 "move is a write",
		url + "tools: {a: {read: {}, input_schema: {type: object}}}": "needs the argument message_id",
		url + "auth: {oauth2: {token_url: 'https://a.example', client_id: a, client_secret: b}}": "no password",
	} {
		_, err := gatetest.FromYAML(t, New, integrations.Env{}, text)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
