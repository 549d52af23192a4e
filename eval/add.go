package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/internal/yamledit"
)

// caseText is a case in the order in which it is written.
type caseText struct {
	Name         string                `json:"name,omitempty"`
	Before       []string              `json:"before,omitempty"`
	Ask          string                `json:"ask"`
	Today        string                `json:"today,omitempty"`
	Calls        []Expected            `json:"calls"`
	CallsByAgent map[string][]Expected `json:"calls_by_agent,omitempty"`
}

// AddCase appends the question and the calls of c to a YAML or JSON Lines suite,
// and leaves the rest of the file as it is. A missing file becomes a suite for
// agent. It returns the text that it added.
func AddCase(path, agent string, c Case) (string, error) {
	file, err := yamledit.Read(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	text := file.Text
	suite, err := parseSuite(path, []byte(text))
	if err != nil {
		return "", err
	}
	if suite.Agent != "" && suite.Agent != agent {
		return "", fmt.Errorf("%s is a suite for the agent %s, and this run is of %s", path, suite.Agent, agent)
	}
	if at := slices.IndexFunc(suite.Cases, func(old Case) bool { return old.Ask == c.Ask && slices.Equal(old.Before, c.Before) }); at >= 0 {
		return "", fmt.Errorf("%s: the suite has this question already", suite.Cases[at].Source)
	}
	entry := caseText{Name: c.Name, Before: c.Before, Ask: c.Ask, Calls: append([]Expected{}, c.Calls...), CallsByAgent: c.CallsByAgent}
	if !c.Today.IsZero() {
		entry.Today = c.Today.Format(time.DateOnly)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	var added string
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml":
		if strings.TrimSpace(text) == "" {
			text = "agent: " + agent + "\n"
		}
		if added, err = yamlItem(entry); err != nil {
			return "", err
		}
		text = insertCase(text, added)
	case ".jsonl", ".ndjson":
		added = show(entry) + "\n"
		text += added
	default:
		return "", fmt.Errorf("%s: cases can be added only to a .yaml or .jsonl suite", path)
	}
	if after, err := parseSuite(path, []byte(text)); err != nil || len(after.Cases) != len(suite.Cases)+1 {
		return "", fmt.Errorf("%s: the file's layout leaves no safe place for a case; add it yourself:\n%s", path, added)
	}
	if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return added, file.Save(text)
}

// yamlItem writes a case as an item of a list, with each call on a line of its own.
func yamlItem(entry caseText) (string, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(show([]caseText{entry})), &doc); err != nil {
		return "", err
	}
	var restyle func(n *yaml.Node, inCall bool)
	restyle = func(n *yaml.Node, inCall bool) {
		inCall = inCall || n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Value == "tool"
		if !inCall || n.Kind == yaml.ScalarNode {
			n.Style = 0
		}
		for _, child := range n.Content {
			restyle(child, inCall)
		}
	}
	restyle(&doc, false)
	var b strings.Builder
	e := yaml.NewEncoder(&b)
	e.SetIndent(2)
	err := e.Encode(&doc)
	return b.String(), err
}

// insertCase puts item at the end of the cases, indented like them.
func insertCase(text, item string) string {
	root, _ := yamldoc.Parse("", []byte(text)) // it was parsed before
	lines := strings.SplitAfter(text, "\n")
	cases, end, indent := root, len(lines), "  "
	if !root.IsList() {
		cases = yamldoc.Node{}
		for key, value := range root.Entries() {
			if key == "cases" {
				cases = value
			} else if cases.Line() > 0 {
				end = min(end, value.Line()-1)
			}
		}
	}
	if items := cases.Items(); len(items) > 0 {
		line := lines[items[0].Line()-1]
		indent = line[:len(line)-len(strings.TrimLeft(line, " "))]
	} else if cases.Line() > 0 {
		lines[cases.Line()-1] = "cases:\n"
	} else {
		lines, end = append(lines, "cases:\n"), end+1
	}
	var indented []string
	for line := range strings.Lines(item) {
		indented = append(indented, indent+line)
	}
	return strings.Join(slices.Insert(lines, end, indented...), "")
}

// literalInput turns the arguments of a call into an expectation of just those.
func literalInput(raw json.RawMessage) map[string]any {
	value, _ := decode(raw)
	arguments, _ := value.(map[string]any)
	for name, argument := range arguments {
		if holdsOperator(argument) {
			arguments[name] = map[string]any{"equals": argument}
		}
	}
	return arguments
}

func holdsOperator(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsOperator)
	case map[string]any:
		_, _, found := operator(value)
		for _, inner := range value {
			found = found || holdsOperator(inner)
		}
		return found
	}
	return false
}
