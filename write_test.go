package werk_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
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

func TestAWriteThatBreaksOffWaitsForAPerson(t *testing.T) {
	for name, after := range map[string]func(context.Context) error{
		"timeout":         hang,
		"panic":           func(context.Context) error { panic("boom") },
		"lost connection": func(context.Context) error { return fmt.Errorf("reading the reply: %w", io.ErrUnexpectedEOF) },
		"marked":          func(context.Context) error { return werk.Unknown(errors.New("502")) },
	} {
		for answer, want := range map[string]werk.CallStatus{"It happened.": werk.CallDone, "it did not": werk.CallFailed} {
			bubble(t, name+"/"+answer, func(t *testing.T) {
				var sent effects
				f := setup(t, sendsOnce("a"), once(sent.send(after)))
				run := f.approve(f.run(werk.Waiting), werk.Waiting)
				run = f.resume(run, werk.Waiting)
				equal(t, run.Pending[0].Kind, werk.KindUnknownOutcome)
				f.ends(f.run(werk.Completed), werk.CallRefused) // the key is held meanwhile
				f.decide(run.Pending[0], werk.Decision{Verdict: werk.Answer, Text: answer})
				f.ends(f.resume(run, werk.Completed), want)
				equal(t, sent.String(), "a")
				f.run(map[werk.CallStatus]werk.Status{werk.CallDone: werk.Completed, werk.CallFailed: werk.Waiting}[want])
			})
		}
	}
}

func TestAWriteThatCertainlyFailedIsAResult(t *testing.T) {
	for _, err := range []error{errors.New("mailbox full"), &net.OpError{Op: "dial", Err: errors.New("refused")}, werk.NotDone(io.EOF)} {
		f := setup(t, sendsOnce("a"), waived(new(effects).send(func(context.Context) error { return err })))
		equal(t, f.ends(f.run(werk.Completed), werk.CallFailed), err.Error())
	}
}

// advancing advances a run in the background, and returns once that blocks.
func (f *fixture) advancing(ctx context.Context, run werk.Summary) <-chan error {
	done := make(chan error, 1)
	runner := f.Runner
	go func() { done <- second(runner.Advance(ctx, run.ID)) }()
	synctest.Wait()
	return done
}

func TestCancel(t *testing.T) {
	for _, elsewhere := range []bool{false, true} {
		bubble(t, fmt.Sprint("a running write may have taken effect, from another process: ", elsewhere), func(t *testing.T) {
			var sent effects
			m := werktest.Script(together(call("send", `{"key":"a"}`), call("send", `{"key":"b"}`)), say("Understood."))
			f := setup(t, m, waived(sent.send(hang)))
			run := f.start(werk.Task{})
			done := f.advancing(t.Context(), run)
			if elsewhere {
				f.restart()
			}
			run = f.ok(f.Cancel(t.Context(), run.ID, ann))
			is(t, <-done, nil)
			equal(t, fmt.Sprint(run.Status, " ", run.Pending[0].Kind, " ", sent.String()), "cancelled unknown_outcome a")
			f.ends(run, werk.CallUnknown, werk.CallCancelled)

			f.decide(run.Pending[0], werk.Decision{Verdict: werk.Approve})
			f.do(werk.Task{Thread: run.Thread}, werk.Completed)
			contains(t, m.Results()[0].Text, "may have taken effect")
			contains(t, fmt.Sprint(m.Prompts()[1].Messages[3]), "confirmed that it took effect")
		})
	}

	bubble(t, "a new message is refused, unless it interrupts", func(t *testing.T) {
		m := werktest.Script(together(call("slow", `{}`), call("send", `{}`)), say("Hello."))
		f := setup(t, m, new(effects).send(), tool("slow", werk.Read, func(ctx context.Context, _ string) (string, error) { return "", hang(ctx) }))
		run := f.start(werk.Task{})
		done := f.advancing(t.Context(), run)
		is(t, second(f.Start(t.Context(), werk.Task{Thread: run.Thread, User: ann, Message: "More."})), werk.ErrBusy)
		is(t, second(f.Start(t.Context(), werk.Task{Thread: run.Thread, User: bob, Message: "More.", Interrupt: true})), werk.ErrNotFound)
		f.do(werk.Task{Thread: run.Thread, Interrupt: true}, werk.Completed)
		is(t, <-done, nil)
		f.ends(run, werk.CallCancelled, werk.CallCancelled)
		equal(t, len(f.resume(run, werk.Cancelled).Pending), 0)
		equal(t, len(m.Results()), 2)
	})

	t.Run("an approved write does not start after it", func(t *testing.T) {
		var sent effects
		f := setup(t, sendsOnce("a"), sent.send())
		run := f.run(werk.Waiting)
		f.decide(run.Pending[0], werk.Decision{Verdict: werk.Approve})
		f.config.Agents = func(context.Context, string, werk.User) (*werk.Agent, error) { return nil, errors.New("broken files") }
		f.restart()
		equal(t, f.ok(f.Cancel(t.Context(), run.ID, ann)).Status, werk.Cancelled)
		equal(t, sent.String(), "")
	})

	bubble(t, "Run's context cancels", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		agent := werk.Agent{Model: sendsOnce("a"), Tools: []werk.Tool{waived(new(effects).send(hang))}}
		run, err := agent.Run(ctx, "Go.")
		is(t, err, context.DeadlineExceeded)
		equal(t, run.Status, werk.Cancelled)
	})
}

func takes(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		time.Sleep(d)
		return ctx.Err()
	}
}

func TestAShutdownLetsAWriteFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent effects
		f := setup(t, sendsOnce("a"), waived(sent.send(takes(20*time.Second))))
		ctx, shutDown := context.WithCancel(t.Context())
		run := f.start(werk.Task{})
		done := f.advancing(ctx, run)
		shutDown()
		is(t, <-done, context.Canceled)
		f.restart()
		f.ends(f.ok(f.Advance(t.Context(), run.ID)), werk.CallDone)
		equal(t, sent.String(), "a")
	})
}

// A frozenJournal holds up each call while it is frozen, as a stopped process would.
type frozenJournal struct {
	werk.Journal
	freezeAfter werk.EventType
	frozen      atomic.Bool
	thaw        chan struct{}
}

func (j *frozenJournal) Append(ctx context.Context, lease werk.Lease, events []werk.Event) error {
	err := j.Journal.Append(ctx, lease, events)
	if events[0].Type == j.freezeAfter {
		j.frozen.Store(true)
		<-j.thaw
	}
	return err
}

func (j *frozenJournal) Renew(ctx context.Context, lease werk.Lease) (int64, error) {
	if j.frozen.Load() {
		<-j.thaw
	}
	return j.Journal.Renew(ctx, lease)
}

func TestTheLease(t *testing.T) {
	bubble(t, "is kept while a write outlasts it", func(t *testing.T) {
		var sent effects
		f := setup(t, sendsOnce("a"), waived(sent.send(takes(50*time.Second))))
		run := f.start(werk.Task{})
		done := f.advancing(t.Context(), run)
		time.Sleep(40 * time.Second)
		f.restart()
		is(t, second(f.Advance(t.Context(), run.ID)), werk.ErrLeased)
		is(t, <-done, nil)
		equal(t, sent.String(), "a")
	})

	for freezeAfter, want := range map[werk.EventType]string{werk.EventReply: "a", werk.EventCallStarted: ""} {
		bubble(t, "once lost, starts no write; frozen after "+string(freezeAfter), func(t *testing.T) {
			var sent effects
			f := setup(t, sendsOnce("a"), waived(sent.send()))
			run, config := f.start(werk.Task{}), f.config
			frozen := &frozenJournal{Journal: config.Journal, freezeAfter: freezeAfter, thaw: make(chan struct{})}
			config.Journal = frozen
			f.Runner = werk.NewRunner(config)
			done := f.advancing(t.Context(), run)
			f.restart()
			f.ok(f.Resume(t.Context(), run.ID))
			close(frozen.thaw)
			is(t, <-done, werk.ErrLeaseLost)
			equal(t, sent.String(), want)
		})
	}
}

var errKilled = errors.New("killed")

// A mortalJournal takes a number of writes and then no more, like a process that is killed.
type mortalJournal struct {
	werk.Journal
	left   atomic.Int32
	unsaid bool // the last write is stored, but the process does not learn of it
	lease  atomic.Pointer[werk.Lease]
}

func (j *mortalJournal) write(write func() error) error {
	left := j.left.Add(-1)
	if left < 0 {
		return errKilled
	}
	if err := write(); err != nil || left > 0 || !j.unsaid {
		return err
	}
	return errKilled
}

func (j *mortalJournal) Append(ctx context.Context, lease werk.Lease, events []werk.Event) error {
	return j.write(func() error { return j.Journal.Append(ctx, lease, events) })
}

func (j *mortalJournal) Acquire(ctx context.Context, thread, run string, ttl time.Duration) (lease werk.Lease, err error) {
	return lease, j.write(func() error {
		lease, err = j.Journal.Acquire(ctx, thread, run, ttl)
		j.lease.Store(&lease)
		return err
	})
}

func (j *mortalJournal) Renew(context.Context, werk.Lease) (int64, error) { return 0, errKilled }

func (j *mortalJournal) Claim(ctx context.Context, claim werk.Claim) error {
	return j.write(func() error { return j.Journal.Claim(ctx, claim) })
}

func (j *mortalJournal) Release(ctx context.Context, claim werk.Claim) error {
	return j.write(func() error { return j.Journal.Release(ctx, claim) })
}

// TestStoppingAfterEveryWrite kills a job after its first journal write, then
// after its second, and so on. Another process finishes it each time.
func TestStoppingAfterEveryWrite(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: func(r *werktest.ServerRequest) werktest.ServerReply {
		key := func(tool, key string) werktest.ServerCall {
			return werktest.ServerCall{Tool: tool, Input: `{"key":"` + key + `"}`}
		}
		script := [][]werktest.ServerCall{{key("echo", "1"), key("echo", "2")}, {key("send", "a"), key("to_clerk", "c"), key("send", "b")}}
		if r.System == "Clerk." {
			script = [][]werktest.ServerCall{{key("send", "c")}}
		}
		if r.Step < len(script) {
			return werktest.ServerReply{Text: "Working.", Calls: script[r.Step]}
		}
		return werktest.ServerReply{Text: "Done."}
	}})
	m, deaths, unknowns := claude(t, server, 0), 0, 0

	for _, unsaid := range []bool{false, true} {
		for writes, survived := int32(1), false; !survived; writes++ {
			var sent effects
			send := sent.send()
			send.Describe = werk.Typed(func(_ context.Context, in keyInput) (werk.Action, error) {
				return werk.Action{Once: werk.Once{Key: in.Key}, Lock: in.Key}, nil
			})
			f := setup(t, m, echo(), send, delegate("clerk"))
			f.others = []*werk.Agent{{Name: "clerk", Instructions: "Clerk.", Model: m, Tools: []werk.Tool{send}}}
			store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "werk.db"))
			is(t, err, nil)

			// work is what a truthful person and a process do to finish the job.
			work := func(journal werk.Journal) (werk.Summary, error) {
				f.config.Journal, f.config.Lease = journal, time.Hour
				f.restart()
				run, err := f.Start(t.Context(), werk.Task{Message: "Go.", User: ann, Key: "job"})
				for err == nil && !run.Status.Ended() {
					for _, request := range run.Pending {
						decision := werk.Decision{Verdict: werk.Approve, By: ann}
						if request.Kind == werk.KindUnknownOutcome {
							if unknowns++; !strings.Contains(sent.String(), string(request.Input[8])) {
								decision.Verdict = werk.Deny
							}
						}
						if _, err := f.Decide(t.Context(), request.ID, decision); err != nil {
							return run, err
						}
					}
					run, err = f.Advance(t.Context(), run.ID)
				}
				return run, err
			}

			mortal := &mortalJournal{Journal: store, unsaid: unsaid}
			mortal.left.Store(writes)
			if _, err = work(mortal); err != nil {
				is(t, err, errKilled)
				deaths++
			}
			survived = mortal.left.Load() > 0
			if lease := mortal.lease.Load(); lease != nil { // it runs out
				_, _ = store.Renew(t.Context(), werk.Lease{Thread: lease.Thread, Epoch: lease.Epoch})
			}
			run := f.ok(work(store))
			equal(t, fmt.Sprint(run.Status, " ", run.Text, " ", run.Steps, len(run.Pending)), "completed Done. 3 0")

			results := map[string]int{}
			for i, e := range f.events(run, "") {
				equal(t, e.Seq, int64(i+1))
				if e.Type == werk.EventCallEnded {
					results[e.Call]++
					// Only a write that a person said did not happen may be missing.
					if e.Outcome.Status != werk.CallDone {
						contains(t, e.Outcome.Text, "confirmed that it did not take effect")
						sent.add("-")
					}
				}
			}
			equal(t, []int{len(results), len(f.events(run, werk.EventCallEnded)), len(sent.keys)}, []int{6, 6, 3})
			for _, key := range []string{"a", "b", "c"} {
				if strings.Count(sent.String(), key) > 1 {
					t.Fatalf("killed after write %d: %s", writes, &sent)
				}
			}
			is(t, store.Close(), nil)
		}
	}
	if deaths < 60 || unknowns < 6 {
		t.Fatalf("only %d deaths and %d unknown outcomes", deaths, unknowns)
	}
	t.Logf("%d deaths, %d unknown outcomes, %d requests accepted", deaths, unknowns, len(server.Requests()))
}

// A flakyJournal fails each append twice: before it is stored, and after.
type flakyJournal struct {
	werk.Journal
	attempts int
}

func (j *flakyJournal) Append(ctx context.Context, lease werk.Lease, events []werk.Event) error {
	if lease.Epoch == 0 {
		return j.Journal.Append(ctx, lease, events)
	}
	if j.attempts++; j.attempts%3 != 1 {
		if err := j.Journal.Append(ctx, lease, events); err != nil {
			return err
		}
	}
	return werk.ErrUnavailable
}

func TestAShortFailureOfTheDatabaseLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent effects
		f := setup(t, sendsOnce("a"), sent.send())
		f.config.Journal = &flakyJournal{Journal: f.config.Journal}
		f.restart()
		run := f.approve(f.run(werk.Waiting), werk.Completed)
		f.ends(run, werk.CallDone)
		equal(t, fmt.Sprint(sent.String(), len(f.events(run, ""))), "a10")
	})
}
