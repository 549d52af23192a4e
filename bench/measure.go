package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/werk/werk/bench/job"
)

// A load is what one process is asked to do.
type load struct {
	steps, runs, parallel int
	latency               time.Duration
}

// A score is a contender's median under one load.
type score struct {
	cpuMS   float64 // a step
	peakMiB float64
	sentKB  float64 // a step; shows that all resend the same history
}

// measure takes the contenders in turn, round after round, so that a busy
// moment on the machine hits all of them alike.
func measure(field []contender, l load, rounds int) ([]score, error) {
	server := startModel(l.latency)
	defer server.Close()
	samples := make([][]score, len(field))
	for range rounds {
		for i, c := range field {
			server.received.Store(0)
			report, err := c.start(server.URL, "-warm", fmt.Sprint("-limit=", l.steps+10),
				fmt.Sprint("-steps=", l.steps), fmt.Sprint("-runs=", l.runs), fmt.Sprint("-parallel=", l.parallel))
			if err != nil {
				return nil, err
			}
			if err := l.check(report); err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			steps := float64(l.steps * l.runs * l.parallel)
			samples[i] = append(samples[i], score{
				cpuMS:   report.CPU.Seconds() * 1000 / steps,
				peakMiB: float64(report.PeakKiB) / 1024,
				sentKB:  float64(server.received.Load()) / 1000 / steps,
			})
		}
	}
	scores := make([]score, len(field))
	for i, s := range samples {
		scores[i] = score{medianOf(s, cpuMS), medianOf(s, peakMiB), s[0].sentKB}
	}
	return scores, nil
}

func (l load) check(report job.Report) error {
	if want := int64((l.steps - 1) * l.runs * l.parallel); report.Error != "" || report.ToolRuns != want {
		return fmt.Errorf("ran %d tools of %d: %s", report.ToolRuns, want, report.Error)
	}
	return nil
}

func cpuMS(s score) float64   { return s.cpuMS }
func peakMiB(s score) float64 { return s.peakMiB }

func medianOf(samples []score, of func(score) float64) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = of(s)
	}
	return median(values)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// cell shows contender i's value and, if peers ran, its ratio to the best of them.
func cell(field []contender, scores []score, i int, format string, of func(score) float64) string {
	best := math.Inf(1)
	for j, c := range field {
		if c.peer {
			best = min(best, of(scores[j]))
		}
	}
	text := fmt.Sprintf(format, of(scores[i]))
	if best > 0 && !math.IsInf(best, 1) {
		text += fmt.Sprintf(" (%.2f)", of(scores[i])/best)
	}
	return text
}

func printCPU(field []contender, rounds int) error {
	var columns [][]score
	for _, steps := range []int{10, 50, 200} {
		scores, err := measure(field, load{steps: steps, runs: 200 / steps, parallel: 1}, rounds)
		if err != nil {
			return err
		}
		columns = append(columns, scores)
	}
	printHeader("CPU ms a step (ratio to the best peer)", "", "10 steps", "50 steps", "200 steps", "KB sent a step, at 200")
	for i, c := range field {
		row := []string{c.name}
		for _, scores := range columns {
			row = append(row, cell(field, scores, i, "%.2f", cpuMS))
		}
		printRow(append(row, fmt.Sprintf("%.0f", columns[2][i].sentKB))...)
	}
	return nil
}

func printMemory(field []contender, rounds int) error {
	scores, err := measure(field, load{steps: 10, runs: 1, parallel: 1000, latency: 200 * time.Millisecond}, rounds)
	if err != nil {
		return err
	}
	printHeader("1,000 runs at once, 10 steps each, 200 ms of model latency (ratio to the best peer)", "", "Peak MiB", "CPU ms a step")
	for i, c := range field {
		printRow(c.name, cell(field, scores, i, "%.0f", peakMiB), cell(field, scores, i, "%.2f", cpuMS))
	}
	return nil
}
