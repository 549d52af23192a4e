// The job on the bare library, in memory, with each event streamed to the caller.
package main

import (
	"context"

	"github.com/werk/werk"
	"github.com/werk/werk/bench/job"
	"github.com/werk/werk/bench/werkjob"
)

func main() {
	job.Main(func(setup job.Setup) (job.Run, error) {
		agent, err := werkjob.Agent(setup)
		return func(ctx context.Context, prompt string) (answer string, _ error) {
			for event, err := range agent.Stream(ctx, prompt) {
				if err != nil {
					return "", err
				}
				if event.Type == werk.EventRunEnded {
					answer = event.Text
				}
			}
			return answer, nil
		}, err
	})
}
