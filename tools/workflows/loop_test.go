package workflows

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
)

// withStock adds t.stock, which starts at one and falls with each write.
func (w *world) withStock() *world {
	tool := w.resources.Tools["t.echo"]
	tool.Name = "stock"
	tool.Run = func(context.Context, *werk.Call) (werk.Result, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		return werk.Result{Value: json.RawMessage(fmt.Sprint(1 - len(w.writes)))}, nil
	}
	w.resources.Tools["t.stock"] = tool
	return w
}

func TestAnItemSeesTheWritesOfThoseBeforeIt(t *testing.T) {
	const take = `[{id: left, tool: t.stock}, {id: take, if: "steps.left > 0", tool: t.post}]`
	for loop, want := range map[string]int{
		`steps: ` + take: 1,
		`steps: [{id: inner, for_each: [1, 2], steps: ` + take + `}]`: 1,
		`workflow: below`: 1,
		`tool: t.post, input: {fail: true}, error_steps: ` + take: 1,
		`together: true, steps: ` + take:                          3,
	} {
		w := newWorld(t, nil).withStock()
		w.define("below", "steps: "+take)
		w.gives(w.run("steps: [{id: each, for_each: [1, 2, 3], "+loop+"}]\noutput: true", ""), "true")
		if len(w.writes) != want {
			t.Errorf("%s: %d writes, want %d", loop, len(w.writes), want)
		}
	}
}

func TestLoopsThatOnlyWriteRaiseTheirApprovalsTogether(t *testing.T) {
	for loop, want := range map[string]int{
		`steps: [{id: a, tool: t.send}, {id: b, tool: t.post}]`: 3,
		`tool: t.send, error_steps: [{id: a, tool: t.echo}]`:    3,
		`workflow: below`:               3,
		`tool: t.send, together: false`: 1,
	} {
		w := newWorld(t, nil)
		below := w.define("below", "steps: [{id: a, tool: t.send}]").Agent(w.resources)
		w.resources.Agents = map[string]*werk.Agent{below.Name: below}
		if got := w.run("steps: [{id: each, for_each: [1, 2, 3], "+loop+"}]", ""); len(got.Pending) != want {
			t.Errorf("%s: %d requests, want %d", loop, len(got.Pending), want)
		}
	}
}

func TestALoopStopsAtTheItemThatFailed(t *testing.T) {
	const loop = `steps: [{id: a, for_each: [1, 2, 3], on_error: stop, tool: t.post, ` +
		`input: {n: "{{ item }}", fail: "{{ item == 2 }}"}}]`
	w := newWorld(t, nil)
	w.fails(w.run(loop, ""), "Step a.1 failed")
	w.wrote(`{"n":1,"fail":false}`)

	w = newWorld(t, nil)
	w.fails(w.decide(w.run(strings.Replace(loop, "t.post", "t.send", 1), ""), werk.Deny), "Step a.0 was denied")
	w.wrote("")
}

func TestAnItemSaysThatItWasEdited(t *testing.T) {
	w := newWorld(t, nil)
	waiting := w.run(`steps: [{id: a, for_each: [1], steps: [{id: b, tool: t.send, input: {n: "{{ item }}"}}]}]`, "")
	edit := werk.Decision{Verdict: werk.Approve, Input: json.RawMessage(`{"n":2}`), By: werk.User{Operator: true}}
	_, err := w.runner.Decide(t.Context(), waiting.Pending[0].ID, edit)
	w.check(err)
	w.gives(w.decide(waiting), `[{"item":1,"status":"done","edited":{"n":2},"result":{"b":"ok"}}]`)
}

func TestEachOutcomeIsReadOnce(t *testing.T) {
	w := newWorld(t, nil)
	agent := w.define("main", perItem).Agent(w.resources)
	plan, read := agent.Plan, 0
	agent.Plan = func(ctx context.Context, p werk.Progress) (werk.Move, error) {
		outcome := p.Outcome
		p.Outcome = func(id string) *werk.Outcome {
			found := outcome(id)
			if found != nil {
				read++
			}
			return found
		}
		return plan(ctx, p)
	}
	w.agents.Store(agent.Name, agent)
	w.gives(w.start(werk.Task{Agent: agent.Name, Input: json.RawMessage(`{"n":300}`)}), "300")
	if read != 601 {
		t.Errorf("601 outcomes were read %d times", read)
	}
}

func TestALoopGoesOnInAnotherProcess(t *testing.T) {
	w := newWorld(t, nil)
	text := strings.Replace(perItem, "t.post", "t.send", 1)
	summary := w.run(text, `{"n":3}`)
	for range 3 {
		w.define("main", text) // with no walk kept
		summary = w.decide(summary, werk.Approve)
	}
	w.gives(summary, "3")
	w.wrote(`{"n":0} {"n":1} {"n":2}`)
}

// The journal was written by the first release, which advanced all items together.
func TestALoopThatBeganWithItsItemsTogetherFinishes(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	journal, err := sqlite.Open(t.Context(), filepath.Join(dir, "waiting-loop.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	w := newWorld(t, journal)
	text, err := os.ReadFile("testdata/waiting-loop.yaml")
	w.check(err)
	w.define("main", string(text))
	runs, err := journal.Runs(t.Context(), werk.RunFilter{Status: werk.Waiting})
	w.check(err)
	waiting, err := w.runner.Summary(t.Context(), runs[0].ID)
	w.check(err)
	w.gives(w.decide(waiting, werk.Approve, werk.Deny), `["done","denied","done"]`)
	w.wrote(`{"sent":1} {"sent":3} {"noted":1} {"noted":3}`)
}

func TestAChangeOfTeamsDoesNotChangeARunThatWaits(t *testing.T) {
	w := newWorld(t, nil)
	w.define("main", `steps:
  - {id: a, tool: t.send, input: {team: "{{ user.teams[0] }}"}}
  - {id: b, tool: t.post, input: {team: "{{ user.teams[0] }}"}}`)
	waiting := w.start(werk.Task{Agent: AgentPrefix + "main", User: werk.User{ID: "ada", Teams: []string{"sales"}}})
	w.teams = []string{"books", "sales"}
	w.gives(w.decide(waiting, werk.Approve), `"ok"`)
	w.wrote(`{"team":"sales"} {"team":"sales"}`)
}
