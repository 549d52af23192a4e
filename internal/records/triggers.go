package records

import (
	"context"
	"errors"
	"time"

	"github.com/werk/werk"
)

// A TriggerID names a workflow's mail trigger, webhook or schedule.
type TriggerID struct {
	Workflow string      `json:"workflow"`
	Origin   werk.Origin `json:"origin" enum:"mail,webhook,schedule"`
}

// TriggerState is what the servers have noted of a trigger.
type TriggerState struct {
	Paused       bool
	Checked      time.Time
	FailingSince time.Time
	Cause        string
	hour, runs   int64
}

// RunsSetAside returns how many runs have been allowed in the hour of now.
func (s TriggerState) RunsSetAside(now time.Time) int {
	if s.hour < HourOf(now) {
		return 0
	}
	return int(s.runs)
}

// HourOf numbers the hours in which runs are counted.
func HourOf(now time.Time) int64 { return now.Unix() / 3600 }

// TriggerState returns the zero state for a trigger that was never served.
func (r Records) TriggerState(ctx context.Context, id TriggerID) (TriggerState, error) {
	var s TriggerState
	targets := []any{&s.Paused, intoTime{&s.Checked}, intoTime{&s.FailingSince}, intoText{&s.Cause}, &s.hour, &s.runs}
	err := r.queryRow(ctx, targets, `SELECT paused, checked, failing_since, cause, hour, runs
		FROM werk_triggers WHERE workflow = $1 AND origin = $2`, id.Workflow, string(id.Origin))
	return s, err
}

// NoteHealth records that a trigger works, or with a cause that it does not.
func (r Records) NoteHealth(ctx context.Context, id TriggerID, now time.Time, cause string) error {
	var failingSince int64
	if cause != "" {
		failingSince = now.UnixNano()
	}
	return r.Store.Exec(ctx, `INSERT INTO werk_triggers (workflow, origin, checked, failing_since, cause)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT (workflow, origin) DO UPDATE
		SET checked = excluded.checked, cause = excluded.cause, failing_since = CASE
			WHEN excluded.failing_since > 0 AND werk_triggers.failing_since > 0 THEN werk_triggers.failing_since
			ELSE excluded.failing_since END`,
		id.Workflow, string(id.Origin), now.UnixNano(), failingSince, []byte(cause))
}

// Pause stops a trigger from starting runs, or lets it go on. A schedule that
// goes on makes up for no moment of its pause.
func (r Records) Pause(ctx context.Context, id TriggerID, paused bool) error {
	if id.Origin == werk.FromSchedule && !paused {
		err := r.Store.Exec(ctx, `UPDATE werk_schedules SET line = '' WHERE workflow = $1
			AND EXISTS (SELECT 1 FROM werk_triggers WHERE workflow = $1 AND origin = 'schedule' AND paused)`,
			id.Workflow)
		if err != nil {
			return err
		}
	}
	return r.Store.Exec(ctx, `INSERT INTO werk_triggers (workflow, origin, paused) VALUES ($1, $2, $3)
		ON CONFLICT (workflow, origin) DO UPDATE SET paused = excluded.paused`, id.Workflow, string(id.Origin), paused)
}

// SetRunsAside takes some of the runs that a trigger may start in the hour of now, on
// all nodes together. It takes none and reports false if that would pass the limit.
func (r Records) SetRunsAside(ctx context.Context, id TriggerID, now time.Time, runs, limit int) (bool, error) {
	return r.exec(ctx, `INSERT INTO werk_triggers (workflow, origin, hour, runs) VALUES ($1, $2, $3, $4)
		ON CONFLICT (workflow, origin) DO UPDATE
		SET runs = excluded.runs + CASE WHEN werk_triggers.hour < excluded.hour THEN 0 ELSE werk_triggers.runs END,
			hour = CASE WHEN werk_triggers.hour < excluded.hour THEN excluded.hour ELSE werk_triggers.hour END
		WHERE werk_triggers.hour < excluded.hour OR werk_triggers.runs + excluded.runs <= $5`,
		id.Workflow, string(id.Origin), HourOf(now), runs, limit)
}

// Spent returns what an agent's runs have cost on a day, such as 2027-01-31. That leaves out
// its evals, whose slot is negative.
func (r Records) Spent(ctx context.Context, agent, day string) (usd float64, _ error) {
	const sum = `SELECT coalesce(sum(cost_usd), 0) FROM werk_spend WHERE day = $1 AND agent = $2 AND slot >= 0`
	err := r.queryRow(ctx, []any{&usd}, sum, day, agent)
	return usd, err
}

// HoldTriggers is for a restored backup, which cannot know what has run since it was made.
// What waited then, the deliveries of the cancelled runs, and the mail that has come since, start only
// when an admin says so.
func (r Records) HoldTriggers(ctx context.Context, cancelled ...string) error {
	const hold = `UPDATE werk_deliveries SET state = 'held', reason = 'restored' WHERE state <> 'ended' AND `
	for _, run := range cancelled {
		if err := r.Store.Exec(ctx, hold+`run = $1`, run); err != nil {
			return err
		}
	}
	return errors.Join(
		r.Store.Exec(ctx, `UPDATE werk_alerts SET mailed = TRUE, posted = TRUE`),
		r.Store.Exec(ctx, `UPDATE werk_mailboxes SET restored = TRUE`),
		r.Store.Exec(ctx, `UPDATE werk_deliveries SET restored = TRUE`),
		r.Store.Exec(ctx, hold+`state IN ('waiting', 'starting')`),
	)
}
