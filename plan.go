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
	// Seed is for random choices. It differs from run to run, but a retry has that of its first attempt.
	Seed   string
	DryRun bool
	Calls  []Block // all that the run has made, in order; they must not be changed
	// Writes returns those of the run and of all runs below it.
	Writes func() []PastWrite
	// Outcome returns how the call with this ID ended, with its whole result, or nil if it was not made.
	Outcome func(id string) *Outcome
}

// A Move is a plan's next calls or, if there are none, its answer.
type Move struct {
	// Calls need an ID that is new to the run, the tool's QualifiedName and an
	// Input. They pass the gate like the calls of one model reply.
	Calls []Block
	// Independent says that no call needs another, so none waits for another's approval. The
	// plan is then also asked while some are open: they have no Outcome, and it may name them again.
	Independent bool
	Output      json.RawMessage
	Text        string // the answer in words; if empty, Output stands for it
	// Brief is what the events of a child run hold in place of a large Output.
	Brief json.RawMessage
}

// A planner asks a run's plan for its next move.
type planner struct{ *run }

// move records the plan's next calls, or ends the run.
func (p planner) move(ctx context.Context) error {
	plan := p.tools.agent.Plan
	if p.start.Kind == CallRun {
		plan = p.singleCall
	}
	if plan == nil {
		return p.end(End{Status: Failed}, "Agent "+p.Agent+" no longer has a plan.")
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	move, err := p.ask(ctx, abort, plan)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	redact := p.tools.redact
	output := redact.value(move.Output)
	switch {
	case err != nil:
		text := redact.text(err.Error())
		if p.start.Kind == PlanRun {
			text = withWrites(text, p.writes())
		}
		return p.finish(End{Status: Failed, Output: output}, text, move.Brief, reasonOf(err))
	case len(move.Calls) == 0:
		return p.finish(End{Status: Completed, Output: output}, redact.text(move.Text), move.Brief, nil)
	}
	return p.make(move)
}

// finish ends the run. A large output is not repeated as its text. That of a
// child is stored beside the events, since only the call above needs it, once.
func (p planner) finish(end End, text string, brief json.RawMessage, why *Reason) error {
	if len(end.Output) <= minBeginningBytes+worthSavingBytes {
		return p.endBecause(why, end, cmp.Or(text, string(end.Output)))
	}
	if p.parent != nil {
		if err := storeOutput(p.run, &end, p.tools.redact.value(brief)); err != nil {
			return err
		}
	}
	return p.endBecause(why, end, text)
}

// moveBeside records the calls that the plan can make while others wait. Whatever else it says must wait too.
func (p planner) moveBeside(ctx context.Context) (moved bool, err error) {
	if p.tools.agent.Plan == nil {
		return false, nil
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	move, err := p.ask(ctx, abort, p.tools.agent.Plan)
	if ctx.Err() != nil || err != nil || len(move.Calls) == 0 {
		return false, context.Cause(ctx)
	}
	return true, p.make(move)
}

// ask returns the plan's move with its calls as they are stored.
func (p planner) ask(ctx context.Context, abort context.CancelCauseFunc, plan Plan) (Move, error) {
	move, err := contain(func() (Move, error) { return plan(ctx, p.progress(ctx, abort)) })
	if err == nil {
		move.Calls, err = p.newCalls(move.Calls)
	}
	return move, err
}

func (p planner) make(move Move) error {
	limit := p.tools.limits.PlanCalls
	if limit > 0 && len(p.made)+len(move.Calls) > limit {
		return limitf("calls", "the limit of %d calls was reached", limit)
	}
	reply := &Reply{Stop: StopCalls, Blocks: move.Calls, Independent: move.Independent}
	return p.record(Event{Type: EventReply, Reply: reply, Elapsed: p.elapsed()})
}

// newCalls leaves out the calls that are open already.
func (p planner) newCalls(given []Block) ([]Block, error) {
	calls := slices.DeleteFunc(slices.Clone(given), func(call Block) bool {
		c := p.calls[call.ID]
		return c != nil && !c.ahead && c.outcome == nil
	})
	seen := make(map[string]bool, len(calls))
	for i := range calls {
		call := &calls[i]
		call.Type = BlockCall
		normalizeInput(call)
		if call.ID == "" || seen[call.ID] || !p.mayMake(call) {
			return nil, fmt.Errorf("the plan used the call ID %q twice, or left it out", call.ID)
		}
		seen[call.ID] = true
	}
	return calls, nil
}

// singleCall is the plan of a Task that names a tool. Its answer is what a model would get.
func (p planner) singleCall(_ context.Context, progress Progress) (Move, error) {
	id := "call_" + hash(p.ID)
	outcome := progress.Outcome(id)
	if outcome == nil {
		return Move{Calls: []Block{{ID: id, Name: p.start.Tool, Input: progress.Input}}}, nil
	}
	text := outcome.capped(id, p.tools.limits.ResultBytes)
	if outcome.IsError() {
		return Move{}, errors.New(text)
	}
	return Move{Text: text, Output: outcome.Value}, nil
}

// progress calls abort if a large result cannot be read, since the move would then be made without it.
func (p planner) progress(ctx context.Context, abort context.CancelCauseFunc) Progress {
	for _, c := range p.made[len(p.planned):] {
		p.planned = append(p.planned, Block{Type: BlockCall, ID: c.id, Name: c.name, Input: c.input})
	}
	return Progress{
		Run: p.ID, Input: p.start.Input, User: p.user(), StartUser: p.start.User,
		Now: p.clock(p.Started), Seed: p.firstAttemptID(), DryRun: p.DryRun,
		Calls: slices.Clip(p.planned), Writes: p.writes,
		Outcome: func(id string) *Outcome {
			outcome, err := p.wholeOutcome(ctx, id)
			if err != nil {
				abort(err)
			}
			return outcome
		},
	}
}

// wholeOutcome keeps the latest large results, since a plan may ask for them at each move.
func (p planner) wholeOutcome(ctx context.Context, id string) (*Outcome, error) {
	c := p.calls[id]
	switch {
	case c == nil || c.outcome == nil:
		return nil, nil
	case c.outcome.Rest == nil:
		return c.outcome, nil
	case p.wholes[id] != nil:
		return p.wholes[id], nil
	}
	whole, err := WholeOutcome(ctx, p.session.journal, c.outcome)
	if err != nil {
		return nil, err
	}
	if p.wholes == nil || p.wholeBytes > maxResultBytes {
		p.wholes, p.wholeBytes = map[string]*Outcome{}, 0
	}
	p.wholes[id] = whole
	p.wholeBytes += c.outcome.Rest.Bytes
	return whole, nil
}
