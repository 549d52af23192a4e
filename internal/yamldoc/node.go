// Package yamldoc reads YAML strictly, and reports every mistake with its file,
// its line and the nearest valid name.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/werk/werk/internal/textfile"
)

// Limits on a document once its aliases are followed.
const (
	maxNodes = 2_000_000
	maxDepth = 100
)

// Node is a place in a document. It may be absent, and then stands for the
// line of its nearest parent.
type Node struct {
	file string
	line int
	name string // the key that holds it, for messages
	yaml *yaml.Node
}

// Parse reads one document; file is the name that errors give.
func Parse(file string, data []byte) (Node, error) {
	root := Node{file: file, line: 1}
	text, err := textfile.Decode(data)
	if err != nil {
		return root, root.Errorf("%v", err)
	}
	decoder := yaml.NewDecoder(bytes.NewBufferString(text))
	var document, next yaml.Node
	err = decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return root, nil
	}
	if err == nil {
		err = decoder.Decode(&next)
		if err == nil && next.Content[0].Tag != "!!null" {
			return root, &Error{file, next.Line, "a file holds one YAML document; remove the ---"}
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return root, syntaxMistake(file, text, err)
	}
	budget := maxNodes
	if err := root.check(document.Content[0], 0, &budget); err != nil {
		return root, err
	}
	return root.child("", document.Content[0].Line, document.Content[0]), nil
}

// check refuses what no reader could use: repeated keys, keys that are not
// text, and aliases that expand without end.
func (n Node) check(node *yaml.Node, depth int, budget *int) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if *budget--; *budget < 0 || depth > maxDepth {
		*budget = -1
		return &Error{
			n.file, node.Line, fmt.Sprintf("the document has over %d values or %d levels", maxNodes, maxDepth),
		}
	}
	var errs []error
	seen := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if child.Kind != yaml.ScalarNode {
				errs = append(errs, &Error{n.file, child.Line, `a value that starts with {{ needs quotes: "{{ … }}"`})
			} else if swallowedSpace(child) {
				errs = append(errs, &Error{n.file, child.Line, noBreakMessage})
			} else if first, ok := seen[child.Value]; ok {
				errs = append(errs, &Error{
					n.file, child.Line, fmt.Sprintf("%q is already set on line %d", child.Value, first),
				})
			}
			seen[child.Value] = child.Line
			continue
		}
		errs = append(errs, n.check(child, depth+1, budget))
		if *budget < 0 {
			break
		}
	}
	return errors.Join(errs...)
}

func (n Node) child(name string, line int, node *yaml.Node) Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Node{n.file, line, name, node}
}

// Exists reports whether the place holds a value other than null.
func (n Node) Exists() bool { return n.yaml != nil && n.yaml.Tag != "!!null" }

// Line returns the line of the place, counted from 1.
func (n Node) Line() int { return n.line }

// Key returns the key that holds the place, or holds the list that it is in.
func (n Node) Key() string { return n.name }

// File returns the name under which the document was parsed.
func (n Node) File() string { return n.file }

// Text returns a scalar as it was written, and "" for anything else.
func (n Node) Text() string {
	if !n.Exists() {
		return ""
	}
	return n.yaml.Value
}

// IsList reports whether the place holds a list.
func (n Node) IsList() bool { return n.is(yaml.SequenceNode) }

// IsMap reports whether the place holds keys and values.
func (n Node) IsMap() bool { return n.is(yaml.MappingNode) }

func (n Node) is(kind yaml.Kind) bool { return n.yaml != nil && n.yaml.Kind == kind }

// At follows a path of keys (strings) and list positions (ints).
func (n Node) At(path ...any) Node {
	for _, step := range path {
		next := Node{file: n.file, line: n.line, name: fmt.Sprint(step)}
		if i, ok := step.(int); ok && n.IsList() && i < len(n.yaml.Content) {
			next = n.child(n.name, n.yaml.Content[i].Line, n.yaml.Content[i])
		}
		if key, ok := step.(string); ok {
			if value, found := n.find(key); found {
				next = value
			}
		}
		n = next
	}
	return n
}

// find returns what Entries would yield for a key, without noting the keys before it.
func (n Node) find(name string) (Node, bool) {
	if !n.IsMap() {
		return Node{}, false
	}
	var merged []Node
	for i := 0; i < len(n.yaml.Content); i += 2 {
		if key := n.yaml.Content[i]; key.Tag == "!!merge" {
			merged = n.child(key.Value, key.Line, n.yaml.Content[i+1]).Items()
		} else if key.Value == name {
			return n.child(name, key.Line, n.yaml.Content[i+1]), true
		}
	}
	for _, base := range merged {
		if value, found := base.find(name); found {
			return value, true
		}
	}
	return Node{}, false
}

// Entries yields the keys and values of a map in their order, and after them
// those merged in with <<.
func (n Node) Entries() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) { n.entries(map[string]bool{}, yield) }
}

func (n Node) entries(seen map[string]bool, yield func(string, Node) bool) bool {
	if !n.IsMap() {
		return true
	}
	var merged []Node
	for i := 0; i < len(n.yaml.Content); i += 2 {
		key := n.yaml.Content[i]
		value := n.child(key.Value, key.Line, n.yaml.Content[i+1])
		if key.Tag == "!!merge" {
			merged = value.Items()
		} else if !seen[key.Value] {
			seen[key.Value] = true
			if !yield(key.Value, value) {
				return false
			}
		}
	}
	for _, base := range merged {
		if !base.entries(seen, yield) {
			return false
		}
	}
	return true
}

// Items returns the items of a list. Any other value counts as a list of one.
func (n Node) Items() []Node {
	if !n.Exists() {
		return nil
	}
	if !n.IsList() {
		return []Node{n}
	}
	items := make([]Node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = n.child(n.name, item.Line, item)
	}
	return items
}

// Without returns a map less some of its keys.
func (n Node) Without(keys ...string) Node {
	if !n.IsMap() {
		return n
	}
	seen := map[string]bool{}
	for _, key := range keys {
		seen[key] = true
	}
	rest := &yaml.Node{Kind: yaml.MappingNode}
	n.entries(seen, func(key string, value Node) bool {
		rest.Content = append(rest.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: value.line}, value.yaml)
		return true
	})
	n.yaml = rest
	return n
}

// mismatch says what the place should hold.
func (n Node) mismatch(want string) error { return n.Errorf("%s", n.wanted(want)) }

func (n Node) wanted(want string) string {
	got := strconv.Quote(n.Text())
	switch {
	case n.yaml != nil && (swallowedSpace(n.yaml) || strings.HasSuffix(n.Text(), "\u00a0")):
		return noBreakMessage
	case n.IsList():
		got = "a list"
	case n.IsMap():
		got = "keys and values"
	}
	return strings.TrimSpace(fmt.Sprintf("%s must be %s, not %s", n.name, want, got))
}
