package workflows

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
)

func TestTimetable(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ cron, after, want string }{
		{"0 8 * * MON", "2027-03-21 12:00", "03-22 08:00+01 03-29 08:00+02 04-05 08:00+02"},
		{"0 8 * * 6-7", "2027-03-22 12:00", "03-27 08:00+01 03-28 08:00+02 04-03 08:00+02"},
		{"30 2 * * *", "2027-03-27 00:00", "03-27 02:30+01 03-28 03:30+02 03-29 02:30+02"},
		{"30 2 * * *", "2027-10-30 00:00", "10-30 02:30+02 10-31 02:30+01 11-01 02:30+01"},
		{"30 * * * *", "2027-10-31 01:45", "10-31 02:30+02 10-31 02:30+01 10-31 03:30+01"},
	} {
		table, err := parseCron(c.cron, berlin)
		if err != nil {
			t.Fatal(err)
		}
		moment, _ := time.ParseInLocation("2006-01-02 15:04", c.after, berlin)
		since := moment
		var got []string
		for range 3 {
			moment = table.next(moment)
			got = append(got, moment.Format("01-02 15:04-07"))
		}
		if latest := table.latest(since, moment.Add(20*time.Minute)); strings.Join(got, " ") != c.want || !latest.Equal(moment) {
			t.Errorf("%s after %s: %s, the latest being %s", c.cron, c.after, got, latest)
		}
	}
}

// oneSchedule is a ScheduleStore for a single workflow.
type oneSchedule struct {
	mu    sync.Mutex
	state ScheduleState
}

func (s *oneSchedule) Schedule(context.Context, string) (ScheduleState, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state, nil
}

func (*oneSchedule) RecordFiring(context.Context, string, Firing, time.Time) error { return nil }

func (s *oneSchedule) MoveSchedule(_ context.Context, _ string, from, to ScheduleState) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != from {
		return false, nil
	}
	s.state = to
	return true, nil
}

func TestSchedules(t *testing.T) {
	w, store := newWorld(t, nil), &oneSchedule{}
	daily := w.define("main", mailing+"\nschedule: {cron: '0 8 * * *', input: {n: 1}}")
	// fire is eight machines that look at the same time.
	fire := func(now time.Time) (firings []Firing) {
		var mu sync.Mutex
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				firing, err := daily.Fire(t.Context(), w.runner, store, werk.User{ID: "ada"}, now)
				mu.Lock()
				defer mu.Unlock()
				if err != nil {
					t.Error(err)
				} else if firing != nil {
					firings = append(firings, *firing)
				}
			})
		}
		group.Wait()
		return firings
	}
	if got := append(fire(time.Now().Add(-time.Minute)), fire(time.Now().Add(-time.Minute))...); got != nil {
		t.Fatalf("a new schedule made up for the time before it: %v", got)
	}
	next := daily.Next(time.Now())
	day := func(n int) time.Time { return next.AddDate(0, 0, n) }

	first := fire(day(5).Add(time.Hour))
	if len(first) != 1 || first[0].Skipped || !first[0].Due.Equal(day(5)) || fire(day(5).Add(2*time.Hour)) != nil {
		t.Fatalf("after six missed days: %v", first)
	}
	waiting := w.decide(werk.Summary{Run: werk.Run{ID: first[0].Run}})
	if got := fire(day(6)); len(got) != 1 || !got[0].Skipped || got[0].Run != waiting.ID {
		t.Fatalf("while the last run waits: %v", got)
	}
	w.gives(w.decide(waiting, werk.Approve), `["done"]`)
	if got := fire(day(6).Add(time.Hour)); got != nil {
		t.Errorf("a skipped day was made up for: %v", got)
	}
	fire(day(7))
	if runs, _ := w.runner.Journal().Runs(t.Context(), werk.RunFilter{Owner: "ada"}); len(runs) != 2 {
		t.Errorf("%d runs, want 2", len(runs))
	}
}

func TestAChangedScheduleMakesUpForNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock starts at midnight, UTC
		w, store := newWorld(t, nil), &oneSchedule{}
		fires := func(after time.Duration, cron string, zone *time.Location) bool {
			time.Sleep(after)
			daily := w.define("main", mailing+"\nschedule: {cron: '"+cron+"', input: {n: 1}}")
			daily.timetable.zone = zone
			firing, err := daily.Fire(t.Context(), w.runner, store, werk.User{}, time.Now())
			if err != nil {
				t.Fatal(err)
			}
			return firing != nil
		}
		const eight, yearly = "0 8 * * *", "0 8 1 6 *"
		east := time.FixedZone("east", 3600)
		if fires(0, eight, time.UTC) || fires(time.Hour, yearly, time.UTC) || fires(9*time.Hour, eight, time.UTC) {
			t.Error("a line that came back made up for the time without it")
		}
		if !fires(22*time.Hour, eight, time.UTC) || fires(time.Hour, eight, east) {
			t.Error("the day of a change of zone did not have exactly one run")
		}
		if fires(23*time.Hour-time.Second, yearly, time.UTC) || !fires(2*time.Second, eight, time.UTC) {
			t.Error("a machine with other files kept the moment from firing")
		}
	})
}

func TestAScheduleGoesOnFromWhereFormat1LeftIt(t *testing.T) {
	for _, spent := range []bool{false, true} {
		w := newWorld(t, nil)
		daily := w.define("main", mailing+"\nschedule: {cron: '0 8 * * *', input: {n: 1}}")
		due := daily.Next(time.Now())
		claims := []werk.Claim{{Key: daily.key("begun"), Holder: daily.key(daily.line())}}
		if spent {
			claims = append(claims, werk.Claim{Key: daily.momentKey(due), Holder: "a machine"})
		}
		for _, claim := range claims {
			if err := w.runner.Journal().Claim(t.Context(), claim); err != nil {
				t.Fatal(err)
			}
		}
		firing, err := daily.Fire(t.Context(), w.runner, &oneSchedule{}, werk.User{}, due.Add(time.Hour))
		if err != nil || (firing == nil) != spent {
			t.Errorf("the moment was spent: %v; got %+v, %v", spent, firing, err)
		}
	}
}
