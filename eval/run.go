package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk"
)

// Options configures Run. The zero value runs each case once, four at a time.
type Options struct {
	// Repeat is how many fresh samples to take of each case.
	Repeat   int
	Parallel int
	// MaxCostUSD stops the eval once it has cost this much; requests under way
	// may add to it. Zero means no cap but each run's own.
	MaxCostUSD float64
	// OnSpend is told of each usage as it is spent, and of none at the start.
	// An error stops the eval, or keeps it from starting. Calls may overlap.
	OnSpend func(context.Context, werk.Usage) error
	// Grader judges answers. Nil means the agent's model.
	Grader werk.Model
	// User is the person who asks.
	User werk.User
	// Agents resolves the agents and workflows that the agent starts by name.
	Agents werk.Resolver
	// Checkpoints is a folder in which each sample is noted as it ends. With
	// Resume, the samples of the last eval with the same fingerprint are
	// taken from there, and only the missing ones and the errors are run.
	Checkpoints string
	Resume      bool
	// OnProgress is called at the start and after each sample, one call at a time.
	OnProgress func(Progress)
}

// Progress counts samples.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
	Counts
	CostUSD float64 `json:"cost_usd"`
}

const (
	defaultParallel = 4
	maxParallel     = 256
	maxSamples      = 1_000_000
	// maxErrorsInARow stops an eval whose provider is down or refuses the key.
	maxErrorsInARow = 10
)

// StoppedAtCap is the value of Stopped once MaxCostUSD is spent.
const StoppedAtCap = "the cost cap was reached"

// Run scores an agent, or the agent of a workflow, on a suite. Each sample is a dry run in a thread of its
// own, in memory: reads are real, and writes only show what they would do.
//
// The error is for an eval that cannot start. One that stops early, since ctx
// ended or the cost cap was reached, returns what it has, with Stopped set.
func Run(ctx context.Context, agent *werk.Agent, suite *Suite, options Options) (*Result, error) {
	options.Repeat, options.Parallel = cmp.Or(options.Repeat, 1), cmp.Or(options.Parallel, defaultParallel)
	switch {
	case options.Repeat < 0 || options.Repeat > maxSamples/max(1, len(suite.Cases)):
		const text = "%w repeat: it must be at least 1, and give at most %d samples"
		return nil, fmt.Errorf(text, werk.ErrInvalid, maxSamples)
	case options.Parallel < 0 || options.Parallel > maxParallel:
		return nil, fmt.Errorf("%w parallel: it must be 1 to %d", werk.ErrInvalid, maxParallel)
	case agent.Model == nil && agent.Plan == nil:
		return nil, fmt.Errorf("%w: agent %s has no model to evaluate", werk.ErrConfig, agent.Name)
	}
	if err := agent.Check(); err != nil {
		return nil, err
	}
	cases, err := suite.prepare(agent)
	if err != nil {
		return nil, err
	}
	if err := options.spend(ctx, werk.Usage{}); err != nil {
		return nil, err
	}
	e := &evaluation{Options: options, cases: cases, runner: werk.NewRunner(werk.Config{})}
	e.result = newResult(agent, suite, options)
	if err := e.resume(); err != nil {
		return nil, err
	}
	defer e.checkpoint.close()
	e.runAll(ctx)

	r := e.result
	r.Seconds = time.Since(r.Started).Seconds()
	r.summarise()
	if r.Skipped == 0 {
		r.Stopped = ""
		r.Hint = r.hint(definitionTokens(agent, suite))
	}
	return r, nil
}

func newResult(agent *werk.Agent, suite *Suite, options Options) *Result {
	r := &Result{
		Version: resultVersion, Suite: suite.Name, Agent: agent.Name, Model: modelsOf(agent, suite),
		Started: time.Now(), Repeat: options.Repeat, Fingerprint: fingerprint(agent, suite, options),
		Cases: make([]CaseResult, len(suite.Cases)),
	}
	for i, name := range suite.names() {
		c := &suite.Cases[i]
		r.Cases[i] = CaseResult{
			Name: name, Ask: c.question(), Tags: c.Tags, AnyCalls: c.AnyCalls, Never: c.Never,
			Expected: append([]Expected{}, c.callsFor(agent.Name)...), Samples: []Sample{},
		}
		for _, attachment := range c.Attachments {
			r.Cases[i].Attachments = append(r.Cases[i].Attachments, attachment.name())
		}
		if c.Output != nil {
			r.Cases[i].Output = json.RawMessage(show(c.Output))
		}
	}
	return r
}

// modelsOf names an agent's model, or those that a workflow's steps use.
func modelsOf(agent *werk.Agent, suite *Suite) string {
	if agent.Plan == nil {
		return agent.Model.Info().Name
	}
	var names []string
	for _, user := range append([]*werk.Agent{agent}, suite.Plan.Agents...) {
		carried := []*werk.Agent{user}
		for _, tool := range user.Tools {
			carried = append(carried, tool.Agents...)
		}
		for _, other := range carried {
			if other.Model != nil {
				names = append(names, other.Model.Info().Name)
			}
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// definitionTokens is zero for a suite whose runs say nothing about the agent's own tools.
func definitionTokens(agent *werk.Agent, suite *Suite) (tokens int) {
	if suite.Steps > 0 || agent.Plan != nil {
		return 0
	}
	definitions, _ := agent.Definitions() // the agent has been checked
	for _, d := range definitions {
		tokens += d.Tokens()
	}
	return tokens
}

type evaluation struct {
	Options
	cases      []ready
	runner     *werk.Runner // runs nothing; each sample's own is made from it
	checkpoint *checkpoint
	stop       context.CancelCauseFunc

	mu           sync.Mutex
	result       *Result
	progress     Progress
	errorsInARow int
}

func (e *evaluation) resume() (err error) {
	e.progress.Total = len(e.cases) * e.Repeat
	if e.Checkpoints == "" {
		return nil
	}
	var done map[int][]Sample
	e.checkpoint, done, err = openCheckpoint(e.Checkpoints, e.result.Fingerprint, e.Resume)
	for i := range e.result.Cases {
		for _, s := range done[i][:min(len(done[i]), e.Repeat)] {
			e.result.Cases[i].Samples = append(e.result.Cases[i].Samples, s)
			e.progress.add(s.Status)
			e.progress.Done++
		}
	}
	return err
}

func (e *evaluation) runAll(outer context.Context) {
	ctx, stop := context.WithCancelCause(outer)
	defer stop(nil)
	e.stop = stop
	// Round by round, so that an eval that stops early has seen as many cases as it could.
	queue := make(chan int, e.progress.Total)
	for round := range e.Repeat {
		for i, c := range e.result.Cases {
			if len(c.Samples) <= round {
				queue <- i
			}
		}
	}
	close(queue)
	e.report()

	var workers sync.WaitGroup
	for range min(e.Parallel, len(queue)) {
		workers.Go(func() {
			for i := range queue {
				if ctx.Err() != nil {
					return
				}
				sample := e.sample(ctx, &e.cases[i])
				e.record(i, sample, sample.Status == Errored && ctx.Err() != nil)
			}
		})
	}
	workers.Wait()
	if outer.Err() != nil {
		e.result.Stopped = "interrupted"
	} else if ctx.Err() != nil {
		e.result.Stopped = context.Cause(ctx).Error()
	}
}

func (e *evaluation) record(position int, s Sample, abandoned bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if abandoned {
		e.result.Usage.Add(s.Usage)
		return
	}
	c := &e.result.Cases[position]
	c.Samples = append(c.Samples, s)
	if err := e.checkpoint.add(position, s); err != nil {
		e.stop(fmt.Errorf("progress could not be saved: %w", err))
	}
	if e.errorsInARow++; s.ErrorKind != providerError {
		e.errorsInARow = 0
	} else if e.errorsInARow >= maxErrorsInARow {
		e.stop(fmt.Errorf("the provider failed %d times in a row", maxErrorsInARow))
	}
	e.progress.add(s.Status)
	e.progress.Done++
	e.report()
}

func (e *evaluation) report() {
	if e.OnProgress != nil {
		e.OnProgress(e.progress)
	}
}

// charge counts money as it is spent, so that the cap holds in the middle of a run too.
func (e *evaluation) charge(ctx context.Context, usage werk.Usage) {
	if err := e.spend(ctx, usage); err != nil {
		e.stop(err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.progress.CostUSD += usage.CostUSD
	if e.MaxCostUSD > 0 && e.progress.CostUSD >= e.MaxCostUSD {
		e.stop(errors.New(StoppedAtCap))
	}
}

func (o Options) spend(ctx context.Context, usage werk.Usage) error {
	if o.OnSpend == nil {
		return nil
	}
	return o.OnSpend(ctx, usage)
}
