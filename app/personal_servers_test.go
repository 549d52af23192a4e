package app

import (
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/oauthtest"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/personal"
)

const ownEvent = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\nBEGIN:VEVENT\r\nUID:1\r\n" +
	"DTSTAMP:20270101T000000Z\r\nDTSTART:20270301T090000Z\r\nDTEND:20270301T100000Z\r\n" +
	"SUMMARY:meeting of %s\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"

const ownAgent = `model: obedient
tools: {integrations: [calendar, inbox, outbox, replies], mcp: [tracker], programs: true, %s}
`

const trackerEntry = "mcp: {tracker: {url: %q, personal: true, reads: [tickets], approval: accounting}}"

const ownWorkflow = `description: Lists all that is the user's.
steps:
  - {id: events, tool: calendar.events, input: {from: "2027-03-01", to: "2027-03-01"}}
  - {id: mails, tool: inbox.mails}
  - {id: tickets, tool: tracker.tickets}
output: {events: "{{ steps.events }}", mails: "{{ steps.mails }}", tickets: "{{ steps.tickets }}"}
`

// An ownOffice is two nodes on PostgreSQL, with Radicale, Dovecot and an MCP server at which Ada and Bob have accounts.
type ownOffice struct {
	a, b     *testSite
	provider *oauthtest.Server
	tracker  *tracker
	sent     *testenv.Mailbox
	logFile  string // of both nodes
}

func newOwnOffice(t *testing.T) *ownOffice {
	o := &ownOffice{provider: oauthtest.Start(t), sent: testenv.Mailpit(t), logFile: filepath.Join(t.TempDir(), "log")}
	o.tracker = newTracker(t, o.provider)
	passwords := map[string]string{adaID: adaID + "-long-password", bobID: bobID + "-long-password"}
	radicale := testenv.RadicaleFor(t, passwords)
	dovecot := testenv.Dovecot(t,
		testenv.DovecotOptions{Others: passwords, TokenInfo: o.provider.URL + "/info?token=", Relay: o.sent})
	for user, password := range passwords {
		home := url.URL{Scheme: "http", User: url.UserPassword(user, password), Host: radicale.Host, Path: "/" + user}
		radicale.Send(t, "MKCALENDAR", home.String()+"/private/", "")
		radicale.Send(t, "MKCALENDAR", home.String()+"/work/", "")
		radicale.Send(t, "PUT", home.String()+"/work/1.ics", fmt.Sprintf(ownEvent, user))
		mail := "From: shop@example.org\r\nMessage-ID: <1@example.org>\r\nSubject: letter to " + user + "\r\n\r\nHello"
		dovecot.As(user, password).Deliver(t, "INBOX", []byte(mail))
	}
	files := map[string]string{
		".env":                personal.KeyVariable + "=" + strings.Repeat("0123456789", 4),
		"werk.yaml":           siteSettings + fmt.Sprintf(trackerEntry, o.tracker.url),
		"agents/desk.yaml":    fmt.Sprintf(ownAgent, "agents: [helper], workflows: [mine]"),
		"agents/helper.yaml":  "description: Helps.\ncallable: true\n" + fmt.Sprintf(ownAgent, ""),
		"workflows/mine.yaml": ownWorkflow,
		"integrations/calendar.yaml": "type: caldav\nurl: http://" + radicale.Host + "\ncalendar: work\n" +
			"auth: {personal: basic}\ntools: {events: {events: {}}, book: {create: {}, approval: accounting}}",
		"integrations/inbox.yaml": "type: imap\nurl: imap://" + dovecot.IMAP + "\n" +
			"auth: {personal: " + oauthOf(o.provider) + "}\ntools: {mails: {search: {}}}",
		"integrations/outbox.yaml": "type: smtp\nurl: smtp://" + dovecot.SMTP + "\nauth: {personal: basic}\n" +
			"tools: {greet: {to: [shop@example.org], subject: Hello, body: Hello, approval: accounting}}",
		"integrations/replies.yaml": "type: smtp\nurl: smtp://" + dovecot.SMTP + "\n" +
			"auth: {personal: " + oauthOf(o.provider) + "}\n" +
			"tools: {thank: {to: [shop@example.org], subject: Thanks, body: Thanks, approval: accounting}}",
	}
	log, err := os.Create(o.logFile)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	logger := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	o.a = newTestSite(t, files, WithDatabase(testenv.Postgres(t)), WithLogger(logger))
	o.b = o.a.secondNode(slices.Collect(maps.Keys(files))...)
	return o
}

// on returns the same browser, whose requests now reach another node.
func (v *visitor) on(node *testSite) *visitor {
	return &visitor{testSite: node, id: v.id, cookie: v.cookie}
}

// askHere has one node advance a run, unless the other's sweep is quicker.
func (v *visitor) askHere(message string) werk.Summary {
	v.Helper()
	run, err := v.Runner.Start(v.Context(), werk.Task{Agent: "desk", Message: message, User: werk.User{ID: v.id}})
	v.check(err)
	go func() { _, _ = v.Runner.Advance(v.Context(), run.ID) }()
	return run
}

func (v *visitor) toolNames() string {
	agent, err := v.app.Agent(v.Context(), "desk", werk.User{ID: v.id})
	v.check(err)
	definitions, err := agent.Definitions()
	v.check(err)
	var names []string
	for _, definition := range definitions {
		names = append(names, definition.Name+": "+definition.Description)
	}
	return strings.Join(names, "\n")
}

const callsForAll = `call events {"from":"2027-03-01","to":"2027-03-01"}` + "\ncall mails {}\ncall tracker_tickets {}"

// waysToAll are the messages that lead to a user's calendar, mailbox and tickets.
var waysToAll = []string{
	callsForAll,
	fmt.Sprintf(`call delegate {"agent":"helper","task":%q}`, callsForAll),
	"call workflow_mine {}",
	`call run_program {"code":"return [await tools.events({from:'2027-03-01',to:'2027-03-01'}),` +
		` await tools.mails({}), await tools.tracker_tickets({})]"}`,
}

// expectOwn starts every way for both users on both nodes at once.
func (o *ownOffice) expectOwn(t *testing.T) {
	t.Helper()
	runs := map[*visitor][]werk.Summary{}
	for _, message := range waysToAll {
		for _, v := range []*visitor{o.a.ada, o.b.ada, o.a.bob, o.b.bob} {
			runs[v] = append(runs[v], v.askHere(message))
		}
	}
	for v, started := range runs {
		other := map[string]string{adaID: bobID, bobID: adaID}[v.id]
		for _, run := range started {
			text := v.finishes(run, "meeting of "+v.id, "letter to "+v.id, "tickets of "+v.id)
			if strings.Contains(text, other) {
				t.Errorf("%s has seen what belongs to %s: %s", v.id, other, text)
			}
		}
	}
}

func TestTwoUsersSeeOnlyTheirOwnOnRealServers(t *testing.T) {
	o := newOwnOffice(t)
	a, b := o.a, o.b
	before := b.ada.toolNames()
	if !strings.Contains(before, "tracker_connect") || before != a.bob.toolNames() {
		t.Errorf("those who have not connected do not have the same tools: %s", before)
	}

	// Ada connects as a workflow comes to each system, and Bob as his agent does. Each login ends on the other node.
	logIn := func(v *visitor, name string) {
		back := strings.Replace(v.leaveFor(name, o.provider, v.id), a.url, b.url, 1)
		v.on(b).comeBack(back, "/settings?connected="+name)
	}
	run := a.ada.askHere("call workflow_mine {}")
	a.ada.waitsFor(run, werk.KindConnect)
	b.ada.expect(422, "PUT /connections/calendar", jsonObject{"username": adaID, "password": "wrong"})
	b.ada.connectAs("calendar", adaID)
	for _, name := range []string{"inbox", "tracker"} {
		if asked := a.ada.waitsFor(run, werk.KindConnect).Connect.Name; asked != name {
			t.Fatalf("it asks for %s, want %s", asked, name)
		}
		logIn(a.ada, name)
	}
	a.ada.finishes(run, "tickets of "+adaID)
	run = a.bob.askHere("call tracker_connect {}")
	a.bob.waitsFor(run, werk.KindConnect)
	logIn(a.bob, "tracker")
	a.bob.finishes(run, "is connected")
	logIn(a.bob, "inbox")
	b.bob.connectAs("calendar", bobID)
	for _, v := range []*visitor{a.ada, b.ada, a.bob, b.bob} {
		if tools := v.toolNames(); !strings.Contains(tools, "queue of "+v.id) {
			t.Errorf("%s has the tools %s", v.id, tools)
		}
	}
	o.expectOwn(t)

	// All four tokens expire. Eight runs on two nodes need each, and it is renewed once.
	o.provider.SetLifetime(time.Second)
	for _, v := range []*visitor{a.ada, a.bob} {
		logIn(v, "inbox")
		logIn(v, "tracker")
	}
	o.provider.SetLifetime(time.Hour)
	expired := 0
	a.eventually("the tokens expired", func() bool {
		expired += o.provider.Expire()
		return expired == 4
	})
	renewed := func() int { return o.provider.Renewals(adaID) + o.provider.Renewals(bobID) }
	o.expectOwn(t)
	if renewed() != 4 {
		t.Errorf("4 tokens were renewed %d times", renewed())
	}
	o.provider.RevokeAccess(adaID)
	o.expectOwn(t)
	if renewed() != 6 {
		t.Errorf("2 revoked tokens were renewed %d times", renewed()-4)
	}

	o.expectWritesAsAda(t)
	o.expectWritesToOutlastALogin(t)
	secrets := append(o.provider.Issued(), "-long-password")
	a.expectNowhere(secrets...)
	log, err := os.ReadFile(o.logFile)
	a.check(err)
	if len(log) == 0 || slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(string(log), s) }) {
		t.Errorf("the log is empty, or has a secret:\n%s", log)
	}

	b.write(".env", "")
	b.check(b.app.Reload())
	b.ada.expect(503, "PUT /connections/outbox", `{"username":"a","password":"b"}`).has(personal.KeyVariable)
	a.ada.expect(200, "GET /connections", nil).lacks("lapsed")
}

// expectWritesAsAda has Bob approve a write of Ada's to each system.
func (o *ownOffice) expectWritesAsAda(t *testing.T) {
	a, b := o.a, o.b
	b.ada.expect(422, "PUT /connections/outbox", jsonObject{"username": adaID, "password": "wrong"}).
		has("credentials_refused")
	b.ada.connectAs("outbox", adaID)
	for _, message := range []string{
		`call book {"title":"Lunch","from":"2027-03-01T12:00","to":"2027-03-01T13:00"}`, "call greet {}",
	} {
		run := a.ada.askHere(message)
		approval := a.ada.waitsFor(run, werk.KindApproval)
		if approval.Action.Account.Name != adaID {
			t.Errorf("the approval names %s", approval.Action.Account)
		}
		b.bob.say(werk.Approve, approval)
		a.ada.finishes(run)
	}
	a.ada.finishes(a.ada.askHere(callsForAll), "Lunch")
	if text := a.bob.finishes(a.bob.askHere(callsForAll)); strings.Contains(text, "Lunch") {
		t.Errorf("the approver got the event: %s", text)
	}
	if mails := o.sent.Messages(t); len(mails) != 1 || mails[0].From.Address != adaID {
		t.Errorf("sent: %+v", mails)
	}
}

// expectWritesToOutlastALogin ends Ada's logins while two writes wait, and starts both nodes anew.
// Each write keeps its tool and its yes.
func (o *ownOffice) expectWritesToOutlastALogin(t *testing.T) {
	a, b := o.a, o.b
	a.ada.logInTo("replies", o.provider)
	runs := map[string]werk.Summary{
		"tracker": a.ada.askHere(`call tracker_close {"id":7}`), "replies": a.ada.askHere("call thank {}"),
	}
	approvals := map[string]werk.Request{}
	for name, run := range runs {
		approvals[name] = a.ada.waitsFor(run, werk.KindApproval)
	}
	o.provider.Revoke(adaID)
	a.restart()
	b.restart()
	for name, run := range runs {
		b.bob.say(werk.Approve, approvals[name])
		a.ada.waitsFor(run, werk.KindConnect)
		a.ada.logInTo(name, o.provider)
		a.ada.finishes(run)
	}
	if o.tracker.closedBy() != adaID {
		t.Errorf("the ticket was closed by %q", o.tracker.closedBy())
	}
	if mails := o.sent.Messages(t); len(mails) != 2 || mails[0].From != mails[1].From {
		t.Errorf("sent: %+v", mails)
	}
	run := a.ada.askHere("call mails {}")
	a.ada.waitsFor(run, werk.KindConnect)
	a.ada.logInTo("inbox", o.provider)
	a.ada.finishes(run, "letter to "+adaID)
}
