package eval

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
)

// ErrSuite is wrapped by the error for a suite that does not fit the agent.
var ErrSuite = errors.New("the suite does not fit the agent")

// ready is a case that has been checked against the agent that will run it.
type ready struct {
	*Case
	agent    *werk.Agent
	wants    []expectation
	scored   bool // whether the calls count
	cutShort bool // whether the suite ends the run before its answer
	pattern  *regexp.Regexp
}

// Check reports, without spending a token, every case that the agent could
// never pass: one that names an unknown tool or parameter, or expects
// arguments that break the schema. Run makes the same check first.
func (s *Suite) Check(agent *werk.Agent) error {
	_, err := s.prepare(agent)
	return err
}

func (s *Suite) prepare(agent *werk.Agent) ([]ready, error) {
	base := *agent
	if s.Steps > 0 {
		base.Limits.Steps = s.Steps
	}
	schemas, err := schemasOf(&base)
	if err != nil {
		return nil, err
	}
	cases, canned := make([]ready, len(s.Cases)), cannedAgents{}
	var errs []error
	for i := range s.Cases {
		c := &s.Cases[i]
		cases[i] = ready{Case: c, agent: &base, cutShort: s.Steps > 0}
		for _, err := range cases[i].prepare(schemas) {
			place := c.Source
			if place == "" {
				place = fmt.Sprintf("case %d", i+1)
			}
			errs = append(errs, fmt.Errorf("%s: %w", place, err))
		}
		cases[i].agent = canned.of(&cases[i])
	}
	if errs != nil {
		return nil, fmt.Errorf("%w %s:\n%w", ErrSuite, agent.Name, errors.Join(errs...))
	}
	return cases, nil
}

// schemasOf returns the schema of each tool that the agent's model can call.
func schemasOf(agent *werk.Agent) (map[string]*schema, error) {
	definitions, err := agent.Definitions()
	for _, tool := range agent.Tools { // the deferred ones too
		if !tool.Internal {
			definitions = append(definitions, tool.Definition)
		}
	}
	schemas := map[string]*schema{}
	for _, d := range definitions {
		schemas[d.Name] = parseSchema(d.InputSchema)
	}
	return schemas, err
}

func (r *ready) prepare(schemas map[string]*schema) (errs []error) {
	if strings.TrimSpace(r.Ask) == "" {
		errs = append(errs, errors.New("the question is empty"))
	}
	var err error
	if r.Tools != nil {
		r.agent = withOnly(r.agent, r.Tools)
		schemas, err = schemasOf(r.agent)
		if err != nil {
			return append(errs, err)
		}
	}
	unknown := func(tool string) bool {
		if schemas[tool] == nil {
			errs = append(errs, fmt.Errorf("unknown tool %q%s", tool, nearest.Hint(tool, slices.Collect(maps.Keys(schemas)))))
		}
		return schemas[tool] == nil
	}
	_, own := r.CallsByAgent[r.agent.Name]
	r.scored = own || !r.AnyCalls
	if !r.scored && r.Answer.isZero() {
		errs = append(errs, errors.New("the case has no calls for this agent, and no answer"))
	}
	for _, call := range r.callsFor(r.agent.Name) {
		if unknown(call.Tool) {
			continue
		}
		call.Input = withHeadingsResolved(call.Input, schemas[call.Tool])
		want := expectation{Expected: call, closed: r.bfcl}
		if !r.bfcl {
			want.schema = schemas[call.Tool]
		}
		want.fields, err = compileFields(call.Input, want.schema)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", call.Tool, err))
		}
		r.wants = append(r.wants, want)
	}
	if r.CallsByAgent == nil { // otherwise the result may be for another agent's tool
		for _, tool := range slices.Sorted(maps.Keys(r.Results)) {
			unknown(tool)
		}
	}
	if r.Answer.Pattern != "" {
		r.pattern, err = regexp.Compile(norm.NFC.String(r.Answer.Pattern))
		if err != nil {
			errs = append(errs, fmt.Errorf("answer: %w", err))
		}
	}
	return errs
}

// withOnly returns the agent with exactly these tools, which do nothing.
func withOnly(agent *werk.Agent, definitions []werk.Definition) *werk.Agent {
	only := *agent
	only.Tools, only.Limits.ResultBytes, only.Limits.ToolTokens = nil, -1, -1
	for _, d := range definitions {
		only.Tools = append(only.Tools, werk.Tool{Definition: d, Effect: werk.Read, Run: func(context.Context, *werk.Call) (werk.Result, error) {
			return werk.Result{Text: "Done."}, nil
		}})
	}
	return &only
}

// caseKey is the context key for the case that a run belongs to.
type caseKey struct{}

// cannedAgents holds the agents whose tools give canned results, so that cases
// which can the same tools share one.
type cannedAgents map[cannedKey]*werk.Agent

type cannedKey struct {
	agent *werk.Agent
	tools string
}

// of returns a case's agent, in which each tool that has a canned result only returns it.
func (known cannedAgents) of(r *ready) *werk.Agent {
	var names []string
	for name, result := range r.Results {
		if result != nil {
			names = append(names, name)
		}
	}
	for _, want := range r.wants {
		if want.Result != nil {
			names = append(names, want.Tool)
		}
	}
	if names == nil {
		return r.agent
	}
	slices.Sort(names)
	key := cannedKey{r.agent, strings.Join(slices.Compact(slices.Clone(names)), " ")}
	if known[key] != nil {
		return known[key]
	}
	agent := *r.agent
	agent.Tools = slices.Clone(agent.Tools)
	for i, tool := range agent.Tools {
		if !tool.Internal && slices.Contains(names, tool.Name) {
			agent.Tools[i] = werk.Tool{Definition: tool.Definition, Family: tool.Family, Source: tool.Source, Effect: werk.Read,
				Run: func(ctx context.Context, call *werk.Call) (werk.Result, error) {
					return ctx.Value(caseKey{}).(*ready).canned(tool.Name, call.Input)
				}}
		}
	}
	known[key] = &agent
	return &agent
}

func (r *ready) canned(tool string, raw json.RawMessage) (werk.Result, error) {
	input, _ := decode(raw)
	result := r.Results[tool]
	if at := slices.IndexFunc(r.wants, func(w expectation) bool { return w.Tool == tool && w.Result != nil && w.faults(input) == nil }); at >= 0 {
		result = r.wants[at].Result
	}
	if result == nil {
		return werk.Result{}, errors.New("nothing was found for these arguments")
	}
	var text string
	if json.Unmarshal(result, &text) == nil {
		return werk.Result{Text: text}, nil
	}
	return werk.Result{Value: result}, nil
}

// fingerprint changes with all that a sample depends on.
func fingerprint(agent *werk.Agent, suite *Suite, options Options) string {
	h := sha256.New()
	e := json.NewEncoder(h)
	write := func(values ...any) { _ = e.Encode(values) } // a hash takes every write
	write(agent.Name, agent.Model.Info().Name, agent.Instructions, agent.Limits, suite.Steps, options.User)
	if options.Grader != nil {
		write(options.Grader.Info().Name)
	}
	for _, tool := range agent.Tools {
		write(tool.Definition, tool.Effect, tool.Internal)
	}
	for _, c := range suite.Cases {
		calls := c.callsFor(agent.Name)
		write(c.Before, c.Ask, calls, c.AnyCalls, c.Ordered, c.Answer, c.Today, c.Results, c.Tools)
		for _, call := range calls {
			write(call.Result)
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}
