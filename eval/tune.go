package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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
	// Editable says whether a tool's description, or that of a parameter, may change. Nil allows all.
	Editable func(tool, parameter string) bool
	// OnTrial is told of each edit once it is measured.
	OnTrial func(Trial)
}

// Trial is one edit that was tried.
type Trial struct {
	Edit Edit   `json:"edit"`
	Kept bool   `json:"kept"`
	Why  string `json:"why"`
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
	tried         map[part]bool
}

// half is half of the cases, with their result under the kept edits.
type half struct {
	suite  *Suite
	result *Result
}

// part is a tool's description or, with a parameter, that parameter.
type part struct{ tool, parameter string }

// Tune improves definitions one part at a time. It splits the cases in two. A
// model sees the failures of one half and proposes an edit to the part that
// most of them blame; the edit is kept only if the other half scores higher
// with it and the first no lower. The agent itself is not changed.
func Tune(ctx context.Context, agent *werk.Agent, suite *Suite, options TuneOptions) (*Tuning, error) {
	if len(suite.Cases) < minCasesForTune {
		return nil, fmt.Errorf("%w suite: tuning holds out half of the cases, so it needs at least %d; this one has %d", werk.ErrInvalid, minCasesForTune, len(suite.Cases))
	}
	if slices.ContainsFunc(suite.Cases, func(c Case) bool { return c.Tools != nil }) {
		return nil, fmt.Errorf("%w suite: its cases bring their own tools, so the agent has none to tune", werk.ErrInvalid)
	}
	t := &tuner{TuneOptions: options, agent: *agent, tried: map[part]bool{}}
	t.Trials, t.Edits, t.Checkpoints = []Trial{}, []Edit{}, ""
	baseline := options.Baseline
	if baseline == nil {
		var err error
		baseline, err = t.run(ctx, agent, suite)
		if err != nil && t.Stopped == "" {
			return nil, err
		} else if err != nil {
			return &t.Tuning, nil
		} else if baseline.scored() == 0 {
			return nil, fmt.Errorf("no case could be scored: %s", baseline.Cases[0].Samples[0].Error)
		}
	} else if baseline.Fingerprint != fingerprint(agent, suite, options.Options) || baseline.Skipped > 0 {
		return nil, fmt.Errorf("%w baseline: it is no complete result of these cases, definitions and model; leave it out to run a new one", werk.ErrInvalid)
	}
	t.split(suite, baseline)

	for range cmp.Or(options.Rounds, defaultRounds) {
		at, ok := t.worstPart()
		if !ok {
			break
		}
		t.tried[at] = true
		trial, err := t.try(ctx, at)
		if err != nil {
			t.Stopped = err.Error()
			break
		}
		t.Trials = append(t.Trials, trial)
		if t.OnTrial != nil {
			t.OnTrial(trial)
		}
	}
	if len(t.Edits) > 0 {
		t.Overall, _ = Compare(baseline, baseline.withCases(slices.Concat(t.seen.result.Cases, t.heldOut.result.Cases)))
	}
	return &t.Tuning, nil
}

func (r *Result) withCases(cases []CaseResult) *Result {
	return &Result{Agent: r.Agent, Model: r.Model, Repeat: r.Repeat, Cases: cases}
}

// split deals the cases out in turn, sorted by what went wrong, so that each
// kind of failure is in both halves.
func (t *tuner) split(suite *Suite, baseline *Result) {
	kinds := map[string][]int{}
	for i, c := range baseline.Cases {
		kind := ""
		for _, s := range c.Samples {
			if len(s.Faults) > 0 {
				kind = s.Faults[0].Change
			}
		}
		kinds[kind] = append(kinds[kind], i)
	}
	var positions [2][]int
	turn := 0
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, at := range kinds[kind] {
			positions[turn], turn = append(positions[turn], at), 1-turn
		}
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

// worstPart is the untried part that the most failures of the seen cases blame.
func (t *tuner) worstPart() (worst part, ok bool) {
	counts := map[part]int{}
	for _, c := range t.seen.result.Cases {
		for _, s := range c.Samples {
			for _, f := range s.Faults {
				at := part{f.Tool, f.Parameter}
				if t.tried[at] || t.toolIndex(f.Tool) < 0 || t.Editable != nil && !t.Editable(f.Tool, f.Parameter) {
					continue
				}
				if counts[at]++; counts[at] > counts[worst] {
					worst, ok = at, true
				}
			}
		}
	}
	return worst, ok
}

func (t *tuner) toolIndex(name string) int {
	return slices.IndexFunc(t.agent.Tools, func(tool werk.Tool) bool { return tool.Name == name })
}

func (t *tuner) try(ctx context.Context, at part) (Trial, error) {
	edit, err := t.propose(ctx, at)
	if err != nil {
		return Trial{}, fmt.Errorf("the proposer failed: %w", err)
	}
	trial := Trial{Edit: edit}
	trial.Why = edit.flaw()
	if trial.Why != "" {
		return trial, nil
	}
	edited := t.agent
	edited.Tools = slices.Clone(edited.Tools)
	if err := edit.Apply(&edited.Tools[t.toolIndex(at.tool)].Definition); err != nil {
		return trial, err
	}

	heldOut, c, err := t.measure(ctx, &edited, t.heldOut)
	if err != nil {
		return trial, err
	}
	trial.HeldOut = c
	trial.Why = fmt.Sprintf("on %d held-out cases it fixed %d and broke %d (p = %.2g)", c.Paired, c.Fixed, c.Broken, c.P)
	if c.After.Score <= c.Before.Score+rounding {
		return trial, nil
	}
	seen, c, err := t.measure(ctx, &edited, t.seen)
	if err != nil {
		return trial, err
	}
	trial.Why += fmt.Sprintf("; on the other %d it fixed %d and broke %d", c.Paired, c.Fixed, c.Broken)
	trial.Kept = c.After.Score >= c.Before.Score-rounding
	if trial.Kept {
		t.agent, t.seen.result, t.heldOut.result, t.Edits = edited, seen, heldOut, append(t.Edits, edit)
	}
	return trial, nil
}

// rounding is the error that sums of pass rates may have.
const rounding = 1e-9

func (t *tuner) measure(ctx context.Context, agent *werk.Agent, h half) (*Result, *Comparison, error) {
	result, err := t.run(ctx, agent, h.suite)
	if err != nil {
		return nil, nil, err
	}
	c, err := Compare(h.result, result)
	return result, c, err
}

// run runs cases to their end, within what is left of the cost cap.
func (t *tuner) run(ctx context.Context, agent *werk.Agent, suite *Suite) (*Result, error) {
	options := t.Options
	if options.MaxCostUSD > 0 {
		options.MaxCostUSD -= t.Usage.CostUSD
		if options.MaxCostUSD <= 0 {
			return nil, errors.New(StoppedAtCap)
		}
	}
	result, err := Run(ctx, agent, suite, options)
	if err != nil {
		return nil, err
	}
	if t.Usage.Add(result.Usage); result.Stopped != "" {
		t.Stopped = result.Stopped
		return nil, errors.New(result.Stopped)
	}
	return result, nil
}
