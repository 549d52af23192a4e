// Package eval measures how well a model uses an agent's tools. A Suite lists
// questions with their right calls; Run scores an agent on it with the real
// loop, always as a dry run; Compare tests whether one Result is better than
// another; Tune proposes edits to definitions and keeps those that help.
package eval

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
)

// Suite is a fixed set of questions with their right calls.
type Suite struct {
	Name string
	// Agent names the agent of a project that the suite is for. Run does not read it.
	Agent string
	// Workflow names a workflow in place of an agent. Run does not read it either.
	Workflow string
	// AgentSource is the file and line that name Agent or Workflow, for messages.
	AgentSource string
	// Dir is the folder at which the paths of attachments start. They may not
	// lead out of Root, or out of Dir if that is empty.
	Dir, Root string
	// Plan holds what is known about a workflow beyond its werk.Agent. All of its fields are optional.
	Plan PlanInfo
	// Steps ends each run after this many model requests and scores the calls
	// made so far. Zero lets each run finish.
	Steps int
	Cases []Case
}

// PlanInfo describes the workflow that a suite is run on.
type PlanInfo struct {
	// Origin is that of the workflow's trigger. With werk.FromMail, an input
	// without "files" gets the names of the case's attachments there.
	Origin werk.Origin
	// The cases are checked against these schemas before they run.
	InputSchema, OutputSchema json.RawMessage
	// Agents are the agents and workflows that its steps start, at any depth. Cases may expect their calls.
	Agents []*werk.Agent
	// Version changes with the workflow's steps, so that no eval is resumed across a change.
	Version string
}

// Case is one question, or one input of a workflow. It passes when the calls are
// exactly the expected ones, the reply passes Answer and the value matches Output.
type Case struct {
	// Name identifies the case when results are compared. Empty means the question with its attachments.
	Name string
	// Before holds earlier messages of the user in the same thread. They are
	// run first, and their calls are not scored.
	Before []string
	Ask    string
	// Input is a workflow's, in place of Ask.
	Input json.RawMessage
	// Mail is the path of a saved mail, which gives a workflow its input and files
	// as a trigger would. The keys of Input take the place of the mail's.
	Mail        string
	Attachments []Attachment
	Tags        []string
	// Calls are the right calls; none means that no call is right.
	Calls []Expected
	// CallsByAgent replaces Calls for the agents that it names.
	CallsByAgent map[string][]Expected
	// AnyCalls leaves the calls unscored, so that only Answer counts.
	AnyCalls bool
	// Ordered requires the calls in the order given.
	Ordered bool
	// May holds calls that are neither needed nor wrong, such as a first try that is
	// refused. The tool AnyOther stands for all that Calls does not name.
	May []Expected
	// Never holds calls that must not be made, by the agent or by any that it starts.
	Never  []Expected
	Answer Answer
	// Output is the typed answer, or a workflow's output. It is matched like an argument. Nil accepts any.
	Output any
	// OutputSchema takes the place of the agent's.
	OutputSchema json.RawMessage
	// Ends says how a workflow must end.
	// Empty means Completes if the case has Calls or Output, and otherwise EndsAnyhow.
	Ends Ending
	// Today fixes the date that the model and the tools see. Zero means now.
	Today time.Time
	// Results holds canned results by tool. Such a tool does not run.
	Results map[string]json.RawMessage
	// Tools replaces the agent's tools for this case, by tools that do nothing.
	Tools []werk.Definition
	// Source is the file and line, for messages.
	Source string

	bfcl bool // score by the rules of BFCL
}

// AnyOther is a tool name for Case.May. It stands for every tool that the case does not expect.
const AnyOther = "*"

// An Ending is how a workflow's run must end.
type Ending string

// The endings.
const (
	Completes  Ending = "completed"
	Fails      Ending = "failed"
	EndsAnyhow Ending = "any"
)

// Expected is a right call.
type Expected struct {
	Tool string `json:"tool"`
	// Input names the arguments that must match; others are free. A value is a
	// literal, or an object with one of these keys: one_of, pattern, absent,
	// any_order, equals.
	Input map[string]any `json:"input,omitempty"`
	// Result is the canned result of a call that matches. With Error, such a call fails.
	Result json.RawMessage `json:"-"`
	Error  string          `json:"-"`
}

func (e Expected) String() string {
	if len(e.Input) == 0 {
		return e.Tool
	}
	return e.Tool + " " + show(e.Input)
}

// Answer checks the model's last reply. Its zero value accepts any.
type Answer struct {
	// Contains and NotContains ignore letter case.
	Contains    []string
	NotContains []string
	Pattern     string
	// Judge is a statement about the reply that a grader model must confirm.
	Judge string
}

func (a Answer) isZero() bool {
	return len(a.Contains)+len(a.NotContains) == 0 && a.Pattern == "" && a.Judge == ""
}

func (c *Case) callsFor(agent string) []Expected {
	if calls, ok := c.CallsByAgent[agent]; ok {
		return calls
	}
	return c.Calls
}

// question is what a case asks, or what it gives a workflow.
func (c *Case) question() string {
	if c.Mail == "" && c.Input == nil {
		return c.Ask
	}
	return strings.TrimSpace(c.Mail + " " + string(c.Input))
}

func (c *Case) checksMoreThanCalls() bool {
	return !c.Answer.isZero() || c.Output != nil || len(c.Never) > 0 || c.Ends == Completes || c.Ends == Fails
}

// names gives each case a name of its own.
func (s *Suite) names() []string {
	names := make([]string, len(s.Cases))
	seen := map[string]int{}
	for i, c := range s.Cases {
		name := c.Name
		if name == "" {
			name = c.question()
			if paths := c.pathsWith(0); paths != nil {
				name = strings.TrimSpace(name + " [" + strings.Join(paths, ", ") + "]")
			}
		}
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, seen[name])
		}
		names[i] = name
	}
	return names
}

// with returns the suite with only the cases at the given positions, under their full-suite names.
func (s *Suite) with(positions []int) *Suite {
	part, names := *s, s.names()
	part.Cases = make([]Case, len(positions))
	for i, at := range positions {
		part.Cases[i] = s.Cases[at]
		part.Cases[i].Name = names[at]
	}
	return &part
}

// Sample returns the suite with n of its cases, evenly spaced: the same ones every time.
func (s *Suite) Sample(n int) *Suite {
	if n <= 0 || n >= len(s.Cases) {
		return s
	}
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i * len(s.Cases) / n
	}
	return s.with(positions)
}
