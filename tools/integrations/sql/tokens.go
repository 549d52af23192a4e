package sql

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A token is a word, :name, string, quoted name or other character of SQL.
type token struct {
	text  string
	word  string // text in upper case
	start int    // where it begins in the source
}

func (t token) end() int { return t.start + len(t.text) }

func (t token) is(words ...string) bool { return slices.Contains(words, t.word) }

func (t token) isParameter() bool { return len(t.text) > 1 && t.text[0] == ':' && t.text != "::" }

// name returns a word or quoted name without its quotes.
func (t token) name() string { return strings.Trim(t.text, "`\"[]") }

type tokens []token

// at returns the empty token for a position before the first or after the last.
func (all tokens) at(i int) token {
	if i < 0 || i >= len(all) {
		return token{}
	}
	return all[i]
}

// A lexer knows how a database quotes and comments. A quote or comment that is
// not closed runs to the end, so that reading takes linear time.
type lexer struct {
	pattern        func() *regexp.Regexp // its first group is a space or a comment to the end of the line
	nestedComments bool
}

func newLexer(lineComment, quoted string, nestedComments bool) lexer {
	const common = `::|<>|!=|<=|>=|=>|:[\pL_][\pL\d_]*(?:\.[\pL_][\pL\d_]*)*|[\pL\d_][\pL\d_$]*|.`
	pattern := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(?:([\s\v\pZ]+|` + lineComment + `)|` + quoted + `|` + common + `)`)
	})
	return lexer{pattern, nestedComments}
}

// read returns the tokens of a text, without its spaces and comments.
func (l lexer) read(source string) tokens {
	var all tokens
	for start := 0; start < len(source); {
		rest := source[start:]
		if strings.HasPrefix(rest, "/*") {
			start += l.commentLength(rest)
			continue
		}
		match := l.pattern().FindStringSubmatchIndex(rest)
		text := rest[:match[1]]
		if len(text) > 1 && text[0] == '$' {
			text = dollarQuoted(rest, text)
		}
		if match[2] < 0 {
			all = append(all, token{text, strings.ToUpper(text), start})
		}
		start += len(text)
	}
	return all
}

func (l lexer) commentLength(text string) int {
	depth := 1
	for i := 2; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "*/") {
			depth--
			i++
		} else if l.nestedComments && strings.HasPrefix(text[i:], "/*") {
			depth++
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}

// dollarQuoted returns the PostgreSQL string that begins with a tag such as $body$.
func dollarQuoted(text, tag string) string {
	length := strings.Index(text[len(tag):], tag)
	if length < 0 {
		return text
	}
	return text[:length+2*len(tag)]
}
