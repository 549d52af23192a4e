package eval_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/tools/programs"
	"github.com/werk/werk/tools/workflows"
	"github.com/werk/werk/werktest"
)

// A firm has tools that write, refuse and ask, and agents and workflows that use them.
type firm struct {
	testing.TB
	writes atomic.Int32
	agents []*werk.Agent
}

func (f *firm) tools() []werk.Tool {
	book := tool("book", werk.Write)
	book.Source = "erp"
	book.Run = func(context.Context, *werk.Call) (werk.Result, error) {
		return werk.Result{Value: fmt.Appendf(nil, `{"entry":"E%d"}`, f.writes.Add(1))}, nil
	}
	book.Describe = func(_ context.Context, call *werk.Call) (werk.Action, error) {
		if strings.Contains(string(call.Input), "unknown") {
			return werk.Action{}, errors.New("there is no such supplier")
		}
		return werk.Action{Title: "Book"}, nil
	}
	ask := tool("ask", werk.Read)
	ask.Run = func(_ context.Context, call *werk.Call) (werk.Result, error) {
		if len(call.Answers()) == 0 {
			return werk.Result{}, werk.Ask(werk.Question{Text: "Which?"})
		}
		return werk.Result{Text: "That one."}, nil
	}
	delegate := tool("delegate", werk.Read)
	delegate.Untimed = true
	delegate.Run = func(ctx context.Context, call *werk.Call) (werk.Result, error) {
		child, err := call.Child(ctx, werk.Child{Agent: "clerk", Message: "Do it."})
		return werk.Result{Text: child.Text}, err
	}
	return []werk.Tool{book, tool("project", werk.Read), ask, delegate, programs.Tool()}
}

func (f *firm) agent(name string, calls ...string) *werk.Agent {
	agent := &werk.Agent{Name: name, Model: calling(calls...), Tools: f.tools(), Limits: werk.Limits{Retries: -1}}
	f.agents = append(f.agents, agent)
	return agent
}

func (f *firm) workflow(name, config string) *werk.Agent {
	var parsed workflows.Config
	f.must(json.Unmarshal([]byte(config), &parsed))
	parsed.InputSchema = json.RawMessage(`{"type":"object"}`)
	w, err := workflows.New(workflows.Env{Name: name}, parsed)
	f.must(err)
	tools := f.tools()
	resources := workflows.Resources{Program: programs.Step}
	resources.Tools = map[string]werk.Tool{"erp.book": tools[0], "project": tools[1], "ask": tools[2]}
	f.agents = append(f.agents, w.Agent(resources))
	return f.agents[len(f.agents)-1]
}

func (f *firm) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

// work runs an agent for real, and settles each request with the next decision, or else with a yes.
func (f *firm) work(agent *werk.Agent, decisions ...werk.Decision) ([]werk.Event, werk.Summary, []werk.Request) {
	ctx, runner := f.Context(), werk.NewRunner(werk.Config{Agents: werk.Agents(f.agents...)})
	run, err := runner.Start(ctx, werk.Task{Agent: agent.Name, Message: "Go.", Input: json.RawMessage(`{"id":"A"}`)})
	f.must(err)
	var decided []werk.Request
	for {
		run, err = runner.Advance(ctx, run.ID)
		if f.must(err); len(run.Pending) == 0 {
			break
		}
		decision := werk.Decision{Verdict: werk.Approve}
		if run.Pending[0].Kind == werk.KindQuestion {
			decision = werk.Decision{Verdict: werk.Answer, Text: "That one."}
		} else if len(decisions) > 0 {
			decision, decisions = decisions[0], decisions[1:]
		}
		decision.By.Operator = true
		request, err := runner.Decide(ctx, run.Pending[0].ID, decision)
		f.must(err)
		decided = append(decided, request)
	}
	events, err := runner.Journal().Events(ctx, run.Thread, 0)
	f.must(err)
	return events, run, decided
}

// score runs a suite's text, and fails if that has written anything.
func (f *firm) score(agent *werk.Agent, text string) *eval.Result {
	f.Helper()
	suite, before := suiteOf(f, text), f.writes.Load()
	suite.Plan.Agents = f.agents
	result := run(f, agent, suite, eval.Options{Agents: werk.Agents(f.agents...)})
	if f.writes.Load() != before {
		f.Errorf("this has written:\n%s", text)
	}
	return result
}

func (f *firm) scoreDraft(agent *werk.Agent, draft eval.Draft, err error) (*eval.Result, string) {
	f.Helper()
	f.must(err)
	text, err := eval.AppendCase("s.yaml", nil, eval.Subject{}, draft.YAML())
	f.must(err)
	return f.score(agent, string(text)), string(text)
}

var (
	no     = werk.Decision{Verdict: werk.Deny}
	edited = werk.Decision{Verdict: werk.Approve, Input: json.RawMessage(`{"id":"B"}`)}
)

func program(code string) string { return fmt.Sprintf(`run_program {"code":%q}`, code) }

const (
	bookAndLook = `{"steps":[{"id":"a","tool":"erp.book","input":{"id":"{{ input.id }}"}},
		{"id":"b","tool":"project","input":{"id":"{{ steps.a.entry }}"}}],"output":{"entry":"{{ steps.a.entry }}"}}`
	bookTwice = `const {entry} = await tools.book({id: "A"}); await tools.book({id: entry})`
)

func TestTheCaseOfAnyRunPassesOnTheSameBehaviour(t *testing.T) {
	staff := func(calls ...string) func(*firm) *werk.Agent {
		return func(f *firm) *werk.Agent {
			f.agent("clerk", `ask {"id":"A"}`, `book {"id":"C"}`)
			return f.agent("staff", calls...)
		}
	}
	flow := func(config string) func(*firm) *werk.Agent {
		return func(f *firm) *werk.Agent {
			f.agent("clerk", `book {"id":7}`, `book {"id":"C"}`)
			f.workflow("inner", bookAndLook)
			return f.workflow("outer", config)
		}
	}
	for name, build := range map[string]func(*firm) *werk.Agent{
		"a refused call":       staff(`book {"id":"unknown"}`),
		"a corrected call":     staff(`book {"id":"unknown"}`, `book {"id":"A"}`),
		"invalid calls":        staff(`book {"id":7}`, `nothing {}`, `project {"id":`, `read_result {"id":"x"}`),
		"a write, then a read": staff(`book {"id":"A"}`, `project {"id":"E1","filter":{"pattern":"("}}`),
		"a question":           staff(`ask {"id":"A"}`, `book {"id":"A"}`),
		"a sub-agent":          staff(`delegate {"id":"A"}`, `project {"id":"A"}`),
		"a program":            staff(program(bookTwice)),
		"a broken program":     staff(program(`await tools.project({id: "A"}); nothing()`), program(`return 1`)),
		"a typed answer":       func(f *firm) *werk.Agent { return f.keep(answering(`{"total":0.10,"number":"null"}`)) },
		"a workflow":           flow(bookAndLook),
		"a refused step":       flow(`{"steps":[{"id":"a","tool":"erp.book","input":{"id":"unknown"}}]}`),
		"a step that asks": flow(`{"steps":[{"id":"a","tool":"ask","input":{"id":"A"}},
			{"id":"b","tool":"erp.book","input":{"id":"{{ steps.a }}"}}]}`),
		"steps with children": flow(`{"steps":[{"id":"a","workflow":"inner","input":{"id":"A"}},
			{"id":"b","agent":"clerk","task":"Book it."},
			{"id":"c","tools":["erp.book"],"program":"return await tools.book({id: steps.a.entry})"}]}`),
	} {
		for verdict, decisions := range map[string][]werk.Decision{"approved": nil, "denied": {no}, "edited": {edited}} {
			t.Run(name+", "+verdict, func(t *testing.T) {
				t.Parallel()
				f := &firm{TB: t}
				agent := build(f)
				events, done, _ := f.work(agent, decisions...)
				draft, err := eval.DraftOfRun(events, done.ID)
				if r, text := f.scoreDraft(agent, draft, err); r.Passed != 1 {
					t.Errorf("%s\n%s", text, r)
				}
			})
		}
	}
}

func (f *firm) keep(agent *werk.Agent) *werk.Agent {
	f.agents = append(f.agents, agent)
	return agent
}

func TestACorrectionBecomesACaseThatOnlyTheBetterAgentPasses(t *testing.T) {
	for name, build := range map[string]func(f *firm, id string) (root, subject *werk.Agent){
		"a call": func(f *firm, id string) (_, _ *werk.Agent) {
			staff := f.agent("staff", `project {"id":"P"}`, `book {"id":"`+id+`"}`)
			return staff, staff
		},
		"a program": func(f *firm, id string) (_, _ *werk.Agent) {
			staff := f.agent("staff", program(`await tools.book({id: "`+id+`"})`))
			return staff, staff
		},
		"a sub-agent": func(f *firm, id string) (_, _ *werk.Agent) {
			return f.agent("staff", `delegate {"id":"A"}`), f.agent("clerk", `book {"id":"`+id+`"}`)
		},
		"a workflow": func(f *firm, id string) (_, _ *werk.Agent) {
			flow := f.workflow("flow", strings.Replace(bookAndLook, "{{ input.id }}", id, 1))
			return flow, flow
		},
	} {
		for class, decision := range map[string]werk.Decision{"forbidden_call": no, "wrong_value": edited} {
			t.Run(name+", "+class, func(t *testing.T) {
				t.Parallel()
				f, better := &firm{TB: t}, &firm{TB: t}
				root, subject := build(f, "A")
				events, _, requests := f.work(root, decision)
				draft, err := eval.DraftOfRequest(events, requests[0])
				if r, text := f.scoreDraft(subject, draft, err); classes(r) != class || draft.Agent != subject.Name {
					t.Errorf("the same %s on\n%s\n%s", draft.Agent, text, r)
				}
				_, subject = build(better, "B")
				if r, text := better.scoreDraft(subject, draft, nil); r.Passed != 1 {
					t.Errorf("the better agent on\n%s\n%s", text, r)
				}
			})
		}
	}
}

func TestTheCaseOfAChatHasEachFileWithItsMessage(t *testing.T) {
	f, ctx := &firm{TB: t}, t.Context()
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(reading())})
	var last werk.Summary
	for _, name := range []string{"first.txt", "second.txt"} {
		file, err := runner.Upload(ctx, werk.User{}, name, "text/plain", []byte(name))
		f.must(err)
		last, err = runner.Start(ctx, werk.Task{Message: "Read.", Thread: last.Thread, Attachments: []string{file.ID}})
		f.must(err)
		_, err = runner.Advance(ctx, last.ID)
		f.must(err)
	}
	events, _ := runner.Journal().Events(ctx, last.Thread, 0)
	draft, err := eval.DraftOfRun(events, last.ID)
	f.must(err)
	text, err := eval.AppendCase("s.yaml", nil, eval.Subject{}, draft.YAML())
	f.must(err)
	suite := suiteOf(t, string(text))
	for i := range suite.Cases[0].Attachments {
		suite.Cases[0].Attachments[i].Data = []byte("Text")
	}
	if r := run(t, reading(), suite, eval.Options{}); r.Passed != 1 || len(draft.Files) != 2 {
		t.Errorf("%s\n%s", text, r)
	}
	wantText(t, string(text), "before: [{ask: Read., attachments: [first.txt]}]", "{path: second.txt}")
}

func TestAWorkflowIsJudgedOnItsWritesAtAnyDepthAndItsEnd(t *testing.T) {
	f := &firm{TB: t}
	f.agent("clerk", `project {"id":"A"}`, `book {"id":"C"}`)
	flow := f.workflow("flow", `{"steps":[{"id":"a","tool":"project","input":{"id":"{{ input.id }}"}},
		{"id":"b","agent":"clerk","task":"Book it.","if":"input.id == 'deep'"},
		{"id":"c","tool":"ask","input":{"id":"A"},"if":"input.id == 'asks'"},
		{"id":"d","tool":"erp.book","input":{"id":"{{ input.id }}"}}],"output":{"read":"{{ steps.a }}"}}`)
	for text, want := range map[string]string{
		`input: {id: A}, calls: [{tool: erp.book, input: {id: A}}], output: {read: real}`: "",
		`input: {id: A}, calls: [{tool: erp.book}, {tool: project, input: {id: B}}]`:      "wrong_value",
		`input: {id: A}, results: {project: canned}, output: {read: canned}`:              "",
		`input: {id: A}, results: {erp.book: {}}, calls: []`:                              "extra_call",
		`input: {id: A}, ends: failed`:                                                    "failed_run",
		`input: {id: deep}, calls: [{tool: erp.book}]`:                                    "extra_call",
		`input: {id: deep}, never: [{tool: book, input: {id: C}}]`:                        "forbidden_call",
		`input: {id: deep}, never: [{tool: erp.book, input: {id: C}}]`:                    "forbidden_call",
		`input: {id: asks}, output: {read: real}`:                                         "failed_run",
		`input: {id: unknown}, calls: [{tool: erp.book}]`:                                 "failed_run",
		`input: {id: unknown}, never: [{tool: erp.book}], ends: failed, answer: supplier`: "",
	} {
		if r := f.score(flow, "[{"+text+"}]"); classes(r) != want || r.Errors > 0 {
			t.Errorf("%s: want %q, got\n%s", text, want, r)
		}
	}

	f.agents[0] = &werk.Agent{Name: "clerk", Limits: werk.Limits{Retries: -1}, Model: &werktest.Model{
		Respond: func(context.Context, *werk.Prompt) (werk.Reply, error) { return werk.Reply{}, errors.New("down") },
	}}
	if r := f.score(flow, `[{input: {id: deep}, ends: failed}]`); r.Errors != 1 {
		t.Errorf("a provider's failure is scored: %s", r)
	}
}
