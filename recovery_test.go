package werk_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

// A severedJournal is a process's connection to the journal. Once the process is dead, nothing of it arrives.
type severedJournal struct {
	werk.Journal
	dead *atomic.Bool
}

var errDead = errors.New("the process is dead")

func (j severedJournal) Append(ctx context.Context, lease werk.Lease, events []werk.Event) error {
	if j.dead.Load() {
		return errDead
	}
	return j.Journal.Append(ctx, lease, events)
}

func (j severedJournal) Renew(ctx context.Context, lease werk.Lease) (int64, error) {
	if j.dead.Load() {
		return 0, errDead
	}
	return j.Journal.Renew(ctx, lease)
}

// outlive starts one process after another until the run ends or waits, and counts those that died.
func (f *fixture) outlive(run werk.Summary, dead *atomic.Bool) (_ werk.Summary, deaths int) {
	f.config.Journal = severedJournal{f.config.Journal, dead}
	for ; deaths < 10; deaths++ {
		dead.Store(false)
		f.restart()
		summary, err := f.Resume(f.Context(), run.ID)
		if err == nil {
			return summary, deaths
		}
		is(f.T, err, errDead)
	}
	return run, deaths
}

func TestARunThatTakesItsProcessDown(t *testing.T) {
	var dead atomic.Bool
	bomb := func(fatal func(key string) bool) werk.Tool {
		return tool("bomb", werk.Read, func(_ context.Context, key string) (string, error) {
			dead.Store(fatal(key))
			return "survived", nil
		})
	}
	bubble(t, "twice is given up, with its writes listed", func(t *testing.T) {
		m := werktest.Script(call("send", `{"key":"a"}`), call("bomb", `{}`), say("Hello."))
		f := setup(t, m, waived(new(effects).send()), bomb(func(string) bool { return true }))
		run, deaths := f.outlive(f.start(werk.Task{}), &dead)
		equal(t, fmt.Sprint(run.Status, deaths), "failed2")
		contains(t, run.Text, "given up", `send {"key":"a"}`)
		equal(t, f.events(run, werk.EventRunEnded)[0].Reason.Code, "given_up")
		f.do(werk.Task{Thread: run.Thread}, werk.Completed)
	})
	bubble(t, "once at each of its steps goes on", func(t *testing.T) {
		m := werktest.Script(call("bomb", `{"key":"1"}`), call("bomb", `{"key":"2"}`), call("bomb", `{"key":"3"}`), say("Done."))
		tries := map[string]int{}
		f := setup(t, m, bomb(func(key string) bool { tries[key]++; return tries[key] == 1 }))
		run, deaths := f.outlive(f.start(werk.Task{}), &dead)
		equal(t, fmt.Sprint(run.Status, deaths), "completed3")
	})
	for fatal, want := range map[int]string{2: "completed2", 100: "failed4"} {
		bubble(t, "while it waits for its model: "+want, func(t *testing.T) {
			f := setup(t, &werktest.Model{Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) {
				dead.Store(fatal > 0)
				fatal--
				return say("Done."), nil
			}})
			run, deaths := f.outlive(f.start(werk.Task{}), &dead)
			equal(t, fmt.Sprint(run.Status, deaths), want)
		})
	}
}

func TestSuspectsGoOnOneAtATime(t *testing.T) {
	bubble(t, "also with slow calls", func(t *testing.T) {
		var dead, recovered, overlapped atomic.Bool
		var atWork atomic.Int32
		slow := tool("slow", werk.Read, func(context.Context, string) (string, error) {
			dead.Store(!recovered.Load())
			if atWork.Add(1) > 1 {
				overlapped.Store(true)
			}
			defer atWork.Add(-1)
			if recovered.Load() {
				time.Sleep(20 * time.Second)
			}
			return "done", nil
		})
		f := setup(t, werktest.Script(call("slow", `{}`), say("Done.")), slow)
		f.config.Journal = severedJournal{f.config.Journal, &dead}
		f.restart()
		runs := []werk.Summary{f.start(werk.Task{}), f.start(werk.Task{})}
		for _, run := range runs {
			is(t, second(f.Resume(t.Context(), run.ID)), errDead)
			dead.Store(false)
		}
		recovered.Store(true)
		var group sync.WaitGroup
		for _, run := range runs {
			group.Go(func() { f.resume(run, werk.Completed) })
		}
		group.Wait()
		equal(t, overlapped.Load(), false)
	})
}

// A fullJournal has room only for small events.
type fullJournal struct{ werk.Journal }

func (j fullJournal) Append(ctx context.Context, lease werk.Lease, events []werk.Event) error {
	if events[0].Reply != nil {
		return fmt.Errorf("%w: the disk is full", werk.ErrUnavailable)
	}
	return j.Journal.Append(ctx, lease, events)
}

func TestAReplyThatCannotBeStoredCountsTowardsTheLimits(t *testing.T) {
	t.Run("on a full disk", func(t *testing.T) {
		reply := say("A long answer.")
		reply.Usage = werk.Usage{CostUSD: 0.5}
		m := werktest.Script(reply)
		f := setup(t, m)
		f.edit(func(a *werk.Agent) { a.Limits = werk.Limits{Steps: 2, Time: time.Hour} })
		f.config.Journal, f.config.Lease = fullJournal{f.config.Journal}, 100*time.Millisecond
		f.restart()
		run := f.start(werk.Task{})
		for range 2 {
			is(t, second(f.Resume(t.Context(), run.ID)), werk.ErrUnavailable)
		}
		run = f.resume(run, werk.Limit)
		equal(t, fmt.Sprint(len(m.Prompts()), run.Limit, run.Usage.CostUSD), "2steps1")
	})
}

// A pickyJournal refuses the results of calls while its disk is full.
type pickyJournal struct {
	werk.Journal
	full *atomic.Bool
}

func (j pickyJournal) Append(ctx context.Context, lease werk.Lease, events []werk.Event) error {
	if events[0].Outcome != nil && j.full.Load() {
		return fmt.Errorf("%w: the disk is full", werk.ErrUnavailable)
	}
	return j.Journal.Append(ctx, lease, events)
}

func TestAFullDiskIsNotBlamedOnARun(t *testing.T) {
	var full atomic.Bool
	full.Store(true)
	f := setup(t, werktest.Script(call("echo", `{}`), say("Done.")), echo())
	f.config.Journal, f.config.Lease = pickyJournal{f.config.Journal, &full}, 50*time.Millisecond
	f.restart()
	run := f.start(werk.Task{})
	for range 4 {
		is(t, second(f.Resume(t.Context(), run.ID)), werk.ErrUnavailable)
	}
	full.Store(false)
	f.resume(run, werk.Completed)
}
