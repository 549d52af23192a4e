package deliveries

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/workflows"
)

// SilentAfter is how long a trigger counts as served after a node last looked after it.
const SilentAfter = 2 * time.Minute

// A Trigger is a workflow's mail trigger, webhook or schedule, as the files have it.
type Trigger struct {
	records.TriggerID
	As       string
	Settings *project.Trigger // nil for a schedule
	workflow *workflows.Workflow
}

// List returns the triggers that the project allows, by the name of their workflow.
func List(p *project.Project) (all []Trigger) {
	for _, name := range p.Workflows.Names() {
		all = append(all, triggersOf(p, name)...)
	}
	return all
}

func triggersOf(p *project.Project, name string) (triggers []Trigger) {
	w, err := p.Workflows.Get(name, project.Operator)
	if err != nil {
		return nil
	}
	if settings := p.Workflows.Trigger(name); settings != nil {
		id := records.TriggerID{Workflow: name, Origin: settings.Origin()}
		triggers = append(triggers, Trigger{id, settings.As, settings, w})
	}
	if w.Schedule != nil {
		id := records.TriggerID{Workflow: name, Origin: werk.FromSchedule}
		triggers = append(triggers, Trigger{id, w.Schedule.As, nil, w})
	}
	return triggers
}

// Find returns a trigger, or werk.ErrNotFound.
func Find(p *project.Project, id records.TriggerID) (Trigger, error) {
	for _, trigger := range triggersOf(p, id.Workflow) {
		if trigger.TriggerID == id {
			return trigger, nil
		}
	}
	return Trigger{}, fmt.Errorf("%s trigger of the workflow %q: %w", id.Origin, id.Workflow, werk.ErrNotFound)
}

// State says whether a trigger starts runs, and if not, why.
type State string

// The states of a trigger.
const (
	Active     State = "active"
	Paused     State = "paused"
	Failing    State = "failing"
	Unserved   State = "unserved" // no server looks after it
	RunsCapped State = "runs_capped"
	CostCapped State = "cost_capped"
	busy       State = "busy" // too many runs are queued
)

// A Status is a trigger as it stands.
type Status struct {
	records.TriggerID
	Source       string    `json:"source" doc:"The integration and folder, the path, or the cron line"`
	As           string    `json:"as"`
	State        State     `json:"state" enum:"active,paused,failing,unserved,runs_capped,cost_capped"`
	Cause        string    `json:"cause,omitempty" doc:"Why it is failing"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	Checked      time.Time `json:"checked,omitzero" doc:"When a server last looked after it"`
	Last         time.Time `json:"last,omitzero" doc:"When the last delivery came"`
	Next         time.Time `json:"next,omitzero" doc:"When a schedule is next due"`
	Waiting      int       `json:"waiting" doc:"Deliveries that will start by themselves"`
	Held         int       `json:"held" doc:"Deliveries that start only when an admin says so"`
	RunsPerHour  int       `json:"runs_per_hour,omitempty"`
	DailyUSD     float64   `json:"daily_usd,omitempty"`
}

// Statuses returns the status of each trigger and schedule.
func (in *Intake) Statuses(ctx context.Context, now time.Time) ([]Status, error) {
	backlogs, err := in.Backlogs(ctx)
	if err != nil {
		return nil, err
	}
	statuses := []Status{}
	for _, trigger := range List(in.Folder.Project()) {
		status, err := in.status(ctx, trigger, backlogs, now)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func (in *Intake) status(ctx context.Context, t Trigger, backlogs []records.Backlog, now time.Time) (Status, error) {
	status := t.describe(now)
	for _, backlog := range backlogs {
		switch {
		case backlog.TriggerID != t.TriggerID:
		case backlog.State == records.Held:
			status.Held += backlog.Count
		default:
			status.Waiting += backlog.Count
		}
	}
	last, err := in.Deliveries(ctx, records.DeliveryFilter{Workflow: t.Workflow, Origin: t.Origin, Limit: 1})
	if err != nil {
		return status, err
	}
	if len(last) > 0 {
		status.Last = last[0].Received
	}
	state, err := in.TriggerState(ctx, t.TriggerID)
	if err != nil {
		return status, err
	}
	status.Cause, status.FailingSince, status.Checked = state.Cause, state.FailingSince, state.Checked
	capped, err := in.capped(ctx, t, state, now)
	switch {
	case state.Paused:
		status.State = Paused
	case now.Sub(state.Checked) > SilentAfter:
		status.State = Unserved
	case state.Cause != "":
		status.State = Failing
	default:
		status.State = cmp.Or(capped, Active)
	}
	return status, err
}

func (t Trigger) describe(now time.Time) Status {
	status := Status{TriggerID: t.TriggerID, As: cmp.Or(t.As, project.Operator.ID)}
	if t.Settings == nil {
		status.Source, status.Next = t.workflow.Schedule.Cron, t.workflow.Next(now)
		return status
	}
	status.RunsPerHour, status.DailyUSD = t.Settings.RunsPerHour, t.Settings.DailyUSD
	status.Source = "/api/v1/hooks/" + t.Workflow
	if mail := t.Settings.Mail; mail != nil {
		status.Source = mail.Via + "/" + mail.Folder
	}
	return status
}

// SetPaused pauses a trigger or lets it go on. Mails and webhooks that come during a pause wait.
func (in *Intake) SetPaused(ctx context.Context, id records.TriggerID, paused bool) error {
	if _, err := Find(in.Folder.Project(), id); err != nil {
		return err
	}
	return in.Pause(ctx, id, paused)
}

// Report records that a node looks after a trigger, and what keeps it from working, if anything does.
func (in *Intake) Report(ctx context.Context, id records.TriggerID, now time.Time, problem error) error {
	if problem == nil {
		_, problem = in.Ready(ctx, id)
	}
	cause := ""
	if problem != nil {
		cause = clip.To(in.Folder.Redact(problem.Error()), 1000)
	}
	state, err := in.TriggerState(ctx, id)
	if err != nil || state.Cause == cause && now.Sub(state.Checked) < SilentAfter/6 {
		return err
	}
	return in.NoteHealth(ctx, id, now, cause)
}
