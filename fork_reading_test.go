package werk_test

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
)

// copyCounter counts the inherited events that are read from threads other than one.
type copyCounter struct {
	werk.Journal
	except atomic.Value
	read   atomic.Int64
}

func (c *copyCounter) Events(ctx context.Context, thread string, after int64) ([]werk.Event, error) {
	events, err := c.Journal.Events(ctx, thread, after)
	for _, e := range events {
		if e.Copied && thread != c.except.Load() {
			c.read.Add(1)
		}
	}
	return events, err
}

// A family is a thread and its forks, each of which is a fork of the one before.
type family struct {
	testing.TB
	runner  *werk.Runner
	threads []string
}

func newFamily(t testing.TB, journal werk.Journal, turns, forks int) family {
	var world effects
	agent := &werk.Agent{Name: "desk", Model: obedient(), Tools: []werk.Tool{echo(), waived(world.send())}}
	runner := werk.NewRunner(werk.Config{Journal: journal, Agents: werk.Agents(agent)})
	f := family{TB: t, runner: runner}
	thread := ""
	for turn := range turns {
		thread = f.say(thread, fmt.Sprint("echo ", turn)).Thread
	}
	f.threads = []string{thread}
	for range forks {
		forked, err := runner.Fork(t.Context(), thread, f.say(thread, "echo last").ID, ann)
		if err != nil {
			t.Fatal(err)
		}
		thread = forked.ID
		f.threads = append(f.threads, thread)
	}
	return f
}

func (f family) say(thread, message string) werk.Summary {
	summary, err := f.runner.Start(f.Context(), werk.Task{Agent: "desk", User: ann, Thread: thread, Message: message})
	if err == nil {
		summary, err = f.runner.Advance(f.Context(), summary.ID)
	}
	if err != nil {
		f.Fatal(err)
	}
	return summary
}

func TestAThreadReadsOnlyWhatItsRelativesDidThemselves(t *testing.T) {
	counter := &copyCounter{Journal: werk.NewMemoryJournal()}
	f := newFamily(t, counter, 3, 3)
	for i, thread := range f.threads {
		counter.except.Store(thread)
		counter.read.Store(0)
		f.say(thread, "echo again")
		equal(t, counter.read.Load(), 0)
		equal(t, f.say(thread, "send a").Status == werk.Completed, i == 0)
	}
}

func BenchmarkMessageAmongForks(b *testing.B) {
	for _, forks := range []int{3, 30} {
		b.Run(fmt.Sprint(forks), func(b *testing.B) {
			store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "werk.db"))
			if err != nil {
				b.Fatal(err)
			}
			defer store.Close()
			f := newFamily(b, store, 250, forks)
			for b.Loop() {
				f.say(f.threads[forks], "Thanks.")
			}
		})
	}
}
