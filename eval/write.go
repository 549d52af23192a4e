package eval

import (
	"encoding/json"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// writtenCase is a case in the order in which it is written.
type writtenCase struct {
	Name         string                     `json:"name,omitempty"`
	Before       []any                      `json:"before,omitempty"`
	Ask          string                     `json:"ask,omitempty"`
	Mail         string                     `json:"mail,omitempty"`
	Input        json.RawMessage            `json:"input,omitempty"`
	Attachments  []string                   `json:"attachments,omitempty"`
	Tags         []string                   `json:"tags,omitempty"`
	Today        string                     `json:"today,omitempty"`
	Calls        []callFile                 `json:"calls,omitzero"`
	CallsByAgent map[string][]callFile      `json:"calls_by_agent,omitempty"`
	Order        string                     `json:"order,omitempty"`
	May          []Expected                 `json:"may,omitempty"`
	Never        []Expected                 `json:"never,omitempty"`
	Results      map[string]json.RawMessage `json:"results,omitempty"`
	Answer       answerFile                 `json:"answer,omitzero"`
	OutputSchema json.RawMessage            `json:"output_schema,omitempty"`
	Output       any                        `json:"output,omitempty"`
	Ends         Ending                     `json:"ends,omitempty"`
}

// YAML returns the case as it would stand in a suite.
func (c *Case) YAML() string {
	entry := writtenCase{
		Name: c.Name, Ask: c.Ask, Mail: c.Mail, Input: c.Input, Attachments: c.pathsWith(0), Tags: c.Tags,
		CallsByAgent: map[string][]callFile{}, May: c.May, Never: c.Never, Results: c.Results,
		Answer: answerFile(c.Answer), OutputSchema: c.OutputSchema, Output: c.Output, Ends: c.Ends,
	}
	for i, message := range c.Before {
		if paths := c.pathsWith(i + 1); paths != nil {
			entry.Before = append(entry.Before, messageFile{message, paths})
		} else {
			entry.Before = append(entry.Before, message)
		}
	}
	if c.Today.Location() == anyZone {
		entry.Today = c.Today.Format(time.DateOnly)
	} else if !c.Today.IsZero() {
		entry.Today = c.Today.Format(time.RFC3339Nano)
	}
	if !c.AnyCalls {
		entry.Calls = writtenCalls(c.Calls)
	}
	for agent, calls := range c.CallsByAgent {
		entry.CallsByAgent[agent] = writtenCalls(calls)
	}
	if c.Ordered {
		entry.Order = "exact"
	}
	return blockYAML(show(entry))
}

func writtenCalls(calls []Expected) []callFile {
	written := make([]callFile, len(calls))
	for i, call := range calls {
		written[i] = callFile(call)
	}
	return written
}

// blockYAML writes a JSON object as people write YAML: a key a line, and what is short on one line.
func blockYAML(object string) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	root := yamlNode(gjson.Parse(object), false)
	root.Style = 0
	_ = encoder.Encode(root) // The text is read again before it is used.
	return text.String()
}

// maxFlowBytes is the size of the largest list or object, as JSON, that is written on one line.
const maxFlowBytes = 100

func yamlNode(value gjson.Result, areCalls bool) *yaml.Node {
	if value.Type == gjson.String {
		return yamlText(value.Str)
	}
	if value.Type != gjson.JSON {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value.Raw}
	}
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if value.IsObject() {
		node.Kind = yaml.MappingNode
	}
	for key, inner := range value.ForEach {
		if node.Kind == yaml.MappingNode {
			node.Content = append(node.Content, yamlText(key.Str))
		}
		node.Content = append(node.Content, yamlNode(inner, inner.Get("0.tool").Exists()))
	}
	if len(value.Raw) <= maxFlowBytes && !areCalls {
		node.Style = yaml.FlowStyle
	}
	return node
}

// yamlText marks a text for quotes where the encoder would change its white space, or YAML its meaning.
func yamlText(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	isOdd := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	looksLikeNumber := json.Valid([]byte(text))
	if strings.TrimSpace(text) != text || strings.ContainsFunc(text, isOdd) || looksLikeNumber || text == "<<" {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
