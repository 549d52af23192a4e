package sql

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/toolschema"
)

// otherColumns stands for columns whose names the statement does not spell out.
const otherColumns = "…"

// outputSchema describes a tool's value from its last statement alone, so that no connection is needed.
func (t *declaredQuery) outputSchema() json.RawMessage {
	var columns toolschema.Object
	names := []string{otherColumns}
	if t.columns == nil {
		names = t.statements[len(t.statements)-1].columnNames(t.Writes(), t.db.dialect.name == postgresDialect.name)
	}
	for _, name := range names {
		columns.Set(name, "{}")
	}
	var fields []string
	if t.Writes() {
		fields = append(fields, `"changed":{}`)
	}
	if len(names) > 0 {
		fields = append(fields, fmt.Sprintf(`"rows":{"items":{"properties":%s}}`, columns.String()))
	}
	return fmt.Appendf(nil, `{"properties":{%s}}`, strings.Join(fields, ","))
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
			names[i] = otherColumns
		case foldsCase && !quoted:
			names[i] = strings.ToLower(last.text)
		default:
			names[i] = last.name()
		}
	}
	return names
}
