// Package yamledit changes single values of a YAML file. It rewrites only the
// entry that holds a value, so all other lines stay as a person typed them.
// No edit deletes a comment.
package yamledit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// A Change sets the value at a path of keys. A nil Value removes the key.
type Change struct {
	Path  []string
	Value any
	// Unshare allows the change where anchors share the value with others, which then get copies.
	Unshare bool
}

// SetList returns the change that sets a list at a path. If the list is empty, it removes the key.
func SetList(items []string, path ...string) Change {
	if len(items) == 0 {
		return Change{Path: path}
	}
	return Change{Path: path, Value: items}
}

// ErrLayout says that a value cannot be changed without changing others.
var ErrLayout = errors.New("the file's layout leaves no safe way to change this value; edit the file itself")

// Apply returns the text with the changes made in their order. A value that is already so is left alone.
// It reads the text as often for many changes as for one.
func Apply(text string, changes ...Change) (string, error) {
	if len(changes) == 0 {
		return text, nil
	}
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	edited, err := unshare(plain, changes)
	if err == nil {
		edited, err = apply(edited, changes)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", nameOf(changes), err)
	}
	if edited == plain {
		return text, nil
	}
	if strings.Contains(text, "\r\n") {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	return edited, nil
}

// nameOf returns the paths of the first few changes, for an error.
func nameOf(changes []Change) string {
	const shown = 3
	var paths []string
	for _, change := range changes[:min(len(changes), shown)] {
		paths = append(paths, strings.Join(change.Path, "."))
	}
	if len(changes) > shown {
		paths = append(paths, "…")
	}
	return strings.Join(paths, ", ")
}

func apply(text string, changes []Change) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
		root = document.Content[0]
	}
	edits, want, err := plan(root, changes)
	if err != nil || len(edits) == 0 {
		return text, err
	}
	if root.Kind != yaml.MappingNode {
		return "", ErrLayout
	}
	lines := slices.Collect(strings.Lines(strings.TrimSuffix(text, "\n") + "\n"))
	if text == "" {
		lines = nil
	}
	if lastLine(root) > len(lines) { // YAML also breaks lines at characters such as U+2028
		return "", ErrLayout
	}
	var replacements []replacement
	if root.Style&yaml.FlowStyle != 0 {
		setAll(root, edits)
		replacements = []replacement{{to: len(lines), lines: render(&document, 0)}}
	} else {
		replacements = splice(lines, root, len(lines), edits, want)
	}
	edited, err := keepingComments(lines, replacements)
	if err != nil {
		return "", ErrLayout
	}
	var after any = map[string]any{}
	err = yaml.Unmarshal([]byte(edited), &after)
	if err != nil || !reflect.DeepEqual(uniform(after), want) {
		return "", ErrLayout
	}
	return edited, nil
}

// An edit is a change whose value is encoded, and whose path begins at the mapping in hand.
type edit struct {
	path  []string
	value *yaml.Node
}

// plan returns the changes that make a difference, and what the document must mean afterwards.
func plan(root *yaml.Node, changes []Change) (edits []edit, want map[any]any, _ error) {
	var before any
	if err := root.Decode(&before); err != nil { // such as a key that is given twice
		return nil, nil, err
	}
	want, isMapping := uniform(before).(map[any]any)
	if !isMapping {
		want = map[any]any{}
	}
	for _, change := range changes {
		var value *yaml.Node
		if change.Value != nil {
			value = &yaml.Node{}
			if err := value.Encode(quoted(change.Value)); err != nil {
				return nil, nil, err
			}
		}
		if put(want, change.Path, meaning(value)) {
			edits = append(edits, edit{change.Path, value})
		}
	}
	return edits, want, nil
}

// quoted returns a value in which each text that needs it is marked for double
// quotes. Left to choose, the encoder would lose some of their white space.
func quoted(value any) any {
	switch value := value.(type) {
	case string:
		if !fitsBlock(value) {
			return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
		}
	case []string:
		return quotedItems(value)
	case []any:
		return quotedItems(value)
	case map[string]any:
		entries := map[string]any{}
		for key, entry := range value {
			entries[key] = quoted(entry)
		}
		return entries
	}
	return value
}

func quotedItems[T any](list []T) []any {
	items := make([]any, len(list))
	for i, item := range list {
		items[i] = quoted(item)
	}
	return items
}

// walk visits a node and all below it. It does not follow aliases.
func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

// lastLine returns the number of the last line on which a value begins.
func lastLine(root *yaml.Node) (line int) {
	walk(root, func(node *yaml.Node) { line = max(line, node.Line) })
	return line
}

// find returns the position of a key among a mapping's nodes, or -1.
func find(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func setAll(mapping *yaml.Node, edits []edit) {
	for _, e := range edits {
		set(mapping, e.path, e.value)
	}
}

// set changes a tree of nodes, keeping the style and comments of what stays.
func set(mapping *yaml.Node, path []string, value *yaml.Node) {
	at := find(mapping, path[0])
	if at < 0 {
		at = len(mapping.Content)
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: path[0]}, &yaml.Node{})
	}
	old := mapping.Content[at+1]
	switch {
	case len(path) > 1:
		if old.Kind == yaml.AliasNode { // override, and leave the anchor's other users alone
			*old = yaml.Node{
				Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "<<"}, new(*old)},
			}
		} else if old.Kind != yaml.MappingNode {
			*old = yaml.Node{Kind: yaml.MappingNode}
		}
		set(old, path[1:], value)
	case value == nil:
		mapping.Content = slices.Delete(mapping.Content, at, at+2)
	default:
		if value.Kind == yaml.SequenceNode {
			keepItems(old, value)
		}
		value.LineComment = old.LineComment
		mapping.Content[at+1] = value
	}
}

// keepItems gives a new list the old one's style, and its items their comments.
func keepItems(old, list *yaml.Node) {
	list.Style = yaml.FlowStyle
	if old.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return
	}
	list.Style = old.Style
	for i, item := range list.Content {
		same := func(kept *yaml.Node) bool { return reflect.DeepEqual(meaning(kept), meaning(item)) }
		if at := slices.IndexFunc(old.Content, same); at >= 0 {
			list.Content[i] = old.Content[at]
		}
	}
}

// fitsBlock reports whether a text needs no escapes, and would not blend with
// the blank lines around it.
func fitsBlock(text string) bool {
	return text != "\n" && strings.TrimSpace(text) == strings.TrimSuffix(text, "\n") &&
		!strings.ContainsFunc(text, func(r rune) bool {
			return r != '\n' && r != '\t' && r != '\u200d' && !unicode.IsGraphic(r)
		})
}

// block writes a text line by line. The encoder would put one with an emoji or
// a space at the end of a line on a single quoted line.
func block(key, text string, indent int) []string {
	margin := strings.Repeat(" ", indent)
	lines := []string{margin + key + ": |-\n"}
	if strings.HasSuffix(text, "\n") {
		lines[0] = margin + key + ": |\n"
	}
	for line := range strings.Lines(text) {
		if line != "\n" {
			line = margin + "  " + strings.TrimSuffix(line, "\n") + "\n"
		}
		lines = append(lines, line)
	}
	return lines
}

func render(node *yaml.Node, indent int) (lines []string) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // what cannot be encoded fails the check of the result
	for line := range strings.Lines(text.String()) {
		if line != "\n" {
			line = strings.Repeat(" ", indent) + line
		}
		lines = append(lines, line)
	}
	return lines
}
