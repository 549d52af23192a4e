package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/werk/werk/internal/live"
)

// errCancelled is the cause of a session's contexts once a person has cancelled the run.
var errCancelled = errors.New("the run was cancelled")

// A session is one holder's time with a thread's lease. It advances the root
// run and every run below it.
type session struct {
	runner  *Runner
	journal Journal
	lease   Lease // zero in a session that only looks, as for a preview
	rootID  string
	model   string               // the holder's own choice of WithModel
	user    atomic.Pointer[User] // as identify last found them
	feed    *live.Feed
	// journalCtx outlasts the caller. writeCtx ends only with a cancel or a lost
	// lease, so that a shutdown or a time limit lets a write finish.
	journalCtx, writeCtx context.Context
	stopWork, stopWrites context.CancelCauseFunc

	// mu guards the fields below and the state of every run, and is held while
	// appending. Events from outside may be folded in at any moment, but they change
	// only decisions, money and the tree. So whoever advances a run or a call may
	// read the rest of its state without the lock. No tool's code runs under it.
	mu sync.Mutex
	threadState
	large     map[*callState]*Event // the ends of calls whose large results have not been forgotten
	renewed   time.Time             // a moment before the lease was last extended
	failure   error                 // why nothing more can be appended
	unbooked  bool                  // money was spent that could not be stored
	heartbeat *time.Timer
	closed    bool
	// leaveIsolation is set while the session has the Runner's one place for a suspect run.
	leaveIsolation func()
}

func (r *Runner) newSession(ctx context.Context, root string) (*session, context.Context) {
	s := &session{runner: r, journal: r.config.Journal, rootID: root, model: ChosenModel(ctx)}
	s.runs, s.conversation = map[string]*run{}, newConversation()
	s.journalCtx = context.WithoutCancel(ctx)
	s.writeCtx, s.stopWrites = context.WithCancelCause(s.journalCtx)
	ctx, s.stopWork = context.WithCancelCause(ctx)
	return s, ctx
}

// hold advances the root run under the lease until it ends or waits, or ctx ends.
func (s *session) hold(ctx context.Context) error {
	defer s.stop(nil)
	s.mu.Lock()
	feed, leave := s.runner.hub.Hold(s.lease.Thread, s)
	defer leave()
	s.feed = feed
	s.heartbeat = time.AfterFunc(s.lease.TTL/3, s.beat)
	err := s.load()
	root := s.runs[s.rootID]
	if err == nil {
		ctx = WithModel(ctx, cmp.Or(s.model, root.tree.model))
	}
	s.mu.Unlock()

	if err == nil {
		err = loop{root}.advanceRoot(ctx)
	}
	return s.close(err)
}

func (s *session) close(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.heartbeat.Stop()
	s.endIsolation()
	switch {
	case err == nil:
		s.runner.recent.keep(s.lease.Thread, s.events, s.conversation)
		return nil
	case s.unbooked:
		// The lease is left to run out, so that the next holder counts an interruption.
		return s.failure
	}
	// A lease that cannot be freed runs out by itself.
	_, _ = s.journal.Renew(s.journalCtx, Lease{Epoch: s.lease.Epoch, Thread: s.lease.Thread})
	return cmp.Or(s.failure, err)
}

// identify finds out who the tree's user is now.
func (s *session) identify(ctx context.Context, user User) (err error) {
	if s.runner.config.User != nil {
		user, err = s.runner.config.User(ctx, user)
	}
	if err == nil {
		s.user.Store(&user)
	}
	return err
}

func (s *session) stop(cause error) {
	s.stopWork(cause)
	s.stopWrites(cause)
}

// beat extends the lease, and takes in what other processes have appended.
func (s *session) beat() {
	asked := time.Now()
	last, err := s.journal.Renew(s.journalCtx, s.lease)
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
			_ = s.catchUp() // the next beat tries again
		}
	}
	s.heartbeat.Reset(s.lease.TTL / 3)
}

// mayAct returns nil if the lease still holds. It goes by the wall clock, which
// also runs while the process is frozen or the machine sleeps.
func (s *session) mayAct() error {
	s.mu.Lock()
	fresh := time.Since(s.renewed.Round(0)) < s.lease.TTL/2
	s.mu.Unlock()
	if fresh {
		return nil
	}
	asked := time.Now()
	_, err := s.journal.Renew(s.journalCtx, s.lease)
	s.mu.Lock()
	if err != nil {
		defer s.mu.Unlock()
		return s.fail(err)
	}
	s.renewed = asked
	s.mu.Unlock()
	if time.Since(asked.Round(0)) >= s.lease.TTL {
		return s.mayAct() // the answer itself is too old to act on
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
	kept := s.runner.recent.take(s.lease.Thread)
	if kept == nil {
		return s.catchUp()
	}
	last := kept.events[len(kept.events)-1]
	events, err := s.journal.Events(s.journalCtx, s.lease.Thread, last.Seq-1)
	if err != nil || len(events) == 0 || !sameEvent(last, &events[0]) { // as after a backup was restored
		return s.catchUp()
	}
	for _, e := range kept.events {
		s.foldAndForget(e)
	}
	s.conversation.rendering = kept.rendering
	s.feed.Stored(last.Seq, nil)
	s.takeIn(events[1:])
	return nil
}

// Refresh implements [live.Holder].
func (s *session) Refresh(seq int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed && seq > int64(len(s.events)) {
		_ = s.catchUp() // the next append or beat tries again
	}
}

func (s *session) catchUp() error {
	for {
		events, more, err := readPage(s.journalCtx, s.journal, s.lease.Thread, int64(len(s.events)))
		if err != nil {
			return err
		}
		s.takeIn(events)
		if !more {
			return nil
		}
	}
}

// takeIn folds stored events in, and tells the thread's watchers.
func (s *session) takeIn(events []Event) {
	s.foldAll(events)
	var ended []live.Key
	for i := range events {
		if key, ok := endsText(&events[i]); ok {
			ended = append(ended, key)
		}
	}
	s.feed.Stored(int64(len(s.events)), ended)
	root := s.runs[s.rootID]
	if root == nil {
		return
	}
	if root.tree.cancelled {
		s.stop(errCancelled)
	}
	if root.tree.interruptions == 0 {
		s.endIsolation()
	}
}

func (s *session) history(after int64) []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return copies(s.events[min(max(after, 0), int64(len(s.events))):])
}
