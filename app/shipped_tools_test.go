package app_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/tools/runcode"
)

func openForLint(t *testing.T, files ...string) *app.App {
	t.Helper()
	folder, dir := fstest.MapFS{}, t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		folder[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	if err := os.CopyFS(dir, folder); err != nil {
		t.Fatal(err)
	}
	a, err := app.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

func TestEveryExamplePassesLint(t *testing.T) {
	agents, _ := filepath.Glob("../examples/*/agents")
	if len(agents) < 2 {
		t.Fatalf("found only %v", agents)
	}
	for _, folder := range agents {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(filepath.Dir(folder))); err != nil {
			t.Fatal(err)
		}
		a, err := app.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer a.Close()
		findings, _, err := ops.LintProject(t.Context(), a.Project())
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range findings {
			if thinOnPurpose := f.File == "integrations/thin.yaml"; !thinOnPurpose {
				t.Errorf("%s: %v", filepath.Dir(folder), f)
			}
		}
		for _, suite := range a.Evals().Suites() {
			if suite.Error != "" {
				t.Error(suite.Error)
			}
		}
	}
}

// Each family is checked alone, where it may point to no other's tools, and then with all the others.
func TestEveryFamilyPassesLint(t *testing.T) {
	switches := map[string]string{
		"web": "true", "files": "true", "knowledge": "[handbook]", "run_code": "true", "agents": "[helper]",
		"workflows": "[greet]", "integrations": "[data]", "ask_user": "true", "todos": "true", "programs": "true",
		"memory": "true",
	}
	files := []string{
		"werk.yaml", "web: {search: {provider: searxng, base_url: 'http://127.0.0.1:1'}}",
		"knowledge/handbook/leave.md", "# Leave",
		"agents/helper.yaml", "{model: claude-sonnet-5-6, callable: true, description: Reads the web.}",
		"integrations/data.yaml", "{type: sql, dsn: 'sqlite:data.db', tools: {query_data: {effect: read, free_query: true}}}",
		"data.db", "",
		"workflows/greet.yaml", `{description: "Writes a greeting. Use it when someone is new. Do not use it for farewells. It does not return a mail.",
			steps: [{id: text, prompt: Say hello., model: claude-sonnet-5-6}]}`,
	}
	all := ""
	for _, family := range project.Families() {
		on, ok := switches[family.Key]
		if !ok && family.Key != "mcp" { // a server's definitions are its own
			t.Errorf("add the family %s to this test", family.Key)
		} else if ok {
			all += family.Key + ": " + on + ", "
			files = append(files, "agents/only-"+family.Key+".yaml", "{model: claude-sonnet-5-6, tools: {"+family.Key+": "+on+"}}")
		}
	}
	a := openForLint(t, append(files, "agents/all.yaml", "{model: claude-sonnet-5-6, limits: {tool_tokens: 1}, tools: {"+all+"}}")...)
	findings, byAgent, err := ops.LintProject(t.Context(), a.Project())
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		t.Error(f)
	}
	for family := range switches {
		if len(byAgent["only-"+family]) == 0 && family != "run_code" { // which a machine without a sandbox lacks
			t.Errorf("%s gave no tool to check", family)
		}
	}
	runCode, err := runcode.Tool(runcode.Policy{})
	if err == nil {
		lint.Test(t, runCode)
	}

	// With every other tool deferred, the model gets just the loop's own two, and run_program.
	agent, _ := a.Agent(t.Context(), "all", project.Operator)
	builtIn, err := agent.Definitions()
	if err != nil || len(builtIn) != 3 {
		t.Fatal(builtIn, err)
	}
	for _, d := range builtIn {
		lint.Test(t, werk.Tool{Definition: d, Effect: werk.Read})
	}
}

func TestFindingsHaveTheirLineAlsoWhereNoAgentHasTheTool(t *testing.T) {
	a := openForLint(t, "integrations/data.yaml", `type: sql
dsn: sqlite:data.db
tools:
  get_one:
    effect: read
    description: Returns one. Use it when asked. Do not use it for two. It does not return two.
    input_schema:
      type: object
      properties:
        id: {type: string}
    query: SELECT :id
`)
	findings, _, err := ops.LintProject(t.Context(), a.Project())
	if err != nil || len(findings) != 1 || findings[0].File != "integrations/data.yaml" || findings[0].Line != 10 {
		t.Error(findings, err)
	}
}
