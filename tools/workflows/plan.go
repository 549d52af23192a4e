package workflows

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
)

// maxItems bounds the items of all loops of one run.
const maxItems = 100_000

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
	message string
	step    string // the innermost step that did not succeed
	handled bool   // on_error lets the next step run
}

func (r result) failed() bool {
	return r.status != werk.CallDone && r.status != werk.CallDryRun && r.status != skipped && r.status != due
}

// blocks reports whether the steps after this one must not run.
func (r result) blocks() bool { return r.status == due || r.failed() && !r.handled }

// A pass walks the workflow from the top. It takes the value of each call that
// has been made from the journal, and gathers all that can be made next. The
// items of a loop advance together, so a run takes as many passes as it has
// steps in a row, however long its lists are.
type pass struct {
	ctx       context.Context
	progress  werk.Progress
	tools     map[*step]string
	unvisited map[string]json.RawMessage // the input of each call that was made, until the walk meets it
	calls     []werk.Block
	items     int
	dryWrite  bool
	err       error // ends the run whatever on_error says
}

var errChanged = errors.New("the workflow's file was changed while this run was under way, and no longer fits the calls that were made")

func (w *Workflow) plan(ctx context.Context, progress werk.Progress, tools map[*step]string) (werk.Move, error) {
	if err := w.checkInput(progress.Input); err != nil && len(progress.Calls) == 0 {
		return werk.Move{}, err
	}
	p := &pass{ctx: ctx, progress: progress, tools: tools, unvisited: make(map[string]json.RawMessage, len(progress.Calls))}
	for _, call := range progress.Calls {
		p.unvisited[call.ID] = call.Input
	}
	user := progress.User
	vars := expr.Vars{
		"input": expr.Parse(w.withDefaults(progress.Input)), "now": progress.Now, "steps": expr.Vars{}, "status": expr.Vars{},
		"user": expr.Vars{"id": user.ID, "email": user.Email, "teams": append([]string{}, user.Teams...)},
	}
	last, _ := p.sequence(w.steps, vars, "")
	if p.err == nil && len(p.unvisited) > 0 {
		p.err = errChanged
	}
	switch {
	case p.err != nil:
		return p.fail("", p.err.Error())
	case last.status == due:
		return werk.Move{Calls: p.calls}, nil
	case last.blocks():
		verb := map[werk.CallStatus]string{werk.CallDenied: "was denied", werk.CallRefused: "was refused"}[last.status]
		return p.fail(last.step, fmt.Sprintf("Step %s %s: %s", last.step, cmp.Or(verb, "failed"), last.message))
	}
	output, err := last.value, error(nil)
	if w.output != nil {
		output, err = w.output.JSON(vars)
	}
	if err == nil && w.OutputSchema != nil && !p.dryWrite {
		err = werk.Validate(w.OutputSchema, output)
	}
	if err != nil {
		return p.fail("", "All steps ran, but the output is wrong: "+p.broken(err).message)
	}
	return werk.Move{Output: output}, nil
}

func (p *pass) fail(step, text string) (werk.Move, error) {
	output, _ := json.Marshal(map[string]any{"step": step, "error": text, "writes": p.progress.Writes()})
	return werk.Move{Output: output}, errors.New(text)
}

// broken is the result of an expression that cannot be evaluated.
func (p *pass) broken(err error) result {
	if p.dryWrite {
		err = fmt.Errorf("%w (if that comes from a write: in a dry run it has no value)", err)
	}
	return result{status: werk.CallFailed, value: null, message: err.Error()}
}

// sequence runs steps in order, and adds their values to vars. It returns the
// result of the last that it reached, and all values as one object.
func (p *pass) sequence(steps []*step, vars expr.Vars, suffix string) (last result, all *toolschema.Object) {
	values, statuses := maps.Clone(vars["steps"].(expr.Vars)), maps.Clone(vars["status"].(expr.Vars))
	vars["steps"], vars["status"], all = values, statuses, &toolschema.Object{}
	for _, s := range steps {
		if last = p.step(s, vars, suffix); last.blocks() {
			break
		}
		values[s.ID], statuses[s.ID] = expr.Parse(last.value), last.status
		all.Set(s.ID, string(last.value))
	}
	return last, all
}

func (p *pass) step(s *step, vars expr.Vars, suffix string) result {
	if s.list == nil {
		return p.attempt(s, s.guard, vars, suffix)
	}
	r, goOn := p.holds(s.guard, vars)
	if goOn {
		return p.loop(s, vars, suffix)
	}
	return s.ownFailure(r, suffix)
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

// ownFailure places the failure of a loop as a whole, which has no item to bear it.
func (s *step) ownFailure(r result, suffix string) result {
	r.step, r.handled = s.ID+suffix, s.OnError == "continue"
	return r
}

func (p *pass) loop(s *step, vars expr.Vars, suffix string) result {
	items, err := s.list.List(vars)
	if err != nil {
		return s.ownFailure(p.broken(err), suffix)
	}
	if p.items += len(items); p.items > maxItems {
		p.err = fmt.Errorf("step %s would bring the run to %d items, and the limit is %d", s.ID, p.items, maxItems)
	}
	whole, list := result{status: werk.CallDone}, bytes.NewBufferString("[")
	vars = maps.Clone(vars)
	for i, item := range items {
		if p.err = cmp.Or(p.err, p.ctx.Err()); p.err != nil {
			return result{status: due}
		}
		vars[s.As], vars["index"] = item, i
		r := p.attempt(s, s.filter, vars, suffix+"."+strconv.Itoa(i))
		if r.status == due || r.failed() && whole.status == werk.CallDone {
			whole = r
		}
		if i > 0 {
			list.WriteByte(',')
		}
		fmt.Fprintf(list, `{"item":%s,"status":"%s"`, item, r.status)
		if r.value != nil && !bytes.Equal(r.value, null) {
			fmt.Fprintf(list, `,"result":%s`, r.value)
		}
		if r.failed() {
			fmt.Fprintf(list, `,"error":%s`, rawjson.Quote(r.message))
		}
		list.WriteByte('}')
	}
	whole.value, whole.handled = append(list.Bytes(), ']'), !s.Stops()
	return whole
}

// attempt runs a step, or one item of it, and then if need be its error steps.
func (p *pass) attempt(s *step, condition *expr.Template, vars expr.Vars, suffix string) result {
	r, goOn := p.holds(condition, vars)
	if goOn && s.inner == nil {
		r = p.call(s, vars, s.ID+suffix)
	} else if goOn {
		last, all := p.sequence(s.inner, maps.Clone(vars), suffix)
		if r = (result{status: werk.CallDone}); last.blocks() {
			r = last
		}
		r.value = json.RawMessage(all.String())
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

// call returns the outcome of a step's call, or puts the call into the next move.
func (p *pass) call(s *step, vars expr.Vars, id string) result {
	input, err := s.input(vars)
	if err != nil {
		return p.broken(err)
	}
	outcome := p.progress.Outcome(id)
	if outcome == nil {
		p.calls = append(p.calls, werk.Block{ID: id, Name: p.tools[s], Input: input})
		return result{status: due}
	}
	if bytes.Equal(p.unvisited[id], input) {
		delete(p.unvisited, id)
	}
	r := result{status: outcome.Status, value: null}
	switch {
	case outcome.IsError():
		r.message = outcome.Text
	case outcome.Status == werk.CallDryRun:
		p.dryWrite = true
	case outcome.Value != nil:
		r.value = outcome.Value
	case outcome.Text != "" || len(outcome.Sources) > 0:
		r.value = json.RawMessage(rawjson.Quote(outcome.Content()))
	}
	return r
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
	if err == nil && input[0] != '{' {
		err = fmt.Errorf("the input is %s, not an object", clip.To(string(input), 100))
	}
	return input, err
}
