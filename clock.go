package werk

import (
	"context"
	"time"
)

// clock returns a moment in the agent's time zone, or the run's fixed time.
func (r *run) clock(moment time.Time) time.Time {
	if !r.start.Now.IsZero() {
		moment = r.start.Now
	}
	return moment.In(r.tools.location)
}

// today is the day to which money is booked.
func (r *run) today() string { return time.Now().In(r.tools.location).Format(time.DateOnly) }

// elapsed returns the working time that no event holds yet.
func (r *run) elapsed() time.Duration {
	if r.counted.IsZero() {
		return 0
	}
	since := r.counted
	r.counted = time.Now()
	return r.counted.Sub(since)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
