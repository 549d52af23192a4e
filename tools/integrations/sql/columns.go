package sql

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/shape"
)

// outputSchema describes a tool's value from its last statement alone, so that no connection is needed.
func (t *declaredQuery) outputSchema() json.RawMessage {
	columns := t.statements[len(t.statements)-1].columnNames(t.Writes(), t.db.name == postgresDialect.name)
	if t.columns != nil {
		columns = []string{shape.Other}
	}
	if t.Writes() {
		return shape.Object([]string{"changed"}, columns)
	}
	return shape.Rows(columns...)
}

// columnNames reads the list after a read's first SELECT, or after a write's RETURNING.
func (s *statement) columnNames(write, foldsCase bool) []string {
	opening := "SELECT"
	if write {
		opening = "RETURNING"
	}
	var items []tokens
	depth := 0
	for _, t := range s.tokens {
		switch {
		case t.is("(", "["):
			depth++
		case t.is(")", "]"):
			depth--
		}
		last := len(items) - 1
		switch {
		case depth == 0 && (last < 0 && t.is(opening) || last >= 0 && t.is(",")):
			items = append(items, nil)
		case last < 0, len(items[last]) == 0 && t.is("DISTINCT", "ALL"):
		case depth == 0 && t.is("FROM", "UNION", "WHERE", "ORDER", "LIMIT"):
			return namesOf(items, foldsCase)
		default:
			items[last] = append(items[last], t)
		}
	}
	return namesOf(items, foldsCase)
}

func namesOf(items []tokens, foldsCase bool) []string {
	names := make([]string, len(items))
	for i, item := range items {
		last, before := item.at(len(item)-1), item.at(len(item)-2)
		isColumn := len(item) == 1 || len(item) <= 5 && before.is(".") && item[1].is(".")
		quoted := last.name() != last.text
		isWord := strings.IndexFunc(last.text, unicode.IsLetter) == 0
		switch {
		case !isColumn && !before.is("AS"), !quoted && !isWord:
			names[i] = shape.Other
		case foldsCase && !quoted:
			names[i] = strings.ToLower(last.text)
		default:
			names[i] = last.name()
		}
	}
	return names
}
