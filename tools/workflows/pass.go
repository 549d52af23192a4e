package workflows

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
)

// The statuses of a step, beside those of a call.
const (
	skipped werk.CallStatus = "skipped"
	due     werk.CallStatus = "due" // it has calls to make
)

var null = json.RawMessage("null")

// A result is how far a step, or one item of it, has come.
type result struct {
	status  werk.CallStatus
	value   json.RawMessage
	edited  json.RawMessage // the arguments that an approver put in place of the step's
	message string
	reason  *werk.Reason // why its call did not succeed
	step    string       // the innermost step that did not succeed
	handled bool         // on_error lets the next step run
}

func (r result) failed() bool {
	switch r.status {
	case werk.CallDone, werk.CallDryRun, skipped, due:
		return false
	}
	return true
}

// blocks reports whether the steps after this one must not run.
func (r result) blocks() bool { return r.status == due || r.failed() && !r.handled }

// A walk is what the passes over one run have worked out. It all follows from
// the journal, so keeping it between moves saves work and decides nothing.
// Its maps are keyed by a step's ID with the indexes of the loops around it.
type walk struct {
	vars      expr.Vars
	finished  map[string]finishedStep
	loops     map[string]*loop
	callsSeen int
	items     int  // of all loops so far
	dryWrite  bool // a write has only been shown
	manyMoves bool // a loop goes item by item, so the walk is worth keeping
}

type finishedStep struct {
	result
	parsed expr.Value
}

// A pass goes through the workflow from the top. It takes the value of each call
// that has been made from the journal, and gathers all that can be made next.
type pass struct {
	*walk
	binding
	ctx       context.Context
	progress  werk.Progress
	unvisited map[string]json.RawMessage // the input of each call that was made, until the pass meets it
	calls     []werk.Block
	err       error // ends the run whatever on_error says
}

// broken is the result of an expression that cannot be evaluated.
func (p *pass) broken(err error) result {
	if p.dryWrite {
		err = fmt.Errorf("%w (if that comes from a write: in a dry run it has no value)", err)
	}
	return result{status: werk.CallFailed, value: null, message: err.Error()}
}

// sequence runs steps in order. It returns the result of the last that it
// reached, and the variables with the steps' values added.
func (p *pass) sequence(steps []*step, outer expr.Vars, suffix string) (last result, vars expr.Vars) {
	vars = maps.Clone(outer)
	values, statuses := maps.Clone(vars["steps"].(expr.Vars)), maps.Clone(vars["status"].(expr.Vars))
	vars["steps"], vars["status"] = values, statuses
	for _, s := range steps {
		done, known := p.finished[s.ID+suffix]
		if !known {
			done.result = p.step(s, vars, suffix)
			if done.status == due {
				return done.result, vars
			}
			done.parsed = expr.Parse(done.value)
			p.finished[s.ID+suffix] = done
		}
		last = done.result
		if last.blocks() {
			break
		}
		values[s.ID], statuses[s.ID] = done.parsed, last.status
	}
	return last, vars
}

func (p *pass) step(s *step, vars expr.Vars, suffix string) result {
	if s.list == nil {
		return p.attempt(s, s.guard, vars, suffix)
	}
	return p.loop(s, vars, suffix)
}

// holds evaluates a condition. Where it is not true, it returns the step's result.
func (p *pass) holds(condition *expr.Template, vars expr.Vars) (result, bool) {
	if condition == nil {
		return result{}, true
	}
	holds, err := condition.Bool(vars)
	if err != nil {
		return p.broken(err), false
	}
	return result{status: skipped, value: null}, holds
}

// attempt runs a step, or one item of it, and then if need be its error steps.
func (p *pass) attempt(s *step, condition *expr.Template, vars expr.Vars, suffix string) result {
	r, goOn := p.holds(condition, vars)
	if goOn && s.inner == nil {
		r = p.call(s, vars, s.ID+suffix)
	} else if goOn {
		r = p.group(s.inner, vars, suffix)
	}
	if !r.failed() {
		return r
	}
	r.step, r.handled = cmp.Or(r.step, s.ID+suffix), !s.Stops()
	if len(s.recovery) == 0 {
		return r
	}
	vars = maps.Clone(vars)
	vars["error"] = expr.Vars{"status": r.status, "message": r.message}
	recovered, _ := p.sequence(s.recovery, vars, suffix)
	if recovered.blocks() {
		return recovered
	}
	r.value = recovered.value
	return r
}

// group runs the steps within a step. Its value holds theirs, by ID.
func (p *pass) group(steps []*step, vars expr.Vars, suffix string) result {
	r, _ := p.sequence(steps, vars, suffix)
	if r.status == due {
		return r
	}
	if !r.blocks() {
		r = result{status: werk.CallDone}
	}
	var values toolschema.Object
	for _, s := range steps {
		done := p.finished[s.ID+suffix]
		if done.blocks() {
			break
		}
		values.Set(s.ID, string(done.value))
		if done.edited != nil {
			r.edited = done.edited
		}
	}
	r.value = json.RawMessage(values.String())
	return r
}

// call returns the outcome of a step's call, or puts the call into the next move.
func (p *pass) call(s *step, vars expr.Vars, id string) result {
	input, err := s.input(vars)
	if err != nil {
		return p.broken(err)
	}
	if bytes.Equal(p.unvisited[id], input) {
		delete(p.unvisited, id)
	}
	outcome := p.progress.Outcome(id)
	if outcome == nil {
		p.calls = append(p.calls, werk.Block{ID: id, Name: p.tools[s], Input: input})
		return result{status: due}
	}
	r := result{status: outcome.Status, value: null}
	if outcome.Edited {
		r.edited = p.editedInput(id, input)
	}
	switch {
	case outcome.IsError():
		r.message, r.reason = outcome.Text, outcome.Reason
	case outcome.Status == werk.CallDryRun:
		p.dryWrite = true
	case outcome.Value != nil:
		r.value = outcome.Value
	case outcome.Text != "" || len(outcome.Sources) > 0:
		r.value = json.RawMessage(rawjson.Quote(outcome.Content()))
	}
	return r
}

// editedInput returns the arguments with which a write ran, if they are not the planned ones.
func (p *pass) editedInput(id string, planned json.RawMessage) json.RawMessage {
	for _, write := range p.progress.Writes() {
		if write.Call == id && !bytes.Equal(write.Input, planned) {
			return write.Input
		}
	}
	return nil
}

// input returns the arguments of a step's call, compact as the journal keeps them.
func (s *step) input(vars expr.Vars) (json.RawMessage, error) {
	if s.arguments == nil {
		return json.RawMessage("{}"), nil
	}
	if s.Prompt != "" || s.Agent != "" {
		message, err := s.arguments.Text(vars)
		return json.RawMessage(`{"message":` + rawjson.Quote(message) + "}"), err
	}
	input, err := s.arguments.JSON(vars)
	if s.Program != "" {
		return fmt.Appendf(nil, `{"code":%s,"variables":%s}`, rawjson.Quote(s.Program), input), err
	}
	if err == nil && input[0] != '{' {
		err = fmt.Errorf("the input is %s, not an object", clip.To(string(input), 100))
	}
	return input, err
}
