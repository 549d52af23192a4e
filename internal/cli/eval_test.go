package cli_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/cli"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/werktest"
)

// meridian is a copy of the example, whose agents talk to a strict Messages server.
type meridian struct {
	*testing.T
	dir    string
	server *werktest.Server
}

func newMeridian(t *testing.T, reply func(*werktest.ServerRequest) werktest.ServerReply) meridian {
	m := meridian{t, t.TempDir(), werktest.NewServer(t, werktest.ServerConfig{Reply: reply})}
	if err := os.CopyFS(m.dir, os.DirFS("../../examples/meridian")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ANTHROPIC_BASE_URL", m.server.URL)
	t.Setenv("ANTHROPIC_API_KEY", "key-for-the-test")
	return m
}

// werk runs a command, checks its status and that its output has each part, and returns its standard output.
func (m meridian) werk(status int, line string, parts ...string) string {
	m.Helper()
	var out, errs bytes.Buffer
	args := append([]string{"-C", m.dir}, strings.Fields(strings.ReplaceAll(line, "DIR", m.dir))...)
	if got := cli.Main(m.Context(), args, strings.NewReader(""), &out, &errs); got != status {
		m.Fatalf("werk %s: status %d, want %d\n%s%s", line, got, status, &out, &errs)
	}
	for _, part := range parts {
		if !strings.Contains(out.String()+errs.String(), part) {
			m.Errorf("werk %s: no %q in\n%s%s", line, part, &out, &errs)
		}
	}
	return out.String()
}

func (m meridian) read(name string) string {
	m.Helper()
	data, err := os.ReadFile(filepath.Join(m.dir, name))
	if err != nil {
		m.Fatal(err)
	}
	return string(data)
}

func (m meridian) write(name, text string) {
	m.Helper()
	if err := os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o600); err != nil {
		m.Fatal(err)
	}
}

// labelledCalls answers each question with the calls that the suite expects of the agent at hand.
func labelledCalls(t *testing.T) func(*werktest.ServerRequest) werktest.ServerReply {
	suite, err := eval.ReadSuite("../../examples/meridian/evals/meridian.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return func(r *werktest.ServerRequest) (reply werktest.ServerReply) {
		for _, result := range r.Results {
			if result.IsError || !strings.Contains(werktest.JSON(result.Text), `"rows":[{`) {
				t.Errorf("a right call found nothing: %s", result.Text)
			}
		}
		for _, c := range suite.Cases {
			if r.Step > 0 || !strings.Contains(r.Text, c.Ask) {
				continue
			}
			calls := c.Calls
			if thin, ok := c.CallsByAgent["meridian-thin"]; ok && len(r.Tools) > 4 {
				calls = thin
			}
			for _, call := range calls {
				input := map[string]any{"project_id": call.Input["project_id"]}
				if list, ok := call.Input["fields"].([]any); ok {
					input["fields"] = list
				} else if matcher, _ := call.Input["fields"].(map[string]any); matcher["any_order"] != nil {
					input["fields"] = matcher["any_order"]
				}
				raw, _ := json.Marshal(input)
				reply.Calls = append(reply.Calls, werktest.ServerCall{Tool: call.Tool, Input: string(raw)})
			}
		}
		if reply.Calls == nil {
			reply.Text = "Done."
		}
		return reply
	}
}

func neverCalls(*werktest.ServerRequest) werktest.ServerReply {
	return werktest.ServerReply{Text: "Hm."}
}

func TestBothMeridianSetsCanReachAFullScore(t *testing.T) {
	m := newMeridian(t, labelledCalls(t))
	m.werk(0, "eval meridian --agent meridian-thin --agent meridian --min-score 100% --html DIR/r.html --junit DIR/r.xml",
		"meridian-thin on claude-sonnet-5: 30/30", "meridian on claude-sonnet-5: 30/30", "No case changed")
	if !strings.Contains(m.read("r.html"), "before and after") || strings.Count(m.read("r.xml"), "<testcase") != 60 {
		t.Error("a report is incomplete")
	}
}

func TestTheMeridianDatabaseIsWhatItsScriptBuilds(t *testing.T) {
	m := newMeridian(t, neverCalls)
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(m.read("data/meridian.sql") + fmt.Sprintf("ATTACH '%s/data/meridian.db' AS shipped", m.dir)); err != nil {
		t.Fatal(err)
	}
	for _, table := range []string{"projects", "permits", "invoices"} {
		var same bool
		query := fmt.Sprintf("SELECT count(*) = (SELECT count(*) FROM main.%[1]s) AND count(*) = (SELECT count(*) FROM shipped.%[1]s)"+
			" FROM (SELECT * FROM main.%[1]s UNION SELECT * FROM shipped.%[1]s)", table)
		if err := db.QueryRow(query).Scan(&same); err != nil || !same {
			t.Errorf("%s differs (%v); rebuild the file with: sqlite3 meridian.db < meridian.sql", table, err)
		}
	}
}

func TestEvalAndTuneStopAtADailyBudget(t *testing.T) {
	m := newMeridian(t, neverCalls)
	m.write("werk.yaml", "daily_budget: {project_usd: 0.1}\n")
	m.werk(4, "eval meridian --parallel 1 --repeat 20", "the eval stopped: the project's daily budget")
	m.werk(4, "eval meridian", "the project's daily budget")
	m.werk(4, "tune meridian", "the project's daily budget")
}

func TestEvalStatusesAndCompare(t *testing.T) {
	m := newMeridian(t, neverCalls)
	m.write("before.json", m.werk(0, "eval meridian --json", `"passed":3,"failed":27,"errors":0`))
	m.werk(1, "eval evals/meridian.yaml --min-score 0.2", "missing call", "10.0% is below the minimum of 20.0%")
	m.werk(0, "eval meridian --min-score 10 --resume", "3/30")
	if n := len(m.server.Requests()); n != 60 {
		t.Errorf("%d requests for two evals and one that was resumed", n)
	}
	m.werk(4, "eval meridian --max-cost 0.001 --parallel 1", "cost cap")

	t.Setenv("ANTHROPIC_BASE_URL", werktest.NewServer(t, werktest.ServerConfig{Reply: labelledCalls(t)}).URL)
	m.write("after.json", m.werk(0, "eval meridian --json"))
	m.werk(0, "compare before.json after.json --html DIR/c.html", "27 fixed and 0 broken", "unlikely to be chance")
	m.werk(0, "compare after.json before.json --json", `"broken":27`)
	m.werk(2, "compare before.json nothing", `no result "nothing"`)
}

func TestErrorsCannotCarryAMinimum(t *testing.T) {
	m := newMeridian(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		if strings.Contains(r.Text, "Second") {
			return werktest.ServerReply{Status: 400}
		}
		return neverCalls(r)
	})
	m.write("evals/two.csv", "ask;tool\nFirst;\nSecond;\n")
	m.werk(0, "eval two --agent meridian", "1/1 passed", "provider error")
	m.werk(1, "eval two --agent meridian --min-score 0.9", "with 1 error")
}

func TestABadEvalIsRefusedBeforeAnyRequest(t *testing.T) {
	m := newMeridian(t, neverCalls)
	m.write("evals/bad.yaml", "agent: meridian\ncases:\n  - {ask: Q, calls: [{tool: get_permit_status, input: {project_id: '0142'}}]}")
	m.write("evals/who.yaml", "cases:\n  - {ask: Q, calls_by_agent: {meridan: []}}")
	m.write("evals/anyone.yaml", "cases: [{ask: Q, calls: []}]")
	m.werk(2, "eval bad --agent meridian-thin --agent meridian", `evals/bad.yaml:3: get_permit_status: project_id: "0142" breaks the schema`)
	m.werk(2, "eval who", `evals/who.yaml:2: unknown agent "meridan"`)
	m.werk(2, "eval anyone", "--agent")
	m.werk(2, "eval meridan", `did you mean "meridian"?`)
	m.werk(2, "eval meridian --repeat 0", "above zero")
	m.werk(2, "eval meridian --min-score 101", "0.8 or 80%")
	m.werk(2, "eval meridian --model nowhere", "unknown model")
	m.werk(2, "eval meridian --html DIR/none/r.html", "folder")
	if n := len(m.server.Requests()); n > 0 {
		t.Errorf("%d requests were made", n)
	}
}

func TestEvalAddMakesACaseOfARun(t *testing.T) {
	m := newMeridian(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		if r.Step > 0 {
			return neverCalls(r)
		}
		return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: "get_permit_status", Input: `{"project_id":"MEG-2026-0142"}`}}}
	})
	var first struct{ Run string }
	if err := json.NewDecoder(strings.NewReader(m.werk(0, "run meridian Permits? --json"))).Decode(&first); err != nil {
		t.Fatal(err)
	}
	m.werk(0, "eval add "+first.Run+" --suite real", "- {tool: get_permit_status, input: {project_id: MEG-2026-0142}}", "evals/real.yaml")
	m.werk(0, "eval real", "1/1 passed")
	m.werk(0, "eval add "+first.Run, "evals/meridian.yaml")
	m.werk(2, "eval add "+first.Run, "already")
	m.werk(2, "eval add "+first.Run+" --suite ../out", "suite name")
	m.werk(2, "eval add run_none", "not found")
}

func TestLintCommand(t *testing.T) {
	m := newMeridian(t, neverCalls)
	m.werk(0, "lint --tokens", "integrations/thin.yaml:7: warning: get_project_phase", "[overlap]", "meridian: 3 tools, about", "0 errors")
	m.werk(1, "lint --strict --sarif", `"uri": "integrations/thin.yaml"`)

	m.write("tools.json", `[{"name": "a\u001b[2J", "input_schema": {"type": "object"}}]`)
	if out := m.werk(1, "lint tools.json", "1 error, 1 warning"); strings.Contains(out, "\x1b") {
		t.Error("an escape sequence reached the terminal")
	}
	var findings []lint.Finding
	if err := json.Unmarshal([]byte(m.werk(1, "lint tools.json --json")), &findings); err != nil || findings[0].Rule != "name" {
		t.Error(findings, err)
	}
	m.werk(1, "lint --strict integrations/thin.yaml", "get_project_phase")
	m.werk(0, "lint --strict integrations/meridian.yaml", "0 warnings")
	m.werk(0, "lint --strict agents/meridian.yaml", "meridian: 3 tools")
	m.werk(2, "lint integrations/none.yaml", "is no agent, integration or workflow")
	m.werk(2, "lint none.json", "none.json")
	m.werk(2, "lint --mcp tracker", "tracker")

	m.write("integrations/meridian.yaml", strings.Replace(m.read("integrations/meridian.yaml"), "MEG-2024-0233", "'0233'", 1))
	m.werk(1, "lint", "integrations/meridian.yaml:24: error: lookup_project_status: example 1 fails")
}

func TestTheSuitesInTheManualRun(t *testing.T) {
	m := newMeridian(t, neverCalls)
	page, err := os.ReadFile("../../docs/evals.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, format := range []string{"yaml", "csv"} {
		_, block, _ := strings.Cut(string(page), "```"+format+"\n")
		block, _, _ = strings.Cut(block, "```")
		m.write("evals/manual."+format, block)
		m.werk(0, "eval manual."+format+" --agent meridian", "1/3 passed")
	}
}
