package background

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
)

const (
	// noticeWindow is the age up to which a request is worth a notice.
	noticeWindow  = 7 * 24 * time.Hour
	noticeTimeout = 30 * time.Second
	noticeBatch   = 500
	// commitDelay is how much later than a newer request an older one may be committed.
	commitDelay = 30 * time.Second
)

// A Notifier tells pools of their open requests, whichever process opened them.
// Each recipient's notice is recorded, so it goes out once across restarts and
// machines; only a crash right after sending repeats it. One that fails is tried again.
type Notifier struct {
	*Jobs
	holder  string
	settled map[channel]string // the last request that needs no further look
	retries map[retryKey]retry
}

// A channel is one way to reach one pool.
type channel struct{ way, pool string }

// A recipient gets one message for all new requests that are theirs.
type recipient struct {
	name  string
	wants func(werk.Request) bool
	send  func(context.Context, []werk.Request) error
}

type retryKey struct {
	channel
	recipient string
}

type retry struct {
	failures int
	due      time.Time
}

// NewNotifier returns a notifier that has looked at no request yet.
func (j *Jobs) NewNotifier() *Notifier {
	return &Notifier{Jobs: j, holder: rand.Text(), settled: map[channel]string{}, retries: map[retryKey]retry{}}
}

// Notify sends the notices that are due. It is not safe for concurrent use.
func (n *Notifier) Notify(ctx context.Context, now time.Time) error {
	var errs []error
	for name, pool := range n.Folder.Project().Settings.Pools {
		if pool.Notify != nil && pool.Notify.Via != "" {
			errs = append(errs, n.serve(ctx, now, channel{records.ByMail, name}, *pool.Notify))
		}
		if pool.Notify != nil && pool.Notify.Webhook != "" {
			errs = append(errs, n.serve(ctx, now, channel{records.ByWebhook, name}, *pool.Notify))
		}
	}
	return errors.Join(errs...)
}

// serve goes through a pool's open requests, a batch at a time.
func (n *Notifier) serve(ctx context.Context, now time.Time, to channel, settings project.Notify) error {
	_, err := n.Runner.Request(ctx, n.settled[to])
	if err != nil { // it was erased, and marks no place any more
		delete(n.settled, to)
	}
	filter := werk.RequestFilter{Open: true, Pools: []string{to.pool}, After: n.settled[to], Limit: noticeBatch}
	var errs []error
	for allTold := true; ; {
		requests, err := n.Store.Requests(ctx, filter)
		if err != nil {
			return err
		}
		told, err := n.tellBatch(ctx, now, to, settings, requests)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s to %s: %w", to.way, to.pool, err))
		}
		allTold = allTold && told
		for _, request := range requests {
			filter.After = request.ID
			if allTold && now.Sub(request.Created) > commitDelay {
				n.settled[to] = request.ID
			}
		}
		if len(requests) < noticeBatch {
			return errors.Join(errs...)
		}
	}
}

// tellBatch reports whether every recipient has now been told of all the requests.
func (n *Notifier) tellBatch(
	ctx context.Context, now time.Time, to channel, settings project.Notify, requests []werk.Request,
) (allTold bool, _ error) {
	requests = slices.DeleteFunc(slices.Clone(requests), func(request werk.Request) bool {
		return now.Sub(request.Created) > noticeWindow
	})
	requests, err := n.untold(ctx, to.way, records.Everyone, requests)
	if err != nil || len(requests) == 0 {
		return err == nil, err
	}
	recipients, err := n.recipients(ctx, to, settings)
	if err != nil {
		return false, err
	}
	allTold = true
	var errs []error
	for _, who := range recipients {
		told, err := n.tellUnlessPaused(ctx, now, to, who, requests)
		allTold = allTold && told
		errs = append(errs, err)
	}
	if !allTold {
		return false, errors.Join(errs...)
	}
	err = n.MarkTold(context.WithoutCancel(ctx), requests, to.way, records.Everyone)
	return err == nil, err
}

// tellUnlessPaused leaves a recipient alone after a failure, for twice as long each time, up to about an hour.
func (n *Notifier) tellUnlessPaused(
	ctx context.Context, now time.Time, to channel, who recipient, requests []werk.Request,
) (told bool, _ error) {
	key := retryKey{to, who.name}
	last := n.retries[key]
	if now.Before(last.due) {
		return false, nil
	}
	err := n.tell(ctx, to, who, requests)
	switch {
	case errors.Is(err, werk.ErrClaimed): // another machine is at it
		return false, nil
	case err != nil:
		n.retries[key] = retry{last.failures + 1, now.Add(time.Second << min(last.failures, 12))}
		return false, fmt.Errorf("%s: %w", who.name, err)
	}
	delete(n.retries, key)
	return true, nil
}

// tell sends one recipient what they have not had, under a lock that all machines share.
func (n *Notifier) tell(ctx context.Context, to channel, who recipient, requests []werk.Request) error {
	theirs := slices.DeleteFunc(slices.Clone(requests), func(request werk.Request) bool { return !who.wants(request) })
	theirs, err := n.untold(ctx, to.way, who.name, theirs)
	if err != nil || len(theirs) == 0 {
		return err
	}
	uncancelled := context.WithoutCancel(ctx)
	lock := werk.Claim{Key: "notice:" + to.way + ":" + to.pool, Holder: n.holder, For: 2 * noticeTimeout}
	if err := n.Store.Claim(uncancelled, lock); err != nil {
		return err
	}
	defer func() { _ = n.Store.Release(uncancelled, lock) }() // a lock that stays runs out by itself
	theirs, err = n.untold(ctx, to.way, who.name, theirs)
	if err != nil || len(theirs) == 0 {
		return err
	}
	sending, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	if err := who.send(sending, theirs); err != nil {
		return err
	}
	return n.MarkTold(uncancelled, theirs, to.way, who.name)
}

func (n *Notifier) untold(ctx context.Context, way, who string, requests []werk.Request) ([]werk.Request, error) {
	var untold []werk.Request
	for _, request := range requests {
		told, err := n.Told(ctx, request.ID, way)
		if err != nil {
			return nil, err
		}
		if !told[who] && !told[records.Everyone] {
			untold = append(untold, request)
		}
	}
	return untold, nil
}
