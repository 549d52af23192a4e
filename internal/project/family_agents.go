package project

import (
	"context"
	"errors"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/subagents"
)

func loadSubAgents(p *Project) (*LoadedFamily, error) {
	loaded := &LoadedFamily{Tools: func(_ context.Context, grant Grant) ([]werk.Tool, error) {
		var agents []subagents.Agent
		for _, name := range grant.Options {
			file, err := p.AgentFile(name)
			if err != nil {
				return nil, err
			}
			agents = append(agents, subagents.Agent{Name: name, Description: file.Description})
		}
		return []werk.Tool{subagents.Tool(agents...)}, nil
	}}
	var errs []error
	for _, agent := range p.Agents {
		if agent.Callable {
			loaded.Options = append(
				loaded.Options, Option{Name: agent.Name, Description: agent.Description, Access: agent.Access},
			)
		}
		for _, item := range agent.Tools.At("agents").Items() {
			if other, err := p.AgentFile(item.Text()); err == nil && other.Name == agent.Name {
				errs = append(errs, item.Errorf("%s cannot delegate to itself", agent.Name))
			} else if err == nil && !other.Callable {
				errs = append(
					errs,
					item.Errorf(
						"%s lists %s, which is not callable; set callable: true in its file, or take it off this list",
						agent.Name,
						other.Name,
					),
				)
			}
		}
	}
	return loaded, errors.Join(errs...)
}
