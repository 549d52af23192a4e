// Package workflows runs fixed sequences of steps. A workflow is a [werk.Agent]
// with a plan in place of a model, so its calls pass the same gate, and it waits
// and resumes like any run.
//
// Strings in a configuration may hold {{ }} expressions, which see input, steps,
// status, user and now; in a loop also item and index, and in error_steps, error.
package workflows

import (
	"encoding/json"
	"time"
)

// Env is what a workflow knows of its surroundings.
type Env struct {
	Name     string
	Locale   string         // for money() and date(), such as de; empty means English
	Location *time.Location // nil means UTC
}

// Config declares a workflow.
type Config struct {
	Description   string            `json:"description" jsonschema:"What it does, when to use it, when not, and what it does not return"`
	InputSchema   json.RawMessage   `json:"input_schema" jsonschema:"A JSON Schema; without one the workflow takes no input"`
	InputExamples []json.RawMessage `json:"input_examples"`
	Model         string            `json:"model" jsonschema:"For prompt steps that name none"`
	Steps         []Step            `json:"steps" werk:"required"`
	Output        json.RawMessage   `json:"output" jsonschema:"By default the value of the last step"`
	OutputSchema  json.RawMessage   `json:"output_schema"`
	Schedule      *Schedule         `json:"schedule"`
}

// A Step has exactly one of Tool, Prompt, Agent, Workflow, Program and Steps.
type Step struct {
	ID       string `json:"id" werk:"required" jsonschema:"Later steps see its value as steps.ID"`
	Tool     string `json:"tool" jsonschema:"Such as billing.get_invoice"`
	Prompt   string `json:"prompt" jsonschema:"One request to a model, with no tools"`
	Agent    string `json:"agent"`
	Workflow string `json:"workflow"`
	Program  string `json:"program" jsonschema:"JavaScript that calls tools; it sees input and steps, and returns the value"`
	Steps    []Step `json:"steps"`

	Input        json.RawMessage `json:"input" jsonschema:"For a tool or workflow"`
	Task         string          `json:"task" jsonschema:"For an agent"`
	Tools        []string        `json:"tools" jsonschema:"What a program may call, such as billing.get_invoice"`
	Model        string          `json:"model" jsonschema:"For a prompt"`
	OutputSchema json.RawMessage `json:"output_schema" jsonschema:"Makes a prompt or agent answer in JSON"`

	If      string          `json:"if"`
	ForEach json.RawMessage `json:"for_each" jsonschema:"A list; the step runs for each item"`
	As      string          `json:"as" jsonschema:"The name of the loop's item; item by default"`
	// Together makes a loop's items advance side by side, or if false one after
	// another. By default they advance together unless they both read and write,
	// or the loop stops on an error.
	Together *bool `json:"together" jsonschema:"Whether a loop's items advance side by side; by default unless they both read and write, or on_error is stop"`
	// OnError defaults to continue in a loop, and otherwise to stop.
	OnError    string `json:"on_error" enum:"stop,continue" jsonschema:"What follows if it does not succeed; a loop continues by default, any other step stops"`
	ErrorSteps []Step `json:"error_steps" jsonschema:"Steps that run first if it does not succeed; they see error"`
}

// Kind returns tool, prompt, agent, workflow, program or steps, and what the step names.
func (s Step) Kind() (kind, target string) {
	switch {
	case s.Tool != "":
		return "tool", s.Tool
	case s.Prompt != "":
		return "prompt", s.Prompt
	case s.Agent != "":
		return "agent", s.Agent
	case s.Workflow != "":
		return "workflow", s.Workflow
	case s.Program != "":
		return "program", s.Program
	}
	return "steps", ""
}

// Stops reports whether the step's failure stops the steps around it.
func (s Step) Stops() bool {
	return s.OnError == "stop" || s.OnError == "" && s.ForEach == nil
}
