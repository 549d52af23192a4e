package live

import (
	"maps"
	"sync"
)

// A Key names a run's coming reply or, with a call, that call's progress.
type Key struct{ Run, Call string }

// A Text is a reply or a progress as far as it has come.
type Text struct {
	After int64  // the thread's last event when it began
	Bytes []byte // They never change, so they may be read as a string.
}

// A Feed is the live state of one thread. It queues nothing: watchers are woken
// and fetch what they lack, so a slow one holds up no run and costs no memory.
// Writing to a nil Feed does nothing.
type Feed struct {
	mu       sync.Mutex // guards all below
	holder   Holder     // nil unless the thread is being advanced here
	members  int
	watchers []chan struct{}
	seq      int64
	texts    map[Key]Text
}

// A Holder advances a thread.
type Holder interface {
	// Refresh takes in the events up to seq that others have appended.
	Refresh(seq int64)
}

// Stored tells the watchers of the events up to seq, which put an end to these texts.
func (f *Feed) Stored(seq int64, ended []Key) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seq = max(f.seq, seq)
	for _, key := range ended {
		delete(f.texts, key)
	}
	f.wake()
}

// Write adds to a reply, or replaces a call's progress.
func (f *Feed) Write(key Key, piece string) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	text, begun := f.texts[key]
	if !begun || key.Call != "" {
		text = Text{After: f.seq}
	}
	text.Bytes = append(text.Bytes, piece...)
	f.texts[key] = text
	f.wake()
}

// Read fills texts with those that are open. It returns the last event that is
// known here, and whether the thread is being advanced here.
func (f *Feed) Read(texts map[Key]Text) (seq int64, held bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(texts)
	maps.Copy(texts, f.texts)
	return f.seq, f.holder != nil
}

func (f *Feed) wake() {
	for _, watcher := range f.watchers {
		select {
		case watcher <- struct{}{}:
		default:
		}
	}
}
