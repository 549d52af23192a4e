package sql

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// statement is one SQL statement whose :names have become placeholders.
type statement struct {
	source    string // as it was written
	text      string
	params    []string // the name behind each placeholder
	returning bool     // it has a RETURNING clause
	// nestedWrite marks WITH x AS (DELETE …), whose rows the database does not count.
	nestedWrite bool
	template    bool   // it has a {{ }} expression, which SQL does not take
	first       string // its first word, in upper case
	// positional marks a placeholder of the database's own, ? or $1, which would take another argument's value.
	positional bool
	quoted     []string // the :names inside its strings, which are only text
	// doomed selects the rows that a DELETE of one table will delete.
	doomed *statement
	shape
}

// shape is what the words outside a write's brackets say about the rows that it can touch.
type shape struct {
	targets []string // the words before its first clause, with its tables among them
	listed  int64    // the rows that an INSERT or REPLACE spells out; zero if it selects them

	clause string // the first of those that follow the targets, or SELECT
	depth  int
}

// names reports whether a word is among the targets.
func (s shape) names(word string) bool {
	return slices.ContainsFunc(s.targets, func(target string) bool { return strings.EqualFold(target, word) })
}

func (s *statement) noteShape(token, word, previous string) {
	inserts := s.first == "INSERT" || s.first == "REPLACE"
	switch {
	case token == "(":
		if s.depth++; s.depth == 1 && previous == "," && s.listed > 0 {
			s.listed++
		}
	case token == ")":
		s.depth--
	case s.depth > 0:
	case word == "SELECT":
		s.clause, s.listed = word, 0
	case s.clause != "":
	case word == "VALUES", word == "VALUE", word == "SET", word == "WHERE":
		if s.clause = word; inserts && word != "WHERE" {
			s.listed = 1
		}
	default:
		s.targets = append(s.targets, strings.Trim(token, "`\"[]"))
	}
}

var (
	nullTest       = regexp.MustCompile(`(?i)^\s+IS\s+(NOT\s+)?NULL\b`)
	quotedName     = regexp.MustCompile(`[^\pL\d:]:([\pL_][\pL\d_]*)`)
	quotedTemplate = regexp.MustCompile(`\{\{\s*(input|lookup|user)\.`)
)

// parseStatements splits SQL at its semicolons and finds its parameters, passing
// over strings, quoted names and comments. It judges nothing: whether a
// statement only reads is for the database to say.
func parseStatements(d *dialect, source string) []statement {
	var statements []statement
	var current statement
	var text strings.Builder
	var previous string
	start, from := source, 0 // from is where the table of a DELETE begins in text
	endDelete := func() {
		if from > 0 && !current.names("USING") {
			current.doomed = &statement{text: "SELECT * " + text.String()[from:], params: current.params}
		}
		from = 0
	}
	flush := func() {
		endDelete()
		current.source = strings.TrimSpace(strings.TrimSuffix(start[:len(start)-len(source)], ";"))
		start = source
		if current.text = strings.TrimSpace(text.String()); previous != "" {
			statements = append(statements, current)
		}
		current, previous = statement{}, ""
		text.Reset()
	}
	for source != "" {
		token := d.tokens().FindString(source)
		if strings.HasPrefix(token, "$") && len(token) > 1 && strings.HasSuffix(token, "$") {
			if end := strings.Index(source[len(token):], token); end >= 0 {
				token = source[:2*len(token)+end]
			}
		}
		source = source[len(token):]
		word := strings.ToUpper(token)
		switch {
		case token == ";":
			flush()
			continue
		case unicode.IsSpace(rune(token[0])), strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"), token[0] == '#' && len(token) > 1:
			text.WriteString(token)
			continue
		case token[0] == ':' && len(token) > 1 && token != "::":
			current.params = append(current.params, token[1:])
			token = d.placeholder(len(current.params), nullTest.MatchString(source))
		case token == "{" && previous == "{", token[0] == '\'' && quotedTemplate.MatchString(token):
			current.template = true
		case token == d.placeholder(1, false), previous == "$" && unicode.IsDigit(rune(token[0])):
			current.positional = true
		case token[0] == '\'':
			for _, match := range quotedName.FindAllStringSubmatch(token, -1) {
				current.quoted = append(current.quoted, match[1])
			}
		case word == "RETURNING":
			current.returning = true
			endDelete()
		case word == "FROM" && current.first == "DELETE" && previous == "DELETE":
			from = text.Len()
		case current.first == "WITH" && previous == "(" && (word == "INSERT" || word == "UPDATE" || word == "DELETE" || word == "MERGE"):
			current.nestedWrite = true
		}
		if previous == "" {
			current.first = word
		}
		current.noteShape(token, word, previous)
		previous = word
		text.WriteString(token)
	}
	flush()
	return statements
}

// arguments returns the value of each placeholder. An omitted parameter is
// NULL, and an array or object is its JSON text.
func (s statement) arguments(d *dialect, input map[string]json.RawMessage) ([]any, error) {
	args := make([]any, len(s.params))
	for i, name := range s.params {
		raw := input[name]
		if len(raw) == 0 {
			continue
		}
		switch raw[0] {
		case '"', 't', 'f', 'n':
			if err := json.Unmarshal(raw, &args[i]); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		case '[', '{':
			args[i] = string(raw)
		default:
			args[i] = d.number(json.Number(raw))
		}
	}
	return args, nil
}
