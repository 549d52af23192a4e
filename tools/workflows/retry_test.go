package workflows

import (
	"errors"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func (w *world) retry(failed werk.Summary) werk.Summary {
	w.Helper()
	task, err := w.runner.Retry(w.Context(), failed.ID)
	w.check(err)
	return w.start(task)
}

func TestARetryMakesOnlyTheWritesThatAreMissing(t *testing.T) {
	w := newWorld(t, nil)
	inner := func(fails string) {
		w.define("inner", `steps:
  - {id: each, for_each: [1, 2, 3], on_error: stop, tool: t.post, input: {n: "{{ item }}", fail: "{{ item == `+fails+` }}"}}`)
	}
	inner("2")
	first := w.run(`steps:
  - {id: stamp, tool: t.post, input: {at: "{{ size(string(now)) > 0 }}"}}
  - {id: rest, workflow: inner}`, "{}")
	w.fails(first, "no luck")
	inner("3")
	second := w.retry(first)
	w.fails(second, "no luck")
	if again := w.retry(first); again.ID != second.ID {
		t.Errorf("a second retry of one run starts %s", again.ID)
	}
	inner("0")
	third := w.retry(second)
	w.wrote(`{"at":true} {"n":1,"fail":false} {"n":2,"fail":false} {"n":3,"fail":false}`)
	if _, err := w.runner.Retry(t.Context(), third.ID); !errors.Is(err, werk.ErrInvalid) {
		t.Errorf("a retry of a run that is %s gives %v", third.Status, err)
	}
}

func TestARetryAsksBeforeAWriteThatMayBeARepeat(t *testing.T) {
	const failing = "\n  - {id: z, tool: t.post, input: {fail: true}}"
	for name, steps := range map[string][2]string{
		"other arguments": {"{id: a, tool: t.post, input: {n: 1}}" + failing, "{id: a, tool: t.post, input: {n: 2}}"},
		"another step":    {"{id: a, tool: t.post, input: {n: 1}}" + failing, "{id: b, tool: t.post, input: {n: 1}}"},
		"both changed":    {"{id: a, tool: t.post, input: {n: 1}}" + failing, "{id: b, tool: t.post, input: {n: 2}}"},
		"an agent":        {"{id: a, agent: clerk, task: Post.}" + failing, "{id: a, agent: clerk, task: Post it.}"},
	} {
		w := newWorld(t, nil)
		model := werktest.Script(werktest.Call("post", `{"n":1}`), werktest.Say("Done."), werktest.Call("post", `{"n":"one"}`))
		w.agents.Store("clerk", &werk.Agent{Name: "clerk", Model: model, Tools: []werk.Tool{w.resources.Tools["t.post"]}})
		first := w.run("steps:\n  - "+steps[0], "{}")
		w.define("main", "steps:\n  - "+steps[1])
		second := w.retry(first)
		if len(second.Pending) != 1 || second.Pending[0].Reason.Code != "repeats_write" {
			t.Errorf("%s: %+v", name, second)
		}
		w.wrote(`{"n":1}`)
	}
}
