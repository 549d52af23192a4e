package werk_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

// paidSearch costs a quarter of a dollar a call.
func paidSearch(calls *atomic.Int64) werk.Tool {
	search := werk.NewTool("search", "A tool.", werk.Read, func(context.Context, keyInput) (werk.Result, error) {
		calls.Add(1)
		time.Sleep(time.Second)
		return werk.Result{Text: "found", Usage: werk.Usage{CostUSD: 0.25}}, nil
	})
	search.MaxCostUSD = 0.25
	return search
}

func manyCalls(tool string, count int) werk.Reply {
	var calls []werk.Reply
	for i := range count {
		calls = append(calls, call(tool, fmt.Sprintf(`{"key":"%d"}`, i)))
	}
	return together(calls...)
}

func TestMoneyIsSetAsideBeforeEachPaidCall(t *testing.T) {
	bubble(t, "of one reply", func(t *testing.T) {
		var calls atomic.Int64
		run := setup(t, werktest.Script(manyCalls("search", 400)), paidSearch(&calls)).run(werk.Limit)
		equal(t, fmt.Sprint(run.Limit, calls.Load(), run.Usage.CostUSD), "cost8 2")
	})
	bubble(t, "in a lookup", func(t *testing.T) {
		var calls atomic.Int64
		checked := echo()
		checked.Lookups = []werk.Lookup{{ID: "found", Tool: paidSearch(&calls)}}
		run := setup(t, werktest.Script(manyCalls("echo", 40)), checked).run(werk.Limit)
		equal(t, fmt.Sprint(run.Limit, calls.Load(), run.Usage.CostUSD), "cost8 2")
	})
	bubble(t, "of threads that share a daily budget", func(t *testing.T) {
		var calls atomic.Int64
		f := setup(t, werktest.Script(manyCalls("search", 3), say("Done.")), paidSearch(&calls))
		f.edit(func(a *werk.Agent) { a.Limits.Daily.Project = 1 })
		var runs sync.WaitGroup
		for range 10 {
			run := f.start(werk.Task{})
			runs.Go(func() { _, _ = f.Advance(t.Context(), run.ID) })
		}
		runs.Wait()
		equal(t, calls.Load(), 4)
	})
}

func TestAReplyWithTooManyCallsRunsNone(t *testing.T) {
	replies := []werk.Reply{manyCalls("echo", 501), manyCalls("echo", 500), say("Done.")}
	m := &werktest.Model{Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) {
		reply := replies[0]
		replies = replies[1:]
		return reply, nil
	}}
	f := setup(t, m, echo())
	f.ends(f.run(werk.Completed), slices.Repeat([]werk.CallStatus{werk.CallDone}, 500)...)
	contains(t, fmt.Sprint(m.Prompts()[1].Messages[1]), "501 tool calls, and the limit is 500")
}

func TestAThreadThatIsTooDearIsTrimmedAndGoesOn(t *testing.T) {
	dear := werk.ModelInfo{Context: 1_000_000, Price: &werk.Price{Input: 6, Output: 25}}

	t.Run("after a paste", func(t *testing.T) {
		m := &werktest.Model{ModelInfo: dear, Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) {
			return say("Hello."), nil
		}}
		f := setup(t, m)
		run := f.do(werk.Task{Message: strings.Repeat("word ", 500_000)}, werk.Limit)
		f.do(werk.Task{Thread: run.Thread, Message: "Forget that."}, werk.Completed)
		contains(t, f.events(run, werk.EventReset)[0].Text, "cost limit")
	})
	t.Run("after many results", func(t *testing.T) {
		m := werktest.Script(manyCalls("read", 65), say("Read."))
		m.ModelInfo = dear
		setup(t, m, returns("read", werk.Result{Text: strings.Repeat("clause ", 3000)})).run(werk.Completed)
		contains(t, m.Results()[64].Text, "read_result")
	})
}
