package eval

import (
	"fmt"
	"maps"
	"slices"
)

// expectation is an Expected that is ready to match.
type expectation struct {
	Expected
	fields []field
	schema *schema // nil where the gate's verdict does not count
	closed bool    // arguments that are not named are wrong
}

// faults returns the ways in which arguments differ from those of the expected call.
func (e *expectation) faults(input any) []Fault {
	arguments, ok := input.(map[string]any)
	if !ok {
		return []Fault{newFault(WrongFormat, e.Tool, "", "the arguments are not a JSON object")}
	}
	var faults []Fault
	for _, f := range mismatches(e.fields, arguments) {
		faults = append(faults, e.mismatch(f, argument(arguments, f.name)))
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		switch _, named := e.Input[name]; {
		case named:
		case e.closed:
			detail := "passed " + name + ", which the right call does not have"
			faults = append(faults, newFault(WrongValue, e.Tool, "", detail))
		case e.breaksSchema(name, arguments[name]):
			detail := fmt.Sprintf("passed %s as %s, which breaks the schema", show(arguments[name]), name)
			fault := newFault(WrongFormat, e.Tool, name, detail)
			fault.Subject = e.subject(field{name: name})
			faults = append(faults, fault)
		}
	}
	if faults == nil {
		if mistakes := e.schema.mistakes(input); mistakes != "" {
			faults = append(faults, newFault(WrongFormat, e.Tool, "", "the arguments break the schema: "+mistakes))
		}
	}
	return faults
}

// mismatch is the fault of an argument that is not the expected one.
func (e *expectation) mismatch(f field, got any) Fault {
	class, did := WrongValue, fmt.Sprintf("passed %s as %s", show(got), f.name)
	if isOmitted(got) {
		did = "left out " + f.name
	} else if e.breaksSchema(f.name, got) || otherForm(f.want, got) {
		class = WrongFormat
	}
	fault := newFault(class, e.Tool, f.name, did+"; expected "+show(f.want))
	fault.Subject, fault.Omitted = e.subject(f), isOmitted(got)
	return fault
}

func (e *expectation) breaksSchema(name string, value any) bool {
	return e.schema.property(name).mistakes(value) != ""
}

// subject returns a key for the kind of value that a parameter holds. A code such as
// MEG-2026-0142, or a date, is identified by its form, whatever the parameter is called. Any
// other value is identified by the parameter's name, type and choices.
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
