package eval

import (
	"encoding/json"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/transcript"
)

// A trace holds the runs of a thread, with their calls as they were made.
type trace map[string]*tracedRun

type tracedRun struct {
	started *werk.Event
	end     *werk.End
	text    string // of its end
	// declined says that its model has refused, which is an answer and no failure of the provider.
	declined bool
	calls    transcript.Calls
	facts    map[string]*callFacts
}

// callFacts is what became of a call.
type callFacts struct {
	outcome *werk.Outcome
	effect  werk.Effect // known once it has passed the gate
	child   *tracedRun
	asked   bool            // it has waited for a person
	edited  json.RawMessage // the arguments that an approver has put in place
}

// A madeCall is a call with the arguments that its model or plan gave it.
type madeCall struct {
	Call
	*callFacts
	run *tracedRun
	id  string
}

func traceOf(events []werk.Event) trace {
	t := trace{}
	for i := range events {
		e := &events[i]
		if e.Start != nil {
			t[e.Run] = &tracedRun{started: e, facts: map[string]*callFacts{}}
			if parent := t[e.Start.Parent]; parent != nil {
				parent.factsOf(e.Start.ParentCall).child = t[e.Run]
			}
		}
		if run := t[e.Run]; run != nil {
			run.add(e)
		}
	}
	return t
}

func (r *tracedRun) add(e *werk.Event) {
	if e.Decision == nil {
		r.calls.Add(e)
	}
	if e.Effect != "" {
		r.factsOf(e.Call).effect = e.Effect
	}
	switch {
	case e.Outcome != nil:
		r.factsOf(e.Call).outcome = e.Outcome
	case e.Request != nil:
		r.factsOf(e.Call).asked = true
	case e.Decision != nil && e.Decision.Input != nil:
		r.factsOf(e.Call).edited = e.Decision.Input
	case e.End != nil:
		r.end, r.text = e.End, e.Text
	case e.Reply != nil && e.Reply.Stop == werk.StopRefusal:
		r.declined = true
	}
}

func (r *tracedRun) factsOf(call string) *callFacts {
	if r.facts[call] == nil {
		r.facts[call] = &callFacts{}
	}
	return r.facts[call]
}

func (r *tracedRun) isPlan() bool { return r.started.Start.Kind == werk.PlanRun }

func (f *callFacts) status() werk.CallStatus {
	if f.outcome == nil {
		return ""
	}
	return f.outcome.Status
}

func (f *callFacts) isProgram() bool { return f.child != nil && f.child.started.Start.Borrows }

// made lists a run's calls. A program's calls come before the call that ran the program.
// With deep, so do the calls of any other run that a call started.
func (r *tracedRun) made(deep bool) (calls []madeCall) {
	for _, call := range r.calls.InOrder {
		facts, input := r.factsOf(call.ID), call.Input
		if facts.isProgram() || deep && facts.child != nil {
			calls = append(calls, facts.child.made(deep)...)
		}
		if call.Text != "" { // arguments that were no JSON object
			input = json.RawMessage(show(call.Text))
		}
		made := Call{Tool: call.Name, Input: input}
		calls = append(calls, madeCall{Call: made, callFacts: facts, run: r, id: call.ID})
	}
	return calls
}

// counted returns the calls that a case is judged on, among them all those of the tools that named accepts.
//
// For an agent, these are all calls except successful housekeeping. For a workflow, whose author
// chose its reads, they are the writes at any depth and the calls that the gate refused. A call
// that an agent's model had to correct does not count.
func (r *tracedRun) counted(named func(tool string) bool) []madeCall {
	return slices.DeleteFunc(r.made(r.isPlan()), func(call madeCall) bool {
		switch {
		case r.isPlan() && call.isModelsSlip():
			return true
		case named(call.Tool):
			return false
		case r.isPlan():
			return call.effect == werk.Read || call.child != nil
		}
		return call.isHousekeeping() && call.status() == werk.CallDone
	})
}

// isHousekeeping reports whether a call only finds a deferred tool, reads on in a long result,
// or runs a program. A program's own calls are judged in its place.
func (c madeCall) isHousekeeping() bool {
	return c.isProgram() || slices.Contains([]string{"read_result", "find_tools", "program.save"}, c.Tool)
}

// isInvalid reports whether no case could expect a call, because its tool
// does not exist or its arguments break the schema.
func (c madeCall) isInvalid() bool {
	return c.refusedAs("invalid_arguments") || c.refusedAs("no_tool")
}

func (c madeCall) isModelsSlip() bool { return !c.run.isPlan() && c.isInvalid() }

func (c madeCall) refusedAs(code string) bool {
	return c.status() == werk.CallRefused && c.outcome.Reason != nil && c.outcome.Reason.Code == code
}

// Call is a call that the model made.
type Call struct {
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
}

func (c Call) String() string { return c.Tool + " " + show(c.Input) }
