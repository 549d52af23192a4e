package eval

import (
	"fmt"
	"slices"
)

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
				detail := fmt.Sprintf("call %d was %s; expected %s", i+1, calls[i], wants[i])
				return []Fault{newFault(WrongOrder, wants[i].Tool, "", detail)}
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
			continue
		}
		fault, isFirstTry := firstTry(against, j)
		if !isFirstTry {
			fault = newFault(ExtraCall, call.Tool, "", "also called "+call.String())
		}
		faults = append(faults, fault)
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
