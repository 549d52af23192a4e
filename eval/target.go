package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/werk/werk"
)

// maxPlaces is the most places that one edit is asked to change.
const maxPlaces = 24

// A target is a finding with all that an edit for it may change.
type target struct {
	*finding
	places []Place
	tools  []string // those of the places
}

// nextTarget returns the worst mistake of the seen cases that an edit could end and that none has failed at.
func (t *tuner) nextTarget() (target, bool) {
	for _, f := range findingsOf(t.seen.result.Cases) {
		if t.givenUp[f.mistake] {
			continue
		}
		next := target{finding: f}
		for _, place := range slices.Concat(f.Places, t.relatedPlaces(f)) {
			if len(next.places) < maxPlaces && t.mayChange(place) {
				next.places, next.tools = appendNew(next.places, place), appendNew(next.tools, place.Tool)
			}
		}
		if next.places != nil {
			return next, true
		}
	}
	return target{}, false
}

// relatedPlaces returns the tools that were called in place of the right ones, and the
// parameters in which the suite expects the same thing as in those at fault, failed or not.
func (t *tuner) relatedPlaces(f *finding) (places []Place) {
	mistakes := map[mistake]bool{}
	for _, failure := range f.failures {
		if failure.Called != "" {
			places = appendNew(places, Place{Tool: failure.Called})
		}
		if failure.Subject != "" {
			mistakes[mistake{subject: failure.Subject, parameter: sharedMistake(failure).parameter}] = true
		}
	}
	for _, want := range t.wants {
		for _, field := range want.fields {
			subject := want.subject(field)
			if mistakes[mistake{subject: subject}] || mistakes[mistake{subject: subject, parameter: field.name}] {
				places = appendNew(places, Place{want.Tool, field.name})
			}
		}
	}
	return places
}

func (t *tuner) mayChange(place Place) bool {
	tool := toolOf(&t.agent, place.Tool)
	if tool == nil || place.Parameter != "" && parseSchema(tool.InputSchema).property(place.Parameter) == nil {
		return false
	}
	return t.Editable == nil || t.Editable(place.Tool, place.Parameter)
}

// toolOf returns the tool that the agent's model knows by this name, or nil.
func toolOf(agent *werk.Agent, name string) *werk.Tool {
	at := slices.IndexFunc(agent.Tools, func(tool werk.Tool) bool { return tool.Name == name && !tool.Internal })
	if at < 0 {
		return nil
	}
	return &agent.Tools[at]
}

// makeReads gets a sample from each reading tool of a target that has none of a right call: the
// model never made one, or the baseline is a stored one. It makes that call as a seen case would.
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

// oneValueOf returns a value that an expected argument allows, or nil if it spells none out.
func oneValueOf(want any) any {
	matcher, _ := want.(map[string]any)
	name, operand, isMatcher := operator(matcher)
	choices, _ := operand.([]any)
	switch {
	case !isMatcher:
		return want
	case name == "one_of" && len(choices) > 0:
		return oneValueOf(choices[0])
	case name == "any_order" || name == "equals":
		return operand
	}
	return nil
}
