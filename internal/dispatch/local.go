package dispatch

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/werk/werk"
)

const (
	sweepEvery = time.Second
	busySweep  = 10 * time.Second // while runs are queued, which each sweep finds again
	sweepPage  = 500
)

// local advances runs in this process. It remembers only those that are queued,
// running or backing off; a run that waits costs it nothing.
type local struct {
	Config
	workers sync.WaitGroup
	swept   time.Time

	mu      sync.Mutex
	serving bool
	work    context.Context
	queue   fairQueue
	jobs    map[string]*job
	running int
}

type job struct {
	owner    string
	again    bool // it was woken while it ran
	failures int
}

// Local returns a Dispatcher that advances runs in this process.
func Local(config Config) Dispatcher {
	return &local{Config: config.withDefaults(), jobs: map[string]*job{}}
}

func (l *local) Admit(_ context.Context, owner string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queue.full(owner, l.Queued) {
		return ErrFull
	}
	return nil
}

func (l *local) Wake(_ context.Context, run, owner string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.jobs[run]; known != nil {
		known.again = true
		return nil
	}
	l.jobs[run] = &job{owner: owner}
	l.enqueue(run)
	return nil
}

func (l *local) enqueue(run string) {
	l.queue.push(l.jobs[run].owner, run)
	l.fill()
}

func (l *local) fill() {
	for l.serving && l.running < l.Running && l.queue.size > 0 {
		ctx, run := l.work, l.queue.pop()
		l.jobs[run].again = false
		l.running++
		l.workers.Go(func() { l.finish(run, advanceIfDue(ctx, l.Runner, run)) })
	}
}

func (l *local) finish(run string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
	switch j := l.jobs[run]; {
	case err != nil && l.serving:
		j.failures++
		pause := retryDelay(j.failures)
		l.Log.Warn("a run could not be advanced", "run", run, "error", err, "retry_in", pause)
		time.AfterFunc(pause, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.enqueue(run)
		})
	case j.again:
		j.failures = 0
		l.enqueue(run)
	default:
		delete(l.jobs, run)
	}
	l.fill()
}

func (l *local) Serve(ctx context.Context) error {
	work, suspend := context.WithCancel(context.WithoutCancel(ctx))
	defer suspend()
	l.setServing(work, true)
	Chore{Name: "the search for due runs", Every: sweepEvery, Do: l.sweep}.Repeat(ctx, l.Log)
	l.setServing(work, false)
	defer time.AfterFunc(l.Grace, suspend).Stop()
	l.workers.Wait()
	return nil
}

func (l *local) setServing(work context.Context, serving bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.work, l.serving = work, serving
	l.fill()
}

// sweep wakes the runs that nobody has announced: those from before a restart,
// those of other processes, and those past a deadline. The oldest go first.
func (l *local) sweep(ctx context.Context, now time.Time) error {
	l.mu.Lock()
	busy := l.queue.size > 0
	l.mu.Unlock()
	if busy && now.Sub(l.swept) < busySweep {
		return nil
	}
	l.swept = now
	type found struct{ run, owner string }
	var due []found
	for filter := (werk.RunFilter{Due: true, Limit: sweepPage}); ; {
		page, err := l.Runner.Journal().Runs(ctx, filter)
		if err != nil {
			return err
		}
		for _, run := range page {
			due, filter.Before = append(due, found{run.ID, run.Owner}), run.ID
		}
		if len(page) < sweepPage {
			break
		}
	}
	for _, f := range slices.Backward(due) {
		_ = l.Wake(ctx, f.run, f.owner) // it cannot fail
	}
	return nil
}
