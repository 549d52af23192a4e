package yamledit

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// unshare returns a text with the same meaning in which no other value depends on those of the
// changes that allow it. It writes a copy in place of each alias that joins the two.
func unshare(text string, changes []Change) (string, error) {
	var paths [][]string
	for _, change := range changes {
		if change.Unshare {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return text, nil
	}
	return copyAliases(text, func(root *yaml.Node) *yaml.Node { return sharedAlias(root, paths) })
}

// Unshare returns the list's whole text with a copy in place of each alias that leads into an item from outside.
func (l *List) Unshare(index int) (string, error) {
	item := l.items[index]
	isInside := func(node *yaml.Node) bool { return item.from < node.Line && node.Line <= item.to }
	return copyAliases(strings.Join(l.lines, ""), func(root *yaml.Node) (alias *yaml.Node) {
		walk(root, func(node *yaml.Node) {
			if node.Kind == yaml.AliasNode && !isInside(node) && isInside(node.Alias) {
				alias = node
			}
		})
		return alias
	})
}

// copyAliases writes a copy in place of the alias that next finds, until it finds none.
func copyAliases(text string, next func(root *yaml.Node) *yaml.Node) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return text, err
	}
	before := meaning(&document)
	for {
		alias := next(document.Content[0])
		if alias == nil {
			return text, nil
		}
		lines := strings.SplitAfter(text, "\n")
		line, name := []rune(lines[min(alias.Line, len(lines))-1]), "*"+alias.Value
		column := min(alias.Column-1, len(line))
		rest, found := strings.CutPrefix(string(line[column:]), name)
		if !found {
			return "", ErrLayout
		}
		lines[alias.Line-1] = string(line[:column]) + inline(alias) + rest
		text, document = strings.Join(lines, ""), yaml.Node{}
		err := yaml.Unmarshal([]byte(text), &document)
		if err != nil || !reflect.DeepEqual(meaning(&document), before) {
			return "", ErrLayout
		}
	}
}

// sharedAlias returns an alias on the way to a path, or else one for a node that a change there would touch.
func sharedAlias(root *yaml.Node, paths [][]string) (alias *yaml.Node) {
	touched := map[*yaml.Node]bool{root: true}
	for _, path := range paths {
		node := root
		for i, key := range path {
			if node.Kind == yaml.AliasNode {
				return node
			}
			at := -1
			if node.Kind == yaml.MappingNode {
				at = find(node, key)
			}
			if at < 0 {
				break
			}
			node = node.Content[at+1]
			touched[node] = true
			if i == len(path)-1 {
				walk(node, func(inner *yaml.Node) { touched[inner] = true })
			}
		}
	}
	walk(root, func(other *yaml.Node) {
		if other.Kind == yaml.AliasNode && touched[other.Alias] {
			alias = other
		}
	})
	return alias
}

// inline writes a value on one line, so that it can stand wherever an alias can.
func inline(node *yaml.Node) string {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{bareCopy(node)}}
	text := strings.TrimSpace(strings.Join(render(list, 0), ""))
	return strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
}

// bareCopy copies a value without anchors, aliases and comments.
func bareCopy(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return bareCopy(node.Alias)
	}
	bare := &yaml.Node{Kind: node.Kind, Style: node.Style, Value: node.Value}
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || strings.Contains(node.Value, "\n") {
		bare.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		bare.Content = append(bare.Content, bareCopy(child))
	}
	return bare
}
