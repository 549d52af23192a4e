// Package evidence looks for the values of a call's arguments in texts, across
// the usual spellings of amounts, dates and IBANs. It is plain matching.
package evidence

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/arguments"
	"github.com/werk/werk/internal/spelling"
)

// A Value is one text, number or other leaf of a call's arguments.
type Value struct {
	Path string // such as "amount" or "lines.0.price"
	JSON json.RawMessage

	words    []string         // in lower case; none for a number
	readings []spelling.Value // what it means as an amount, a date or an IBAN
}

// Values returns the leaves of valid arguments, in their order.
func Values(input json.RawMessage) []Value {
	var values []Value
	leaves(gjson.ParseBytes(input), nil, func(path []string, leaf gjson.Result) {
		value := Value{Path: strings.Join(path, "."), JSON: json.RawMessage(leaf.Raw)}
		switch leaf.Type {
		case gjson.Number:
			canonical := string(arguments.Canonical(value.JSON))
			value.readings = []spelling.Value{{Kind: spelling.Amount, Canonical: canonical}}
		case gjson.String:
			value.words, value.readings = strings.Fields(lower(leaf.Str)), spelling.Parse(leaf.Str)
		}
		values = append(values, value)
	})
	return values
}

// Flatten returns the leaves of a JSON value, one a line, so that neither its
// escapes nor its commas are taken for part of a value.
func Flatten(value json.RawMessage) string {
	var text strings.Builder
	leaves(gjson.ParseBytes(value), nil, func(_ []string, leaf gjson.Result) {
		if leaf.Type == gjson.String {
			text.WriteString(leaf.Str)
		} else {
			text.WriteString(leaf.Raw)
		}
		text.WriteByte('\n')
	})
	return text.String()
}

func leaves(node gjson.Result, path []string, visit func(path []string, leaf gjson.Result)) {
	switch {
	case !node.Exists() || len(path) > arguments.MaxDepth:
	case node.Type != gjson.JSON:
		visit(path, node)
	default:
		index := 0
		node.ForEach(func(key, member gjson.Result) bool {
			name := key.Str
			if node.IsArray() {
				name = strconv.Itoa(index)
			}
			index++
			leaves(member, append(path, name), visit)
			return true
		})
	}
}
