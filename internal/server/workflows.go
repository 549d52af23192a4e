package server

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/workflows"
)

type workflowView struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Schedule    *scheduleView   `json:"schedule,omitempty"`
	Steps       []stepView      `json:"steps"`
}

type scheduleView struct {
	Cron string    `json:"cron"`
	As   string    `json:"as"`
	Next time.Time `json:"next"`
}

type stepView struct {
	ID         string      `json:"id"`
	Kind       string      `json:"kind" enum:"tool,prompt,agent,workflow,program,steps"`
	Target     string      `json:"target,omitempty" doc:"The tool, agent or workflow, or the prompt or program"`
	Effect     werk.Effect `json:"effect,omitempty" doc:"Of an integration's tool"`
	If         string      `json:"if,omitempty"`
	ForEach    string      `json:"for_each,omitempty"`
	OnError    string      `json:"on_error" enum:"stop,continue"`
	Steps      []stepView  `json:"steps,omitempty"`
	ErrorSteps []stepView  `json:"error_steps,omitempty"`
}

func (s *Server) listWorkflows(ctx context.Context, _ *None) (views []workflowView, _ error) {
	p := s.Folder.Project()
	for _, name := range p.Workflows.Names() {
		w, err := p.Workflows.Get(name, Caller(ctx).User())
		if err != nil {
			continue
		}
		view := workflowView{
			Name:        name,
			Description: w.Description,
			InputSchema: w.InputSchema,
			Steps:       stepViews(p, w.Steps),
		}
		if schedule := w.Schedule; schedule != nil {
			view.Schedule = &scheduleView{schedule.Cron, cmp.Or(schedule.As, project.Operator.ID), w.Next(time.Now())}
		}
		views = append(views, view)
	}
	return views, nil
}

func stepViews(p *project.Project, steps []workflows.Step) (views []stepView) {
	for _, step := range steps {
		view := stepView{
			ID: step.ID, If: step.If, ForEach: gjson.ParseBytes(step.ForEach).String(), OnError: "continue",
			Steps: stepViews(p, step.Steps), ErrorSteps: stepViews(p, step.ErrorSteps),
		}
		view.Kind, view.Target = step.Kind()
		if step.Stops() {
			view.OnError = "stop"
		}
		if tool, ok := p.Integrations.Declared(step.Tool); ok {
			view.Effect = cmp.Or(tool.Effect, werk.Write)
		}
		views = append(views, view)
	}
	return views
}

type workflowRunsInput struct {
	Name string `path:"name"`
	Page
}

func (s *Server) listWorkflowRuns(ctx context.Context, in *workflowRunsInput) ([]AuditedRun, error) {
	if _, err := s.Folder.Project().Workflows.Get(in.Name, Caller(ctx).User()); err != nil {
		return nil, err
	}
	return s.visibleRuns(ctx, RunQuery{Agent: workflows.AgentPrefix + in.Name}, RunOrder{}, in.Page)
}

type startWorkflowInput struct {
	Name string `path:"name"`
	Key  string `header:"Idempotency-Key" maxLength:"200"`
	Body struct {
		Input       json.RawMessage `json:"input,omitempty"`
		DryRun      bool            `json:"dry_run,omitempty"`
		Attachments []string        `json:"attachments,omitempty" maxItems:"100" doc:"IDs from POST /uploads"`
	}
}

func (s *Server) startWorkflow(ctx context.Context, in *startWorkflowInput) (werk.Summary, error) {
	user := Caller(ctx).User()
	w, err := s.Folder.Project().Workflows.Get(in.Name, user)
	if err != nil {
		return werk.Summary{}, err
	}
	task, err := w.Task(in.Body.Input)
	if err != nil {
		return werk.Summary{}, err
	}
	task.User, task.Key, task.DryRun = user, in.Key, in.Body.DryRun
	task.Attachments = in.Body.Attachments
	return s.Start(ctx, task)
}
