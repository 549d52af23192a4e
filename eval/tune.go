package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/werk/werk"
)

const (
	defaultRounds   = 3
	minCasesForTune = 6
)

// TuneOptions configures Tune. MaxCostUSD covers all its runs together.
type TuneOptions struct {
	Options
	// Proposer writes the edits. Nil means the agent's model.
	Proposer werk.Model
	// Rounds is the most edits to try. Zero means 3.
	Rounds int
	// Baseline is a result of the same agent on the same suite. Nil means that Tune runs the suite first.
	Baseline *Result
	// Editable says whether a tool's description, or a parameter, may change. Nil allows all.
	Editable func(tool, parameter string) bool
	// Settle returns an edited definition as it would be once it is saved, which is
	// then the one that is measured. Its error refuses the edit. Nil takes each as it is.
	Settle func(werk.Definition) (werk.Definition, error)
	// OnTrial is told of each edit once it is measured.
	OnTrial func(Trial)
	// OnStage is called as each stage begins and after each sample, one call at a time.
	OnStage func(TuneProgress)
}

// TuneProgress says how far a tuning is.
type TuneProgress struct {
	Stage string `json:"stage" enum:"baseline,proposing,held_out,seen"`
	// Round is zero for the baseline.
	Round  int `json:"round"`
	Rounds int `json:"rounds"`
	// Done and Total count the samples of this stage.
	Done  int `json:"done"`
	Total int `json:"total"`
	// CostUSD is that of the whole tuning so far.
	CostUSD float64 `json:"cost_usd"`
}

// The values of Trial.Outcome.
const (
	TrialKept      = "kept"
	TrialRefused   = "refused"    // it broke a rule, and was not measured
	TrialNoGain    = "no_gain"    // the held-out cases scored no higher
	TrialBrokeSeen = "broke_seen" // the other cases scored lower
)

// Trial is one edit that was tried.
type Trial struct {
	Edit    Edit   `json:"edit"`
	Kept    bool   `json:"kept"`
	Outcome string `json:"outcome" enum:"kept,refused,no_gain,broke_seen"`
	Why     string `json:"why"`
	// HeldOut is the effect on the cases that the proposer never saw.
	HeldOut *Comparison `json:"held_out,omitempty"`
}

// Tuning is the outcome of Tune.
type Tuning struct {
	// Seen names the cases whose failures the proposer could see, and HeldOut the others.
	Seen    []string `json:"seen"`
	HeldOut []string `json:"held_out"`
	Trials  []Trial  `json:"trials"`
	// Edits are those that were kept, to be applied in order.
	Edits []Edit `json:"edits"`
	// Tools holds the definition of each tool that they change, with all of them made.
	Tools []werk.Definition `json:"tools"`
	// Overall compares all cases without and with the edits. It is nil if none was kept.
	Overall *Comparison `json:"overall,omitempty"`
	Usage   werk.Usage  `json:"usage"`
	// Stopped says why the tuning ended early, if it did.
	Stopped string `json:"stopped,omitempty"`
}

type tuner struct {
	TuneOptions
	Tuning
	agent         werk.Agent // with the kept edits
	seen, heldOut half
	wants         []expectation // of all cases; the proposer sees none of them
	reads         readLog
	givenUp       map[mistake]bool
	round         int
}

// half is half of the cases, with their result under the kept edits.
type half struct {
	suite  *Suite
	result *Result
}

// CheckTune reports why a suite cannot be used to tune an agent. Tune makes the same check first.
func CheckTune(agent *werk.Agent, suite *Suite) error {
	switch {
	case agent.Model == nil:
		return fmt.Errorf("%w agent: %s has no model that reads definitions", werk.ErrInvalid, agent.Name)
	case len(suite.Cases) < minCasesForTune:
		const text = "%w suite: tuning holds out half of the cases, so it needs at least %d; this one has %d"
		return fmt.Errorf(text, werk.ErrInvalid, minCasesForTune, len(suite.Cases))
	case slices.ContainsFunc(suite.Cases, func(c Case) bool { return c.Tools != nil }):
		return fmt.Errorf("%w suite: its cases bring their own tools, so the agent has none to tune", werk.ErrInvalid)
	}
	return nil
}

// Tune improves definitions one mistake at a time. It splits the cases in two. A
// model sees the commonest mistake of one half, with samples of what the tools returned
// there, and proposes an edit to all tools that it concerns. The edit is kept only if the
// other half scores higher with it and the first no lower. The agent itself is not changed.
//
// A tuning that ends early, as when ctx ends, returns the edits that it has kept, with Stopped set.
func Tune(ctx context.Context, agent *werk.Agent, suite *Suite, options TuneOptions) (*Tuning, error) {
	if err := CheckTune(agent, suite); err != nil {
		return nil, err
	}
	cases, err := suite.prepare(agent)
	if err != nil {
		return nil, err
	}
	t := &tuner{TuneOptions: options, agent: *agent, givenUp: map[mistake]bool{}}
	t.Seen, t.HeldOut = []string{}, []string{}
	t.Trials, t.Edits, t.Tools = []Trial{}, []Edit{}, []werk.Definition{}
	t.Rounds, t.Checkpoints = cmp.Or(options.Rounds, defaultRounds), ""
	var everyCase []int
	for i := range cases {
		t.wants = append(append(t.wants, cases[i].wants...), cases[i].may...)
		everyCase = append(everyCase, i)
	}
	baseline, err := t.baseline(ctx, suite.with(everyCase)) // in which each case has its name
	if t.Stopped != "" {
		return &t.Tuning, nil
	}
	if err != nil {
		return nil, err
	}
	t.split(suite, baseline)
	err = t.tryRounds(ctx)
	if ctx.Err() != nil {
		t.Stopped = "interrupted"
	} else if err != nil {
		t.Stopped = err.Error()
	}
	if len(t.Edits) > 0 {
		t.Overall, _ = Compare(baseline, baseline.withCases(slices.Concat(t.seen.result.Cases, t.heldOut.result.Cases)))
	}
	for i, tool := range t.agent.Tools {
		if !reflect.DeepEqual(tool.Definition, agent.Tools[i].Definition) {
			t.Tools = append(t.Tools, tool.Definition)
		}
	}
	return &t.Tuning, nil
}

func (t *tuner) baseline(ctx context.Context, suite *Suite) (*Result, error) {
	if given := t.Baseline; given != nil {
		if given.Fingerprint != fingerprint(&t.agent, suite, t.Options) || given.Skipped > 0 {
			const text = "it is no complete result of these cases, definitions and model; leave it out to run a new one"
			return nil, fmt.Errorf("%w baseline: %s", werk.ErrInvalid, text)
		}
		return given, nil
	}
	result, err := t.run(ctx, "baseline", &t.agent, suite)
	if err == nil && result.scored() == 0 {
		return nil, fmt.Errorf("no case could be scored: %s", result.Cases[0].Samples[0].Error)
	}
	return result, err
}

func (r *Result) withCases(cases []CaseResult) *Result {
	return &Result{Agent: r.Agent, Model: r.Model, Repeat: r.Repeat, Cases: cases}
}

// split deals the cases out in turn, sorted by mistake, so that each mistake is in both halves.
func (t *tuner) split(suite *Suite, baseline *Result) {
	ranks := map[*CaseResult]int{} // of a case's commonest mistake; zero for none
	for i, f := range findingsOf(baseline.Cases) {
		for _, failure := range f.failures {
			ranks[failure.of] = cmp.Or(ranks[failure.of], i+1)
		}
	}
	order := make([]int, len(baseline.Cases))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return ranks[&baseline.Cases[a]] - ranks[&baseline.Cases[b]] })
	var positions [2][]int
	for turn, at := range order {
		positions[turn%2] = append(positions[turn%2], at)
	}
	for i, h := range []*half{&t.seen, &t.heldOut} {
		slices.Sort(positions[i])
		h.suite, h.result = suite.with(positions[i]), baseline.withCases(nil)
		for _, at := range positions[i] {
			h.result.Cases = append(h.result.Cases, baseline.Cases[at])
		}
	}
	t.Seen, t.HeldOut = t.seen.suite.names(), t.heldOut.suite.names()
}

func (t *tuner) tryRounds(ctx context.Context) error {
	for t.round = 1; t.round <= t.Rounds; t.round++ {
		at, ok := t.nextTarget()
		if !ok {
			break
		}
		trial, err := t.try(ctx, at)
		if err != nil {
			return err
		}
		t.givenUp[at.mistake] = !trial.Kept
		t.Trials = append(t.Trials, trial)
		if t.OnTrial != nil {
			t.OnTrial(trial)
		}
	}
	return nil
}

func (t *tuner) try(ctx context.Context, at target) (Trial, error) {
	t.report("proposing", Progress{})
	if err := t.makeReads(ctx, at); err != nil {
		return Trial{}, err
	}
	edit, refusal, err := t.propose(ctx, at)
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{Edit: edit, Outcome: TrialRefused}
	if refusal != nil {
		trial.Why = refusal.Error()
		return trial, nil
	}
	edited, err := t.agentWith(edit)
	if err != nil {
		return trial, err
	}
	heldOut, c, err := t.measure(ctx, "held_out", edited, t.heldOut)
	if err != nil {
		return trial, err
	}
	trial.HeldOut, trial.Outcome = c, TrialNoGain
	const effect = "on %d held-out cases it fixed %d and broke %d (p = %.2g)"
	trial.Why = fmt.Sprintf(effect, c.Paired, c.Fixed, c.Broken, c.P)
	if c.After.Score <= c.Before.Score+rounding {
		return trial, nil
	}
	seen, c, err := t.measure(ctx, "seen", edited, t.seen)
	if err != nil {
		return trial, err
	}
	trial.Why += fmt.Sprintf("; on the other %d it fixed %d and broke %d", c.Paired, c.Fixed, c.Broken)
	if c.After.Score < c.Before.Score-rounding {
		trial.Outcome = TrialBrokeSeen
		return trial, nil
	}
	trial.Kept, trial.Outcome = true, TrialKept
	t.agent, t.seen.result, t.heldOut.result, t.Edits = *edited, seen, heldOut, append(t.Edits, edit)
	return trial, nil
}

// rounding is the error that sums of pass rates may have.
const rounding = 1e-9

func (t *tuner) measure(ctx context.Context, stage string, agent *werk.Agent, h half) (*Result, *Comparison, error) {
	result, err := t.run(ctx, stage, agent, h.suite)
	if err != nil {
		return nil, nil, err
	}
	c, err := Compare(h.result, result)
	return result, c, err
}

// run runs cases to their end, within what is left of the cost cap.
func (t *tuner) run(ctx context.Context, stage string, agent *werk.Agent, suite *Suite) (*Result, error) {
	if t.isAtCap() {
		return nil, errors.New(StoppedAtCap)
	}
	options := t.Options
	options.MaxCostUSD = max(0, t.MaxCostUSD-t.Usage.CostUSD)
	options.OnProgress = func(progress Progress) {
		t.report(stage, progress)
		if t.OnProgress != nil {
			t.OnProgress(progress)
		}
	}
	result, err := Run(ctx, t.reads.watching(agent), suite, options)
	if err != nil {
		return nil, err
	}
	t.Usage.Add(result.Usage)
	if result.Stopped != "" {
		t.Stopped = result.Stopped
		return nil, errors.New(result.Stopped)
	}
	return result, nil
}

func (t *tuner) isAtCap() bool { return t.MaxCostUSD > 0 && t.Usage.CostUSD >= t.MaxCostUSD }

func (t *tuner) report(stage string, p Progress) {
	if t.OnStage != nil {
		t.OnStage(TuneProgress{stage, t.round, t.Rounds, p.Done, p.Total, t.Usage.CostUSD + p.CostUSD})
	}
}
