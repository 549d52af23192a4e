package ops

import (
	"slices"

	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/project"
)

// acceptAnyQuery lets a model write other free queries than the run's, and more or fewer of them.
// Many queries are right, so only the answer can tell. A query with a fixed outcome keeps that.
func (d *CaseDraft) acceptAnyQuery(p *project.Project) {
	free := p.FreeQueries()
	var calls []eval.Expected
	var queried []string
	for _, call := range d.Calls {
		if !slices.Contains(free, call.Tool) {
			calls = append(calls, call)
			continue
		}
		isFirst := !slices.Contains(queried, call.Tool)
		if isFirst {
			queried = append(queried, call.Tool)
		}
		if isFirst || call.Result != nil || call.Error != "" {
			call.Input = nil
			calls = append(calls, call)
		}
	}
	if queried == nil {
		return
	}
	d.Calls = calls
	d.May = slices.DeleteFunc(d.May, func(call eval.Expected) bool { return slices.Contains(queried, call.Tool) })
	for _, tool := range queried {
		d.May = append(d.May, eval.Expected{Tool: tool})
	}
	checksArguments := func(call eval.Expected) bool { return len(call.Input) > 0 }
	d.NeedsAnswer = d.Output == nil && !slices.ContainsFunc(calls, checksArguments)
}
