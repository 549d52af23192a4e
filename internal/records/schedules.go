package records

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/workflows"
)

// MomentLayout is how a moment is written in an alert.
const MomentLayout = "2006-01-02 15:04 MST"

// Schedule implements [workflows.ScheduleStore].
func (r Records) Schedule(ctx context.Context, workflow string) (state workflows.ScheduleState, _ error) {
	var since int64
	const query = `SELECT line, since FROM werk_schedules WHERE workflow = $1`
	err := r.Store.DB().QueryRowContext(ctx, query, workflow).Scan(&state.Line, &since)
	if errors.Is(err, sql.ErrNoRows) {
		return state, nil
	}
	state.Since = time.UnixMilli(since)
	return state, err
}

// MoveSchedule implements [workflows.ScheduleStore].
func (r Records) MoveSchedule(ctx context.Context, workflow string, from, to workflows.ScheduleState) (bool, error) {
	return r.exec(ctx, `INSERT INTO werk_schedules VALUES ($1, $2, $3)
		ON CONFLICT (workflow) DO UPDATE SET line = excluded.line, since = excluded.since
		WHERE werk_schedules.line = $4 AND werk_schedules.since = $5`,
		workflow, to.Line, to.Since.UnixMilli(), from.Line, from.Since.UnixMilli())
}

// RecordFiring implements [workflows.ScheduleStore]. It keeps each moment as a delivery.
func (r Records) RecordFiring(ctx context.Context, workflow string, firing workflows.Firing, firstDue time.Time) error {
	due := firing.Due.Format(MomentLayout)
	if firstDue.Before(firing.Due) {
		cause := fmt.Sprintf("no run could be started from %s until %s", firstDue.Format(MomentLayout), due)
		if err := r.Raise(ctx, NewAlert(TimeSkipped, workflow, due, cause)); err != nil {
			return err
		}
	}
	withoutRun := NewDelivery(TriggerID{workflow, werk.FromSchedule}, due, firing.Due)
	d := withoutRun
	if firing.Skipped {
		d.State, d.Reason, d.Title = Ignored, "skipped", due
		alert := NewAlert(TimeSkipped, workflow, firing.Run, "at "+due+" the last run had not ended")
		alert.Run = firing.Run
		return errors.Join(r.Raise(ctx, alert), r.AddDelivery(ctx, d))
	}
	d.State, d.Run = Started, firing.Run
	// Another machine may have stored this moment as skipped, just before the last run ended.
	return errors.Join(r.AddDelivery(ctx, d), r.SetRun(ctx, withoutRun, firing.Run))
}

// RestartSchedules makes the known schedules, and those named, begin anew when they are
// next seen. They then make up for no moment that lies before.
func (r Records) RestartSchedules(ctx context.Context, names []string) error {
	for _, name := range names {
		const insert = `INSERT INTO werk_schedules VALUES ($1, '', $2) ON CONFLICT DO NOTHING`
		if _, err := r.exec(ctx, insert, name, time.Now().UnixMilli()); err != nil {
			return err
		}
	}
	_, err := r.exec(ctx, `UPDATE werk_schedules SET line = ''`)
	return err
}
