// Package live holds what a process knows beyond the journal: replies that are
// still arriving, and models that must be left alone for a while. Processes that
// share a journal are correct without it, and pass it on only to be quick.
package live

import (
	"slices"
	"sync"
)

// A Hub has the feed of each thread that is being advanced or watched in this process.
type Hub struct {
	mu     sync.Mutex // guards feeds, and is taken before a feed's own
	feeds  map[string]*Feed
	pauses sync.Map // for each model's name, the time.Time before which it gets no request
}

// Hold says that a thread is being advanced here, until leave is called.
func (h *Hub) Hold(thread string, holder Holder) (feed *Feed, leave func()) {
	feed = h.join(thread, func(f *Feed) {
		f.holder = holder
		clear(f.texts)
	})
	return feed, func() {
		h.leave(thread, func(f *Feed) {
			if f.holder == holder {
				f.holder = nil
			}
		})
	}
}

// Watch signals on wake whenever the thread's feed changes, until leave is called.
func (h *Hub) Watch(thread string, wake chan struct{}) (feed *Feed, leave func()) {
	feed = h.join(thread, func(f *Feed) { f.watchers = append(f.watchers, wake) })
	return feed, func() {
		h.leave(thread, func(f *Feed) {
			f.watchers = slices.DeleteFunc(f.watchers, func(other chan struct{}) bool { return other == wake })
		})
	}
}

func (h *Hub) join(thread string, change func(*Feed)) *Feed {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.feeds == nil {
		h.feeds = map[string]*Feed{}
	}
	feed := h.feeds[thread]
	if feed == nil {
		feed = &Feed{texts: map[Key]Text{}}
		h.feeds[thread] = feed
	}
	feed.mu.Lock()
	defer feed.mu.Unlock()
	feed.members++
	change(feed)
	return feed
}

func (h *Hub) leave(thread string, change func(*Feed)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	feed := h.feeds[thread]
	feed.mu.Lock()
	defer feed.mu.Unlock()
	change(feed)
	feed.members--
	if feed.members == 0 {
		delete(h.feeds, thread)
	}
}

func (h *Hub) feed(thread string) *Feed {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.feeds[thread]
}
