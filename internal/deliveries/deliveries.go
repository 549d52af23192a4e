// Package deliveries turns each mail and webhook into exactly one run.
//
// A delivery is stored under a hash of what makes it the same one, before its sender is
// answered or its mailbox's cursor moves. It then gets an owner, and its run is started with
// its ID as the key. Each of these steps can be repeated by any node, with the same result.
package deliveries

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/dispatch"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
)

const (
	// abandonedAfter is when another node finishes a start that was begun.
	abandonedAfter = 5 * time.Second
	startsAtOnce   = 8
	startBatch     = 200
)

// An Intake takes deliveries for one node. It is safe for concurrent use.
type Intake struct {
	records.Records
	Folder *project.Folder
	// Dispatcher is nil outside a server. Runs are then stored, and left to the caller.
	Dispatcher dispatch.Dispatcher
	Log        *slog.Logger

	gates sync.Map // by records.TriggerID
}

// Take stores a delivery unless it is known, and starts its run unless it must wait.
// It returns the delivery as it then stands. With no error, the delivery is safe.
func (in *Intake) Take(ctx context.Context, d records.Delivery) (stored records.Delivery, repeat bool, err error) {
	stored, err = in.Delivery(ctx, d.ID)
	replaces := err == nil && d.Replaces(stored)
	if replaces || errors.Is(err, werk.ErrNotFound) {
		stored, err = in.store(ctx, d)
	}
	if replaces && err == nil && stored.State != records.Refused {
		err = in.WithdrawAbout(ctx, d.ID)
	}
	if err != nil {
		return stored, false, err
	}
	repeat = !stored.Received.Equal(d.Received)
	if stored.State != records.Starting {
		return stored, repeat, nil
	}
	started, err := in.start(ctx, stored)
	if err != nil {
		in.Log.Warn("a delivery is stored, and its run will be started later", "error", in.Folder.Redact(err.Error()))
		return stored, repeat, nil
	}
	return started, repeat, nil
}

// store returns the row that has won, which may be another node's.
func (in *Intake) store(ctx context.Context, d records.Delivery) (records.Delivery, error) {
	if d.State == records.Waiting {
		earlier, err := in.OldestDeliveries(ctx, d.Workflow, records.Waiting, time.Now().Add(time.Hour), 1)
		if err == nil && len(earlier) == 0 {
			d.Owner, err = in.admit(ctx, d.TriggerID, d.Received)
		}
		if err != nil {
			return d, err
		}
	}
	if d.Owner != "" {
		d.State = records.Starting
	}
	if err := in.report(ctx, d); err != nil {
		return d, err
	}
	if err := in.AddDelivery(ctx, d); err != nil {
		return d, err
	}
	return in.Delivery(ctx, d.ID)
}

// report raises the alert for a delivery that starts no run, though it was meant to.
// It comes before the delivery is marked, so that a crash cannot leave one unreported.
func (in *Intake) report(ctx context.Context, d records.Delivery) error {
	var alert records.Alert
	switch {
	case d.State == records.Refused:
		alert = records.NewAlert(records.DeliveryRefused, d.Workflow, d.ID+time.Now().Format(time.DateOnly), d.Cause)
	case d.Reason == ReasonUnverified:
		alert = records.NewAlert(records.UnverifiedSender, d.Workflow, d.ID, d.Title)
	default:
		return nil
	}
	alert.Delivery = d.ID
	return in.Raise(ctx, alert)
}

// start stores the run of a starting delivery, or refuses the delivery. After an error it is tried again.
func (in *Intake) start(ctx context.Context, d records.Delivery) (records.Delivery, error) {
	ctx, release := context.WithCancel(ctx) // the agent is held until it ends
	defer release()
	run, err := in.startRun(ctx, d)
	if isFinal(err) {
		d.State, d.Reason, d.Cause = records.Refused, ReasonInvalid, in.Folder.Redact(err.Error())
		if err := in.report(ctx, d); err != nil {
			return d, err
		}
		return d, in.Refuse(ctx, d)
	}
	if err != nil {
		return d, err
	}
	return in.follow(ctx, d, run)
}

// isFinal reports an error that trying again will not mend.
func isFinal(err error) bool {
	return errors.Is(err, werk.ErrInvalid) || errors.Is(err, werk.ErrNotFound) || errors.Is(err, werk.ErrForbidden)
}

func (in *Intake) startRun(ctx context.Context, d records.Delivery) (werk.Summary, error) {
	user, err := in.User(ctx, d.Owner)
	if err != nil {
		return werk.Summary{}, err
	}
	w, err := in.Folder.Project().Workflows.Get(d.Workflow, user)
	if err != nil {
		return werk.Summary{}, err
	}
	var task werk.Task
	if d.Origin == werk.FromMail {
		task, err = MailTask(ctx, in.Runner, w, user, d.ID, d.Content, d.Verified)
	} else {
		task, err = w.Task(d.Content)
	}
	if err != nil {
		return werk.Summary{}, err
	}
	task.User, task.Origin, task.Key, task.Restored = user, d.Origin, d.ID, d.Restored
	return in.Runner.Start(ctx, task)
}

// follow makes a stored run that of a delivery, and has it advanced.
func (in *Intake) follow(ctx context.Context, d records.Delivery, run werk.Summary) (records.Delivery, error) {
	if err := in.SetRun(ctx, d, run.ID); err != nil {
		return d, err
	}
	if in.Dispatcher != nil {
		_ = in.Dispatcher.Wake(ctx, run.ID, run.Owner) // a run that is not woken is found as due
	}
	d.State, d.Run, d.Status, d.Title = records.Started, run.ID, run.Status, run.Message
	d.Reason, d.Cause, d.CanRun = "", "", false
	return d, nil
}

// StartWaiting starts the deliveries that may now run, oldest first, and those whose node has died.
func (in *Intake) StartWaiting(ctx context.Context, now time.Time) error {
	var errs []error
	for _, trigger := range List(in.Folder.Project()) {
		if err := in.startBatch(ctx, trigger, now); err != nil {
			errs = append(errs, fmt.Errorf("workflow %s: %w", trigger.Workflow, err))
		}
	}
	return errors.Join(errs...)
}

func (in *Intake) startBatch(ctx context.Context, trigger Trigger, now time.Time) error {
	if _, problem := in.Ready(ctx, trigger.TriggerID); problem != nil || trigger.Settings == nil {
		return nil // A problem is reported with the trigger's state.
	}
	abandoned, err := in.OldestDeliveries(ctx, trigger.Workflow, records.Starting, now.Add(-abandonedAfter), startBatch)
	if err != nil {
		return err
	}
	var starts errgroup.Group
	starts.SetLimit(startsAtOnce)
	start := func(id string) {
		starts.Go(func() error {
			_, err := in.startStored(ctx, id)
			return err
		})
	}
	for _, id := range abandoned {
		start(id)
	}
	err = in.releaseWaiting(ctx, trigger.TriggerID, now, start)
	return errors.Join(err, starts.Wait())
}

// releaseWaiting works under a lock, or several nodes would each count the same delivery against the cap.
func (in *Intake) releaseWaiting(ctx context.Context, id records.TriggerID, now time.Time, start func(string)) error {
	waiting := func() ([]string, error) {
		return in.OldestDeliveries(ctx, id.Workflow, records.Waiting, now.Add(time.Hour), startBatch)
	}
	ids, err := waiting()
	if err != nil || len(ids) == 0 {
		return err
	}
	_, obstacle, err := in.obstacle(ctx, id, now)
	if err != nil || obstacle != "" {
		return err
	}
	lock := werk.Claim{Key: "deliveries:" + id.Workflow, Holder: in.gate(id).holder, For: 2 * abandonedAfter}
	if err := in.Store.Claim(ctx, lock); errors.Is(err, werk.ErrClaimed) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = in.Store.Release(context.WithoutCancel(ctx), lock) }() // one that stays runs out by itself
	ids, err = waiting()
	for _, delivery := range ids {
		owner, err := in.admit(ctx, id, now)
		if err != nil || owner == "" {
			return err
		}
		err = in.Release(ctx, records.Delivery{ID: delivery, State: records.Waiting}, owner)
		if err != nil {
			return err
		}
		start(delivery)
	}
	return err
}

func (in *Intake) startStored(ctx context.Context, id string) (records.Delivery, error) {
	d, err := in.Delivery(ctx, id)
	if err != nil || d.State != records.Starting {
		return d, err
	}
	return in.start(ctx, d)
}

// Run starts a delivery at an admin's word, whatever the caps: one that was held,
// refused or ignored, or one whose run has failed. See [werk.Runner.Retry] for that.
func (in *Intake) Run(ctx context.Context, id string) (records.Delivery, error) {
	d, err := in.Delivery(ctx, id)
	if err != nil {
		return d, err
	}
	if !d.CanRun && d.Status != "" { // another admin may just have started it
		return d, fmt.Errorf("%w delivery: its run %s is already %s", werk.ErrInvalid, d.Run, d.Status)
	}
	if !d.CanRun {
		const text = "%w delivery: it can be run only if it is held, refused, ignored or failed, and not erased"
		return d, fmt.Errorf(text, werk.ErrInvalid)
	}
	if d.Run != "" {
		d, err = in.retry(ctx, d)
	} else {
		d, err = in.startByHand(ctx, d)
	}
	if err != nil {
		return d, err
	}
	return d, in.Dismiss(ctx, id)
}

func (in *Intake) retry(ctx context.Context, d records.Delivery) (records.Delivery, error) {
	ctx, release := context.WithCancel(ctx)
	defer release()
	task, err := in.Runner.Retry(ctx, d.Run)
	if err != nil {
		return d, err
	}
	task.Restored = task.Restored || d.Restored
	run, err := in.Runner.Start(ctx, task)
	if err != nil {
		return d, err
	}
	return in.follow(ctx, d, run)
}

func (in *Intake) startByHand(ctx context.Context, d records.Delivery) (records.Delivery, error) {
	user, err := in.Ready(ctx, d.TriggerID)
	if err == nil {
		err = in.Release(ctx, d, user.ID)
	}
	if err == nil {
		d, err = in.startStored(ctx, d.ID)
	}
	if err == nil && d.State == records.Refused {
		err = fmt.Errorf("%w delivery: it is still refused: %s", werk.ErrInvalid, d.Cause)
	}
	return d, err
}

// Discard erases a delivery that waits or is held, so that it never runs. A second call changes nothing.
func (in *Intake) Discard(ctx context.Context, id string) (records.Delivery, error) {
	if err := in.Records.Discard(ctx, id, ReasonDiscarded); err != nil {
		return records.Delivery{}, err
	}
	d, err := in.Delivery(ctx, id)
	if err == nil && d.Reason != ReasonDiscarded {
		const text = "%w delivery: %s is %s, and only one that waits or is held can be discarded"
		err = fmt.Errorf(text, werk.ErrInvalid, id, d.State)
	}
	return d, err
}
