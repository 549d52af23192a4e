package werk

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// A loop takes a run from step to step, and to its end or a wait.
type loop struct{ *run }

// advanceRoot is advance for a root run whose lease has just been taken.
func (l loop) advanceRoot(ctx context.Context) error {
	if err := l.recordRestore(); err != nil {
		return err
	}
	err := l.session.identify(ctx, l.start.User)
	if err == nil && l.session.lease.Abandoned && ctx.Err() == nil {
		err = l.recover(ctx)
	}
	if err == nil && !l.Status.Ended() {
		err = l.learnOfRelatives(ctx)
	}
	if err != nil {
		return l.conclude(ctx, err)
	}
	return l.advance(ctx)
}

// advance takes a run as far as it can go: to its end, or to a wait. With an
// error the run is left as the journal has it, to be advanced again.
func (l loop) advance(ctx context.Context) error {
	if l.Status.Ended() {
		return nil
	}
	l.counted = time.Now()
	err := l.resolve(ctx)
	if err == nil {
		limit := l.tools.limits.Time
		timeIsUp := limitf("time", "the time limit of %s was reached", limit)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit-l.Elapsed, timeIsUp)
		defer cancel()
	}
	for err == nil && !l.Status.Ended() {
		switch {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case l.open > 0:
			err = gate(l).settle(ctx)
			if errors.Is(err, ErrWaiting) {
				err = l.foreseeAndWait(ctx)
			}
		case l.hasModel():
			err = stepper(l).step(ctx)
		default:
			err = planner(l).move(ctx)
		}
		if err == nil && !l.Status.Ended() {
			err = l.resolve(ctx)
		}
	}
	return l.conclude(ctx, err)
}

// conclude ends the run if err is a reason to, and otherwise passes err on.
func (l loop) conclude(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, ErrWaiting) {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if limit, ok := errors.AsType[*limitError](err); ok {
		text := "No solution was found: " + limit.reason + "."
		if l.lastText != "" {
			text += "\n\nSo far: " + l.lastText
		}
		return l.end(End{Status: Limit, Limit: limit.name}, text)
	}
	switch {
	case errors.Is(err, errCancelled):
		return l.end(End{Status: Cancelled}, l.lastText)
	case isFinal(err):
		return l.end(End{Status: Failed}, err.Error())
	}
	return err
}

// isFinal reports an error that trying again later cannot cure: the agent or
// the user is gone, or the user may no longer use the agent.
func isFinal(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrForbidden) }

// foreseeAndWait does what can be done beside the calls that wait, and otherwise waits.
func (l loop) foreseeAndWait(ctx context.Context) error {
	if l.last.Independent && l.open < len(l.turn) {
		moved, err := planner(l).moveBeside(ctx)
		if moved || err != nil {
			return err
		}
	}
	if err := gate(l).raiseAhead(ctx); err != nil {
		return err
	}
	return l.wait()
}

// wait records that the run waits and returns ErrWaiting. It returns nil if a
// decision has arrived meanwhile that lets the run go on.
func (l loop) wait() error {
	var waiting error
	elapsed := l.elapsed()
	err := l.session.commit(func() ([]Event, error) {
		waiting = nil
		until, blocked := l.blocked()
		if !blocked || l.tree.cancelled {
			l.counted = l.counted.Add(-elapsed)
			return nil, nil
		}
		waiting = ErrWaiting
		return []Event{{Type: EventRunWaiting, Run: l.ID, Text: l.lastText, Until: until, Elapsed: elapsed}}, nil
	})
	return cmp.Or(err, waiting)
}

// blocked reports whether no open call can go on without a person, and returns
// the next deadline.
func (l loop) blocked() (until time.Time, blocked bool) {
	earlierWriteWaits := false
	for _, c := range l.turn {
		if c.outcome != nil {
			continue
		}
		deadline, waits := waitsForPerson(c)
		isWrite := gate(l).isWrite(c)
		queued := isWrite && earlierWriteWaits
		if !waits && !queued {
			return time.Time{}, false
		}
		if isWrite && gate(l).holdsUp(c) {
			earlierWriteWaits = true
		}
		until = earlierDeadline(until, deadline)
	}
	for _, c := range l.stillAhead() {
		deadline, _ := waitsForPerson(c)
		until = earlierDeadline(until, deadline)
	}
	return until, l.open > 0
}

// earlierDeadline takes a zero time for no deadline.
func earlierDeadline(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func waitsForPerson(c *callState) (deadline time.Time, waits bool) {
	if request := c.openRequest(); request != nil {
		return request.Deadline, true
	}
	if child := c.openChild(); child != nil {
		return loop{child}.blocked()
	}
	return time.Time{}, false
}

// end answers the open calls and ends the run, with all runs below it, in one commit.
func (r *run) end(end End, text string) error { return r.endBecause(nil, end, text) }

// fail ends the run as failed, with a reason that a front end can word.
func (r *run) fail(text string, why *Reason) error {
	return r.endBecause(why, End{Status: Failed}, text)
}

func (r *run) endBecause(why *Reason, end End, text string) error {
	elapsed := r.elapsed()
	return r.session.commit(func() ([]Event, error) {
		events := recorder{r}.ending(end, text, elapsed)
		events[len(events)-1].Reason = why
		return events, nil
	})
}
