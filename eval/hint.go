package eval

import (
	"fmt"
	"slices"
	"strings"
)

// minCasesForHint keeps a handful of cases from speaking for a whole agent.
const minCasesForHint = 5

// hint returns advice if the runs show that a prompt or a workflow would do in place of an agent. Most cases must
// have passed, since a model that merely fails to use its tools shows no such thing.
func (r *Result) hint(definitionTokens int) string {
	var path []string
	cases, samples, steps := 0, 0, 0
	for _, c := range r.Cases {
		cases += min(1, c.scored())
		for _, s := range c.Samples {
			if s.Status == Errored {
				continue
			}
			var tools []string
			for _, call := range s.Calls {
				tools = append(tools, call.Tool)
			}
			if samples > 0 && !slices.Equal(path, tools) {
				return ""
			}
			path, samples, steps = tools, samples+1, steps+s.Steps
		}
	}
	if cases < minCasesForHint || r.Score < 0.8 || definitionTokens == 0 {
		return ""
	}
	perRun := totalTokens(r.Usage) / samples
	if len(path) == 0 {
		const text = "No run used a tool, so a single prompt will do. " +
			"Without the definitions, each request is about %d tokens shorter; a run now takes %d."
		return fmt.Sprintf(text, definitionTokens, perRun)
	}
	stepsPerRun := float64(steps) / float64(samples)
	saved := min(perRun, int(stepsPerRun*float64(definitionTokens)))
	const text = "Every run called %s, so a fixed workflow will do. " +
		"Given its input, it needs at most one model request, to word the reply, where a run now makes %.1f. " +
		"That saves at least %d of %d tokens a run."
	return fmt.Sprintf(text, strings.Join(path, ", then "), stepsPerRun, saved, perRun)
}
