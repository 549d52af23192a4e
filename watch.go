package werk

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"time"
)

// pollInterval is how soon a watcher sees what another process has appended.
const pollInterval = time.Second

// Watch yields a thread's stored events after the given Seq, each once and in
// order, and then follows it until ctx ends. Between them come live events:
// the deltas of a reply, from its start, add up to its text.
func (r *Runner) Watch(ctx context.Context, thread string, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		w := watcher{runner: r, thread: thread, seq: after, yield: yield}
		w.follow(ctx, ctx.Done(), nil)
	}
}

// Stream is [Runner.Resume] and [Runner.Watch] in one: it yields the thread's
// events after the given Seq until the run ends or waits. Leaving the loop is
// like ending Resume's context.
func (r *Runner) Stream(ctx context.Context, run string, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		row, err := r.row(ctx, run)
		if err != nil {
			yield(Event{}, err)
			return
		}
		advancing, stop := context.WithCancel(ctx)
		defer stop()
		done, started := make(chan struct{}), false
		w := watcher{runner: r, thread: row.Thread, seq: after, yield: yield}
		listening := w.follow(context.WithoutCancel(ctx), done, func() {
			started = true
			go func() {
				defer close(done)
				_, err = r.Resume(advancing, run)
			}()
		})
		if stop(); started {
			<-done
		}
		if listening && err != nil {
			yield(Event{}, err)
		}
	}
}

type watcher struct {
	runner *Runner
	thread string
	seq    int64
	yield  func(Event, error) bool
	live   bool                // the backlog has been yielded
	sent   map[draftKey][]byte // the progress, or the start of the reply, that was yielded
	closed map[string]int64    // for each run, the event that closed its last draft
}

// follow calls caughtUp after the backlog, and yields until done is closed. It
// reports whether the consumer still listens.
func (w *watcher) follow(ctx context.Context, done <-chan struct{}, caughtUp func()) bool {
	wake := make(chan struct{}, 1)
	f := w.runner.feeds.join(w.thread, nil, wake)
	defer w.runner.feeds.leave(w.thread, nil, wake)
	w.sent, w.closed = map[draftKey][]byte{}, map[string]int64{}
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	drafts := map[draftKey]draft{}
	for read, last := true, false; ; {
		f.mu.Lock()
		read = read && (f.session == nil || !w.live || last) || f.seq > w.seq
		clear(drafts)
		maps.Copy(drafts, f.drafts)
		f.mu.Unlock()
		if read && !w.yieldStored(ctx) || !w.yieldDrafts(drafts) {
			return false
		}
		if last {
			return true
		}
		if !w.live && caughtUp != nil {
			caughtUp()
		}
		w.live = true
		select {
		case <-wake:
			read = false
		case <-poll.C:
			read = true
		case <-done:
			if ctx.Err() != nil {
				return true
			}
			read, last = true, true
		}
	}
}

func (w *watcher) yieldStored(ctx context.Context) bool {
	events, err := w.runner.config.Journal.Events(ctx, w.thread, w.seq)
	if err != nil {
		if ctx.Err() == nil {
			w.yield(Event{}, err)
		}
		return false
	}
	for i := range events {
		e := &events[i]
		if key, ok := closes(e); ok {
			if e.Reply != nil && w.live && !e.Reply.Discarded && !w.yieldDraft(key, []byte(e.Reply.Text())) {
				return false
			}
			delete(w.sent, key)
			w.closed[e.Run] = e.Seq
		}
		if w.seq = e.Seq; !w.yield(*e, nil) {
			return false
		}
	}
	return true
}

func (w *watcher) yieldDrafts(drafts map[draftKey]draft) bool {
	for key, d := range drafts {
		if d.after >= w.closed[key.run] && !w.yieldDraft(key, d.text) {
			return false
		}
	}
	return true
}

func (w *watcher) yieldDraft(key draftKey, text []byte) bool {
	sent := w.sent[key]
	if key.call == "" && !bytes.HasPrefix(text, sent) && !bytes.HasPrefix(sent, text) { // another process has begun the reply again
		if sent = nil; !w.yield(Event{Type: EventRetry, Run: key.run, Thread: w.thread, Time: time.Now().UTC()}, nil) {
			return false
		}
	}
	kind, news := EventProgress, text
	if key.call == "" {
		kind, news = EventDelta, text[min(len(sent), len(text)):]
	}
	if len(news) == 0 || bytes.Equal(text, sent) {
		return true
	}
	w.sent[key] = text
	return w.yield(Event{Type: kind, Run: key.run, Thread: w.thread, Call: key.call, Text: string(news), Time: time.Now().UTC()}, nil)
}
