package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// readsAtOnce bounds the reads of one turn that run side by side.
const readsAtOnce = 16

// A gate takes a run's calls from their proposal to their outcome.
type gate struct{ *run }

// A verdict is how far a call got. With none of the first four fields set, it goes on waiting.
type verdict struct {
	err     error    // the run cannot go on now, and the call stays as it is
	outcome *Outcome // the call ends
	request *Request // it needs a person
	call    *Call    // it may run

	tool     *Tool
	claim    *Claim
	approved bool // a person has said yes to it
	// connected is from the [NotConnected] behind the request.
	connected func(context.Context) bool
}

// failed ends a call with an error. A limit that is in the error ends the run instead.
func failed(err error) verdict {
	if limit, ok := errors.AsType[*limitError](err); ok {
		return verdict{err: limit}
	}
	outcome := Outcome{Status: statusOf(err, false), Reason: reasonOf(err), Result: Result{Text: err.Error()}}
	return verdict{outcome: &outcome}
}

// settle takes the open calls of a turn through the gate: it raises the
// approvals together, runs the reads side by side, and then the writes in the
// model's order. It returns ErrWaiting if a call is left waiting.
func (g gate) settle(ctx context.Context) error {
	if err := g.expire(g.turn); err != nil {
		return err
	}
	var reads, writes []*callState
	for _, c := range g.turn {
		switch {
		case c.outcome != nil:
		case g.isWrite(c):
			writes = append(writes, c)
		default:
			reads = append(reads, c)
		}
	}
	if err := g.raise(ctx, writes); err != nil {
		return err
	}
	if err := g.passReads(ctx, reads); err != nil {
		return err
	}
	if err := g.passWrites(ctx, writes); err != nil {
		return err
	}
	if g.open > 0 {
		return ErrWaiting
	}
	return nil
}

func (g gate) expire(calls []*callState) error {
	return g.session.commit(func() ([]Event, error) { return recorder(g).expiring(calls), nil })
}

func (g gate) isWrite(c *callState) bool {
	if c.phase.begunAsWrite() {
		return true
	}
	if g.tools == nil {
		return false
	}
	tool := g.tools.byName[c.name]
	return tool != nil && tool.writes()
}

func (g gate) passReads(ctx context.Context, reads []*callState) error {
	if len(reads) == 1 {
		return g.pass(ctx, reads[0])
	}
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for _, c := range reads {
		group.Go(func() error { return g.pass(ctx, c) })
	}
	return group.Wait()
}

// holdsUp reports whether the writes after one that waits must wait too. They may depend
// on it, or meet the same fault that has left its outcome unknown.
func (g gate) holdsUp(c *callState) bool { return !g.last.Independent || c.phase == writing }

// passWrites runs writes in order, as far as none holds the others up.
func (g gate) passWrites(ctx context.Context, writes []*callState) error {
	for _, c := range writes {
		if c.outcome != nil || !g.holdsUp(c) && g.standing(c).waits {
			continue
		}
		if err := g.session.identify(ctx, g.start.User); err != nil {
			return err
		}
		if err := g.resolve(ctx); err != nil {
			return err
		}
		if err := g.pass(ctx, c); err != nil {
			return err
		}
		if c.outcome == nil && g.holdsUp(c) {
			break
		}
	}
	return nil
}

// raise screens the writes that have no yes yet, and records in one commit what
// they ask for or why they end.
func (g gate) raise(ctx context.Context, writes []*callState) error {
	if len(writes) == 0 {
		return nil
	}
	if err := g.learnOfRelatives(ctx); err != nil {
		return err
	}
	verdicts := make([]verdict, len(writes))
	onceKeys, fingerprints := map[string]bool{}, map[string]bool{}
	for i, c := range writes {
		if !g.mayAsk(c) {
			continue
		}
		v := g.screen(ctx, c)
		if ctx.Err() != nil || v.err != nil {
			return cmp.Or(context.Cause(ctx), v.err)
		}
		if v.request != nil && v.request.Kind == KindConnect { // It asks in its turn, so that many writes ask once.
			continue
		}
		if v.claim != nil {
			if onceKeys[v.claim.Key] {
				v = failed(refuseAs("repeated", "Not done: another call in the same reply is the same action."))
			} else {
				onceKeys[v.claim.Key] = true
			}
		}
		if c.ahead && v.request == nil { // Whatever else becomes of it is decided when it is made.
			v = verdict{}
		}
		if g.ledByModel() && v.outcome == nil {
			fingerprint := fingerprintOf(c.name, c.input)
			if v.request != nil {
				fingerprint = fingerprintOf(c.name, v.request.Input)
			}
			if fingerprints[fingerprint] && v.request != nil {
				repeatInReply.warn(v.request)
			}
			fingerprints[fingerprint] = true
		}
		verdicts[i] = v
	}
	return g.session.commit(func() (events []Event, _ error) {
		for i, c := range writes {
			events = append(events, recorder(g).recording(c, verdicts[i])...)
		}
		return events, nil
	})
}

// mayAsk reports whether screening a write ahead of its turn may raise an approval or show a dry run.
func (g gate) mayAsk(c *callState) bool {
	if c.phase.begunAsWrite() || g.standing(c).approved() {
		return false
	}
	return g.DryRun || !g.tools.byName[c.name].Approval.Waived || g.doubtAbout(c) != nil
}

// pass takes one call through the gate, as far as it can go.
func (g gate) pass(ctx context.Context, c *callState) error {
	v := g.screen(ctx, c)
	if v.call != nil && v.call.keys.lock != "" {
		var unlock func()
		v, unlock = g.screenUnderLock(ctx, c, v)
		defer func() {
			if c.phase != writing { // a write that may still be under way keeps its lock
				unlock()
			}
		}()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch {
	case v.call != nil:
		release, err := g.admit(ctx, c, v.tool)
		if err != nil {
			return err
		}
		defer release()
		v = g.execute(ctx, c, v)
	case v.outcome != nil && c.phase == askingMidWrite:
		v = verdict{request: unknownRequest(c, v.outcome.Reason, "the call could not go on after its question")}
	}
	if v.err != nil {
		return v.err
	}
	err := g.session.commit(func() ([]Event, error) { return recorder(g).recording(c, v), nil })
	if err != nil {
		return err
	}
	return g.withdrawIfConnected(ctx, c, v)
}

// admit checks the limits that a call could pass, and sets its money aside until release is called.
func (g gate) admit(ctx context.Context, c *callState, tool *Tool) (release func(), err error) {
	if c.child != nil || c.phase.begunAsWrite() { // it only goes on
		return func() {}, nil
	}
	if err := storageLimit(g.run); err != nil {
		return nil, err
	}
	return budget(g).forCall(ctx, tool)
}

// screenUnderLock waits for a call's lock key, and then screens the call again.
func (g gate) screenUnderLock(ctx context.Context, c *callState, before verdict) (v verdict, unlock func()) {
	key := before.call.keys.lock
	unlock, err := g.lock(ctx, key, before)
	if err != nil {
		return failed(err), unlock
	}
	// This goes by the wall clock, which also runs while the machine sleeps.
	stale := time.Now().Round(0).Add(timeout(before.tool) + g.session.lease.TTL)
	v = g.screen(ctx, c)
	if v.call != nil && (v.call.keys.lock != key || time.Now().After(stale)) {
		const text = "Not done: the action may have changed while it waited for its turn. Call again."
		return failed(refuseAs("action_changed", text)), unlock
	}
	return v, unlock
}

// lock waits for a lock key. The claim outlasts the lookups and the write, and
// runs out by itself if its holder dies.
func (g gate) lock(ctx context.Context, key string, v verdict) (unlock func(), err error) {
	claim := Claim{Key: hash("lock", key), Holder: v.call.Key, For: 2*timeout(v.tool) + 2*g.session.lease.TTL}
	unlock, err = g.awaitClaim(ctx, claim)
	if err != nil {
		err = fmt.Errorf("not done: the lock for this action could not be taken: %w", err)
	}
	return unlock, err
}

// awaitClaim waits for a claim for as long as another may hold it.
func (g gate) awaitClaim(ctx context.Context, claim Claim) (release func(), err error) {
	s := g.session
	giveUp := time.Now().Add(claim.For)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := s.journal.Claim(ctx, claim)
		if err == nil {
			return func() { _ = s.journal.Release(s.journalCtx, claim) }, nil
		}
		if errors.Is(err, ErrClaimed) && time.Now().Before(giveUp) {
			err = sleep(ctx, pause)
		}
		if err != nil {
			return func() {}, err
		}
	}
}
