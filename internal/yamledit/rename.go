package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Place reports whether a name at a path of keys is one to look for. Positions in lists are not part
// of the path. For a name that is itself a key, the path is that of its map.
type Place func(path []string, isKey bool) bool

// Mentions reports whether a name stands at a place.
func Mentions(text, name string, place Place) (bool, error) {
	found, err := mentions(text, name, place)
	return len(found) > 0, err
}

// Rename returns the text with another name wherever one stands at a place. Both are single words.
func Rename(text, from, to string, place Place) (string, error) {
	found, err := mentions(text, from, place)
	if err != nil {
		return "", err
	}
	lines := slices.Collect(strings.Lines(text))
	for _, node := range slices.Backward(found) {
		if node.Line > len(lines) {
			return "", ErrLayout
		}
		line := []rune(lines[node.Line-1])
		column := min(node.Column-1, len(line))
		lines[node.Line-1] = string(line[:column]) + strings.Replace(string(line[column:]), from, to, 1)
	}
	renamed := strings.Join(lines, "")
	if left, err := Mentions(renamed, from, place); left || err != nil {
		return "", ErrLayout
	}
	return renamed, nil
}

// mentions returns the scalars in the order of the text.
func mentions(text, name string, place Place) (found []*yaml.Node, _ error) {
	var visit func(node *yaml.Node, path []string, isKey bool)
	visit = func(node *yaml.Node, path []string, isKey bool) {
		if node.Kind == yaml.ScalarNode && node.Value == name && place(path, isKey) {
			found = append(found, node)
		}
		for i, child := range node.Content {
			if node.Kind == yaml.MappingNode && i%2 == 1 {
				visit(child, append(slices.Clip(path), node.Content[i-1].Value), false)
			} else {
				visit(child, path, node.Kind == yaml.MappingNode)
			}
		}
	}
	var document yaml.Node
	err := yaml.Unmarshal([]byte(text), &document)
	visit(&document, nil, false)
	return found, err
}
