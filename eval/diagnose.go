package eval

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// Class is a kind of failure.
type Class string

// The classes of failure.
const (
	WrongTool   Class = "wrong_tool"
	ExtraCall   Class = "extra_call"
	MissingCall Class = "missing_call"
	WrongOrder  Class = "wrong_order"
	WrongFormat Class = "wrong_format" // or wrong type
	WrongValue  Class = "wrong_value"
	WrongAnswer Class = "wrong_answer"
	NoEnd       Class = "no_end" // the run hit a limit
)

// Label is the class in words.
func (c Class) Label() string {
	if c == WrongFormat {
		return "wrong type or format"
	}
	return strings.ReplaceAll(string(c), "_", " ")
}

// Fault is one reason why a sample failed.
type Fault struct {
	Class Class `json:"class"`
	// Tool and Parameter name the definition at fault.
	Tool      string `json:"tool,omitempty"`
	Parameter string `json:"parameter,omitempty"`
	// Called is the tool that was taken in place of Tool.
	Called string `json:"called,omitempty"`
	// Subject stands for what Parameter should hold. Parameters that hold the same thing have the same one.
	Subject string `json:"subject,omitempty"`
	// Omitted says that Parameter was left out.
	Omitted bool   `json:"omitted,omitempty"`
	Detail  string `json:"detail"`
	// Change names the part to change.
	Change string `json:"change"`
}

func newFault(class Class, tool, parameter, detail string) Fault {
	f := Fault{Class: class, Tool: tool, Parameter: parameter, Detail: detail}
	switch {
	case tool == "":
		f.Change = "the agent's instructions"
	case parameter == "":
		f.Change = "the description of " + tool
	case class == WrongFormat:
		f.Change = "the schema and examples of " + tool + "." + parameter
	default:
		f.Change = "the description of " + tool + "." + parameter
	}
	return f
}

// Call is a call that the model made.
type Call struct {
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
}

func (c Call) String() string { return c.Tool + " " + show(c.Input) }

// expectation is an Expected that is ready to match.
type expectation struct {
	Expected
	fields []field
	schema *schema // nil where the gate's verdict does not count
	closed bool    // arguments that are not named are wrong
}

// faults says what keeps arguments from being those of the expected call.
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

// otherForm reports whether got has another type or spelling than want, as
// 0142 has for MEG-2026-0142, rather than being another value of the same form.
func otherForm(want, got any) bool {
	switch want := want.(type) {
	case accepted:
		return !slices.ContainsFunc(want.values, func(v any) bool { return v != "" && reflect.TypeOf(v) == reflect.TypeOf(got) })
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

// diagnose returns nothing if calls are exactly the expected ones, and otherwise what went wrong.
func diagnose(wants []expectation, calls []Call, ordered bool) []Fault {
	// against[i][j] is what keeps call j from being want i, where both name the same tool.
	against := make([][][]Fault, len(wants))
	for i := range wants {
		against[i] = make([][]Fault, len(calls))
	}
	for j, call := range calls {
		input, _ := decode(call.Input)
		for i := range wants {
			if wants[i].Tool == call.Tool {
				against[i][j] = wants[i].faults(input)
			}
		}
	}
	fits := func(i, j int) bool { return wants[i].Tool == calls[j].Tool && against[i][j] == nil }

	var missing []int
	used := make([]bool, len(calls))
	for i, j := range assign(len(wants), len(calls), fits) {
		if j < 0 {
			missing = append(missing, i)
		} else {
			used[j] = true
		}
	}
	if missing == nil && len(wants) == len(calls) {
		for i := range wants {
			if ordered && !fits(i, i) {
				return []Fault{newFault(WrongOrder, wants[i].Tool, "", fmt.Sprintf("call %d was %s; expected %s", i+1, calls[i], wants[i]))}
			}
		}
		return nil
	}

	var faults []Fault
	missing = slices.DeleteFunc(missing, func(i int) bool { // the right tool with the wrong arguments
		closest := -1
		for j := range calls {
			if !used[j] && against[i][j] != nil && (closest < 0 || len(against[i][j]) < len(against[i][closest])) {
				closest = j
			}
		}
		if closest >= 0 {
			used[closest] = true
			faults = append(faults, against[i][closest]...)
		}
		return closest >= 0
	})
	for j, call := range calls {
		if used[j] {
			continue
		}
		if len(missing) > 0 {
			want := wants[missing[0]].Tool
			f := newFault(WrongTool, want, "", fmt.Sprintf("called %s; expected %s", call.Tool, want))
			f.Called, missing = call.Tool, missing[1:]
			faults = append(faults, f)
		} else if f, ok := firstTry(against, j); ok {
			faults = append(faults, f)
		} else {
			faults = append(faults, newFault(ExtraCall, call.Tool, "", "also called "+call.String()))
		}
	}
	for _, i := range missing {
		faults = append(faults, newFault(MissingCall, wants[i].Tool, "", "did not call "+wants[i].String()))
	}
	return faults
}

// firstTry finds that a surplus call is a right one in the wrong format, which
// the model then repeated: the fault lies with the format, not with the description.
func firstTry(against [][][]Fault, call int) (Fault, bool) {
	for i := range against {
		if faults := against[i][call]; len(faults) == 1 && faults[0].Class == WrongFormat {
			return faults[0], true
		}
	}
	return Fault{}, false
}
