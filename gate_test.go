package werk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func sendsOnce(key string) *werktest.Model {
	return werktest.Script(call("send", `{"key":"`+key+`"}`), say("Done."))
}

func TestInvalidArgumentsNameEveryMistake(t *testing.T) {
	type deal struct {
		Name   string   `json:"name"`
		Status string   `json:"status" enum:"open,won,lost"`
		Day    string   `json:"day" format:"date"`
		Jobs   []string `json:"jobs,omitempty" pattern:"^MEG-[0-9]+$"`
		Count  *int     `json:"count,omitempty" minimum:"1" enum:"1,2"`
	}
	m := werktest.Script(call("deal", `{"status":"maybe","day":"morgen","jobs":["MEG-1","0142"],"count":3,"colour":1}`), say("Sorry."))
	f := setup(t, m, werk.NewTool("deal", "", werk.Read, func(context.Context, deal) (string, error) { panic("it ran") }))
	contains(t, f.ends(f.run(werk.Completed), werk.CallRefused),
		"missing property 'name'", "/status: value must be one of 'open', 'won', 'lost'", `/day: "morgen" is not a valid date; write it like 2027-01-31`,
		"/jobs/1: '0142' does not match pattern", "/count: value must be one of 1, 2", "allowed are count, day, jobs, name, status")
	equal(t, m.Results()[0].IsError, true)
}

func TestValidateTakesLookaroundsAndReadsNoFile(t *testing.T) {
	schema := json.RawMessage(`{"type":"string","pattern":"^(?!admin).*$"}`)
	is(t, werk.Validate(schema, json.RawMessage(`"ann"`)), nil)
	contains(t, werk.Validate(schema, json.RawMessage(`"admin"`)).Error(), "does not match")
	contains(t, werk.Validate(json.RawMessage(`{"$ref":"file:///no/such/schema.json"}`), json.RawMessage(`1`)).Error(), "no URLLoader")
	if werk.Validate(json.RawMessage(`{"type":"integer","maximum":5}`), json.RawMessage(`1e99999999999`)) == nil {
		t.Error("a huge exponent passed")
	}
}

func TestAPatternThatTakesTooLongEndsValidationAndPassesNothing(t *testing.T) {
	schema := json.RawMessage(`{"items":{"not":{"pattern":"^(?=a)(a+)+$"}}}`)
	texts, _ := json.Marshal(slices.Repeat([]string{strings.Repeat("a", 60) + "!"}, 3))
	broken, ok := errors.AsType[*werk.ValidationError](werk.Validate(schema, texts))
	if !ok || len(broken.Mistakes) != 1 {
		t.Fatalf("got %v", broken)
	}
	contains(t, broken.Mistakes[0], "takes too long to check against ^(?=a)")
}

func TestABrokenAgentIsRefusedBeforeItRuns(t *testing.T) {
	badName, badExample, badLookup := echo(), echo(), echo()
	badName.Name = "a.b"
	badExample.Name, badExample.InputExamples = "example", []json.RawMessage{[]byte(`{"key":1}`)}
	badLookup.Name, badLookup.Lookups = "lookup", []werk.Lookup{{ID: "x", Tool: new(effects).send()}}
	notAStruct := werk.NewTool("scalar", "", werk.Read, func(context.Context, int) (string, error) { return "", nil })
	agent := werk.Agent{Model: unpriced{}, Tools: []werk.Tool{echo(), echo(), badName, badExample, badLookup, notAStruct}}
	_, err := agent.Run(t.Context(), "Go.")
	is(t, err, werk.ErrConfig)
	contains(t, err.Error(), "has no price", "same name", `"a.b" must be`, "example 1 breaks", "lookup x: it must use a read", `"type": "object"`)
}

type unpriced struct{ werk.Model }

func (unpriced) Info() werk.ModelInfo { return werk.ModelInfo{Name: "remote"} }

func TestAFailedReadIsAResult(t *testing.T) {
	for name, test := range map[string]struct {
		fn   func(context.Context, string) (string, error)
		want string
	}{
		"error":   {func(context.Context, string) (string, error) { return "", errors.New("no such customer") }, "no such customer"},
		"panic":   {func(context.Context, string) (string, error) { panic("boom") }, "panic: boom"},
		"timeout": {func(ctx context.Context, _ string) (string, error) { return "", hang(ctx) }, "timed out after 1m0s: driver: interrupted"},
		"deaf":    {func(context.Context, string) (string, error) { time.Sleep(5 * time.Minute); return "late", nil }, "timed out after 1m0s: context deadline exceeded"},
	} {
		bubble(t, name, func(t *testing.T) {
			f := setup(t, werktest.Script(call("read", `{}`), say("Sorry.")), tool("read", werk.Read, test.fn))
			equal(t, f.ends(f.run(werk.Completed), werk.CallFailed), test.want)
			time.Sleep(time.Hour)
		})
	}
}

func TestApproval(t *testing.T) {
	bubble(t, "a tool with no declared effect waits, for days if need be", func(t *testing.T) {
		var sent effects
		send := sent.send()
		send.Effect = ""
		f := setup(t, werktest.Script(together(say("I will send it."), call("send", `{"key":"a"}`)), say("Done.")), send)
		run := f.run(werk.Waiting)
		equal(t, []string{sent.String(), run.Pending[0].Message, run.Pending[0].Reasoning}, []string{"", "Go.", "I will send it."})
		time.Sleep(72 * time.Hour)
		f.restart()
		f.approve(f.resume(run, werk.Waiting), werk.Completed)
		equal(t, sent.String(), "a")
	})

	t.Run("the first decision is final", func(t *testing.T) {
		var sent effects
		f := setup(t, sendsOnce("a"), sent.send())
		run := f.run(werk.Waiting)
		f.decide(run.Pending[0], werk.Decision{Verdict: werk.Deny, Text: "Too early."})
		contains(t, f.ends(f.resume(run, werk.Completed), werk.CallDenied), "Too early.")
		is(t, second(f.Decide(t.Context(), run.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: ann})), werk.ErrDecided)

		run = f.run(werk.Waiting)
		var group sync.WaitGroup
		var conflicts atomic.Int32
		for range 8 {
			group.Go(func() {
				runner := werk.NewRunner(f.config)
				if _, err := runner.Decide(t.Context(), run.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: ann}); errors.Is(err, werk.ErrDecided) {
					conflicts.Add(1)
				}
				_, _ = runner.Resume(t.Context(), run.ID)
			})
		}
		group.Wait()
		equal(t, fmt.Sprint(sent.String(), conflicts.Load()), "a7")
	})

	bubble(t, "a pool decides, not the owner, and its deadline denies", func(t *testing.T) {
		var sent effects
		send := sent.send()
		send.Approval.Pool = "accounting"
		f := setup(t, sendsOnce("a"), send)
		f.config.Pool = func(string) (werk.Pool, bool) {
			return werk.Pool{Teams: []string{"accounting"}, Timeout: time.Hour}, true
		}
		f.restart()
		run := f.run(werk.Waiting)
		for _, user := range []werk.User{ann, {ID: "outsider"}} {
			is(t, second(f.Decide(t.Context(), run.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: user})), werk.ErrForbidden)
		}
		is(t, f.MayDecide(run.Pending[0], bob), nil)
		equal(t, werk.Pool{Users: []string{"Cem@Example.com"}}.Has(werk.User{ID: "u1", Email: "cem@example.com"}), true)
		time.Sleep(time.Hour)
		is(t, second(f.Decide(t.Context(), run.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: bob})), werk.ErrDecided)
		due, _ := f.Journal().Runs(t.Context(), werk.RunFilter{Due: true})
		equal(t, len(due), 1)
		contains(t, f.ends(f.resume(run, werk.Completed), werk.CallDenied), "nobody approved in time")
		equal(t, sent.String(), "")
	})

	t.Run("another member cannot decide", func(t *testing.T) {
		f := setup(t, sendsOnce("a"), new(effects).send())
		is(t, second(f.Decide(t.Context(), f.run(werk.Waiting).Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: bob})), werk.ErrForbidden)
	})

	t.Run("edited arguments are checked, run, and told to the model", func(t *testing.T) {
		var sent effects
		m := sendsOnce("a")
		f := setup(t, m, once(sent.send()))
		run := f.run(werk.Waiting)
		request, edit := run.Pending[0], json.RawMessage(`{"key": "b"}`)
		is(t, second(f.Decide(t.Context(), request.ID, werk.Decision{Verdict: werk.Approve, By: ann, Input: []byte(`{"key":1}`)})), werk.ErrInvalid)
		is(t, second(f.Decide(t.Context(), request.ID, werk.Decision{Verdict: werk.Approve, By: ann, Input: edit, Digest: request.Digest})), werk.ErrInvalid)
		preview, err := f.Preview(t.Context(), request.ID, edit)
		is(t, err, nil)
		equal(t, preview.Action.Title, "Send b")
		f.decide(request, werk.Decision{Verdict: werk.Approve, Input: edit, Digest: preview.Digest})
		f.resume(run, werk.Completed)
		equal(t, sent.String(), "b")
		contains(t, m.Results()[0].Text, "A person changed the arguments", `{"key":"b"}`, "sent b")
	})

	t.Run("writes are raised together and run in the model's order", func(t *testing.T) {
		var sent effects
		f := setup(t, werktest.Script(together(call("send", `{"key":"a"}`), call("echo", `{}`), call("send", `{"key":"b"}`)), say("Done.")), sent.send(), echo())
		run := f.run(werk.Waiting)
		f.decide(run.Pending[1], werk.Decision{Verdict: werk.Approve})
		run = f.resume(run, werk.Waiting)
		equal(t, sent.String(), "")
		f.approve(run, werk.Completed)
		equal(t, sent.String(), "a b")
	})

	t.Run("a decision that arrives while a read runs is not lost", func(t *testing.T) {
		var sent effects
		var f *fixture
		decides := tool("read", werk.Read, func(ctx context.Context, _ string) (string, error) {
			open, _ := f.Journal().Requests(ctx, werk.RequestFilter{Open: true})
			return "", second(werk.NewRunner(f.config).Decide(ctx, open[0].ID, werk.Decision{Verdict: werk.Approve, By: ann}))
		})
		f = setup(t, werktest.Script(together(call("send", `{"key":"a"}`), call("read", `{}`)), say("Done.")), sent.send(), decides)
		f.run(werk.Completed)
		equal(t, sent.String(), "a")
	})

	t.Run("a read can need one too", func(t *testing.T) {
		read := echo()
		read.Describe = werk.Typed(func(_ context.Context, in keyInput) (werk.Action, error) {
			return werk.Action{NeedsApproval: in.Key == "odd"}, nil
		})
		f := setup(t, werktest.Script(call("echo", `{}`), call("echo", `{"key":"odd"}`), say("Done.")), read)
		f.ends(f.approve(f.run(werk.Waiting), werk.Completed), werk.CallDone, werk.CallDone)
	})
}

func TestReadsRunSideBySide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := tool("slow", werk.Read, func(_ context.Context, key string) (string, error) {
			d, _ := time.ParseDuration(key)
			time.Sleep(d)
			return key, nil
		})
		m := werktest.Script(together(call("slow", `{"key":"3s"}`), call("slow", `{"key":"1s"}`)), say("Done."))
		equal(t, setup(t, m, slow).run(werk.Completed).Elapsed, 3*time.Second)
		equal(t, m.Results()[0].Text+m.Results()[1].Text, "3s1s")
	})
}

func withLookup(write werk.Tool, expect werk.Expect, rows func() werk.Result) werk.Tool {
	find := werk.NewTool("find", "", werk.Read, func(context.Context, keyInput) (werk.Result, error) { return rows(), nil })
	write.Lookups = []werk.Lookup{{ID: "row", Tool: find, Expect: expect}}
	return write
}

func TestLookups(t *testing.T) {
	for _, test := range []struct {
		expect werk.Expect
		value  string
		want   string // what the tool gets; empty if the call is refused
	}{
		{werk.ExpectOne, `{"rows":[{"n":1.10}]}`, `{"n":1.10}`}, {werk.ExpectOne, `{"n":1}`, `{"n":1}`}, {werk.ExpectOne, `[]`, ""},
		{werk.ExpectOne, `[1,2]`, ""}, {werk.ExpectOne, `null`, ""}, {werk.ExpectSome, `{"rows":[1,2]}`, `[1,2]`},
		{werk.ExpectSome, `{"rows":null}`, ""}, {werk.ExpectNone, `{"rows":[]}`, `[]`}, {werk.ExpectNone, `[1]`, ""},
	} {
		write := tool("send", werk.Write, func(ctx context.Context, _ string) (string, error) {
			return string(werk.CallFrom(ctx).Lookups["row"]), nil
		})
		f := setup(t, sendsOnce("a"), waived(withLookup(write, test.expect, func() werk.Result { return werk.Result{Value: []byte(test.value)} })))
		if run := f.run(werk.Completed); test.want == "" {
			contains(t, f.ends(run, werk.CallRefused), `the lookup "row"`)
		} else {
			equal(t, f.ends(run, werk.CallDone), test.want)
		}
	}

	t.Run("a part of a result is an error", func(t *testing.T) {
		f := setup(t, sendsOnce("a"), withLookup(new(effects).send(), werk.ExpectOne, func() werk.Result { return werk.Result{Value: []byte(`[1]`), Partial: true} }))
		contains(t, f.ends(f.run(werk.Completed), werk.CallFailed), "only a part")
	})
}

func TestAnApprovalIsVoidOnceTheActionChanges(t *testing.T) {
	address := "old@example.com"
	for name, change := range map[string]func(*werk.Agent){
		"lookup":  func(*werk.Agent) { address = "new@example.com" },
		"version": func(a *werk.Agent) { a.Tools = []werk.Tool{a.Tools[0]}; a.Tools[0].Version = "2" },
	} {
		t.Run(name, func(t *testing.T) {
			var sent effects
			f := setup(t, sendsOnce("a"), withLookup(sent.send(), werk.ExpectOne, func() werk.Result { return werk.Result{Text: address} }))
			run := f.run(werk.Waiting)
			f.edit(change)
			contains(t, f.ends(f.approve(run, werk.Completed), werk.CallRefused), "approval is void")
			equal(t, sent.String(), "")
		})
	}
}

func TestOnce(t *testing.T) {
	t.Run("of two approved threads, one acts, and a third is not even asked", func(t *testing.T) {
		var sent effects
		f := setup(t, sendsOnce("a"), once(sent.send()))
		first, other := f.run(werk.Waiting), f.run(werk.Waiting)
		f.ends(f.approve(first, werk.Completed), werk.CallDone)
		f.ends(f.approve(other, werk.Completed), werk.CallRefused)
		contains(t, f.ends(f.run(werk.Completed), werk.CallRefused), "already carried out")
		equal(t, sent.String(), "a")
	})

	t.Run("racing threads", func(t *testing.T) {
		var sent effects
		f := setup(t, sendsOnce("a"), waived(once(sent.send())))
		var group sync.WaitGroup
		for range 16 {
			run := f.start(werk.Task{})
			group.Go(func() { _, _ = f.Advance(t.Context(), run.ID) })
		}
		group.Wait()
		equal(t, sent.String(), "a")
	})

	t.Run("twice in one reply", func(t *testing.T) {
		f := setup(t, werktest.Script(together(call("send", `{"key":"a"}`), call("send", `{"key":"a"}`))), once(new(effects).send()))
		equal(t, len(f.run(werk.Waiting).Pending), 1)
	})

	bubble(t, "certain failure and time release the key", func(t *testing.T) {
		failure := errors.New("mailbox full")
		send := waived(new(effects).send(func(context.Context) error { return failure }))
		send.Describe = func(context.Context, *werk.Call) (werk.Action, error) {
			return werk.Action{Once: werk.Once{Key: "k", Within: time.Hour}}, nil
		}
		f := setup(t, sendsOnce("a"), send)
		f.ends(f.run(werk.Completed), werk.CallFailed)
		failure = nil
		f.ends(f.run(werk.Completed), werk.CallDone)
		f.ends(f.run(werk.Completed), werk.CallRefused)
		time.Sleep(time.Hour)
		f.ends(f.run(werk.Completed), werk.CallDone)
	})
}

func TestALockKeepsASlotFromBeingBookedTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var booked effects
		book := tool("send", werk.Write, func(_ context.Context, key string) (string, error) {
			time.Sleep(time.Second)
			booked.add(key)
			return "booked", nil
		})
		book = waived(withLookup(book, werk.ExpectNone, func() werk.Result { return werk.Result{Text: booked.String()} }))
		book.Describe = func(context.Context, *werk.Call) (werk.Action, error) { return werk.Action{Lock: "calendar"}, nil }
		f := setup(t, sendsOnce("a"), book)
		var group sync.WaitGroup
		for range 5 {
			run := f.start(werk.Task{})
			group.Go(func() { _, _ = werk.NewRunner(f.config).Advance(t.Context(), run.ID) })
		}
		group.Wait()
		equal(t, booked.String(), "a")
	})
}

func TestDryRun(t *testing.T) {
	var sent effects
	m := werktest.Script(together(call("echo", `{}`), call("to_clerk", `{}`)), say("Done."), call("send", `{"key":"b"}`), say("Done."))
	f := setup(t, m, echo(), delegate("clerk"), waived(once(sent.send())))
	f.others = []*werk.Agent{{Name: "clerk", Model: sendsOnce("a"), Tools: []werk.Tool{waived(sent.send())}}}
	run := f.do(werk.Task{DryRun: true}, werk.Completed)
	f.do(werk.Task{Thread: run.Thread}, werk.Completed)
	equal(t, sent.String(), "")
	contains(t, m.Prompts()[0].System, "This is a dry run")
	contains(t, m.Results()[2].Text, "Dry run: nothing was done", "Send b")

	f.do(werk.Task{Tool: "send", Input: []byte(`{"key":"b"}`)}, werk.Completed) // the dry run claimed no key
	actual := f.do(werk.Task{Tool: "echo"}, werk.Completed)
	is(t, second(f.Start(t.Context(), werk.Task{Message: "Go.", User: ann, Thread: actual.Thread, DryRun: true})), werk.ErrInvalid)
}

func TestOffMeansGone(t *testing.T) {
	for _, approved := range []bool{true, false} {
		var sent effects
		m := sendsOnce("a")
		f := setup(t, m, sent.send(), echo())
		run := f.run(werk.Waiting)
		f.edit(func(a *werk.Agent) { a.Tools = []werk.Tool{echo()} })
		if approved {
			f.decide(run.Pending[0], werk.Decision{Verdict: werk.Approve})
		}
		run = f.resume(run, werk.Completed)
		contains(t, f.ends(run, werk.CallRefused), "switched off", "Available: echo")
		equal(t, fmt.Sprint(len(run.Pending), sent.String(), m.Prompts()[1].Tools[0].Name, len(m.Prompts()[1].Tools)), "0echo2")
	}
}

func TestInternalAndBoundArguments(t *testing.T) {
	hidden := echo()
	hidden.Internal = true
	bound := werk.Tool{Definition: werk.Definition{Name: "bound", InputSchema: []byte(`{"type":"object"}`)}, Effect: werk.Read,
		Bind: func(_ context.Context, c *werk.Call) (map[string]any, error) {
			return map[string]any{"team": c.User.Teams}, nil
		},
		Run: func(_ context.Context, c *werk.Call) (werk.Result, error) { return werk.Result{Value: c.Input}, nil }}
	f := setup(t, nil, hidden, bound)
	f.do(werk.Task{Tool: "echo"}, werk.Failed)
	equal(t, f.do(werk.Task{Tool: "bound", Input: []byte(`{"team":"x","TEAM":"y","n":1.10}`)}, werk.Completed).Text, `{"n":1.10,"team":["accounting"]}`)
}

func TestSecretsStayOut(t *testing.T) {
	const secret = `p@ss"w/rd&1`
	leak := werk.NewTool("leak", "", werk.Write, func(_ context.Context, in keyInput) (map[string]string, error) {
		if in.Key == "fail" {
			return nil, errors.New("GET /?token=" + url.QueryEscape(secret))
		}
		return map[string]string{"token": secret}, nil
	})
	leak.Describe = func(context.Context, *werk.Call) (werk.Action, error) { return werk.Action{Body: secret}, nil }
	m := werktest.Script(together(call("leak", `{}`), call("leak", `{"key":"fail"}`)), say("Done."))
	f := setup(t, m, leak)
	f.edit(func(a *werk.Agent) { a.Secrets = []string{secret} })
	run := f.approve(f.do(werk.Task{Message: "Use " + secret}, werk.Waiting), werk.Completed)
	everything, _ := json.Marshal([]any{f.events(run, ""), m.Prompts()})
	if strings.Contains(string(everything), "p@ss") || strings.Contains(string(everything), "p%40ss") {
		t.Fatalf("the secret got out: %s", everything)
	}
	equal(t, m.Results()[0].Text, `{"token":"[secret]"}`)
}

func TestQuestions(t *testing.T) {
	asks := func(question werk.Question) werk.Tool {
		return tool("ask", werk.Read, func(ctx context.Context, _ string) (string, error) {
			if answers := werk.CallFrom(ctx).Answers(); len(answers) > 0 {
				return answers[0].Decision.Text + string(answers[0].Decision.Value), nil
			}
			return "", werk.Ask(question)
		})
	}
	form := []byte(`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`)
	for _, test := range []struct {
		question           werk.Question
		wrong, right, want string
	}{
		{werk.Question{}, " ", "Meyer AG", "Meyer AG"},
		{werk.Question{Choices: []string{"Meyer AG", "Meyer KG"}}, "3", "2", "Meyer KG"},
		{werk.Question{Choices: []string{"10", "20"}}, "2", "20", "20"},
		{werk.Question{Form: form}, `{"n":"x"}`, `{"n": 9007199254740993}`, `{"n":9007199254740993}`},
	} {
		f := setup(t, nil, asks(test.question))
		run := f.do(werk.Task{Tool: "ask"}, werk.Waiting)
		is(t, second(f.Decide(t.Context(), run.Pending[0].ID, werk.Decision{Verdict: werk.Answer, By: ann, Text: test.wrong})), werk.ErrInvalid)
		f.decide(run.Pending[0], werk.Decision{Verdict: werk.Answer, Text: test.right})
		equal(t, f.resume(run, werk.Completed).Text, test.want)
	}
}
