package workflows

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
)

// A Schedule runs a workflow by itself.
type Schedule struct {
	Cron  string          `json:"cron" werk:"required" jsonschema:"Minute, hour, day, month and weekday, in the project's time zone"`
	As    string          `json:"as" jsonschema:"The user for whom it runs; the operator by default"`
	Input json.RawMessage `json:"input"`
}

// A ScheduleState is how far a schedule has got. It is zero for one that was never seen.
type ScheduleState struct {
	Line  string    // the cron line and its zone; empty makes the schedule begin anew
	Since time.Time // only later moments are still to be run
}

// A ScheduleStore keeps the state of each schedule for all machines.
type ScheduleStore interface {
	Schedule(ctx context.Context, workflow string) (ScheduleState, error)
	// MoveSchedule replaces a state, and reports false if it is no longer from.
	MoveSchedule(ctx context.Context, workflow string, from, to ScheduleState) (bool, error)
	// RecordFiring is called before the schedule moves on, and so perhaps more than once.
	// If firstDue is before the firing's time, the moments from it on were missed.
	RecordFiring(ctx context.Context, workflow string, firing Firing, firstDue time.Time) error
}

// A Firing is what came of a moment on a schedule.
type Firing struct {
	Due     time.Time
	Run     string // the run to advance; with Skipped, the one that is in the way
	Skipped bool
}

// Next returns when the schedule is next due, or zero without a schedule.
func (w *Workflow) Next(after time.Time) time.Time {
	if w.timetable == nil {
		return time.Time{}
	}
	return w.timetable.next(after)
}

// Fire starts the run for the schedule's latest moment, and returns nil if that
// has been dealt with. Any number of machines may call it at any time: a moment
// starts one run. Of the moments missed while none called it only the last is
// made up for, and one that comes while the last run is unfinished is skipped.
// A schedule begins when Fire first sees it, and anew when its line or its zone changes.
func (w *Workflow) Fire(
	ctx context.Context, runner *werk.Runner, store ScheduleStore, user werk.User, now time.Time,
) (*Firing, error) {
	if w.timetable == nil {
		return nil, nil
	}
	state, err := w.currentState(ctx, runner.Journal(), store, now)
	if err != nil || state.Line != w.line() {
		return nil, err
	}
	due := w.timetable.latest(state.Since, now)
	if !due.After(state.Since) {
		return nil, nil
	}
	firing, err := w.startUnlessBusy(ctx, runner, user, due)
	if err == nil {
		err = store.RecordFiring(ctx, w.Name, *firing, w.Next(state.Since))
	}
	if err != nil {
		return nil, err
	}
	moved, err := store.MoveSchedule(ctx, w.Name, state, ScheduleState{state.Line, due})
	if !moved {
		return nil, err
	}
	return firing, nil
}

func (w *Workflow) line() string { return w.Schedule.Cron + " " + w.timetable.zone.String() }

// currentState begins a schedule that is new or has changed.
func (w *Workflow) currentState(
	ctx context.Context, journal werk.Journal, store ScheduleStore, now time.Time,
) (ScheduleState, error) {
	stored, err := store.Schedule(ctx, w.Name)
	if err != nil || stored.Line == w.line() {
		return stored, err
	}
	since := now
	switch {
	case stored.Since.IsZero():
		since, err = w.sinceInFormat1(ctx, journal, now)
	case stored.Line != "":
		// Without this minute, machines whose files differ would keep each other from ever firing.
		since = now.Add(-time.Minute)
	}
	if stored.Since.After(since) {
		since = stored.Since
	}
	if err == nil {
		_, err = store.MoveSchedule(ctx, w.Name, stored, ScheduleState{w.line(), since})
	}
	if err != nil {
		return stored, err
	}
	return store.Schedule(ctx, w.Name)
}

// sinceInFormat1 returns how far a schedule had got in format 1, or now if it was not known there.
// That format kept the state as claims under hashed names, which no migration can read by itself.
func (w *Workflow) sinceInFormat1(ctx context.Context, journal werk.Journal, now time.Time) (time.Time, error) {
	begun, err := journal.Claimed(ctx, w.key("begun"))
	if errors.Is(err, werk.ErrNotFound) {
		return now, nil
	}
	if err != nil || begun.Holder != w.key(w.line()) {
		return now, err
	}
	latest := w.timetable.latest(begun.Since, now)
	_, err = journal.Claimed(ctx, w.momentKey(latest))
	if errors.Is(err, werk.ErrNotFound) {
		return begun.Since, nil
	}
	return latest, err
}

func (w *Workflow) momentKey(due time.Time) string { return w.key(due.UTC().Format(time.RFC3339)) }

func (w *Workflow) key(detail string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("schedule\x00"+w.Name+"\x00"+detail)))
}

// startUnlessBusy starts the run of a moment. Its key keeps two machines from starting one each.
func (w *Workflow) startUnlessBusy(
	ctx context.Context, runner *werk.Runner, user werk.User, due time.Time,
) (*Firing, error) {
	task := werk.Task{
		Agent:   AgentPrefix + w.Name,
		Origin:  werk.FromSchedule,
		Message: "Scheduled for " + due.Format("2006-01-02 15:04 MST"),
		Input:   w.Schedule.Input,
		User:    user,
		Key:     w.momentKey(due),
	}
	for _, status := range []werk.Status{werk.Running, werk.Waiting} {
		filter := werk.RunFilter{Agent: task.Agent, Origin: werk.FromSchedule, Status: status, RootsOnly: true}
		unfinished, err := runner.Journal().Runs(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, run := range unfinished {
			if run.Message != task.Message { // else another machine has just started this very task
				return &Firing{Due: due, Run: run.ID, Skipped: true}, nil
			}
		}
	}
	started, err := runner.Start(ctx, task)
	return &Firing{Due: due, Run: started.ID}, err
}
