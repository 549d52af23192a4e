package eval

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// otherForm reports whether got has another type or spelling than want, as
// 0142 has for MEG-2026-0142, rather than being another value of the same form.
func otherForm(want, got any) bool {
	switch want := want.(type) {
	case accepted:
		hasItsType := func(v any) bool { return v != "" && reflect.TypeOf(v) == reflect.TypeOf(got) }
		return !slices.ContainsFunc(want.values, hasItsType)
	case cell:
		text, ok := got.(string)
		return ok && otherForm(string(want), text)
	case map[string]any:
		switch name, operand, ok := operator(want); {
		case !ok:
		case name == "one_of":
			choices, _ := operand.([]any)
			return slices.ContainsFunc(choices, func(choice any) bool { return otherForm(choice, got) })
		case name == "absent":
			return false
		default:
			return name == "pattern" || otherForm(operand, got)
		}
	case string:
		if got, ok := got.(string); ok {
			return bare(want) == bare(got) || isCode(want) && shape(want) != shape(got)
		}
	}
	typed, err := decode([]byte(show(want)))
	return err == nil && reflect.TypeOf(typed) != reflect.TypeOf(got)
}

// isCode reports whether text is a value such as an id or a date, which has a form.
func isCode(text string) bool {
	return strings.ContainsFunc(text, unicode.IsDigit) && !strings.Contains(text, " ")
}

// shape turns each letter into a and each digit into 9.
func shape(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '9'
		case unicode.IsLetter(r):
			return 'a'
		}
		return r
	}, text)
}

// bare keeps the letters and digits, in lower case.
func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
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
