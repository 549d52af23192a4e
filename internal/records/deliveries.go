package records

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
)

// DeliveryState says how far a delivery has come.
type DeliveryState string

// A delivery goes from Waiting to Ended by itself. From the last three states only an admin starts it.
const (
	Waiting  DeliveryState = "waiting"  // for a cap, a pause or a repair
	Starting DeliveryState = "starting" // its run may be stored already
	Started  DeliveryState = "started"
	Ended    DeliveryState = "ended"   // its run has, and a failure has been reported
	Held     DeliveryState = "held"    // it may have run before
	Refused  DeliveryState = "refused" // the workflow cannot take it
	Ignored  DeliveryState = "ignored" // it is not meant to start a run
)

// A Delivery is one mail, webhook or moment of a schedule.
type Delivery struct {
	ID string `json:"id"`
	TriggerID
	Received time.Time     `json:"received"`
	State    DeliveryState `json:"state" enum:"waiting,starting,started,ended,held,refused,ignored"`
	Reason   string        `json:"reason,omitempty" doc:"Why it is held, refused or ignored, as a code"`
	Cause    string        `json:"cause,omitempty" doc:"Why it was refused, or why its run failed"`
	Title    string        `json:"title"`
	Run      string        `json:"run,omitempty"`
	Status   werk.Status   `json:"status,omitempty" doc:"Of its run; left out once that is erased"`
	CanRun   bool          `json:"can_run" doc:"Whether an admin may start it, or start it again"`

	Content  []byte `json:"-"` // the mail as it came, or the input; set only by Records.Delivery
	Verified bool   `json:"-"`
	Restored bool   `json:"-"` // it was in a backup, so it may have gone further than is known
	Owner    string `json:"-"`
	Thread   string `json:"-"` // of its run
}

// NewDelivery returns a waiting delivery, whose ID is the same for the same key.
func NewDelivery(trigger TriggerID, key string, now time.Time) Delivery {
	id := hashedID("dlv_", trigger.Workflow, string(trigger.Origin), key)
	return Delivery{ID: id, TriggerID: trigger, Received: now, State: Waiting}
}

// Replaces reports whether a delivery takes the place of a stored one with its ID. A verified mail does
// so for its unverified copy, and a webhook for a refused one, since its sender was told that it was not taken.
func (d Delivery) Replaces(stored Delivery) bool {
	if d.Origin == werk.FromWebhook {
		return stored.State == Refused
	}
	return stored.Reason == "unverified" && d.Verified
}

// AddDelivery stores a delivery unless it is known, or in place of one that it [Delivery.Replaces].
func (r Records) AddDelivery(ctx context.Context, d Delivery) error {
	return r.Store.Exec(ctx, `INSERT INTO werk_deliveries
		(id, workflow, origin, received, changed, state, reason, cause, title, content, verified, restored, owner, run)
		VALUES ($1, $2, $3, $4, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (id) DO UPDATE
		SET received = excluded.received, changed = excluded.changed, state = excluded.state, reason = excluded.reason,
			content = excluded.content, verified = excluded.verified, cause = excluded.cause, title = excluded.title,
			restored = excluded.restored OR werk_deliveries.restored,
			owner = excluded.owner
		WHERE werk_deliveries.reason = 'unverified' AND excluded.verified
			OR werk_deliveries.origin = 'webhook' AND werk_deliveries.state = 'refused'`,
		d.ID, d.Workflow, string(d.Origin), d.Received.UnixNano(), string(d.State), d.Reason, []byte(d.Cause),
		[]byte(clip.To(d.Title, 300)), d.Content, d.Verified, d.Restored, d.Owner, d.Run)
}

const (
	deliveryColumns = `SELECT d.id, d.workflow, d.origin, d.received, d.state, d.reason, d.run,
		d.verified, d.restored, d.owner, coalesce(r.thread, ''), coalesce(r.status, ''), coalesce(r.message, d.title),
		CASE WHEN r.status IN ('failed', 'limit') THEN r.text ELSE d.cause END,
		coalesce(r.status IN ('failed', 'limit', 'cancelled'), FALSE)
			OR d.state IN ('held', 'refused', 'ignored') AND coalesce(length(d.content), 0) > 0`
	deliveryTables = ` FROM werk_deliveries d LEFT JOIN werk_runs r ON r.id = d.run `
)

func deliveryTargets(d *Delivery) []any {
	return []any{
		&d.ID, &d.Workflow, &d.Origin, intoTime{&d.Received}, &d.State, &d.Reason, &d.Run,
		&d.Verified, &d.Restored, &d.Owner, &d.Thread, &d.Status, intoText{&d.Title}, intoText{&d.Cause}, &d.CanRun,
	}
}

// Delivery returns a delivery with its content, or werk.ErrNotFound.
func (r Records) Delivery(ctx context.Context, id string) (Delivery, error) {
	var d Delivery
	targets := append(deliveryTargets(&d), &d.Content)
	err := r.queryRow(ctx, targets, deliveryColumns+`, d.content`+deliveryTables+`WHERE d.id = $1`, id)
	if err == nil && d.ID == "" {
		err = fmt.Errorf("delivery %s: %w", id, werk.ErrNotFound)
	}
	return d, err
}

// A DeliveryFilter selects a page of a workflow's deliveries.
type DeliveryFilter struct {
	Workflow string
	Origin   werk.Origin // empty selects all
	Troubled bool        // only those that are held or refused, or whose run has failed
	Before   string      // the ID of the last of the previous page
	Limit    int
}

// Deliveries returns the newest first.
func (r Records) Deliveries(ctx context.Context, f DeliveryFilter) ([]Delivery, error) {
	where, args := `WHERE d.workflow = $1 AND $2 IN ('', d.origin)`, []any{f.Workflow, string(f.Origin), f.Limit}
	if f.Troubled {
		where += ` AND (d.state IN ('held', 'refused') OR r.status IN ('failed', 'limit'))`
	}
	if f.Before != "" {
		where += ` AND (d.received, d.id) < (SELECT received, id FROM werk_deliveries WHERE id = $4)`
		args = append(args, f.Before)
	}
	const order = ` ORDER BY d.received DESC, d.id DESC LIMIT $3`
	return query(ctx, r, deliveryTargets, deliveryColumns+deliveryTables+where+order, args...)
}

// inState repeats the condition of the index, or neither database would use it.
const inState = `state <> 'ended' AND state = $1 AND workflow = $2`

// OldestDeliveries returns the IDs of the first deliveries that came into a state before a time.
func (r Records) OldestDeliveries(
	ctx context.Context, workflow string, state DeliveryState, before time.Time, limit int,
) ([]string, error) {
	return query(ctx, r, func(id *string) []any { return []any{id} },
		`SELECT id FROM werk_deliveries WHERE `+inState+` AND changed < $3 ORDER BY received, id LIMIT $4`,
		string(state), workflow, before.UnixNano(), limit)
}

// A Backlog is the deliveries of one workflow in one state.
type Backlog struct {
	TriggerID
	State DeliveryState
	Count int
}

// Backlogs counts the deliveries that are still to get a run.
func (r Records) Backlogs(ctx context.Context) ([]Backlog, error) {
	return query(ctx, r, func(b *Backlog) []any { return []any{&b.Workflow, &b.Origin, &b.State, &b.Count} },
		`SELECT workflow, origin, state, count(*) FROM werk_deliveries
		WHERE state <> 'ended' AND state IN ('waiting', 'starting', 'held') GROUP BY workflow, origin, state`)
}

// Release marks a delivery as starting for an owner, unless it has left the state that d has.
func (r Records) Release(ctx context.Context, d Delivery, owner string) error {
	// A held delivery keeps its owner, so that a run which it had begun to start is found again.
	return r.Store.Exec(ctx, `UPDATE werk_deliveries SET state = 'starting', reason = '', cause = NULL, changed = $3,
		owner = CASE WHEN state = 'held' AND owner <> '' THEN owner ELSE $4 END WHERE id = $1 AND state = $2`,
		d.ID, string(d.State), time.Now().UnixNano(), owner)
}

// Refuse marks a starting delivery as one that the workflow cannot take.
func (r Records) Refuse(ctx context.Context, d Delivery) error {
	return r.Store.Exec(ctx, `UPDATE werk_deliveries SET state = 'refused', reason = $2, cause = $3, changed = $4,
		owner = '' WHERE id = $1 AND state = 'starting'`, d.ID, d.Reason, []byte(d.Cause), time.Now().UnixNano())
}

// Discard erases a delivery that waits or is held, for a reason. Its hash stays, so a repeat is still known.
// One that has a run keeps it.
func (r Records) Discard(ctx context.Context, id, reason string) error {
	return r.erase(ctx, `UPDATE werk_deliveries SET state = CASE WHEN run = '' THEN 'ignored' ELSE 'ended' END,
		reason = $2, changed = $3, cause = NULL, title = NULL, content = NULL, owner = ''
		WHERE id = $1 AND state IN ('waiting', 'held')`, id, reason, time.Now().UnixNano())
}

// SetRun gives a delivery a run in place of the one that d has. The run now holds the content.
func (r Records) SetRun(ctx context.Context, d Delivery, run string) error {
	return r.Store.Exec(ctx, `UPDATE werk_deliveries SET state = 'started', run = $3, changed = $4, reason = '',
		cause = NULL, title = NULL, content = NULL, owner = '' WHERE id = $1 AND run = $2`,
		d.ID, d.Run, run, time.Now().UnixNano())
}

// FinishedDeliveries returns some whose runs have ended or are erased, and that are not yet marked so.
func (r Records) FinishedDeliveries(ctx context.Context, limit int) ([]Delivery, error) {
	return query(ctx, r, deliveryTargets, deliveryColumns+deliveryTables+`WHERE d.state <> 'ended'
		AND d.state = 'started' AND coalesce(r.status, '') NOT IN ('running', 'waiting') LIMIT $1`, limit)
}

// MarkEnded leaves out a delivery that has been run again meanwhile.
func (r Records) MarkEnded(ctx context.Context, deliveries []Delivery) error {
	const atOnce = 50 // always as many, so that one prepared statement serves
	ids, runs := "$1", fmt.Sprintf("$%d", atOnce+1)
	for i := 2; i <= atOnce; i++ {
		ids, runs = fmt.Sprintf("%s, $%d", ids, i), fmt.Sprintf("%s, $%d", runs, atOnce+i)
	}
	update := `UPDATE werk_deliveries SET state = 'ended' WHERE id IN (` + ids + `) AND run IN (` + runs + `)`
	for ; len(deliveries) > 0; deliveries = deliveries[min(atOnce, len(deliveries)):] {
		args := make([]any, 2*atOnce)
		for i := range atOnce {
			d := deliveries[min(i, len(deliveries)-1)]
			args[i], args[atOnce+i] = d.ID, d.Run
		}
		if err := r.Store.Exec(ctx, update, args...); err != nil {
			return err
		}
	}
	return nil
}

// EraseUnrun erases what was delivered before a time and was refused or ignored, and the older alerts
// that no run stands behind. The hashes stay, so a repeat is still known.
func (r Records) EraseUnrun(ctx context.Context, before time.Time) error {
	deliveriesErr := r.erase(ctx, `UPDATE werk_deliveries SET cause = NULL, title = NULL, content = NULL, owner = ''
		WHERE state <> 'ended' AND state IN ('refused', 'ignored') AND changed < $1 AND title IS NOT NULL`,
		before.UnixNano())
	alertsErr := r.erase(ctx, `DELETE FROM werk_alerts WHERE created < $1 AND run = ''
		AND kind IN ('delivery_refused', 'unverified_sender', 'bad_signature')`, before.UnixNano())
	return errors.Join(deliveriesErr, alertsErr)
}
