package workflows

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/internal/yamldoc"
)

// AgentPrefix goes before a workflow's name to give the name of its agent.
const AgentPrefix = "workflow:"

const family = "workflows"

// A Workflow is a checked [Config]. It is safe for concurrent use.
type Workflow struct {
	Env
	Config
	steps     []*step
	all       []*step // at every depth
	output    *expr.Template
	timetable *timetable
	walks     *lru.Cache[string, *walk] // by run
}

// New checks a configuration. With mistakes it returns them all, and a workflow
// that is good only for checking references.
func New(env Env, config Config) (*Workflow, error) {
	env.Location = cmp.Or(env.Location, time.UTC)
	if config.InputSchema == nil {
		config.InputSchema = json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`)
	}
	w, c := &Workflow{Env: env, Config: config}, &compiler{}
	w.walks, _ = lru.New[string, *walk](keptWalks) // fails only for a size of zero
	scope := expr.Scope{Locale: expr.Locale{Language: env.Locale, Zone: env.Location}}.
		With("now", "input").WithObject("user", "id", "email", "teams").WithObject("steps").WithObject("status")
	if properties := gjson.GetBytes(config.InputSchema, "properties"); properties.Exists() {
		scope = scope.WithObject("input", slices.Collect(maps.Keys(properties.Map()))...)
	}
	var end position
	w.steps, end = c.sequence(config.Steps, position{scope: scope}, []any{"steps"})
	w.all, w.output = c.all, c.value(end.scope, config.Output, nil, "output")
	if len(config.Steps) == 0 {
		c.fail(errors.New("a workflow needs at least one step"), nil, "steps")
	}
	for _, s := range w.all {
		s.Model = cmp.Or(s.Model, config.Model)
		if s.Prompt != "" && s.Model == "" {
			c.fail(errors.New("name a model, here or for the whole workflow"), s.path, "prompt")
		}
	}
	schemaErr := w.Tool().Check()
	c.fail(schemaErr, nil, "input_schema")
	c.fail(checkSchema(config.OutputSchema), nil, "output_schema")
	if schedule := config.Schedule; schedule != nil {
		var err error
		w.timetable, err = parseCron(schedule.Cron, env.Location)
		c.fail(err, nil, "schedule", "cron")
		if schemaErr == nil {
			c.fail(w.checkInput(schedule.Input), nil, "schedule", "input")
		}
	}
	return w, errors.Join(c.errs...)
}

// EachStep calls visit for the steps at every depth, and places its errors at
// their step. A prompt's Model is filled in.
func (w *Workflow) EachStep(visit func(Step) error) error {
	var errs []error
	for _, s := range w.all {
		errs = append(errs, yamldoc.Under(visit(s.Step), s.path...))
	}
	return errors.Join(errs...)
}

func (w *Workflow) checkInput(input json.RawMessage) error {
	if len(input) == 0 {
		input = json.RawMessage("{}")
	}
	if err := werk.Validate(w.InputSchema, input); err != nil {
		return fmt.Errorf("%w input for the workflow %s: %w", werk.ErrInvalid, w.Name, err)
	}
	return nil
}

// Task returns the task that runs the workflow, or why it would not take the input.
func (w *Workflow) Task(input json.RawMessage) (werk.Task, error) {
	if err := w.checkInput(input); err != nil {
		return werk.Task{}, err
	}
	// The message titles the thread, and keeps one idempotency key from standing for two inputs.
	var compact bytes.Buffer
	_ = json.Compact(&compact, input)
	message := strings.TrimSpace(w.Name + " " + strings.TrimPrefix(clip.To(compact.String(), 1000), "{}"))
	return werk.Task{Agent: AgentPrefix + w.Name, Message: message, Input: input}, nil
}

func (w *Workflow) withDefaults(input json.RawMessage) json.RawMessage {
	given := toolschema.ParseObject(gjson.ParseBytes(input))
	for name, property := range gjson.GetBytes(w.InputSchema, "properties").ForEach {
		if value := property.Get("default"); value.Exists() && !given.Has(name.Str) {
			given.Set(name.Str, value.Raw)
		}
	}
	return json.RawMessage(given.String())
}

// Resources are what a workflow's steps use.
type Resources struct {
	// Tools holds the tools by the name that steps give. The gate refuses a step
	// whose tool is missing.
	Tools  map[string]werk.Tool
	Models map[string]werk.Model
	// Agents may hold, by name, the agents and workflows that steps run. A loop
	// takes one that is missing to both read and write.
	Agents map[string]*werk.Agent
	// Program makes the tool behind a program step: use programs.Step. Without it such a step is refused.
	Program func(id string, tools []werk.Tool) werk.Tool
	// Withheld lists steps, by ID, that are to be refused.
	Withheld []string
}

// Agent returns the agent that runs the workflow. Start it with [Workflow.Task].
// The runner resolves the agents and workflows that steps name.
func (w *Workflow) Agent(resources Resources) *werk.Agent {
	agent := &werk.Agent{Name: AgentPrefix + w.Name, Location: w.Location, Limits: werk.Limits{Time: time.Hour}}
	bound := binding{tools: map[*step]string{}, oneByOne: map[*step]bool{}}
	granted := map[string]bool{}
	grant := func(tool werk.Tool) {
		if name := tool.QualifiedName(); !granted[name] {
			granted[name] = true
			agent.Tools = append(agent.Tools, tool)
		}
	}
	for _, s := range w.all {
		bound.oneByOne[s] = s.ForEach != nil && resources.oneByOne(s)
		tool, found := resources.Tools[s.Tool]
		if s.Program != "" {
			tool, found = resources.programTool(s)
		} else if s.Tool == "" && s.inner == nil {
			tool, found = childTool(s, resources.Models[s.Model], w.Location), true
		}
		if !found || slices.Contains(resources.Withheld, s.ID) {
			bound.tools[s] = cmp.Or(s.Tool, tool.Name)
			continue
		}
		bound.tools[s] = tool.QualifiedName()
		grant(tool)
		for _, borrowed := range resources.toolsOf(s) {
			grant(borrowed)
		}
	}
	agent.Plan = func(ctx context.Context, progress werk.Progress) (werk.Move, error) {
		return w.plan(ctx, progress, bound)
	}
	return agent
}

// Tool returns workflow_NAME, with which an agent runs the workflow.
func (w *Workflow) Tool() werk.Tool {
	return werk.Tool{
		Definition: werk.Definition{
			Name: toolschema.LegalName("workflow_" + w.Name), Description: w.Description,
			InputSchema: w.InputSchema, InputExamples: w.InputExamples,
		},
		Effect: werk.Read, Family: family, Untimed: true,
		Public: true, Trusted: true, // the workflow's calls count for themselves
		OutputSchema: w.OutputSchema, Run: runWorkflow(w.Name),
	}
}
