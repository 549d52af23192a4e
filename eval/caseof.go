package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

// A Draft is a case that was made from a run, and is in no suite yet.
type Draft struct {
	Case
	// Agent is the name of the run's agent.
	Agent string
	// Files holds the files behind Attachments, in the same order. Until the case joins a
	// suite, the paths of the attachments are only these files' names.
	Files []werk.File

	corrected bool // the case expects what approvers have made of the calls
}

// CaseOf turns a run into a case that the same behaviour passes. events are those
// of the run's thread. For a run with attachments, see [DraftOfRun].
func CaseOf(events []werk.Event, run string) (Case, error) {
	draft, err := DraftOfRun(events, run)
	return draft.Case, err
}

// DraftOfRun is CaseOf, with the files that the case needs.
func DraftOfRun(events []werk.Event, id string) (Draft, error) {
	runs := traceOf(events)
	run, err := runs.subjectOf(id)
	if err != nil {
		return Draft{}, err
	}
	status := werk.Waiting
	if run.end != nil {
		status = run.end.Status
	}
	if status == werk.Limit || run.outage() != nil {
		const text = "%w run: %s has the status %s before its work was done, so its calls are not complete"
		return Draft{}, fmt.Errorf(text, werk.ErrInvalid, id, status)
	}
	d := newDraft(events, run)
	calls := run.callsToExpect()
	// A dry run has no approver, so what has followed from an edit would not happen again.
	edit := slices.IndexFunc(calls, func(call madeCall) bool { return call.edited != nil })
	if edit >= 0 || status == werk.Waiting || status == werk.Cancelled {
		d.expectUpTo(calls, edit, run)
		return d, nil
	}
	if status == werk.Failed && run.isPlan() {
		d.Ends = Fails
	}
	if status == werk.Completed && run.end.Output != nil {
		output, _ := decode(run.end.Output)
		d.Output = literal(output)
	}
	d.expect(calls, run)
	return d, nil
}

// DraftOfRequest turns an approval into a case that the run would have failed: one that was
// edited into a case that expects the edited arguments, and a denied one into a case that
// forbids the call. The case is for the agent or workflow that made the call.
func DraftOfRequest(events []werk.Event, request werk.Request) (Draft, error) {
	run, err := traceOf(events).subjectOf(request.Run)
	if err != nil {
		return Draft{}, err
	}
	if !IsCorrection(&request) {
		const text = "%w request: only an approval that a person has edited or denied can become a case; use its run"
		return Draft{}, fmt.Errorf(text, werk.ErrInvalid)
	}
	d := newDraft(events, run)
	calls := run.callsToExpect()
	isRequested := func(call madeCall) bool { return call.run.started.Run == request.Run && call.id == request.Call }
	at := slices.IndexFunc(calls, isRequested)
	if request.Decision.Verdict == werk.Deny {
		denied := Call{Tool: request.Tool, Input: request.Input}
		if at >= 0 {
			denied = calls[at].Call
		}
		d.AnyCalls, d.Never = true, []Expected{{Tool: denied.Tool, Input: literalInput(denied.Input)}}
		return d, nil
	}
	if at < 0 {
		return Draft{}, fmt.Errorf("%w request: the run has not made this call; try again when it has", werk.ErrInvalid)
	}
	d.corrected = true
	d.expectUpTo(calls, at, run)
	return d, nil
}

// IsCorrection reports whether a person has edited or denied the call that a request is about.
func IsCorrection(request *werk.Request) bool {
	decision := request.Decision
	if request.Kind != werk.KindApproval || decision == nil || decision.TimedOut {
		return false
	}
	return decision.Verdict == werk.Deny || decision.Verdict == werk.Approve && decision.Input != nil
}

// subjectOf returns a run, or for a program the run in whose place it works.
func (t trace) subjectOf(id string) (*tracedRun, error) {
	run := t[id]
	for run != nil && run.started.Start.Borrows {
		run = t[run.started.Start.Parent]
	}
	if run == nil {
		return nil, fmt.Errorf("run %s: %w", id, werk.ErrNotFound)
	}
	if run.started.Start.Kind == werk.CallRun {
		return nil, fmt.Errorf("%w run: %s had no model, so there is nothing to evaluate", werk.ErrInvalid, id)
	}
	return run, nil
}

// callsToExpect returns the calls that count, and the reads of a workflow that need a fixed result.
func (r *tracedRun) callsToExpect() []madeCall {
	waited := map[string]bool{}
	for _, call := range r.made(r.isPlan()) {
		waited[call.Tool] = waited[call.Tool] || call.hasWaited()
	}
	return r.counted(func(tool string) bool { return waited[tool] })
}

// hasWaited reports whether a read has asked a person. In an eval, it would wait for ever.
func (c madeCall) hasWaited() bool { return c.asked && c.effect == werk.Read }

// newDraft returns a case with all that a run was given.
func newDraft(events []werk.Event, run *tracedRun) Draft {
	start := run.started.Start
	d := Draft{Agent: start.Agent, Case: Case{Today: cmp.Or(start.Now, run.started.Time)}}
	if run.isPlan() {
		d.Name, d.Input = clip(run.started.Text), start.Input
	} else {
		d.Ask, d.OutputSchema = run.started.Text, start.OutputSchema
		d.Today = d.Today.Truncate(time.Second)
	}
	if told, err := time.Parse("Monday, 2006-01-02 15:04 -07:00", start.Date); err == nil {
		d.Today = told
	}
	converses := !run.isPlan() && start.Parent == ""
	for _, e := range events {
		if e.Start == nil || e.Start.Parent != "" {
			continue
		}
		before := 0
		if e.Run != start.Root && converses && e.Start.Kind == werk.ModelRun {
			d.Before = append(d.Before, e.Text)
			before = len(d.Before)
		}
		if e.Run == start.Root || !run.isPlan() {
			d.attach(e.Start.Attachments, before)
		}
		if e.Run == start.Root {
			break
		}
	}
	return d
}

func (d *Draft) attach(files []werk.File, before int) {
	for _, file := range files {
		d.Files = append(d.Files, file)
		d.Attachments = append(d.Attachments, Attachment{Path: file.Name, Before: before})
	}
}

// expectUpTo expects the calls up to an index, or all of them for -1. It allows any later call of another tool.
func (d *Draft) expectUpTo(calls []madeCall, last int, run *tracedRun) {
	if last >= 0 {
		known := calls[:last+1]
		calls = slices.DeleteFunc(slices.Clone(calls), func(call madeCall) bool {
			return !slices.ContainsFunc(known, call.hasToolOf)
		})
	}
	d.expect(calls, run)
	d.May = append(d.May, Expected{Tool: AnyOther})
	if run.isPlan() {
		d.Ends = EndsAnyhow
	}
}

// hasToolOf compares tool names with and without their source, since a
// workflow's steps say erp.book where its agents say book.
func (c madeCall) hasToolOf(other madeCall) bool {
	a, b := "."+c.Tool, "."+other.Tool
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}

// expect lists the calls, with a fixed outcome for those that a dry run could not repeat.
func (d *Draft) expect(calls []madeCall, run *tracedRun) {
	canned := map[string]bool{}
	for i, call := range calls {
		isLast := i == len(calls)-1 && d.Output == nil && !call.run.isPlan()
		canned[call.Tool] = canned[call.Tool] || call.needsCan(isLast)
	}
	d.Calls = []Expected{}
	for i, call := range calls {
		expected := Expected{Tool: call.Tool, Input: literalInput(call.Input)}
		if d.corrected && call.edited != nil {
			expected.Input = editedInput(call)
		}
		if call.isHousekeeping() { // Its code and IDs are never the same twice.
			expected.Input = nil
		}
		corrects := func(later madeCall) bool { return later.Tool == call.Tool && later.status() != werk.CallRefused }
		mayRetry := call.status() == werk.CallRefused && !call.run.isPlan()
		firstTry := mayRetry && slices.ContainsFunc(calls[i+1:], corrects)
		if call.isInvalid() || call.isHousekeeping() || firstTry && !canned[call.Tool] {
			d.May = append(d.May, expected)
			continue
		}
		if canned[call.Tool] {
			expected.Result, expected.Error = call.fixedOutcome(run.isPlan() || call.run.isPlan())
		}
		d.Calls = append(d.Calls, expected)
	}
}

// needsCan reports whether a dry run would end the call otherwise, in a way that matters to the rest of the run.
func (c madeCall) needsCan(isLast bool) bool {
	switch {
	case c.outcome == nil || c.isHousekeeping() || c.status() == werk.CallCancelled:
		return false
	case c.status() == werk.CallDenied || c.refusedAs("repeated") || c.refusedAs("action_changed"):
		return true
	case c.effect == werk.Write:
		return c.outcome.IsError() || !isLast
	}
	return c.hasWaited() || c.child != nil && slices.ContainsFunc(c.child.made(true), madeCall.hasWaited)
}

// fixedOutcome returns the call's result, as a value if code will read it, or its error.
func (c madeCall) fixedOutcome(forCode bool) (result json.RawMessage, failure string) {
	switch {
	case c.outcome == nil || c.status() == werk.CallCancelled:
		return nil, ""
	case c.outcome.IsError():
		return nil, cmp.Or(c.outcome.Text, string(c.status()))
	case c.outcome.Value != nil && (forCode || c.outcome.Text == ""):
		return c.outcome.Value, ""
	}
	withoutNote := werk.Outcome{Result: c.outcome.Result} // The note tells of an edit.
	return json.RawMessage(rawjson.Quote(withoutNote.Content())), ""
}

// editedInput expects the arguments as an approver left them, without those that were taken out.
func editedInput(call madeCall) map[string]any {
	arguments := literalInput(call.edited)
	for name := range literalInput(call.Input) {
		if _, kept := arguments[name]; !kept {
			arguments[name] = map[string]any{"absent": true}
		}
	}
	return arguments
}
