package werk

import (
	"context"
	"iter"
	"maps"
	"sync"
	"time"
)

// pollInterval is how soon a watcher sees what another process has appended.
const pollInterval = time.Second

// feeds holds the live state of the threads that are being advanced or watched.
type feeds struct {
	mu       sync.Mutex
	byThread map[string]*feed
}

// A feed queues nothing. Watchers are woken and fetch what they lack, so a slow
// one holds up no run and costs no memory.
type feed struct {
	mu       sync.Mutex
	session  *session
	members  int
	watchers map[chan struct{}]bool
	seq      int64
	drafts   map[draftKey]draft
}

// draftKey names a run's coming reply or, with a call, that call's progress.
type draftKey struct{ run, call string }

type draft struct {
	after int64 // the thread's last event when it began
	text  []byte
}

func (f *feeds) join(thread string, s *session, wake chan struct{}) *feed {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byThread == nil {
		f.byThread = map[string]*feed{}
	}
	joined := f.byThread[thread]
	if joined == nil {
		joined = &feed{watchers: map[chan struct{}]bool{}, drafts: map[draftKey]draft{}}
		f.byThread[thread] = joined
	}
	joined.mu.Lock()
	defer joined.mu.Unlock()
	if joined.members++; s != nil {
		joined.session = s
		clear(joined.drafts)
	} else {
		joined.watchers[wake] = true
	}
	return joined
}

func (f *feeds) leave(thread string, s *session, wake chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	left := f.byThread[thread]
	left.mu.Lock()
	defer left.mu.Unlock()
	if delete(left.watchers, wake); left.session == s {
		left.session = nil
	}
	if left.members--; left.members == 0 {
		delete(f.byThread, thread)
	}
}

// closes returns the draft that a stored event puts an end to.
func closes(e *Event) (draftKey, bool) {
	switch e.Type {
	case EventReply, EventRetry, EventRunEnded, EventCallEnded:
		return draftKey{e.Run, e.Call}, true
	}
	return draftKey{}, false
}

func (f *feed) take(events []Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range events {
		e := &events[i]
		f.seq = max(f.seq, e.Seq)
		if key, ok := closes(e); ok {
			delete(f.drafts, key)
		} else if e.Seq == 0 {
			key := draftKey{e.Run, e.Call}
			d, ok := f.drafts[key]
			if !ok || e.Type == EventProgress {
				d = draft{after: f.seq}
			}
			d.text = append(d.text, e.Text...)
			f.drafts[key] = d
		}
	}
	for wake := range f.watchers {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}

func (r *Runner) publish(f *feed, events []Event) {
	if f != nil {
		f.take(events)
	}
	if r.config.OnEvent != nil {
		for _, e := range events {
			r.config.OnEvent(e)
		}
	}
}

// Notify tells the Runner of an event from another Runner's OnEvent, so that
// watchers, decisions and cancels need not wait for the next poll. Of a stored
// event only Thread, Run, Call, Seq and Type are read.
func (r *Runner) Notify(event Event) {
	r.feeds.mu.Lock()
	f := r.feeds.byThread[event.Thread]
	r.feeds.mu.Unlock()
	if f == nil {
		return
	}
	f.take([]Event{event})
	f.mu.Lock()
	s := f.session
	f.mu.Unlock()
	if s != nil && event.Seq != 0 {
		_ = s.refresh() // the session reports its own failure
	}
}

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
	sent   map[draftKey]string // the progress, or the start of the reply, that was yielded
	closed map[string]int64    // for each run, the event that closed its last draft
}

// follow calls caughtUp after the backlog, and yields until done is closed. It
// reports whether the consumer still listens.
func (w *watcher) follow(ctx context.Context, done <-chan struct{}, caughtUp func()) bool {
	wake := make(chan struct{}, 1)
	f := w.runner.feeds.join(w.thread, nil, wake)
	defer w.runner.feeds.leave(w.thread, nil, wake)
	w.sent, w.closed = map[draftKey]string{}, map[string]int64{}
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for read, last := true, false; ; {
		f.mu.Lock()
		read = read && (f.session == nil || !w.live || last) || f.seq > w.seq
		drafts := maps.Clone(f.drafts)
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
			if e.Reply != nil && w.live && !e.Reply.Discarded && !w.yieldDraft(key, e.Reply.Text()) {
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
		if d.after >= w.closed[key.run] && !w.yieldDraft(key, string(d.text)) {
			return false
		}
	}
	return true
}

func (w *watcher) yieldDraft(key draftKey, text string) bool {
	sent := w.sent[key]
	event := Event{Type: EventProgress, Run: key.run, Thread: w.thread, Call: key.call, Text: text, Time: time.Now().UTC()}
	if key.call == "" {
		event.Type, event.Text = EventDelta, text[min(len(sent), len(text)):]
	}
	if text == sent || event.Text == "" {
		return true
	}
	w.sent[key] = text
	return w.yield(event, nil)
}
