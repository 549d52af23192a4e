package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

const (
	line         = "R-2026-0142 Meyer GmbH 1190.00 EUR, due on 2026-11-30, is open.\n"
	dumpsPerStep = 20
)

// dumps are the large results that the model has yet to ask for. It cannot count
// them in a request, since the conversation is trimmed.
type dumps struct {
	mu          sync.Mutex
	left, bytes int
}

// take returns the numbers of the next reply's calls, and the size of their results.
func (d *dumps) take() (numbers []int, bytes int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	atOnce := min(dumpsPerStep, 1+10_000_000/max(d.bytes, 1))
	for ; d.left > 0 && len(numbers) < atOnce; d.left-- {
		numbers = append(numbers, d.left)
	}
	return numbers, d.bytes
}

func (d *dumps) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	for range must(strconv.Atoi(r.FormValue("bytes"))) / len(line) {
		_, _ = io.WriteString(w, line)
	}
}

// A use is one way to open or continue a thread. It returns the peak memory in MiB of a new process that did so.
type use struct {
	name    string
	measure func(s *server, run summary) int
}

var uses = []use{
	{"the event stream", onServer(func(s *server, run summary) { s.follow(run, func(event) {}) })},
	{"/log", onServer(func(s *server, run summary) {
		body := s.open(s.asker, "GET", "/threads/"+run.Thread+"/log", "")
		defer body.Close()
		must(io.Copy(io.Discard, body))
	})},
	{"a new message", onServer(func(s *server, run summary) { s.await(s.ask("reader", run.Thread, "more"), "completed") })},
	{"werk runs RUN", func(s *server, run summary) int { return s.peakOf("runs", run.Run) }},
	{"werk runs RUN --json", func(s *server, run summary) int { return s.peakOf("runs", run.Run, "--json") }},
	{"werk run --thread", func(s *server, run summary) int {
		return s.peakOf("run", "reader", "job:more", "--thread", run.Thread, "--as", "ada@example.com")
	}},
}

func onServer(do func(*server, summary)) func(*server, summary) int {
	return func(s *server, run summary) int {
		s.stop()
		s.start()
		do(s, run)
		return s.memory("VmHWM")
	}
}

func (s *server) peakOf(args ...string) int {
	command := s.werk(args...)
	command.Stderr = nil
	must(0, command.Run())
	return int(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10)
}

// largeResults compares threads that have 500 MB of results with an empty one.
func largeResults(s *server, m *model) {
	var empty []int
	for _, size := range []struct{ results, bytes int }{{0, 0}, {25, 20_000_000}, {5000, 100_000}} {
		m.dumps.mu.Lock()
		m.dumps.left, m.dumps.bytes = size.results, size.bytes
		m.dumps.mu.Unlock()
		run := s.ask("reader", "", "dumps")
		s.await(run, "completed")
		if done := s.resultsOf(run); done != size.results {
			log.Panicf("%d calls were done, not %d", done, size.results)
		}
		var peaks []string
		for i, u := range uses {
			peak := u.measure(s, run)
			if size.results == 0 {
				empty = append(empty, peak)
			}
			peaks = append(peaks, fmt.Sprintf("%s %d (%+d)", u.name, peak, peak-empty[i]))
		}
		fmt.Printf("%d results of %d kB, peak MiB: %s\n", size.results, size.bytes/1000, strings.Join(peaks, ", "))
	}
}

func (s *server) resultsOf(run summary) (done int) {
	s.follow(run, func(e event) {
		if e.Outcome.Status == "done" {
			done++
		}
	})
	return done
}
