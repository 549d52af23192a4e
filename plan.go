package werk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Plan chooses a run's next calls from the outcomes so far. It is asked again
// after each move, perhaps in another process, so it must keep no state. With
// an error the run fails, lists its writes, and keeps the move's Output.
type Plan func(context.Context, Progress) (Move, error)

// Progress is what a [Plan] knows.
type Progress struct {
	Run   string
	Input json.RawMessage
	User  User // as they are now
	// StartUser is the user as they were when the run began, so it is the same at each move.
	StartUser User
	Now       time.Time // the start of the run
	DryRun    bool
	Calls     []Block // all that the run has made, in order
	// Writes returns those of the run and of all runs below it.
	Writes func() []PastWrite
	// Outcome returns how the call with this ID ended, or nil if it was not made.
	Outcome func(id string) *Outcome
}

// A Move is a plan's next calls or, if there are none, its answer.
type Move struct {
	// Calls need an ID that is new to the run, the tool's QualifiedName and an
	// Input. They pass the gate like the calls of one model reply.
	Calls  []Block
	Output json.RawMessage
	Text   string // the answer in words; if empty, Output stands for it
}

// move asks the run's plan for its next calls.
func (r *run) move(ctx context.Context) error {
	plan := r.tools.agent.Plan
	if r.start.Tool != "" {
		plan = r.singleCall
	} else if plan == nil {
		return r.end(End{Status: Failed}, "Agent "+r.Agent+" no longer has a plan.")
	}
	move, err := contain(func() (Move, error) { return plan(ctx, r.progress()) })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	calls, fresh := slices.Clone(move.Calls), make(map[string]bool, len(move.Calls))
	for i := range calls {
		call := &calls[i]
		if err == nil && (call.ID == "" || fresh[call.ID] || r.calls[call.ID] != nil) {
			err = fmt.Errorf("the plan used the call ID %q twice, or left it out", call.ID)
		}
		call.Type, fresh[call.ID] = BlockCall, true
		normalizeInput(call)
	}
	output := r.tools.redact.value(move.Output)
	switch {
	case err != nil:
		text := r.tools.redact.text(err.Error())
		if r.start.Tool == "" {
			text = withWrites(text, r.writes())
		}
		return r.end(End{Status: Failed, Output: output}, text)
	case len(calls) == 0:
		return r.end(End{Status: Completed, Output: output}, cmp.Or(r.tools.redact.text(move.Text), string(output)))
	}
	return r.record(Event{Type: EventReply, Reply: &Reply{Stop: StopCalls, Blocks: calls}, Elapsed: r.elapsed()})
}

// singleCall is the plan of a Task that names a tool. Its answer is what a model would get.
func (r *run) singleCall(_ context.Context, p Progress) (Move, error) {
	id := "call_" + hash(r.ID)
	outcome := p.Outcome(id)
	if outcome == nil {
		return Move{Calls: []Block{{ID: id, Name: r.start.Tool, Input: p.Input}}}, nil
	}
	text := capped(outcome.Content(), id, r.tools.limits.ResultBytes)
	if outcome.IsError() {
		return Move{}, errors.New(text)
	}
	return Move{Text: text, Output: outcome.Value}, nil
}

func (r *run) progress() Progress {
	calls := make([]Block, len(r.made))
	for i, c := range r.made {
		calls[i] = Block{Type: BlockCall, ID: c.id, Name: c.name, Input: c.input}
	}
	return Progress{
		Run: r.ID, Input: r.start.Input, User: r.user(), StartUser: r.start.User, Now: r.clock(r.Started), DryRun: r.DryRun,
		Calls: calls, Writes: r.writes,
		Outcome: func(id string) *Outcome {
			if c := r.calls[id]; c != nil {
				return c.outcome
			}
			return nil
		},
	}
}
