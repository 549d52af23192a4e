package background

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/project"
)

// mailboxLease is how long a node that has died or is frozen keeps the others from a mailbox.
const mailboxLease = 9 * time.Second

// listeners keeps one listener for each mail trigger of the project as it was last loaded.
type listeners struct {
	*Jobs
	project *project.Project
	stop    context.CancelFunc
	running sync.WaitGroup
}

// follow replaces all listeners once the files have changed. They also end with ctx.
func (l *listeners) follow(ctx context.Context, _ time.Time) error {
	p := l.Folder.Project()
	if p == l.project {
		return nil
	}
	if l.stop != nil {
		l.stop()
		l.running.Wait()
	}
	l.project = p
	ctx, l.stop = context.WithCancel(ctx)
	l.Folder.Hold(ctx, p)
	for _, trigger := range deliveries.List(p) {
		if trigger.Origin == werk.FromMail {
			l.running.Go(func() { l.listen(ctx, p, trigger) })
		}
	}
	return nil
}

// listen reads a mailbox whenever no other node does. After a failure it lets the others try.
func (j *Jobs) listen(ctx context.Context, p *project.Project, trigger deliveries.Trigger) {
	lease := werk.Claim{Key: "mailbox:" + trigger.Workflow, Holder: rand.Text(), For: mailboxLease}
	for failures := 0; ctx.Err() == nil; {
		err := j.holding(ctx, lease, func(ctx context.Context) error {
			caughtUp, err := j.Intake.ReadMailbox(ctx, p, trigger)
			if caughtUp {
				failures = 0
			}
			return err
		})
		if err != nil && !errors.Is(err, werk.ErrClaimed) && ctx.Err() == nil {
			failures++
			if failures <= 2 {
				j.Log.Warn("a mailbox cannot be read", "workflow", trigger.Workflow, "error", p.Redact(err.Error()))
			}
			_ = j.Intake.Report(ctx, trigger.TriggerID, time.Now(), err) // a trigger with no report counts as unserved
		}
		select {
		case <-time.After(pauseAfter(failures)):
		case <-ctx.Done():
		}
	}
}

// pauseAfter is a second after no failure or one, and doubles up to about half a minute.
func pauseAfter(failures int) time.Duration { return time.Second << min(max(failures-1, 0), 5) }

// holding does work while it holds a claim, and ends the work's context if that is lost.
func (j *Jobs) holding(ctx context.Context, claim werk.Claim, work func(context.Context) error) error {
	holder, err := j.Store.Claimed(ctx, claim.Key)
	if err == nil && holder.Holder != claim.Holder { // a node that only waits need not write
		return werk.ErrClaimed
	}
	if err := j.Store.Claim(ctx, claim); err != nil {
		return err
	}
	defer func() { _ = j.Store.Release(context.WithoutCancel(ctx), claim) }() // one that stays runs out by itself
	working, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer stop()
	renewing.Go(func() {
		for working.Err() == nil {
			select {
			case <-working.Done():
			case <-time.After(claim.For / 3):
				if j.Store.Claim(working, claim) != nil {
					stop()
				}
			}
		}
	})
	return work(working)
}
