package invoices_test

import (
	"context"
	"database/sql"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/examples/invoices"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/testenv"
)

// An office is the example as it is served, with a real mailbox, database and mail server.
type office struct {
	t       *testing.T
	post    *testenv.DovecotServer
	replies *testenv.Mailbox
	erp     *sql.DB
	runner  *werk.Runner
	api     http.Handler
	clerk   string // the token of someone in accounting
	admin   string // the token of the user whose runs they are
	mails   int
}

// An edit changes one file of the example.
type edit struct{ file, old, new string }

func openOffice(t *testing.T, model werk.Model, edits ...edit) *office {
	o := &office{t: t, post: testenv.Dovecot(t, testenv.DovecotOptions{}), replies: testenv.Mailpit(t)}
	dir, dsn := t.TempDir(), testenv.Postgres(t)
	o.must(os.CopyFS(dir, invoices.Files))
	edits = append(edits,
		edit{"agents/extractor.yaml", "claude-sonnet-5-6", "scripted"},
		edit{"workflows/invoice_intake.yaml", "trigger:", "trigger:\n  as: admin@example.com"},
		edit{"werk.yaml", "pools:", "models: {scripted: {provider: scripted}}\npools:"},
		edit{"integrations/erp.yaml", "${ERP_DSN:-sqlite:data/erp.db}", dsn},
		edit{"integrations/post.yaml", "${IMAP_URL:-imap://books:password@localhost:1143}", o.post.URL},
		edit{"integrations/replies.yaml", "${SMTP_URL:-smtp://localhost:1025}", o.replies.URL},
	)
	for _, e := range edits {
		text, err := os.ReadFile(filepath.Join(dir, e.file))
		if err != nil || !strings.Contains(string(text), e.old) {
			t.Fatalf("%s lacks %q: %v", e.file, e.old, err)
		}
		o.must(os.WriteFile(filepath.Join(dir, e.file), []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o600))
	}
	var err error
	o.erp, err = sql.Open("pgx", dsn)
	o.must(err)
	t.Cleanup(func() { o.erp.Close() })
	o.exec(string(o.file("data/erp.sql")))
	o.serve(dir, model)
	return o
}

func (o *office) serve(dir string, model werk.Model) {
	ctx := context.Background()
	a, err := app.Open(dir, app.WithProvider("scripted", model), app.WithLogger(slog.New(slog.DiscardHandler)))
	o.must(err)
	o.t.Cleanup(func() { a.Close() })
	records, err := a.Records(ctx)
	o.must(err)
	issue := func(account accounts.Account) string {
		account, err := records.Accounts.Create(ctx, account, "")
		o.must(err)
		token, err := records.Accounts.Issue(ctx, accounts.Token, account.ID, "test")
		o.must(err)
		return token.Secret
	}
	o.admin = issue(accounts.Account{Email: "admin@example.com", Role: accounts.Admin})
	o.clerk = issue(accounts.Account{Email: "clerk@example.com", Role: accounts.Member, Teams: []string{"accounting"}})
	o.runner = records.Runner
	o.api, err = a.Handler(ctx)
	o.must(err)
	o.await("the trigger", func() bool { return o.call(o.admin, "GET", "/triggers", "").Get("0.state").Str == "active" })
}

func (o *office) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *office) file(name string) []byte {
	data, err := invoices.Files.ReadFile(name)
	o.must(err)
	return data
}

func (o *office) exec(statement string, args ...any) {
	o.t.Helper()
	_, err := o.erp.Exec(statement, args...)
	o.must(err)
}

// bookings returns a line for each booking that fits a condition.
func (o *office) bookings(condition string) (lines string) {
	o.t.Helper()
	o.must(o.erp.QueryRow(`SELECT coalesce(string_agg(concat_ws('|', number, issued, order_number, iban, currency,
		trim_scale(total)), E'\n' ORDER BY number), '') FROM bookings WHERE ` + condition).Scan(&lines))
	return lines
}

func (o *office) await(what string, holds func() bool) {
	o.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (o *office) call(token, method, path, body string) gjson.Result {
	o.t.Helper()
	request := httptest.NewRequest(method, "http://localhost/api/v1"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	response := httptest.NewRecorder()
	o.api.ServeHTTP(response, request)
	text, _ := io.ReadAll(response.Body)
	if response.Code >= http.StatusMultipleChoices {
		o.t.Fatalf("%s %s: %s", method, path, text)
	}
	return gjson.ParseBytes(text)
}

// receive delivers a mail, and returns its run once that has ended or waits.
func (o *office) receive(raw []byte) werk.Summary {
	o.t.Helper()
	o.post.Deliver(o.t, "INBOX", raw)
	o.mails++
	var runs []werk.Run
	o.await("a run", func() bool {
		var err error
		runs, err = o.runner.Journal().Runs(o.t.Context(), werk.RunFilter{RootsOnly: true, Limit: 1000})
		o.must(err)
		return len(runs) == o.mails
	})
	return o.settled(runs[0].ID)
}

func (o *office) settled(run string) (summary werk.Summary) {
	o.t.Helper()
	o.await("the run to end or wait", func() bool {
		var err error
		summary, err = o.runner.Summary(o.t.Context(), run)
		o.must(err)
		return len(summary.Pending) > 0 || summary.Status == werk.Completed || summary.Status == werk.Failed
	})
	return summary
}

// request returns what accounting is shown of a run's one request.
func (o *office) request(run werk.Summary) gjson.Result {
	o.t.Helper()
	if len(run.Pending) != 1 {
		o.t.Fatalf("the run is %s: %s %s", run.Status, run.Text, run.Output)
	}
	return o.call(o.clerk, "GET", "/requests/"+run.Pending[0].ID, "")
}

func (o *office) approve(run werk.Summary) {
	o.t.Helper()
	o.call(o.clerk, "POST", "/requests/"+o.request(run).Get("id").Str+"/decision", `{"decision":"approve"}`)
	if done := o.settled(run.ID); done.Status != werk.Completed {
		o.t.Fatalf("after the approval the run is %s: %s %s", done.Status, done.Text, done.Output)
	}
}

func (o *office) refuses(raw []byte, why string) {
	o.t.Helper()
	if run := o.receive(raw); run.Status != werk.Failed || !strings.Contains(run.Text+string(run.Output), why) {
		o.t.Errorf("the run is %s: %s %s; want a failure with %q", run.Status, run.Text, run.Output, why)
	}
}

// mail returns a supplier's mail with one attachment.
func (o *office) mail(text, name string, attachment []byte) []byte {
	return fmt.Appendf(nil, "From: billing@supplier.example\nSubject: Invoice\nMessage-ID: <%d@supplier.example>\n"+
		"Content-Type: multipart/mixed; boundary=part\n\n--part\n\n%s\n--part\n"+
		"Content-Type: application/octet-stream; name=%q\nContent-Transfer-Encoding: base64\n\n%s\n--part--\n",
		o.mails, text, name, base64.StdEncoding.EncodeToString(attachment))
}
