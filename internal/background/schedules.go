package background

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/workflows"
)

// FireSchedules starts the runs that are due.
func (j *Jobs) FireSchedules(ctx context.Context, now time.Time) error {
	var errs []error
	for _, w := range j.Folder.Project().Workflows.Scheduled() {
		id := records.TriggerID{Workflow: w.Name, Origin: werk.FromSchedule}
		err := j.fireSchedule(ctx, w, id, now)
		if err != nil {
			errs = append(errs, fmt.Errorf("workflow %s: %w", w.Name, err))
		}
		errs = append(errs, j.Intake.Report(ctx, id, now, err))
	}
	return errors.Join(errs...)
}

func (j *Jobs) fireSchedule(ctx context.Context, w *workflows.Workflow, id records.TriggerID, now time.Time) error {
	ctx, release := context.WithCancel(ctx) // the agent is held until it ends
	defer release()
	state, err := j.TriggerState(ctx, id)
	if err != nil || state.Paused {
		return err
	}
	user, err := j.User(ctx, w.Schedule.As)
	if err != nil {
		return err
	}
	firing, err := w.Fire(ctx, j.Runner, j.Records, user, now)
	switch {
	case firing == nil:
		return err
	case firing.Skipped:
		const text = "a scheduled run was skipped, since the last has not ended"
		j.Log.Warn(text, "workflow", w.Name, "due", firing.Due, "run", firing.Run)
		return nil
	}
	j.Log.Info("a scheduled run was started", "workflow", w.Name, "due", firing.Due, "run", firing.Run)
	return j.Dispatcher.Wake(ctx, firing.Run, user.ID)
}
