package werk

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/werk/werk/internal/live"
)

// pollInterval is how soon a watcher sees what another process has appended.
const pollInterval = time.Second

// Watch yields a thread's stored events after the given Seq, each once and in
// order, and then follows it until ctx ends. Between them come live events:
// the deltas of a reply, from its start, add up to its text.
func (r *Runner) Watch(ctx context.Context, thread string, after int64) iter.Seq2[Event, error] {
	return eventSequence(func(yield func(*Event) bool) error {
		w := &watcher{runner: r, thread: thread, seq: after, yield: yield}
		w.follow(ctx, ctx.Done(), nil)
		return w.err
	})
}

// Stream is [Runner.Resume] and [Runner.Watch] in one: it yields the thread's
// events after the given Seq until the run ends or waits. Leaving the loop is
// like ending Resume's context.
func (r *Runner) Stream(ctx context.Context, run string, after int64) iter.Seq2[Event, error] {
	return eventSequence(func(yield func(*Event) bool) error { return r.stream(ctx, run, after, yield) })
}

// eventSequence yields the events that produce passes on, and then its error.
// produce must return no error once yield has returned false.
func eventSequence(produce func(yield func(*Event) bool) error) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		if err := produce(func(e *Event) bool { return yield(*e, nil) }); err != nil {
			yield(Event{}, err)
		}
	}
}

func (r *Runner) stream(ctx context.Context, run string, after int64, yield func(*Event) bool) error {
	thread, root, err := r.locate(ctx, run)
	if err != nil {
		return err
	}
	advancing, stop := context.WithCancel(ctx)
	defer stop()
	done, started := make(chan struct{}), false
	w := &watcher{runner: r, thread: thread, seq: after, yield: yield}
	listening := w.follow(context.WithoutCancel(ctx), done, func() {
		started = true
		go func() {
			defer close(done)
			err = r.resume(advancing, thread, root)
		}()
	})
	stop()
	if started {
		<-done
	}
	if !listening {
		return w.err
	}
	return err
}

type watcher struct {
	runner    *Runner
	thread    string
	seq       int64
	yield     func(*Event) bool   // The event is valid only during the call.
	err       error               // why the journal could not be read
	following bool                // the backlog has been yielded
	sent      map[live.Key]string // the progress, or the start of the reply, that was yielded
	closed    map[string]int64    // for each run, the event that closed its last draft
	unstored  Event               // is used again for each live event
}

// follow calls caughtUp after the backlog, and yields until done is closed. It
// reports whether the consumer still listens.
func (w *watcher) follow(ctx context.Context, done <-chan struct{}, caughtUp func()) bool {
	wake := make(chan struct{}, 1)
	feed, leave := w.runner.hub.Watch(w.thread, wake)
	defer leave()
	w.sent, w.closed = map[live.Key]string{}, map[string]int64{}
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	drafts := map[live.Key]live.Text{}
	polled, last := false, false
	for {
		seq, heldHere := feed.Read(drafts)
		// A holder in this process announces each event, so only another's need polling for.
		mayHaveMore := seq > w.seq || !w.following || last || polled && !heldHere
		if mayHaveMore && !w.yieldStored(ctx) {
			return false
		}
		if !w.yieldDrafts(drafts) {
			return false
		}
		if last {
			return true
		}
		if !w.following && caughtUp != nil {
			caughtUp()
		}
		w.following = true
		select {
		case <-wake:
			polled = false
		case <-poll.C:
			polled = true
		case <-done:
			if ctx.Err() != nil {
				return true
			}
			last = true
		}
	}
}

func (w *watcher) yieldStored(ctx context.Context) bool {
	for {
		events, more, err := readPage(ctx, w.runner.config.Journal, w.thread, w.seq)
		if err != nil && ctx.Err() == nil {
			w.err = err
		}
		if err != nil || !w.yieldEvents(events) {
			return false
		}
		if !more {
			return true
		}
	}
}

func (w *watcher) yieldEvents(events []Event) bool {
	for i := range events {
		e := &events[i]
		if key, ok := endsText(e); ok {
			completesDraft := w.following && e.Reply != nil && !e.Reply.Discarded
			if completesDraft && !w.yieldDraft(key, e.Reply.Text()) {
				return false
			}
			delete(w.sent, key)
			w.closed[e.Run] = e.Seq
		}
		w.seq = e.Seq
		if !w.yield(e) {
			return false
		}
	}
	return true
}

func (w *watcher) yieldDrafts(drafts map[live.Key]live.Text) bool {
	for key, d := range drafts {
		if d.After >= w.closed[key.Run] && !w.yieldDraft(key, bytesAsText(d.Bytes)) {
			return false
		}
	}
	return true
}

func (w *watcher) yieldDraft(key live.Key, text string) bool {
	sent := w.sent[key]
	diverges := !strings.HasPrefix(text, sent) && !strings.HasPrefix(sent, text)
	if key.Call == "" && diverges { // another process has begun the reply again
		sent = ""
		if !w.yieldLive(EventRetry, key, "") {
			return false
		}
	}
	kind, news := EventProgress, text
	if key.Call == "" {
		kind, news = EventDelta, text[min(len(sent), len(text)):]
	}
	if news == "" || text == sent {
		return true
	}
	w.sent[key] = text
	return w.yieldLive(kind, key, news)
}

func (w *watcher) yieldLive(kind EventType, key live.Key, text string) bool {
	e := &w.unstored
	e.Type, e.Text, e.Time = kind, text, time.Now().UTC()
	e.Thread, e.Run, e.Call = w.thread, key.Run, key.Call
	return w.yield(e)
}

// endsText returns the live text that a stored event puts an end to.
func endsText(e *Event) (live.Key, bool) {
	switch e.Type {
	case EventReply, EventRetry, EventRunEnded, EventCallEnded:
		return live.Key{Run: e.Run, Call: e.Call}, true
	}
	return live.Key{}, false
}
