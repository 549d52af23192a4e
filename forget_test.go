package werk_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func TestATrimmedResultLeavesTheMemoryAndCanStillBeRead(t *testing.T) {
	const turns = 30 // whose events fill more than one page
	long := strings.Repeat("Grüße, ", 6000) + "the end"
	held := werk.NewTool("held", "A tool.", werk.Read, func(ctx context.Context, _ keyInput) (string, error) {
		bytes := 0
		for _, e := range werk.CallFrom(ctx).History() {
			if e.Outcome != nil {
				bytes += len(e.Outcome.Text)
			}
		}
		return fmt.Sprint(bytes < 1_500_000), nil
	})
	play := func(durable bool) (*fixture, werk.Summary, *werktest.Model) {
		var steps []werk.Reply
		for turn := range turns {
			steps = append(steps, manyCalls("get", 4+turn%2))
		}
		reread := call("read_result", `{"id":"call_1","search":"the end"}`)
		m := werktest.Script(append(steps, say("Done."), reread, say("Found."))...)
		f := setup(t, m, returns("get", werk.Result{Text: long}), held)
		f.edit(func(a *werk.Agent) { a.Limits = werk.Limits{Steps: 100, CostUSD: 1000} })
		if durable {
			f.useSQLite()
		}
		run := f.run(werk.Completed)
		f.restart()
		return f, f.do(werk.Task{Thread: run.Thread}, werk.Completed), m
	}
	// The journal in memory forgets nothing, so it shows what the model must be sent.
	_, _, expected := play(false)
	f, run, m := play(true)
	equal(t, fmt.Sprint(m.Results()), fmt.Sprint(expected.Results()))
	if found := m.Results()[len(m.Results())-1].Text; !strings.Contains(found, "the end") {
		t.Errorf("read_result gave %q", found)
	}
	equal(t, f.do(werk.Task{Thread: run.Thread, Tool: "held", Input: []byte(`{}`)}, werk.Completed).Text, "true")
	if stored := f.events(run, werk.EventCallEnded)[0].Outcome; len(stored.Text) < 20_000 {
		t.Errorf("the journal has only %d bytes of the first result", len(stored.Text))
	}
}
