package werk

import (
	"context"
	"fmt"
)

// user returns the run's user as they were last identified.
func (r *run) user() User { return *r.session.user.Load() }

// resolve looks the agent up again, so that a switch takes effect at once.
func (r *run) resolve(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	tools, err := currentTools(ctx, r)
	if err == nil {
		err = stillGranted(ctx, r)
	}
	if err == nil && tools != r.tools {
		r.session.mu.Lock()
		r.tools = tools
		r.session.mu.Unlock()
	}
	return err
}

func currentTools(ctx context.Context, r *run) (*toolset, error) {
	if r.start.Borrows {
		return borrowedTools(ctx, r)
	}
	agent := carriedAgent(r.callAbove(), r.Agent)
	tools, err := r.session.runner.resolve(ctx, r.Agent, agent, r.user(), r.tools, r.hasModel())
	if err != nil {
		return nil, err
	}
	return tools.afterFallbacks(r.fallbacks), nil
}

// carriedAgent returns the agent of that name which a call's tool brings along, if any.
func carriedAgent(c *callState, name string) *Agent {
	if c == nil {
		return nil
	}
	return c.run.tools.carried(c.name, name)
}

func (s *toolset) carried(toolName, name string) *Agent {
	tool := s.byName[toolName]
	if tool == nil {
		return nil
	}
	for _, agent := range tool.Agents {
		if agent.name() == name {
			return agent
		}
	}
	return nil
}

// stillGranted fails a child run once a call above it could no longer be made.
func stillGranted(ctx context.Context, r *run) error {
	if r.parent == nil {
		return nil
	}
	tools, err := currentTools(ctx, r.parent)
	if err != nil {
		return err
	}
	if tools != r.parent.tools {
		c := r.callAbove()
		tool := tools.byName[c.name]
		if tool == nil || Validate(tool.InputSchema, c.input) != nil {
			return fmt.Errorf("%w: %s has been switched off for %s", ErrForbidden, r.Agent, r.parent.Agent)
		}
	}
	return stillGranted(ctx, r.parent)
}
