package programs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/filenames"
	"github.com/werk/werk/internal/history"
	"github.com/werk/werk/internal/jsengine"
	"github.com/werk/werk/internal/rawjson"
)

// An execution is a program's engine, and how far it has come through the calls of its run.
type execution struct {
	call     *werk.Call // of run_program
	engine   *jsengine.Engine
	step     jsengine.Step
	requests []*request     // one for each call of step
	repeats  map[string]int // how often each call has been made
	answered int            // calls of the run whose outcomes the engine has had
	earlier  []history.Call // those whose results result() can give, once it has been used
}

// A request is a call as the gate takes it, or else the answer that needs no gate.
type request struct {
	call   werk.Block
	line   int
	file   *werk.StoredFile // what a save has to store
	answer *jsengine.Result
}

type executionKey struct{}

func executionFrom(ctx context.Context) *execution { return ctx.Value(executionKey{}).(*execution) }

func (e *execution) close() {
	if e.engine != nil {
		e.engine.Close()
	}
	*e = execution{call: e.call}
}

// catchUp runs the program to its end, or to the first step with a call that has no outcome yet.
func (e *execution) catchUp(ctx context.Context, p planner, progress werk.Progress) error {
	if e.engine == nil {
		if err := e.start(ctx, p, progress); err != nil {
			return err
		}
	}
	for e.step.End == nil {
		for _, request := range e.requests {
			if request.answer != nil {
				continue
			}
			if outcome := progress.Outcome(request.call.ID); outcome != nil {
				request.answer = answerOf(outcome)
				e.answered++
			}
		}
		if slices.ContainsFunc(e.requests, isOpen) {
			break
		}
		if err := e.resume(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func isOpen(r *request) bool { return r.answer == nil }

func (e *execution) start(ctx context.Context, p planner, progress werk.Progress) error {
	var input struct {
		Code      string          `json:"code"`
		Variables json.RawMessage `json:"variables"`
	}
	if err := json.Unmarshal(e.call.Input, &input); err != nil {
		return err
	}
	program := jsengine.Program{Code: input.Code, Globals: input.Variables, Now: progress.Now, Seed: progress.Seed}
	engine, step, err := jsengine.Start(ctx, program)
	if err != nil {
		return err
	}
	e.engine, e.repeats = engine, map[string]int{}
	return e.take(ctx, p, step)
}

// resume gives the engine the answers to its step. A call that has none yet is pending.
func (e *execution) resume(ctx context.Context, p planner) error {
	results := make([]jsengine.Result, len(e.requests))
	for i, request := range e.requests {
		results[i].Pending = true
		if request.answer != nil {
			results[i] = *request.answer
		}
	}
	step, err := e.engine.Resume(ctx, results)
	if err != nil {
		return fmt.Errorf("after line %d: %w", e.requests[len(e.requests)-1].line, err)
	}
	return e.take(ctx, p, step)
}

// take makes a request of each call of a new step.
func (e *execution) take(ctx context.Context, p planner, step jsengine.Step) (err error) {
	e.step, e.requests = step, make([]*request, len(step.Calls))
	for i, call := range step.Calls {
		r := &request{line: call.Line}
		switch {
		case call.Kind == jsengine.KindResult:
			r.answer, err = e.earlierResult(ctx, call.Name)
		case call.Kind == jsengine.KindSave:
			e.prepareSave(r, call)
		case call.Name == saveName:
			r.answer = refusal("There is no such tool.")
		default:
			r.call = werk.Block{ID: e.identify(call), Name: call.Name, Input: call.Input}
			if name, known := p.qualified[call.Name]; known {
				r.call.Name = name
			}
		}
		if err != nil {
			return err
		}
		e.requests[i] = r
	}
	return nil
}

// identify names a call by what it does, not by its place. So a write that was
// approved ahead is the same call even if the program gets there by another way.
func (e *execution) identify(call jsengine.Call) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %q %s", call.Kind, call.Name, call.Input))
	action := fmt.Sprintf("%x", digest[:12])
	e.repeats[action]++
	return fmt.Sprintf("%s_%d", action, e.repeats[action])
}

func (e *execution) prepareSave(r *request, call jsengine.Call) {
	name := filenames.Clean(call.Name)
	content, mediaType, err := encodeFile(name, call.Input)
	if err != nil {
		r.answer = refusal("%s was not saved: %v.", name, err)
		return
	}
	r.call = werk.Block{ID: e.identify(call), Name: saveName}
	r.file = &werk.StoredFile{File: werk.File{Name: name, MediaType: mediaType}, Data: content}
}

// store saves a request's file, and makes its reference the call's input.
func (e *execution) store(ctx context.Context, r *request) error {
	file, err := e.call.SaveFile(ctx, r.file.Name, r.file.MediaType, r.file.Data)
	if err == nil {
		r.call.Input, err = rawjson.Marshal(file)
	}
	return err
}

// earlierResult finds the latest result with this ID, or of the tool with this name.
func (e *execution) earlierResult(ctx context.Context, name string) (*jsengine.Result, error) {
	if e.earlier == nil {
		// A call of the same reply may or may not have ended by now, so a replay could not rely on it.
		e.earlier, _ = history.Calls(e.call.History(), e.call.Run)
	}
	for _, call := range slices.Backward(e.earlier) {
		event := call.Ended
		if event == nil || call.ID != name && call.Name != name {
			continue
		}
		outcome, err := e.call.WholeOutcome(ctx, event.Outcome)
		switch {
		case err != nil:
			return nil, err
		case outcome.Partial:
			return refusal("That result is only a part. Call tools.%s here to get all of it.", event.Tool), nil
		case event.Family == family && len(outcome.Value) > 0: // A program that failed has its record as its value.
			return &jsengine.Result{Value: outcome.Value}, nil
		}
		return answerOf(outcome), nil
	}
	return refusal("No earlier result has the id or the tool name %q.", clip.To(name, 100)), nil
}

func refusal(format string, args ...any) *jsengine.Result {
	return &jsengine.Result{Status: string(werk.CallRefused), Message: fmt.Sprintf(format, args...)}
}

// answerOf returns what a program gets for an outcome: the value that a workflow would get, or an error.
func answerOf(outcome *werk.Outcome) *jsengine.Result {
	switch {
	case outcome.IsError():
		return &jsengine.Result{Status: string(outcome.Status), Message: outcome.Text}
	case outcome.Status == werk.CallDryRun:
		return &jsengine.Result{Value: json.RawMessage(`{"dry_run":true}`)}
	case len(outcome.Value) > 0:
		return &jsengine.Result{Value: outcome.Value}
	case len(outcome.Sources) > 0:
		return &jsengine.Result{Value: json.RawMessage(rawjson.Quote(outcome.Content()))}
	case outcome.Text != "":
		return &jsengine.Result{Value: json.RawMessage(rawjson.Quote(outcome.Text))}
	}
	return &jsengine.Result{}
}
