package eval

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/werk/werk"
)

// makeReads gets a sample result for each reading tool of a target that has none from a right
// call. That happens if the model never called the tool correctly, or if the baseline is a
// stored result. It makes the call that a seen case expects.
func (t *tuner) makeReads(ctx context.Context, at target) error {
	cases, err := t.seen.suite.prepare(t.reads.watching(&t.agent))
	if err != nil {
		return err
	}
	var passed []string
	for _, c := range t.seen.result.Cases {
		if c.Status == Passed {
			passed = append(passed, c.Name)
		}
	}
	for _, name := range at.tools {
		if toolOf(&t.agent, name).Effect != werk.Read || t.reads.of(name, passed) != nil {
			continue
		}
		for i := range cases {
			input := t.seen.result.Cases[i].rightInput(name)
			if input == nil {
				continue
			}
			if err := t.makeRead(ctx, &cases[i], name, input); err != nil {
				return err
			}
			break
		}
	}
	return nil
}

// makeRead makes one call in a dry run, through the gate. A call that is refused or fails just leaves no sample.
func (t *tuner) makeRead(ctx context.Context, c *ready, tool string, input json.RawMessage) error {
	ctx, stop := context.WithCancelCause(context.WithValue(ctx, caseKey{}, c))
	defer stop(nil)
	e := &evaluation{Options: t.Options, runner: werk.NewRunner(werk.Config{}), stop: stop}
	runner := e.runnerFor(ctx, c)
	task := werk.Task{Tool: tool, Input: input, User: t.User, DryRun: true, Now: c.now()}
	task.Agent = cmp.Or(c.agent.Name, "agent")
	if run, err := runner.Start(ctx, task); err == nil {
		run, _ = runner.Advance(ctx, run.ID)
		t.Usage.Add(run.Usage)
	}
	return context.Cause(ctx)
}

// rightInput returns the input of a call that the case expects: from a sample that
// passed, or else from the case itself. It is nil if the case expects no such call.
func (c *CaseResult) rightInput(tool string) json.RawMessage {
	for _, s := range c.Samples {
		for _, call := range s.Calls {
			if s.Status == Passed && call.Tool == tool && c.expects(tool) {
				return call.Input
			}
		}
	}
	for _, want := range c.Expected {
		if want.Tool != tool {
			continue
		}
		input := map[string]any{}
		for name, value := range want.Input {
			if value := oneValueOf(value); value != nil {
				input[name] = value
			}
		}
		return json.RawMessage(show(input))
	}
	return nil
}
