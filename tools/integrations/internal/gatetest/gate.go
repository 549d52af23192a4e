// Package gatetest calls the tools of an integration as a run does, for tests.
package gatetest

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/mailhead"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/integrations"
)

// FromYAML builds an integration as a project would, and closes it with the test.
func FromYAML[C any](
	t testing.TB, build func(integrations.Env, C) (*integrations.Integration, error), env integrations.Env, text string,
) (*integrations.Integration, error) {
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

// Gate makes calls as a run does.
type Gate struct {
	T      testing.TB
	Runner *werk.Runner
	Agent  *werk.Agent
	Task   werk.Task
}

func New[C any](
	t testing.TB,
	build func(integrations.Env, C) (*integrations.Integration, error),
	env integrations.Env,
	text string,
	linked ...*integrations.Integration,
) *Gate {
	t.Helper()
	in, err := FromYAML(t, build, env, text)
	if err != nil {
		t.Fatal(err)
	}
	integrations.Link(append(linked, in)...)
	tools, err := in.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	agent := &werk.Agent{Tools: tools, Limits: werk.Limits{ResultBytes: -1}}
	return &Gate{T: t, Agent: agent, Runner: werk.NewRunner(werk.Config{Agents: werk.Agents(agent)})}
}

// Ask takes a call as far as it goes without a person.
func (g *Gate) Ask(tool, input string) werk.Summary {
	g.T.Helper()
	task := g.Task
	task.Tool, task.Input = tool, json.RawMessage(input)
	summary, err := g.Runner.Start(g.T.Context(), task)
	if err == nil {
		summary, err = g.Runner.Advance(g.T.Context(), summary.ID)
	}
	if err != nil {
		g.T.Fatal(err)
	}
	return summary
}

func (g *Gate) Approve(summary werk.Summary) werk.Summary {
	g.T.Helper()
	if len(summary.Pending) == 0 {
		return summary
	}
	_, err := g.Runner.Decide(g.T.Context(), summary.Pending[0].ID,
		werk.Decision{Verdict: werk.Approve, By: werk.User{Operator: true}})
	if err == nil {
		summary, err = g.Runner.Resume(g.T.Context(), summary.ID)
	}
	if err != nil {
		g.T.Fatal(err)
	}
	return summary
}

// Gives checks the whole result of an approved call.
func (g *Gate) Gives(tool, input, want string) {
	g.T.Helper()
	if got := g.Approve(g.Ask(tool, input)); got.Status != werk.Completed || got.Text != want {
		g.T.Errorf("%s %s: %s\n got %s\nwant %s", tool, input, got.Status, got.Text, want)
	}
}

// Fails checks that an approved call certainly does nothing, and says why.
func (g *Gate) Fails(tool, input, want string) {
	g.T.Helper()
	got := g.Approve(g.Ask(tool, input))
	if got.Status != werk.Failed || !strings.Contains(got.Text, want) {
		g.T.Errorf("%s %s: %s: %s; want a failure with %q", tool, input, got.Status, got.Text, want)
	}
}

func (g *Gate) IsUnknown(tool, input string) {
	g.T.Helper()
	got := g.Approve(g.Ask(tool, input))
	if len(got.Pending) != 1 || got.Pending[0].Kind != werk.KindUnknownOutcome {
		g.T.Errorf("%s %s: %s: %s; want an unknown outcome", tool, input, got.Status, got.Text)
	}
}

// ArrivesByMail makes the next calls those of a run that this mail has started.
func (g *Gate) ArrivesByMail(raw string) {
	g.T.Helper()
	file, err := g.Runner.Upload(g.T.Context(), werk.User{}, mailhead.FileName, "message/rfc822", []byte(raw))
	if err != nil {
		g.T.Fatal(err)
	}
	g.Task.Origin, g.Task.Attachments = werk.FromMail, []string{file.ID}
}
