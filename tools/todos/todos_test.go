package todos_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/tools/todos"
	"github.com/werk/werk/werktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func update(items string) werk.Reply { return werktest.Call("update_todos", `{"todos":[`+items+`]}`) }

const first = `{"title":"Find prices","status":"done","findings":"42 EUR [1]"},{"title":"Compare","status":"in_progress"}`

// converse sends messages to one thread, each through a new Runner, and returns the plan at the end.
func converse(t *testing.T, agent *werk.Agent, messages int) string {
	t.Helper()
	config := werk.Config{Agents: werk.Agents(agent), Journal: werk.NewMemoryJournal()}
	var run werk.Summary
	for range messages {
		runner := werk.NewRunner(config)
		run = must(runner.Start(t.Context(), werk.Task{Message: "Go on.", Thread: run.Thread}))
		if run = must(runner.Advance(t.Context(), run.ID)); run.Status != werk.Completed {
			t.Fatalf("%s: %s", run.Status, run.Text)
		}
	}
	return fmt.Sprint(todos.Current(must(config.Journal.Events(t.Context(), run.Thread, 0)), run.ID))
}

func planner(replies ...werk.Reply) (*werk.Agent, *werktest.Model) {
	model := werktest.Script(replies...)
	return &werk.Agent{Model: model, Tools: []werk.Tool{todos.Tool()}}, model
}

func TestDefinition(t *testing.T) { lint.Test(t, todos.Tool()) }

func TestFindingsLastAcrossUpdatesAndRestarts(t *testing.T) {
	agent, model := planner(update(first), werktest.Say("Half way."),
		update(`{"title":"find  prices","status":"done"},{"title":"Write up","status":"in_progress"}`), werktest.Say("Nearly."))
	if got := converse(t, agent, 2); got != "[{find prices done 42 EUR [1]} {Write up in_progress }]" {
		t.Errorf("the plan is %s", got)
	}
	if got := model.Results()[1].Text; got != "The plan:\n1. (done) find prices\n   Findings: 42 EUR [1]\n2. (in_progress) Write up" {
		t.Errorf("the model read %q", got)
	}
}

func TestABadUpdateChangesNothing(t *testing.T) {
	for want, reply := range map[string]werk.Reply{
		"only one item can be in_progress": update(`{"title":"A","status":"in_progress"},{"title":"B","status":"in_progress"}`),
		"item 2 needs a title of its own":  update(`{"title":"A","status":"done"},{"title":"a","status":"pending"}`),
		"item 1 needs a title":             update(`{"title":" ","status":"done"}`),
		"/todos/1/status":                  update(`{"title":"A","status":"done"},{"title":"B","status":"finished"}`),
		"this reply has 2 updates":         werktest.Together(update(`{"title":"A","status":"done"}`), update(``)),
	} {
		agent, model := planner(update(first), reply, werktest.Say("Oh."))
		if got := converse(t, agent, 1); got != "[{Find prices done 42 EUR [1]} {Compare in_progress }]" {
			t.Errorf("after %q the plan is %s", want, got)
		}
		if result := model.Results()[1]; !result.IsError || !strings.Contains(result.Text, want) {
			t.Errorf("got %q, want %q", result.Text, want)
		}
	}
}

func TestThePlanSurvivesTrimming(t *testing.T) {
	findings := strings.Repeat("The price is 42 EUR. ", 40) + "END"
	type page struct{ N int }
	read := werk.NewTool("read", "Reads a page.", werk.Read, func(_ context.Context, p page) (string, error) {
		return strings.Repeat(fmt.Sprint("Page ", p.N, ". "), 600), nil
	})
	for _, window := range []int{2000, 3000, 5000, 12_000} {
		step, trimmed := 0, false
		model := &werktest.Model{ModelInfo: werk.ModelInfo{Context: window}, Respond: func(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
			prompt := fmt.Sprint(p.Messages)
			trimmed = trimmed || strings.Contains(prompt, "removed") || strings.Contains(prompt, "left out")
			switch step++; {
			case step == 1:
				return update(`{"title":"Find prices","status":"done","findings":"` + findings + `"}`), nil
			case !strings.Contains(prompt, "Findings: "+findings):
				t.Errorf("window %d: the plan is missing at step %d", window, step)
			case step%15 != 0:
				return werktest.Call("read", fmt.Sprintf(`{"N":%d}`, step)), nil
			}
			return werktest.Say("Done."), nil
		}}
		if converse(t, &werk.Agent{Model: model, Tools: []werk.Tool{todos.Tool(), read}}, 3); !trimmed {
			t.Errorf("window %d: nothing was trimmed", window)
		}
	}
}

func TestAChildRunHasItsOwnPlan(t *testing.T) {
	child, childModel := planner(update(`{"title":"Find prices","status":"pending"}`), werktest.Say("Planned."))
	child.Name = "child"
	agent, _ := planner(update(first), werktest.Call("hand_over", `{}`), werktest.Say("Done."))
	agent.Tools = append(agent.Tools, werk.NewTool("hand_over", "Starts a child.", werk.Read, func(ctx context.Context, _ struct{}) (string, error) {
		run, err := werk.CallFrom(ctx).Child(ctx, werk.Child{Agent: "child", Message: "Plan."})
		return run.Text, err
	}))
	agent.Tools[1].Agents = []*werk.Agent{child}
	if got := converse(t, agent, 1); !strings.Contains(got, "Compare") || strings.Contains(childModel.Results()[0].Text, "42") {
		t.Errorf("the parent has %s, and the child %s", got, childModel.Results()[0].Text)
	}
}

func TestAPlanIsFoundWhenItsEventHoldsNoValue(t *testing.T) {
	agent, _ := planner(update(first), update(`{"title":"Find prices","status":"done"}`), werktest.Say("Done."))
	journal := werk.NewMemoryJournal()
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(agent), Journal: journal})
	run := must(runner.Advance(t.Context(), must(runner.Start(t.Context(), werk.Task{Message: "Go."})).ID))
	events := must(journal.Events(t.Context(), run.Thread, 0))
	for i := range events {
		if events[i].Outcome != nil {
			events[i].Outcome = &werk.Outcome{Status: werk.CallDone, Rest: &werk.Rest{}}
		}
	}
	if got := fmt.Sprint(todos.Current(events, run.ID)); got != "[{Find prices done 42 EUR [1]}]" {
		t.Errorf("the plan is %s", got)
	}
}
