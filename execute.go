package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk/internal/reason"
)

const (
	// grace is how long a tool may take to return after its context has ended.
	grace = time.Second
	// maxResultBytes bounds what one call can put into the journal.
	maxResultBytes = 64 << 20
)

// execute records a call's start, runs it, and says what to record next.
func (r *run) execute(ctx context.Context, c *callState, v verdict) verdict {
	tool, write := v.tool, v.tool.writes()
	if !write && c.child == nil {
		if err := r.overspent(ctx); err != nil {
			return verdict{err: err}
		}
	}
	err := r.session.commit(func() ([]Event, error) {
		if r.session.cancelled != nil {
			return nil, errCancelled
		}
		if c.child != nil { // entered again, to advance its child
			return nil, nil
		}
		started := Event{Type: EventCallStarted, Run: r.ID, Call: c.id, Tool: c.name, Family: tool.Family, Effect: Read, Action: r.tools.redact.action(v.call.Action), Claim: v.claim}
		if write {
			started.Effect = Write
		}
		return []Event{started}, nil
	})
	if errors.Is(err, ErrClaimed) {
		return failed(repeated(time.Time{}))
	}
	limit := timeout(tool)
	if write {
		ctx = r.session.writes
		if err == nil {
			err = r.session.mayAct()
		}
	} else if tool.Untimed || tool.Timeout < 0 {
		limit = 0
	}
	if err != nil {
		return verdict{err: err}
	}

	result, err := invoke(ctx, limit, v.call, tool.Run)
	if question, ok := errors.AsType[*askError](err); ok {
		if v = r.ask(question.question); v.outcome != nil && write && question.question.Midway {
			return verdict{request: r.unknownRequest(c, v.outcome.Reason, v.outcome.Text)}
		}
		return v
	}
	status := CallDone
	if err != nil {
		status = statusOf(err, write)
	}
	switch {
	case errors.Is(err, ErrWaiting) && c.child != nil:
		return verdict{}
	case err != nil && ctx.Err() != nil && (!write || status == CallUnknown):
		return verdict{err: context.Cause(ctx)}
	case status == CallUnknown:
		return verdict{request: r.unknownRequest(c, reason.Of(err), r.tools.redact.text(err.Error()))}
	case err != nil && c.child != nil && !c.child.Status.Ended() && !errors.Is(err, context.DeadlineExceeded):
		return verdict{err: err} // the child could not go on now, which is no reason to give it up
	case err != nil:
		result.Text = joinLines(cmp.Or(err.Error(), "The tool failed."), result.Text)
	case result.Partial && v.call.Whole && !write:
		return failed(errPartial)
	}
	if size := resultBytes(&result); size > maxResultBytes {
		result = Result{Text: fmt.Sprintf("The result has %d bytes, more than the limit of %d, and was not kept.", size, maxResultBytes), Usage: result.Usage}
		if !write {
			status = CallFailed
		}
	}
	return verdict{outcome: &Outcome{Status: status, Result: result, Reason: reason.Of(err), Note: v.note}}
}

func joinLines(first, second string) string {
	if second == "" {
		return first
	}
	return first + "\n" + second
}

func resultBytes(result *Result) int {
	size := len(result.Text) + len(result.Value)
	for _, media := range result.Media {
		size += len(media.Data)
	}
	for _, source := range result.Sources {
		size += len(source.Text)
	}
	return size
}

// invoke runs a tool's function with a deadline, if limit is not zero. It
// contains a panic, and stops waiting for a function that ignores its context.
func invoke[T any](ctx context.Context, limit time.Duration, call *Call, fn func(context.Context, *Call) (T, error)) (T, error) {
	outer := ctx
	ctx = context.WithValue(ctx, callKey{}, call)
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	type returned struct {
		out T
		err error
	}
	done := make(chan returned, 1)
	go func() {
		last := returned{err: Unknown(errors.New("the tool's goroutine exited"))}
		defer func() { done <- last }()
		last.out, last.err = contain(func() (T, error) { return fn(ctx, call) })
	}()
	var last returned
	select {
	case last = <-done:
	case <-ctx.Done():
		select {
		case last = <-done:
		case <-time.After(grace):
			last.err = ctx.Err()
		}
	}
	call.entered.Lock() // a child run's write may still be finishing
	if last.err != nil && ctx.Err() != nil {
		// Drivers word an interruption in many ways, so only a marked error is believed.
		if _, marked := errors.AsType[*outcomeError](last.err); !marked && !errors.Is(last.err, ErrWaiting) {
			last.err = Unknown(last.err)
		}
		if outer.Err() == nil {
			last.err = reason.With(fmt.Errorf("timed out after %s: %w", limit, last.err), "timed_out")
		}
	}
	return last.out, last.err
}
