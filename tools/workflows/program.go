package workflows

import (
	"encoding/json"
	"regexp"
	"slices"
	"sync"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/toolschema"
)

var mentionOfSteps = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bsteps\b(?:\.(\w+))?`) })

// programVariables returns the template of what a program sees. That is stored with its
// call, so the values of steps are left out where the code plainly does not use them.
func programVariables(code string, at position) json.RawMessage {
	var used []string
	for _, mention := range mentionOfSteps().FindAllStringSubmatch(code, -1) {
		used = append(used, mention[1])
	}
	var variables, steps toolschema.Object
	for _, id := range at.earlier {
		if slices.Contains(used, id) || slices.Contains(used, "") {
			steps.Set(id, `"{{ steps.`+id+` }}"`)
		}
	}
	variables.Set("steps", steps.String())
	for _, name := range append([]string{"input", "status", "user"}, at.items...) {
		variables.Set(name, `"{{ `+name+` }}"`)
	}
	return json.RawMessage(variables.String())
}

// toolsOf returns those of a program's tools that the run may use.
func (r Resources) toolsOf(s *step) []werk.Tool {
	var tools []werk.Tool
	for _, name := range s.Tools {
		if tool, found := r.Tools[name]; found {
			tools = append(tools, tool)
		}
	}
	return tools
}

func (r Resources) programTool(s *step) (tool werk.Tool, found bool) {
	if r.Program == nil {
		return werk.Tool{Definition: werk.Definition{Name: "program_" + s.ID}}, false
	}
	return r.Program(s.ID, r.toolsOf(s)), true
}
