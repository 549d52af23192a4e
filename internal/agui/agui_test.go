package agui_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/agui"
	"github.com/werk/werk/tools/subagents"
	"github.com/werk/werk/werktest"
)

// conclusion advances a run, and returns the event that ends its response, as JSON.
func conclusion(t *testing.T, runner *werk.Runner, run string) (string, werk.Summary) {
	t.Helper()
	summary, err := runner.Advance(t.Context(), run)
	events, readErr := runner.Journal().Events(t.Context(), summary.Thread, 0)
	if err = errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	transcript := agui.NewTranscript(&agui.Input{}, run)
	for _, event := range events {
		transcript.Add(event)
	}
	last, _ := transcript.Conclude(func(werk.Request) bool { return true })
	text, _ := json.Marshal(last)
	return string(text), summary
}

func TestAChildsRequestsInterruptTheRoot(t *testing.T) {
	send := werk.NewTool("send", "Sends.", werk.Write, func(context.Context, struct{}) (string, error) {
		return "", werk.Unknown(errors.New("the line went dead"))
	})
	clerk := &werk.Agent{Name: "clerk", Model: werktest.Script(werktest.Call("send", `{}`), werktest.Say("Sent.")), Tools: []werk.Tool{send}}
	delegate := werktest.Call("delegate", `{"agent":"clerk","task":"Send it."}`)
	delegate.Blocks[0].ID = "outer"
	boss := &werk.Agent{Model: werktest.Script(delegate), Tools: []werk.Tool{subagents.Tool(subagents.Agent{Name: "clerk", Description: "Sends."})}, Limits: werk.Limits{Steps: 1}}
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(boss, clerk)})
	run, err := runner.Start(t.Context(), werk.Task{Message: "Go."})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ says, wrong, right string }{
		{`"toolCallId":"` + run.ID + `:outer"`, `{"happened":true}`, `{"approved":true,"editedArgs":null}`},
		{`"reason":"werk:unknown_outcome"`, `{"approved":true}`, `{"happened":true}`},
	} {
		last, summary := conclusion(t, runner, run.ID)
		if !strings.Contains(last, step.says) {
			t.Fatalf("no %s in %s", step.says, last)
		}
		request := summary.Pending[0]
		if _, err := (agui.Resume{Status: "resolved", Payload: json.RawMessage(step.wrong)}).Decision(request); !errors.Is(err, werk.ErrInvalid) {
			t.Errorf("%s for %s: %v", step.wrong, request.Kind, err)
		}
		if _, err := (agui.Resume{Status: "cancelled"}).Decision(request); (err != nil) != (request.Kind == werk.KindUnknownOutcome) {
			t.Errorf("cancelling %s: %v", request.Kind, err)
		}
		decision, err := agui.Resume{Status: "resolved", Payload: json.RawMessage(step.right)}.Decision(request)
		if err == nil {
			_, err = runner.Decide(t.Context(), request.ID, decision)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if last, _ := conclusion(t, runner, run.ID); !strings.Contains(last, `"code":"limit"`) {
		t.Errorf("a run at its limit ends with %s", last)
	}
}
