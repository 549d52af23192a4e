package werk

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"
)

// A phase is how far a call has come. Only [phase.after] moves a call on.
type phase uint8

const (
	proposed          phase = iota // nothing of it is under way
	reading                        // it was started as a read, and may be started again
	writing                        // it was started as a write, and may have taken effect
	askingBeforeWrite              // a write has stopped to ask, and has changed nothing
	askingMidWrite                 // a write has stopped to ask, and may have changed something
	ended                          // it has its outcome, and was no write under way
	endedAfterWrite                // it has its outcome, which says whether the write took effect
)

// after returns the phase that follows one of the call's events.
func (p phase) after(e *Event) phase {
	switch e.Type {
	case EventCallStarted:
		if e.Effect == Write {
			return writing
		}
		return reading
	case EventRequestOpened:
		return p.afterAsking(e.Request)
	case EventCallEnded:
		if p == writing {
			return endedAfterWrite
		}
		return ended
	}
	return p
}

func (p phase) afterAsking(request *Request) phase {
	switch {
	case request.Kind == KindUnknownOutcome:
		return writing
	case request.Kind == KindApproval:
		return p
	case !p.begunAsWrite():
		return proposed
	case request.Kind == KindConnect && p == askingMidWrite:
		return p
	case request.Kind == KindQuestion && request.Question.Midway:
		return askingMidWrite
	}
	return askingBeforeWrite
}

// begunAsWrite reports whether an open call has been entered as a write.
func (p phase) begunAsWrite() bool {
	return p == writing || p == askingBeforeWrite || p == askingMidWrite
}

// mayHaveActed reports whether an open call may have changed something.
func (p phase) mayHaveActed() bool { return p == writing || p == askingMidWrite }

// A callState is all that the journal says about one call.
type callState struct {
	id, name string
	number   int // its position in its conversation, from 1
	run      *run
	position int             // among the calls that its run has made or foreseen, from 1
	input    json.RawMessage // as the model or the plan wrote it
	edited   json.RawMessage // what an approver put in its place
	broken   string          // the arguments, if they were not a JSON object
	made     time.Time
	phase    phase
	// ahead says that the call was foreseen and has not been made yet.
	ahead    bool
	action   *Action
	claim    *Claim
	requests []*Request
	// voided is an approval that was given before a restore, and may have been used since.
	voided  *Request
	child   *run
	outcome *Outcome
}

func newCallState(r *run, call Block, made time.Time) *callState {
	return &callState{
		id: call.ID, name: call.Name, run: r, position: len(r.calls) + 1,
		input: call.Input, broken: call.Text, made: made,
	}
}

// arguments returns the call's input, or what a person put in its place.
func (c *callState) arguments() json.RawMessage {
	if c.edited != nil {
		return c.edited
	}
	return c.input
}

// request returns the call's latest request of a kind.
func (c *callState) request(kind RequestKind) *Request {
	for _, request := range slices.Backward(c.requests) {
		if request.Kind == kind {
			return request
		}
	}
	return nil
}

func (c *callState) openRequest() *Request {
	if len(c.requests) == 0 {
		return nil
	}
	last := c.requests[len(c.requests)-1]
	if last.Decision != nil {
		return nil
	}
	return last
}

// approval returns the call's latest approval, unless that has been withdrawn.
func (c *callState) approval() *Request {
	request := c.request(KindApproval)
	if request != nil && request.Decision != nil && request.Decision.Verdict == Withdraw {
		return nil
	}
	return request
}

// openChild returns the call's child run, unless that has ended.
func (c *callState) openChild() *run {
	if c.child == nil || c.child.Status.Ended() {
		return nil
	}
	return c.child
}

// sameCall reports whether two ended calls asked for the same and got the same.
func sameCall(a, b *callState) bool {
	if a.name != b.name || a.broken != b.broken || !bytes.Equal(a.input, b.input) {
		return false
	}
	return sameOutcome(a.outcome, b.outcome)
}

func sameOutcome(a, b *Outcome) bool {
	if a.Status != b.Status || a.Text != b.Text || !bytes.Equal(a.Value, b.Value) {
		return false
	}
	if a.Rest.checksum() != b.Rest.checksum() {
		return false
	}
	return slices.EqualFunc(a.Sources, b.Sources, func(s, t Source) bool { return s.Text == t.Text }) &&
		slices.EqualFunc(a.Media, b.Media, func(m, n Media) bool { return bytes.Equal(m.Data, n.Data) })
}
