package workflows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk/internal/yamldoc"
)

// CheckCycles returns, for each workflow that would come to run itself, how.
func CheckCycles(all ...*Workflow) map[string]error {
	byName := map[string]*Workflow{}
	for _, w := range all {
		byName[w.Name] = w
	}
	cycles := map[string]error{}
	for _, w := range all {
		seen := map[string]bool{}
		cycles[w.Name] = w.EachStep(func(s Step) error {
			cycle := findCycle([]string{w.Name, s.Workflow}, byName, seen)
			if cycle == nil {
				return nil
			}
			return yamldoc.Under(fmt.Errorf("the workflows form a cycle: %s", strings.Join(cycle, " > ")), "workflow")
		})
	}
	return cycles
}

// findCycle extends a chain of workflows until it is back at its first, or returns nil.
func findCycle(chain []string, byName map[string]*Workflow, seen map[string]bool) []string {
	name := chain[len(chain)-1]
	if name == chain[0] {
		return chain
	}
	if seen[name] || byName[name] == nil {
		return nil
	}
	seen[name] = true
	for _, s := range byName[name].all {
		if cycle := findCycle(append(slices.Clip(chain), s.Workflow), byName, seen); cycle != nil {
			return cycle
		}
	}
	return nil
}
