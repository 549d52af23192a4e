package eval

import (
	"fmt"
	"slices"
)

// maxOutputFaults bounds the faults of one output. Its fields are all scored.
const maxOutputFaults = 50

// A check is an expected value, taken apart into its fields. One without fields or items is a single field.
type check struct {
	want     any
	matches  matcher
	name     string // in the object above it
	fields   []*check
	items    []*check
	anyOrder bool
}

// newCheck splits an expected value into its fields. The whole value has
// already compiled to matches, so its parts compile too.
func newCheck(want any, schema *schema, matches matcher) *check {
	c := &check{want: want, matches: matches}
	list, _ := want.([]any)
	if object, ok := want.(map[string]any); ok {
		name, operand, isOperator := operator(object)
		if !isOperator {
			fields, _ := compileFields(object, schema)
			c.fields = checksOf(fields, schema)
		} else if name == "any_order" {
			list, _ = operand.([]any)
			c.anyOrder = true
		}
	}
	if slices.ContainsFunc(list, hasFields) {
		matchers, _ := compileEach(list, schema.items())
		for i, matches := range matchers {
			c.items = append(c.items, newCheck(list[i], schema.items(), matches))
		}
	}
	return c
}

func checksOf(fields []field, schema *schema) (checks []*check) {
	for _, f := range fields {
		c := newCheck(f.want, schema.property(f.name), f.matches)
		c.name = f.name
		checks = append(checks, c)
	}
	return checks
}

func hasFields(want any) bool {
	if list, ok := want.([]any); ok {
		return slices.ContainsFunc(list, hasFields)
	}
	object, _ := want.(map[string]any)
	_, _, isOperator := operator(object)
	return len(object) > 0 && !isOperator
}

// A place is where a value stands, written in two ways: as a field, which is the
// same for all items of a list, and as an exact path.
type place struct{ field, exact string }

func (p place) key(name string) place { return place{p.field + "." + name, p.exact + "." + name} }

func (p place) item(index int) place {
	return place{p.field + "[]", fmt.Sprintf("%s[%d]", p.exact, index)}
}

// walk calls visit for each field, with what is wrong with it, or "" if nothing is.
func (c *check) walk(got any, at place, visit func(at place, wrong string)) {
	switch {
	case c.fields != nil:
		object, _ := got.(map[string]any)
		if object == nil && c.matches(map[string]any{}) { // No field would show it.
			visit(at, "is no object")
		}
		for _, inner := range c.fields {
			inner.walk(argument(object, inner.name), at.key(inner.name), visit)
		}
	case c.items != nil:
		c.walkItems(got, at, visit)
	case c.matches(got):
		visit(at, "")
	case isOmitted(got):
		visit(at, "is missing; expected "+show(c.want))
	default:
		visit(at, fmt.Sprintf("is %s; expected %s", show(got), show(c.want)))
	}
}

// walkItems compares items by position where it can. Otherwise it pairs each item with the most
// similar one, so that one missing row does not make all later rows wrong.
func (c *check) walkItems(got any, at place, visit func(at place, wrong string)) {
	values, _ := got.([]any)
	wrong := ""
	if len(values) != len(c.items) {
		wrong = fmt.Sprintf("has a length of %d; expected %d", len(values), len(c.items))
	}
	visit(at, wrong)
	var positions []int
	if c.anyOrder || wrong != "" {
		positions = pairUp(c.items, values)
	}
	for i, item := range c.items {
		var value any = omitted{}
		if positions == nil {
			value = values[i]
		} else if positions[i] >= 0 {
			value = values[positions[i]]
		}
		item.walk(value, at.item(i), visit)
	}
}

// pairUp gives each check a value that matches it, or else the nearest one that is left, or -1.
func pairUp(checks []*check, values []any) []int {
	positions := assign(len(checks), len(values), func(i, j int) bool { return checks[i].matches(values[j]) })
	taken := map[int]bool{}
	for _, j := range positions {
		taken[j] = true
	}
	for i, c := range checks {
		if positions[i] >= 0 {
			continue
		}
		fewest := 0
		for j, value := range values {
			if taken[j] {
				continue
			}
			wrong := c.countWrong(value)
			if positions[i] < 0 || wrong < fewest {
				positions[i], fewest = j, wrong
			}
			if fewest <= 1 { // None that is left matches in full.
				break
			}
		}
		taken[positions[i]] = true
	}
	return positions
}

// countWrong counts the fields that differ, at the first level.
func (c *check) countWrong(got any) (wrong int) {
	object, _ := got.(map[string]any)
	for _, inner := range c.fields {
		if !inner.matches(argument(object, inner.name)) {
			wrong++
		}
	}
	return wrong
}
