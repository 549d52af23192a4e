package knowledge

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// An index is a source as it was at one revision. It does not change.
type index struct {
	head
	folderCopy
	shards []*shard
}

func (x *index) hasVectors() bool {
	return slices.ContainsFunc(x.shards, func(s *shard) bool { return len(s.embedded) > 0 })
}

// current returns the index of a source. It loads the shards that any process has changed.
func (b *Base) current(ctx context.Context, src Source) (*index, error) {
	state := b.state(src.Name)
	state.loading.Lock()
	defer state.loading.Unlock()
	old := state.index
	h, err := b.store.head(ctx, src.Name)
	if err != nil || old != nil && old.revision == h.revision {
		return old, err
	}
	x := &index{head: h, folderCopy: copyOf(src)}
	if b.embedder == nil {
		x.model = ""
	}
	states, err := b.store.shards(ctx, x.folderCopy, x.model)
	if err != nil {
		return nil, err
	}
	var kept [shardCount]*shard
	if old != nil && old.model == x.model {
		for _, s := range old.shards {
			kept[s.number] = s
		}
	}
	x.shards = make([]*shard, len(states))
	loaders := sideBySide()
	for i, state := range states {
		x.shards[i] = kept[state.number]
		if x.shards[i] == nil || x.shards[i].revision != state.revision ||
			x.shards[i].embeddedDocuments != state.embeddedDocuments {
			loaders.Go(func() (err error) {
				x.shards[i], err = b.loadShard(ctx, x, state)
				return err
			})
		}
	}
	if err := loaders.Wait(); err != nil {
		return nil, fmt.Errorf("load the knowledge index of %q: %w", src.Name, err)
	}
	state.index = x
	return x, nil
}

func sideBySide() *errgroup.Group {
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxReaders))
	return &group
}

func (b *Base) loadShard(ctx context.Context, of *index, state shardState) (*shard, error) {
	packed, err := b.store.packed(ctx, of.folderCopy, state.number)
	if err == nil && packed == nil { // indexing is under way, or was stopped
		packed, err = b.store.pack(ctx, of.folderCopy, state.number)
	}
	if err != nil {
		return nil, err
	}
	x, err := unpack(packed)
	if err != nil {
		return nil, err
	}
	x.shardState, x.source = state, of.source
	if state.embeddedDocuments == 0 {
		return x, nil
	}
	documents := map[[2]string]indexedDocument{}
	for _, doc := range x.documents {
		documents[[2]string{doc.path, doc.digest}] = doc
	}
	return x, b.store.eachVectors(ctx, of.folderCopy, state.number,
		of.model, func(path, digest string, vectors []byte) error {
			x.addVectors(documents[[2]string{path, digest}], vectors, len(of.probe))
			return nil
		})
}

func (s *store) pack(ctx context.Context, of folderCopy, shard int) ([]byte, error) {
	p := packer{lists: map[string]*postingList{}}
	err := s.eachTerms(ctx, of, shard, p.add)
	return p.pack(), err
}

// packChanged stores the shards that have changed in the form that loads quickly.
func (s *store) packChanged(ctx context.Context, of folderCopy) error {
	states, err := s.shards(ctx, of, "")
	states = slices.DeleteFunc(states, func(state shardState) bool { return state.packed })
	if err != nil || len(states) == 0 {
		return err
	}
	packers, packed := sideBySide(), make([][]byte, len(states))
	for i, state := range states {
		packers.Go(func() (err error) {
			packed[i], err = s.pack(ctx, of, state.number)
			return err
		})
	}
	if err := packers.Wait(); err != nil {
		return fmt.Errorf("pack the knowledge index of %q: %w", of.source, err)
	}
	return s.change(ctx, of, func(c *change) {
		for i, state := range states {
			c.setPacked(state, packed[i])
		}
	})
}
