package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/werk/werk/internal/reason"
)

// maxResultBytes bounds what one call can put into the journal.
const maxResultBytes = 64 << 20

// errDoubtArose says that an equal write has started since a waived one was screened.
var errDoubtArose = errors.New("an equal write has just started")

// execute records a call's start, runs it, and says what to record next.
func (g gate) execute(ctx context.Context, c *callState, v verdict) verdict {
	err := g.recordStart(ctx, c, v)
	switch {
	case errors.Is(err, ErrClaimed):
		return failed(repeated(time.Time{}))
	case errors.Is(err, errDoubtArose):
		return g.screen(ctx, c)
	case err != nil:
		return verdict{err: err}
	}
	write, limit := v.tool.writes(), timeout(v.tool)
	if write {
		ctx = g.session.writeCtx
		if err := g.session.mayAct(); err != nil {
			return verdict{err: err}
		}
	} else if v.tool.Untimed {
		limit = 0
	}

	storing, stored := context.WithCancel(context.Background())
	defer stored()
	v.call.storing = storing
	result, err := invoke(ctx, limit, v.call, v.tool.Run)
	if asked, ok := errors.AsType[*askError](err); ok {
		return g.ask(c, asked.question)
	}
	status := CallDone
	if err != nil {
		status = statusOf(err, write)
	}
	_, lacksAccount := errors.AsType[*NotConnected](err)
	if lacksAccount && write && c.askedMidway() {
		status = CallUnknown
	}
	switch {
	case errors.Is(err, ErrWaiting) && c.child != nil:
		return verdict{}
	case err != nil && ctx.Err() != nil && (!write || status == CallUnknown):
		return verdict{err: context.Cause(ctx)}
	case status == CallUnknown:
		return verdict{request: unknownRequest(c, reason.Of(err), g.tools.redact.text(err.Error()))}
	case lacksAccount && c.child == nil:
		return g.failedOrConnect(err)
	case err != nil && c.openChild() != nil && !errors.Is(err, context.DeadlineExceeded):
		return verdict{err: err} // the child could not go on now, which is no reason to give it up
	case err != nil:
		result.Text = joinLines(cmp.Or(err.Error(), "The tool failed."), result.Text)
	case result.Partial && v.call.Whole && !write:
		refusal := failed(errPartial)
		refusal.outcome.Usage = result.Usage
		return refusal
	}
	outcome := &Outcome{Status: status, Result: result, Reason: reasonOf(err)}
	if err != nil && outcome.Reason == nil && c.child != nil {
		outcome.Reason = c.child.whyUnfinished()
	}
	if c.edited != nil {
		const note = "A person changed the arguments before approving. These were used in place of yours: %s"
		outcome.Note, outcome.Edited = fmt.Sprintf(note, v.call.given), true
	}
	if g.hasModel() {
		tabulate(outcome)
	}
	g.fitForEvent(outcome, write)
	return verdict{outcome: outcome}
}

func (g gate) recordStart(ctx context.Context, c *callState, v verdict) error {
	start := func() error {
		return g.session.commit(func() ([]Event, error) { return recorder(g).starting(c, v) })
	}
	if !v.tool.writes() || c.phase.begunAsWrite() {
		return start()
	}
	return g.inTurnWithRelatives(ctx, v.call, start)
}

// fitForEvent stores a large result beside the events. One that cannot be kept
// is replaced by the reason, which fails a read but cannot undo a write.
func (g gate) fitForEvent(outcome *Outcome, write bool) {
	var err error
	if size := resultBytes(&outcome.Result); size > maxResultBytes {
		err = fmt.Errorf("has %d bytes, more than the limit of %d", size, maxResultBytes)
	} else if err = storeRest(g.run, outcome); err != nil {
		err = fmt.Errorf("could not be stored (%w)", err)
	}
	if err == nil {
		return
	}
	text := fmt.Sprintf("The result %s, and was not kept.", err)
	outcome.Result = Result{Text: text, Private: outcome.Private, Usage: outcome.Usage}
	if !write {
		outcome.Status = CallFailed
	}
}

// ask turns a tool's question into a request.
func (g gate) ask(c *callState, question Question) verdict {
	redact := g.tools.redact
	question.Text, question.Form = redact.text(question.Text), redact.value(question.Form)
	question.State = redactor(nil).value(question.State)
	question.Choices = slices.Clone(question.Choices)
	for i, choice := range question.Choices {
		question.Choices[i] = redact.text(choice)
	}
	request := &Request{Kind: KindQuestion, Question: &question}
	err := checkForm(question.Form)
	if err == nil {
		err = g.address(request, question.Pool, question.Timeout)
	}
	switch {
	case err == nil:
		return verdict{request: request}
	case c.phase == writing && question.Midway:
		return verdict{request: unknownRequest(c, reason.Of(err), err.Error())}
	}
	return failed(err)
}

func checkForm(form []byte) error {
	if form == nil {
		return nil
	}
	if _, err := compile(form); err != nil {
		return refusef("The form cannot be shown: %w", err)
	}
	return nil
}

func joinLines(first, second string) string {
	if second == "" {
		return first
	}
	return first + "\n" + second
}
