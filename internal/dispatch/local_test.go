package dispatch_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/werktest"
)

// A bench is a dispatcher in a synctest bubble, whose clock is not the real one.
type bench struct {
	*testing.T
	dispatch.Dispatcher
	runner *werk.Runner
	stop   func()
}

func serve(t *testing.T, agents werk.Resolver, config dispatch.Config) *bench {
	config.Runner, config.Log = werk.NewRunner(werk.Config{Agents: agents}), slog.New(slog.DiscardHandler)
	b := &bench{T: t, Dispatcher: dispatch.Local(config), runner: config.Runner}
	ctx, cancel := context.WithCancel(t.Context())
	var served sync.WaitGroup
	served.Go(func() { _ = b.Serve(ctx) })
	b.stop = func() { cancel(); served.Wait() }
	t.Cleanup(b.stop)
	synctest.Wait()
	return b
}

func (b *bench) record(owner, message string) string {
	run, err := b.runner.Start(b.Context(), werk.Task{Message: message, User: werk.User{ID: owner}})
	if err != nil {
		b.Fatal(err)
	}
	return run.ID
}

func (b *bench) start(owner, message string) string {
	run := b.record(owner, message)
	if err := b.Wake(b.Context(), run, owner); err != nil {
		b.Fatal(err)
	}
	synctest.Wait()
	return run
}

func (b *bench) expect(run string, after time.Duration, want werk.Status) werk.Summary {
	b.Helper()
	time.Sleep(after)
	synctest.Wait()
	got, err := b.runner.Summary(b.Context(), run)
	if err != nil || got.Status != want {
		b.Fatalf("the run is %s (%v), want %s", got.Status, err, want)
	}
	return got
}

// slow answers after a pause, and notes the messages in the order in which it got them.
func slow(pause time.Duration, order *[]string) werk.Resolver {
	var mu sync.Mutex
	return werk.Agents(&werk.Agent{Model: &werktest.Model{Respond: func(ctx context.Context, p *werk.Prompt) (werk.Reply, error) {
		blocks := p.Messages[0].Blocks
		text := blocks[len(blocks)-1].Text
		mu.Lock()
		*order = append(*order, text[len(text)-2:])
		mu.Unlock()
		select {
		case <-time.After(pause):
			return werktest.Say("done"), nil
		case <-ctx.Done():
			return werk.Reply{}, ctx.Err()
		}
	}}})
}

func TestOwnersTakeTurnsAndOnlyTheGreedyAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []string
		b := serve(t, slow(time.Second, &order), dispatch.Config{Running: 1, Queued: 3})
		var last string
		for _, message := range []string{"a1", "a2", "a3", "a4"} {
			last = b.start("ada", message)
		}
		if err := b.Admit(t.Context(), "ada"); !errors.Is(err, dispatch.ErrFull) {
			t.Errorf("past the bound, ada got %v", err)
		}
		if err := b.Admit(t.Context(), "bob"); err != nil {
			t.Errorf("bob has nothing queued, but got %v", err)
		}
		b.start("bob", "b1")
		b.expect(last, 6*time.Second, werk.Completed)
		if want := []string{"a1", "a2", "b1", "a3", "a4"}; !slices.Equal(order, want) {
			t.Errorf("order %v, want %v", order, want)
		}
	})
}

func TestSweepFindsUnannouncedRunsAndDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		send := werk.NewTool("send", "Sends.", werk.Write, func(context.Context, struct{}) (string, error) { return "sent", nil })
		send.Approval.Timeout = time.Minute
		agent := &werk.Agent{Model: werktest.Script(werktest.Call("send", `{}`), werktest.Say("nobody agreed")), Tools: []werk.Tool{send}}
		b := serve(t, werk.Agents(agent), dispatch.Config{})
		run := b.record("ada", "go")
		waiting := b.expect(run, 2*time.Second, werk.Waiting)

		before, _ := b.runner.Journal().Thread(t.Context(), waiting.Thread)
		_ = b.Wake(t.Context(), run, "ada")
		b.expect(run, 30*time.Second, werk.Waiting)
		if after, _ := b.runner.Journal().Thread(t.Context(), waiting.Thread); after.Seq != before.Seq {
			t.Errorf("a needless wake-up wrote %d events", after.Seq-before.Seq)
		}
		b.expect(run, 32*time.Second, werk.Completed)
	})
}

func TestRunThatCannotBeAdvancedBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var broken atomic.Bool
		var attempts atomic.Int32
		agent := &werk.Agent{Model: werktest.Script(werktest.Say("done"))}
		b := serve(t, func(context.Context, string, werk.User) (*werk.Agent, error) {
			if broken.Load() {
				attempts.Add(1)
				return nil, errors.New("no key")
			}
			return agent, nil
		}, dispatch.Config{})
		run := b.record("ada", "go")
		broken.Store(true)
		b.expect(run, 5*time.Minute, werk.Running)
		if n := attempts.Load(); n < 6 || n > 11 {
			t.Errorf("%d attempts in five minutes", n)
		}
		broken.Store(false)
		b.expect(run, time.Minute, werk.Completed)
	})
}

func TestShutdownDrainsAndThenSuspends(t *testing.T) {
	for pause, want := range map[time.Duration]werk.Status{time.Second: werk.Completed, time.Minute: werk.Running} {
		synctest.Test(t, func(t *testing.T) {
			b := serve(t, slow(pause, new([]string)), dispatch.Config{Running: 1, Grace: 10 * time.Second})
			first, queued := b.start("ada", "a1"), b.start("ada", "a2")
			b.stop()
			b.expect(first, 0, want)
			b.expect(queued, 0, werk.Running)
			due, _ := b.runner.Journal().Runs(t.Context(), werk.RunFilter{ID: first, Due: true})
			if (len(due) == 1) != (want == werk.Running) {
				t.Errorf("a run that is %s: due %v", want, due)
			}
		})
	}
}
