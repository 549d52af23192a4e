// The job on the library with its durable SQLite journal, with each event handed to the caller.
package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/werk/werk"
	"github.com/werk/werk/bench/job"
	"github.com/werk/werk/bench/werkjob"
	"github.com/werk/werk/journal/sqlite"
)

func main() { job.Main(build) }

func build(setup job.Setup) (job.Run, error) {
	agent, err := werkjob.Agent(setup)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "journal") // inside the benchmark's own folder, which it removes
	if err != nil {
		return nil, err
	}
	journal, err := sqlite.Open(context.Background(), filepath.Join(dir, "werk.db"))
	if err != nil {
		return nil, err
	}
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(agent), Journal: journal, OnEvent: func(werk.Event) {}})
	return func(ctx context.Context, prompt string) (string, error) {
		summary, err := werkjob.Finish(ctx, runner, werk.Task{Message: prompt})
		return summary.Text, err
	}, nil
}
