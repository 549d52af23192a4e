package werk

import (
	"context"
	"math/rand/v2"
	"time"
)

// Runners that share a journal need nothing else to be correct. What is in this
// file lets them tell each other what the journal does not hold, or holds only
// at the next poll.

// Live is the state of a thread in the process that advances it.
type Live struct {
	Thread string  `json:"thread"`
	Seq    int64   `json:"seq"`              // its last stored event
	Drafts []Draft `json:"drafts,omitempty"` // all that are open
}

// A Draft is a run's coming reply or, with Call, that call's progress.
type Draft struct {
	Run    string `json:"run"`
	Call   string `json:"call,omitempty"`
	After  int64  `json:"after"`            // the thread's last event when it began
	Offset int    `json:"offset,omitempty"` // the bytes before Text, which a sender may leave out once it has sent them
	Text   []byte `json:"text,omitempty"`
}

// Watched returns the threads that someone watches here and that are not being advanced here.
func (r *Runner) Watched() []string {
	r.feeds.mu.Lock()
	defer r.feeds.mu.Unlock()
	var threads []string
	for thread, f := range r.feeds.byThread {
		f.mu.Lock()
		if f.session == nil {
			threads = append(threads, thread)
		}
		f.mu.Unlock()
	}
	return threads
}

// Live returns a thread's state, if it is being advanced here.
func (r *Runner) Live(thread string) (Live, bool) {
	f := r.feeds.of(thread)
	if f == nil {
		return Live{}, false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	live := Live{Thread: thread, Seq: f.seq}
	for key, d := range f.drafts {
		live.Drafts = append(live.Drafts, Draft{Run: key.run, Call: key.call, After: d.after, Text: d.text})
	}
	return live, f.session != nil
}

// Notify passes on another Runner's news of a thread, so that watchers here see
// its deltas, and a decision or a cancel need not wait for the next poll.
func (r *Runner) Notify(live Live) {
	f := r.feeds.of(live.Thread)
	if f == nil {
		return
	}
	f.mu.Lock()
	s := f.session
	if s == nil && live.Seq >= f.seq {
		f.merge(live)
	}
	f.seq = max(f.seq, live.Seq)
	f.wake()
	f.mu.Unlock()
	if s != nil {
		_ = s.refresh(live.Seq) // else its next append or heartbeat does
	}
}

func (f *feed) merge(live Live) {
	if live.Drafts == nil && live.Seq == f.seq {
		return
	}
	merged := make(map[draftKey]draft, len(live.Drafts))
	for _, d := range live.Drafts {
		key := draftKey{d.Run, d.Call}
		if known := f.drafts[key]; d.Offset == 0 {
			merged[key] = draft{d.After, d.Text}
		} else if known.after == d.After && len(known.text) == d.Offset {
			merged[key] = draft{d.After, append(known.text, d.Text...)}
		}
	}
	f.drafts = merged
}

// A Pause holds back all requests to a model that is rate-limiting, so that
// runs do not each find that out for themselves.
type Pause struct {
	Model string        `json:"model"`
	For   time.Duration `json:"for_ns"`
}

const (
	statusRateLimited = 429
	maxPause          = time.Minute
)

// Pause applies a pause from another Runner's retry event. Its own apply by themselves.
func (r *Runner) Pause(pause Pause) {
	until := time.Now().Add(pause.For)
	for {
		known, loaded := r.pauses.LoadOrStore(pause.Model, until)
		if !loaded || !known.(time.Time).Before(until) || r.pauses.CompareAndSwap(pause.Model, known, until) {
			return
		}
	}
}

func (r *Runner) awaitPause(ctx context.Context, model string) error {
	for {
		until, ok := r.pauses.Load(model)
		if !ok {
			return nil
		}
		wait := time.Until(until.(time.Time))
		if wait <= 0 {
			return nil
		}
		if err := sleep(ctx, wait+rand.N(wait/4+1)); err != nil { // spread out, or all would come back at once
			return err
		}
	}
}
