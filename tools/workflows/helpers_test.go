package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamldoc"
)

func parse(t testing.TB, env Env, text string) (*Workflow, error) {
	t.Helper()
	node, err := yamldoc.Parse(env.Name+".yaml", []byte(text))
	var config Config
	if err == nil {
		err = node.Decode(&config)
	}
	if err != nil {
		t.Fatal(err)
	}
	w, err := New(env, config)
	return w, node.Locate(err)
}

// A world has these tools: t.echo returns its input, t.rows returns n rows,
// t.send is a write that needs a yes, and t.post one that does not. A write
// fails if its input has fail: true.
type world struct {
	testing.TB
	runner    *werk.Runner
	resources Resources
	agents    sync.Map
	teams     []string // if set, those that every user now has
	onWrite   func(input json.RawMessage)

	mu     sync.Mutex
	writes []string
}

func newWorld(t testing.TB, journal werk.Journal) *world {
	w := &world{TB: t, resources: Resources{Tools: map[string]werk.Tool{}, Models: map[string]werk.Model{}}}
	add := func(name string, effect werk.Effect, run func(json.RawMessage) (string, error)) {
		w.resources.Tools["t."+name] = werk.Tool{
			Definition: werk.Definition{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			Source:     "t", Effect: effect, Approval: werk.Approval{Waived: name == "post"},
			Run: func(_ context.Context, call *werk.Call) (werk.Result, error) {
				value, err := run(call.Input)
				return werk.Result{Value: json.RawMessage(value)}, err
			},
		}
	}
	add("echo", werk.Read, func(input json.RawMessage) (string, error) { return string(input), nil })
	add("rows", werk.Read, func(input json.RawMessage) (string, error) {
		rows := make([]string, gjson.GetBytes(input, "n").Int())
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"n":%d}`, i)
		}
		return `{"rows":[` + strings.Join(rows, ",") + `]}`, nil
	})
	add("send", werk.Write, w.write)
	add("post", werk.Write, w.write)
	w.runner = werk.NewRunner(werk.Config{Journal: journal, Agents: func(_ context.Context, name string, _ werk.User) (*werk.Agent, error) {
		if agent, ok := w.agents.Load(name); ok {
			return agent.(*werk.Agent), nil
		}
		return nil, werk.ErrNotFound
	}, User: func(_ context.Context, user werk.User) (werk.User, error) {
		if w.teams != nil {
			user.Teams = w.teams
		}
		return user, nil
	}})
	return w
}

func (w *world) write(input json.RawMessage) (string, error) {
	if gjson.GetBytes(input, "fail").Bool() {
		return "", errors.New("no luck")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.writes = append(w.writes, string(input)); w.onWrite != nil {
		w.onWrite(input)
	}
	return `"ok"`, nil
}

func (w *world) define(name, text string) *Workflow {
	w.Helper()
	workflow, err := parse(w, Env{Name: name}, text)
	w.check(err)
	w.agents.Store(AgentPrefix+name, workflow.Agent(w.resources))
	return workflow
}

func (w *world) check(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) start(task werk.Task) werk.Summary {
	w.Helper()
	summary, err := w.runner.Start(w.Context(), task)
	w.check(err)
	return w.decide(summary)
}

func (w *world) run(text, input string) werk.Summary {
	w.Helper()
	w.define("main", text)
	return w.start(werk.Task{Agent: AgentPrefix + "main", Input: json.RawMessage(input), User: werk.User{ID: "ada"}})
}

// decide settles the pending requests with the verdicts in turn, and advances the run.
func (w *world) decide(summary werk.Summary, verdicts ...werk.Verdict) werk.Summary {
	w.Helper()
	for i := 0; i < len(summary.Pending) && verdicts != nil; i++ {
		_, err := w.runner.Decide(w.Context(), summary.Pending[i].ID, werk.Decision{Verdict: verdicts[i%len(verdicts)], By: werk.User{Operator: true}})
		w.check(err)
	}
	summary, err := w.runner.Resume(w.Context(), summary.ID)
	w.check(err)
	return summary
}

func (w *world) gives(summary werk.Summary, output string) {
	if w.Helper(); summary.Status != werk.Completed || string(summary.Output) != output {
		w.Errorf("%s: %s\nwant %s", summary.Status, summary.Text, output)
	}
}

func (w *world) fails(summary werk.Summary, texts ...string) {
	w.Helper()
	for _, text := range texts {
		if summary.Status != werk.Failed || !strings.Contains(summary.Text, text) {
			w.Errorf("%s: %s\nwant a failure with %q", summary.Status, summary.Text, text)
		}
	}
}

func (w *world) wrote(want string) {
	if w.Helper(); strings.Join(w.writes, " ") != want {
		w.Errorf("writes: %s\nwant %s", strings.Join(w.writes, " "), want)
	}
}
