package werk

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/werk/werk/internal/shape"
)

// borrows reports whether the tool carries an agent that works with its caller's tools.
func (t *Tool) borrows() bool {
	return slices.ContainsFunc(t.Agents, func(agent *Agent) bool { return agent.Borrows != nil })
}

// forModel returns the definition that a model gets. One that can write programs also learns the shape of the result.
func (t *Tool) forModel(writesPrograms bool) Definition {
	definition, schema := t.Definition, t.OutputSchema
	for _, name := range t.PlanArguments {
		shorter, err := sjson.DeleteBytes(definition.InputSchema, "properties."+gjson.Escape(name))
		if err == nil {
			definition.InputSchema = shorter
		}
	}
	if !writesPrograms {
		return definition
	}
	if schema == nil && t.inferOutput != nil {
		schema = t.inferOutput()
	}
	if text := shape.OfSchema(schema); text != "" {
		definition.Description = strings.TrimSpace(definition.Description) + "\nGives " + text
	}
	return definition
}

// lend returns a borrower's toolset with the tools of s, deferred ones too. It leaves
// out those that would borrow again.
func (s *toolset) lend(borrower *toolset) *toolset {
	if known, ok := s.loans.Load(borrower); ok {
		return known.(*toolset)
	}
	loan := &toolset{
		agent: borrower.agent, limits: s.limits, location: s.location, redact: s.redact, byName: maps.Clone(s.byName),
	}
	loan.limits.PlanCalls = borrower.limits.PlanCalls
	maps.DeleteFunc(loan.byName, func(name string, tool *Tool) bool {
		onlyForModels := name == readResultName || name == findToolsName
		return onlyForModels || tool.borrows() || !borrower.agent.Borrows(tool)
	})
	maps.Copy(loan.byName, borrower.byName)
	known, _ := s.loans.LoadOrStore(borrower, loan)
	return known.(*toolset)
}

// borrowedTools returns the tools of a run that borrows, from what its parent has now.
func borrowedTools(ctx context.Context, r *run) (*toolset, error) {
	lender, err := currentTools(ctx, r.parent)
	if err != nil {
		return nil, err
	}
	agent := lender.carried(r.callAbove().name, r.Agent)
	if agent == nil || agent.Borrows == nil {
		return nil, fmt.Errorf("%w: %s has been switched off for %s", ErrForbidden, r.Agent, r.parent.Agent)
	}
	own, err := r.session.runner.resolve(ctx, r.Agent, agent, r.user(), nil, true)
	if err != nil {
		return nil, err
	}
	return lender.lend(own), nil
}
