package sql

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A statement is one SQL statement, and what its words say about it.
type statement struct {
	source string // as it was written
	tokens tokens // placed within source
	params []parameter
	first  string // its first word, in upper case

	returning bool // it has a RETURNING clause
	// nestedWrite marks WITH x AS (DELETE …), whose rows the database does not count.
	nestedWrite bool
	template    bool // it has a {{ }} expression, which SQL does not take
	// positional marks a placeholder of the database's own, ? or $1, which would take another argument's value.
	positional bool
	quoted     []string // the :names inside its strings, which are only text

	targets []string // the words before its first clause, with its tables among them
	listed  int64    // the rows that an INSERT or REPLACE spells out; zero if it selects them
}

// A parameter is one use of a :name.
type parameter struct {
	token
	nullTest bool // IS NULL or IS NOT NULL follows
	// alone says that it is a whole value for a column or a cast, whose type it can take.
	alone bool
}

func (p parameter) key() string { return p.text[1:] }

var (
	quotedName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[^\pL\d:]:([\pL_][\pL\d_]*)`)
	})
	quotedTemplate = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\{\{\s*(input|lookup|user)\.`)
	})
)

// parseStatements splits SQL at its semicolons and finds its parameters, passing
// over strings, quoted names and comments. It judges nothing: whether a
// statement only reads is for the database to say.
func parseStatements(d *dialect, source string) []statement {
	var statements []statement
	all := append(d.lexer.read(source), token{text: ";", start: len(source)})
	first, start := 0, 0
	for i, t := range all {
		if t.text != ";" {
			continue
		}
		if i > first {
			statements = append(statements, newStatement(d, source[:t.start], start, all[first:i]))
		}
		first, start = i+1, t.end()
	}
	return statements
}

// newStatement reads the statement that lies between start and the end of source.
func newStatement(d *dialect, source string, start int, all tokens) statement {
	const spaces = " \t\r\n"
	start = len(source) - len(strings.TrimLeft(source[start:], spaces))
	end := max(len(strings.TrimRight(source, spaces)), all[len(all)-1].end())
	for i := range all {
		all[i].start -= start
	}
	s := statement{source: source[start:end], tokens: all, first: all[0].word}
	s.findParameters()
	s.findTargets()
	for i, t := range all {
		previous := all.at(i - 1)
		switch {
		case t.text[0] == '\'':
			s.noteString(t.text)
		case t.is("{") && previous.is("{"):
			s.template = true
		case t.is("?") && d.placeholder(1, false) == "?", previous.is("$") && unicode.IsDigit(rune(t.text[0])):
			s.positional = true
		case t.is("RETURNING"):
			s.returning = true
		case s.first == "WITH" && previous.is("(") && t.is("INSERT", "UPDATE", "DELETE", "MERGE"):
			s.nestedWrite = true
		}
	}
	return s
}

func (s *statement) noteString(text string) {
	if quotedTemplate().MatchString(text) {
		s.template = true
	}
	for _, match := range quotedName().FindAllStringSubmatch(text, -1) {
		s.quoted = append(s.quoted, match[1])
	}
}

func (s *statement) inserts() bool { return s.first == "INSERT" || s.first == "REPLACE" }

func (s *statement) findParameters() {
	// For each open bracket, whether its items are values for columns. Outside all, those of an INSERT … SELECT are.
	lists := []bool{s.inserts()}
	for i, t := range s.tokens {
		before, after := s.tokens.at(i-1), s.tokens.at(i+1)
		switch {
		case t.is("("):
			nextRow := before.is(",") && s.inserts() && len(lists) == 1
			lists = append(lists, nextRow || before.is("VALUES", "IN"))
		case t.is(")") && len(lists) > 1:
			lists = lists[:len(lists)-1]
		case t.isParameter():
			alone := s.standsAlone(i, lists[len(lists)-1])
			s.params = append(s.params, parameter{t, after.is("IS") && s.testsNull(i+2), alone})
		}
	}
}

func (s *statement) testsNull(i int) bool {
	return s.tokens.at(i).is("NULL") || s.tokens.at(i).is("NOT") && s.tokens.at(i+1).is("NULL")
}

func (s *statement) standsAlone(i int, inList bool) bool {
	before, after := s.tokens.at(i-1), s.tokens.at(i+1)
	arithmetic := []string{"+", "-", "*", "/", "%", "^"}
	equality := []string{"=", "<>", "!="}
	switch {
	case after.is("::"), after.is("AS") && s.tokens.at(i-2).is("CAST"):
		return true
	case before.is(arithmetic...), after.is(arithmetic...):
		return false
	case before.is(equality...):
		return !s.tokens.at(i - 2).isParameter()
	case after.is(equality...):
		return !s.tokens.at(i + 2).isParameter()
	}
	return inList && before.is("(", ",", "SELECT") && after.is(")", ",", "FROM", "WHERE", "")
}

// findTargets reads the words outside a write's brackets for the rows that it can touch.
func (s *statement) findTargets() {
	depth, inClause := 0, false
	for i, t := range s.tokens {
		switch {
		case t.is("("):
			depth++
			if depth == 1 && s.listed > 0 && s.tokens.at(i-1).is(",") {
				s.listed++
			}
		case t.is(")"):
			depth--
		case depth > 0:
		case t.is("SELECT"):
			inClause, s.listed = true, 0
		case inClause:
		case t.is("VALUES", "VALUE", "SET", "WHERE"):
			inClause = true
			if s.inserts() && !t.is("WHERE") {
				s.listed = 1
			}
		default:
			s.targets = append(s.targets, t.name())
		}
	}
}

// deletes reports whether the statement itself can remove rows.
func (s *statement) deletes() bool {
	isDelete := func(target string) bool { return strings.EqualFold(target, "DELETE") }
	return s.first == "REPLACE" || slices.ContainsFunc(s.targets, isDelete)
}

// keys returns the names of its parameters, each once, in their order.
func (s *statement) keys() []string {
	var keys []string
	for _, p := range s.params {
		if !slices.Contains(keys, p.key()) {
			keys = append(keys, p.key())
		}
	}
	return keys
}
