package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/werk/werk"
)

const (
	riverQueue = "werk"
	// jobTimeout only lets River clear away a dead node's jobs. Their runs have
	// long gone on by then, since the lease decides that.
	jobTimeout = 24 * time.Hour
	// migrationLock is "werk" in ASCII.
	migrationLock = 0x7765726b
)

// advanceArgs is a job that advances one run for as many steps as it can. Jobs
// are not unique: a second one finds nothing to do, whereas River would drop a
// wake-up that arrives while the first still runs.
type advanceArgs struct {
	Run string `json:"run"`
}

func (advanceArgs) Kind() string { return "werk_advance" }

type onRiver struct {
	Config
	river.WorkerDefaults[advanceArgs]
	pool   *pgxpool.Pool
	schema string
	client *river.Client[pgx.Tx]
}

// River returns a Dispatcher that shares the runs among all nodes of the
// journal's PostgreSQL database. River's tables go into a schema of their own:
// sharing a program's, werk could become the leader that cleans up its jobs.
func River(ctx context.Context, config Config, pool *pgxpool.Pool) (Dispatcher, error) {
	d := &onRiver{Config: config.withDefaults(), pool: pool}
	err := pool.QueryRow(ctx, `SELECT concat(nullif(current_schema(), 'public') || '_', 'werk_queue')`).Scan(&d.schema)
	if err == nil {
		err = d.migrate(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("making the queue's tables in the schema %s: %w", d.schema, err)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, d)
	d.client, err = river.NewClient(riverpgxv5.New(pool), &river.Config{
		Schema:  d.schema,
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			riverQueue: {MaxWorkers: min(d.Running, river.QueueNumWorkersMax)},
		},
		FetchCooldown:               5 * time.Millisecond,
		FetchPollInterval:           200 * time.Millisecond,
		JobTimeout:                  jobTimeout,
		SoftStopTimeout:             cmp.Or(d.Grace, time.Nanosecond),
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: time.Minute,
		Logger:                      slog.New(warningsOnly{d.Log.Handler()}),
	})
	return d, err
}

func (d *onRiver) migrate(ctx context.Context) error {
	migrator, err := rivermigrate.New(
		riverpgxv5.New(d.pool), &rivermigrate.Config{Schema: d.schema, Logger: slog.New(slog.DiscardHandler)},
	)
	if err != nil {
		return err
	}
	if state, err := migrator.Validate(ctx, nil); err != nil || state.OK {
		return err
	}
	// Nodes that start together take turns. The lock ends with its connection.
	pooled, err := d.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	turn := pooled.Hijack()
	defer turn.Close(context.WithoutCancel(ctx))
	if _, err := turn.Exec(ctx, `SELECT pg_advisory_lock($1)`, migrationLock); err != nil {
		return err
	}
	// IF NOT EXISTS would need the right to create a schema, even where an administrator has made it.
	var missing bool
	err = turn.QueryRow(ctx, `SELECT to_regnamespace(quote_ident($1)) IS NULL`, d.schema).Scan(&missing)
	if missing {
		_, err = turn.Exec(ctx, `CREATE SCHEMA `+pgx.Identifier{d.schema}.Sanitize())
	}
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

var errNotAdvanced = errors.New("the run could not be advanced; see the node's log")

func (d *onRiver) Work(ctx context.Context, job *river.Job[advanceArgs]) error {
	err := advanceIfDue(ctx, d.Runner, job.Args.Run)
	if err == nil || ctx.Err() != nil || errors.Is(err, werk.ErrLeaseLost) { // another node has it, or will find it
		return nil
	}
	d.Log.Warn("a run could not be advanced", "run", job.Args.Run, "error", err, "retry_in", retryDelay(job.Attempt))
	return errNotAdvanced // River stores it, out of a purge's reach
}

func (d *onRiver) NextRetry(job *river.Job[advanceArgs]) time.Time {
	return time.Now().Add(retryDelay(job.Attempt))
}

const nowMillis = `CAST(date_part('epoch', now()) * 1000 AS BIGINT)`

// backlog counts the runs that could go on and that no node has taken yet.
func (d *onRiver) backlog(ctx context.Context, owner string) (all, own int, err error) {
	err = d.pool.QueryRow(ctx, `SELECT count(*), count(*) FILTER (WHERE owner = $1) FROM werk_threads
		WHERE due <= `+nowMillis+` AND leased_until <= `+nowMillis, owner).Scan(&all, &own)
	return all, own, err
}

func (d *onRiver) Admit(ctx context.Context, owner string) error {
	all, own, err := d.backlog(ctx, owner)
	if err == nil && all >= d.Queued && own > 0 {
		return ErrFull
	}
	return err
}

// Wake queues a job. The more runs an owner has in
// the queue, the lower the priority of the next, so a flood delays only its owner.
func (d *onRiver) Wake(ctx context.Context, run, owner string) error {
	_, own, err := d.backlog(ctx, owner)
	if err == nil {
		_, err = d.client.Insert(ctx, advanceArgs{run}, jobOptions(own))
	}
	return err
}

func jobOptions(place int) *river.InsertOpts {
	priority := 1
	for bound := 2; place > bound && priority < 4; bound *= 10 {
		priority++
	}
	return &river.InsertOpts{Queue: riverQueue, Priority: priority}
}

// sweep queues the due runs that have no job: those of a dead node, those of a
// process that is no node, and those past a deadline. Every node sweeps, since
// waiting for River's leader would add an election to each takeover.
func (d *onRiver) sweep(ctx context.Context, _ time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	rows, err := d.pool.Query(ctx, `SELECT run, row_number() OVER (PARTITION BY owner ORDER BY due) FROM werk_threads
		WHERE due <= `+nowMillis+` - 100 AND leased_until <= `+nowMillis+` AND NOT EXISTS (
			SELECT 1 FROM `+pgx.Identifier{d.schema, "river_job"}.Sanitize()+` WHERE queue = $1
				AND args ->> 'run' = werk_threads.run AND state IN ('available', 'retryable', 'running')
			AND (state <> 'running' OR attempted_at > now() - interval '2 seconds'))
		ORDER BY due LIMIT 5000`, riverQueue)
	if err != nil {
		return err
	}
	jobs, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (river.InsertManyParams, error) {
		var args advanceArgs
		var place int
		err := row.Scan(&args.Run, &place)
		return river.InsertManyParams{Args: args, InsertOpts: jobOptions(place)}, err
	})
	if err == nil && len(jobs) > 0 {
		_, err = d.client.InsertMany(ctx, jobs)
	}
	return err
}

func (d *onRiver) Serve(ctx context.Context) error {
	for failures := 1; ; failures++ { // a node may start while the database restarts
		err := d.client.Start(ctx)
		if err == nil {
			break
		}
		d.Log.Warn("the queue could not be started", "error", err)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(retryDelay(min(failures, 3))):
		}
	}
	Chore{Name: "the search for due runs", Every: sweepEvery, Do: d.sweep}.Repeat(ctx, d.Log)
	<-d.client.Stopped()
	return nil
}
