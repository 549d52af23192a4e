package background_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/background"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/internal/imaptest"
	"github.com/werk/werk/internal/records"
)

const (
	token    = "a-token-of-some-length"
	hookFile = "trigger: {webhook: {secret: " + token + ", signature: token}%s}\n"
	mailFile = "trigger: {mail: {via: post%s}}\nsteps: [{id: a, tool: desk.book, input: {what: '{{ input.subject }}'}}]\n"
	bookStep = "steps: [{id: a, tool: desk.book, input: {what: '{{ input.id }}'}}]\n"
)

// An office is a project with a mailbox and three tools: book is a write that needs no
// approval, pay is one that does, and check is a read that fails while broken is set.
type office struct {
	testing.TB
	dir      string
	database string // empty means SQLite
	mail     *imaptest.Server
	broken   atomic.Bool

	mu     sync.Mutex
	booked []string
}

// A node is the jobs of one server, which run only when a test calls them or serves the node.
type node struct {
	*office
	*background.Jobs
	app *app.App
}

func newOffice(t testing.TB, files map[string]string) *office {
	o := &office{TB: t, dir: t.TempDir(), mail: imaptest.Start(t)}
	o.write("integrations/post.yaml", "type: imap\nverified_by: mx.example.com\nurl: "+o.mail.URL)
	for name, text := range files {
		o.write(name, text)
	}
	return o
}

func (o *office) check(err error) {
	if o.Helper(); err != nil {
		o.Fatal(err)
	}
}

func (o *office) write(name, text string) {
	o.check(os.MkdirAll(filepath.Join(o.dir, filepath.Dir(name)), 0o755))
	o.check(os.WriteFile(filepath.Join(o.dir, name), []byte(text), 0o644))
}

func (o *office) tools() []werk.Tool {
	type entry struct {
		What string `json:"what,omitempty"`
	}
	write := func(_ context.Context, e entry) (string, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.booked = append(o.booked, e.What)
		return "booked " + e.What, nil
	}
	book := werk.NewTool("book", "Books.", werk.Write, write)
	book.Approval.Waived = true
	check := werk.NewTool("check", "Checks.", werk.Read, func(context.Context, entry) (string, error) {
		if o.broken.Load() {
			return "", errors.New("the ledger is closed")
		}
		return "fine", nil
	})
	return []werk.Tool{book, check, werk.NewTool("pay", "Pays.", werk.Write, write)}
}

// open returns a node that advances runs, and does nothing else by itself.
func (o *office) open() *node {
	log := slog.New(slog.DiscardHandler)
	a, err := app.Open(o.dir, app.WithTools("desk", o.tools()...), app.WithLogger(log), app.WithDatabase(o.database))
	o.check(err)
	o.Cleanup(func() { o.check(a.Close()) })
	intake, err := a.Intake(o.Context())
	o.check(err)
	intake.Dispatcher = dispatch.Local(dispatch.Config{Runner: intake.Runner, Log: log})
	o.background(func(ctx context.Context) { _ = intake.Dispatcher.Serve(ctx) })
	return &node{o, &background.Jobs{
		Records: intake.Records, Folder: intake.Folder, Dispatcher: intake.Dispatcher, Intake: intake, Log: log,
		URL: func() string { return "https://werk.example.com" }, OtherNodes: func() []string { return nil },
		Started: time.Now(),
	}, a}
}

func (o *office) background(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(o.Context())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	stop = func() { cancel(); running.Wait() }
	o.Cleanup(stop)
	return stop
}

// serve runs all jobs, and returns once each trigger has been looked after.
func (n *node) serve() (stop func()) {
	stop = n.background(n.Run)
	n.eventually("the triggers are served", func() bool {
		return !slices.ContainsFunc(n.statuses(), func(s deliveries.Status) bool { return s.Checked.IsZero() })
	})
	return stop
}

func (o *office) eventually(what string, holds func() bool) {
	o.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.Fatalf("it never came true that %s", what)
		}
	}
}

func (n *node) statuses() []deliveries.Status {
	statuses, err := n.Intake.Statuses(n.Context(), time.Now())
	n.check(err)
	return statuses
}

// settled returns a workflow's deliveries, oldest first, once there are as many and no run is under way.
func (n *node) settled(workflow string, count int) (found []records.Delivery) {
	n.Helper()
	n.eventually(fmt.Sprintf("%d deliveries have come to rest", count), func() bool {
		var err error
		found, err = n.Deliveries(n.Context(), records.DeliveryFilter{Workflow: workflow, Limit: count + 100})
		n.check(err)
		moves := func(d records.Delivery) bool { return d.State == records.Starting || d.Status == werk.Running }
		return len(found) >= count && !slices.ContainsFunc(found, moves)
	})
	if len(found) > count {
		n.Fatalf("%d deliveries, want %d", len(found), count)
	}
	slices.Reverse(found)
	return found
}

func (o *office) expectBooked(want ...string) {
	o.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	if got := slices.Sorted(slices.Values(o.booked)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		o.Errorf("booked %q, want %q", got, want)
	}
}

// expectAlerts returns the open alerts, oldest first.
func (n *node) expectAlerts(want ...records.AlertKind) []records.Alert {
	n.Helper()
	open, err := n.Alerts(n.Context(), 100)
	n.check(err)
	slices.Reverse(open.Alerts)
	if !slices.EqualFunc(open.Alerts, want, func(a records.Alert, kind records.AlertKind) bool { return a.Kind == kind }) {
		n.Fatalf("alerts %+v, want %v", open.Alerts, want)
	}
	return open.Alerts
}

func (n *node) hook(id string) records.Delivery {
	n.Helper()
	request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"id":"`+id+`"}`))
	request.Header.Set("Authorization", "Bearer "+token)
	d, _, err := n.Intake.TakeWebhook(n.Context(), "order", request)
	n.check(err)
	return d
}

// letter returns a mail from a supplier. The headers come first, and may take the place of its own.
func letter(subject string, headers ...string) []byte {
	head := strings.Join(append(headers, "To: office@example.com", "Subject: "+subject), "\r\n")
	if !strings.Contains(head, "From: ") {
		head += "\r\nFrom: ada@supplier.example"
	}
	if !strings.Contains(head, "Message-ID: ") {
		head += "\r\nMessage-ID: <" + subject + "@supplier.example>"
	}
	return []byte(head + "\r\n\r\nPlease see to " + subject + ".\r\n")
}

func (o *office) deliver(subject string, headers ...string) {
	o.mail.Deliver("INBOX", letter(subject, headers...))
}

func (n *node) readWithoutLease() {
	p := n.Folder.Project()
	n.background(func(ctx context.Context) { _, _ = n.Intake.ReadMailbox(ctx, p, deliveries.List(p)[0]) })
}
