package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/werk/werk/internal/yamldoc"
)

type suiteFile struct {
	Agent        string                     `json:"agent"`
	Workflow     string                     `json:"workflow" jsonschema:"In place of an agent"`
	Steps        int                        `json:"steps"`
	Today        day                        `json:"today"`
	Results      map[string]json.RawMessage `json:"results"`
	OutputSchema json.RawMessage            `json:"output_schema" jsonschema:"In place of the agent's"`
	Cases        []yamldoc.Node             `json:"cases"`
}

type caseFile struct {
	Name         string                     `json:"name"`
	Before       []yamldoc.Node             `json:"before"`
	Ask          string                     `json:"ask"`
	Input        json.RawMessage            `json:"input" jsonschema:"A workflow's input, in place of ask"`
	Mail         string                     `json:"mail" jsonschema:"An .eml file, as a workflow's input"`
	Attachments  []string                   `json:"attachments" jsonschema:"Paths from the suite's folder"`
	Tags         []string                   `json:"tags"`
	Calls        []callFile                 `json:"calls"`
	CallsByAgent map[string][]callFile      `json:"calls_by_agent"`
	Order        string                     `json:"order" enum:"any,exact"`
	May          []patternFile              `json:"may" jsonschema:"Calls that are neither needed nor wrong"`
	Never        []patternFile              `json:"never" jsonschema:"Calls that must not be made"`
	Answer       yamldoc.Node               `json:"answer"`
	Output       any                        `json:"output" jsonschema:"The typed answer, or a workflow's output"`
	OutputSchema json.RawMessage            `json:"output_schema" jsonschema:"In place of the agent's"`
	Ends         string                     `json:"ends" enum:"completed,failed,any" jsonschema:"For a workflow"`
	Today        day                        `json:"today"`
	Results      map[string]json.RawMessage `json:"results"`
}

// messageFile is an earlier message that has attachments.
type messageFile struct {
	Ask         string   `json:"ask" werk:"required"`
	Attachments []string `json:"attachments"`
}

type callFile struct {
	Tool   string          `json:"tool" werk:"required"`
	Input  map[string]any  `json:"input,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty" jsonschema:"A fixed failure, in place of a result"`
}

type patternFile struct {
	Tool  string         `json:"tool" werk:"required"`
	Input map[string]any `json:"input"`
}

type answerFile struct {
	Contains    []string `json:"contains,omitempty"`
	NotContains []string `json:"not_contains,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Judge       string   `json:"judge,omitempty"`
}

func parseYAML(path string, data []byte) (*Suite, error) {
	root, err := yamldoc.Parse(path, data)
	if err == nil {
		err = root.CheckWhole()
	}
	if err != nil {
		return nil, err
	}
	var file suiteFile
	if root.IsList() {
		file.Cases = root.Items()
	} else {
		err = root.Decode(&file)
	}
	errs := []error{err}
	subject := root.At("agent")
	if file.Workflow != "" {
		subject = root.At("workflow")
		if file.Agent != "" {
			errs = append(errs, subject.Errorf("a suite is for an agent or for a workflow; leave one out"))
		}
	}
	suite := &Suite{Agent: file.Agent, Workflow: file.Workflow, AgentSource: placeOf(subject), Steps: file.Steps}
	for _, node := range file.Cases {
		c, err := file.readCase(node)
		suite.Cases, errs = append(suite.Cases, c), append(errs, err)
	}
	return suite, errors.Join(errs...)
}

func placeOf(node yamldoc.Node) string { return fmt.Sprintf("%s:%d", node.File(), node.Line()) }

func (s *suiteFile) readCase(node yamldoc.Node) (Case, error) {
	file := caseFile{Today: s.Today}
	err := node.Decode(&file)
	var answer answerFile
	if file.Answer.IsMap() {
		err = errors.Join(err, file.Answer.Decode(&answer))
	} else {
		err = errors.Join(err, file.Answer.Decode(&answer.Contains))
	}
	c := Case{
		Name: file.Name, Ask: file.Ask, Input: file.Input, Mail: file.Mail, Tags: file.Tags,
		Calls: expectedCalls(file.Calls), AnyCalls: !node.At("calls").Exists(), Ordered: file.Order == "exact",
		May: patterns(file.May), Never: patterns(file.Never),
		Answer: Answer(answer), Output: file.Output, OutputSchema: file.OutputSchema, Ends: Ending(file.Ends),
		Today: time.Time(file.Today), Results: map[string]json.RawMessage{}, Source: placeOf(node),
	}
	err = errors.Join(err, c.readEarlierMessages(file.Before))
	c.Attachments = append(c.Attachments, attachmentsAt(file.Attachments, 0)...)
	if c.OutputSchema == nil {
		c.OutputSchema = s.OutputSchema
	}
	maps.Copy(c.Results, s.Results)
	maps.Copy(c.Results, file.Results)
	if file.CallsByAgent != nil {
		c.CallsByAgent = map[string][]Expected{}
	}
	for agent, calls := range file.CallsByAgent {
		c.CallsByAgent[agent] = expectedCalls(calls)
	}
	if err != nil {
		return c, err
	}
	return c, c.checkWritten(node)
}

// taskKeys say what a case puts to its agent or workflow. It needs one of them.
var taskKeys = []string{"ask", "input", "mail", "attachments"}

func (c *Case) checkWritten(node yamldoc.Node) error {
	isGiven := func(key string) bool { return node.At(key).Exists() }
	switch {
	case !slices.ContainsFunc(taskKeys, isGiven):
		return node.Errorf("ask is missing; a workflow's case has input in its place")
	case c.AnyCalls && c.CallsByAgent == nil && !c.checksMoreThanCalls():
		return node.Errorf("the case checks nothing; give it calls, an answer or an output, " +
			"or calls: [] if no call is right")
	}
	return nil
}

func (c *Case) readEarlierMessages(nodes []yamldoc.Node) error {
	var errs []error
	for i, node := range nodes {
		var message messageFile
		if node.IsMap() {
			errs = append(errs, node.Decode(&message))
		} else {
			errs = append(errs, node.Decode(&message.Ask))
		}
		c.Before = append(c.Before, message.Ask)
		c.Attachments = append(c.Attachments, attachmentsAt(message.Attachments, i+1)...)
	}
	return errors.Join(errs...)
}

func expectedCalls(calls []callFile) []Expected {
	expected := make([]Expected, len(calls))
	for i, call := range calls {
		expected[i] = Expected(call)
	}
	return expected
}

func patterns(calls []patternFile) (expected []Expected) {
	for _, call := range calls {
		expected = append(expected, Expected{Tool: call.Tool, Input: call.Input})
	}
	return expected
}
