// Package tooledit changes what a model is told about a project's tools: descriptions, the
// constraints of parameters, and examples. It cannot reach what a tool does or who approves it.
//
// A draft is a list of edits. [Apply] tries one in memory, and [Changes] turns it into changes to files.
package tooledit

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/subagents"
)

// Wording is the part of a tool that edits address.
type Wording struct {
	Description   string            `json:"description"`
	InputSchema   json.RawMessage   `json:"input_schema"`
	InputExamples []json.RawMessage `json:"input_examples,omitempty"`
	Agents        map[string]string `json:"agents,omitempty" doc:"For delegate: the description of each agent"`
}

// An EditableTool is a tool with what can be changed about it.
type EditableTool struct {
	Name    string  `json:"name"`
	Wording Wording `json:"wording"`
	Added   string  `json:"added,omitempty" doc:"What werk puts after the description"`
	File    string  `json:"file,omitempty" doc:"Where edits are written"`
	Fixed   string  `json:"fixed,omitempty" enum:"built_in,program,delegate,free_query" doc:"Why not all of it can change"`

	tool  werk.Tool
	place project.DefinitionPlace
}

// The values of Fixed.
const (
	builtIn   = "built_in"   // nothing can change
	inProgram = "program"    // likewise
	delegate  = "delegate"   // only the agents' descriptions can
	freeQuery = "free_query" // all but the parameters can
)

// Of tells what can be changed about a tool of one of the project's agents.
func Of(p *project.Project, tool werk.Tool) EditableTool {
	t := EditableTool{
		Name: tool.Name,
		Wording: Wording{
			Description: tool.Description, InputSchema: tool.InputSchema, InputExamples: tool.InputExamples,
		},
		tool: tool,
	}
	place, placed := p.PlaceOf(&tool)
	t.place, t.File = place, place.File
	switch {
	case tool.Family == "agents":
		t.Fixed, t.Wording.Agents = delegate, delegatesOf(p, tool)
	case !placed && tool.Family == "integrations":
		t.Fixed = inProgram
	case !placed:
		t.Fixed = builtIn
	case place.IsFreeQuery():
		t.Fixed, t.Wording.Description = freeQuery, strings.TrimSpace(place.Node.At("description").Text())
		t.Added = strings.TrimSpace(strings.TrimPrefix(tool.Description, t.Wording.Description))
	}
	return t
}

func delegatesOf(p *project.Project, tool werk.Tool) map[string]string {
	descriptions := map[string]string{}
	for _, name := range gjson.GetBytes(tool.InputSchema, "properties.agent.enum").Array() {
		if file, err := p.AgentFile(name.Str); err == nil {
			descriptions[name.Str] = file.Description
		}
	}
	return descriptions
}

// definition returns what the model gets for the wording.
func (t *EditableTool) definition() werk.Definition {
	if t.Fixed == delegate {
		var agents []subagents.Agent
		for name, description := range t.Wording.Agents {
			agents = append(agents, subagents.Agent{Name: name, Description: description})
		}
		return subagents.Tool(agents...).Definition
	}
	description := t.Wording.Description
	if t.Added != "" {
		description = strings.TrimSpace(strings.TrimSpace(description) + " " + t.Added)
	}
	return werk.Definition{
		Name:          t.Name,
		Description:   description,
		InputSchema:   t.Wording.InputSchema,
		InputExamples: t.Wording.InputExamples,
	}
}
