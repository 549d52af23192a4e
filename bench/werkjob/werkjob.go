// Package werkjob is the job as a werk agent.
package werkjob

import (
	"context"
	"fmt"

	"github.com/werk/werk"
	"github.com/werk/werk/bench/job"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
)

// Agent has werk's defaults, validation and cache markers among them, with two
// exceptions. Its limit on cost is raised along with that on steps. And it does
// not trim old results, so that it sends the same history as the peers.
func Agent(setup job.Setup) (*werk.Agent, error) {
	claude, err := anthropic.Open(job.Model, model.Config{BaseURL: setup.URL, APIKey: job.APIKey})
	agent := &werk.Agent{Model: claude, Instructions: job.Instructions, Limits: werk.Limits{
		Steps: setup.StepLimit, CostUSD: float64(setup.StepLimit), OutputTokens: job.MaxTokens, ResultBytes: -1,
	}}
	for i := range job.Tools {
		agent.Tools = append(agent.Tools, werk.NewTool(job.ToolName(i), job.Description, werk.Read, search))
	}
	return agent, err
}

func search(_ context.Context, in job.Input) (string, error) { return job.Search(in), nil }

// Finish carries a run to its end, and returns its answer.
func Finish(ctx context.Context, runner *werk.Runner, task werk.Task) (werk.Summary, error) {
	summary, err := runner.Start(ctx, task)
	if err == nil {
		summary, err = runner.Advance(ctx, summary.ID)
	}
	if err == nil && summary.Status != werk.Completed {
		err = fmt.Errorf("%s: %s", summary.Status, summary.Text)
	}
	return summary, err
}
