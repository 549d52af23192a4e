package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// errCancelled is the cause of a session's contexts once a person has cancelled the run.
var errCancelled = errors.New("the run was cancelled")

// A session is one holder's time with a thread's lease. It advances the root
// run and every run below it.
type session struct {
	runner  *Runner
	journal Journal
	lease   Lease
	rootID  string
	model   string               // the holder's own choice of WithModel
	user    atomic.Pointer[User] // as identify last found them
	feed    *feed
	// steady outlasts the caller, for the journal. writes ends only with a cancel
	// or a lost lease, so that a shutdown or a time limit lets a write finish.
	steady, writes       context.Context
	stopWork, stopWrites context.CancelCauseFunc

	mu            sync.Mutex // guards all below, and is held while appending
	events        []*Event
	runs          map[string]*run
	conversation  *conversation // of the thread's root runs
	inFlight      int           // model requests with money set aside
	released      sync.Cond     // one of them has ended
	sources       []Source
	touched       Touched
	recordedModel string
	cancelled     *User
	renewed       time.Time // a moment before the lease was last extended
	failure       error     // why nothing more can be appended
	heartbeat     *time.Timer
	closed        bool
}

func (r *Runner) newSession(root string) *session {
	s := &session{runner: r, journal: r.config.Journal, rootID: root, runs: map[string]*run{}, conversation: newConversation()}
	s.released.L = &s.mu
	return s
}

// hold advances the root run under the lease until it ends or waits, or ctx ends.
func (s *session) hold(ctx context.Context) error {
	s.steady, s.model = context.WithoutCancel(ctx), ChosenModel(ctx)
	ctx, s.stopWork = context.WithCancelCause(ctx)
	s.writes, s.stopWrites = context.WithCancelCause(s.steady)
	defer s.stop(nil)
	s.feed = s.runner.feeds.join(s.lease.Thread, s, nil)
	defer s.runner.feeds.leave(s.lease.Thread, s, nil)
	s.mu.Lock()
	s.heartbeat = time.AfterFunc(s.lease.TTL/3, s.beat)
	s.mu.Unlock()

	err := s.load()
	if err == nil {
		s.mu.Lock()
		root := s.runs[s.rootID]
		ctx = WithModel(ctx, cmp.Or(s.model, s.recordedModel))
		s.mu.Unlock()
		if err = root.identify(ctx); err == nil {
			err = root.advance(ctx)
		} else {
			err = root.conclude(ctx, err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.heartbeat.Stop()
	if err != nil {
		_, _ = s.journal.Renew(s.steady, Lease{Epoch: s.lease.Epoch, Thread: s.lease.Thread}) // else it runs out
	} else {
		s.runner.recent.keep(s.lease.Thread, s.events, s.conversation)
	}
	if s.failure != nil && err != nil {
		return s.failure
	}
	return err
}

// identify finds out who the tree's user is now.
func (r *run) identify(ctx context.Context) (err error) {
	user := r.start.User
	if current := r.session.runner.config.User; current != nil {
		user, err = current(ctx, user)
	}
	if err == nil {
		r.session.user.Store(&user)
	}
	return err
}

func (r *run) user() User { return *r.session.user.Load() }

func (s *session) stop(cause error) {
	s.stopWork(cause)
	s.stopWrites(cause)
}

// beat extends the lease, and takes in what other processes have appended.
func (s *session) beat() {
	asked := time.Now()
	last, err := s.journal.Renew(s.steady, s.lease)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return
	case errors.Is(err, ErrLeaseLost):
		_ = s.fail(err)
		return
	case err == nil:
		s.renewed = asked
		if last > int64(len(s.events)) {
			_ = s.catchUp()
		}
	}
	s.heartbeat.Reset(s.lease.TTL / 3)
}

// mayAct reports whether the lease still holds by the wall clock. A process that
// was frozen after it recorded a write's start must not run that write.
func (s *session) mayAct() error {
	s.mu.Lock()
	fresh := time.Since(s.renewed.Round(0)) < s.lease.TTL/2
	s.mu.Unlock()
	if fresh {
		return nil
	}
	if _, err := s.journal.Renew(s.steady, s.lease); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.fail(err)
	}
	return nil
}

func (s *session) fail(err error) error {
	if s.failure == nil {
		s.failure = fmt.Errorf("journal: %w", err)
		s.stopWork(s.failure)
	}
	if errors.Is(err, ErrLeaseLost) {
		s.stopWrites(s.failure)
	}
	return s.failure
}

// load reads the thread, or only what it has gained if it was advanced here before.
func (s *session) load() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.runner.recent.take(s.lease.Thread)
	if kept == nil || len(s.events) > 0 { // a heartbeat may have come first
		return s.catchUp()
	}
	last := kept.events[len(kept.events)-1]
	events, err := s.journal.Events(s.steady, s.lease.Thread, last.Seq-1)
	if err != nil || len(events) == 0 || !sameEvent(last, &events[0]) { // as after a backup was restored
		return s.catchUp()
	}
	for _, e := range kept.events {
		s.fold(e)
	}
	s.conversation.rendering = kept.rendering
	s.feed.take(events[:1])
	s.takeIn(events[1:])
	return nil
}

// refresh takes in the events up to seq that others have appended.
func (s *session) refresh(seq int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(s.events) == 0 || seq <= int64(len(s.events)) { // none: load is yet to come
		return nil
	}
	return s.catchUp()
}

func (s *session) catchUp() error {
	events, err := s.journal.Events(s.steady, s.lease.Thread, int64(len(s.events)))
	if err == nil {
		s.takeIn(events)
	}
	return err
}

func (s *session) takeIn(events []Event) {
	for i := range events {
		s.fold(&events[i])
	}
	s.feed.take(events)
	if s.cancelled != nil {
		s.stop(errCancelled)
	}
}

// commit appends the events that build returns, and folds them in. If a
// decision or a cancel got there first, build is called again to take it into account.
//
// It outwaits a short failure of the database, since giving up would turn a
// write whose result we hold into an unknown outcome.
func (s *session) commit(build func() ([]Event, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	var unsure []Event // sent, with no answer
	for pause := 10 * time.Millisecond; s.failure == nil; {
		if s.holds(unsure) {
			s.runner.publish(nil, unsure)
			return nil
		}
		events, err := build()
		if err != nil || len(events) == 0 {
			return err
		}
		for i := range events {
			s.stamp(&events[i], i, now)
		}
		switch err = s.journal.Append(s.steady, s.lease, events); {
		case err == nil:
			s.renewed = now
			for i := range events {
				s.fold(&events[i])
			}
			s.runner.publish(s.feed, events)
			return nil
		case errors.Is(err, ErrClaimed):
			return err
		case errors.Is(err, ErrBehind):
			err = s.catchUp()
		case errors.Is(err, ErrUnavailable):
			unsure = slices.Clone(events)
		case unsure != nil && s.catchUp() == nil && s.holds(unsure): // they freed the lease
			err = nil
		}
		if errors.Is(err, ErrUnavailable) && time.Since(now) < 2*s.lease.TTL {
			time.Sleep(pause)
			pause = min(2*pause, 250*time.Millisecond)
		} else if err != nil {
			_ = s.fail(err)
		}
	}
	return s.failure
}

// holds reports whether events that were sent have been stored after all.
func (s *session) holds(events []Event) bool {
	return len(events) > 0 && events[0].Seq <= int64(len(s.events)) && sameEvent(&events[0], s.events[events[0].Seq-1])
}

func sameEvent(a, b *Event) bool {
	return a.Time.Equal(b.Time) && a.Type == b.Type && a.Run == b.Run && a.Call == b.Call
}

func (s *session) stamp(e *Event, position int, now time.Time) {
	root := s.runs[s.rootID]
	e.Thread, e.Owner, e.Seq, e.Time = root.Thread, root.Owner, int64(len(s.events)+position+1), now.UTC()
	if s.model != s.recordedModel {
		e.Model = s.model
	}
	if e.Usage != nil {
		e.Day = root.today()
	}
}

func (s *session) history() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return copies(s.events)
}

// record appends events of this run that do not depend on what others appended.
func (r *run) record(events ...Event) error {
	for i := range events {
		events[i].Run = r.ID
	}
	return r.session.commit(func() ([]Event, error) { return events, nil })
}

// live passes on an event that is not stored.
func (r *run) live(kind EventType, call, text string) {
	r.session.runner.publish(r.session.feed, []Event{{Type: kind, Run: r.ID, Thread: r.Thread, Owner: r.Owner, Call: call, Text: text}})
}

// elapsed returns the working time that no event holds yet.
func (r *run) elapsed() time.Duration {
	if r.counted.IsZero() {
		return 0
	}
	since := r.counted
	r.counted = time.Now()
	return r.counted.Sub(since)
}

func (r *run) today() string { return time.Now().In(r.tools.location).Format(time.DateOnly) }
