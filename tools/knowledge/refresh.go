package knowledge

import (
	"context"
	"sync"
	"time"
)

// freshFor is how long a look at a folder is trusted.
const freshFor = 3 * time.Second

// A job indexes a source in the background.
type job struct {
	read chan struct{} // closed when all documents can be found by keywords
	done chan struct{}
}

// Changed says that files of a source have changed, and indexes it in the background.
func (b *Base) Changed(src Source) { b.start(src, true) }

// Refresh indexes a source, unless it has just been looked at, and waits for
// that until ctx ends. Indexing then goes on in the background, and Refresh
// returns how far it is; otherwise it returns nil, and why indexing has failed.
func (b *Base) Refresh(ctx context.Context, src Source) (*Progress, error) {
	const waitForVectors = 3 * time.Second
	if j := b.start(src, false); j != nil {
		select {
		case <-j.read:
		case <-ctx.Done():
		}
		select {
		case <-j.done:
		case <-time.After(waitForVectors):
		case <-ctx.Done():
		}
	}
	state := b.state(src.Name)
	b.mu.Lock()
	defer b.mu.Unlock()
	if progress := state.progress; state.job != nil {
		return &progress, nil
	}
	return nil, state.lastErr
}

func (b *Base) start(src Source, changed bool) *job {
	state := b.state(src.Name)
	b.mu.Lock()
	defer b.mu.Unlock()
	if state.job != nil {
		state.again = state.again || changed
		return state.job
	}
	if b.ctx.Err() != nil || !changed && time.Since(state.checked) < freshFor {
		return nil
	}
	j := &job{make(chan struct{}), make(chan struct{})}
	state.job, state.progress = j, Progress{}
	b.running.Go(func() {
		markRead := sync.OnceFunc(func() { close(j.read) })
		for again := true; again; {
			_, _ = b.sync(b.ctx, src, func(p Progress) { // the error is kept in state
				if p.Embedding {
					markRead()
				}
				b.mu.Lock()
				state.progress = p
				b.mu.Unlock()
			}, changed)
			b.mu.Lock()
			if again, state.again = state.again, false; !again {
				state.job = nil
			}
			b.mu.Unlock()
		}
		markRead()
		close(j.done)
	})
	return j
}
