package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/examples/office"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/werktest"
)

// scriptClaude puts a scripted server in Claude's place.
func scriptClaude(t *testing.T, reply func(*werktest.ServerRequest) werktest.ServerReply) {
	t.Setenv("ANTHROPIC_BASE_URL", werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: reply}).URL)
	t.Setenv("ANTHROPIC_API_KEY", "key-for-the-test")
}

func calling(toolsAndInputs ...string) (reply werktest.ServerReply) {
	for i := 0; i < len(toolsAndInputs); i += 2 {
		reply.Calls = append(reply.Calls, werktest.ServerCall{Tool: toolsAndInputs[i], Input: toolsAndInputs[i+1]})
	}
	return reply
}

func summaryOf(t *testing.T, dir string, args ...string) (run werk.Summary, printed string) {
	t.Helper()
	lines := jsonLines(t, dir, args...)
	noError(t, json.Unmarshal(lines[len(lines)-1], &run))
	return run, fmt.Sprintf("%s", lines)
}

func TestTheOfficeAsksWhichMeyer(t *testing.T) {
	var customers struct {
		Rows []struct {
			ID   int
			Name string
		}
	}
	scriptClaude(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		switch r.Step {
		case 0:
			return calling("find_customers", `{"name":"Meyer"}`)
		case 1:
			_ = json.Unmarshal([]byte(werktest.JSON(r.Results[0].Text)), &customers)
			return calling("ask_user", fmt.Sprintf(`{"question":"Which Meyer?","choices":[%q,%q]}`, customers.Rows[0].Name, customers.Rows[1].Name))
		}
		for _, customer := range customers.Rows {
			if strings.HasSuffix(r.Results[0].Text, customer.Name) {
				return calling("update_deal_status", fmt.Sprintf(`{"customer_id":%d,"status":"won"}`, customer.ID))
			}
		}
		return werktest.ServerReply{Text: r.Results[0].Text}
	})
	dir := t.TempDir()
	noError(t, office.Create(dir))
	run, _ := summaryOf(t, dir, "run", "office", "We won the Meyer deal.")
	if run, _ = summaryOf(t, dir, "answer", run.Pending[0].ID, "2"); len(run.Pending) != 1 || !strings.Contains(run.Pending[0].Action.Title, "Meyer Dental") {
		t.Errorf("got %+v", run)
	}
}

const revenueScript = `import csv
rows = [r for r in csv.DictReader(open("/in/sales-2026.csv")) if r["product"] == "Cargo bike"]
net = sum((int(r["units_sold"]) - int(r["units_returned"])) * int(r["unit_price_eur"]) for r in rows)
open("/out/chart.svg", "w").write(f'<svg xmlns="http://www.w3.org/2000/svg"><rect width="{net // 10000}" height="20"/></svg>')
print(net)`

func TestTheResearchExample(t *testing.T) {
	testenv.Need(t, "bwrap", "apt-get install bubblewrap")
	testenv.Need(t, "/usr/bin/python3", "apt-get install python3")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Sales of cargo bikes grew by 8 percent.") }))
	defer site.Close()
	cite := func(result werktest.ServerResult) string {
		return regexp.MustCompile(`\[\d+\]`).FindString(result.Text)
	}
	code, _ := json.Marshal(map[string]string{"language": "python", "code": revenueScript})
	scriptClaude(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		switch researcher := strings.Contains(r.System, "public web"); {
		case researcher && r.Step == 0:
			return calling("web_fetch", fmt.Sprintf(`{"url":%q}`, site.URL))
		case researcher:
			return werktest.ServerReply{Text: "The market grew " + cite(r.Results[0]) + "."}
		case r.Step == 0:
			return calling("update_todos", `{"todos":[{"title":"Find the cause","status":"in_progress"}]}`)
		case r.Step == 1:
			return calling("run_code", string(code), "knowledge_search", `{"query":"steering rod"}`, "delegate", `{"agent":"researcher","task":"Is the cargo bike market shrinking?"}`)
		}
		net, _, _ := strings.Cut(r.Results[0].Text, "\n")
		return werktest.ServerReply{Text: fmt.Sprintf("Cargo bikes made %s EUR because of a fault %s, in a growing market %s.", net, cite(r.Results[1]), cite(r.Results[2]))}
	})

	dir := t.TempDir()
	noError(t, os.CopyFS(dir, os.DirFS("../../examples/research")))
	settings, err := os.ReadFile(filepath.Join(dir, "werk.yaml"))
	noError(t, err)
	putFile(t, dir, "werk.yaml", strings.Replace(string(settings), ".venv", "/usr/bin/python3", 1)+fmt.Sprintf("web: {allow_hosts: [%q]}\n", site.Listener.Addr()))
	run, printed := summaryOf(t, dir, "run", "analyst", "Which product missed its target?", "--attach", filepath.Join(dir, "data/sales-2026.csv"))
	if !strings.Contains(run.Text, "1255500 EUR") || len(run.Sources) != 2 || !strings.Contains(printed, `"name":"chart.svg"`) {
		t.Fatalf("got %+v", run)
	}
	if passages := run.Sources[0].Text + run.Sources[1].Text; !strings.Contains(passages, "steering rod") || !strings.Contains(passages, "8 percent") {
		t.Errorf("the citations lead to %+v", run.Sources)
	}
}

func TestAChildIsBoundByTheProjectAndTheUser(t *testing.T) {
	for name, test := range map[string]struct{ settings, access string }{
		"policy": {settings: "forbid: [integrations.shop]"},
		"access": {access: "access: {teams: [sales]}, "},
	} {
		t.Run(name, func(t *testing.T) {
			scriptClaude(t, callWhatIsNamed)
			dir := t.TempDir()
			putFile(t, dir, "werk.yaml", test.settings)
			putFile(t, dir, "agents/lead.yaml", "{model: claude-sonnet-5-6, tools: {agents: [clerk]}}")
			putFile(t, dir, "agents/clerk.yaml", "{model: claude-sonnet-5-6, callable: true, tools: {integrations: [shop]}}")
			putFile(t, dir, "integrations/shop.yaml", "{"+test.access+"type: sql, dsn: 'sqlite:shop.db', tools: {count: {effect: read, description: Counts., query: SELECT 1}}}")
			runner, err := openApp(t, dir).Runner(t.Context())
			noError(t, err)
			jsonLines(t, dir, "users", "add", "ada@example.com")
			run, _ := summaryOf(t, dir, "run", "lead", `CALL delegate {"agent":"clerk","task":"CALL count {}"}`, "--as", "ada@example.com")
			events, err := runner.Journal().Events(t.Context(), run.Thread, 0)
			noError(t, err)
			for _, e := range events {
				if e.Tool == "count" && e.Outcome != nil && e.Outcome.Status == werk.CallRefused && e.Run != run.ID && strings.Contains(run.Text, "switched off") {
					return
				}
			}
			t.Errorf("no refusal is logged; the answer is %q", run.Text)
		})
	}
}
