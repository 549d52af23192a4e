package workflows

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/werktest"
)

const mailing = `
input_schema: {type: object, properties: {n: {type: integer, default: 3}}}
steps:
  - {id: open, tool: t.rows, input: {n: "{{ input.n }}"}}
  - {id: sent, for_each: "{{ steps.open.rows }}", tool: t.send, input: {to: "{{ item.n }}"}}
output: "{{ steps.sent.map(s, s.status) }}"`

func TestALoopRaisesItsApprovalsTogether(t *testing.T) {
	w := newWorld(t, nil)
	waiting := w.run(mailing, "")
	if w.wrote(""); len(waiting.Pending) != 3 {
		t.Fatalf("%s with %d requests", waiting.Status, len(waiting.Pending))
	}
	w.gives(w.decide(waiting, werk.Approve, werk.Deny), `["done","denied","done"]`)
	w.wrote(`{"to":0} {"to":2}`)
	w.gives(w.run(mailing, `{"n":0}`), `[]`)
	w.fails(w.run(mailing, `{"n":"3"}`), "/n: got string, want integer")
}

func TestValuesSurviveTheJournalUnchanged(t *testing.T) {
	journal, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	w := newWorld(t, journal)
	const value = `{"id":9007199254740993,"sum":10.50,"text":"<a&b> \u2028\u0000ü😀\"{{ 1 }}","none":null}`
	waiting := w.run(`
input_schema: {type: object}
steps:
  - {id: a, tool: t.echo, input: "{{ input }}"}
  - {id: b, tool: t.send, input: "{{ steps.a }}"}
  - {id: c, tool: t.echo, input: "{{ steps.a }}"}`, value)
	w.gives(w.decide(waiting, werk.Approve), value)
	w.wrote(value)
}

func TestConditionsAndNestedLoops(t *testing.T) {
	w := newWorld(t, nil)
	w.gives(w.run(`
steps:
  - {id: never, if: "{{ user.id == 'bob' }}", tool: t.rows}
  - {id: guarded, if: "status.never == 'done'", for_each: "{{ steps.never.rows }}", tool: t.post}
  - id: outer
    for_each: [[1, 2], [3]]
    as: list
    steps:
      - {id: inner, for_each: "{{ list }}", if: "{{ item != 2 && index == 0 }}", tool: t.post, input: {n: "{{ item }}", of: "{{ size(list) }}"}}
      - {id: count, tool: t.echo, input: {i: "{{ index }}"}}
output: ["{{ status.guarded }}", "{{ steps.outer[0] }}"]`, ""),
		`["skipped",{"item":[1,2],"status":"done","result":{"inner":[{"item":1,"status":"done","result":"ok"},{"item":2,"status":"skipped"}],"count":{"i":0}}}]`)
	w.wrote(`{"n":1,"of":2} {"n":3,"of":1}`)
}

func TestAFailedStepSaysWhichWritesHappened(t *testing.T) {
	w := newWorld(t, nil)
	w.define("inner", `steps: [{id: first, tool: t.post, input: {n: 1}}]`)
	failed := w.run(`
steps:
  - {id: below, workflow: inner}
  - {id: some, for_each: [false, true], tool: t.post, input: {fail: "{{ item }}"}, on_error: stop}
  - {id: later, tool: t.post}`, "")
	w.fails(failed, "Step some.1 failed: no luck", `t.post {"n":1}`, `t.post {"fail":false}`)
	w.wrote(`{"n":1} {"fail":false}`)
	if gjson.GetBytes(failed.Output, "writes.#").Int() != 2 || gjson.GetBytes(failed.Output, "step").Str != "some.1" {
		t.Errorf("output: %s", failed.Output)
	}
}

func TestOnError(t *testing.T) {
	w := newWorld(t, nil)
	w.gives(w.run(`
steps:
  - {id: a, tool: t.post, input: {fail: true}, on_error: continue}
  - {id: b, tool: t.post, input: {fail: true}, on_error: continue, error_steps: [{id: instead, tool: t.echo, input: {why: "{{ error.message }}"}}]}
  - {id: c, for_each: [{}, {n: 1}], tool: t.post, input: {n: "{{ item.n }}"}}
output: ["{{ status.a }}", "{{ steps.a }}", "{{ steps.b }}", "{{ steps.c.map(i, i.status) }}", "{{ steps.c[0].error }}"]`, ""),
		`["failed",null,{"why":"no luck"},["failed","done"],"{{ item.n }}: there is no value for n"]`)

	w = newWorld(t, nil)
	waiting := w.run(`steps: [{id: a, tool: t.send, error_steps: [{id: tell, tool: t.post, input: {was: "{{ error.status }}"}}]}, {id: b, tool: t.post}]`, "")
	w.fails(w.decide(waiting, werk.Deny), "Step a was denied")
	w.wrote(`{"was":"denied"}`)
	w.fails(w.run(`steps: [{id: a, for_each: "{{ 1 }}", tool: t.post}]`, ""), "not a list")
	w.fails(w.run(`steps: [{id: a, tool: t.gone}]`, ""), "Step a was refused")
	w.fails(w.run("steps: [{id: a, tool: t.echo}]\noutput_schema: {type: array}", ""), "the output is wrong")
	w.fails(w.run(`steps: [{id: a, for_each: "{{ lists.range(100001) }}", tool: t.post}]`, ""), "the limit is 100000")
}

func TestADryRunWritesNothing(t *testing.T) {
	w := newWorld(t, nil)
	w.define("main", strings.Replace(mailing, "t.send", "t.post", 1))
	w.gives(w.start(werk.Task{Agent: AgentPrefix + "main", DryRun: true}), `["dry_run","dry_run","dry_run"]`)
	w.wrote("")
}

func TestAChangedFileRepeatsNoWrite(t *testing.T) {
	const before = `steps: [{id: a, for_each: [1, 2], tool: t.post, input: {n: "{{ item }}"}}, {id: wait, tool: t.send}, {id: last, tool: t.echo}]`
	for _, change := range [][2]string{{"id: a", "id: renamed"}, {"[1, 2]", "[0, 1, 2]"}} {
		w := newWorld(t, nil)
		waiting := w.run(before, "")
		w.define("main", strings.Replace(before, change[0], change[1], 1))
		w.fails(w.decide(waiting, werk.Deny), "was changed while this run was under way")
		w.wrote(`{"n":1} {"n":2}`)
	}
	w := newWorld(t, nil)
	waiting := w.run(before, "")
	w.define("main", strings.Replace(before, "t.echo", "t.echo, input: {mended: true}", 1))
	w.gives(w.decide(waiting, werk.Approve), `{"mended":true}`)
}

func TestPromptAndAgentSteps(t *testing.T) {
	w := newWorld(t, nil)
	firm := werktest.Say("Here it is:\n```json\n{\"tone\": \"firm\"}\n```")
	judge := werktest.Script(firm, werktest.Say(`{"tone":"kind"}`), firm)
	w.resources.Models["judge"] = judge
	w.agents.Store("clerk", &werk.Agent{Model: werktest.Script(werktest.Call("send", `{"by":"clerk"}`), werktest.Say("Sent.")), Tools: []werk.Tool{w.resources.Tools["t.send"]}})
	const text = `
model: judge
steps:
  - {id: tone, prompt: "Which tone suits {{ user.id }}?", output_schema: {type: object, properties: {tone: {enum: [kind, firm]}}}}
  - {id: mail, agent: clerk, task: "Be {{ steps.tone.tone }}."}`
	waiting := w.run(text, "")
	if len(waiting.Pending) != 1 || fmt.Sprint(waiting.Pending[0].Path) != "[workflow:main clerk]" {
		t.Fatalf("%s: %s %+v", waiting.Status, waiting.Text, waiting.Pending)
	}
	w.gives(w.decide(waiting, werk.Approve), `"Sent."`)
	if prompts := judge.Prompts(); len(prompts) != 1 || len(prompts[0].Tools) != 0 || !strings.Contains(fmt.Sprint(prompts[0].Messages), "Which tone suits ada?") {
		t.Errorf("the model was asked %+v", prompts)
	}
	corrected := w.run(strings.Replace(text, "kind, firm", "kind", 1), "")
	w.gives(w.decide(corrected, werk.Approve), `"Sent."`)
	w.fails(w.run(strings.Replace(text, "kind, firm", "curt", 1), ""), "did not fit output_schema")
}

func TestAnAgentAtItsLimitTakesTheErrorBranch(t *testing.T) {
	w := newWorld(t, nil)
	w.agents.Store("slow", &werk.Agent{
		Model: werktest.Script(werktest.Together(werktest.Say("Half is known."), werktest.Call("echo", `{}`)), werktest.Call("echo", `{"n":2}`), werktest.Say("All.")),
		Tools: []werk.Tool{w.resources.Tools["t.echo"]}, Limits: werk.Limits{Steps: 1},
	})
	got := w.run(`steps: [{id: a, agent: slow, task: Go, on_error: continue, error_steps: [{id: b, tool: t.echo, input: {kept: "{{ error.message }}"}}]}]`, "")
	if got.Status != werk.Completed || !strings.Contains(got.Text, "status limit") || !strings.Contains(got.Text, "Half is known.") {
		t.Errorf("%s: %s", got.Status, got.Text)
	}
}

func TestAWorkflowAsATool(t *testing.T) {
	w := newWorld(t, nil)
	model := werktest.Script(werktest.Call("workflow_mailing", `{"n":2}`), werktest.Say("Done."))
	w.agents.Store("office", &werk.Agent{Model: model, Tools: []werk.Tool{w.define("mailing", mailing).Tool()}})
	w.decide(w.start(werk.Task{Agent: "office", Message: "Mail them."}), werk.Approve)
	if results := model.Results(); len(results) != 1 || results[0].Text != `["done","done"]` {
		t.Errorf("the model got %+v", results)
	}
}

func TestMistakesAreNamedTogether(t *testing.T) {
	_, err := parse(t, Env{Name: "w"}, `input_schema: {type: object, properties: {customer: {}}, required: [customer]}
steps:
  - {id: a, tool: t.echo, input: {x: "{{ steps.b }}", y: "{{ input.costumer }}"}}
  - {id: a, tool: t.echo, agent: clerk}
  - {id: my-step, prompt: "{{ item }}"}
  - {id: b, tool: t.echo, for_each: steps.a, task: x}
output: "{{ steps.c }}"
schedule: {cron: "0 8 30 2 *"}`)
	for _, want := range []string{
		`w.yaml:3: steps.0.input: {{ steps.b }}: steps has no "b"`, `did you mean "customer"?`, `:4: steps.1.id: another step is also called "a"`, "exactly one of tool",
		`"my-step" cannot follow`, `unknown name "item"`, "name a model", "it must be a list", "only an agent takes a task", `:7: output`, "that date never comes", "missing property 'customer'",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("missing %q in:\n%v", want, err)
		}
	}
}

func TestCyclesAreNamed(t *testing.T) {
	w := newWorld(t, nil)
	cycles := CheckCycles(
		w.define("a", `steps: [{id: s, steps: [{id: t, workflow: b}]}]`), w.define("b", `steps: [{id: s, workflow: a}]`),
		w.define("c", `steps: [{id: s, workflow: a}, {id: t, workflow: a}]`))
	if !strings.Contains(fmt.Sprint(cycles["a"]), "steps.0.steps.0.workflow: the workflows form a cycle: a > b > a") || cycles["b"] == nil || cycles["c"] != nil {
		t.Error(cycles)
	}
}
