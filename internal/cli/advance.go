package cli

import (
	"context"

	"github.com/werk/werk"
)

// start begins a task and shows its run as far as it goes. The error carries the exit status.
func (s *session) start(ctx context.Context, task werk.Task) (werk.Summary, error) {
	runner, err := s.runner(ctx)
	if err != nil {
		return werk.Summary{}, err
	}
	summary, err := runner.Start(ctx, task)
	if err == nil {
		summary, err = runner.Resume(ctx, summary.ID)
	}
	if err != nil {
		return summary, err
	}
	return summary, s.printJSON(summary)
}
