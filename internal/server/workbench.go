package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/tooledit"
	"github.com/werk/werk/lint"
)

type workbench struct {
	Tools   []tooledit.EditableTool `json:"tools"`
	Missing []string                `json:"missing,omitempty" doc:"Why the agent lacks some tools now"`
	Problem string                  `json:"problem,omitempty" doc:"Why the agent cannot run"`
}

type toolDraft struct {
	Edits []tooledit.Edit `json:"edits" maxItems:"2000"`
}

type lintDraftInput struct {
	Name string `path:"name"`
	Tool string `query:"tool" doc:"Give only this tool's findings in full"`
	Body toolDraft
}

type keepDraftInput struct {
	Name string `path:"name"`
	ChangeParams
	Body toolDraft
}

type draftLint struct {
	Tools    map[string]toolLint    `json:"tools"`
	Findings []lint.Finding         `json:"findings"`
	Mistakes []tooledit.EditMistake `json:"mistakes" doc:"The edits that cannot be made, and that all else leaves out"`
}

type toolLint struct {
	Errors      int `json:"errors"`
	Warnings    int `json:"warnings"`
	Tokens      int `json:"tokens"`
	AddedTokens int `json:"added_tokens" doc:"By the draft"`
}

// wholeAgent returns an agent with the tools of all its users.
func wholeAgent(ctx context.Context, p *project.Project, name string) (*werk.Agent, error) {
	if _, err := p.AgentFile(name); err != nil {
		return nil, NotFound("agent", name)
	}
	return p.Agent(ctx, name, project.Operator)
}

func (s *Server) getWorkbench(ctx context.Context, in *agentInput) (workbench, error) {
	s.Folder.Refresh(false)
	p := s.Folder.Project()
	agent, err := wholeAgent(ctx, p, in.Name)
	if err != nil {
		return workbench{}, err
	}
	page := workbench{Tools: []tooledit.EditableTool{}}
	for _, tool := range agent.Tools {
		if !tool.Internal {
			page.Tools = append(page.Tools, tooledit.Of(p, tool))
		}
	}
	for _, missing := range p.Missing(ctx, in.Name, project.Operator) {
		page.Missing = append(page.Missing, p.Redact(missing.Cause.Error()))
	}
	if err := cmp.Or(project.ModelProblem(agent), agent.Check()); err != nil {
		page.Problem = p.Redact(err.Error())
	}
	return page, nil
}

// lintDraft is called while a person types. To be quick, it loads no project and makes the edits in memory.
func (s *Server) lintDraft(ctx context.Context, in *lintDraftInput) (draftLint, error) {
	p := s.Folder.Project()
	agent, err := wholeAgent(ctx, p, in.Name)
	if err != nil {
		return draftLint{}, err
	}
	tools, mistakes := tooledit.Apply(p, agent.Tools, in.Body.Edits)
	answer := draftLint{Tools: map[string]toolLint{}, Findings: lint.Check(tools), Mistakes: mistakes}
	for i, tool := range tools {
		if !tool.Internal {
			answer.Tools[tool.Name] = toolLint{
				Tokens: tool.Tokens(), AddedTokens: tool.Tokens() - agent.Tools[i].Tokens(),
			}
		}
	}
	for _, finding := range answer.Findings {
		counts := answer.Tools[finding.Tool]
		if finding.Severity == lint.Error {
			counts.Errors++
		} else {
			counts.Warnings++
		}
		answer.Tools[finding.Tool] = counts
	}
	if in.Tool != "" {
		answer.Findings = slices.DeleteFunc(answer.Findings, func(f lint.Finding) bool { return f.Tool != in.Tool })
	}
	return answer, nil
}

func (s *Server) keepDraft(ctx context.Context, in *keepDraftInput) (change.Outcome, error) {
	build := func(set *change.Set) error { return writeEdits(ctx, set, in.Name, in.Body.Edits) }
	return s.applyChange(ctx, in.ChangeParams, change.Request{Build: build})
}

// writeEdits adds a draft of an agent's tools to a change.
func writeEdits(ctx context.Context, set *change.Set, name string, edits []tooledit.Edit) error {
	p := set.Project()
	agent, err := wholeAgent(ctx, p, name)
	if err != nil {
		return err
	}
	changes, err := tooledit.Changes(p, agent.Tools, edits)
	if mistake, ok := errors.AsType[tooledit.EditMistake](err); ok && mistake.Kind != "refused" {
		return problemf(http.StatusConflict, "conflict", "%v", err)
	} else if err != nil {
		return err
	}
	// Loading does not compile every schema, such as those of a large API or of an MCP server.
	tools, _ := tooledit.Apply(p, agent.Tools, edits)
	for _, tool := range tools {
		edited := slices.ContainsFunc(edits, func(edit tooledit.Edit) bool { return edit.Tool == tool.Name })
		if !edited {
			continue
		}
		if err := tool.Check(); err != nil {
			return problemf(http.StatusUnprocessableEntity, "invalid", "%s: %v", tool.Name, err)
		}
	}
	for file := range changes {
		if err := set.Edit(file, changes[file]...); err != nil {
			return err
		}
	}
	return nil
}
