package werk_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/transcript"
)

func TestALargeOutputIsInAThreadsEventsOnce(t *testing.T) {
	output := `["` + strings.Repeat("x", 200_000) + `"]`
	inner := &werk.Agent{Name: "inner", Plan: func(context.Context, werk.Progress) (werk.Move, error) {
		return werk.Move{Output: json.RawMessage(output)}, nil
	}}
	tool := werk.NewTool("get", "A tool.", werk.Read, func(ctx context.Context, _ keyInput) (werk.Result, error) {
		child, err := werk.CallFrom(ctx).Child(ctx, werk.Child{Agent: "inner"})
		if child.Text != output {
			t.Errorf("the child's text has %d bytes", len(child.Text))
		}
		return werk.Result{Value: child.Output}, err
	})
	tool.Agents = []*werk.Agent{inner}
	f := setup(t, nil, tool)
	f.edit(func(a *werk.Agent) {
		a.Plan = func(_ context.Context, progress werk.Progress) (werk.Move, error) {
			if outcome := progress.Outcome("1"); outcome != nil {
				return werk.Move{Output: outcome.Value}, nil
			}
			return werk.Move{Calls: []werk.Block{{ID: "1", Name: "get", Input: json.RawMessage(`{}`)}}}, nil
		}
	})
	f.useSQLite()
	run := f.run(werk.Completed)
	equal(t, run.Text == output && string(run.Output) == output, true)

	stored, err := json.Marshal(f.events(run, werk.EventRunEnded))
	is(t, err, nil)
	if len(stored) > len(output)+2000 {
		t.Errorf("the two ends have %d bytes", len(stored))
	}
	for _, e := range f.events(run, werk.EventRunEnded) {
		whole, err := transcript.Whole(t.Context(), f.Journal(), e)
		is(t, err, nil)
		equal(t, whole.Text == output && string(whole.End.Output) == output, true)
	}
}
