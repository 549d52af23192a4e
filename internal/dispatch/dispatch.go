// Package dispatch has runs advanced when they are due. The journal knows which
// runs those are, so a lost wake-up delays a run and never loses it.
package dispatch

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/werk/werk"
)

// ErrFull says that too many runs are waiting for their turn.
var ErrFull = errors.New("too many runs are queued; try again shortly")

// A Dispatcher advances the due runs of one journal.
type Dispatcher interface {
	// Admit returns ErrFull if the owner should not start another run now.
	Admit(ctx context.Context, owner string) error
	// Wake has a root run advanced now, if it is due. Deadlines are found by a sweep.
	Wake(ctx context.Context, run, owner string) error
	// Serve advances runs until ctx ends, and returns when it has drained.
	Serve(ctx context.Context) error
}

// Config sets up a Dispatcher. Only Runner is required.
type Config struct {
	Runner  *werk.Runner
	Running int // runs advanced at once; zero means 1,000
	Queued  int // runs that may wait for their turn; zero means 10,000
	// Grace is how long runs may go on once Serve's context has ended. After it
	// they are suspended, though a write that has started still finishes.
	Grace time.Duration
	Log   *slog.Logger
}

func (c Config) withDefaults() Config {
	c.Running, c.Queued, c.Log = cmp.Or(c.Running, 1000), cmp.Or(c.Queued, 10_000), cmp.Or(c.Log, slog.Default())
	return c
}

// retryDelay is the pause after a run could not be advanced that many times in a row.
func retryDelay(failures int) time.Duration {
	return min(time.Second<<min(failures-1, 6), time.Minute)
}

// advanceIfDue advances a root run unless it has nothing to do or someone else
// is at it. An error means that it should be tried again later.
func advanceIfDue(ctx context.Context, runner *werk.Runner, run string) error {
	due, err := runner.Journal().Runs(ctx, werk.RunFilter{ID: run, Due: true})
	if err != nil || len(due) == 0 {
		return err
	}
	_, err = runner.Advance(ctx, run)
	if errors.Is(err, werk.ErrLeased) {
		return nil
	}
	return err
}

// A Chore is work that is done again and again while a server runs. Every
// machine does it, so it must be safe to repeat.
type Chore struct {
	Name  string
	Every time.Duration
	Do    func(ctx context.Context, now time.Time) error
}

// Repeat does the chore at once and then at its interval, until ctx ends. It
// logs a failure unless it is the same as the last.
func (c Chore) Repeat(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(c.Every)
	defer ticker.Stop()
	for last := ""; ctx.Err() == nil; {
		if err := c.Do(ctx, time.Now()); err == nil {
			last = ""
		} else if ctx.Err() == nil && err.Error() != last {
			last = err.Error()
			log.Warn(c.Name+" failed", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}
