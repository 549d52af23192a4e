package werk

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/werk/werk/internal/reason"
)

// Nobody can say which run took a process down. So a run that was at work on its
// calls then goes on alone, and is given up if the process stops again before it
// gets further. A run that only waited for its model is less suspect, and is not held up.
const (
	maxStopsInCalls    = 2
	maxStopsInRequests = 4
	// The suspects that wait share maxIsolation, so that slow calls cannot hold up many of them for long.
	maxIsolation = time.Minute
	minIsolation = 5 * time.Second
)

// recover notes that the run's last process stopped without freeing the lease,
// and ends the run if that has happened too often at the same point.
func (l loop) recover(ctx context.Context) error {
	s := l.session
	s.mu.Lock()
	stops, inCalls := l.tree.interruptions+1, workedOnCalls(l.run)
	s.mu.Unlock()
	if stops >= maxStopsInRequests || inCalls && stops >= maxStopsInCalls {
		return l.giveUp(stops)
	}
	var leave func()
	var err error
	if inCalls {
		leave, err = s.runner.isolate(ctx)
		if err != nil {
			return err
		}
	}
	err = l.record(Event{Type: EventInterrupted})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaveIsolation = leave
	return err
}

// isolate waits for the one place of a suspect run, and keeps it until leave is called or its time is up.
func (r *Runner) isolate(ctx context.Context) (leave func(), err error) {
	r.suspects.Add(1)
	defer r.suspects.Add(-1)
	select {
	case r.isolation <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	leave = sync.OnceFunc(func() { <-r.isolation })
	time.AfterFunc(max(minIsolation, maxIsolation/time.Duration(r.suspects.Load())), leave)
	return leave, nil
}

func (s *session) endIsolation() {
	if s.leaveIsolation != nil {
		s.leaveIsolation()
		s.leaveIsolation = nil
	}
}

// workedOnCalls reports whether advancing a run would run a tool's or a plan's code again.
func workedOnCalls(r *run) bool {
	if r.open == 0 {
		return !r.hasModel()
	}
	for _, c := range r.turn {
		if c.phase == writing { // It is not run again, and holds up the writes after it.
			return false
		}
		if c.outcome != nil || c.openRequest() != nil {
			continue
		}
		if c.openChild() == nil || workedOnCalls(c.child) {
			return true
		}
	}
	return false
}

func (l loop) giveUp(stops int) error {
	text := fmt.Sprintf("The run was given up: werk stopped %d times at the same point of it.", stops)
	return l.session.commit(func() ([]Event, error) {
		events := recorder(l).ending(End{Status: Failed}, withWrites(text, l.writes()), 0)
		events[len(events)-1].Reason = reason.New("given_up")
		return events, nil
	})
}
