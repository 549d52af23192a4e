package journal_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/werktest"
)

// A moneySpy reports when its node has seen money that another has set aside.
type moneySpy struct {
	*journal.Store
	seen func()
}

func (s moneySpy) SetAsideElsewhere(ctx context.Context, thread string) ([]werk.Spend, error) {
	rows, err := s.Store.SetAsideElsewhere(ctx, thread)
	if len(rows) > 0 {
		s.seen()
	}
	return rows, err
}

func testSharedBudget(t *testing.T, open place) {
	var calls atomic.Int64
	inCall, finish := make(chan struct{}), make(chan struct{})
	letFinish := sync.OnceFunc(func() { close(finish) })
	search := werk.NewTool("search", "A tool.", werk.Read, func(context.Context, struct{}) (werk.Result, error) {
		if calls.Add(1) == 1 {
			close(inCall)
			<-finish
		}
		return werk.Result{Text: "found", Usage: werk.Usage{CostUSD: 0.75}}, nil
	})
	search.MaxCostUSD = 0.75
	runOn := func(node werk.Journal) werk.Summary {
		agent := &werk.Agent{Model: werktest.Script(werktest.Call("search", `{}`), werktest.Say("Done."))}
		agent.Tools, agent.Limits.Daily.Project = []werk.Tool{search}, 1
		runner := werk.NewRunner(werk.Config{Journal: node, Agents: werk.Agents(agent)})
		run, err := runner.Start(t.Context(), werk.Task{Message: "Search."})
		if err == nil {
			run, err = runner.Advance(t.Context(), run.ID)
		}
		if err != nil {
			t.Error(err)
		}
		return run
	}
	one, other := open.open(t), open.open(t)
	var first sync.WaitGroup
	first.Go(func() { runOn(one) })
	<-inCall
	var looks atomic.Int64
	second := runOn(moneySpy{other, func() {
		if looks.Add(1) == 2 { // once for the reply, and once for the call
			letFinish()
		}
	}})
	letFinish()
	first.Wait()
	if calls.Load() != 1 || second.Limit != "daily_budget" {
		t.Errorf("%d calls ran, and the second run is %s: %s", calls.Load(), second.Status, second.Text)
	}
}

func testMoneyLapses(t *testing.T, store *journal.Store) {
	run, err := runner(store).Start(t.Context(), werk.Task{Message: "Hello."})
	must(t, err)
	holds := func(want int) {
		t.Helper()
		rows, err := store.SetAsideElsewhere(t.Context(), "")
		if err != nil || len(rows) != want {
			t.Fatalf("got %v, %v; want %d rows", rows, err, want)
		}
	}
	lease, err := store.Acquire(t.Context(), run.Thread, run.ID, time.Hour)
	must(t, err)
	must(t, store.SetAside(t.Context(), lease, 0.5))
	holds(1)
	lease.TTL = -time.Hour
	_, err = store.Renew(t.Context(), lease)
	must(t, err)
	holds(0)
	_, err = store.Acquire(t.Context(), run.Thread, run.ID, time.Hour)
	must(t, err)
	holds(0)
}
