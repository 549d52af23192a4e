package eval

import "encoding/json"

// literals returns the single values that an expected argument allows, with a list's items in place
// of the list. If the argument has a pattern, it allows other values too.
func literals(want any, of *schema) (values []any, all bool) {
	switch want := want.(type) {
	case cell:
		value, _ := want.typed(of) // the suite has been checked
		return literals(value, of)
	case accepted:
		return literals(want.values, nil)
	case []any:
		return literalsOfEach(want, of.items())
	case map[string]any:
		name, operand, ok := operator(want)
		choices, _ := operand.([]any)
		switch {
		case !ok:
		case name == "one_of":
			return literalsOfEach(choices, of)
		case name == "absent" || name == "pattern":
			return nil, name == "absent"
		default:
			return literals(operand, of)
		}
	}
	value, _ := decode([]byte(show(want))) // a Go caller's []string becomes a []any
	if items, ok := value.([]any); ok {
		return items, true
	}
	return []any{value}, true
}

func literalsOfEach(wants []any, of *schema) (values []any, all bool) {
	all = true
	for _, want := range wants {
		some, complete := literals(want, of)
		values, all = append(values, some...), all && complete
	}
	return values, all
}

// oneValueOf returns a value that an expected argument allows, or nil if it spells none out.
func oneValueOf(want any) any {
	matcher, _ := want.(map[string]any)
	name, operand, isMatcher := operator(matcher)
	choices, _ := operand.([]any)
	switch {
	case !isMatcher:
		return want
	case name == "one_of" && len(choices) > 0:
		return oneValueOf(choices[0])
	case name == "any_order" || name == "equals":
		return operand
	}
	return nil
}

// literalInput turns the arguments of a call into an expectation of just those.
func literalInput(raw json.RawMessage) map[string]any {
	value, _ := decode(raw)
	arguments, _ := value.(map[string]any)
	for name, argument := range arguments {
		arguments[name] = literal(argument)
	}
	return arguments
}

// literal keeps a value from being taken for a matcher.
func literal(value any) any {
	if holdsOperator(value) {
		return map[string]any{"equals": value}
	}
	return value
}
