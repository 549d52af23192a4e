package ops

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamledit"
	"github.com/werk/werk/tools/workflows"
)

// agentOf returns the name of the agent that a suite is for, which may be a workflow's.
func agentOf(suite *eval.Suite) string {
	if suite.Workflow != "" {
		return workflows.AgentPrefix + suite.Workflow
	}
	return suite.Agent
}

func subjectOf(agent string) eval.Subject {
	if name, ok := strings.CutPrefix(agent, workflows.AgentPrefix); ok {
		return eval.Subject{Workflow: name}
	}
	return eval.Subject{Agent: agent}
}

// placed completes a suite with what only the project knows: the folder that its paths must stay
// in, and for a workflow, its trigger and the agents that it starts.
func placed(ctx context.Context, p *project.Project, suite *eval.Suite, agent *werk.Agent, user werk.User) *eval.Suite {
	s := *suite
	root, rootErr := filepath.Abs(p.Dir)
	dir, dirErr := filepath.Abs(s.Dir)
	relative, err := filepath.Rel(root, dir)
	if rootErr == nil && dirErr == nil && err == nil && filepath.IsLocal(relative) {
		s.Root = root
	}
	name := subjectOf(agent.Name).Workflow
	w, err := p.Workflows.Get(name, user)
	if name == "" || err != nil {
		return &s
	}
	s.Plan = eval.PlanInfo{InputSchema: w.InputSchema, OutputSchema: w.OutputSchema}
	if trigger := p.Workflows.Trigger(name); trigger != nil {
		s.Plan.Origin = trigger.Origin()
	}
	var configs []workflows.Config
	seen := map[string]bool{}
	var visit func(w *workflows.Workflow)
	visit = func(w *workflows.Workflow) {
		configs = append(configs, w.Config)
		_ = w.EachStep(func(step workflows.Step) error {
			child := agentOf(&eval.Suite{Agent: step.Agent, Workflow: step.Workflow})
			if child == "" || seen[child] {
				return nil
			}
			seen[child] = true
			// An agent that cannot be loaded fails its step, as it would in a real run.
			if other, err := p.Agent(ctx, child, user); err == nil {
				s.Plan.Agents = append(s.Plan.Agents, other)
			}
			if inner, err := p.Workflows.Get(step.Workflow, user); err == nil {
				visit(inner)
			}
			return nil
		})
	}
	visit(w)
	encoded, _ := json.Marshal(configs) // They were read from YAML.
	s.Plan.Version = yamledit.VersionOf(encoded)
	return &s
}

// modelProblem returns why a model that every case needs cannot be used. A problem with the model
// of a workflow's step shows later, in the cases that reach that step.
func (e *Eval) modelProblem() error {
	if e.Agent.Plan != nil {
		return nil
	}
	return project.ModelProblem(e.Agent)
}
