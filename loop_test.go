package werk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/werktest"
)

func TestABrokenCallRunsNothingAndLosesNothing(t *testing.T) {
	type order struct {
		Status string `json:"status" enum:"open,won"`
	}
	faulty := func(fault werktest.Fault) werktest.ServerReply {
		reply := serverCall("set", `{"status":"open"}`)
		reply.Fault = fault
		return reply
	}
	stopped := func(reason string) werktest.ServerReply {
		reply := faulty(0)
		reply.StopReason = reason
		return reply
	}
	for name, test := range map[string]struct {
		reply werktest.ServerReply
		told  string
	}{
		"the stream ends inside a call": {faulty(werktest.CutStream), ""},
		"the connection drops":          {faulty(werktest.DropConnection), ""},
		"max_tokens inside a call":      {faulty(werktest.MaxTokens), "cut off at the limit"},
		"a 529":                         {faulty(werktest.Overloaded), ""},
		"an overloaded event":           {faulty(werktest.ErrorEvent), ""},
		"end_turn with a call":          {stopped("end_turn"), "none of them ran"},
		"schema enforcement failed":     {stopped("schema_enforcement_failed"), ""},
		"a wrong enum":                  {serverCall("set", `{"status":"maybe"}`), "must be one of"},
		"a missing field":               {serverCall("set", ``), "missing property"},
		"an unknown tool":               {serverCall("sett", `{"status":"open"}`), "Available: read_result, set"},
		"arguments that are not JSON":   {serverCall("set", `{"status":"open"`), "not a JSON object"},
	} {
		t.Run(name, func(t *testing.T) {
			var ran effects
			set := werk.NewTool("set", "Sets.", werk.Write, func(_ context.Context, o order) (string, error) { ran.add(o.Status); return "", nil })
			server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Replies: []werktest.ServerReply{test.reply, serverCall("set", `{"status":"won"}`), {Text: "Done."}}})
			setup(t, claude(t, server, 0), waived(set)).run(werk.Completed)
			equal(t, ran.String(), "won")
			contains(t, string(server.Requests()[1].Body), test.told)
		})
	}
}

func TestAThreadGoesOnAfterEveryEnding(t *testing.T) {
	cut := serverCall("echo", `{"key":"long"}`)
	cut.Fault = werktest.MaxTokens
	for name, test := range map[string]struct {
		replies []werktest.ServerReply
		status  werk.Status
		text    string
	}{
		"refusal":           {[]werktest.ServerReply{{Text: "Well", StopReason: "refusal"}}, werk.Failed, "declined"},
		"unknown reason":    {[]werktest.ServerReply{{Calls: cut.Calls, StopReason: "server_timeout"}}, werk.Failed, "server_timeout"},
		"empty answer":      {[]werktest.ServerReply{serverCall("echo", ``), {}}, werk.Completed, ""},
		"cut-off answer":    {[]werktest.ServerReply{{Text: "It is long", StopReason: "max_tokens"}}, werk.Limit, "So far: It is long"},
		"always cut off":    {[]werktest.ServerReply{cut, cut, cut}, werk.Limit, "3 times in a row"},
		"a wrong key":       {[]werktest.ServerReply{{Status: 401, Text: "invalid x-api-key"}}, werk.Failed, "invalid x-api-key"},
		"always overloaded": {[]werktest.ServerReply{{Status: 529}, {Status: 529}, {Status: 529}, {Status: 529}, {Status: 529}, {Status: 529}}, werk.Failed, "529"},
	} {
		t.Run(name, func(t *testing.T) {
			server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Replies: append(test.replies, serverCall("echo", ``), werktest.ServerReply{Text: "Again."})})
			f := setup(t, claude(t, server, 0), echo())
			run := f.run(test.status)
			contains(t, run.Text, test.text)
			equal(t, f.do(werk.Task{Thread: run.Thread}, werk.Completed).Text, "Again.")
		})
	}
}

func TestValuesAndThinkingSurviveTheJournal(t *testing.T) {
	const input = `{"n":9007199254740993,"price":1.10,"tag":"<a&b>"}`
	type values struct {
		N     int64       `json:"n"`
		Price json.Number `json:"price"`
		Tag   string      `json:"tag"`
	}
	same := werk.NewTool("same", "Echoes.", werk.Write, func(_ context.Context, v values) (values, error) { return v, nil })
	first := werktest.ServerReply{Text: "First.", Calls: []werktest.ServerCall{{Tool: "same", Input: strings.ReplaceAll(input, ",", ", ")}, {Tool: "echo"}}}
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Replies: []werktest.ServerReply{serverCall("echo", ""), first, {Text: "Done."}}})
	f := setup(t, claude(t, server, 0), same, echo())
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db"))
	is(t, err, nil)
	defer store.Close()
	f.config.Journal = store
	f.restart()

	run := f.run(werk.Waiting)
	equal(t, string(run.Pending[0].Input), input)
	f.restart()
	equal(t, f.ends(f.approve(run, werk.Completed), werk.CallDone, werk.CallDone, werk.CallDone), input)
	last := server.Requests()[2]
	equal(t, []any{last.Results[0].Text, strings.Count(string(last.Body), `"signature"`), len(f.events(run, werk.EventReset))}, []any{input, 2, 0})
	contains(t, string(last.Body), `"input":{}`, input)
}

// always is a model that gives the same reply to everything.
func always(reply werk.Reply) *werktest.Model {
	return &werktest.Model{Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) { return reply, nil }}
}

func counter() werk.Tool {
	var n atomic.Int32
	return tool("poll", werk.Read, func(context.Context, string) (string, error) { return fmt.Sprint(n.Add(1)), nil })
}

// costly is a model that polls for ever, at 30 cents a step.
func costly() *werktest.Model {
	reply := call("poll", `{}`)
	reply.Usage.OutputTokens = 300
	m := always(reply)
	m.ModelInfo.Price = &werk.Price{Output: 1000}
	return m
}

func TestEveryRunEnds(t *testing.T) {
	limited := func(f *fixture, limit string, steps int) werk.Summary {
		f.Helper()
		run := f.run(werk.Limit)
		equal(f.T, fmt.Sprint(run.Limit, run.Steps), fmt.Sprint(limit, steps))
		contains(f.T, run.Text, "No solution was found")
		return run
	}

	t.Run("a repeat ends, and polling goes on", func(t *testing.T) {
		limited(setup(t, always(call("echo", `{}`)), echo()), "repeat", 3)
		limited(setup(t, always(call("missing", `{}`)), echo()), "repeat", 3)
		limited(setup(t, always(call("poll", `{}`)), counter()), "steps", 20)
	})

	t.Run("one step for a task of three keeps what it has", func(t *testing.T) {
		f := setup(t, always(together(say("Two so far."), call("poll", `{}`))), counter())
		f.edit(func(a *werk.Agent) { a.Limits.Steps = 1 })
		run := limited(f, "steps", 1)
		contains(t, run.Text, "Two so far.")
		f.ends(run, werk.CallDone)
	})

	t.Run("cost, which also bounds the last reply", func(t *testing.T) {
		m := costly()
		if run := limited(setup(t, m, counter()), "cost", 6); run.Usage.CostUSD > 2 || m.Prompts()[5].MaxTokens > 500 {
			t.Fatal(run.Usage, m.Prompts()[5].MaxTokens)
		}
	})

	bubble(t, "time", func(t *testing.T) {
		m := &werktest.Model{Respond: func(ctx context.Context, _ *werk.Prompt) (werk.Reply, error) { return werk.Reply{}, hang(ctx) }}
		equal(t, limited(setup(t, m), "time", 0).Elapsed, 10*time.Minute)
	})

	for name, budget := range map[string]werk.Budget{"project": {Project: 1}, "agent": {Agent: 1}, "user": {User: 1}} {
		bubble(t, "the daily budget of the "+name, func(t *testing.T) {
			f := setup(t, costly(), counter())
			f.edit(func(a *werk.Agent) { a.Limits.Daily = budget })
			limited(f, "daily_budget", 3)
			limited(f, "daily_budget", 0)
			equal(t, f.do(werk.Task{User: bob}, werk.Limit).Steps > 0, name == "user")
			time.Sleep(24 * time.Hour)
			limited(f, "daily_budget", 3)
		})
	}
}

func TestRetriesWaitAsTheyAreTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		m := &werktest.Model{ModelInfo: werk.ModelInfo{Price: &werk.Price{Input: 1e6}}, Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) {
			if attempts++; attempts < 3 {
				return werk.Reply{}, &werk.ModelError{Err: errors.New("429"), Remedy: werk.TryAgain, After: 20 * time.Second, Usage: werk.Usage{InputTokens: 2}}
			}
			return say("Done."), nil
		}}
		f := setup(t, m)
		f.edit(func(a *werk.Agent) { a.Limits.CostUSD = 1000 })
		run := f.run(werk.Completed)
		equal(t, []any{run.Elapsed, run.Steps, run.Usage.CostUSD}, []any{40 * time.Second, 1, 4.0})
	})
}

func TestRepeatedCallIDsAreReplaced(t *testing.T) {
	twice := together(call("poll", `{}`), call("poll", `{}`))
	twice.Blocks[0].ID, twice.Blocks[1].ID = "0", "0"
	m := werktest.Script(twice, twice, say("Done."))
	setup(t, m, counter()).run(werk.Completed)
	ids := map[string]bool{}
	for _, result := range m.Results() {
		ids[result.ID] = true
	}
	equal(t, len(ids), 4)
}

func TestAMissingAgentFailsARunButABrokenOneDoesNot(t *testing.T) {
	f := setup(t, sendsOnce("a"), new(effects).send())
	run, failure := f.run(werk.Waiting), errors.New("no API key in this shell")
	f.config.Agents = func(context.Context, string, werk.User) (*werk.Agent, error) { return nil, failure }
	f.restart()
	is(t, second(f.Advance(t.Context(), run.ID)), failure)
	failure = werk.ErrForbidden
	f.ends(f.resume(run, werk.Failed), werk.CallCancelled)
}

func TestStart(t *testing.T) {
	f := setup(t, werktest.Script(call("read", `{}`), say("Done.")), tool("read", werk.Read, func(ctx context.Context, _ string) (string, error) {
		c := werk.CallFrom(ctx)
		content, err := c.ReadFile(ctx, c.Files()[0].ID)
		return string(content), err
	}))
	file, err := f.Upload(t.Context(), ann, "a.txt", "text/plain", []byte("attached"))
	is(t, err, nil)
	is(t, second(f.Start(t.Context(), werk.Task{Message: "Go.", User: bob, Attachments: []string{file.ID}})), werk.ErrNotFound)
	is(t, second(f.Start(t.Context(), werk.Task{Message: " \n"})), werk.ErrInvalid)
	is(t, second(f.Start(t.Context(), werk.Task{Message: strings.Repeat("x", werk.MaxMessageBytes+1)})), werk.ErrInvalid)

	task := werk.Task{Key: "k", Attachments: []string{file.ID}}
	run := f.do(task, werk.Completed)
	equal(t, f.ends(run, werk.CallDone), "attached")
	equal(t, f.start(task).ID, run.ID)
	is(t, second(f.Start(t.Context(), werk.Task{Message: "Other.", User: ann, Key: "k"})), werk.ErrInvalid)
}

func TestChildren(t *testing.T) {
	t.Run("an approval two levels down waits with its path", func(t *testing.T) {
		var sent effects
		f := setup(t, werktest.Script(call("to_middle", `{}`), say("Done.")), delegate("middle"))
		f.others = []*werk.Agent{
			{Name: "middle", Model: werktest.Script(call("to_clerk", `{}`), say("Passed on.")), Tools: []werk.Tool{delegate("clerk")}},
			{Name: "clerk", Model: sendsOnce("a"), Tools: []werk.Tool{sent.send()}},
		}
		run := f.run(werk.Waiting)
		equal(t, run.Pending[0].Path, []string{"agent", "middle", "clerk"})
		f.restart()
		equal(t, f.ends(f.approve(run, werk.Completed), werk.CallDone, werk.CallDone, werk.CallDone), "completed: Passed on.")

		run = f.ok(f.Cancel(t.Context(), f.run(werk.Waiting).ID, ann))
		cancelled, _ := f.Journal().Runs(t.Context(), werk.RunFilter{Root: run.ID, Status: werk.Cancelled})
		equal(t, fmt.Sprint(len(cancelled), len(run.Pending), sent.String()), "3 0a")
	})

	t.Run("a tree ends at its caps", func(t *testing.T) {
		spawner := func(name, next string) *werk.Agent {
			to := call("to_"+next, `{}`)
			return &werk.Agent{Name: name, Model: werktest.Script(together(to, to, to), say("Done.")), Tools: []werk.Tool{delegate(next)}}
		}
		for children, want := range map[int]int{0: 1 + 20, 100: 1 + 3 + 9 + 27} {
			f := setup(t, nil)
			f.agent.Store(spawner("agent", "a"))
			f.edit(func(a *werk.Agent) { a.Limits.Children = children })
			f.others = []*werk.Agent{spawner("a", "b"), spawner("b", "c"), spawner("c", "d"), spawner("d", "agent")}
			runs, _ := f.Journal().Runs(t.Context(), werk.RunFilter{Root: f.run(werk.Completed).ID})
			equal(t, len(runs), want)
		}
		f := setup(t, werktest.Script(call("to_agent", `{}`), say("Done.")), delegate("agent"))
		contains(t, f.ends(f.run(werk.Completed), werk.CallRefused), "already working on this task")
	})

	t.Run("one that is switched off above stops before its next write", func(t *testing.T) {
		var sent effects
		f := setup(t, werktest.Script(call("to_clerk", `{}`), say("Done.")), delegate("clerk"))
		switchOff := func(context.Context) error { f.edit(func(a *werk.Agent) { a.Tools = nil }); return nil }
		both := together(call("send", `{"key":"a"}`), call("send", `{"key":"b"}`))
		f.others = []*werk.Agent{{Name: "clerk", Model: werktest.Script(both, say("Done.")), Tools: []werk.Tool{waived(sent.send(switchOff))}}}
		contains(t, f.ends(f.run(werk.Completed), werk.CallDone, werk.CallCancelled, werk.CallDone), "failed", "switched off")
		equal(t, sent.String(), "a")
	})

	t.Run("they share the budget", func(t *testing.T) {
		f := setup(t, werktest.Script(call("to_clerk", `{}`), say("Done.")), delegate("clerk"))
		f.edit(func(a *werk.Agent) { a.Limits.CostUSD = 1 })
		f.others = []*werk.Agent{{Name: "clerk", Model: costly(), Tools: []werk.Tool{counter()}}}
		equal(t, f.run(werk.Completed).Usage.OutputTokens, 900)
	})
}

func TestAPlanPassesTheSameGate(t *testing.T) {
	var sent effects
	send := sent.send()
	send.Source = "mail"
	f := setup(t, nil, send)
	f.edit(func(a *werk.Agent) {
		a.Plan = func(_ context.Context, p werk.Progress) (werk.Move, error) {
			if outcome := p.Outcome("first"); outcome != nil {
				return werk.Move{Output: []byte(`{"status": "` + string(outcome.Status) + `"}`)}, nil
			}
			return werk.Move{Calls: []werk.Block{{ID: "first", Name: "mail.send", Input: p.Input}}}, nil
		}
	})
	run := f.approve(f.do(werk.Task{Input: []byte(`{"key":"a"}`)}, werk.Waiting), werk.Completed)
	equal(t, fmt.Sprint(string(run.Output), sent.String(), run.Steps), `{"status":"done"}a0`)
}

func TestARateLimitPausesEveryRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refused atomic.Int32
		began := time.Now()
		f := setup(t, &werktest.Model{Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) {
			if time.Since(began) < 30*time.Second {
				refused.Add(1)
				return werk.Reply{}, &werk.ModelError{Err: errors.New("slow down"), Remedy: werk.TryAgain, Status: 429, After: 30 * time.Second}
			}
			return say("Done."), nil
		}})
		done := f.advancing(t.Context(), f.start(werk.Task{}))
		f.run(werk.Completed)
		is(t, <-done, nil)
		equal(t, refused.Load(), 1)
	})
}
