package werk_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

// A slowTalker says a word a second. Its first attempt breaks off, and its first reply calls a tool.
type slowTalker struct {
	*werktest.Model
	attempts int
}

func (m *slowTalker) Generate(ctx context.Context, p *werk.Prompt, onText func(string)) (*werk.Reply, error) {
	if m.attempts++; m.attempts == 1 {
		onText("Void")
		time.Sleep(time.Second)
		return nil, &werk.ModelError{Err: errors.New("cut"), Remedy: werk.TryAgain, After: time.Second}
	}
	return m.Model.Generate(ctx, p, func(text string) { onText(text); time.Sleep(time.Second) })
}

func talker() *slowTalker {
	return &slowTalker{Model: werktest.Script(together(say("Let me look."), call("echo", `{}`)), say("It is fine."))}
}

func TestTextIsStreamedBeforeTheCallRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agent, began, got := werk.Agent{Model: talker(), Tools: []werk.Tool{echo()}}, time.Now(), ""
		for event, err := range agent.Stream(t.Context(), "Go.") {
			is(t, err, nil)
			if event.Type == werk.EventDelta || event.Type == werk.EventCallStarted || event.Type == werk.EventRetry {
				got += fmt.Sprintf("%s:%s%s|", time.Since(began), event.Text, event.Tool)
			}
		}
		equal(t, got, "0s:Void|1s:cut|2s:Let |3s:me |4s:look.|5s:echo|5s:It |6s:is |7s:fine.|")
	})
}

func TestAWatcherMayJoinLateAndBeSlow(t *testing.T) {
	for join := 500 * time.Millisecond; join < 9*time.Second; join += time.Second {
		for _, pause := range []time.Duration{0, time.Hour} {
			bubble(t, fmt.Sprint(join, pause), func(t *testing.T) {
				f := setup(t, talker(), echo())
				run := f.start(werk.Task{})
				done := f.advancing(t.Context(), run)
				time.Sleep(join)
				var seq int64
				draft := ""
				for event, err := range f.Watch(t.Context(), run.Thread, 0) {
					is(t, err, nil)
					time.Sleep(pause)
					if event.Type == werk.EventDelta {
						draft += event.Text
						continue
					}
					seq++
					equal(t, event.Seq, seq)
					if event.Reply != nil && draft != "" {
						equal(t, draft, event.Reply.Text())
					}
					if draft = ""; event.Type == werk.EventRunEnded {
						break
					}
				}
				is(t, <-done, nil)
				equal(t, f.resume(run, werk.Completed).Elapsed, 8*time.Second)
			})
		}
	}
}

func TestAWatcherSeesAnotherProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setup(t, talker(), echo())
		run := f.start(werk.Task{})
		done, types := f.advancing(t.Context(), run), ""
		f.restart()
		for event := range f.Watch(t.Context(), run.Thread, 2) {
			if event.Seq > 0 {
				types += " " + string(event.Type)
			}
			if event.End != nil {
				break
			}
		}
		is(t, <-done, nil)
		equal(t, types, " retry reply call_started call_ended reply run_ended")
	})
}

func TestLeavingAStreamCancelsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent effects
		m := &slowTalker{Model: sendsOnce("a")}
		agent := werk.Agent{Model: m, Tools: []werk.Tool{waived(sent.send())}}
		for event := range agent.Stream(t.Context(), "Go.") {
			if event.Type == werk.EventDelta {
				break
			}
		}
		time.Sleep(time.Minute)
		equal(t, sent.String(), "")
	})
}

func TestRunAsksDecide(t *testing.T) {
	var sent effects
	agent := werk.Agent{Model: sendsOnce("a"), Tools: []werk.Tool{sent.send()}}
	run, err := agent.Run(t.Context(), "Go.")
	is(t, err, nil)
	equal(t, fmt.Sprint(run.Status, sent.String()), "waiting")
	agent.Decide = func(context.Context, werk.Request) (werk.Decision, error) {
		return werk.Decision{Verdict: werk.Approve}, nil
	}
	run, err = agent.Run(t.Context(), "Go.")
	is(t, err, nil)
	equal(t, fmt.Sprint(run.Status, sent.String()), "completeda")
}
