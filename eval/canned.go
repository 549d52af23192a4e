package eval

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk"
)

// caseKey is the context key for the case that a run belongs to.
type caseKey struct{}

// cannedAgents caches the agents whose tools give canned results. Cases that have
// canned results for the same tools share one agent.
type cannedAgents struct{ byKey sync.Map }

type cannedKey struct {
	agent *werk.Agent
	tools string
}

func (e Expected) isCanned() bool { return e.Result != nil || e.Error != "" }

// withCans returns an agent in which each tool that has a canned result in this case only returns it.
func (r *ready) withCans(original *werk.Agent) *werk.Agent {
	var names []string
	for name, result := range r.results {
		if result != nil {
			names = append(names, name)
		}
	}
	for _, want := range r.wants {
		if want.isCanned() {
			names = append(names, want.Tool)
		}
	}
	if names == nil {
		return original
	}
	slices.Sort(names)
	names = slices.Compact(names)
	key := cannedKey{original, strings.Join(names, " ")}
	if known, ok := r.cans.byKey.Load(key); ok {
		return known.(*werk.Agent)
	}
	agent := *original
	agent.Tools = slices.Clone(agent.Tools)
	for i, tool := range agent.Tools {
		if name := r.tools.nameOf(calledAs(original, &tool)); slices.Contains(names, name) {
			agent.Tools[i] = cannedTool(name, tool)
		}
	}
	known, _ := r.cans.byKey.LoadOrStore(key, &agent)
	return known.(*werk.Agent)
}

func cannedTool(name string, tool werk.Tool) werk.Tool {
	return werk.Tool{
		Definition: tool.Definition, OutputSchema: tool.OutputSchema, PlanArguments: tool.PlanArguments,
		Family: tool.Family, Source: tool.Source, Internal: tool.Internal, TakesFiles: tool.TakesFiles,
		Effect: werk.Read,
		Run: func(ctx context.Context, call *werk.Call) (werk.Result, error) {
			return ctx.Value(caseKey{}).(*ready).canned(name, call.Input)
		},
	}
}

func (r *ready) canned(tool string, raw json.RawMessage) (werk.Result, error) {
	input, _ := decode(raw)
	result := r.results[tool]
	fits := func(want expectation) bool { return want.Tool == tool && want.isCanned() && want.faults(input) == nil }
	if at := slices.IndexFunc(r.wants, fits); at >= 0 {
		if r.wants[at].Error != "" {
			return werk.Result{}, errors.New(r.wants[at].Error)
		}
		result = r.wants[at].Result
	}
	if result == nil && r.tools.writes[tool] {
		return werk.Result{Text: "Dry run: nothing was done."}, nil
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
