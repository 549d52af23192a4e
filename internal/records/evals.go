package records

import (
	"context"
	"time"
)

// keptEvalJobs is how many of the newest jobs stay. Each has at most two results.
const keptEvalJobs = 100

// An EvalJob is an eval or a tuning that a server runs or has run. State and Detail are the server's JSON.
type EvalJob struct {
	ID            string
	Reported      time.Time
	State, Detail []byte
}

// AddEvalJob stores a new job, and deletes the jobs and results that are too old to keep.
func (r Records) AddEvalJob(ctx context.Context, job EvalJob) error {
	now := time.Now()
	const prune = `DELETE FROM werk_eval_jobs WHERE reported < $1
		AND id NOT IN (SELECT id FROM werk_eval_jobs ORDER BY started DESC LIMIT $2)`
	if err := r.Store.Exec(ctx, prune, now.Add(-time.Minute).UnixNano(), keptEvalJobs); err != nil {
		return err
	}
	const pruneResults = `DELETE FROM werk_eval_results
		WHERE id NOT IN (SELECT id FROM werk_eval_results ORDER BY stored DESC LIMIT $1)`
	if err := r.Store.Exec(ctx, pruneResults, 2*keptEvalJobs); err != nil {
		return err
	}
	const add = `INSERT INTO werk_eval_jobs (id, started, reported, state, detail) VALUES ($1, $2, $2, $3, $4)`
	return r.Store.Exec(ctx, add, job.ID, now.UnixNano(), job.State, job.Detail)
}

// ReportEvalJob stores a running job's state, and tells whether someone has cancelled it.
func (r Records) ReportEvalJob(ctx context.Context, id string, state []byte) (cancelled bool, _ error) {
	const report = `UPDATE werk_eval_jobs SET state = $2, reported = $3 WHERE id = $1`
	if err := r.Store.Exec(ctx, report, id, state, time.Now().UnixNano()); err != nil {
		return false, err
	}
	err := r.queryRow(ctx, []any{&cancelled}, `SELECT cancelled FROM werk_eval_jobs WHERE id = $1`, id)
	return cancelled, err
}

// EndEvalJob stores a job's last state.
func (r Records) EndEvalJob(ctx context.Context, job EvalJob) error {
	const end = `UPDATE werk_eval_jobs SET state = $2, detail = $3, reported = $4 WHERE id = $1`
	return r.Store.Exec(ctx, end, job.ID, job.State, job.Detail, time.Now().UnixNano())
}

// CancelEvalJob asks a job's node to stop it.
func (r Records) CancelEvalJob(ctx context.Context, id string) error {
	return r.Store.Exec(ctx, `UPDATE werk_eval_jobs SET cancelled = TRUE WHERE id = $1`, id)
}

// EvalJobs returns the newest jobs first, without their Detail.
func (r Records) EvalJobs(ctx context.Context) ([]EvalJob, error) {
	targets := func(job *EvalJob) []any { return []any{&job.ID, intoTime{&job.Reported}, &job.State} }
	const newest = `SELECT id, reported, state FROM werk_eval_jobs ORDER BY started DESC LIMIT $1`
	return query(ctx, r, targets, newest, keptEvalJobs)
}

// EvalJob returns one job. Its ID is empty if there is none.
func (r Records) EvalJob(ctx context.Context, id string) (job EvalJob, _ error) {
	targets := []any{&job.ID, intoTime{&job.Reported}, &job.State, &job.Detail}
	err := r.queryRow(ctx, targets, `SELECT id, reported, state, detail FROM werk_eval_jobs WHERE id = $1`, id)
	return job, err
}

// An EvalResult is a job's result as JSON.
type EvalResult struct {
	ID string
	// Inputs is equal for complete results that measured the same thing. It is empty for an incomplete result.
	Inputs        string
	Head, Content []byte
}

// AddEvalResult stores a result, unless its ID is taken.
func (r Records) AddEvalResult(ctx context.Context, result EvalResult) (added bool, _ error) {
	return r.exec(ctx, `INSERT INTO werk_eval_results (id, stored, inputs, head, content)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		result.ID, time.Now().UnixNano(), result.Inputs, result.Head, result.Content)
}

// EvalResultHeads returns the ID and the Head of each result.
func (r Records) EvalResultHeads(ctx context.Context) ([]EvalResult, error) {
	targets := func(result *EvalResult) []any { return []any{&result.ID, &result.Head} }
	return query(ctx, r, targets, `SELECT id, head FROM werk_eval_results`)
}

// EvalResultContent returns a result's Content, or nil.
func (r Records) EvalResultContent(ctx context.Context, id string) (content []byte, _ error) {
	err := r.queryRow(ctx, []any{&content}, `SELECT content FROM werk_eval_results WHERE id = $1`, id)
	return content, err
}

// EvalResultOf returns the ID of the newest result with these Inputs, or "".
func (r Records) EvalResultOf(ctx context.Context, inputs string) (id string, _ error) {
	const newest = `SELECT id FROM werk_eval_results WHERE inputs = $1 ORDER BY stored DESC LIMIT 1`
	err := r.queryRow(ctx, []any{&id}, newest, inputs)
	return id, err
}
