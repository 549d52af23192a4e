package yamldoc

import (
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// maxSearchedBytes bounds a text that is parsed again and again to find a mistake's line.
const maxSearchedBytes = 1 << 20

// syntaxMistake places and explains a parser's error.
func syntaxMistake(file, text string, err error) error {
	lines, line, message := strings.SplitAfter(text, "\n"), 1, err.Error()
	if match := syntaxError.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		line, message = min(max(line, 1), len(lines)), match[2]
	}
	if pasted := pastingMistake(file, lines); pasted != nil {
		return pasted
	}
	// For these the parser names the start of the enclosing block. The line at
	// fault is the first at which the text so far has the same error.
	if strings.HasPrefix(message, "did not find expected") && len(text) <= maxSearchedBytes {
		last := sort.Search(len(lines), func(i int) bool {
			sofar := yaml.Unmarshal([]byte(strings.Join(lines[:i+1], "")), new(yaml.Node))
			return sofar != nil && sofar.Error() == err.Error()
		})
		if last < len(lines) {
			line = last + 1
		}
	}
	return &Error{file, line, "not valid YAML: " + explain(message, lines[line-1])}
}

const (
	fenceMessage   = "remove the ``` lines; they mark code in Markdown, and are no part of YAML"
	noBreakMessage = "use plain spaces; this line has a no-break space, as copied from a web page or typed with Alt"
)

// misplacedSpace matches a no-break space where YAML needs a plain one: in the
// indent, after a list's dash, after the colon of a key, or after a closing quote.
var misplacedSpace = sync.OnceValue(func() *regexp.Regexp {
	const space = `[\x{a0}\x{202f}\x{2007}\x{3000}]`
	return regexp.MustCompile(`^ *(- +)*(-?|[\w.$/-]+:|[\w.$/-]+: +["'].*["'] *)` + space)
})

// pastingMistake looks in a text that does not parse for what copying it has brought along.
func pastingMistake(file string, lines []string) error {
	blockIndent := -1 // of the key whose text of several lines is being passed over
	for i, line := range lines {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if blockIndent >= 0 && (indent > blockIndent || content == "\n") {
			continue
		}
		blockIndent = -1
		switch last := strings.TrimRight(content, " \n+-"); {
		case strings.HasPrefix(content, "```"), strings.HasPrefix(content, "~~~"):
			return &Error{file, i + 1, "not valid YAML: " + fenceMessage}
		case misplacedSpace().MatchString(line):
			return &Error{file, i + 1, "not valid YAML: " + noBreakMessage}
		case strings.HasSuffix(last, " |"), strings.HasSuffix(last, " >"):
			blockIndent = indent
		}
	}
	return nil
}

// swallowedSpace reports whether YAML has taken a no-break space, with the key
// or dash before it, for part of a text without quotes.
func swallowedSpace(node *yaml.Node) bool {
	if node.Kind != yaml.ScalarNode || node.Style != 0 || utf8.RuneCountInString(node.Value) == len(node.Value) {
		return false
	}
	return misplacedSpace().MatchString(node.Value)
}

func explain(message, line string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "indent with spaces, not tabs"
	case strings.HasPrefix(message, "mapping values are not allowed"):
		return `a text with ": " in it needs quotes, and a key must line up with those beside it`
	case message == "could not find expected ':'":
		return "write key: value, with a space after the colon; a text of several lines must be indented"
	case strings.HasPrefix(message, "did not find expected ','") &&
		(strings.Contains(line, "${") || strings.Contains(line, "{{")):
		return "inside [ ] or { }, a value with ${ or {{ needs quotes; or a bracket is not closed"
	case strings.HasPrefix(message, "did not find expected ','"):
		return "a bracket is not closed, or a comma is missing"
	case message == "did not find expected key", message == "did not find expected '-' indicator":
		return "this line does not line up with those beside it, or text follows a closing quote or bracket"
	case message == "found unknown escape character":
		return `a backslash is an escape inside "…"; use '…' for a pattern or a Windows path`
	}
	return message
}

// CheckWhole reports each text that YAML has cut short without an error, at a
// # as in "order #12" or at a comma inside { }. It is for files that a user
// types; those of others, such as an API's description, are taken as they are.
func (n Node) CheckWhole() error {
	if n.yaml == nil {
		return nil
	}
	return errors.Join(n.cutShort(n.yaml, nil)...)
}

var numberSign = regexp.MustCompile(`^#(\d|\{\{)`)

func (n Node) cutShort(node *yaml.Node, found []error) []error {
	plain := func(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Style == 0 }
	if plain(node) && node.Tag == "!!str" && numberSign.MatchString(node.LineComment) {
		found = append(found, &Error{
			n.file, node.Line, fmt.Sprintf("YAML takes %q for a comment; "+
				"put the whole text in quotes", node.LineComment),
		})
	}
	if swallowedSpace(node) && strings.HasPrefix(node.Value, "-") {
		found = append(found, &Error{n.file, node.Line, noBreakMessage})
	}
	for i, child := range node.Content {
		isValue := node.Kind == yaml.MappingNode && i%2 == 1
		if isValue && i > 1 && node.Style == yaml.FlowStyle &&
			plain(child) && child.Value == "" && plain(node.Content[i-2]) {
			key := node.Content[i-1]
			message := fmt.Sprintf("%q has no value; inside { }, a text with a comma needs quotes", key.Value)
			found = append(found, &Error{n.file, key.Line, message})
		}
		found = n.cutShort(child, found)
	}
	return found
}
