package tooledit

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamledit"
)

// Changes returns, for each file, the changes that save edits to an agent's tools. Its
// error holds an [EditMistake] for each edit that cannot be made.
func Changes(p *project.Project, tools []werk.Tool, edits []Edit) (map[string][]yamledit.Change, error) {
	edited, made, mistakes := makeEdits(p, tools, edits)
	var errs []error
	for _, mistake := range mistakes {
		errs = append(errs, mistake)
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	changes := map[string][]yamledit.Change{}
	for _, edit := range made {
		t := edited[edit.Tool]
		if t.Fixed == delegate {
			agent, err := p.AgentFile(edit.Path[1])
			if err != nil {
				return nil, err
			}
			change := yamledit.Change{Path: []string{"description"}, Value: t.Wording.Agents[agent.Name]}
			changes[agent.Node.File()] = append(changes[agent.Node.File()], change)
			continue
		}
		if t.place.Unlisted != nil && changes[t.File] == nil {
			changes[t.File] = []yamledit.Change{listAll(t.place)}
		}
		changes[t.File] = append(changes[t.File], t.changesFor(edit.Path)...)
	}
	return changes, nil
}

// listAll writes out the tools that a file has taken without listing them.
func listAll(place project.DefinitionPlace) yamledit.Change {
	list := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range place.Unlisted() {
		list.Content = append(list.Content, textNode(key), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
	}
	return yamledit.Change{Path: place.Path[:len(place.Path)-1], Value: list}
}

// changesFor writes the part at a path as the wording has it.
func (t *EditableTool) changesFor(path []string) []yamledit.Change {
	document := t.document()
	write := func(path ...string) yamledit.Change {
		value := yamlValue(valueAt(document, path))
		return yamledit.Change{Path: slices.Concat(t.place.Path, path), Value: value, Unshare: true}
	}
	if path[0] == "description" || t.place.Node.At("input_schema").Exists() {
		return []yamledit.Change{write(path...)}
	}
	// The schema comes from werk or from a server, so the file can only replace it whole. A standard
	// example applies only while the file gives neither a schema nor examples.
	examples := write("input_examples")
	if path[0] == "input_schema" {
		return []yamledit.Change{write("input_schema"), examples}
	}
	if examples.Value == nil {
		examples.Value = []any{}
	}
	return []yamledit.Change{examples}
}

// yamlValue returns a JSON value for a [yamledit.Change], with the order of its keys and its digits.
func yamlValue(value gjson.Result) any {
	switch value.Type {
	case gjson.Null:
		return nil
	case gjson.String:
		return value.Str
	}
	return yamlNode(value)
}

func yamlNode(value gjson.Result) *yaml.Node {
	switch {
	case value.IsObject():
		node := &yaml.Node{Kind: yaml.MappingNode}
		for key, member := range value.ForEach {
			node.Content = append(node.Content, textNode(key.Str), yamlNode(member))
		}
		return node
	case value.IsArray():
		node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range value.Array() {
			node.Content = append(node.Content, yamlNode(item))
		}
		return node
	case value.Type == gjson.String:
		return textNode(value.Str)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value.Raw}
}

// textNode quotes a text if it starts with a digit, since it may look like a number or a date,
// and if it has white space that a block would lose. The encoder quotes the rest where it must.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.IndexAny(text, "0123456789") == 0 || strings.Join(strings.Fields(text), " ") != text {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
