package eval_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/werktest"
)

// numbered has n cases, "Q0." and so on, that each expect one call of project.
func numbered(n int) *eval.Suite {
	suite := &eval.Suite{Name: "numbered"}
	for i := range n {
		suite.Cases = append(suite.Cases, eval.Case{Ask: fmt.Sprintf("Q%d.", i), Calls: []eval.Expected{{Tool: "project", Input: map[string]any{"id": "MEG-1"}}}})
	}
	return suite
}

var right, wrong = werktest.Call("project", `{"id":"MEG-1"}`), werktest.Call("permit", `{"id":"MEG-1"}`)

func TestRepeatsAreFreshSamples(t *testing.T) {
	var requests atomic.Int32
	model := deciding(func(string, *werk.Prompt) (werk.Reply, error) {
		return []werk.Reply{wrong, right}[requests.Add(1)%2], nil
	})
	suite := numbered(1)
	suite.Steps, suite.Cases[0].Answer.Contains = 1, []string{"an answer that one step leaves no time for"}
	r := run(t, agentOf(model), suite, eval.Options{Repeat: 5})
	if len(model.Prompts()) != 5 || r.Counts != (eval.Counts{Passed: 3, Failed: 2}) || r.Cases[0].Status != eval.Mixed || r.Score != 0.6 {
		t.Errorf("%d requests: %s", len(model.Prompts()), r)
	}
	wantText(t, r.String(), "mixed 3/5")
}

func TestProviderErrorsAreCountedApart(t *testing.T) {
	r := run(t, agentOf(deciding(func(question string, _ *werk.Prompt) (werk.Reply, error) {
		if strings.Contains(question, "Q1.") {
			return werk.Reply{}, errors.New("overloaded")
		}
		return right, nil
	})), numbered(3), eval.Options{})
	if r.Counts != (eval.Counts{Passed: 2, Errors: 1}) || r.Score != 1 {
		t.Error(r)
	}
	wantText(t, r.String(), "provider error", "overloaded")
}

func TestADeadProviderStopsTheEval(t *testing.T) {
	r := run(t, agentOf(werktest.Script()), numbered(100), eval.Options{Parallel: 1})
	if r.Errors != 10 || r.Skipped != 90 || !strings.Contains(r.Stopped, "in a row") {
		t.Error(r)
	}
}

func TestAnEvalOfOnlyErrorsHasNoScore(t *testing.T) {
	r := run(t, agentOf(werktest.Script()), numbered(2), eval.Options{})
	var page strings.Builder
	if err := eval.WriteHTML(&page, r); err != nil {
		t.Fatal(err)
	}
	for _, report := range []string{r.String(), page.String()} {
		if !strings.Contains(report, "no score") || strings.Contains(report, "0/0") {
			t.Error(report)
		}
	}
}

func TestWritesNeverRunEvenIfWaivedOrCanned(t *testing.T) {
	for _, results := range []string{"{}", "{close_project: closed}"} {
		agent := agentOf(calling(`close_project {"id":"A"}`))
		agent.Tools[2].Approval.Waived = true
		agent.Tools[2].Run = func(context.Context, *werk.Call) (werk.Result, error) {
			t.Error("the write ran")
			return werk.Result{}, nil
		}
		if r := run(t, agent, suiteOf(t, `[{ask: Q, calls: [{tool: close_project}], results: `+results+`}]`), eval.Options{}); r.Passed != 1 {
			t.Error(r)
		}
	}
}

func TestTheModelGetsCannedResultsEarlierMessagesAndTheDate(t *testing.T) {
	model := werktest.Script(werktest.Say("Hello."),
		werktest.Together(werktest.Call("project", `{"id":"A"}`), werktest.Call("project", `{"id":"B"}`), werktest.Call("permit", `{"id":"A"}`)), werktest.Say("Done."))
	r := run(t, agentOf(model), suiteOf(t, `
today: 2026-09-15
results: {project: nothing known}
cases:
  - before: [Good morning.]
    ask: Q
    calls: [{tool: project, input: {id: A}, result: {hours: 9007199254740993}}, {tool: project}, {tool: permit}]
`), eval.Options{})
	if r.Passed != 1 {
		t.Fatal(r)
	}
	for i, want := range []string{`{"hours":9007199254740993}`, "nothing known", "real"} {
		wantText(t, model.Results()[i].Text, want)
	}
	wantText(t, fmt.Sprint(model.Prompts()[2].Messages[0]), "Good morning.", "2026-09-15")
}

func TestAQuestionToAPersonEndsTheSample(t *testing.T) {
	agent := agentOf(calling(`permit {"id":"A"}`))
	agent.Tools[1].Run = func(context.Context, *werk.Call) (werk.Result, error) {
		return werk.Result{}, werk.Ask(werk.Question{Text: "Which?"})
	}
	if r := run(t, agent, suiteOf(t, `[{before: [Hello], ask: Q, calls: []}, {ask: Q, calls: [{tool: permit}]}]`), eval.Options{}); r.Passed != 2 {
		t.Error(r)
	}
}

func TestCasesRunSideBySide(t *testing.T) {
	var all sync.WaitGroup
	all.Add(8)
	r := run(t, agentOf(deciding(func(string, *werk.Prompt) (werk.Reply, error) {
		all.Done()
		all.Wait()
		return right, nil
	})), numbered(8), eval.Options{Parallel: 8})
	if r.Passed != 8 {
		t.Error(r)
	}
}

func TestTheCostCapStopsTheEval(t *testing.T) {
	costly := right
	costly.Usage.CostUSD = 0.25
	r := run(t, agentOf(werktest.Script(costly, werktest.Say("Done."))), numbered(20), eval.Options{Parallel: 1, MaxCostUSD: 0.9})
	if r.Usage.CostUSD != 1 || r.Passed != 3 || r.Skipped != 17 || r.Errors != 0 || !strings.Contains(r.Stopped, "cost cap") {
		t.Error(r)
	}
}

func TestResumeRunsOnlyWhatIsMissing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	options := eval.Options{Parallel: 1, Repeat: 2, Checkpoints: t.TempDir(), Resume: true, OnProgress: func(p eval.Progress) {
		if p.Done == 7 {
			interrupt()
		}
	}}
	first, err := eval.Run(ctx, agentOf(calling(`project {"id":"MEG-1"}`)), numbered(5), options)
	if err != nil || first.Passed != 7 || first.Skipped != 3 || first.Stopped != "interrupted" {
		t.Fatal(first, err)
	}

	changed := agentOf(calling())
	changed.Tools[0].Description = "Another."
	if r := run(t, changed, numbered(5), options); r.Failed != 10 {
		t.Errorf("samples of other definitions were reused: %s", r)
	}
	model := calling(`project {"id":"MEG-1"}`)
	if r := run(t, agentOf(model), numbered(5), options); r.Passed != 10 || r.Stopped != "" || len(model.Prompts()) != 3*2 {
		t.Errorf("%d requests: %s", len(model.Prompts()), r)
	}
	options.Resume = false
	if run(t, agentOf(model), numbered(5), options); len(model.Prompts()) != (3+10)*2 {
		t.Errorf("without Resume all samples are fresh, yet there were %d requests", len(model.Prompts()))
	}
}

// scoring passes the cases of numbered(n) for which passes is true.
func scoring(t *testing.T, n int, passes func(i int) bool) *eval.Result {
	return run(t, agentOf(deciding(func(question string, _ *werk.Prompt) (werk.Reply, error) {
		for i := range n {
			if strings.Contains(question, fmt.Sprintf("Q%d.", i)) && passes(i) {
				return right, nil
			}
		}
		return wrong, nil
	})), numbered(n), eval.Options{})
}

func TestTheIntervalIsWilsons(t *testing.T) {
	r := scoring(t, 30, func(i int) bool { return i < 26 })
	if math.Abs(r.Low-0.7032) > 1e-4 || math.Abs(r.High-0.9469) > 1e-4 {
		t.Errorf("26 of 30: %v to %v", r.Low, r.High)
	}
}

func TestHints(t *testing.T) {
	none := numbered(5)
	for i := range none.Cases {
		none.Cases[i].Calls = nil
	}
	wantText(t, run(t, agentOf(calling()), none, eval.Options{}).Hint, "a single prompt will do")
	wantText(t, run(t, agentOf(calling(`project {"id":"MEG-1"}`)), numbered(5), eval.Options{}).Hint, "called project, so a fixed workflow", "saves")
	for why, r := range map[string]*eval.Result{
		"the model fails to use its tools": run(t, agentOf(calling()), numbered(5), eval.Options{}),
		"the runs differ":                  scoring(t, 10, func(i int) bool { return i > 0 }),
		"two cases are too few":            run(t, agentOf(calling(`project {"id":"MEG-1"}`)), numbered(2), eval.Options{}),
	} {
		if r.Hint != "" {
			t.Errorf("%s, yet: %s", why, r.Hint)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				run(b, agentOf(werktest.Script(right, werktest.Say("Done."))), numbered(n), eval.Options{})
			}
		})
	}
}
