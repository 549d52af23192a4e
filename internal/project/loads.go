package project

import (
	"context"
	"errors"
	"sync"
	"time"
)

// loads keeps each load of the project's files open for as long as it is in use.
type loads struct {
	mu   sync.Mutex
	open map[*Project]*load
}

type load struct {
	users    map[<-chan struct{}]bool // the contexts that hold it, by their Done
	replaced bool
	closing  *time.Timer
}

func (l *loads) add(p *Project) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[p] = &load{users: map[<-chan struct{}]bool{}}
}

// change edits a load that is open. One that is then replaced and not held is
// closed, after the time that a call may need for its lock, its lookups and
// itself: a write goes on when its run's context has ended.
func (l *loads) change(p *Project, edit func(*load)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	state := l.open[p]
	if state == nil {
		return
	}
	edit(state)
	if state.closing != nil {
		state.closing.Stop()
	}
	if state.replaced && len(state.users) == 0 {
		state.closing = time.AfterFunc(3*p.LongestCall(), func() { _ = l.close(p) })
	}
}

// hold keeps p open until ctx ends.
func (l *loads) hold(ctx context.Context, p *Project) {
	l.change(p, func(state *load) {
		if user := ctx.Done(); !state.users[user] {
			state.users[user] = true
			context.AfterFunc(ctx, func() { l.change(p, func(state *load) { delete(state.users, user) }) })
		}
	})
}

func (l *loads) retire(p *Project) {
	l.change(p, func(state *load) { state.replaced = true })
}

// close closes one load, or with nil all of them.
func (l *loads) close(only *Project) (err error) {
	l.mu.Lock()
	var closed []*Project
	for p := range l.open {
		if only == nil || p == only {
			closed = append(closed, p)
			delete(l.open, p)
		}
	}
	l.mu.Unlock()
	for _, p := range closed {
		err = errors.Join(err, p.Close())
	}
	return err
}
