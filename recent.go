package werk

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	recentBytes    = 64 << 20 // of all threads that one Runner keeps
	minRecentBytes = 64 << 10 // a shorter thread loads as fast as it is recalled
)

// recent keeps the long threads that were last advanced here, so that the next
// message or decision need not read and encode them again.
type recent struct {
	mu      sync.Mutex // guards all below
	threads *simplelru.LRU[string, *recentThread]
	bytes   int
}

type recentThread struct {
	events    []*Event
	rendering rendering // of the root conversation, after those events
	bytes     int
}

func (r *recent) keep(thread string, events []*Event, c *conversation) {
	size := c.renderedBytes()
	for _, e := range events {
		if len(e.Writes) > 0 { // The stored event changes when its relative is erased.
			return
		}
		size += eventBytes(e)
	}
	if size < minRecentBytes || size > recentBytes/2 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.threads == nil {
		r.threads, _ = simplelru.NewLRU(math.MaxInt, func(_ string, t *recentThread) { r.bytes -= t.bytes })
	}
	r.threads.Remove(thread)
	r.threads.Add(thread, &recentThread{events, c.rendering, size})
	r.bytes += size
	for r.bytes > recentBytes {
		r.threads.RemoveOldest()
	}
}

// take hands a thread over to one session, which may then add to its rendering.
func (r *recent) take(thread string) *recentThread {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.threads == nil {
		return nil
	}
	kept, _ := r.threads.Peek(thread)
	r.threads.Remove(thread)
	return kept
}
