package werk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk/internal/reason"
)

// grace is how long a tool may take to return after its context has ended.
const grace = time.Second

func timeout(tool *Tool) time.Duration {
	if tool.Timeout > 0 {
		return tool.Timeout
	}
	return time.Minute
}

type toolFunc[T any] = func(context.Context, *Call) (T, error)

// invoke runs a tool's function with a deadline, if limit is not zero. It
// contains a panic, and stops waiting for a function that ignores its context.
func invoke[T any](outer context.Context, limit time.Duration, call *Call, fn toolFunc[T]) (T, error) {
	ctx := context.WithValue(outer, callKey{}, call)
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
		last := returned{err: errGoroutineExited}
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
	call.over.Store(true)
	call.entered.Lock() // a child run's write may still be finishing
	if last.err == nil || ctx.Err() == nil {
		return last.out, last.err
	}
	// Drivers word an interruption in many ways, so only a marked error is believed.
	if !isMarked(last.err) && !errors.Is(last.err, ErrWaiting) {
		last.err = Unknown(last.err)
	}
	if outer.Err() == nil {
		last.err = reason.With(fmt.Errorf("timed out after %s: %w", limit, last.err), "timed_out")
	}
	return last.out, last.err
}

var errGoroutineExited = Unknown(errors.New("the tool's goroutine exited"))
