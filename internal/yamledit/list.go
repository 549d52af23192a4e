package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A List is a list in block style within a text, whose items can be changed line by line.
// Its methods return the whole text, which the caller reads again to check it.
type List struct {
	lines  []string
	items  []span
	indent int // of the dashes
	key    string
	keyAt  int // the index of the key's line, or -1
}

// A span is the lines of an item, from one index up to another.
type span struct{ from, to, margin int }

// FindList returns the list that a text with \n line ends is, or else the one under
// its key. That may be empty or missing. A list in [ ] gives ErrLayout.
func FindList(text, key string) (*List, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	l := &List{indent: 2, key: key, keyAt: -1}
	if text != "" {
		l.lines = slices.Collect(strings.Lines(strings.TrimSuffix(text, "\n") + "\n"))
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return l, nil
	}
	list, limit := document.Content[0], len(l.lines)
	if lastLine(list) > limit || list.Style&yaml.FlowStyle != 0 {
		return nil, ErrLayout
	}
	if root := list; root.Kind == yaml.MappingNode {
		at := find(root, key)
		if at < 0 {
			return l, nil
		}
		list, l.keyAt = root.Content[at+1], root.Content[at].Line-1
		if at+2 < len(root.Content) {
			limit = root.Content[at+2].Line - 1
		}
	}
	return l, l.findItems(list, limit)
}

func (l *List) findItems(list *yaml.Node, limit int) error {
	if len(list.Content) > 0 && (list.Kind != yaml.SequenceNode || list.Style&yaml.FlowStyle != 0) {
		return ErrLayout
	}
	l.items = make([]span, len(list.Content))
	for i, item := range slices.Backward(list.Content) {
		dash := item.Line - 1
		for dash > 0 && !strings.HasPrefix(strings.TrimLeft(l.lines[dash], " "), "-") {
			dash--
		}
		l.indent = strings.IndexByte(l.lines[dash], '-')
		if l.indent < 0 {
			return ErrLayout
		}
		l.items[i] = span{from: dash, to: entryEnd(l.lines, limit, l.indent), margin: item.Column - 1}
		limit = dash
	}
	return nil
}

// Item returns an item as it was typed, without its dash and its indentation.
func (l *List) Item(index int) string {
	item := l.items[index]
	var text strings.Builder
	for i, line := range l.lines[item.from:item.to] {
		if i == 0 {
			line = strings.Replace(line, "-", " ", 1)
		}
		spaces := len(line) - len(strings.TrimLeft(line, " "))
		text.WriteString(line[min(spaces, item.margin):])
	}
	return strings.TrimLeft(text.String(), "\n")
}

// Append adds an item, given as Item returns one.
func (l *List) Append(item string) string {
	lines := l.dashed(item)
	if len(l.items) > 0 {
		end := l.items[len(l.items)-1].to
		return replace(l.lines, replacement{from: end, to: end, lines: lines})
	}
	if l.keyAt < 0 {
		return strings.Join(slices.Concat(l.lines, []string{l.key + ":\n"}, lines), "")
	}
	return replace(l.lines, replacement{from: l.keyAt, to: l.keyAt + 1, lines: slices.Insert(lines, 0, l.keyLine(""))})
}

// Replace puts an item in place of another. With keepComments, those of the old one go above it.
func (l *List) Replace(index int, item string, keepComments bool) (string, error) {
	old := l.items[index]
	edit := replacement{from: old.from, to: old.to}
	if keepComments {
		comments, err := commentsOf(strings.Join(l.lines, ""))
		if err != nil {
			return "", err
		}
		for _, comment := range comments[old.from:old.to] {
			if comment != "" {
				edit.lines = append(edit.lines, strings.Repeat(" ", l.indent)+comment+"\n")
			}
		}
	}
	edit.lines = append(edit.lines, l.dashed(item)...)
	return replace(l.lines, edit), nil
}

// Delete takes out an item's own lines. The comments above it stay.
func (l *List) Delete(index int) string {
	lines := slices.Clone(l.lines)
	if len(l.items) == 1 && l.keyAt >= 0 {
		lines[l.keyAt] = l.keyLine(" []")
	}
	return replace(lines, replacement{from: l.items[index].from, to: l.items[index].to})
}

// keyLine returns the line of the list's key with another value, and the comment that it has.
func (l *List) keyLine(value string) string {
	line := l.lines[l.keyAt]
	rest := "\n"
	if at := strings.Index(line, " #"); at >= 0 {
		rest = line[at:]
	}
	return line[:strings.IndexByte(line, ':')+1] + value + rest
}

func (l *List) dashed(item string) (lines []string) {
	margin := strings.Repeat(" ", l.indent)
	for line := range strings.Lines(strings.Trim(item, "\n") + "\n") {
		switch {
		case lines == nil:
			line = margin + "- " + line
		case line != "\n":
			line = margin + "  " + line
		}
		lines = append(lines, line)
	}
	return lines
}
