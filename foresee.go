package werk

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/werk/werk/internal/reason"
)

// maxForeseen bounds a batch of approvals. The writes after it make another.
const maxForeseen = 5000

// A Foresight yields the calls that a plan would make next if its open writes, and
// each call yielded, were to succeed. It stops where the plan needs one of their results.
//
// It is asked when the run is about to wait, and is listened to up to the first read.
// The approvals of the writes are raised at once, but a write runs only when the plan
// makes it, with the same ID, tool and input, and only if its action is still the same.
// What the plan no longer reaches is withdrawn.
type Foresight func(context.Context, Progress) iter.Seq[Block]

// raiseAhead asks for the approvals of the writes that are expected to follow the turn.
func (g gate) raiseAhead(ctx context.Context) error {
	if g.tools.agent.Foresee == nil {
		return nil
	}
	if err := g.expire(g.stillAhead()); err != nil || g.foresaw {
		return err
	}
	g.session.mu.Lock()
	lacksAccount := slices.ContainsFunc(g.turn, (*callState).waitsForAccount)
	g.session.mu.Unlock()
	if lacksAccount { // The approvals will name it.
		return nil
	}
	expected, err := g.foresee(ctx)
	if err != nil {
		return err
	}
	err = g.session.commit(func() ([]Event, error) { return recorder(g).foreseeing(expected), nil })
	if err != nil {
		return err
	}
	// The turn comes first, so that a write which repeats one of it is known for that.
	writes := slices.DeleteFunc(slices.Clone(g.turn), func(c *callState) bool { return c.outcome != nil })
	writes = slices.DeleteFunc(writes, func(c *callState) bool { return !g.standing(c).waits || !g.isWrite(c) })
	for _, call := range expected {
		writes = append(writes, g.calls[call.ID])
	}
	return g.raise(ctx, writes)
}

// foresee returns the expected writes that may need a yes.
func (g gate) foresee(ctx context.Context) ([]Block, error) {
	readWaits := slices.ContainsFunc(g.turn, func(c *callState) bool { return c.outcome == nil && !g.isWrite(c) })
	if readWaits {
		return nil, nil
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var expected []Block
	seen := map[string]bool{}
	// A foresight that panics has seen no further, which is no reason to fail the run.
	_, _ = contain(func() (none struct{}, _ error) {
		for call := range g.tools.agent.Foresee(ctx, planner(g).progress(ctx, abort)) {
			call.Type = BlockCall
			normalizeInput(&call)
			tool := g.tools.byName[call.Name]
			if tool == nil || !tool.writes() || seen[call.ID] || !g.mayMake(&call) || len(seen) == maxForeseen {
				break
			}
			seen[call.ID] = true
			if g.mayAsk(newCallState(g.run, call, g.Started)) {
				expected = append(expected, call)
			}
		}
		return none, nil
	})
	return expected, context.Cause(ctx)
}

// mayMake reports whether a call's ID is new to the run, or that of the same call as it was foreseen.
func (r *run) mayMake(call *Block) bool {
	c := r.calls[call.ID]
	return c == nil || c.ahead && c.name == call.Name && bytes.Equal(c.input, call.Input)
}

// stillAhead returns the foreseen calls that have been neither made nor ended.
func (r *run) stillAhead() []*callState {
	return slices.DeleteFunc(slices.Clone(r.foreseen), func(c *callState) bool { return !c.ahead || c.outcome != nil })
}

func (r *run) foldForeseen(e *Event) {
	for _, call := range e.Foreseen {
		c := newCallState(r, call, e.Time)
		c.ahead = true
		r.calls[c.id] = c
		r.foreseen = append(r.foreseen, c)
	}
}

// foreseeing records the calls that are expected for the first time, and
// withdraws the requests of those that no longer are.
func (r recorder) foreseeing(expected []Block) []Event {
	var events []Event
	var fresh []Block
	isExpected := make(map[string]bool, len(expected))
	for _, call := range expected {
		isExpected[call.ID] = true
		if r.calls[call.ID] == nil {
			fresh = append(fresh, call)
		}
	}
	for _, c := range r.stillAhead() {
		if request := c.openRequest(); request != nil && !isExpected[c.id] {
			events = append(events, r.deciding(request, Decision{Verdict: Withdraw}))
		}
	}
	if len(fresh) > 0 {
		events = append(events, Event{Type: EventForeseen, Run: r.ID, Foreseen: fresh})
	}
	return events
}

func notReachedOutcome() Outcome {
	const text = "Not done: the run ended before it came to this call. It changed nothing."
	return Outcome{Status: CallCancelled, Reason: reason.New("not_reached"), Result: Result{Text: text}}
}
