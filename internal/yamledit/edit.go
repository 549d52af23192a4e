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

// Apply returns the text with the changes made. A value that is already so is left alone.
func Apply(text string, changes ...Change) (string, error) {
	plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	edited := plain
	for _, change := range changes {
		var err error
		if change.Unshare {
			edited, err = unshare(edited, change.Path)
		}
		if err == nil {
			edited, err = apply(edited, change)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", strings.Join(change.Path, "."), err)
		}
	}
	if edited == plain {
		return text, nil
	}
	if strings.Contains(text, "\r\n") {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	return edited, nil
}

func apply(text string, change Change) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
		root = document.Content[0]
	}
	var value *yaml.Node
	if change.Value != nil {
		value = &yaml.Node{}
		if err := value.Encode(quoted(change.Value)); err != nil {
			return "", err
		}
	}
	if err := root.Decode(new(any)); err != nil { // such as a key that is given twice
		return "", err
	}
	before := meaning(root)
	want := with(before, change.Path, meaning(value))
	if reflect.DeepEqual(before, want) {
		return text, nil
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
	var edit replacement
	if root.Style&yaml.FlowStyle != 0 {
		set(root, change.Path, value)
		edit = replacement{to: len(lines), lines: render(&document, 0)}
	} else {
		edit = splice(lines, root, len(lines), change.Path, value)
	}
	edited, err := keepingComments(lines, edit)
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

// A replacement puts new lines in place of those from one index up to another.
type replacement struct {
	from, to int
	lines    []string
	indent   int // of the entry that the lines hold
}

func (r replacement) applyTo(lines []string) string {
	return strings.Join(slices.Concat(lines[:r.from], r.lines, lines[r.to:]), "")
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

// splice rewrites one entry of a block mapping that ends before the line at index limit.
func splice(lines []string, mapping *yaml.Node, limit int, path []string, value *yaml.Node) replacement {
	at, indent := find(mapping, path[0]), max(mapping.Column-1, 0)
	if len(mapping.Content) > 0 {
		indent = mapping.Content[0].Column - 1
	}
	entry := &yaml.Node{Kind: yaml.MappingNode}
	if at < 0 {
		if len(mapping.Content) > 0 {
			limit = entryEnd(lines, limit, indent)
		}
		set(entry, path, value)
		return replacement{from: limit, to: limit, lines: render(entry, indent), indent: indent}
	}
	key, old := mapping.Content[at], mapping.Content[at+1]
	if at+2 < len(mapping.Content) {
		limit = mapping.Content[at+2].Line - 1
	}
	end := entryEnd(lines, limit, indent)
	emptied := value == nil && len(old.Content) == 2 && len(path) == 2
	if len(path) > 1 && old.Kind == yaml.MappingNode && old.Style&yaml.FlowStyle == 0 && !emptied {
		return splice(lines, old, end, path[1:], value)
	}
	if old.Kind == yaml.ScalarNode && old.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
		end = entryEnd(lines, end, len(lines[end-1])) // no comment belongs to such a value
	}
	comment := trailingComment(lines[key.Line-1], key.LineComment+old.LineComment)
	if comment != "" {
		key.LineComment, old.LineComment = "", ""
	}
	entry.Content = []*yaml.Node{key, old}
	// The comments above and below the entry are on lines that stay, and must not be written twice.
	key.HeadComment = ""
	walk(entry, func(node *yaml.Node) { node.FootComment = "" })
	set(entry, path, value)
	if len(entry.Content) == 0 {
		return replacement{from: key.Line - 1, to: end, indent: indent}
	}
	written := render(entry, indent)
	if len(path) == 1 && strings.Contains(value.Value, "\n") && fitsBlock(value.Value) {
		written = block(path[0], value.Value, indent)
	}
	if comment != "" {
		head := strings.TrimSuffix(written[0], "\n")
		column := len(lines[key.Line-1]) - 1 - len(comment)
		written[0] = head + strings.Repeat(" ", max(1, column-len(head))) + comment + "\n"
	}
	return replacement{from: key.Line - 1, to: end, lines: written, indent: indent}
}

// entryEnd steps back from limit over the blank lines and comments that belong to what follows.
func entryEnd(lines []string, limit, indent int) int {
	for ; limit > 0; limit-- {
		line := lines[limit-1]
		content := strings.TrimLeft(line, " ")
		if content != "\n" && (content[0] != '#' || len(line)-len(content) > indent) {
			break
		}
	}
	return limit
}

// trailingComment returns the comment if it ends the line.
func trailingComment(line, comment string) string {
	if at := strings.LastIndex(line, comment); comment != "" && at >= 0 {
		return strings.TrimSuffix(line[at:], "\n")
	}
	return ""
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
