package werk_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/werktest"
)

var (
	call, say, together = werktest.Call, werktest.Say, werktest.Together
	ann, bob            = werk.User{ID: "ann", Teams: []string{"accounting"}}, werk.User{ID: "bob", Teams: []string{"accounting"}}
)

// A fixture is a Runner whose agent can be swapped, as an edit of its file would.
type fixture struct {
	*testing.T
	*werk.Runner
	config werk.Config
	agent  atomic.Pointer[werk.Agent]
	others []*werk.Agent
}

func setup(t *testing.T, m werk.Model, tools ...werk.Tool) *fixture {
	f := &fixture{T: t}
	f.agent.Store(&werk.Agent{Model: m, Instructions: "Help.", Tools: tools})
	f.config = werk.Config{Journal: werk.NewMemoryJournal(), Agents: func(ctx context.Context, name string, user werk.User) (*werk.Agent, error) {
		return werk.Agents(append([]*werk.Agent{f.agent.Load()}, f.others...)...)(ctx, name, user)
	}}
	f.restart()
	return f
}

// restart stands for a new process: nothing is left but the journal.
func (f *fixture) restart() { f.Runner = werk.NewRunner(f.config) }

func (f *fixture) edit(change func(*werk.Agent)) {
	agent := *f.agent.Load()
	change(&agent)
	f.agent.Store(&agent)
}

func (f *fixture) ok(summary werk.Summary, err error) werk.Summary {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
	return summary
}

func (f *fixture) start(task werk.Task) werk.Summary {
	f.Helper()
	if task.User.ID == "" {
		task.User = ann
	}
	if task.Message == "" && task.Tool == "" {
		task.Message = "Go."
	}
	return f.ok(f.Start(f.Context(), task))
}

func (f *fixture) do(task werk.Task, want werk.Status) werk.Summary {
	f.Helper()
	return f.resume(f.start(task), want)
}

func (f *fixture) run(want werk.Status) werk.Summary {
	f.Helper()
	return f.do(werk.Task{}, want)
}

func (f *fixture) resume(run werk.Summary, want werk.Status) werk.Summary {
	f.Helper()
	run = f.ok(f.Resume(f.Context(), run.ID))
	if run.Status != want {
		f.Fatalf("the run is %s, want %s: %s", run.Status, want, run.Text)
	}
	return run
}

func (f *fixture) decide(request werk.Request, decision werk.Decision) {
	f.Helper()
	if decision.By.ID == "" {
		decision.By = ann
	}
	if _, err := f.Decide(f.Context(), request.ID, decision); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) approve(run werk.Summary, want werk.Status) werk.Summary {
	f.Helper()
	for _, request := range run.Pending {
		f.decide(request, werk.Decision{Verdict: werk.Approve})
	}
	return f.resume(run, want)
}

func (f *fixture) events(run werk.Summary, kind werk.EventType) []werk.Event {
	f.Helper()
	all, err := f.Journal().Events(f.Context(), run.Thread, 0)
	if err != nil {
		f.Fatal(err)
	}
	var events []werk.Event
	for _, e := range all {
		if kind == "" || e.Type == kind {
			events = append(events, e)
		}
	}
	return events
}

// ends checks how the thread's calls ended, and returns the last outcome's text.
func (f *fixture) ends(run werk.Summary, want ...werk.CallStatus) string {
	f.Helper()
	var got []werk.CallStatus
	var texts []string
	for _, e := range f.events(run, werk.EventCallEnded) {
		got, texts = append(got, e.Outcome.Status), append(texts, e.Outcome.Content())
	}
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("the calls ended as %v, want %v: %q", got, want, texts)
	}
	return texts[len(texts)-1]
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func second[T any](_ T, err error) error { return err }

// bubble runs a subtest on a fake clock.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

type keyInput struct {
	Key string `json:"key,omitempty"`
}

func tool(name string, effect werk.Effect, fn func(context.Context, string) (string, error)) werk.Tool {
	return werk.NewTool(name, "A tool.", effect, func(ctx context.Context, in keyInput) (string, error) { return fn(ctx, in.Key) })
}

func echo() werk.Tool {
	return tool("echo", werk.Read, func(_ context.Context, key string) (string, error) { return "echo " + key, nil })
}

// effects is the outside world: it notes each write that reaches it.
type effects struct {
	mu   sync.Mutex
	keys []string
}

func (e *effects) add(key string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.keys = append(e.keys, key)
}

func (e *effects) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Join(e.keys, " ")
}

// send is a write that takes effect and then does whatever after does.
func (e *effects) send(after ...func(context.Context) error) werk.Tool {
	return tool("send", werk.Write, func(ctx context.Context, key string) (string, error) {
		e.add(key)
		for _, fn := range after {
			if err := fn(ctx); err != nil {
				return "", err
			}
		}
		return "sent " + key, nil
	})
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return errors.New("driver: interrupted")
}

func waived(tool werk.Tool) werk.Tool {
	tool.Approval.Waived = true
	return tool
}

func once(tool werk.Tool) werk.Tool {
	tool.Describe = werk.Typed(func(_ context.Context, in keyInput) (werk.Action, error) {
		return werk.Action{Title: "Send " + in.Key, Once: werk.Once{Key: in.Key}}, nil
	})
	return tool
}

// delegate hands its key, as the message, to an agent.
func delegate(agent string) werk.Tool {
	t := tool("to_"+agent, werk.Read, func(ctx context.Context, key string) (string, error) {
		child, err := werk.CallFrom(ctx).Child(ctx, werk.Child{Agent: agent, Message: "Do " + key})
		return string(child.Status) + ": " + child.Text, err
	})
	t.Untimed = true
	return t
}

// impatient retries at once, so that tests on a real socket do not sleep.
type impatient struct{ werk.Model }

func (m impatient) Generate(ctx context.Context, p *werk.Prompt, onText func(string)) (*werk.Reply, error) {
	reply, err := m.Model.Generate(ctx, p, onText)
	if failure, ok := errors.AsType[*werk.ModelError](err); ok {
		failure.After = 1
	}
	return reply, err
}

func claude(t *testing.T, server *werktest.Server, window int) werk.Model {
	m, err := anthropic.Open("claude-sonnet-5-6", model.Config{BaseURL: server.URL, APIKey: "test", Context: window})
	if err != nil {
		t.Fatal(err)
	}
	return impatient{m}
}

func serverCall(tool, input string) werktest.ServerReply {
	return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: tool, Input: input}}}
}
