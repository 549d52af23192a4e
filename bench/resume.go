package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/bench/job"
	"github.com/werk/werk/bench/werkjob"
	"github.com/werk/werk/journal/sqlite"
)

// printResume times a new message to a long thread on SQLite, with nothing of
// it in memory: from opening the database until the server has the whole request.
func printResume(dir string, rounds int) error {
	server := startModel(0)
	defer server.Close()
	printHeader("Resuming a thread from SQLite", "Steps", "Median ms", "Fastest ms", "CPU ms of the whole turn, with the server's")
	for _, steps := range []int{20, 200, 1000} {
		path, task := filepath.Join(dir, fmt.Sprint(steps, ".db")), werk.Task{Message: job.Prompt(steps)}
		var times, cpu []float64
		for range 1 + 4*rounds {
			start, used := time.Now(), job.CPUTime()
			summary, err := turn(path, job.Setup{URL: server.URL, StepLimit: steps}, task)
			if err != nil {
				return err
			}
			if task.Thread != "" {
				times = append(times, server.lastRequest.Load().Sub(start).Seconds()*1000)
				cpu = append(cpu, (job.CPUTime()-used).Seconds()*1000)
			}
			task.Thread = summary.Thread
		}
		printRow(fmt.Sprint(steps), fmt.Sprintf("%.1f", median(times)), fmt.Sprintf("%.1f", slices.Min(times)), fmt.Sprintf("%.1f", median(cpu)))
	}
	return nil
}

func turn(path string, setup job.Setup, task werk.Task) (werk.Summary, error) {
	ctx := context.Background()
	agent, err := werkjob.Agent(setup)
	if err != nil {
		return werk.Summary{}, err
	}
	journal, err := sqlite.Open(ctx, path)
	if err != nil {
		return werk.Summary{}, err
	}
	defer journal.Close()
	return werkjob.Finish(ctx, werk.NewRunner(werk.Config{Agents: werk.Agents(agent), Journal: journal}), task)
}
