package eval_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/werktest"
)

func definition(p *werk.Prompt, name string) werk.Definition {
	return p.Tools[slices.IndexFunc(p.Tools, func(d werk.Definition) bool { return d.Name == name })]
}

// proposing answers each request with these changes.
func proposing(changes string) *werktest.Model {
	return deciding(func(string, *werk.Prompt) (werk.Reply, error) {
		return werktest.Say(`{"changes":[` + changes + `]}`), nil
	})
}

func TestTuneKeepsAnEditThatHelpsUnseenCases(t *testing.T) {
	agent := agentOf(deciding(func(_ string, p *werk.Prompt) (werk.Reply, error) {
		if strings.Contains(string(definition(p, "project").InputSchema), "MEG-N") {
			return right, nil
		}
		return werktest.Call("project", `{"id":"1"}`), nil
	}))
	proposer := proposing(`{"tools":["project"],"parameter":"id","description":"The job number, as MEG-N.","example":{"id":"MEG-8"}}`)
	tuning, err := eval.Tune(t.Context(), agent, numbered(8), eval.TuneOptions{Proposer: proposer})
	if err != nil || len(tuning.Edits) != 1 || tuning.Overall.Fixed != 8 {
		t.Fatalf("%+v, %v", tuning, err)
	}
	if got, want := tuning.Edits[0].String(), `project.id: "The job number, as MEG-N.", the example {"id":"MEG-8"}`; got != want {
		t.Errorf("got %s", got)
	}
	if string(agent.Tools[0].InputSchema) != projectSchema || agent.Tools[0].InputExamples != nil {
		t.Error("the agent was changed")
	}
	shown := fmt.Sprint(proposer.Prompts()[0].Messages)
	wantText(t, shown, tuning.Seen...)
	if len(tuning.HeldOut) != 4 || slices.ContainsFunc(tuning.HeldOut, func(ask string) bool { return strings.Contains(shown, ask) }) {
		t.Errorf("held out %v, but the proposer saw %s", tuning.HeldOut, shown)
	}
}

func TestTuneDropsEditsThatDoNotGeneralise(t *testing.T) {
	// This model is right for exactly the questions that the description lists.
	agent := agentOf(deciding(func(question string, p *werk.Prompt) (werk.Reply, error) {
		if slices.ContainsFunc(strings.Fields(definition(p, "project").Description), func(word string) bool { return word[0] == 'Q' && strings.Contains(question, word) }) {
			return right, nil
		}
		return wrong, nil
	}))
	agent.Tools[0].Description = "Q6. Q7."
	for proposal, why := range map[string]string{
		"Q6. Q7. Q0. Q2. Q4.": "held-out cases it fixed 0",
		"Q7. Q1.":             "on the other 4 it fixed 0 and broke 1",
		"Q6. Q7.":             "changed nothing",
	} {
		proposer := proposing(`{"tools":["project"],"description":"` + proposal + `"}`)
		tuning, err := eval.Tune(t.Context(), agent, numbered(8), eval.TuneOptions{Proposer: proposer})
		if err != nil || len(tuning.Edits) != 0 || len(tuning.Trials) != 1 {
			t.Fatalf("%+v, %v", tuning, err)
		}
		wantText(t, tuning.Trials[0].Why, why)
	}
}

func TestTuneRefusesWhatItCannotMeasure(t *testing.T) {
	agent := agentOf(calling())
	_, err := eval.Tune(t.Context(), agent, numbered(3), eval.TuneOptions{})
	wantError(t, err, "at least 6")
	_, err = eval.Tune(t.Context(), agent, numbered(8), eval.TuneOptions{Baseline: run(t, agent, numbered(7), eval.Options{})})
	wantError(t, err, "baseline")
}

func TestTuneReportsAllThatItSpends(t *testing.T) {
	costly := func(reply werk.Reply) *werktest.Model {
		reply.Usage.OutputTokens = 7
		return deciding(func(string, *werk.Prompt) (werk.Reply, error) { return reply, nil })
	}
	var reported atomic.Int64
	options := eval.TuneOptions{Proposer: costly(werktest.Say(`{"changes":[{"tools":["project"],"description":"A job."}]}`))}
	options.OnSpend = func(_ context.Context, usage werk.Usage) error {
		reported.Add(int64(usage.OutputTokens))
		return nil
	}
	tuning, err := eval.Tune(t.Context(), agentOf(costly(werktest.Call("project", `{"id":"1"}`))), numbered(8), options)
	if err != nil || len(tuning.Trials) == 0 || reported.Load() != int64(tuning.Usage.OutputTokens) {
		t.Errorf("%d tokens were reported of %+v; %v", reported.Load(), tuning, err)
	}
}

func TestAnInterruptedTuningReturnsWhatItHas(t *testing.T) {
	for _, stopAt := range []string{"baseline", "proposing", "held_out"} {
		ctx, cancel := context.WithCancel(t.Context())
		var stages []string
		options := eval.TuneOptions{Proposer: proposing(`{"tools":["project"],"description":"A job."}`)}
		options.OnStage = func(p eval.TuneProgress) {
			stages = append(stages, p.Stage)
			if p.Stage == stopAt {
				cancel()
			}
		}
		tuning, err := eval.Tune(ctx, agentOf(calling()), numbered(8), options)
		cancel()
		if err != nil || tuning.Stopped != "interrupted" || stages[len(stages)-1] != stopAt {
			t.Errorf("stopped at %s: %+v, %v, after %v", stopAt, tuning, err, stages)
		}
	}
}
