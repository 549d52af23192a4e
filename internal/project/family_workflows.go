package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/programs"
	"github.com/werk/werk/tools/workflows"
)

// WorkflowFile is workflows/NAME.yaml.
type WorkflowFile struct {
	workflows.Config
	Access  *Access  `json:"access"`
	Limits  Limits   `json:"limits"`
	Trigger *Trigger `json:"trigger"`
}

// Workflows holds a project's workflows.
type Workflows struct {
	Files   []File[WorkflowFile]
	project *Project
	byName  map[string]*loadedWorkflow
}

type loadedWorkflow struct {
	*workflows.Workflow
	file File[WorkflowFile]
}

func loadWorkflows(p *Project) (*LoadedFamily, error) {
	set := p.Workflows
	set.project, set.byName = p, map[string]*loadedWorkflow{}
	loaded := &LoadedFamily{Link: set.link, Tools: set.tools, Agent: set.agent, Checks: set.checks}
	var errs []error
	for _, file := range set.Files {
		errs = append(errs, p.loadTrigger(&file))
		w, err := workflows.New(
			workflows.Env{Name: file.Name, Locale: p.Locale.Language, Location: p.Locale.Zone},
			file.Value.Config,
		)
		set.byName[file.Name], errs = &loadedWorkflow{w, file}, append(errs, file.Node.Locate(err))
		loaded.Options = append(
			loaded.Options,
			Option{Name: file.Name, Description: w.Description, Access: file.Value.Access},
		)
	}
	return loaded, errors.Join(errs...)
}

// Names returns the names of all workflows, sorted.
func (s *Workflows) Names() []string { return slices.Sorted(maps.Keys(s.byName)) }

// UseAgent reports whether a step of some workflow gives its task to an agent.
func (s *Workflows) UseAgent(name string) bool {
	for _, w := range s.byName {
		if slices.Contains(s.usedBy(w), switchName{"agents", name}) {
			return true
		}
	}
	return false
}

// Get returns a workflow that user may run. Its error is a werk.ErrNotFound or werk.ErrForbidden.
func (s *Workflows) Get(name string, user werk.User) (*workflows.Workflow, error) {
	w, err := s.allowed(name, user)
	if err != nil {
		return nil, err
	}
	return w.Workflow, nil
}

// Scheduled returns the workflows that have a schedule and that the project allows.
func (s *Workflows) Scheduled() (scheduled []*workflows.Workflow) {
	for _, name := range s.Names() {
		if w := s.byName[name]; w.Schedule != nil && !s.project.Forbidden("workflows", name) {
			scheduled = append(scheduled, w.Workflow)
		}
	}
	return scheduled
}

func (s *Workflows) allowed(name string, user werk.User) (*loadedWorkflow, error) {
	w := s.byName[name]
	switch {
	case w == nil:
		return nil, fmt.Errorf(
			"workflow %q: %w%s",
			name,
			werk.ErrNotFound,
			cmp.Or(nearest.Hint(name, s.Names()), "; "+s.project.Dir+" has no workflows/*.yaml"),
		)
	case s.project.Forbidden("workflows", name):
		return nil, fmt.Errorf("%w: the project forbids the workflow %s", werk.ErrForbidden, name)
	case !w.file.Value.Access.Allows(user):
		return nil, fmt.Errorf("%w: %s may not use the workflow %s", werk.ErrForbidden, user.ID, name)
	}
	return w, nil
}

// link checks what the steps name, without connecting.
func (s *Workflows) link() error {
	var all []*workflows.Workflow
	for _, w := range s.byName {
		all = append(all, w.Workflow)
	}
	var errs []error
	for name, cycle := range workflows.CheckCycles(all...) {
		w := s.byName[name]
		errs = append(errs, w.file.Node.Locate(errors.Join(cycle, w.EachStep(s.checkStep))))
	}
	options := s.project.Family("workflows").Options
	for i := range options {
		options[i].uses = s.usedBy(s.byName[options[i].Name])
	}
	return errors.Join(errs...)
}

func (s *Workflows) usedBy(w *loadedWorkflow) (used []switchName) {
	_ = w.EachStep(func(step workflows.Step) error {
		switch kind, target := step.Kind(); kind {
		case "tool":
			used = append(used, s.project.switchOf(target)...)
		case "program":
			for _, reference := range step.Tools {
				used = append(used, s.project.switchOf(reference)...)
			}
		case "agent", "workflow":
			used = append(used, switchName{kind + "s", target})
		}
		return nil
	})
	return used
}

func (s *Workflows) checkStep(step workflows.Step) (err error) {
	kind, target := step.Kind()
	switch kind {
	case "tool":
		err = s.project.checkStepTool(target)
		if tool, ok := s.project.Integrations.Declared(target); ok {
			return yamldoc.Under(toolschema.CheckArguments(target, tool.InputSchema, step.Input), "input")
		} else if name, ok := strings.CutPrefix(target, "workflow_"); ok && s.byName[name] != nil {
			err = fmt.Errorf("to run another workflow, write workflow: %s", name)
		}
	case "program":
		return eachProgramTool(step, s.project.checkStepTool)
	case "agent":
		_, err = s.project.AgentFile(target)
	case "workflow":
		if other := s.byName[target]; other != nil {
			return yamldoc.Under(toolschema.CheckArguments(target, other.InputSchema, step.Input), "input")
		}
		err = fmt.Errorf("unknown workflow %q%s", target, nearest.Hint(target, s.Names()))
	case "prompt":
		if _, err := s.project.ModelEntry(step.Model); step.Model != "" {
			return yamldoc.Under(err, "model")
		}
	}
	return yamldoc.Under(err, kind)
}

func (s *Workflows) tools(_ context.Context, grant Grant) (tools []werk.Tool, _ error) {
	for _, name := range grant.Options {
		tools = append(tools, s.byName[name].Tool())
	}
	return tools, nil
}

// agent leaves out what the user may not use, so that the gate refuses that step and logs it.
func (s *Workflows) agent(ctx context.Context, agentName string, user werk.User) (*werk.Agent, error) {
	name, ours := strings.CutPrefix(agentName, workflows.AgentPrefix)
	if !ours {
		return nil, nil
	}
	w, err := s.allowed(name, user)
	if err != nil {
		return nil, err
	}
	p := s.project
	resources := workflows.Resources{
		Tools: map[string]werk.Tool{}, Models: map[string]werk.Model{}, Agents: map[string]*werk.Agent{},
	}
	if !p.Forbidden("programs", "") {
		resources.Program = programs.Step
	}
	addTool := func(reference string) error {
		tool, err := p.Tool(ctx, reference, user)
		if err == nil {
			resources.Tools[reference] = tool
		} else if !errors.Is(err, werk.ErrForbidden) {
			return err
		}
		return nil
	}
	addChild := func(name string) {
		// One that cannot be had, or lacks some of its tools now, stays unknown to the loops around it.
		child, err := p.resolveOnce(ctx, name, user)
		if err == nil && len(child.missing)+len(child.conditions) == 0 {
			resources.Agents[name] = child.Agent
		}
	}
	err = w.EachStep(func(step workflows.Step) error {
		switch kind, target := step.Kind(); kind {
		case "tool":
			return addTool(target)
		case "program":
			return eachProgramTool(step, addTool)
		case "prompt":
			// A missing key must show before the first write, and not when the prompt is reached.
			model, err := p.Model(ctx, step.Model)
			resources.Models[step.Model] = model
			return err
		case "agent":
			if p.Forbidden("agents", p.NamesOf(target)[0]) {
				resources.Withheld = append(resources.Withheld, step.ID)
			}
			addChild(target)
		case "workflow":
			addChild(workflows.AgentPrefix + target)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("workflow %s: %w", name, err)
	}
	agent := w.Agent(resources)
	limits := p.Limits(w.file.Value.Limits)
	limits.Time = cmp.Or(limits.Time, agent.Limits.Time)
	agent.Limits = limits
	return agent, nil
}

// checks goes on where link had to stop: at the tools that only a connection shows.
func (s *Workflows) checks(ctx context.Context) (checks []Check) {
	for _, name := range s.Names() {
		w := s.byName[name]
		err := w.EachStep(func(step workflows.Step) error {
			if step.Program != "" {
				return s.project.checkProgram(ctx, step)
			}
			if step.Tool == "" {
				return nil
			}
			tool, err := s.project.Tool(ctx, step.Tool, Operator)
			if err != nil {
				return yamldoc.Under(err, "tool")
			}
			return yamldoc.Under(toolschema.CheckArguments(step.Tool, tool.InputSchema, step.Input), "input")
		})
		check := Check{
			Name:   "workflow " + name,
			Detail: fmt.Sprintf("%d steps", len(w.Steps)),
			Err:    w.file.Node.Locate(err),
		}
		if next := w.Next(time.Now()); !next.IsZero() {
			check.Detail += ", next due " + next.Format("Mon 2006-01-02 15:04 MST")
		}
		if trigger := s.Trigger(name); trigger != nil {
			check.Detail += ", " + trigger.describe(name)
			check.Err = cmp.Or(check.Err, s.project.checkTrigger(ctx, trigger))
		}
		checks = append(checks, check)
	}
	return checks
}

// PromptModels returns the models that the prompt steps of workflows name.
func (p *Project) PromptModels() (names []string) {
	for _, option := range p.Family("workflows").Options {
		w, err := p.Workflows.Get(option.Name, Operator)
		if err != nil {
			continue
		}
		_ = w.EachStep(func(step workflows.Step) error {
			if step.Prompt != "" {
				names = append(names, step.Model)
			}
			return nil
		})
	}
	return names
}
