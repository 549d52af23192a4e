package werk

import "sync"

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

func (f *feeds) of(thread string) *feed {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byThread[thread]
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
	f.wake()
}

func (f *feed) wake() {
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
