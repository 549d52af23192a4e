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

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/internal/yamledit"
)

// CaseOf turns a run into a case that expects the calls which the run made and
// the gate accepted. events are those of the run's thread.
func CaseOf(events []werk.Event, run string) (Case, error) {
	at := slices.IndexFunc(events, func(e werk.Event) bool { return e.Type == werk.EventRunStarted && e.Run == run })
	if at < 0 {
		return Case{}, fmt.Errorf("run %s: %w", run, werk.ErrNotFound)
	}
	start := events[at].Start
	if start.Kind != werk.ModelRun {
		return Case{}, fmt.Errorf("%w run: %s had no model, so there is nothing to evaluate", werk.ErrInvalid, run)
	}
	c := Case{Ask: events[at].Text}
	if _, date, ok := strings.Cut(start.Date, ", "); ok && len(date) >= len(time.DateOnly) {
		_ = (*day)(&c.Today).UnmarshalText([]byte(date[:len(time.DateOnly)])) // without a date, the case runs on any day
	}
	for _, e := range events[:at+1] {
		if e.Type != werk.EventRunStarted || e.Run != run && (e.Start.Parent != "" || start.Parent != "") {
			continue
		}
		if len(e.Start.Attachments) > 0 {
			return Case{}, fmt.Errorf("%w run: its thread has an attachment, and a case cannot hold one", werk.ErrInvalid)
		}
		if e.Run != run {
			c.Before = append(c.Before, e.Text)
		}
	}
	for _, call := range callsOf(withoutRefused(events, run), run, nil) {
		c.Calls = append(c.Calls, Expected{Tool: call.Tool, Input: literalInput(call.Input)})
	}
	return c, nil
}

// withoutRefused drops the calls of a run that the gate refused, such as for invalid arguments.
func withoutRefused(events []werk.Event, run string) []werk.Event {
	refused := map[string]bool{}
	for _, e := range events {
		if e.Run == run && e.Outcome != nil && e.Outcome.Status == werk.CallRefused {
			refused[e.Call] = true
		}
	}
	events = slices.Clone(events)
	for i, e := range events {
		if e.Reply != nil {
			reply := *e.Reply
			reply.Blocks = slices.DeleteFunc(slices.Clone(reply.Blocks), func(b werk.Block) bool { return refused[b.ID] })
			events[i].Reply = &reply
		}
	}
	return events
}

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
		added, err = yamlItem(entry)
		if err != nil {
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
