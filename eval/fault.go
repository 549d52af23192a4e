package eval

import "strings"

// Class is a kind of failure.
type Class string

// The classes of failure.
const (
	WrongTool   Class = "wrong_tool"
	ExtraCall   Class = "extra_call"
	MissingCall Class = "missing_call"
	WrongOrder  Class = "wrong_order"
	WrongFormat Class = "wrong_format" // or wrong type
	WrongValue  Class = "wrong_value"
	WrongAnswer Class = "wrong_answer"
	NoEnd       Class = "no_end" // the run hit a limit

	WrongOutput   Class = "wrong_output"
	ForbiddenCall Class = "forbidden_call"
	FailedRun     Class = "failed_run" // a workflow did not end as its case says
)

// Label is the class in words.
func (c Class) Label() string {
	if c == WrongFormat {
		return "wrong type or format"
	}
	return strings.ReplaceAll(string(c), "_", " ")
}

// Fault is one reason why a sample failed.
type Fault struct {
	Class Class `json:"class"`
	// Tool and Parameter name the definition at fault.
	Tool      string `json:"tool,omitempty"`
	Parameter string `json:"parameter,omitempty"`
	// Called is the tool that was taken in place of Tool.
	Called string `json:"called,omitempty"`
	// Subject stands for what Parameter should hold. Parameters that hold the same thing have the same one.
	Subject string `json:"subject,omitempty"`
	// Omitted says that Parameter was left out.
	Omitted bool   `json:"omitted,omitempty"`
	Detail  string `json:"detail"`
	// Change names the part to change.
	Change string `json:"change"`
}

func newFault(class Class, tool, parameter, detail string) Fault {
	f := Fault{Class: class, Tool: tool, Parameter: parameter, Detail: detail}
	switch {
	case tool == "":
		f.Change = "the agent's instructions"
	case parameter == "":
		f.Change = "the description of " + tool
	case class == WrongFormat:
		f.Change = "the schema and examples of " + tool + "." + parameter
	default:
		f.Change = "the description of " + tool + "." + parameter
	}
	return f
}
