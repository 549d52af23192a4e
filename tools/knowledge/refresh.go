package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"
)

// freshFor is how long a look at a folder is trusted.
const freshFor = 3 * time.Second

// A job indexes a source in the background.
type job struct {
	read  chan struct{} // closed when all documents can be found by keywords
	done  chan struct{}
	began time.Time
}

// Start indexes a source in the background: now or, if that is under way, once more after it.
func (b *Base) Start(src Source, thorough bool) { b.start(src, true, thorough) }

// Refresh indexes a source, unless it has just been looked at, and waits for that
// until ctx ends. Indexing then goes on in the background, and Refresh
// returns how far it is; otherwise it returns nil, and why indexing has failed.
func (b *Base) Refresh(ctx context.Context, src Source) (*Progress, error) {
	const waitForVectors = 3 * time.Second
	if j := b.start(src, false, false); j != nil {
		select {
		case <-j.read:
		case <-ctx.Done():
		}
		select {
		case <-j.done:
		case <-time.After(time.Until(j.began.Add(waitForVectors))):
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

// Find is Search on what the sources hold now. It waits up to half a minute
// for them to be indexed, and warns if they are not.
func (b *Base) Find(ctx context.Context, query string, limit int, sources ...Source) (Results, error) {
	const waitForIndex = 30 * time.Second
	patience, cancel := context.WithTimeout(ctx, waitForIndex)
	defer cancel()
	var warnings []string
	indexing := false
	for _, src := range sources {
		progress, err := b.Refresh(patience, src)
		if errors.Is(err, fs.ErrNotExist) {
			return Results{}, fmt.Errorf("the folder of the source %q is missing", src.Name)
		} else if err != nil {
			warnings = append(warnings, fmt.Sprintf("The index of %s may be incomplete: %v.", src.Name, err))
		} else if progress != nil && !progress.Embedding {
			warnings = append(warnings, fmt.Sprintf("%s is still being indexed (%d of %d documents), "+
				"so passages may be missing.", src.Name, progress.Done, progress.Total))
			indexing = true
		}
	}
	results, err := b.Search(ctx, query, limit, sources...)
	results.Warnings, results.indexing = append(warnings, results.Warnings...), indexing
	return results, err
}

func (b *Base) start(src Source, changed, thorough bool) *job {
	state := b.state(src.Name)
	b.mu.Lock()
	defer b.mu.Unlock()
	state.thorough = state.thorough || thorough
	if state.job != nil {
		state.again = state.again || changed
		return state.job
	}
	if b.ctx.Err() != nil || !changed && time.Since(state.checked) < freshFor {
		return nil
	}
	j := &job{make(chan struct{}), make(chan struct{}), time.Now()}
	state.job, state.progress = j, Progress{}
	b.running.Go(func() {
		markRead := sync.OnceFunc(func() { close(j.read) })
		options := SyncOptions{Progress: func(p Progress) {
			if p.Embedding {
				markRead()
			}
			b.mu.Lock()
			defer b.mu.Unlock()
			state.progress = p
		}}
		for again := true; again; {
			b.mu.Lock()
			options.Thorough, state.thorough = state.thorough, false
			b.mu.Unlock()
			_, _ = b.Sync(b.ctx, src, options) // the error is kept in state
			b.mu.Lock()
			again, state.again = state.again, false
			if !again {
				state.job = nil
			}
			b.mu.Unlock()
		}
		markRead()
		close(j.done)
	})
	return j
}
