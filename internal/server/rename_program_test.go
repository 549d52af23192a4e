package server_test

import (
	"testing"

	"github.com/werk/werk"
)

func TestARenameNamesWhomAProgramDelegatesFor(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{
		"werk.yaml":        teamFiles["werk.yaml"],
		"agents/desk.yaml": teamFiles["agents/desk.yaml"],
		"agents/boss.yaml": "model: sender\ntools: {agents: [desk], programs: true}\n",
	})
	const input = `{"code":"await tools.delegate({agent: 'desk', task: 'Please send it.'})"}`
	task := werk.Task{Agent: "boss", Tool: "run_program", Input: []byte(input), User: werk.User{ID: adaID}}
	run, err := s.Runner.Start(t.Context(), task)
	s.check(err)
	run, err = s.Runner.Advance(t.Context(), run.ID)
	if err != nil || run.Status != werk.Waiting {
		t.Fatalf("%+v, %v", run, err)
	}
	problem := s.root.refusedFor("agent_at_work", "POST /agents/desk/rename", `{"name":"front"}`)
	if problem.Reason.Params["agent"] != "boss" {
		t.Error(problem.Message)
	}
}
