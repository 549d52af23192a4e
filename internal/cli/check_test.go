package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestCheckFindsWhatWouldFailOnlyLater(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	o.write("evals/tool.yaml", "agent: office\ncases:\n  - {ask: Hello, calls: [{tool: send_remindr}]}")
	o.write("evals/who.yaml", "cases: [{ask: Hello, calls: []}]\nagent: ofice")
	o.write("evals/whole.yaml", "agent: office\ncases:\n  - ask: Is order #12 paid?\n    calls: []")
	for name, user := range map[string]string{"known": "ada@example.com", "mistyped": "adda@example.com"} {
		o.write("workflows/"+name+".yaml", "schedule: {cron: 0 8 * * MON, as: "+user+"}\nsteps: [{id: a, tool: billing.find_open_invoices, input: {customer: Meyer}}]")
	}
	o.werk(0, "users", "add", "ada@example.com")
	o.werk(2, "check").has(`evals/tool.yaml:3: unknown tool "send_remindr"`, `evals/who.yaml:2: unknown agent "ofice"`, `evals/whole.yaml:3: YAML takes "#12 paid?"`,
		"✓ schedule known", "✗ schedule mistyped", `did you mean "ada@example.com"?`)
	o.werk(2, "call", "office", "find_open_invoices", "{customer:Meyer}").has("both kinds of quotes")
}

func TestAnExportGivesEachRunOfAThreadItsOwnEvents(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	o.write("workflows/look.yaml", "description: Looks.\nsteps: [{id: a, tool: billing.find_open_invoices, input: {customer: Meyer}}]")
	o.write("agents/boss.yaml", "model: claude-sonnet-5-6\ntools: {workflows: look}")
	o.werkWith("workflow_look {}\nworkflow_look {}\n", 0, "chat", "boss")
	lines := strings.Split(strings.TrimSpace(o.werk(0, "runs", "--export").out), "\n")
	for _, line := range lines {
		alone := o.werk(0, "runs", gjson.Get(line, "run").Str, "--export").out
		if starts := gjson.Get(line, `events.#(type=="run_started")#`).Array(); len(lines) != 2 || len(starts) != 2 || line != strings.TrimSpace(alone) {
			t.Errorf("of %d runs, one is\n%s\nand alone\n%s", len(lines), line, alone)
		}
	}
}

func TestASlipInAFileStopsNoLogBackupOrCancel(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	run := gjson.Get(o.werk(3, "run", "office", officeQuestion, "--json").out, "run").Str
	o.write("workflows/new.yaml", "schedule: 0 8 * * MON\nsteps: [{id: a, agent: office, task: Go.}]")
	o.write("integrations/post.yaml", "type: smtp\nurl: 127.0.0.1:25\nfrom: a@example.com")
	o.werk(0, "pending").has("send_reminder", "werk check names them")
	o.werk(0, "runs").has(run)
	o.werk(0, "runs", run).has("find_open_invoices")
	o.werk(0, "backup", filepath.Join(t.TempDir(), "b")).has("Wrote")
	o.werk(2, "approve", run).has("post.yaml:2: url: write it as smtp://", "new.yaml:1: schedule must be keys and values", "its keys are cron, as, input")
	o.werk(0, "cancel", run).has("cancelled")
	o.werk(0, "pending").has("Nothing is waiting")
	o.werk(0, "users", "add", "ann@example.com")
	o.werk(0, "purge", "--user", "operator").has("Threads erased: 1.")
	o.write(".env", "WERK_DATABASE: postgres://127.0.0.1:1/werk")
	o.werk(2, "backup", filepath.Join(t.TempDir(), "b")).has(".env:1:")
}

func TestCheckFindsAParameterNameThatOnlyClaudeRefuses(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "{provider: anthropic, base_url: 'http://127.0.0.1:1', model: qwen3}")
	o.write("werk.yaml", "models:\n  near: {provider: anthropic, base_url: 'http://127.0.0.1:1', model: qwen3}\n"+
		"  far: {provider: anthropic, base_url: 'http://127.0.0.1:1', model: claude-sonnet-5-6}")
	o.write("integrations/sizes.yaml", "type: sql\ndsn: 'sqlite:data/office.db'\ntools:\n"+
		"  size: {effect: read, description: Size., input_schema: {type: object, properties: {größe: {}}}, query: 'SELECT :größe'}")
	for _, model := range []string{"near", "far"} {
		o.write("agents/"+model+".yaml", "model: "+model+"\ntools: {integrations: [sizes]}")
	}
	o.werk(2, "check").has(`✗ agent far: Claude refuses tool size: the name of its argument "größe"`, "✓ agent near")
}

func TestCheckDoesNotTickAMissingProgram(t *testing.T) {
	o := scriptedOffice(t, clerk)
	o.dir = t.TempDir()
	o.write(".env", "ANTHROPIC_API_KEY=unused")
	o.write("agents/reader.yaml", "model: claude-sonnet-5-6\ntools: {files: true}")
	t.Setenv("PATH", t.TempDir())
	o.werk(0, "check").has("! optional Tesseract", "! optional LibreOffice", "apt-get install")
}
