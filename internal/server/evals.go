package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/reason"
)

const (
	maxRunningEvals = 4
	maxListedEvals  = 100
)

// evalJobs holds the evals that this server has started.
type evalJobs struct {
	ctx     context.Context // ends when the server drains
	stopAll context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	jobs []*evalJob // newest first
	// heads holds results without their cases, by ID. A saved result never changes.
	heads sync.Map
}

type evalJob struct {
	ID     string `json:"id"`
	Suite  string `json:"suite"`
	Agent  string `json:"agent"`
	Status string `json:"status" enum:"running,done,failed,cancelled"`
	eval.Progress
	Started time.Time `json:"started"`
	Result  string    `json:"result,omitempty" doc:"The ID of its result"`
	Error   string    `json:"error,omitempty"`

	stop  context.CancelFunc
	ended chan struct{}
}

type evalStartInput struct {
	Body struct {
		Suite  string `json:"suite"`
		Agent  string `json:"agent,omitempty"`
		Model  string `json:"model,omitempty"`
		Repeat int    `json:"repeat,omitempty" minimum:"1" maximum:"100"`
	}
}

type evalCompareInput struct {
	Before string `query:"before" required:"true"`
	After  string `query:"after" required:"true"`
}

// rejected gives a mistake in a suite the status of a wrong request, and not that of an outage.
func (s *Server) rejected(err error) error {
	if errors.Is(err, werk.ErrConfig) {
		return &Problem{Status: http.StatusUnprocessableEntity, Code: "config", Message: s.Folder.Redact(err.Error())}
	}
	return err
}

func (s *Server) startEval(ctx context.Context, in *evalStartInput) (evalJob, error) {
	job := &evalJob{
		ID:      "job_" + strings.ToLower(rand.Text()[:12]),
		Suite:   in.Body.Suite,
		Status:  "running",
		Started: time.Now().UTC(),
		ended:   make(chan struct{}),
	}
	path, err := s.Evals.SuitePath(in.Body.Suite)
	if err != nil {
		return evalJob{}, s.rejected(err)
	}
	suite, err := s.Evals.ReadSuite(path)
	if err != nil {
		return evalJob{}, s.rejected(err)
	}
	prepared, err := s.Evals.Prepare(
		ctx,
		suite,
		ops.EvalRequest{Agent: in.Body.Agent, Model: in.Body.Model, Options: eval.Options{
			Repeat: in.Body.Repeat, User: Caller(ctx).User(),
			OnProgress: func(progress eval.Progress) {
				s.evals.mu.Lock()
				defer s.evals.mu.Unlock()
				job.Progress = progress
			},
		}},
	)
	if err != nil {
		return evalJob{}, s.rejected(err)
	}
	job.Agent, job.Total = prepared.Agent.Name, len(suite.Cases)*max(in.Body.Repeat, 1)

	s.evals.mu.Lock()
	defer s.evals.mu.Unlock()
	running := slices.DeleteFunc(
		slices.Clone(s.evals.jobs), func(other *evalJob) bool { return other.Status != "running" },
	)
	if len(running) >= maxRunningEvals || s.evals.ctx.Err() != nil {
		return evalJob{}, &Problem{
			Status:  http.StatusTooManyRequests,
			Code:    "rate_limited",
			Message: "no more evals can run now; try again when one has ended",
			Reason:  reason.New("evals_busy"),
		}
	}
	s.evals.jobs = slices.Insert(s.evals.jobs, 0, job)
	if len(s.evals.jobs) > maxListedEvals && s.evals.jobs[len(s.evals.jobs)-1].Status != "running" {
		s.evals.jobs = s.evals.jobs[:len(s.evals.jobs)-1]
	}
	ctx, job.stop = context.WithCancel(s.evals.ctx)
	s.evals.running.Go(func() { s.runEval(ctx, job, prepared) })
	return *job, nil
}

func (s *Server) runEval(ctx context.Context, job *evalJob, prepared *ops.Eval) {
	defer close(job.ended)
	defer job.stop()
	result, err := prepared.Run(ctx)
	s.evals.mu.Lock()
	defer s.evals.mu.Unlock()
	switch {
	case err != nil:
		job.Status, job.Error = "failed", s.Folder.Redact(err.Error())
	case ctx.Err() != nil:
		job.Status, job.Result = "cancelled", result.ID
	default:
		job.Status, job.Result = "done", result.ID
	}
}

func (s *Server) listEvals(context.Context, *None) (jobs []evalJob, _ error) {
	s.evals.mu.Lock()
	defer s.evals.mu.Unlock()
	for _, job := range s.evals.jobs {
		jobs = append(jobs, *job)
	}
	return jobs, nil
}

func (s *Server) cancelEval(ctx context.Context, in *ByID) (evalJob, error) {
	s.evals.mu.Lock()
	defer s.evals.mu.Unlock()
	at := slices.IndexFunc(s.evals.jobs, func(job *evalJob) bool { return job.ID == in.ID })
	if at < 0 {
		return evalJob{}, NotFound("job", in.ID)
	}
	job := s.evals.jobs[at]
	job.stop()
	s.evals.mu.Unlock()
	select {
	case <-job.ended:
	case <-ctx.Done():
	}
	s.evals.mu.Lock()
	return *job, nil
}

func (s *Server) listResults(_ context.Context, in *Page) (results []*eval.Result, _ error) {
	store := s.Evals.Results()
	ids, err := store.IDs()
	for _, id := range ids {
		if in.Before != "" && id >= in.Before {
			continue
		}
		head, known := s.evals.heads.Load(id)
		if !known {
			result, err := eval.ReadResult(store.Path(id))
			if err != nil {
				continue // it says why when it is asked for by its ID
			}
			result.Cases = []eval.CaseResult{}
			head, _ = s.evals.heads.LoadOrStore(id, result)
		}
		results = append(results, head.(*eval.Result))
		if len(results) == in.Limit {
			break
		}
	}
	return results, err
}

func (s *Server) loadResult(id string) (*eval.Result, error) {
	result, err := s.Evals.Results().Load(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, NotFound("result", id)
	} else if err != nil {
		return nil, fmt.Errorf("%w result: %w", werk.ErrInvalid, err)
	}
	return result, nil
}

func (s *Server) compareResults(_ context.Context, in *evalCompareInput) (*eval.Comparison, error) {
	before, beforeErr := s.loadResult(in.Before)
	after, afterErr := s.loadResult(in.After)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	comparison, err := eval.Compare(before, after)
	if err != nil {
		return nil, fmt.Errorf("%w comparison: %w", werk.ErrInvalid, err)
	}
	return comparison, nil
}

func (s *Server) listSuites(context.Context, *None) ([]ops.SuiteInfo, error) {
	return s.Evals.Suites(), nil
}

func (s *Server) getResult(_ context.Context, in *ByID) (*eval.Result, error) {
	return s.loadResult(in.ID)
}
