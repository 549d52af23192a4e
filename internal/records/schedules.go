package records

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/werk/werk/tools/workflows"
)

// Schedule is part of [workflows.ScheduleStore].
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

// MoveSchedule is part of [workflows.ScheduleStore].
func (r Records) MoveSchedule(ctx context.Context, workflow string, from, to workflows.ScheduleState) (bool, error) {
	return r.exec(ctx, `INSERT INTO werk_schedules VALUES ($1, $2, $3)
		ON CONFLICT (workflow) DO UPDATE SET line = excluded.line, since = excluded.since
		WHERE werk_schedules.line = $4 AND werk_schedules.since = $5`,
		workflow, to.Line, to.Since.UnixMilli(), from.Line, from.Since.UnixMilli())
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
