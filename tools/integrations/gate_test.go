package integrations

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamldoc"
)

// fromYAML builds an integration as a project would, and closes it with the test.
func fromYAML[C any](t testing.TB, build func(Env, C) (*Integration, error), env Env, text string) (*Integration, error) {
	t.Helper()
	node, err := yamldoc.Parse("test.yaml", []byte(text))
	var config C
	if err == nil {
		err = node.Decode(&config)
	}
	if err != nil {
		t.Fatal(err)
	}
	env.Name = cmp.Or(env.Name, "test")
	in, err := build(env, config)
	t.Cleanup(func() { _ = in.Close() })
	return in, node.Locate(err)
}

// gate makes calls as a run does.
type gate struct {
	t      testing.TB
	runner *werk.Runner
	agent  *werk.Agent
	task   werk.Task
}

func newGate[C any](t testing.TB, build func(Env, C) (*Integration, error), env Env, text string, linked ...*Integration) *gate {
	t.Helper()
	in, err := fromYAML(t, build, env, text)
	if err != nil {
		t.Fatal(err)
	}
	Link(append(linked, in)...)
	tools, err := in.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	agent := &werk.Agent{Tools: tools, Limits: werk.Limits{ResultBytes: -1}}
	return &gate{t: t, agent: agent, runner: werk.NewRunner(werk.Config{Agents: werk.Agents(agent)})}
}

// ask takes a call as far as it goes without a person.
func (g *gate) ask(tool, input string) werk.Summary {
	g.t.Helper()
	task := g.task
	task.Tool, task.Input = tool, json.RawMessage(input)
	summary, err := g.runner.Start(g.t.Context(), task)
	if err == nil {
		summary, err = g.runner.Advance(g.t.Context(), summary.ID)
	}
	if err != nil {
		g.t.Fatal(err)
	}
	return summary
}

func (g *gate) approve(summary werk.Summary) werk.Summary {
	g.t.Helper()
	if len(summary.Pending) == 0 {
		return summary
	}
	_, err := g.runner.Decide(g.t.Context(), summary.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: werk.User{Operator: true}})
	if err == nil {
		summary, err = g.runner.Resume(g.t.Context(), summary.ID)
	}
	if err != nil {
		g.t.Fatal(err)
	}
	return summary
}

// gives checks the whole result of an approved call.
func (g *gate) gives(tool, input, want string) {
	g.t.Helper()
	if got := g.approve(g.ask(tool, input)); got.Status != werk.Completed || got.Text != want {
		g.t.Errorf("%s %s: %s\n got %s\nwant %s", tool, input, got.Status, got.Text, want)
	}
}

// fails checks that an approved call certainly does nothing, and says why.
func (g *gate) fails(tool, input, want string) {
	g.t.Helper()
	if got := g.approve(g.ask(tool, input)); got.Status != werk.Failed || !strings.Contains(got.Text, want) {
		g.t.Errorf("%s %s: %s: %s; want a failure with %q", tool, input, got.Status, got.Text, want)
	}
}

func (g *gate) isUnknown(tool, input string) {
	g.t.Helper()
	if got := g.approve(g.ask(tool, input)); len(got.Pending) != 1 || got.Pending[0].Kind != werk.KindUnknownOutcome {
		g.t.Errorf("%s %s: %s: %s; want an unknown outcome", tool, input, got.Status, got.Text)
	}
}
