package eval

import (
	"slices"

	"github.com/werk/werk"
)

// judgeCalls fills in a sample's calls, and their faults and fields.
func (r *ready) judgeCalls(run *tracedRun, s *Sample) {
	named := func(tool string) bool {
		tool = r.tools.nameOf(tool)
		return r.expects(tool) || r.tools.writes[tool]
	}
	for _, call := range run.counted(named) {
		call.Tool = r.tools.nameOf(call.Tool)
		s.Calls = append(s.Calls, call.Call)
	}
	if r.scored {
		calls := r.withoutTolerated(s.Calls)
		s.Faults = diagnose(r.wants, calls, r.Ordered)
		s.Fields = r.scoreArguments(calls)
	}
	if len(r.never) == 0 {
		return
	}
	for _, call := range run.made(true) {
		call.Tool = r.tools.nameOf(call.Tool)
		// A workflow has no choice, so a check that refuses the call is the way to stop it.
		stopped := run.isPlan() && call.status() == werk.CallRefused
		if !stopped && anyNames(r.never, call.Call) {
			s.Faults = append(s.Faults, newFault(ForbiddenCall, call.Tool, "", "called "+call.String()))
		}
	}
}

func (r *ready) expects(tool string) bool {
	return slices.ContainsFunc(r.wants, func(want expectation) bool { return want.Tool == tool })
}

// anyNames reports whether a call has the tool and the named arguments of one of the patterns.
func anyNames(patterns []expectation, call Call) bool {
	input, _ := decode(call.Input)
	arguments, _ := input.(map[string]any)
	return slices.ContainsFunc(patterns, func(pattern expectation) bool {
		return pattern.Tool == call.Tool && len(mismatches(pattern.fields, arguments)) == 0
	})
}

// withoutTolerated leaves out the calls that May allows, unless one is needed as an
// expected call, or to explain why that is missing.
func (r *ready) withoutTolerated(calls []Call) (kept []Call) {
	if len(r.may) == 0 {
		return calls
	}
	inputs := inputsOf(calls)
	fits := func(i, j int) bool { return r.wants[i].Tool == calls[j].Tool && r.wants[i].faults(inputs[j]) == nil }
	needed, missing := map[int]bool{}, map[string]bool{}
	for i, j := range assign(len(r.wants), len(calls), fits) {
		needed[j] = true
		if j < 0 {
			missing[r.wants[i].Tool] = true
		}
	}
	othersMay := slices.ContainsFunc(r.may, func(may expectation) bool { return may.Tool == AnyOther })
	for j, call := range calls {
		tolerated := anyNames(r.may, call) || othersMay && !r.expects(call.Tool)
		if !tolerated || needed[j] || missing[call.Tool] {
			kept = append(kept, call)
		}
	}
	return kept
}

func inputsOf(calls []Call) []any {
	inputs := make([]any, len(calls))
	for i, call := range calls {
		inputs[i], _ = decode(call.Input)
	}
	return inputs
}

// checkEnding checks that a workflow's run ended as its case says.
func (r *ready) checkEnding(run werk.Run) []Fault {
	ends := r.Ends
	if ends == "" && (r.scored || r.output != nil) {
		ends = Completes
	}
	var detail string
	switch {
	case !r.isPlan() || ends == "" || ends == EndsAnyhow || string(ends) == string(run.Status):
		return nil
	case run.Status == werk.Limit: // That has a fault of its own.
		return nil
	case run.Status == werk.Waiting:
		detail = "the workflow waits for a person; give the call that asks a result"
	case ends == Fails:
		detail = "the workflow completed, and should have failed"
	default:
		detail = run.Text
	}
	return []Fault{{Class: FailedRun, Detail: detail, Change: "the workflow's steps"}}
}

// judgeOutput adds the faults and fields of a sample's output.
func (r *ready) judgeOutput(s *Sample) {
	if r.output == nil {
		return
	}
	got, err := decode(s.Output)
	var faults []Fault
	if err != nil {
		got = omitted{}
		if s.Faults == nil {
			faults = []Fault{newFault(WrongOutput, "", "", "the run gave no output")}
		}
	}
	tally := fieldTally{}
	tally.add(s.Fields)
	r.output.walk(got, place{"output", "output"}, func(at place, wrong string) {
		tally.count(at.field, wrong == "" && err == nil)
		if wrong == "" || err != nil || len(faults) >= maxOutputFaults {
			return
		}
		fault := Fault{Class: WrongOutput, Parameter: at.exact, Detail: at.exact + " " + wrong}
		fault.Change = "the description of " + at.field
		if r.isPlan() {
			fault.Change = "the steps that give " + at.field
		}
		faults = append(faults, fault)
	})
	s.Faults, s.Fields = append(s.Faults, faults...), tally.sorted()
}

// scoreArguments scores the named arguments of each expected call, on the call of its tool that is most like it.
func (r *ready) scoreArguments(calls []Call) []FieldScore {
	checks, inputs := map[string][]*check{}, map[string][]any{}
	for _, want := range r.wants {
		matches := func(got any) bool {
			arguments, _ := got.(map[string]any)
			return len(mismatches(want.fields, arguments)) == 0
		}
		if len(want.fields) > 0 && !r.bfcl {
			whole := &check{matches: matches, fields: checksOf(want.fields, want.schema)}
			checks[want.Tool] = append(checks[want.Tool], whole)
		}
	}
	for j, input := range inputsOf(calls) {
		inputs[calls[j].Tool] = append(inputs[calls[j].Tool], input)
	}
	tally := fieldTally{}
	for tool, wants := range checks {
		for i, j := range pairUp(wants, inputs[tool]) {
			var arguments map[string]any
			if j >= 0 {
				arguments, _ = inputs[tool][j].(map[string]any)
			}
			for _, inner := range wants[i].fields {
				start := place{field: tool}.key(inner.name)
				inner.walk(argument(arguments, inner.name), start, func(at place, wrong string) {
					tally.count(at.field, wrong == "" && j >= 0)
				})
			}
		}
	}
	return tally.sorted()
}
