package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
)

// A catalogue has the tools that a suite's cases can name.
type catalogue struct {
	schemas map[string]*schema
	writes  map[string]bool
	// short maps a tool's name without its source to its full name, or to "" if several tools have that name.
	short map[string]string
	// delegates says that an agent may start others, whose tools are not known here.
	delegates bool
	outputs   map[string]*schema
}

// catalogueOf lists an agent's tools, and for a workflow those of the agents below it.
func catalogueOf(agent *werk.Agent, below []*werk.Agent) (*catalogue, error) {
	c := &catalogue{
		schemas: map[string]*schema{}, writes: map[string]bool{},
		short: map[string]string{}, outputs: map[string]*schema{},
	}
	agents := []*werk.Agent{agent}
	if agent.Plan != nil {
		agents = append(agents, below...)
	} else {
		definitions, err := agent.Definitions() // with the loop's own
		if err != nil {
			return nil, err
		}
		for _, d := range definitions {
			c.schemas[d.Name] = parseSchema(d.InputSchema)
		}
	}
	c.addTools(agents)
	return c, nil
}

func (c *catalogue) addTools(agents []*werk.Agent) {
	each := func(do func(owner *werk.Agent, tool *werk.Tool)) {
		for _, owner := range agents {
			for i := range owner.Tools {
				if calledAs(owner, &owner.Tools[i]) != "" {
					do(owner, &owner.Tools[i])
				}
			}
		}
	}
	if agents[0].Plan != nil {
		each(func(_ *werk.Agent, tool *werk.Tool) {
			c.alias(tool.Name, tool.QualifiedName())
			c.alias(tool.Family+"."+tool.Name, tool.QualifiedName()) // as a step names a built-in tool
		})
	}
	each(func(owner *werk.Agent, tool *werk.Tool) {
		name := c.nameOf(calledAs(owner, tool))
		c.schemas[name], c.writes[name] = parseSchema(tool.InputSchema), tool.Effect != werk.Read
		c.delegates = c.delegates || owner.Plan == nil && tool.Untimed
	})
}

func (c *catalogue) alias(short, whole string) {
	if other, taken := c.short[short]; taken && other != whole {
		whole = ""
	}
	c.short[short] = whole
}

// calledAs returns the name that a tool has in an agent's calls, or "" if the agent cannot call it.
func calledAs(agent *werk.Agent, tool *werk.Tool) string {
	if agent.Plan != nil {
		return tool.QualifiedName()
	}
	if tool.Internal {
		return ""
	}
	return tool.Name
}

// nameOf returns the same name for a workflow's tool, whether a step, a model or a case has named it.
func (c *catalogue) nameOf(name string) string { return cmp.Or(c.short[name], name) }

func (c *catalogue) check(tool string) error {
	if c.schemas[tool] != nil {
		return nil
	}
	return fmt.Errorf("unknown tool %q%s", tool, nearest.Hint(tool, slices.Collect(maps.Keys(c.schemas))))
}

// checkSpelling is check for a tool that may be a sub-agent's.
func (c *catalogue) checkSpelling(tool string) error {
	if c.delegates {
		return nil
	}
	return c.check(tool)
}

// outputSchema parses each schema once for all cases.
func (c *catalogue) outputSchema(raw json.RawMessage) *schema {
	if raw != nil && c.outputs[string(raw)] == nil {
		c.outputs[string(raw)] = parseSchema(raw)
	}
	return c.outputs[string(raw)]
}
