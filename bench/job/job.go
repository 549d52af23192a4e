// Package job is the agent that every contender runs, and the harness that measures it.
package job

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"regexp"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// What the contenders and the fake server agree on.
const (
	Model        = "claude-sonnet-5-6"
	APIKey       = "bench"
	MaxTokens    = 4096
	Instructions = "You are the office assistant of a small company. Use the tools to answer, and never make up data."
	Description  = "Searches one kind of business record by free text. Use it when the user asks about such records. It returns at most 20 rows, and no attachments."
	Schema       = `{"type":"object","properties":{"query":{"type":"string","description":"Words to search for"},"status":{"type":"string","description":"Which records","enum":["open","paid"]},"limit":{"type":"integer","description":"Most rows to return"}},"required":["query","status"]}`
	Tools        = 20
	// Answer ends the model's last reply.
	Answer = "That is all."
	// PanicQuery makes the tool panic.
	PanicQuery = "panic"
)

// ToolName names the i-th tool.
func ToolName(i int) string { return fmt.Sprintf("search_records_%02d", i%Tools) }

// Input is the argument of every tool.
type Input struct {
	Query  string `json:"query" description:"Words to search for" jsonschema:"Words to search for"`
	Status string `json:"status" description:"Which records" jsonschema:"Which records" enum:"open,paid"`
	Limit  int    `json:"limit,omitempty" description:"Most rows to return" jsonschema:"Most rows to return"`
}

var (
	rows     = strings.Repeat(`{"number":"R-2026-0142","customer":"Müller & Söhne GmbH","amount":1190.00,"due":"2026-11-30"},`+"\n", 21)
	toolRuns atomic.Int64
)

// Search is the body of every tool. It returns 2 KB.
func Search(in Input) string {
	toolRuns.Add(1)
	if in.Query == PanicQuery {
		panic("the tool has a bug")
	}
	return "[" + rows + strconv.Quote(in.Query) + "]"
}

// Setup is what a contender needs to build its agent.
type Setup struct {
	URL string
	// StepLimit replaces the contender's own limit on steps, unless it is zero.
	StepLimit int
	// Client keeps enough idle connections that no peer pays for reconnecting.
	Client *http.Client
}

// Run runs the agent once, streaming, and returns the text of its last reply.
type Run func(ctx context.Context, prompt string) (string, error)

// Report is what a contender's process prints.
type Report struct {
	CPU      time.Duration // user and system, without start-up and warm-up
	PeakKiB  int           // resident; zero where there is no /proc
	ToolRuns int64
	Error    string
}

// Prompt asks the fake server for a run of so many steps.
func Prompt(steps int) string { return fmt.Sprintf("Go through the records in steps=%d.", steps) }

// Main is a contender's main function.
func Main(build func(Setup) (Run, error)) {
	setup := Setup{Client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}}
	flag.StringVar(&setup.URL, "url", "", "the fake server")
	flag.IntVar(&setup.StepLimit, "limit", 0, "limit on steps; 0 keeps the default")
	steps := flag.Int("steps", 1, "steps a run")
	runs := flag.Int("runs", 1, "runs one after another")
	parallel := flag.Int("parallel", 1, "how many such series at once")
	warm := flag.Bool("warm", false, "start with a short run that is not measured")
	profile := flag.String("profile", "", "write profiles to PREFIX.cpu and PREFIX.heap")
	flag.Parse()
	if setup.URL == "" {
		log.Fatal("-url is required")
	}
	run, err := build(setup)
	if err != nil {
		log.Fatal(err)
	}
	if *warm {
		if err := repeat(run, 3, 1); err != nil {
			log.Fatal(err)
		}
		toolRuns.Store(0)
	}

	if *profile != "" {
		defer startProfiles(*profile)()
	}
	start := CPUTime()
	errs := make([]error, *parallel)
	var series sync.WaitGroup
	for i := range errs {
		series.Go(func() { errs[i] = repeat(run, *steps, *runs) })
	}
	series.Wait()
	report := Report{CPU: CPUTime() - start, PeakKiB: peakKiB(), ToolRuns: toolRuns.Load()}
	if err := errors.Join(errs...); err != nil {
		report.Error, _, _ = strings.Cut(err.Error(), "\n")
	}
	if err := json.NewEncoder(os.Stdout).Encode(report); err != nil {
		log.Fatal(err)
	}
}

func repeat(run Run, steps, runs int) error {
	for range runs {
		text, err := run(context.Background(), Prompt(steps))
		if err != nil {
			return err
		}
		if !strings.HasSuffix(text, Answer) {
			return fmt.Errorf("the run ended without the answer: %q", text)
		}
	}
	return nil
}

func startProfiles(prefix string) (stop func()) {
	cpu, cpuErr := os.Create(prefix + ".cpu")
	heap, heapErr := os.Create(prefix + ".heap")
	if err := errors.Join(cpuErr, heapErr, pprof.StartCPUProfile(cpu)); err != nil {
		log.Fatal(err)
	}
	return func() {
		pprof.StopCPUProfile()
		if err := errors.Join(pprof.WriteHeapProfile(heap), heap.Close(), cpu.Close()); err != nil {
			log.Fatal(err)
		}
	}
}

// CPUTime is what this process has used so far.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// peakKiB does not use getrusage, whose peak a process inherits from its parent.
func peakKiB() int {
	status, _ := os.ReadFile("/proc/self/status")
	match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kib, _ := strconv.Atoi(string(match[1]))
	return kib
}
