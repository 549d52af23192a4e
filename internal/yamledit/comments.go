package yamledit

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// keepingComments makes replacements. Each comment that one would delete is
// written below the new lines. One that stood behind a value keeps that value
// in front of it, commented out, so that it still makes sense.
func keepingComments(lines []string, replacements []replacement) (string, error) {
	before, err := commentsOf(strings.Join(lines, ""))
	if err != nil {
		return "", err
	}
	after, err := commentsOf(replace(lines, replacements...))
	if err != nil {
		return "", err
	}
	shift := 0 // how many lines the earlier replacements have added
	for i, r := range replacements {
		written := after[r.from+shift:][:len(r.lines)]
		shift += len(r.lines) - (r.to - r.from)
		lost := lostComments(lines[r.from:r.to], before[r.from:r.to], written)
		for _, line := range lost {
			replacements[i].lines = append(replacements[i].lines, strings.Repeat(" ", r.indent)+line)
		}
	}
	return replace(lines, replacements...), nil
}

// lostComments returns a comment line for each of the lines whose comment is not among those written.
func lostComments(lines, comments, written []string) (lost []string) {
	left := map[string]int{}
	for _, comment := range written {
		left[comment]++
	}
	for i, comment := range comments {
		left[comment]--
		if comment == "" || left[comment] >= 0 {
			continue
		}
		line := strings.TrimLeft(lines[i], " \t")
		if strings.TrimSpace(line) != comment {
			line = "# " + line
		}
		lost = append(lost, line)
	}
	return lost
}

// commentsOf returns each line's comment, or "" for a line without one.
//
// The parser does not report every comment, but it knows every value. So each
// # gets a number, and those whose number turns up in no value are in comments.
func commentsOf(text string) ([]string, error) {
	const fence = "\U0010fffd" // a private-use character, which YAML allows anywhere
	var numbered strings.Builder
	for i, piece := range strings.Split(text, "#") {
		if i > 0 {
			numbered.WriteString("#" + fence + strconv.Itoa(i) + fence)
		}
		numbered.WriteString(piece)
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(numbered.String()), &document); err != nil {
		return nil, err
	}
	inValue := map[string]bool{}
	walk(&document, func(node *yaml.Node) {
		for _, rest := range strings.Split(node.Value, "#"+fence)[1:] {
			number, _, _ := strings.Cut(rest, fence)
			inValue[number] = true
		}
	})

	var comments []string
	number := 0
	for line := range strings.Lines(text) {
		comment := ""
		for column, character := range line {
			if character != '#' {
				continue
			}
			number++
			if comment == "" && !inValue[strconv.Itoa(number)] {
				comment = strings.TrimSpace(line[column:])
			}
		}
		comments = append(comments, comment)
	}
	return comments, nil
}
