package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/tooledit"
)

// rejected turns a mistake in a suite into an error for a wrong request, so that it is not reported as an outage.
func (s *Server) rejected(err error) error {
	if errors.Is(err, werk.ErrConfig) {
		return &Problem{Status: http.StatusUnprocessableEntity, Code: "config", Message: s.Folder.Redact(err.Error())}
	}
	return err
}

type evalStart struct {
	Suite      string          `json:"suite"`
	Agent      string          `json:"agent,omitempty"`
	Model      string          `json:"model,omitempty"`
	Repeat     int             `json:"repeat,omitempty" minimum:"1" maximum:"100"`
	MaxCostUSD float64         `json:"max_cost_usd,omitempty" exclusiveMinimum:"0" doc:"For the whole job; 10 by default"`
	Edits      []tooledit.Edit `json:"edits,omitempty" maxItems:"2000" doc:"A draft, to measure without and with it"`
	Fresh      bool            `json:"fresh,omitempty" doc:"For a draft: reuse no earlier result"`
	Rounds     int             `json:"tune_rounds,omitempty" minimum:"1" maximum:"20" doc:"Tune, and try this many edits"`
}

type evalStartInput struct{ Body evalStart }

// A jobPlan is a job whose suite has been checked against the agent as the files have it.
type jobPlan struct {
	evalStart
	*runningJob
	suite   *eval.Suite
	request ops.EvalRequest
	saved   *ops.Eval
	// spentBefore is the cost of the job's earlier stage. Only its work uses it.
	spentBefore float64
}

func (s *Server) startEval(ctx context.Context, in *evalStartInput) (job EvalJob, _ error) {
	plan, err := s.planJob(ctx, in.Body)
	switch {
	case err != nil:
	case plan.Rounds > 0 && len(plan.Edits) > 0:
		err = fmt.Errorf("%w job: a tuning starts from the files; keep or drop the draft first", werk.ErrInvalid)
	case plan.Rounds > 0:
		job, err = s.startTuning(ctx, plan)
	case len(plan.Edits) > 0:
		job, err = s.startDraft(ctx, plan)
	default:
		job, err = s.launch(ctx, plan.runningJob, func(ctx context.Context) error {
			result, err := s.score(ctx, plan.saved)
			if err == nil {
				plan.update(func(job *wholeEvalJob) { job.Result = result.ID })
			}
			return err
		})
	}
	return job, s.rejected(err)
}

func (s *Server) planJob(ctx context.Context, start evalStart) (*jobPlan, error) {
	s.Folder.Refresh(false)
	path, err := s.Evals.SuitePath(start.Suite)
	if err != nil {
		return nil, err
	}
	suite, err := s.Evals.ReadSuite(path)
	if err != nil {
		return nil, err
	}
	plan := &jobPlan{evalStart: start, runningJob: &runningJob{}, suite: suite}
	plan.request = ops.EvalRequest{Agent: start.Agent, Model: start.Model, Options: eval.Options{
		Repeat:     start.Repeat,
		MaxCostUSD: cmp.Or(start.MaxCostUSD, ops.DefaultEvalCostUSD),
		User:       Caller(ctx).User(),
	}}
	if start.Rounds == 0 {
		plan.request.OnProgress = plan.noteProgress
	}
	plan.saved, err = s.Evals.Prepare(ctx, suite, plan.request)
	if err != nil {
		return nil, err
	}
	plan.job.EvalJob = EvalJob{
		Kind:       "eval",
		Suite:      start.Suite,
		Agent:      plan.saved.Agent.Name,
		Progress:   eval.Progress{Total: len(suite.Cases) * max(start.Repeat, 1)},
		MaxCostUSD: plan.request.MaxCostUSD,
	}
	return plan, nil
}

func (plan *jobPlan) noteProgress(progress eval.Progress) {
	progress.CostUSD += plan.spentBefore
	plan.update(func(job *wholeEvalJob) { job.Progress = progress })
}

// score runs an eval, and returns its result with the ID under which all nodes have it.
func (s *Server) score(ctx context.Context, prepared *ops.Eval) (*eval.Result, error) {
	inputs := prepared.Inputs()
	result, err := prepared.Run(ctx)
	if err != nil {
		return nil, err
	}
	result.ID, err = s.shareResult(ctx, *result, inputs)
	return result, err
}

// startDraft measures a suite without and with edits. The draft is a project of its own, which no run can reach.
func (s *Server) startDraft(ctx context.Context, plan *jobPlan) (job EvalJob, err error) {
	set := change.New(s.Folder)
	if err := writeEdits(ctx, set, plan.job.Agent, plan.Edits); err != nil {
		return job, err
	}
	request := plan.request
	request.Draft, err = set.Draft(ctx)
	if err != nil {
		return job, err
	}
	defer func() {
		if err != nil {
			_ = request.Draft.Close()
		}
	}()
	drafted, err := s.Evals.Prepare(ctx, plan.suite, request)
	if err != nil {
		return job, err
	}
	plan.job.Kind, plan.job.Stage, plan.job.Edits = "draft", "before", plan.Edits
	if !plan.Fresh {
		plan.job.Before, err = s.EvalResultOf(ctx, plan.saved.Inputs())
		if err != nil {
			return job, err
		}
		plan.job.Reused = plan.job.Before != ""
	}
	return s.launch(ctx, plan.runningJob, func(ctx context.Context) error {
		defer request.Draft.Close()
		return s.measureDraft(ctx, plan, drafted)
	})
}

func (s *Server) measureDraft(ctx context.Context, plan *jobPlan, drafted *ops.Eval) error {
	if !plan.current().Reused {
		before, err := s.score(ctx, plan.saved)
		if err != nil {
			return err
		}
		plan.update(func(job *wholeEvalJob) { job.Before = before.ID })
		if before.Stopped != "" {
			return fmt.Errorf("the draft was not run: %s", before.Stopped)
		}
		plan.spentBefore = before.Usage.CostUSD
		drafted.Deduct(plan.spentBefore)
	}
	plan.update(func(job *wholeEvalJob) { job.Stage, job.Done = "after", 0 })
	after, err := s.score(ctx, drafted)
	if err == nil {
		plan.update(func(job *wholeEvalJob) { job.Result = after.ID })
	}
	return err
}

// startTuning looks for edits that help. Those that it keeps are the job's draft.
func (s *Server) startTuning(ctx context.Context, plan *jobPlan) (EvalJob, error) {
	if err := plan.saved.CheckTune(); err != nil {
		return EvalJob{}, err
	}
	plan.job.Kind, plan.job.Stage, plan.job.Rounds = "tune", "baseline", plan.Rounds
	options := eval.TuneOptions{Rounds: plan.Rounds, OnStage: func(at eval.TuneProgress) {
		plan.update(func(job *wholeEvalJob) {
			job.Stage, job.Round = at.Stage, at.Round
			job.Progress = eval.Progress{Done: at.Done, Total: at.Total, CostUSD: at.CostUSD}
		})
	}}
	earlier, err := s.EvalResultOf(ctx, plan.saved.Inputs())
	if earlier != "" && !plan.Fresh {
		options.Baseline, err = s.loadResult(ctx, earlier)
		plan.job.Reused = true
	}
	if err != nil {
		return EvalJob{}, err
	}
	return s.launch(ctx, plan.runningJob, func(ctx context.Context) error {
		tuned, err := plan.saved.Tune(ctx, options)
		if err != nil {
			return err
		}
		detail := EvalDetail{Tuning: tuned.Tuning, Edits: plan.saved.DraftOf(tuned)}
		plan.update(func(job *wholeEvalJob) { job.EvalDetail, job.CostUSD = detail, tuned.Usage.CostUSD })
		return nil
	})
}
