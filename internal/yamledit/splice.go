package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A replacement puts new lines in place of those from one index up to another.
type replacement struct {
	from, to int
	lines    []string
	indent   int // of the entry that the lines hold
}

// replace returns the text with replacements made, which must be in the order of their lines.
func replace(lines []string, replacements ...replacement) string {
	var result []string
	next := 0
	for _, r := range replacements {
		result = append(result, lines[next:r.from]...)
		result = append(result, r.lines...)
		next = r.to
	}
	return strings.Join(append(result, lines[next:]...), "")
}

// splice rewrites the edited entries of a block mapping that ends before the line at index limit,
// and adds the new ones at its end. want is what the mapping is to mean.
func splice(lines []string, mapping *yaml.Node, limit int, edits []edit, want map[any]any) (all []replacement) {
	indent := max(mapping.Column-1, 0)
	if len(mapping.Content) > 0 {
		indent = mapping.Content[0].Column - 1
	}
	byKey := map[string][]edit{}
	for _, e := range edits {
		byKey[e.path[0]] = append(byKey[e.path[0]], e)
	}
	for at := 0; at < len(mapping.Content); at += 2 {
		key, old := mapping.Content[at], mapping.Content[at+1]
		own := byKey[key.Value]
		if own == nil {
			continue
		}
		delete(byKey, key.Value)
		next := limit
		if at+2 < len(mapping.Content) {
			next = mapping.Content[at+2].Line - 1
		}
		end := entryEnd(lines, next, indent)
		inner, _ := want[key.Value].(map[any]any)
		staysBlock := old.Kind == yaml.MappingNode && old.Style&yaml.FlowStyle == 0 && len(inner) > 0
		if deeper, ok := below(own); ok && staysBlock {
			all = append(all, splice(lines, old, end, deeper, inner)...)
		} else {
			all = append(all, rewrite(lines, key, old, end, indent, own))
		}
	}

	added := &yaml.Node{Kind: yaml.MappingNode}
	setAll(added, slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return byKey[e.path[0]] == nil }))
	if len(added.Content) == 0 {
		return all
	}
	if len(mapping.Content) > 0 {
		limit = entryEnd(lines, limit, indent)
	}
	return append(all, replacement{from: limit, to: limit, lines: render(added, indent), indent: indent})
}

// below returns an entry's edits as seen from its value. It reports false if one of them is for the value itself.
func below(edits []edit) (deeper []edit, ok bool) {
	for _, e := range edits {
		if len(e.path) == 1 {
			return nil, false
		}
		deeper = append(deeper, edit{e.path[1:], e.value})
	}
	return deeper, true
}

// rewrite writes an entry anew, which ends before the line at index end.
func rewrite(lines []string, key, old *yaml.Node, end, indent int, edits []edit) replacement {
	if old.Kind == yaml.ScalarNode && old.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
		end = entryEnd(lines, end, len(lines[end-1])) // no comment belongs to such a value
	}
	comment := trailingComment(lines[key.Line-1], key.LineComment+old.LineComment)
	if comment != "" {
		key.LineComment, old.LineComment = "", ""
	}
	entry := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, old}}
	// The comments above and below the entry are on lines that stay, and must not be written twice.
	key.HeadComment = ""
	walk(entry, func(node *yaml.Node) { node.FootComment = "" })
	setAll(entry, edits)
	if len(entry.Content) == 0 {
		return replacement{from: key.Line - 1, to: end, indent: indent}
	}
	written := render(entry, indent)
	if text := entry.Content[1].Value; strings.Contains(text, "\n") && fitsBlock(text) {
		written = block(key.Value, text, indent)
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
