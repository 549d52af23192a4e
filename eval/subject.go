package eval

import (
	"regexp"
	"strings"
	"sync"
)

// subject stands for what a parameter holds. A code such as MEG-2026-0142 or a date
// is known by its form, under any name. All else is known by its name, type and choices.
func (e *expectation) subject(f field) string {
	property := e.schema.property(f.name)
	values, _ := literals(f.want, property)
	for _, value := range values {
		text, _ := value.(string)
		if form := formOf(text); form != "" {
			return form
		}
	}
	return f.name + " " + show([]any{property.keyword("type"), property.keyword("enum")})
}

var numberedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\d]*\d[\pL\d]*`) })

// formOf turns MEG-2026-0142 into MEG-9-9. It is empty for a text that is no code of several parts.
func formOf(text string) string {
	form := numberedWord().ReplaceAllString(text, "9")
	if !isCode(text) || strings.Trim(form, "9.,-") == "" && strings.Count(form, "9") < 3 { // a plain number
		return ""
	}
	return form
}

// literals returns the single values that an expected argument allows, with a
// list's items in place of the list. They are not all if it has a pattern.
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
