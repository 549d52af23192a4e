package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/werk/werk"
)

// ErrSuite is wrapped by the error for a suite that does not fit the agent.
var ErrSuite = errors.New("the suite does not fit the agent")

// ready is a case that has been checked against the agent that will run it.
type ready struct {
	*Case
	suite *Suite
	agent *werk.Agent
	tools *catalogue

	wants, may, never []expectation
	output            *check
	pattern           *regexp.Regexp
	scored            bool // whether the calls count
	cutShort          bool // whether the suite ends the run before its answer

	results map[string]json.RawMessage // Results, by the catalogue's names
	cans    *cannedAgents
}

// Check reports, without spending a token, every case that the agent could never
// pass: one that names an unknown tool, parameter or field, expects values that
// break the schema, or lacks a file. Run makes the same check first.
func (s *Suite) Check(agent *werk.Agent) error {
	_, err := s.prepare(agent)
	return err
}

func (s *Suite) prepare(agent *werk.Agent) ([]ready, error) {
	base := *agent
	if s.Steps > 0 {
		if agent.Plan != nil {
			const text = "%w %s: steps counts model requests, so it is not for a workflow"
			return nil, fmt.Errorf(text, ErrSuite, agent.Name)
		}
		base.Limits.Steps = s.Steps
	}
	tools, err := catalogueOf(&base, s.Plan.Agents)
	if err != nil {
		return nil, err
	}
	cases, cans := make([]ready, len(s.Cases)), &cannedAgents{}
	var errs []error
	for i := range s.Cases {
		c := &s.Cases[i]
		cases[i] = ready{Case: c, suite: s, agent: &base, tools: tools, cans: cans, cutShort: s.Steps > 0}
		for _, err := range cases[i].prepare() {
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", cmp.Or(c.Source, fmt.Sprintf("case %d", i+1)), err))
			}
		}
		cases[i].agent = cases[i].withCans(cases[i].agent)
	}
	if errs != nil {
		return nil, fmt.Errorf("%w %s:\n%w", ErrSuite, agent.Name, errors.Join(errs...))
	}
	return cases, nil
}

func (r *ready) isPlan() bool { return r.agent.Plan != nil }

// prepare readies a case for running, and returns its mistakes. The list may contain nil errors.
func (r *ready) prepare() (errs []error) {
	var err error
	if r.Tools != nil {
		r.agent = withOnly(r.agent, r.Tools)
		r.tools, err = catalogueOf(r.agent, nil)
		if err != nil {
			return []error{err}
		}
	}
	_, own := r.CallsByAgent[r.agent.Name]
	r.scored = own || !r.AnyCalls
	if !r.scored && !r.checksMoreThanCalls() {
		errs = append(errs, errors.New("the case has no calls for this agent, and no answer"))
	}
	if r.Answer.Pattern != "" {
		r.pattern, err = regexp.Compile(norm.NFC.String(r.Answer.Pattern))
		if err != nil {
			errs = append(errs, fmt.Errorf("answer: %w", err))
		}
	}
	return slices.Concat([]error{r.checkTask()}, errs, r.prepareCalls(), []error{r.prepareOutput()})
}

func (r *ready) prepareCalls() (errs []error) {
	add := func(to *[]expectation, call Expected, schema *schema) {
		call.Input = withHeadingsResolved(call.Input, schema)
		want := expectation{Expected: call, closed: r.bfcl, schema: schema}
		if r.bfcl {
			want.schema = nil
		}
		var err error
		want.fields, err = compileFields(call.Input, want.schema)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", call.Tool, err))
		}
		*to = append(*to, want)
	}
	for _, call := range r.callsFor(r.agent.Name) {
		call.Tool = r.tools.nameOf(call.Tool)
		if err := r.tools.check(call.Tool); err != nil {
			errs = append(errs, err)
			continue
		}
		add(&r.wants, call, r.tools.schemas[call.Tool])
	}
	for _, call := range r.May { // It may well be one that the gate refuses.
		call.Tool = r.tools.nameOf(call.Tool)
		add(&r.may, call, nil)
	}
	for _, call := range r.Never {
		call.Tool = r.tools.nameOf(call.Tool)
		errs = append(errs, r.tools.checkSpelling(call.Tool))
		add(&r.never, call, r.tools.schemas[call.Tool])
	}
	r.results = map[string]json.RawMessage{}
	for _, written := range slices.Sorted(maps.Keys(r.Results)) {
		tool := r.tools.nameOf(written)
		r.results[tool] = r.Results[written]
		if r.CallsByAgent == nil { // otherwise the result may be for another agent's tool
			errs = append(errs, r.tools.check(tool))
		}
	}
	return errs
}

func (r *ready) prepareOutput() error {
	if r.OutputSchema != nil {
		if r.isPlan() {
			return errors.New("output_schema is for an agent; a workflow has its own")
		}
		if err := (&werk.Agent{Model: r.agent.Model, OutputSchema: r.OutputSchema}).Check(); err != nil {
			return err
		}
	}
	if r.Output == nil {
		return nil
	}
	raw := r.OutputSchema
	if r.isPlan() {
		raw = r.suite.Plan.OutputSchema
	} else if raw == nil {
		raw = r.agent.OutputSchema
	}
	if raw == nil && !r.isPlan() {
		return errors.New("output needs a typed answer; give the agent, the suite or the case an output_schema")
	}
	schema, want := r.tools.outputSchema(raw), r.Output
	if object, ok := want.(map[string]any); ok {
		want = withHeadingsResolved(object, schema)
	}
	matches, err := compileMatcher(want, schema)
	if err != nil {
		return fmt.Errorf("output: %w", err)
	}
	r.output = newCheck(want, schema, matches)
	return nil
}

// withOnly returns the agent with exactly these tools, which do nothing.
func withOnly(agent *werk.Agent, definitions []werk.Definition) *werk.Agent {
	only := *agent
	only.Tools, only.Limits.ResultBytes, only.Limits.ToolTokens = nil, -1, -1
	done := func(context.Context, *werk.Call) (werk.Result, error) { return werk.Result{Text: "Done."}, nil }
	for _, d := range definitions {
		only.Tools = append(only.Tools, werk.Tool{Definition: d, Effect: werk.Read, Run: done})
	}
	return &only
}
