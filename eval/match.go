package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/werk/werk/internal/nearest"
)

// A matcher decides on one argument. An argument that was left out is passed as omitted{}.
type matcher func(got any) bool

type omitted struct{}

// compileMatcher builds the matcher for an expected value, and refuses a value
// that no valid call could have. A nil schema allows anything.
func compileMatcher(want any, schema *schema) (matcher, error) {
	switch want := want.(type) {
	case accepted:
		return want.matches, nil
	case cell:
		value, err := want.typed(schema)
		if err != nil {
			return nil, err
		}
		return compileMatcher(value, schema)
	case []any:
		if !holdsOperator(want) && schema.mistakes(want) != "" {
			break
		}
		items, err := compileEach(want, schema.items())
		return func(got any) bool {
			list, ok := got.([]any)
			return ok && slices.EqualFunc(items, list, func(m matcher, v any) bool { return m(v) })
		}, err
	case map[string]any:
		if name, operand, ok := operator(want); ok {
			return compileOperator(name, operand, schema)
		}
		if schema.keyword("type") != nil && !schema.lists("type", "object") {
			const text = "%s is no value of this parameter, and no matcher: " +
				"one_of, pattern, absent, any_order or equals"
			return nil, fmt.Errorf(text, show(want))
		}
		fields, err := compileFields(want, schema)
		return func(got any) bool {
			object, ok := got.(map[string]any)
			return ok && len(mismatches(fields, object)) == 0
		}, err
	}
	return compileLiteral(want, schema)
}

var operators = []string{"one_of", "pattern", "absent", "any_order", "equals"}

func operator(want map[string]any) (name string, operand any, ok bool) {
	for name, operand := range want {
		return name, operand, len(want) == 1 && slices.Contains(operators, name)
	}
	return "", nil, false
}

func compileOperator(name string, operand any, schema *schema) (matcher, error) {
	list, isList := operand.([]any)
	switch name {
	case "one_of":
		if len(list) == 0 {
			return nil, errors.New("one_of needs a list of values")
		}
		choices, err := compileEach(list, schema)
		return func(got any) bool { return slices.ContainsFunc(choices, func(m matcher) bool { return m(got) }) }, err
	case "any_order":
		if !isList {
			return nil, errors.New("any_order needs a list of values")
		}
		if schema.keyword("type") != nil && !schema.lists("type", "array") {
			return nil, errors.New("any_order is for a list, and this parameter is none")
		}
		items, err := compileEach(list, schema.items())
		return func(got any) bool {
			values, ok := got.([]any)
			fits := func(i, j int) bool { return items[i](values[j]) }
			return ok && len(values) == len(items) && !slices.Contains(assign(len(items), len(values), fits), -1)
		}, err
	case "pattern":
		text, ok := operand.(string)
		if !ok {
			return nil, errors.New("pattern needs a regular expression in quotes")
		}
		pattern, err := regexp.Compile(text)
		return func(got any) bool {
			switch got := got.(type) {
			case string:
				return pattern.MatchString(got)
			case json.Number:
				return pattern.MatchString(got.String())
			}
			return false
		}, err
	case "absent":
		absent, ok := operand.(bool)
		if !ok {
			return nil, errors.New("absent needs true or false")
		}
		return func(got any) bool { return isOmitted(got) == absent }, nil
	}
	return compileLiteral(operand, schema)
}

func compileLiteral(want any, schema *schema) (matcher, error) {
	want, err := decode([]byte(show(want))) // a Go caller's int becomes a json.Number
	if err != nil {
		return nil, err
	}
	if mistakes := schema.mistakes(want); mistakes != "" {
		return nil, fmt.Errorf("%s breaks the schema: %s", show(want), mistakes)
	}
	return func(got any) bool { return equal(want, got) }, nil
}

func compileEach(wants []any, schema *schema) ([]matcher, error) {
	matchers := make([]matcher, len(wants))
	for i, want := range wants {
		var err error
		matchers[i], err = compileMatcher(want, schema)
		if err != nil {
			return nil, err
		}
	}
	return matchers, nil
}

// field is one named argument of an expected call.
type field struct {
	name    string
	want    any
	matches matcher
}

func compileFields(want map[string]any, schema *schema) ([]field, error) {
	var fields []field
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if !schema.knows(name) {
			known := slices.Collect(maps.Keys(schema.properties()))
			return nil, fmt.Errorf("unknown parameter %q%s", name, nearest.Hint(name, known))
		}
		o, ok := want[name].(map[string]any)
		if ok && o["absent"] == true && schema.lists("required", name) {
			return nil, fmt.Errorf("%s is required, so it cannot be absent", name)
		}
		m, err := compileMatcher(want[name], schema.property(name))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		fields = append(fields, field{name, want[name], m})
	}
	return fields, nil
}

// mismatches returns the fields that the arguments do not match.
func mismatches(fields []field, arguments map[string]any) []field {
	var wrong []field
	for _, f := range fields {
		if !f.matches(argument(arguments, f.name)) {
			wrong = append(wrong, f)
		}
	}
	return wrong
}

func argument(arguments map[string]any, name string) any {
	if value, ok := arguments[name]; ok {
		return value
	}
	return omitted{}
}

func isOmitted(value any) bool {
	_, ok := value.(omitted)
	return ok
}

// assign pairs as many of n wants as possible with one of m values each, so
// that a loose want never takes the only value that a strict one accepts. It
// returns the value of each want, or -1.
func assign(n, m int, accepts func(want, value int) bool) []int {
	valueOf, wantOf := slices.Repeat([]int{-1}, n), slices.Repeat([]int{-1}, m)
	var place func(want int, tried []bool) bool
	place = func(want int, tried []bool) bool {
		for value := range m {
			if tried[value] || !accepts(want, value) {
				continue
			}
			tried[value] = true
			if wantOf[value] < 0 || place(wantOf[value], tried) {
				valueOf[want], wantOf[value] = value, want
				return true
			}
		}
		return false
	}
	for want := range n {
		place(want, make([]bool, m))
	}
	return valueOf
}

func holdsOperator(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsOperator)
	case map[string]any:
		_, _, found := operator(value)
		for _, inner := range value {
			found = found || holdsOperator(inner)
		}
		return found
	}
	return false
}
