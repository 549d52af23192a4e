package project

import (
	"context"
	"errors"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/memory"
)

func loadMemory(p *Project) (*LoadedFamily, error) {
	return &LoadedFamily{Tools: func(context.Context, Grant) ([]werk.Tool, error) {
		return memory.Tools(lazyNotes{p.Notes}), nil
	}}, nil
}

// lazyNotes opens the database when a note is first needed, since listing an agent's tools must not.
type lazyNotes struct {
	open func(context.Context) (memory.Store, error)
}

func (l lazyNotes) store(ctx context.Context) (memory.Store, error) {
	if l.open == nil {
		return nil, errors.New("this project has no database for notes")
	}
	return l.open(ctx)
}

func (l lazyNotes) List(ctx context.Context, user string) ([]memory.Note, error) {
	store, err := l.store(ctx)
	if err != nil {
		return nil, err
	}
	return store.List(ctx, user)
}

func (l lazyNotes) Add(ctx context.Context, user, text string) (memory.Note, error) {
	store, err := l.store(ctx)
	if err != nil {
		return memory.Note{}, err
	}
	return store.Add(ctx, user, text)
}

func (l lazyNotes) Delete(ctx context.Context, user, id string) error {
	store, err := l.store(ctx)
	if err != nil {
		return err
	}
	return store.Delete(ctx, user, id)
}
