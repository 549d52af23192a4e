package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/approval"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/reason"
)

// keptWalks is how many runs of one workflow keep their walk between moves.
const keptWalks = 64

var errChanged = errors.New("the workflow's file was changed while this run was under way, " +
	"and no longer fits the calls that were made")

// A binding is what a workflow's steps mean for one agent.
type binding struct {
	tools    map[*step]string // the qualified name of each step's tool
	oneByOne map[*step]bool   // the loops that finish an item before they begin the next
}

// plan chooses a run's next move.
func (w *Workflow) plan(ctx context.Context, progress werk.Progress, bound binding) (werk.Move, error) {
	if len(progress.Calls) == 0 {
		if err := w.checkInput(progress.Input); err != nil {
			return werk.Move{}, err
		}
	}
	p := &pass{walk: w.takeWalk(progress), binding: bound, ctx: ctx, progress: progress}
	p.unvisited = map[string]json.RawMessage{}
	for _, call := range progress.Calls[p.callsSeen:] {
		p.unvisited[call.ID] = call.Input
	}
	p.callsSeen = len(progress.Calls)

	last, vars := p.sequence(w.steps, p.vars, "")
	if p.err == nil && len(p.unvisited) > 0 {
		p.err = errChanged
	}
	switch {
	case p.err != nil:
		return p.fail("", p.err)
	case last.status == due:
		if p.manyMoves {
			w.walks.Add(progress.Run, p.walk)
		}
		return werk.Move{Calls: p.calls, Independent: true}, nil // Only a loop's items make calls together.
	case last.blocks():
		return p.fail(last.step, last.failure())
	}
	return w.answer(p, last.value, vars)
}

// takeWalk returns the walk that the run's last move left here, or a new one.
func (w *Workflow) takeWalk(progress werk.Progress) *walk {
	kept, found := w.walks.Get(progress.Run)
	if found && w.walks.Remove(progress.Run) && kept.callsSeen < len(progress.Calls) {
		return kept
	}
	// The user is the one who started the run, or a change of teams would change calls that were already made.
	return &walk{
		vars: expr.Vars{
			"input":  expr.Parse(w.withDefaults(progress.Input)),
			"now":    progress.Now,
			"user":   approval.UserVars(progress.StartUser),
			"steps":  expr.Vars{},
			"status": expr.Vars{},
		},
		finished: map[string]finishedStep{},
		loops:    map[string]*loop{},
	}
}

// answer ends a run all of whose steps have ended.
func (w *Workflow) answer(p *pass, output json.RawMessage, vars expr.Vars) (werk.Move, error) {
	var err error
	if w.output != nil {
		output, err = w.output.JSON(vars)
	}
	if err == nil && w.OutputSchema != nil && !p.dryWrite {
		err = werk.Validate(w.OutputSchema, output)
	}
	if err != nil {
		return p.fail("", errors.New("All steps ran, but the output is wrong: "+p.broken(err).message))
	}
	return werk.Move{Output: output}, nil
}

func (p *pass) fail(step string, err error) (werk.Move, error) {
	output, _ := json.Marshal(map[string]any{"step": step, "error": err.Error(), "writes": p.progress.Writes()})
	return werk.Move{Output: output}, err
}

// failure is the error of a run that this result has stopped.
func (r result) failure() error {
	verb, cause := "failed", r.reason
	switch r.status {
	case werk.CallDenied:
		verb, cause = "was denied", reason.New("not_approved")
	case werk.CallRefused:
		verb = "was refused"
	}
	//nolint:staticcheck // a sentence, as a run's text is
	return reason.Attach(fmt.Errorf("Step %s %s: %s", r.step, verb, r.message), reason.OfStep(r.step, cause))
}
