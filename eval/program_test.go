package eval_test

import (
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/tools/programs"
)

func TestAProgramsCallsStandInItsPlace(t *testing.T) {
	agent := agentOf(calling(`run_program {"code":"for (const id of 'AB') await tools.close_project({id})"}`))
	agent.Tools = append(agent.Tools, programs.Tool())
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(agent)})
	run, err := runner.Start(t.Context(), werk.Task{Agent: agent.Name, Message: "Close both.", DryRun: true})
	if err == nil {
		_, err = runner.Advance(t.Context(), run.ID)
	}
	if err != nil {
		t.Fatal(err)
	}
	events, _ := runner.Journal().Events(t.Context(), run.Thread, 0)
	c, err := eval.CaseOf(events, run.ID)
	var tools []string
	for _, call := range c.Calls {
		tools = append(tools, call.Tool)
	}
	if got := strings.Join(tools, " "); err != nil || got != "close_project close_project" {
		t.Fatal(got, err)
	}
}
