package werk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/werktest"
)

func warnings(run werk.Summary) (codes []string) {
	for _, request := range run.Pending {
		if request.Reason == nil {
			codes = append(codes, "")
		} else {
			codes = append(codes, request.Reason.Code)
		}
	}
	return codes
}

// sendsTwice is a plan whose author wants the same write twice.
func sendsTwice(sent *effects) *werk.Agent {
	return &werk.Agent{Name: "plan", Tools: []werk.Tool{waived(sent.send())},
		Plan: func(_ context.Context, p werk.Progress) (werk.Move, error) {
			if len(p.Calls) == 2 {
				return werk.Move{Text: "done"}, nil
			}
			next := werk.Block{ID: fmt.Sprint(len(p.Calls)), Name: "send", Input: json.RawMessage(`{"key":"a"}`)}
			return werk.Move{Calls: []werk.Block{next}}, nil
		}}
}

func TestAModelsRepeatedWriteIsNeverWaived(t *testing.T) {
	sendA, respelt := call("send", `{"key":"a"}`), call("send", `{ "k\u0065y": "\u0061" }`)

	t.Run("after an error, a restart and another spelling", func(t *testing.T) {
		var sent effects
		fails := func(context.Context) error { return errors.New("Zeitüberschreitung") }
		f := setup(t, werktest.Script(sendA, call("send", `{"key":"b"}`), respelt, say("Done.")), waived(sent.send(fails)))
		run := f.run(werk.Waiting)
		f.restart()
		run = f.resume(run, werk.Waiting)
		equal(t, warnings(run), []string{"repeats_write"})
		equal(t, sent.String(), "a b")
		f.approve(run, werk.Completed)
		equal(t, sent.String(), "a b a")
	})
	t.Run("in one reply", func(t *testing.T) {
		var sent effects
		script := werktest.Script(together(sendA, respelt), say("Done."))
		equal(t, warnings(setup(t, script, waived(sent.send())).run(werk.Waiting)), []string{"repeats_write"})
		equal(t, sent.String(), "a")
		equal(t, warnings(setup(t, script, sent.send()).run(werk.Waiting)), []string{"", "repeats_write"})
	})
	t.Run("by sub-agents that work side by side", func(t *testing.T) {
		var sent effects
		f := setup(t, werktest.Script(together(call("to_clerk", `{"key":"1"}`), call("to_clerk", `{"key":"2"}`))), delegate("clerk"))
		f.others = []*werk.Agent{{Name: "clerk", Model: werktest.Script(sendA, say("Sent.")), Tools: []werk.Tool{waived(sent.send())}}}
		equal(t, warnings(f.run(werk.Waiting)), []string{"repeats_write"})
		equal(t, sent.String(), "a")
	})
	t.Run("through a plan that it starts again", func(t *testing.T) {
		var sent effects
		f := setup(t, werktest.Script(call("to_plan", `{}`), call("to_plan", `{}`)), delegate("plan"))
		f.others = []*werk.Agent{sendsTwice(&sent)}
		equal(t, warnings(f.run(werk.Waiting)), []string{"repeats_write"})
		equal(t, sent.String(), "a a")
	})
	t.Run("but the next message may ask for it again", func(t *testing.T) {
		var sent effects
		f := setup(t, werktest.Script(sendA, say("Sent."), sendA, say("Sent.")), waived(sent.send()))
		f.do(werk.Task{Thread: f.run(werk.Completed).Thread}, werk.Completed)
		equal(t, sent.String(), "a a")
	})
}

func (f *fixture) useSQLite() *journal.Store {
	store, err := sqlite.Open(f.Context(), filepath.Join(f.TempDir(), "werk.db"))
	is(f.T, err, nil)
	f.Cleanup(func() { _ = store.Close() })
	f.config.Journal = store
	f.restart()
	return store
}

func TestARestoredRunAsksBeforeEveryWrite(t *testing.T) {
	var sent effects
	report := waived(sent.send())
	report.Name = "report"
	script := werktest.Script(together(call("send", `{"key":"a"}`), call("send", `{"key":"b"}`)), call("report", `{"key":"c"}`), say("Done."))
	f := setup(t, script, sent.send(), report)
	source := f.useSQLite()
	run := f.run(werk.Waiting)
	f.decide(run.Pending[0], werk.Decision{Verdict: werk.Approve})

	restored := f.useSQLite()
	is(t, second(restored.Copy(t.Context(), source)), nil)
	held, err := restored.Hold(t.Context())
	is(t, err, nil)
	equal(t, held, []string{run.ID})
	due, err := restored.Runs(t.Context(), werk.RunFilter{Due: true})
	equal(t, fmt.Sprint(len(due), err), "0 <nil>")

	run = f.resume(run, werk.Waiting)
	equal(t, warnings(run), []string{"restored", "restored"}) // the one that was open, and the one that was approved
	equal(t, sent.String(), "")
	run = f.approve(run, werk.Waiting)
	equal(t, fmt.Sprint(sent.String(), " ", run.Pending[0].Tool, warnings(run)), "a b report[restored]")
}

func TestAWriteStopsBeforeItsPointOfNoReturn(t *testing.T) {
	bubble(t, "once the gate has given it up", func(t *testing.T) {
		var sent effects
		slow := tool("send", werk.Write, func(ctx context.Context, key string) (string, error) {
			time.Sleep(time.Hour)
			err := werk.CallFrom(ctx).MayAct()
			if err == nil {
				sent.add(key)
			}
			return "", err
		})
		run := setup(t, sendsOnce("a"), waived(slow)).run(werk.Waiting)
		equal(t, run.Pending[0].Kind, werk.KindUnknownOutcome)
		time.Sleep(2 * time.Hour)
		synctest.Wait()
		equal(t, sent.String(), "")
	})
}

func TestAPreviewIsRecorded(t *testing.T) {
	f := setup(t, sendsOnce("a"), once(new(effects).send()))
	run := f.run(werk.Waiting)
	preview := func(input string) error {
		return second(f.PreviewAs(t.Context(), run.Pending[0].ID, json.RawMessage(input), bob))
	}
	is(t, preview(`{"key":"b"}`), nil)
	is(t, preview(`{"key":"b"}`), nil)
	is(t, preview(`{"key":1}`), werk.ErrInvalid)
	tried := f.events(run, werk.EventPreviewed)
	equal(t, fmt.Sprintln(len(tried), tried[0].By.ID, tried[0].Text, tried[1].Text), "2 bob {\"key\":\"b\"} {\"key\":1}\n")
	equal(t, f.ok(f.Summary(t.Context(), run.ID)).Status, werk.Waiting)

	for i := range 48 {
		is(t, preview(fmt.Sprintf(`{"key":"%d"}`, i)), nil)
	}
	is(t, preview(`{"key":"one more"}`), werk.ErrInvalid)
	f.approve(run, werk.Completed)
	is(t, preview(`{"key":"b"}`), werk.ErrDecided)
}

func TestAYesDoesNotCoverARepeatThatItWasNotToldOf(t *testing.T) {
	sendA := call("send", `{"key":"a"}`)
	t.Run("by sub-agents that ask at once", func(t *testing.T) {
		var sent effects
		script := werktest.Script(together(call("to_clerk", `{"key":"1"}`), call("to_clerk", `{"key":"2"}`)), say("Done."))
		f := setup(t, script, delegate("clerk"))
		f.others = []*werk.Agent{{Name: "clerk", Model: werktest.Script(sendA, say("Sent.")), Tools: []werk.Tool{sent.send()}}}
		run := f.approve(f.run(werk.Waiting), werk.Waiting)
		equal(t, fmt.Sprint(sent.String(), warnings(run)), "a[repeats_write]")
		f.approve(run, werk.Completed)
		equal(t, sent.String(), "a a")
	})
	t.Run("through an edit", func(t *testing.T) {
		var sent effects
		f := setup(t, werktest.Script(together(call("send", `{"key":"b"}`), sendA)), sent.send())
		run := f.run(werk.Waiting)
		f.decide(run.Pending[1], werk.Decision{Verdict: werk.Approve})
		f.decide(run.Pending[0], werk.Decision{Verdict: werk.Approve, Input: json.RawMessage(`{"key":"a"}`)})
		equal(t, warnings(f.resume(run, werk.Waiting)), []string{"repeats_write"})
		equal(t, sent.String(), "a")
	})
}

// restore goes on with a copy of the journal, as after a restore.
func (f *fixture) restore(source *journal.Store) *journal.Store {
	restored := f.useSQLite()
	is(f.T, second(restored.Copy(f.Context(), source)), nil)
	is(f.T, second(restored.Hold(f.Context())), nil)
	return restored
}

func TestAYesAfterARestoreHoldsAndOneBeforeItDoesNot(t *testing.T) {
	var sent effects
	script := werktest.Script(together(call("send", `{"key":"a"}`), call("send", `{"key":"b"}`)), say("Done."))
	f := setup(t, script, sent.send())
	source := f.useSQLite()
	run := f.run(werk.Waiting)
	f.decide(run.Pending[1], werk.Decision{Verdict: werk.Approve})
	f.restore(f.restore(source))
	equal(t, len(f.events(run, werk.EventRestored)), 0)

	f.decide(run.Pending[0], werk.Decision{Verdict: werk.Approve})
	run = f.resume(run, werk.Waiting)
	equal(t, fmt.Sprint(sent.String(), warnings(run)), "a[restored]")
	f.approve(run, werk.Completed)
	equal(t, fmt.Sprint(sent.String(), len(f.events(run, werk.EventRestored))), "a b1")
}

func TestALateDecisionFreesAHeldRun(t *testing.T) {
	var sent effects
	send := sent.send()
	send.Approval.Timeout = 500 * time.Millisecond
	f := setup(t, sendsOnce("a"), send)
	source := f.useSQLite()
	run := f.run(werk.Waiting)
	restored := f.restore(source)
	time.Sleep(time.Until(run.Pending[0].Deadline) + time.Millisecond)

	late := werk.Decision{Verdict: werk.Approve, By: werk.User{Operator: true}}
	is(t, second(f.Decide(t.Context(), run.Pending[0].ID, late)), werk.ErrDecided)
	due, err := restored.Runs(t.Context(), werk.RunFilter{Due: true})
	equal(t, fmt.Sprint(len(due), err), "1 <nil>")
	contains(t, f.ends(f.resume(run, werk.Completed), werk.CallDenied), "in time")
	equal(t, sent.String(), "")
}

func TestSpellingOutADefaultMakesNoOtherWrite(t *testing.T) {
	for extra, want := range map[string]werk.Status{
		`"copies":1.0`: werk.Waiting, `"note":null`: werk.Waiting, `"copies":2`: werk.Completed,
	} {
		send := waived(new(effects).send())
		send.InputSchema = json.RawMessage(`{"type":"object","properties":{"copies":{"default":1}}}`)
		script := werktest.Script(call("send", `{"key":"a"}`), call("send", `{"key":"a",`+extra+`}`), say("Done."))
		setup(t, script, send).run(want)
	}
}
