package subagents_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/tools/askuser"
	"github.com/werk/werk/tools/subagents"
	"github.com/werk/werk/werktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func delegate(agent, task string) werk.Reply {
	return werktest.Call("delegate", fmt.Sprintf(`{"agent":%q,"task":%q}`, agent, task))
}

func to(names ...string) []werk.Tool {
	agents := make([]subagents.Agent, len(names))
	for i, name := range names {
		agents[i].Name = name
	}
	return []werk.Tool{subagents.Tool(agents...)}
}

// relay makes the calls, and then answers with their results.
func relay(calls ...werk.Reply) *werktest.Model {
	return &werktest.Model{Respond: func(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
		if len(p.Messages) == 1 {
			return werktest.Together(calls...), nil
		}
		var results []string
		for _, block := range p.Messages[len(p.Messages)-1].Blocks {
			results = append(results, block.Text)
		}
		return werktest.Say(strings.Join(results, " | ")), nil
	}}
}

// A team is agents on one journal. Each move takes a new Runner, as after a restart.
type team struct {
	t       *testing.T
	agents  []*werk.Agent
	journal werk.Journal
	root    werk.Summary
}

func newTeam(t *testing.T, agents ...*werk.Agent) *team {
	return &team{t: t, agents: agents, journal: werk.NewMemoryJournal()}
}

func (tm *team) runner() *werk.Runner {
	return werk.NewRunner(werk.Config{Agents: werk.Agents(tm.agents...), Journal: tm.journal})
}

func (tm *team) start(task werk.Task) werk.Summary {
	task.Agent, task.Message = tm.agents[0].Name, "The user's own words."
	tm.root = must(tm.runner().Start(tm.t.Context(), task))
	return tm.advance()
}

func (tm *team) advance() werk.Summary { return must(tm.runner().Advance(tm.t.Context(), tm.root.ID)) }

func (tm *team) decide(request werk.Request, decision werk.Decision) werk.Summary {
	must(tm.runner().Decide(tm.t.Context(), request.ID, decision))
	return tm.advance()
}

func (tm *team) runs() []werk.Run {
	return must(tm.journal.Runs(tm.t.Context(), werk.RunFilter{Root: tm.root.ID}))
}

func want(t *testing.T, got werk.Summary, status werk.Status, parts ...string) {
	t.Helper()
	if got.Status != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got.Text, part) }) {
		t.Fatalf("got %s %q, want %s with %q", got.Status, got.Text, status, parts)
	}
}

type record struct {
	ID json.Number `json:"id"`
}

func deleteTool(deleted func(record)) werk.Tool {
	return werk.NewTool("delete_record", "Deletes a record.", werk.Write, func(_ context.Context, r record) (string, error) {
		deleted(r)
		return "deleted " + r.ID.String(), nil
	})
}

// chain is lead > manager > clerk, who wants to delete a record.
func chain(deleted func(record)) []*werk.Agent {
	return []*werk.Agent{
		{Name: "lead", Model: relay(delegate("manager", "Tidy up.")), Tools: to("manager")},
		{Name: "manager", Model: relay(delegate("clerk", "Delete it.")), Tools: to("clerk")},
		{Name: "clerk", Model: relay(werktest.Call("delete_record", `{"id":9007199254740993}`)), Tools: []werk.Tool{deleteTool(deleted)}},
	}
}

func TestDefinition(t *testing.T) {
	lint.Test(t, subagents.Tool(subagents.Agent{Name: "researcher", Description: "Reads the web."}, subagents.Agent{Name: "analyst"}))
}

func TestOnlyTheAnswerAndItsSourcesReturn(t *testing.T) {
	search := werk.NewTool("search", "Searches.", werk.Read, func(context.Context, struct{}) (werk.Result, error) {
		return werk.Result{Sources: []werk.Source{{Title: "Unused", Text: "a long passage"}, {Title: "Handbook", Location: "page 3", Text: "a long passage"}}}, nil
	})
	childModel := werktest.Script(werktest.Call("search", `{}`), werktest.Say("Thirty days [2]."))
	leadModel := werktest.Script(delegate("researcher", "How much leave?"), werktest.Say("You get thirty days [2]."))
	researcher := &werk.Agent{Name: "researcher", Model: childModel, Instructions: "Research.", Tools: []werk.Tool{search}}
	lead := werk.Agent{Model: leadModel, Tools: []werk.Tool{subagents.Tool(subagents.Agent{Use: researcher})}}
	got := must(lead.Run(t.Context(), "The user's own words."))

	if len(got.Sources) != 1 || got.Sources[0].Text != "a long passage" || got.Sources[0].Location != "page 3" {
		t.Errorf("the citation leads to %+v", got.Sources)
	}
	if result := leadModel.Results()[0].Text; !strings.Contains(result, "[2] Handbook, page 3") || strings.Contains(result, "passage") || strings.Contains(result, "Unused") {
		t.Errorf("the lead read %q", result)
	}
	first := fmt.Sprint(childModel.Prompts()[0].Messages, childModel.Prompts()[0].Tools[1].Name)
	if strings.Contains(first, "own words") || !strings.Contains(first, "How much leave?") || !strings.HasSuffix(first, "search") {
		t.Errorf("the child began with %s", first)
	}
}

func TestOnlyListedAgents(t *testing.T) {
	tm := newTeam(t, &werk.Agent{Name: "lead", Model: relay(delegate("admin", "Do it.")), Tools: to("clerk")}, &werk.Agent{Name: "admin", Model: relay()})
	if want(t, tm.start(werk.Task{}), werk.Completed, "clerk"); len(tm.runs()) != 1 {
		t.Error("an agent that is not listed ran")
	}
}

func TestChildrenRunSideBySide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		got := must(fanOut(8, time.Second).Run(t.Context(), "Go."))
		if want(t, got, werk.Completed, "part 0 | part 1 | part 2"); time.Since(began) != time.Second {
			t.Errorf("eight children of one second each took %s", time.Since(began))
		}
	})
}

// fanOut delegates to n children, whose model takes a while to repeat its task.
func fanOut(n int, latency time.Duration) *werk.Agent {
	worker := &werk.Agent{Name: "worker", Model: &werktest.Model{Respond: func(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
		time.Sleep(latency)
		text := fmt.Sprint(p.Messages[0].Blocks)
		return werktest.Say(text[strings.Index(text, "part "):][:6]), nil
	}}}
	calls := make([]werk.Reply, n)
	for i := range calls {
		calls[i] = delegate("worker", fmt.Sprint("part ", i))
	}
	return &werk.Agent{Model: relay(calls...), Tools: []werk.Tool{subagents.Tool(subagents.Agent{Use: worker})}}
}

func TestNeverAnAncestor(t *testing.T) {
	tm := newTeam(t,
		&werk.Agent{Name: "a", Model: relay(delegate("b", "You do it.")), Tools: to("b")},
		&werk.Agent{Name: "b", Model: relay(delegate("a", "No, you.")), Tools: to("a")})
	want(t, tm.start(werk.Task{}), werk.Completed, "a is already working on this task (a > b)")
}

// tree is agents of which each starts so many of the next.
func tree(width int) []*werk.Agent {
	agents := make([]*werk.Agent, 6)
	for i := range agents {
		next := fmt.Sprint("level", i+1)
		agents[i] = &werk.Agent{Name: fmt.Sprint("level", i), Model: relay(slices.Repeat([]werk.Reply{delegate(next, "Split it.")}, width)...), Tools: to(next)}
	}
	return agents
}

func TestDepth(t *testing.T) {
	tm := newTeam(t, tree(1)...)
	if want(t, tm.start(werk.Task{}), werk.Completed, "only 3 levels"); len(tm.runs()) != 4 {
		t.Errorf("%d runs", len(tm.runs()))
	}
}

func TestATreeInWhichEachChildStartsThreeEndsAtTheCap(t *testing.T) {
	tm := newTeam(t, tree(3)...)
	if want(t, tm.start(werk.Task{}), werk.Completed, "already started 20 child runs"); len(tm.runs()) != 21 {
		t.Errorf("%d runs", len(tm.runs()))
	}
}

func TestTheTreeSharesOneBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agents := tree(3)
		for _, agent := range agents {
			model := agent.Model.(*werktest.Model)
			respond := model.Respond
			model.ModelInfo.Price = &werk.Price{Input: 1, Output: 100}
			model.Respond = func(ctx context.Context, p *werk.Prompt) (werk.Reply, error) {
				time.Sleep(time.Second) // so that the children's requests overlap
				reply, err := respond(ctx, p)
				reply.Usage = werk.Usage{OutputTokens: min(p.MaxTokens, 2000)}
				return reply, err
			}
		}
		agents[0].Limits.CostUSD = 1
		got := newTeam(t, agents...).start(werk.Task{})
		if got.Usage.CostUSD > 1 || got.Usage.CostUSD < 0.5 || got.Status != werk.Limit || got.Limit != "cost" {
			t.Errorf("got %s (%s) after $%.2f of $1", got.Status, got.Limit, got.Usage.CostUSD)
		}
	})
}

func TestTheTreeSharesOneTimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := &werktest.Model{Respond: func(ctx context.Context, _ *werk.Prompt) (werk.Reply, error) {
			<-ctx.Done()
			return werk.Reply{}, ctx.Err()
		}}
		agents := tree(2)
		agents[0].Limits.Time, agents[2].Model = time.Minute, slow
		tm, began := newTeam(t, agents...), time.Now()
		want(t, tm.start(werk.Task{}), werk.Limit, "time limit of 1m")
		if time.Since(began) != time.Minute || slices.ContainsFunc(tm.runs(), func(r werk.Run) bool { return !r.Status.Ended() }) {
			t.Errorf("after %s the runs are %+v", time.Since(began), tm.runs())
		}
	})
}

func TestNothingStartsAfterACancel(t *testing.T) {
	for requests := int32(1); requests <= 20; requests++ {
		agents := tree(3)
		tm := newTeam(t, agents...)
		runner := tm.runner()
		var seen atomic.Int32
		var cancelling sync.WaitGroup
		for _, agent := range agents {
			model := agent.Model.(*werktest.Model)
			respond := model.Respond
			model.Respond = func(ctx context.Context, p *werk.Prompt) (werk.Reply, error) {
				if seen.Add(1) == requests {
					cancelling.Go(func() { must(runner.Cancel(t.Context(), tm.root.ID, werk.User{})) })
					<-ctx.Done()
				}
				return respond(ctx, p) // a reply that arrives all the same
			}
		}
		tm.root = must(runner.Start(t.Context(), werk.Task{Agent: "level0", Message: "Go."}))
		want(t, must(runner.Advance(t.Context(), tm.root.ID)), werk.Cancelled)
		cancelling.Wait()

		cancelled, open := false, 0
		for _, e := range must(tm.journal.Events(t.Context(), tm.root.Thread, 0)) {
			cancelled = cancelled || e.Type == werk.EventCancelRequested
			if cancelled && (e.Type == werk.EventRunStarted || e.Type == werk.EventCallStarted) {
				t.Errorf("%s after a cancel at request %d", e.Type, requests)
			}
			if e.Reply != nil && e.Reply.Stop == werk.StopCalls {
				open += len(e.Reply.Blocks)
			}
			open += map[werk.EventType]int{werk.EventRunStarted: 1, werk.EventRunEnded: -1, werk.EventCallEnded: -1}[e.Type]
		}
		if open != 0 {
			t.Errorf("%d runs or calls are open after a cancel at request %d", open, requests)
		}
	}
}

func TestAnApprovalTwoLevelsDown(t *testing.T) {
	for verdict, result := range map[werk.Verdict]string{werk.Approve: "deleted 9007199254740993", werk.Deny: "Denied"} {
		deletions := 0
		tm := newTeam(t, chain(func(record) { deletions++ })...)
		waiting := tm.start(werk.Task{})
		want(t, waiting, werk.Waiting)
		request := waiting.Pending[0]
		if got := fmt.Sprintf("%s %s %s %s", request.Path, request.Tool, request.Input, request.Message); got != `[lead manager clerk] delete_record {"id":9007199254740993} The user's own words.` {
			t.Errorf("the person sees %s", got)
		}
		if want(t, tm.advance(), werk.Waiting); deletions != 0 {
			t.Fatal("it ran without a yes")
		}
		want(t, tm.decide(request, werk.Decision{Verdict: verdict}), werk.Completed, result)
		if _, err := tm.runner().Decide(t.Context(), request.ID, werk.Decision{Verdict: werk.Approve}); !errors.Is(err, werk.ErrDecided) || (deletions == 1) != (verdict == werk.Approve) {
			t.Errorf("%s: %d deletions, and a second decision gave %v", verdict, deletions, err)
		}
	}
}

func TestAnApprovalBelowAnAgentThatTheRunnerDoesNotKnowCanBeEdited(t *testing.T) {
	agents := chain(func(record) {})
	agents[0].Model, agents[0].Tools = relay(delegate("clerk", "Delete it.")), []werk.Tool{subagents.Tool(subagents.Agent{Use: agents[2]})}
	tm := newTeam(t, agents[0])
	want(t, tm.decide(tm.start(werk.Task{}).Pending[0], werk.Decision{Verdict: werk.Approve, Input: []byte(`{"id":7}`)}), werk.Completed, "deleted 7")
}

func TestAQuestionTwoLevelsDown(t *testing.T) {
	agents := chain(nil)
	agents[2].Model, agents[2].Tools = relay(werktest.Call("ask_user", `{"question":"Which record?"}`)), []werk.Tool{askuser.Tool(askuser.Config{})}
	tm := newTeam(t, agents...)
	request := tm.start(werk.Task{}).Pending[0]
	if request.Question.Text != "Which record?" || len(request.Path) != 3 {
		t.Errorf("the person sees %+v", request)
	}
	want(t, tm.decide(request, werk.Decision{Verdict: werk.Answer, Text: "The old one"}), werk.Completed, "The old one")
}

func TestSiblingsWaitAndGoOnIndependently(t *testing.T) {
	var deletions atomic.Int32
	agents := chain(func(record) { deletions.Add(1) })
	agents[0].Model = relay(delegate("manager", "One."), delegate("manager", "Two."))
	tm := newTeam(t, agents...)
	pending := tm.start(werk.Task{}).Pending
	if want(t, tm.decide(pending[1], werk.Decision{Verdict: werk.Approve}), werk.Waiting); len(pending) != 2 || deletions.Load() != 1 {
		t.Fatalf("%d requests, %d deletions", len(pending), deletions.Load())
	}
	want(t, tm.decide(pending[0], werk.Decision{Verdict: werk.Deny}), werk.Completed, "deleted", "Denied")
}

func TestADeadlineBelowWakesTheRoot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agents := chain(func(record) { t.Error("it ran") })
		agents[2].Tools[0].Approval.Timeout = time.Hour
		tm := newTeam(t, agents...)
		tm.start(werk.Task{})
		time.Sleep(time.Hour + time.Second)
		if due := must(tm.journal.Runs(t.Context(), werk.RunFilter{Due: true})); len(due) != 1 {
			t.Errorf("%d runs are due", len(due))
		}
		want(t, tm.advance(), werk.Completed, "nobody approved in time")
	})
}

func TestSwitchingOffAnywhereOnThePathVoidsAPendingApproval(t *testing.T) {
	for level := range 3 {
		tm := newTeam(t, chain(func(record) { t.Errorf("it ran with level %d switched off", level) })...)
		request := tm.start(werk.Task{}).Pending[0]
		off := *tm.agents[level]
		off.Tools, tm.agents[level] = nil, &off
		want(t, tm.decide(request, werk.Decision{Verdict: werk.Approve}), werk.Completed, "switched off")
	}
}

func TestACancelWithdrawsARequestBelow(t *testing.T) {
	tm := newTeam(t, chain(func(record) { t.Error("it ran") })...)
	request := tm.start(werk.Task{}).Pending[0]
	want(t, must(tm.runner().Cancel(t.Context(), tm.root.ID, werk.User{})), werk.Cancelled)
	if _, err := tm.runner().Decide(t.Context(), request.ID, werk.Decision{Verdict: werk.Approve}); !errors.Is(err, werk.ErrDecided) {
		t.Errorf("a late approval gave %v", err)
	}
}

func TestADryRunReachesEveryLevel(t *testing.T) {
	agents := chain(func(record) { t.Error("it ran") })
	agents[2].Tools[0].Approval.Waived = true
	want(t, newTeam(t, agents...).start(werk.Task{DryRun: true}), werk.Completed, "Dry run")
}

func TestAChildThatFailsReportsItsWrites(t *testing.T) {
	agents := chain(func(record) {})
	agents[2].Tools[0].Approval.Waived = true
	agents[1].Limits.Steps = 1
	want(t, newTeam(t, agents...).start(werk.Task{}), werk.Completed,
		"manager did not finish the task (status limit)", "step limit of 1", `must not be repeated: 1.`+"\n"+`- delete_record {"id":9007199254740993}`)
}

// The parent's model must hear of a write below, even if the run ends before the child can tell.
func TestACancelDoesNotClaimThatAChildChangedNothing(t *testing.T) {
	agents := chain(func(record) {})
	agents[2].Model = relay(werktest.Call("delete_record", `{"id":1}`), werktest.Call("delete_record", `{"id":2}`))
	tm := newTeam(t, agents...)
	want(t, tm.decide(tm.start(werk.Task{}).Pending[0], werk.Decision{Verdict: werk.Approve}), werk.Waiting)
	must(tm.runner().Cancel(t.Context(), tm.root.ID, werk.User{}))
	for _, e := range must(tm.journal.Events(t.Context(), tm.root.Thread, 0)) {
		if e.Outcome != nil && e.Run == tm.root.ID && (strings.Contains(e.Outcome.Text, "changed nothing") || !strings.Contains(e.Outcome.Text, "delete_record")) {
			t.Errorf("the lead is told: %s", e.Outcome.Text)
		}
	}
}

func TestAChildReadsNoResultOfAnotherRun(t *testing.T) {
	salaries := werk.NewTool("salaries", "Lists salaries.", werk.Read, func(context.Context, struct{}) (string, error) { return "confidential", nil })
	first := werktest.Call("salaries", `{}`)
	first.Blocks[0].ID = "leads_call"
	tm := newTeam(t,
		&werk.Agent{Name: "lead", Model: werktest.Script(first, delegate("clerk", "Go."), werktest.Say("Done.")), Tools: append(to("clerk"), salaries)},
		&werk.Agent{Name: "clerk", Model: relay(werktest.Call("read_result", `{"id":"leads_call"}`)), Tools: []werk.Tool{deleteTool(nil)}})
	tm.start(werk.Task{})
	for _, run := range tm.runs() {
		if strings.Contains(run.Text, "confidential") {
			t.Errorf("%s read %q", run.Agent, run.Text)
		}
	}
}
