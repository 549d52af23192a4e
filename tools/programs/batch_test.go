package programs_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
)

const remindFour = `const { rows } = await tools.find({ count: 4 });
for (const { number } of rows) await tools.send({ number });
return rows.length`

func TestAPlainLoopIsOneBatch(t *testing.T) {
	o := newOffice(t, program(strings.Replace(remindFour, "4", "200", 1)))
	summary := o.start(werk.Task{})
	if len(summary.Pending) != 200 || len(o.sent) != 0 {
		t.Fatalf("%d pending, %d sent", len(summary.Pending), len(o.sent))
	}
	summary = o.settle(summary)
	if summary.Status != werk.Completed || len(o.sent) != 200 || o.sent[199] != "R-200" {
		t.Fatalf("%s, %d sent", summary.Status, len(o.sent))
	}
	o.wantTold(false, "send: 200 done", "It returned:\n200")
}

func TestWritesKeepTheirOrderWhateverTheOrderOfTheDecisions(t *testing.T) {
	o := newOffice(t, program(remindFour))
	pending := o.start(werk.Task{}).Pending
	for _, i := range []int{3, 1} {
		o.decide(pending[i], werk.Decision{Verdict: werk.Approve})
		o.advance()
	}
	o.wantSent("")
	o.decide(pending[0], werk.Decision{Verdict: werk.Approve})
	summary := o.advance()
	o.wantSent("R-1 R-2")
	o.wantPending(summary, "R-3")
	o.settle(summary)
	o.wantSent("R-1 R-2 R-3 R-4")
}

func TestADenialStopsTheLoopWhereItStands(t *testing.T) {
	o := newOffice(t, program(remindFour), program(`return (await result("run_program")).calls.map(c => c.status).join()`))
	pending := o.start(werk.Task{}).Pending
	for i, verdict := range []werk.Verdict{werk.Approve, werk.Deny, werk.Approve} {
		o.decide(pending[i], werk.Decision{Verdict: verdict})
	}
	o.wantPending(o.advance(), "")
	o.wantSent("R-1")
	first := o.model.Results()[0]
	for _, want := range []string{
		"line 2: CallError: Denied", "send: 1 done, 1 denied, 2 not reached", `- send {"number":"R-2"}, denied`,
		"must not be repeated: 1.\n- send {\"number\":\"R-1\"}",
	} {
		if !first.IsError || !strings.Contains(first.Text, want) {
			t.Errorf("%q is not in:\n%s", want, first.Text)
		}
	}
	o.wantTold(false, "done,denied,not_reached,not_reached")
	last, _ := o.runner().Request(t.Context(), pending[3].ID)
	if last.Decision == nil || last.Decision.Verdict != werk.Withdraw {
		t.Errorf("the last request: %+v", last.Decision)
	}
}

func TestApprovalsOutlastADetourAndACaughtDenialIsStillReported(t *testing.T) {
	o := newOffice(t, program(`for (const number of ["a", "b", "bounces", "c"]) {
		try { await tools.send({ number }) } catch (e) { await tools.note({ number: e.status }) }
	}`))
	o.wantPending(o.settle(o.start(werk.Task{}), "b"), "")
	o.wantSent("a denied failed c")
	o.wantTold(false, "send: 2 done, 1 denied, 1 failed", `- send {"number":"bounces"}, failed: no such mailbox`)
}

func TestWhatIsNoLongerReachedIsWithdrawn(t *testing.T) {
	o := newOffice(t, program(`try { for (const number of ["a", "b", "c"]) await tools.send({ number }) }
		catch { for (const number of ["x", "c"]) await tools.send({ number }) }
		await tools.echo();
		await tools.send({ number: "b" })`))
	summary := o.start(werk.Task{})
	o.decide(summary.Pending[0], werk.Decision{Verdict: werk.Deny})
	summary = o.advance()
	o.wantPending(summary, "c x")
	summary = o.settle(summary)
	o.wantPending(summary, "b") // It is reached after all, and so asked for again.
	o.settle(summary)
	o.wantSent("x c b")
}

func TestLookingAheadStops(t *testing.T) {
	for name, c := range map[string]struct{ code, first, sent string }{
		"at a read":    {`await tools.send({number: "a"}); await tools.echo(); await tools.send({number: "b"})`, "a", "a b"},
		"at a result":  {`const r = await tools.send({number: "a"}); await tools.send({number: r.id})`, "a", "a mail-a"},
		"at a branch":  {`const r = await tools.send({number: "a"}); if (r.error) await tools.send({number: "b"})`, "a", "a"},
		"not at notes": {`for (const number of "ab") { await tools.send({number}); await tools.note({number: "n" + number}) }`, "a b", "a na b nb"},
		"not at IDs that are only collected": {
			`const ids = []; for (const number of "ab") ids.push((await tools.send({number})).id); await tools.send({number: ids.join()})`,
			"a b", "a b mail-a,mail-b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(t, program(c.code))
			summary := o.start(werk.Task{})
			o.wantPending(summary, c.first)
			o.wantSent("")
			o.settle(o.settle(summary))
			o.wantSent(c.sent)
		})
	}
}

func TestAnApprovalCountsOnlyForTheSameAction(t *testing.T) {
	o := newOffice(t, program(remindFour))
	address := "old@example.com"
	o.tool("send").Describe = func(_ context.Context, call *werk.Call) (werk.Action, error) {
		return werk.Action{Title: address + call.Now.String()}, nil
	}
	o.onSend = func(number string) error {
		if number == "R-2" {
			address = "new@example.com"
		}
		return nil
	}
	o.settle(o.start(werk.Task{}))
	o.wantSent("R-1 R-2")
	o.wantTold(true, "the approval is void", "2 done, 1 refused, 1 not reached")
}

func TestAnEditAheadIsUsedAndReported(t *testing.T) {
	o := newOffice(t, program(remindFour))
	summary := o.start(werk.Task{})
	o.decide(summary.Pending[3], werk.Decision{Verdict: werk.Approve, Input: json.RawMessage(`{"number":"R-9"}`)})
	summary.Pending = summary.Pending[:3]
	o.settle(summary)
	o.wantSent("R-1 R-2 R-3 R-9")
	o.wantTold(false, `These were used in place of yours: {"number":"R-9"}`)
}

func TestADeadlineAheadIsKept(t *testing.T) {
	o := newOffice(t, program(`await tools.send({number: "a"}); await tools.note({number: "b"})`))
	o.tool("note").Approval = werk.Approval{Timeout: 200 * time.Millisecond}
	o.start(werk.Task{})
	time.Sleep(200 * time.Millisecond)
	summary := o.advance()
	o.wantPending(summary, "a")
	o.settle(summary)
	o.wantSent("a")
	o.wantTold(true, "nobody approved in time")
}

func TestACancelAnswersEveryCall(t *testing.T) {
	o := newOffice(t, program(remindFour))
	o.start(werk.Task{})
	summary, err := o.runner().Cancel(t.Context(), o.run, werk.User{})
	if err != nil || summary.Status != werk.Cancelled || len(summary.Pending) != 0 {
		t.Fatal(summary, err)
	}
	ended := 0
	for _, e := range o.events() {
		if e.Type == werk.EventCallEnded && e.Tool == "send" {
			ended++
			if !strings.Contains(e.Outcome.Text, "It changed nothing") {
				t.Errorf("a write that never started: %s", e.Outcome.Text)
			}
		}
	}
	if ended != 4 {
		t.Errorf("%d writes have a result", ended)
	}
}

func TestAnInterruptedWriteNeverRunsAgain(t *testing.T) {
	for verdict, told := range map[werk.Verdict]string{werk.Approve: "send: 4 done", werk.Deny: "1 done, 1 failed, 2 not reached"} {
		o := newOffice(t, program(remindFour))
		o.onSend = func(number string) error {
			if number == "R-2" {
				return werk.Unknown(errors.New("the connection broke"))
			}
			return nil
		}
		summary := o.settle(o.start(werk.Task{}))
		o.wantPending(o.advance(), "R-2")
		if summary.Pending[0].Kind != werk.KindUnknownOutcome {
			t.Fatal(summary.Pending[0].Kind)
		}
		o.decide(summary.Pending[0], werk.Decision{Verdict: verdict})
		o.advance()
		o.wantSent(map[werk.Verdict]string{werk.Approve: "R-1 R-2 R-3 R-4", werk.Deny: "R-1 R-2"}[verdict])
		o.wantTold(verdict == werk.Deny, told, "The call was interrupted")
	}
}

func TestARepeatedWriteIsNeverWaived(t *testing.T) {
	for name, replies := range map[string][]werk.Reply{
		"in one program": {program(`await tools.note({number: "a"}); await tools.note({number: "a"})`)},
		"in two":         {program(`await tools.note({number: "a"})`), program(`await tools.note({number: "a"})`)},
	} {
		o := newOffice(t, replies...)
		summary := o.start(werk.Task{})
		o.wantSent("a")
		if len(summary.Pending) != 1 || summary.Pending[0].Reason.Code != "repeats_write" {
			t.Errorf("%s: %+v", name, summary.Pending)
		}
	}
	o := newOffice(t, program(`for (const number of "aba") await tools.send({number})`))
	pending := o.start(werk.Task{}).Pending
	if len(pending) != 3 || pending[1].Reason != nil || pending[2].Reason == nil {
		t.Errorf("in one batch: %+v", pending)
	}
}

func TestAReplayTakesTheSameWay(t *testing.T) {
	o := newOffice(t, program(`const order = [], seen = [Math.random(), Date.now()].join();
		await Promise.all([30, 0, 10].map(async (ms) => { await tools.slow({ ms }); order.push(ms) }));
		await tools.send({ number: order.join() });
		await tools.echo({ seen });
		await tools.send({ number: seen });
		return order.join()`))
	o.agent.Tools = append(o.agent.Tools, werk.NewTool("slow", "", werk.Read, func(_ context.Context, in struct {
		MS int `json:"ms"`
	}) (string, error) {
		time.Sleep(time.Duration(in.MS) * time.Millisecond)
		return "", nil
	}))
	summary := o.settle(o.start(werk.Task{}))
	seen := numberOf(summary.Pending[0])
	o.settle(summary)
	o.wantSent("30,0,10 " + seen)
	o.wantTold(false, "slow: 3 done", "echo: 1 done", "It returned:\n30,0,10")
}
