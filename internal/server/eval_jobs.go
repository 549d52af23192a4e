package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/tooledit"
)

const (
	maxRunningEvals = 4 // on one node
	// reportEvery is how often a job's node stores its progress, and looks for a cancel.
	reportEvery = 500 * time.Millisecond
	// silentTooLong is the time without a report after which a job's node counts as gone.
	silentTooLong = 15 * time.Second
	// cancelWait is how long a cancel waits for its job to end.
	cancelWait = 10 * time.Second
)

// evalJobs holds the evals and tunings that run on this node. Their state is in the database, for all nodes.
type evalJobs struct {
	ctx     context.Context // ends when the server drains
	stopAll context.CancelFunc
	running sync.WaitGroup
	// heads caches by ID the results that are stored in files, without their cases. A saved result never changes.
	heads sync.Map

	mu    sync.Mutex // guards count, and keeps a job from starting during stopAll
	count int
}

// An EvalJob is a run of a suite, of a draft or of a tuning, as a list shows it.
type EvalJob struct {
	ID     string `json:"id"`
	Kind   string `json:"kind" enum:"eval,draft,tune"`
	Suite  string `json:"suite"`
	Agent  string `json:"agent"`
	Status string `json:"status" enum:"running,done,failed,cancelled,interrupted" doc:"interrupted: its server was stopped"`
	Stage  string `json:"stage,omitempty" enum:"before,after,baseline,proposing,held_out,seen" doc:"What done and total count"`
	Round  int    `json:"round,omitempty"`
	Rounds int    `json:"rounds,omitempty"`
	eval.Progress
	MaxCostUSD float64   `json:"max_cost_usd"`
	Started    time.Time `json:"started"`
	Result     string    `json:"result,omitempty" doc:"The ID of its result; for a draft, that with the edits"`
	Before     string    `json:"before,omitempty" doc:"For a draft: the ID of the result without the edits"`
	Reused     bool      `json:"reused,omitempty" doc:"That result is an earlier one of today, of the same files and cases"`
	Error      string    `json:"error,omitempty"`
}

// EvalDetail is what a list of jobs leaves out.
type EvalDetail struct {
	Edits  []tooledit.Edit `json:"edits,omitempty" doc:"The draft that is measured, or that a tuning proposes"`
	Tuning *eval.Tuning    `json:"tuning,omitempty"`
}

// wholeEvalJob embeds exported types, since the API's description leaves out others.
type wholeEvalJob struct {
	EvalJob
	EvalDetail
}

// A runningJob is a job on its own node.
type runningJob struct {
	mu  sync.Mutex
	job wholeEvalJob
}

func (r *runningJob) update(change func(*wholeEvalJob)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.job)
}

func (r *runningJob) current() wholeEvalJob {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.job
}

func (j wholeEvalJob) row() records.EvalJob {
	state, _ := json.Marshal(j.EvalJob) // both hold only what was valid JSON
	detail, _ := json.Marshal(j.EvalDetail)
	return records.EvalJob{ID: j.ID, State: state, Detail: detail}
}

// launch stores a job and starts its work, which is not called if there is an error.
func (s *Server) launch(ctx context.Context, r *runningJob, work func(context.Context) error) (EvalJob, error) {
	r.job.ID = "job_" + strings.ToLower(rand.Text()[:12])
	r.job.Status, r.job.Started = "running", time.Now().UTC()
	started := r.job.EvalJob

	s.evals.mu.Lock()
	defer s.evals.mu.Unlock()
	if s.evals.count >= maxRunningEvals || s.evals.ctx.Err() != nil {
		const message = "no more evals can run now; try again when one has ended"
		return EvalJob{}, problemf(http.StatusTooManyRequests, "rate_limited", message).because("evals_busy")
	}
	if err := s.AddEvalJob(ctx, r.job.row()); err != nil {
		return EvalJob{}, err
	}
	s.evals.count++
	s.evals.running.Go(func() { s.runJob(r, work) })
	return started, nil
}

func (s *Server) runJob(r *runningJob, work func(context.Context) error) {
	ctx, stop := context.WithCancel(s.evals.ctx)
	defer stop()
	err := s.reportDuring(r, stop, func() error { return work(ctx) })

	job := r.current()
	switch {
	case s.evals.ctx.Err() != nil:
		job.Status = "interrupted"
	case ctx.Err() != nil:
		job.Status = "cancelled"
	case err != nil:
		job.Status, job.Error = "failed", s.Folder.Redact(err.Error())
	default:
		job.Status = "done"
	}
	s.evals.mu.Lock()
	s.evals.count--
	s.evals.mu.Unlock()
	saving, done := afterEnd(ctx)
	defer done()
	if err := s.EndEvalJob(saving, job.row()); err != nil {
		s.Log.Error("the end of an eval could not be stored", "job", job.ID, "error", s.Folder.Redact(err.Error()))
	}
}

// afterEnd returns a context for storing what a job has found, also if the job was stopped.
func afterEnd(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), silentTooLong)
}

// reportDuring stores a job's progress while it works, and calls stop once it is cancelled.
func (s *Server) reportDuring(r *runningJob, stop func(), work func() error) error {
	ended := make(chan error, 1)
	go func() { ended <- work() }()
	ticks := time.NewTicker(reportEvery)
	defer ticks.Stop()
	for {
		select {
		case err := <-ended:
			return err
		case <-ticks.C:
			job := wholeEvalJob{EvalJob: r.current().EvalJob}
			ctx, done := afterEnd(s.evals.ctx)
			cancelled, _ := s.ReportEvalJob(ctx, job.ID, job.row().State) // the next tick tries again
			done()
			if cancelled {
				stop()
			}
		}
	}
}

func jobOf(row records.EvalJob) (job EvalJob, err error) {
	err = json.Unmarshal(row.State, &job)
	if job.Status == "running" && time.Since(row.Reported) > silentTooLong {
		job.Status = "interrupted"
	}
	return job, err
}

func (s *Server) listEvals(ctx context.Context, _ *None) (jobs []EvalJob, _ error) {
	rows, err := s.EvalJobs(ctx)
	for _, row := range rows {
		job, unreadable := jobOf(row)
		jobs, err = append(jobs, job), errors.Join(err, unreadable)
	}
	return jobs, err
}

func (s *Server) getEval(ctx context.Context, in *ByID) (job wholeEvalJob, _ error) {
	row, err := s.EvalJob(ctx, in.ID)
	if err != nil {
		return job, err
	}
	if row.ID == "" {
		return job, NotFound("job", in.ID)
	}
	job.EvalJob, err = jobOf(row)
	return job, errors.Join(err, rawjson.Decode(row.Detail, &job.EvalDetail))
}

// cancelEval returns the job once it has ended, on whichever node it runs.
func (s *Server) cancelEval(ctx context.Context, in *ByID) (EvalJob, error) {
	if err := s.CancelEvalJob(ctx, in.ID); err != nil {
		return EvalJob{}, err
	}
	for deadline := time.Now().Add(cancelWait); ; time.Sleep(reportEvery / 5) {
		job, err := s.getEval(ctx, in)
		if err != nil || job.Status != "running" || time.Now().After(deadline) {
			return job.EvalJob, err
		}
	}
}
