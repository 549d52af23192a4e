package werk_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func repliesBy(f *fixture, run werk.Summary) (models []string) {
	for _, e := range f.events(run, werk.EventReply) {
		models = append(models, e.Reply.Model)
	}
	return models
}

func TestAFallbackFinishesTheRunAndNoMore(t *testing.T) {
	failing := func(failure werk.ModelError) error {
		failure.Err = errors.New("no")
		return &failure
	}
	for name, c := range map[string]struct {
		err      error
		attempts int
		status   werk.Status
	}{
		"overloaded":   {failing(werk.ModelError{Remedy: werk.TryAgain, Status: 529}), 3, werk.Waiting},
		"a long wait":  {failing(werk.ModelError{Remedy: werk.TryAgain, Status: 429, After: time.Minute}), 1, werk.Waiting},
		"spent":        {failing(werk.ModelError{Status: 429}), 1, werk.Waiting},
		"declined":     {nil, 1, werk.Waiting},
		"a wrong key":  {failing(werk.ModelError{Status: 401}), 1, werk.Failed},
		"a wrong body": {failing(werk.ModelError{Status: 400}), 1, werk.Failed},
	} {
		bubble(t, name, func(t *testing.T) {
			done := say("Sent.")
			done.Usage.OutputTokens = 1000
			spare := werktest.Script(call("send", `{"key":"a"}`), done)
			spare.ModelInfo = werk.ModelInfo{Name: "spare", Price: &werk.Price{Output: 10}}
			main := &werktest.Model{ModelInfo: werk.ModelInfo{Name: "main", Fallback: spare}}
			main.Respond = func(context.Context, *werk.Prompt) (werk.Reply, error) {
				return werk.Reply{Stop: werk.StopRefusal}, c.err
			}
			var world effects
			f := setup(t, main, world.send())
			run := f.run(c.status)
			if c.status == werk.Failed {
				equal(t, len(spare.Prompts()), 0)
				return
			}
			f.restart()
			run = f.approve(run, werk.Completed)
			equal(t, []any{len(main.Prompts()), world.String(), run.Usage.CostUSD}, []any{c.attempts, "a", 0.01})
			equal(t, f.events(run, werk.EventFallback)[0].Reason.Params["to"], "spare")

			main.Respond = func(context.Context, *werk.Prompt) (werk.Reply, error) { return say("Back."), nil }
			contains(t, fmt.Sprint(repliesBy(f, f.do(werk.Task{Thread: run.Thread}, werk.Completed))), "spare spare main]")
		})
	}
}

func TestAFallbackIsCheckedWithItsAgent(t *testing.T) {
	m := werktest.Script()
	m.ModelInfo.Fallback = m
	is(t, (&werk.Agent{Model: m}).Check(), werk.ErrConfig)
}

func TestADeclinedTurnIsNotSentAgain(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Replies: []werktest.ServerReply{
		{Text: "Hello."}, serverCall("send", `{"key":"poison"}`), {StopReason: "refusal"}, {Text: "Sunny."},
	}})
	var world effects
	f := setup(t, claude(t, server, 0), waived(world.send()))
	thread := f.do(werk.Task{Message: "Good morning."}, werk.Completed).Thread
	declined := f.do(werk.Task{Thread: thread, Message: "Brew poison."}, werk.Failed)
	equal(t, f.events(declined, werk.EventRunEnded)[1].Reason.Code, "model_declined")
	f.restart()
	f.do(werk.Task{Thread: thread, Message: "And the weather?"}, werk.Completed)
	last := server.Requests()[3]
	contains(t, string(last.Body), "Good morning.", "declined to answer", "send had already run 1 time")
	equal(t, bytes.Contains(last.Body, []byte("poison")), false)
}

func TestARunGoesOnWithoutRefusedFeatures(t *testing.T) {
	refused := []werk.Feature{werk.FeatureExamples, werk.FeatureDeferred, werk.FeatureNotes, werk.FeatureOutput}
	script := []werktest.ServerReply{
		serverCall("find_tools", `{"query":"echo"}`), serverCall("find_tools", `{"query":"other_1"}`),
		serverCall("echo", "{}"), {Text: `{"total":1}`},
	}
	server := werktest.NewServer(t, werktest.ServerConfig{
		Think: true, Refuses: refused, AllowRefusals: true, Replies: append(script, script...),
	})
	tools := []werk.Tool{echo()}
	for i := range 20 {
		other := tool(fmt.Sprint("other_", i), werk.Read, nil)
		other.Description = strings.Repeat("Reads something else. ", 100)
		tools = append(tools, other)
	}
	f := setup(t, claude(t, server, 0), tools...)
	f.edit(func(a *werk.Agent) { a.Limits.Retries = -1 })
	for _, warnings := range []int{len(refused), 0} {
		run := f.do(werk.Task{OutputSchema: totalSchema}, werk.Completed)
		equal(t, []int{len(f.events(run, werk.EventWarning)), len(server.Refusals())}, []int{warnings, len(refused)})
	}
}

func TestApproversSeeNotesThatCameAsThinking(t *testing.T) {
	reply := serverCall("send", "{}")
	reply.Note = "The invoice is overdue, so I will remind them."
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Replies: []werktest.ServerReply{reply}})
	run := setup(t, claude(t, server, 0), new(effects).send()).run(werk.Waiting)
	equal(t, run.Pending[0].Reasoning, reply.Note)
}
