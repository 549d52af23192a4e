package werk

import (
	"errors"
	"slices"
	"time"

	"github.com/werk/werk/internal/live"
)

// commit appends the events that build returns, and folds them in. build runs
// with the session locked. If a decision or a cancel got there first, it is
// called again to take that into account.
//
// commit outwaits a short failure of the database, since giving up would turn a
// write whose result we hold into an unknown outcome.
func (s *session) commit(build func() ([]Event, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrLeaseLost
	}
	began := time.Now()
	patience := s.outage(began)
	var unsure []Event // sent, with no answer
	for {
		if s.holds(unsure) {
			s.runner.announce(unsure)
			return nil
		}
		events, err := build()
		if err != nil || len(events) == 0 {
			return err
		}
		s.stamp(events, began)
		if s.failure != nil {
			s.chargeLost(events)
			return s.failure
		}
		err = s.journal.Append(s.journalCtx, s.lease, events)
		switch {
		case err == nil:
			s.renewed = began
			s.takeIn(events)
			s.runner.announce(events)
			return nil
		case errors.Is(err, ErrClaimed):
			return err
		case errors.Is(err, ErrBehind):
			err = s.catchUp()
		case errors.Is(err, ErrUnavailable):
			unsure = slices.Clone(events)
		}
		if err == nil || patience.outwait(err) {
			continue
		}
		// They may have been stored after all, and have freed the lease.
		if unsure != nil && s.catchUp() == nil && s.holds(unsure) {
			continue
		}
		_ = s.fail(err)
	}
}

// An outage paces the attempts to reach a database that has failed.
type outage struct {
	giveUp time.Time
	pause  time.Duration
}

func (s *session) outage(began time.Time) outage {
	return outage{giveUp: began.Add(2 * s.lease.TTL), pause: 10 * time.Millisecond}
}

// outwait pauses and reports true if it is worth trying again after err.
func (o *outage) outwait(err error) bool {
	if !errors.Is(err, ErrUnavailable) || !time.Now().Before(o.giveUp) {
		return false
	}
	time.Sleep(o.pause)
	o.pause = min(2*o.pause, 250*time.Millisecond)
	return true
}

// chargeLost books what was paid for events that cannot be stored, as on a full
// disk or after a lost lease, so that the limits count it.
func (s *session) chargeLost(lost []Event) {
	for _, e := range lost {
		if e.Usage == nil {
			continue
		}
		charge := Event{
			Type: EventCharged, Run: e.Run, Thread: e.Thread, Owner: e.Owner, Time: e.Time,
			Call: e.Call, Tool: e.Tool, Usage: e.Usage, Day: e.Day,
		}
		if s.journal.Append(s.journalCtx, Lease{}, []Event{charge}) != nil {
			s.unbooked = true
		}
	}
}

// holds reports whether events that were sent have been stored after all.
func (s *session) holds(events []Event) bool {
	if len(events) == 0 || events[0].Seq > int64(len(s.events)) {
		return false
	}
	return sameEvent(&events[0], s.events[events[0].Seq-1])
}

func sameEvent(a, b *Event) bool {
	return a.Time.Equal(b.Time) && a.Type == b.Type && a.Run == b.Run && a.Call == b.Call
}

func (s *session) stamp(events []Event, now time.Time) {
	root := s.runs[s.rootID]
	for i := range events {
		e := &events[i]
		e.Thread, e.Owner = root.Thread, root.Owner
		e.Seq, e.Time = int64(len(s.events)+i+1), now.UTC()
		if s.model != root.tree.model {
			e.Model = s.model
		}
		if e.Usage != nil {
			e.Day = root.today()
		}
	}
}

// appendEvent adds an event of this run, to be filled in where it stands. Events are large, and
// those of each step would double a run's stack if they were built on it.
func (r *run) appendEvent(events []Event, kind EventType) ([]Event, *Event) {
	events = append(events, make([]Event, 1)...)
	added := &events[len(events)-1]
	added.Type, added.Run = kind, r.ID
	return events, added
}

// record appends events of this run that do not depend on what others appended.
func (r *run) record(events ...Event) error {
	for i := range events {
		events[i].Run = r.ID
	}
	return r.session.commit(func() ([]Event, error) { return events, nil })
}

// stream passes on an event that is not stored.
func (r *run) stream(kind EventType, call, text string) {
	r.session.feed.Write(live.Key{Run: r.ID, Call: call}, text)
	if onEvent := r.session.runner.config.OnEvent; onEvent != nil {
		onEvent(Event{Type: kind, Run: r.ID, Thread: r.Thread, Owner: r.Owner, Call: call, Text: text})
	}
}
