package journaltest

import (
	"time"

	"github.com/werk/werk"
)

func abandoned(s suite) {
	h := s.start("t1", "r1", "ann")
	s.equal(h.lease.Abandoned, false)
	shorten := func(lease werk.Lease, ttl time.Duration) werk.Lease {
		lease.TTL = ttl
		_, err := s.j.Renew(s.Context(), lease)
		s.is(err, nil)
		time.Sleep(5 * ttl)
		next, err := s.j.Acquire(s.Context(), "t1", "r1", time.Hour)
		s.is(err, nil)
		return next
	}
	afterExpiry := shorten(h.lease, time.Millisecond)
	s.equal(afterExpiry.Abandoned, true)
	s.equal(shorten(afterExpiry, 0).Abandoned, false)
}

func quietEvents(s suite) {
	h := s.start("t1", "r1", "ann")
	s.is(h.append(h.ask("q1", ""), werk.Event{Type: werk.EventRunWaiting}), nil)
	for _, kind := range []werk.EventType{werk.EventPreviewed, werk.EventCharged} {
		event := werk.Event{Type: kind, Thread: "t1", Run: "r1", Time: time.Now()}
		s.is(s.j.Append(s.Context(), werk.Lease{}, []werk.Event{event}), nil)
		s.equal(len(s.runs(werk.RunFilter{Due: true})), 0)
		s.equal(s.runs(werk.RunFilter{Status: werk.Waiting}), []string{"r1"})
	}
	s.is(h.decide("q1"), nil)
	s.equal(s.runs(werk.RunFilter{Due: true}), []string{"r1"})
}
