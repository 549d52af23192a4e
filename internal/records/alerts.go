package records

import (
	"context"
	"encoding/json"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
)

// AlertKind says what an admin is told.
type AlertKind string

// These are about something that has happened, and stay until they are dismissed.
const (
	RunFailed        AlertKind = "run_failed"
	WriteMissed      AlertKind = "write_missed"
	TimeSkipped      AlertKind = "time_skipped"
	DeliveryRefused  AlertKind = "delivery_refused"
	UnverifiedSender AlertKind = "unverified_sender"
	BadSignature     AlertKind = "bad_signature"
)

// These are about a condition, and go when it ends.
const (
	TriggerFailing AlertKind = "trigger_failing"
	RunsCapped     AlertKind = "runs_capped"
	CostCapped     AlertKind = "cost_capped"
	DeliveriesHeld AlertKind = "deliveries_held"
	TriggerGone    AlertKind = "trigger_gone"
	RequestUnread  AlertKind = "request_unread"
	NobodyDecides  AlertKind = "nobody_decides"
	RunStalled     AlertKind = "run_stalled"
	AlertsUnsent   AlertKind = "alerts_unsent"
)

// An Alert tells admins that unattended work has failed, or waits.
type Alert struct {
	ID       string       `json:"id"`
	Kind     AlertKind    `json:"kind"`
	Workflow string       `json:"workflow,omitempty"`
	Cause    string       `json:"cause,omitempty" doc:"In English, for an engineer"`
	Reason   *werk.Reason `json:"reason,omitempty" doc:"Why a run or a write failed, as a code"`
	Run      string       `json:"run,omitempty"`
	Delivery string       `json:"delivery,omitempty"`
	Request  string       `json:"request,omitempty"`
	Created  time.Time    `json:"created"`
}

// NewAlert returns an alert whose ID is the same for the same kind, workflow and subject.
func NewAlert(kind AlertKind, workflow, subject, cause string) Alert {
	id := hashedID("alr_", string(kind), workflow, subject)
	return Alert{ID: id, Kind: kind, Workflow: workflow, Cause: clip.To(cause, 1000), Created: time.Now()}
}

// Raise stores an alert, unless it has been raised before.
func (r Records) Raise(ctx context.Context, a Alert) error {
	why, _ := json.Marshal(a.Reason) // It holds only texts.
	return r.Store.Exec(ctx, `INSERT INTO werk_alerts
		(id, kind, workflow, cause, reason, run, delivery, request, created)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
		a.ID, string(a.Kind), a.Workflow, []byte(a.Cause), why, a.Run, a.Delivery, a.Request, a.Created.UnixNano())
}

// SetConditions makes the alerts of some kinds exactly those given. It writes only what has changed.
func (r Records) SetConditions(ctx context.Context, present []Alert, kinds ...AlertKind) error {
	past := map[string]Alert{}
	for _, kind := range kinds {
		stored, err := query(ctx, r, alertTargets, allAlerts+` WHERE kind = $1`, string(kind))
		if err != nil {
			return err
		}
		for _, alert := range stored {
			past[alert.ID] = alert
		}
	}
	for _, alert := range present {
		var err error
		if before, known := past[alert.ID]; !known {
			err = r.Raise(ctx, alert)
		} else if before.Cause != alert.Cause || before.Run != alert.Run || before.Request != alert.Request {
			const update = `UPDATE werk_alerts SET cause = $2, run = $3, request = $4 WHERE id = $1`
			err = r.Store.Exec(ctx, update, alert.ID, []byte(alert.Cause), alert.Run, alert.Request)
		}
		if err != nil {
			return err
		}
		delete(past, alert.ID)
	}
	for id := range past {
		if err := r.Withdraw(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// Withdraw deletes an alert, so that it can be raised anew.
func (r Records) Withdraw(ctx context.Context, id string) error {
	return r.Store.Exec(ctx, `DELETE FROM werk_alerts WHERE id = $1`, id)
}

// WithdrawAbout deletes the alerts about a delivery that another has replaced.
func (r Records) WithdrawAbout(ctx context.Context, delivery string) error {
	return r.Store.Exec(ctx, `DELETE FROM werk_alerts WHERE delivery = $1 AND run = ''`, delivery)
}

const (
	allAlerts  = `SELECT id, kind, workflow, cause, reason, run, delivery, request, created FROM werk_alerts`
	openAlerts = allAlerts + ` WHERE dismissed = FALSE`
)

func alertTargets(a *Alert) []any {
	return []any{
		&a.ID, &a.Kind, &a.Workflow, intoText{&a.Cause}, intoJSON{&a.Reason},
		&a.Run, &a.Delivery, &a.Request, intoTime{&a.Created},
	}
}

// OpenAlerts holds the newest alerts that nobody has dismissed.
type OpenAlerts struct {
	Total  int     `json:"total"`
	Alerts []Alert `json:"alerts"`
}

// Alerts returns the newest first.
func (r Records) Alerts(ctx context.Context, limit int) (OpenAlerts, error) {
	alerts, err := query(ctx, r, alertTargets, openAlerts+` ORDER BY created DESC, id DESC LIMIT $1`, limit)
	open := OpenAlerts{Alerts: append([]Alert{}, alerts...)}
	if err == nil {
		err = r.queryRow(ctx, []any{&open.Total}, `SELECT count(*) FROM werk_alerts WHERE dismissed = FALSE`)
	}
	return open, err
}

// Dismiss hides the alert with an ID, or all alerts about the delivery with it.
func (r Records) Dismiss(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	return r.Store.Exec(ctx, `UPDATE werk_alerts SET dismissed = TRUE WHERE id = $1 OR delivery = $1`, id)
}

// DismissUpTo hides all alerts up to a time, so that none goes which the admin has not been shown.
func (r Records) DismissUpTo(ctx context.Context, last time.Time) error {
	const dismiss = `UPDATE werk_alerts SET dismissed = TRUE WHERE dismissed = FALSE AND created <= $1`
	return r.Store.Exec(ctx, dismiss, last.UnixNano())
}

func sentColumn(way string) string {
	if way == ByMail {
		return "mailed"
	}
	return "posted"
}

// UnsentAlerts returns the oldest that have not gone out in one way.
func (r Records) UnsentAlerts(ctx context.Context, way string, limit int) ([]Alert, error) {
	unsent := ` AND NOT ` + sentColumn(way) + ` ORDER BY created, id LIMIT $1`
	return query(ctx, r, alertTargets, openAlerts+unsent, limit)
}

// MarkSent records that alerts have gone out in one way.
func (r Records) MarkSent(ctx context.Context, way string, alerts []Alert) error {
	mark := `UPDATE werk_alerts SET ` + sentColumn(way) + ` = TRUE WHERE id = $1`
	for _, alert := range alerts {
		if err := r.Store.Exec(ctx, mark, alert.ID); err != nil {
			return err
		}
	}
	return nil
}

// An UnattendedRun is an unfinished run that no person has started.
type UnattendedRun struct {
	Run, Agent string
	Request    string // what it waits for, if anything
}

const unattended = `r.origin IN ('schedule', 'mail', 'webhook') AND NOT r.dry_run`

// OldestUnattendedRequests returns, for each workflow and inbox, the open request that has waited longest.
func (r Records) OldestUnattendedRequests(ctx context.Context) ([]UnattendedRun, error) {
	targets := func(u *UnattendedRun) []any { return []any{&u.Run, &u.Agent, &u.Request} }
	return query(ctx, r, targets, `SELECT root, agent, id FROM (
		SELECT q.root, r.agent, q.id,
			row_number() OVER (PARTITION BY r.agent, q.inbox ORDER BY q.created, q.id) AS place
		FROM werk_requests q JOIN werk_runs r ON r.id = q.root WHERE q.decision IS NULL AND `+unattended+`
	) AS ranked WHERE place = 1`)
}

// StalledRuns returns for each workflow one unattended run that has been due since before a time.
func (r Records) StalledRuns(ctx context.Context, before time.Time) ([]UnattendedRun, error) {
	return query(ctx, r, func(u *UnattendedRun) []any { return []any{&u.Agent, &u.Run} },
		`SELECT r.agent, min(r.id) FROM werk_threads t JOIN werk_runs r ON r.id = t.run
		WHERE t.due IS NOT NULL AND t.due < $1 AND t.leased_until < $1
		AND `+unattended+` GROUP BY r.agent`, before.UnixMilli())
}
