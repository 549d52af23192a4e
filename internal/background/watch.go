package background

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/tools/workflows"
)

const (
	// failingGrace keeps a dropped connection, or a restart of a mail server, from raising an alert.
	failingGrace       = time.Minute
	stalledAfter       = 15 * time.Minute
	defaultUnreadAfter = 4 * time.Hour
	finishedBatch      = 500
)

// ReportFailures raises an alert for each delivery whose run has failed, reached a limit or missed a write.
func (j *Jobs) ReportFailures(ctx context.Context, _ time.Time) error {
	for {
		finished, err := j.FinishedDeliveries(ctx, finishedBatch)
		if err != nil {
			return err
		}
		for _, d := range finished {
			if err := j.reportFailure(ctx, d); err != nil {
				return err
			}
		}
		if err := j.MarkEnded(ctx, finished); err != nil || len(finished) < finishedBatch {
			return err
		}
	}
}

func (j *Jobs) reportFailure(ctx context.Context, d records.Delivery) error {
	if !slices.Contains([]werk.Status{werk.Completed, werk.Failed, werk.Limit}, d.Status) {
		return nil
	}
	events, err := j.Store.Events(ctx, d.Thread, 0)
	if err != nil {
		return err
	}
	var alert records.Alert
	if d.Status == werk.Completed {
		missed := firstMissedWrite(events, d.Run)
		if missed == nil {
			return nil
		}
		cause := fmt.Sprintf("Step %s: %s", missed.Call, missed.Outcome.Text)
		alert = records.NewAlert(records.WriteMissed, d.Workflow, d.Run, cause)
		alert.Reason = reason.OfStep(missed.Call, missed.Outcome.Reason)
	} else {
		alert = records.NewAlert(records.RunFailed, d.Workflow, d.Run, d.Cause)
		alert.Reason = reasonOfEnd(events, d.Run)
	}
	alert.Run, alert.Delivery = d.Run, d.ID
	return j.Raise(ctx, alert)
}

func reasonOfEnd(events []werk.Event, run string) *werk.Reason {
	for _, e := range slices.Backward(events) {
		if e.Run == run && e.End != nil {
			return e.Reason
		}
	}
	return nil
}

// firstMissedWrite returns the end of a write that a workflow went on without, as a loop does
// by default, or nil. One that a person denied, or that once has held back, is not missed.
func firstMissedWrite(events []werk.Event, root string) *werk.Event {
	plans := map[string]bool{root: true} // A model or a program deals with its own failures.
	for i, e := range events {
		if e.Start != nil && plans[e.Start.Parent] && e.Start.Kind == werk.PlanRun && !e.Start.Borrows {
			plans[e.Run] = true
		}
		if e.Outcome == nil || e.Effect == werk.Read || !plans[e.Run] {
			continue
		}
		isRepeat := e.Outcome.Reason != nil && e.Outcome.Reason.Code == "repeated"
		if e.Outcome.Status == werk.CallFailed || e.Outcome.Status == werk.CallRefused && !isRepeat {
			return &events[i]
		}
	}
	return nil
}

// WatchTriggers keeps an alert for each trigger that does not work, or whose deliveries wait.
func (j *Jobs) WatchTriggers(ctx context.Context, now time.Time) error {
	for _, trigger := range deliveries.List(j.Folder.Project()) {
		if trigger.Origin != werk.FromWebhook { // the others have a job that reports on them
			continue
		}
		if err := j.Intake.Report(ctx, trigger.TriggerID, now, nil); err != nil {
			return err
		}
	}
	statuses, err := j.Intake.Statuses(ctx, now)
	if err != nil {
		return err
	}
	alerts, err := j.orphanAlerts(ctx, statuses)
	if err != nil {
		return err
	}
	for _, status := range statuses {
		alerts = append(alerts, j.triggerAlerts(status, now)...)
	}
	return j.SetConditions(ctx, alerts,
		records.TriggerFailing, records.RunsCapped, records.CostCapped, records.DeliveriesHeld, records.TriggerGone)
}

func (j *Jobs) triggerAlerts(s deliveries.Status, now time.Time) (alerts []records.Alert) {
	raise := func(kind records.AlertKind, cause string) {
		alerts = append(alerts, records.NewAlert(kind, s.Workflow, string(s.Origin), cause))
	}
	switch {
	case s.Cause != "" && s.State != deliveries.Paused && now.Sub(s.FailingSince) >= failingGrace:
		raise(records.TriggerFailing, s.Cause)
	case s.State == deliveries.Unserved && now.Sub(j.Started) > deliveries.SilentAfter && !s.Checked.IsZero():
		raise(records.TriggerFailing, "no server has looked after it since "+s.Checked.Format(records.MomentLayout))
	case s.State == deliveries.RunsCapped && s.Waiting > 0:
		raise(records.RunsCapped, fmt.Sprintf("runs_per_hour: %d", s.RunsPerHour))
	case s.State == deliveries.CostCapped && s.Waiting > 0:
		raise(records.CostCapped, fmt.Sprintf("daily_usd: %g", s.DailyUSD))
	}
	if s.Held > 0 {
		raise(records.DeliveriesHeld, "")
	}
	return alerts
}

// orphanAlerts is for deliveries that wait for a trigger which is no longer in the files.
func (j *Jobs) orphanAlerts(ctx context.Context, statuses []deliveries.Status) (alerts []records.Alert, _ error) {
	backlogs, err := j.Backlogs(ctx)
	for _, backlog := range backlogs {
		isItsTrigger := func(s deliveries.Status) bool { return s.TriggerID == backlog.TriggerID }
		if !slices.ContainsFunc(statuses, isItsTrigger) {
			alerts = append(alerts, records.NewAlert(records.TriggerGone, backlog.Workflow, "", ""))
		}
	}
	return alerts, err
}

// WatchRuns keeps an alert for each workflow whose unattended runs wait for too long.
func (j *Jobs) WatchRuns(ctx context.Context, now time.Time) error {
	unread, unreadErr := j.unreadAlerts(ctx, now)
	stalled, stalledErr := j.stalledAlerts(ctx, now)
	if err := errors.Join(unreadErr, stalledErr); err != nil {
		return err
	}
	kinds := []records.AlertKind{records.RequestUnread, records.NobodyDecides, records.RunStalled}
	return j.SetConditions(ctx, append(unread, stalled...), kinds...)
}

func (j *Jobs) unreadAlerts(ctx context.Context, now time.Time) (alerts []records.Alert, _ error) {
	oldest, err := j.OldestUnattendedRequests(ctx)
	if err != nil || len(oldest) == 0 {
		return nil, err
	}
	people, err := j.Accounts.List(ctx)
	if err != nil {
		return nil, err
	}
	patience := cmp.Or(j.Folder.Project().Settings.Alerts.UnreadAfter, defaultUnreadAfter)
	for _, waiting := range oldest {
		request, err := j.Runner.Request(ctx, waiting.Request)
		if err != nil {
			return nil, err
		}
		kind := records.RequestUnread
		if !j.someoneMayDecide(request, people) {
			kind = records.NobodyDecides
		} else if now.Sub(request.Created) < patience {
			continue
		}
		inbox := cmp.Or(request.Pool, request.Owner)
		alert := records.NewAlert(kind, workflowOf(waiting), inbox, request.Tool+" → "+inbox)
		alert.Run, alert.Request = waiting.Run, request.ID
		alerts = append(alerts, alert)
	}
	return alerts, nil
}

func (j *Jobs) someoneMayDecide(request werk.Request, people []accounts.Account) bool {
	if request.Pool == "" && request.Owner == accounts.Operator { // admins stand in
		return true
	}
	return slices.ContainsFunc(people, func(person accounts.Account) bool {
		return !person.Disabled && j.Runner.MayDecide(request, person.User()) == nil
	})
}

// stalledAlerts is for runs that could go on and do not, and for deliveries whose start keeps failing.
func (j *Jobs) stalledAlerts(ctx context.Context, now time.Time) (alerts []records.Alert, _ error) {
	if now.Sub(j.Started) < deliveries.SilentAfter { // what has waited for a server is still being taken up
		return nil, nil
	}
	stalled, err := j.StalledRuns(ctx, now.Add(-stalledAfter))
	if err != nil {
		return nil, err
	}
	for _, run := range stalled {
		alert := records.NewAlert(records.RunStalled, workflowOf(run), "run", "")
		alert.Run = run.Run
		alerts = append(alerts, alert)
	}
	for _, trigger := range deliveries.List(j.Folder.Project()) {
		stuck, err := j.OldestDeliveries(ctx, trigger.Workflow, records.Starting, now.Add(-stalledAfter), 1)
		if err != nil {
			return nil, err
		}
		if len(stuck) > 0 {
			alerts = append(alerts, records.NewAlert(records.RunStalled, trigger.Workflow, "delivery", ""))
		}
	}
	return alerts, nil
}

func workflowOf(run records.UnattendedRun) string {
	return strings.TrimPrefix(run.Agent, workflows.AgentPrefix)
}
