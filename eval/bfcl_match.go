package eval

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// accepted is BFCL's list of right values for one parameter; "" among them makes it optional.
type accepted struct {
	values         []any
	kind, itemKind string // as the schema declares them; no kind means not declared
	required       bool
}

func (a accepted) MarshalJSON() ([]byte, error) {
	if len(a.values) == 1 {
		return json.Marshal(a.values[0])
	}
	return json.Marshal(map[string]any{"one_of": a.values})
}

func pythonKind(declared any) string {
	switch declared {
	case "any":
		return "string"
	case "tuple":
		return "array"
	}
	name, _ := declared.(string)
	return name
}

func kindOf(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "dict"
	case json.Number:
		if strings.ContainsAny(value.String(), ".eE") {
			return "float"
		}
		return "integer"
	}
	return "none"
}

// kindOfFirst is the kind of the first value other than "".
func kindOfFirst(values []any) string {
	for _, v := range values {
		if v != "" {
			return kindOf(v)
		}
	}
	return ""
}

func (a accepted) matches(got any) bool {
	if isOmitted(got) {
		return !a.required && slices.Contains(a.values, any(""))
	}
	kind, answerKind := kindOf(got), kindOfFirst(a.values)
	if kind == "integer" && a.kind == "float" {
		kind = "float"
	}
	if a.kind == "" || kind != a.kind && kind != answerKind || kind == a.kind && !a.itemKindsFit(got) {
		return false
	}
	same := looselyEqual
	if answerKind != "" && answerKind != a.kind { // a variable's name, say
		same = equal
	}
	return slices.ContainsFunc(a.values, func(want any) bool { return same(want, got) })
}

func (a accepted) itemKindsFit(got any) bool {
	items, ok := got.([]any)
	if !ok || a.itemKind == "" {
		return true
	}
	return slices.ContainsFunc(a.values, func(want any) bool {
		wantItems, isList := want.([]any)
		return !isList || !slices.ContainsFunc(items, func(item any) bool {
			return kindOf(item) != a.itemKind && kindOf(item) != kindOfFirst(wantItems)
		})
	})
}

// looselyEqual normalises strings at the top and one level down. An expected
// object holds a list of accepted values under each key.
func looselyEqual(want, got any) bool {
	switch got := got.(type) {
	case []any:
		if want == "" {
			return len(got) == 0
		}
		items, ok := want.([]any)
		return ok && slices.EqualFunc(items, got, func(want, got any) bool {
			if reflect.TypeOf(got) == reflect.TypeFor[map[string]any]() {
				return looselyEqual(want, got)
			}
			return equalNormalised(want, got)
		})
	case map[string]any:
		keys, ok := want.(map[string]any)
		for key := range got {
			ok = ok && keys[key] != nil
		}
		for key, values := range keys {
			values, _ := values.([]any)
			value, given := got[key]
			if !given {
				value = ""
			}
			ok = ok && slices.ContainsFunc(values, func(want any) bool { return equalNormalised(want, value) })
		}
		return ok
	}
	return equalNormalised(want, got)
}

func equalNormalised(want, got any) bool {
	normalise := func(value any) any {
		text, ok := value.(string)
		if !ok {
			return value
		}
		return strings.Map(func(r rune) rune {
			if r == '\'' {
				return '"'
			} else if strings.ContainsRune(" ,./-_*^", r) {
				return -1
			}
			return r
		}, strings.ToLower(text))
	}
	return equal(normalise(want), normalise(got))
}
