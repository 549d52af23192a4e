package app_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/examples/office"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/werktest"
)

// officeFolder is the office example, with some files replaced or added to.
type officeFolder struct {
	t   testing.TB
	dir string
}

func newOfficeFolder(t testing.TB) officeFolder {
	f := officeFolder{t, t.TempDir()}
	f.must(office.Create(f.dir))
	return f
}

func (f officeFolder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f officeFolder) put(name, text string) officeFolder {
	f.must(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
	return f
}

func (f officeFolder) add(name, text string) officeFolder {
	before, err := os.ReadFile(filepath.Join(f.dir, name))
	f.must(err)
	return f.put(name, string(before)+text)
}

func (f officeFolder) open(options ...app.Option) *app.App {
	f.t.Helper()
	a, err := app.Open(f.dir, options...)
	f.must(err)
	f.t.Cleanup(func() { f.must(a.Close()) })
	return a
}

func (f officeFolder) run(a *app.App, task werk.Task) werk.Summary {
	f.t.Helper()
	runner, err := a.Runner(f.t.Context())
	f.must(err)
	summary, err := runner.Start(f.t.Context(), task)
	f.must(err)
	summary, err = runner.Advance(f.t.Context(), summary.ID)
	f.must(err)
	return summary
}

func (f officeFolder) call(a *app.App, tool, input string) werk.Summary {
	f.t.Helper()
	return f.run(a, werk.Task{Agent: "office", Tool: tool, Input: json.RawMessage(input)})
}

func (f officeFolder) approve(a *app.App, waiting werk.Summary) (werk.Summary, error) {
	runner, err := a.Runner(f.t.Context())
	if err == nil {
		_, err = runner.Decide(f.t.Context(), waiting.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: project.Operator})
	}
	if err != nil {
		return waiting, err
	}
	return runner.Resume(f.t.Context(), waiting.ID)
}

func TestAllMistakesInAProjectComeTogether(t *testing.T) {
	f := newOfficeFolder(t).
		put("werk.yaml", "timezone: Europe/Berlni\npools:\n  accounting: {teams: [accounting], timeout: soon}\n  nobody: {}\nmodles: {}\nforbid: [integrations.mial]").
		put("agents/a.yaml", "model: lokal\nlimits: {step: 3}\ntools:\n  wbe: true\n  integrations:\n    - billing\n    - biling\n  mcp: true").
		put("agents/b.yaml", "instructions: a: b").
		put("agents/my agent.yml", "model: claude-sonnet-5-6\ntools: {integrations: [billing, shop]}").
		put("integrations/old.yaml", "type: slq").
		put("integrations/shop.yaml", `type: sql
dsn: ${WERK_TEST_UNSET}
tools:
  find_open_invoices: {effect: read, query: SELECT 1}
  refund:
    approval: acounting
    query: DELETE FROM a
    lock: "{{ inptu.id }}"
    lookup:
      - {id: a, tool: billing.get_invoce}
      - {id: b, tool: billing.get_invoice, input: {nubmer: 1}}
      - {id: c, tool: mail.send_reminder}
      - {id: d, tool: get_customer}
  loop: {effect: read, query: SELECT 1, lookup: [{id: a, tool: shop.loop}]}`)
	_, err := app.Open(f.dir)
	want := []string{
		`agents/a.yaml:1: unknown model "lokal"; add it under models`,
		`agents/a.yaml:2: unknown key "step"; did you mean "steps"?`,
		`agents/a.yaml:4: unknown family "wbe"; did you mean "web"?`,
		`agents/a.yaml:7: unknown integration "biling"; did you mean "billing"?`,
		`agents/a.yaml:8: name each MCP server`,
		`agents/b.yaml:1: not valid YAML`,
		`agents/my agent.yml:1: a file's name may have only`,
		`agents/my agent.yml:2: billing and shop both have a tool find_open_invoices`,
		`integrations/old.yaml:1: unknown type "slq"; did you mean "sql"?`,
		`integrations/shop.yaml:2: WERK_TEST_UNSET is not set`,
		`integrations/shop.yaml:6: tools.refund.approval: unknown pool "acounting"; did you mean "accounting"?`,
		`integrations/shop.yaml:8: tools.refund.lock: {{ inptu.id }}: unknown name "inptu"; did you mean "input"?`,
		`integrations/shop.yaml:10: tools.refund.lookup.0.tool: billing has no tool "get_invoce"; did you mean "get_invoice"?`,
		`integrations/shop.yaml:11: tools.refund.lookup.1.tool: billing.get_invoice has no argument "nubmer"; did you mean "number"?`,
		`integrations/shop.yaml:12: tools.refund.lookup.2.tool: mail.send_reminder is not a read`,
		`integrations/shop.yaml:13: tools.refund.lookup.3.tool: name the tool "get_customer" with its source, such as crm.get_customer`,
		`integrations/shop.yaml:14: tools.loop.lookup.0.tool: the lookups go round in a circle: shop.loop > shop.loop`,
		`werk.yaml:1: unknown timezone "Europe/Berlni"`,
		`werk.yaml:3: timeout must be a duration`,
		`werk.yaml:4: the pool nobody is empty`,
		`werk.yaml:5: unknown key "modles"; did you mean "models"?`,
		`werk.yaml:6: cannot forbid "integrations.mial"; did you mean "integrations.mail"?`,
	}
	got := strings.Split(fmt.Sprint(err), "\n")
	for i := range max(len(got), len(want)) {
		if len(got) != len(want) || !strings.HasPrefix(got[i], want[i]) || !errors.Is(err, werk.ErrConfig) {
			t.Fatalf("line %d differs:\n%v", i+1, err)
		}
	}
}

func TestAccessAndPolicyDecideWhoGetsWhichTools(t *testing.T) {
	f := newOfficeFolder(t).
		add("integrations/billing.yaml", "access: {teams: [accounting]}\n").
		add("werk.yaml", "forbid: [ask_user, programs, integrations.crm]\n").
		put("agents/private.yaml", "model: claude-sonnet-5-6\naccess: {users: [ann@example.com]}")
	a := f.open()
	ann, bob := werk.User{ID: "ann", Email: "ann@example.com", Teams: []string{"accounting"}}, werk.User{ID: "bob"}
	for want, user := range map[string]werk.User{
		"find_open_invoices book_appointment check_availability send_reminder ": ann,
		"book_appointment check_availability send_reminder ":                    bob,
	} {
		agent, err := a.Agent(t.Context(), "office", user)
		f.must(err)
		got := ""
		for _, tool := range agent.Tools {
			if !tool.Internal {
				got += tool.Name + " "
			}
		}
		if again, _ := a.Agent(t.Context(), "office", user); got != want || again != agent {
			t.Errorf("%s gets %s; the same pointer: %v", user.ID, got, again == agent)
		}
	}
	if _, err := a.Agent(t.Context(), "private", bob); !errors.Is(err, werk.ErrForbidden) {
		t.Errorf("bob got %v", err)
	}
	_, err := a.Agent(t.Context(), "private", ann)
	f.must(err)
	if _, err := a.Project().Tool(t.Context(), "billing.get_invoice", bob); !errors.Is(err, werk.ErrForbidden) {
		t.Errorf("a workflow of bob's got %v", err)
	}
	// A lookup belongs to its tool, whatever the user's access, but the policy binds it too.
	if got := f.call(a, "send_reminder", `{"number":"R-2026-0142"}`); got.Status != werk.Waiting {
		t.Errorf("got %s", got.Text)
	}
	if got := f.call(a, "book_appointment", officeBooking); !strings.Contains(got.Text, "the project forbids crm") {
		t.Errorf("got %s", got.Text)
	}
}

const officeBooking = `{"customer_id":2,"from":"2030-01-07T09:00","to":"2030-01-07T10:00","topic":"Offer"}`

func TestReloadKeepsTheLastGoodStateAndVoidsAChangedTool(t *testing.T) {
	f := newOfficeFolder(t)
	a := f.open()
	kept, changed := f.call(a, "book_appointment", officeBooking), f.call(a, "update_deal_status", `{"customer_id":2,"status":"won"}`)
	before := a.Project()
	f.put("agents/broken.yaml", "modell: x")
	if err := a.Reload(); err == nil || a.Project() != before {
		t.Fatalf("got %v", err)
	}
	f.put("agents/broken.yaml", "model: claude-sonnet-5-6").add("integrations/crm.yaml", "    max_rows: 5\n")
	f.must(a.Reload())
	if got, err := f.approve(a, changed); err != nil || !strings.Contains(got.Text, "void") || a.Project().Digest == before.Digest {
		t.Errorf("the changed tool: %s, %v", got.Text, err)
	}
	if got, err := f.approve(a, kept); err != nil || got.Status != werk.Completed {
		t.Errorf("the unchanged tool: %s, %v", got.Text, err)
	}
}

func TestOverlappingBookingsApprovedAtOnceBookOnlyOne(t *testing.T) {
	f := newOfficeFolder(t)
	apps := []*app.App{f.open(), f.open()}
	var waiting []werk.Summary
	for minute := range 8 {
		waiting = append(waiting, f.call(apps[0], "book_appointment", strings.Replace(officeBooking, "09:00", fmt.Sprintf("09:%02d", minute), 1)))
	}
	var group sync.WaitGroup
	for i, summary := range waiting {
		group.Go(func() {
			if _, err := f.approve(apps[i%2], summary); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := f.call(apps[0], "check_availability", `{"from":"2030-01-07T00:00","to":"2030-01-08T00:00"}`).Text; strings.Count(got, "starts") != 1 {
		t.Errorf("booked: %s", got)
	}
}

func TestGoToolsAreAnIntegrationAndSecretsStayOut(t *testing.T) {
	echo := werk.NewTool("echo", "", werk.Read, func(_ context.Context, in struct {
		Text string `json:"text"`
	}) (map[string]string, error) {
		return map[string]string{"said": in.Text}, nil
	})
	f := newOfficeFolder(t).
		put(".env", "SMTP_URL=smtp://billing:reminder@127.0.0.1:1025\nSHOP_DSN=postgres://shop:Xk2-q9zz7@127.0.0.1/shop").
		put("agents/office.yaml", "model: claude-sonnet-5-6\ninstructions: ${SHOP_DSN}\ntools: {integrations: [own, shop]}").
		put("integrations/shop.yaml", `type: sql
dsn: ${SHOP_DSN}
tools:
  clear:
    lookup: [{id: e, tool: own.echo, input: {text: "${SHOP_DSN}"}, expect: one}]
    summary: "{{ lookup.e.said }}"
    query: DELETE FROM a`)
	a := f.open(app.WithTools("own", echo), app.WithJournal(werk.NewMemoryJournal()))
	if got := f.call(a, "echo", `{"text":"a billing reminder, Xk2-q9zz7, smtp://billing:reminder@host"}`).Text; got != `{"said":"a billing reminder, [secret], smtp://[secret]host"}` {
		t.Errorf("got %s", got)
	}
	agent, _ := a.Agent(t.Context(), "office", werk.User{})
	if title := f.call(a, "clear", `{}`).Pending[0].Action.Title; title != "${SHOP_DSN}" || agent.Instructions != "${SHOP_DSN}" {
		t.Errorf("a variable was expanded outside a connection field: %s, %s", title, agent.Instructions)
	}
	if _, err := os.Stat(filepath.Join(f.dir, ".werk")); err == nil {
		t.Error("the program's own journal was not used")
	}
}

func TestPricesAndDailyBudgets(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Reply: func(*werktest.ServerRequest) werktest.ServerReply {
		return werktest.ServerReply{Text: strings.Repeat("word ", 400)}
	}})
	f := newOfficeFolder(t).put("agents/office.yaml", "model: own").put("werk.yaml", fmt.Sprintf(`
models: {own: {provider: anthropic, base_url: %q, model: big}}
prices: {big: {input: 1, output: 1000}}
daily_budget: {user_usd: 0.70}`, server.URL))
	a := f.open()
	for i, want := range []werk.Status{werk.Completed, werk.Limit, werk.Completed} {
		got := f.run(a, werk.Task{Agent: "office", Message: "Hello", User: werk.User{ID: []string{"ann", "ann", "bob"}[i]}})
		if got.Status != want || want == werk.Completed && got.Usage.CostUSD < 0.5 || want == werk.Limit && got.Limit != "daily_budget" {
			t.Errorf("run %d: %s, %s, %+v", i, got.Status, got.Limit, got.Usage)
		}
	}
}

// FuzzProjectFiles checks that no file makes loading panic, or fail without naming a file.
func FuzzProjectFiles(f *testing.F) {
	folder := newOfficeFolder(f)
	names := []string{"werk.yaml", "agents/office.yaml", "integrations/mail.yaml", "integrations/calendar.yaml", "workflows/dunning.yaml"}
	for i, name := range names {
		text, err := os.ReadFile(filepath.Join(folder.dir, name))
		folder.must(err)
		f.Add(uint8(i), text)
		f.Add(uint8(i), []byte("tools: [a]\ntype: sql\nsteps: {}\nmodels: {a: }\npools: 1"))
	}
	f.Fuzz(func(t *testing.T, which uint8, text []byte) {
		p, err := project.Load(folder.dir, project.Options{Edits: map[string][]byte{names[int(which)%len(names)]: text}})
		if err == nil {
			_ = p.Close()
		} else if !strings.Contains(err.Error(), ".yaml:") {
			t.Errorf("no file is named: %v", err)
		}
	})
}

// BenchmarkOpen loads the office, with further integrations of ten tools each.
func BenchmarkOpen(b *testing.B) {
	for _, files := range []int{0, 10, 100} {
		b.Run(fmt.Sprint(files*10, " more tools"), func(b *testing.B) {
			f := newOfficeFolder(b)
			for i := range files {
				text := "type: sql\ndsn: sqlite:a.db\ntools:\n"
				for j := range 10 {
					text += fmt.Sprintf("  t%d_%d:\n    input_schema: {type: object, properties: {a%[1]d_%[2]d: {type: string}}}\n"+
						"    once: {key: \"{{ input.a%[1]d_%[2]d }}\"}\n    query: DELETE FROM t WHERE a = :a%[1]d_%[2]d\n", i, j)
				}
				f.put(fmt.Sprintf("integrations/i%d.yaml", i), text)
			}
			for b.Loop() {
				a, err := app.Open(f.dir)
				f.must(errors.Join(err, a.Close()))
			}
		})
	}
}
