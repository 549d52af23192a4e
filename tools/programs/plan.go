package programs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/jsengine"
	"github.com/werk/werk/internal/rawjson"
)

const (
	// maxValueBytes bounds what a program returns.
	maxValueBytes   = 8 << 20
	maxErrorBytes   = 4000
	briefValueBytes = 1000
)

// A planner is the plan of a program's run. Its state is the execution in the context,
// which only saves work: a new one replays the program to the same point.
type planner struct {
	qualified map[string]string // the name in the journal of a tool that a program knows by another
}

func (p planner) move(ctx context.Context, progress werk.Progress) (werk.Move, error) {
	e := executionFrom(ctx)
	err := e.catchUp(ctx, p, progress)
	switch {
	case err != nil:
		return ending(output{Error: err.Error()})
	case e.answered < len(progress.Calls):
		return ending(output{Error: "the program no longer makes the calls that it made before it waited"})
	case e.step.End != nil:
		return ending(outputOf(e.step.End, progress.DryRun))
	}
	var move werk.Move
	for _, request := range e.requests {
		if request.answer != nil {
			continue
		}
		if request.file != nil {
			if err := e.store(ctx, request); err != nil {
				return ending(output{Error: fmt.Sprintf("line %d: %v", request.line, err), Line: request.line})
			}
		}
		move.Calls = append(move.Calls, request.call)
	}
	return move, nil
}

func outputOf(end *jsengine.End, dryRun bool) output {
	out := output{Log: end.Log, Charts: end.Charts}
	switch {
	case end.Failure != nil:
		out.Error, out.Line = "The program stopped: "+clip.To(end.Failure.Error(), maxErrorBytes), end.Failure.Line
		if dryRun {
			out.Error += " (This is a dry run, in which a write has no value.)"
		}
	case len(end.Value) > maxValueBytes:
		out.Error = fmt.Sprintf("The program ran to its end, but returned more than %d MiB. Use save.",
			maxValueBytes>>20)
	default:
		out.Value = end.Value
	}
	return out
}

func ending(out output) (werk.Move, error) {
	encoded, err := rawjson.Marshal(out)
	if out.Error != "" {
		err = errors.New(out.Error)
	}
	return werk.Move{Output: encoded, Brief: briefOf(out), Text: "The program ran to its end."}, err
}

// briefOf returns what a card shows of an output with a long value, which is there as the text of its beginning.
func briefOf(out output) json.RawMessage {
	if len(out.Value) > briefValueBytes {
		beginning := clip.To(string(out.Value[:briefValueBytes+1]), briefValueBytes)
		out.Value = json.RawMessage(rawjson.Quote(beginning))
	}
	brief, _ := rawjson.Marshal(out) // It fails only where the whole output has.
	return brief
}

// foresee lets the program go on as if its open calls had succeeded, until it needs one of their results.
func (p planner) foresee(ctx context.Context, progress werk.Progress) iter.Seq[werk.Block] {
	return func(yield func(werk.Block) bool) {
		e := executionFrom(ctx)
		defer e.close() // It has been given results that are not true.
		if e.catchUp(ctx, p, progress) != nil {
			return
		}
		for e.step.End == nil && e.resume(ctx, p) == nil {
			for i, request := range e.requests {
				if request.answer != nil {
					continue
				}
				if e.step.Calls[i].Guessed || !yield(request.call) {
					return
				}
			}
		}
	}
}
