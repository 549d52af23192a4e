package cli

import (
	"context"
	"fmt"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/personal"
	"github.com/werk/werk/tools/workflows"
)

// checkPersonalAccounts warns of what would show only on a second node, or in a run that nobody watches.
func (s *session) checkPersonalAccounts(ctx context.Context) (checks []project.Check) {
	warn := func(name, format string, args ...any) {
		checks = append(checks, project.Check{Name: name, Detail: fmt.Sprintf(format, args...), Absent: true})
	}
	p := s.app.Project()
	if p.KeyIsOnlyHere() {
		const text = "their key is only in .werk/connections.key; give it to every node as %s"
		warn("personal accounts", text, personal.KeyVariable)
	}
	for _, name := range p.Workflows.Names() {
		for _, as := range unattendedUsers(p, name) {
			user, missing := s.unconnected(ctx, workflows.AgentPrefix+name, as)
			for _, system := range missing {
				warn("workflow "+name, "it runs by itself as %s, who has not connected an account for %s", user, system)
			}
		}
	}
	return checks
}

// unattendedUsers returns the values of as in a workflow's schedule and trigger.
func unattendedUsers(p *project.Project, workflow string) (users []string) {
	w, err := p.Workflows.Get(workflow, project.Operator)
	if err == nil && w.Schedule != nil {
		users = append(users, w.Schedule.As)
	}
	if trigger := p.Workflows.Trigger(workflow); trigger != nil {
		users = append(users, trigger.As)
	}
	return users
}

// unconnected names the systems at which a user lacks an account for an agent.
// It ignores errors, since other checks report them.
func (s *session) unconnected(ctx context.Context, agentName, as string) (id string, systems []string) {
	user, err := s.app.User(ctx, as)
	if err != nil {
		return "", nil
	}
	agent, err := s.app.Agent(ctx, agentName, user)
	if err != nil {
		return "", nil
	}
	systems, _ = s.app.Project().Unconnected(ctx, agent.Tools, user)
	return user.ID, systems
}
