package ops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/transcript"
	"github.com/werk/werk/tools/programs"
)

// A SavedProgram is the workflow that was made of a program.
type SavedProgram struct {
	File string `json:"file"`
	Text string `json:"text"`
	change.Outcome
}

// Add adds the workflow's file to a change.
func (w SavedProgram) Add(set *change.Set) error { return set.Create(w.File, w.Text) }

// A finishedProgram is one that a model wrote, and that ran to its end.
type finishedProgram struct {
	author *werk.Start
	code   string
	called []string
}

type workflowText struct {
	Description string              `yaml:"description"`
	Access      map[string][]string `yaml:"access,omitempty"`
	Steps       []programStepText   `yaml:"steps"`
}

type programStepText struct {
	ID      string   `yaml:"id"`
	Tools   []string `yaml:"tools,flow,omitempty"`
	Program string   `yaml:"program"`
}

// SaveProgram writes the workflow that [WorkflowOf] makes.
func SaveProgram(
	ctx context.Context, folder *project.Folder, journal werk.Journal, run werk.Run, name, description string,
) (SavedProgram, error) {
	saved, err := WorkflowOf(ctx, folder.Project(), journal, run, name, description)
	if err != nil {
		return saved, err
	}
	saved.Outcome, err = change.Apply(ctx, folder, change.Request{Build: saved.Add})
	return saved, err
}

// WorkflowOf returns workflows/NAME.yaml with the last program that completed in or below
// a run. The workflow is open to the same people as the agent that wrote the program.
func WorkflowOf(
	ctx context.Context, p *project.Project, journal werk.Journal, run werk.Run, name, description string,
) (SavedProgram, error) {
	if err := change.CheckName(name); err != nil {
		return SavedProgram{}, err
	}
	events, err := journal.Events(ctx, run.Thread, 0)
	if err != nil {
		return SavedProgram{}, err
	}
	program, found := lastProgram(events, run.ID)
	if !found {
		return SavedProgram{}, fmt.Errorf("%w run: no program of a model has run to its end in %s",
			werk.ErrInvalid, run.ID)
	}
	text, err := program.asWorkflow(ctx, p, cmp.Or(strings.TrimSpace(description), name))
	return SavedProgram{File: "workflows/" + name + ".yaml", Text: text}, err
}

func lastProgram(events []werk.Event, run string) (last finishedProgram, found bool) {
	var thread transcript.Transcript
	starts := map[string]*werk.Start{}
	for i := range events {
		thread.Add(&events[i])
		if events[i].Start != nil {
			starts[events[i].Run] = events[i].Start
		}
	}
	for e := range transcript.Below(transcript.Of(events), run) {
		start := starts[e.Run]
		if e.End == nil || e.End.Status != werk.Completed || !start.Borrows {
			continue
		}
		call := thread.Run(start.Parent).Call(start.ParentCall)
		if call.Name != programs.Name {
			continue
		}
		last, found = finishedProgram{author: starts[start.Parent], code: gjson.GetBytes(call.Input, "code").Str}, true
		for _, inner := range thread.Run(e.Run).InOrder {
			last.called = append(last.called, inner.Name)
		}
	}
	return last, found
}

func (f finishedProgram) asWorkflow(ctx context.Context, p *project.Project, description string) (string, error) {
	if regexp.MustCompile(`(^|[^.\w])result\s*\(`).MatchString(f.code) {
		return "", fmt.Errorf("%w program: it takes an earlier result of its chat, which a workflow does not have; "+
			"ask for a program that reads its data itself", werk.ErrInvalid)
	}
	agentFile, err := p.AgentFile(f.author.Agent)
	if err != nil {
		return "", err
	}
	tools, err := f.toolReferences(ctx, p)
	if err != nil {
		return "", err
	}
	workflow := workflowText{
		Description: description,
		Steps:       []programStepText{{ID: "program", Tools: tools, Program: strings.TrimSpace(f.code) + "\n"}},
	}
	if access := agentFile.Access; access != nil {
		workflow.Access = map[string][]string{"teams": access.Teams, "users": access.Users}
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(workflow), encoder.Close())
	return text.String(), err
}

// toolReferences names the tools that the program called, and those on the branches that it did not take.
func (f finishedProgram) toolReferences(ctx context.Context, p *project.Project) ([]string, error) {
	agent, err := p.Agent(ctx, f.author.Agent, f.author.User)
	if err != nil {
		return nil, err
	}
	used := slices.Clone(f.called)
	for _, mention := range regexp.MustCompile(`\btools(?:\.|\[["'])([\w-]+)`).FindAllStringSubmatch(f.code, -1) {
		used = append(used, mention[1])
	}
	references := map[string]bool{}
	for _, tool := range agent.Tools {
		if tool.Internal || tool.Name == programs.Name || !slices.Contains(used, tool.Name) {
			continue
		}
		name := tool.Name
		if tool.Family == "mcp" {
			name = strings.TrimPrefix(name, tool.Source+"_")
		}
		reference := cmp.Or(tool.Source, tool.Family) + "." + name
		// In a workflow these would reach every agent or knowledge source, not only those of this agent.
		if tool.Family == "agents" || tool.Family == "knowledge" {
			return nil, fmt.Errorf("%w program: it uses %s, which a workflow cannot keep to this agent's %s; "+
				"write the workflow by hand", werk.ErrInvalid, tool.Name, tool.Family)
		}
		if _, err := p.Tool(ctx, reference, f.author.User); err != nil {
			return nil, fmt.Errorf("%w program: a workflow cannot call %s: %w", werk.ErrInvalid, tool.Name, err)
		}
		references[reference] = true
	}
	return slices.Sorted(maps.Keys(references)), nil
}
