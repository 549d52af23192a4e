package background

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/workflows"
)

const momentLayout = "2006-01-02 15:04 MST"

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
	firing, err := w.Fire(ctx, j.Runner, scheduleStore{j.Records, w}, user, now)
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

// A scheduleStore keeps each moment of one schedule as a delivery.
type scheduleStore struct {
	records.Records
	workflow *workflows.Workflow
}

// RecordFiring implements [workflows.ScheduleStore].
func (s scheduleStore) RecordFiring(ctx context.Context, from workflows.ScheduleState, firing workflows.Firing) error {
	name, due := s.workflow.Name, firing.Due.Format(momentLayout)
	if missed := s.workflow.Next(from.Since); missed.Before(firing.Due) {
		cause := fmt.Sprintf("no run could be started from %s until %s", missed.Format(momentLayout), due)
		if err := s.Raise(ctx, records.NewAlert(records.TimeSkipped, name, due, cause)); err != nil {
			return err
		}
	}
	d := records.NewDelivery(records.TriggerID{Workflow: name, Origin: werk.FromSchedule}, due, firing.Due)
	if firing.Skipped {
		d.State, d.Reason, d.Title = records.Ignored, deliveries.ReasonSkipped, due
		alert := records.NewAlert(records.TimeSkipped, name, firing.Run, "at "+due+" the last run had not ended")
		alert.Run = firing.Run
		return errors.Join(s.Raise(ctx, alert), s.AddDelivery(ctx, d))
	}
	d.State = records.Started
	// Another machine may have stored this moment as skipped, just before the last run ended.
	return errors.Join(s.AddDelivery(ctx, withRun(d, firing.Run)), s.SetRun(ctx, d, firing.Run))
}

func withRun(d records.Delivery, run string) records.Delivery {
	d.Run = run
	return d
}
