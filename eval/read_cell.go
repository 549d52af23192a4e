package eval

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk/internal/spelling"
)

// cell is the text under a heading input.NAME. Its type comes from the tool's schema.
type cell string

// withHeadingsResolved gives each cell the name of its parameter, whatever the letter case of its heading.
func withHeadingsResolved(input map[string]any, schema *schema) map[string]any {
	resolved := make(map[string]any, len(input))
	for name, value := range input {
		if _, isCell := value.(cell); isCell && schema.properties()[name] == nil {
			for parameter := range schema.properties() {
				if strings.EqualFold(parameter, name) {
					name = parameter
				}
			}
		}
		resolved[name] = value
	}
	return resolved
}

func (c cell) typed(schema *schema) (any, error) {
	text := string(c)
	is := func(name string) bool { return schema.lists("type", name) }
	var value any
	err := decodeCell(text, &value)
	object, _ := value.(map[string]any)
	if _, _, ok := operator(object); ok && strings.HasPrefix(text, "{") {
		return value, nil
	}
	switch {
	case is("string") && schema.lists("format", "date"):
		date, err := parseDate(text)
		return date.Format(time.DateOnly), err
	case is("string"):
		return text, nil
	case is("boolean") && slices.Contains([]string{"true", "wahr", "yes", "ja", "1"}, bare(text)):
		return true, nil
	case is("boolean") && slices.Contains([]string{"false", "falsch", "no", "nein", "0"}, bare(text)):
		return false, nil
	case is("number") || is("integer"):
		return readNumber(text, is("number"))
	case is("array") && !strings.HasPrefix(text, "["):
		var items []any
		for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
			items = append(items, cell(strings.TrimSpace(item)))
		}
		return map[string]any{"any_order": items}, nil
	}
	return value, err
}

func readNumber(text string, fractional bool) (any, error) {
	readings := spelling.ReadNumber(text)
	if !readings.Valid() {
		return nil, fmt.Errorf("%q is not a number", text)
	}
	if !readings.Ambiguous() {
		return json.Number(readings.Any()), nil
	}
	whole, fraction := readings.German, readings.American
	if strings.Contains(whole, ".") {
		whole, fraction = fraction, whole
	}
	if fractional {
		return nil, fmt.Errorf("%s could be %s or %s0; write it in one of these forms", text, whole, fraction)
	}
	return json.Number(whole), nil
}
