package knowledge

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/werk/werk"
)

// After startTexts, a search starts no further request for the vectors of texts.
// After endTexts, it stops waiting for those under way.
const (
	startTexts = 15 * time.Second
	endTexts   = 40 * time.Second
)

var errNotYet = errors.New("not all texts have their vectors yet; the next search goes on with them")

// textVectors is what this process holds of the vectors that Likeness has made or loaded.
type textVectors struct {
	making chan struct{} // a lock that can be waited for with a context, so that no vector is bought twice

	mu     sync.RWMutex
	probe  vector // of the model that made them
	byText map[string]passageVector
}

// Likeness is a [werk.Likeness], with which find_tools searches by meaning. It returns the
// cosine of the query with each text. The vector of a text is made when it is first
// needed and kept in the database, so a later search embeds only its query.
//
// If the missing vectors take too long, it returns an error, and keeps those that it has.
func (b *Base) Likeness(ctx context.Context, query string, texts []string) ([]float32, werk.Usage, error) {
	var usage werk.Usage
	if b.embedder == nil {
		return nil, usage, errors.New("the knowledge base has no embedder")
	}
	queryCtx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	probe, queries, err := b.vectorsOf(queryCtx, nil, []string{query}, &usage.CostUSD)
	if err != nil {
		return nil, usage, err
	}
	vectors, missing := b.texts.get(probe, texts)
	if missing != nil {
		vectors, err = b.textVectors(ctx, probe, texts, &usage.CostUSD)
	}
	if err != nil {
		return nil, usage, err
	}
	likeness, queryLength := make([]float32, len(texts)), queries[0].length()
	for i, v := range vectors {
		likeness[i] = v.dot(queries[0]) / (v.length * queryLength)
	}
	return likeness, usage, nil
}

// textVectors returns the vectors of texts, from memory, from the database or else from the model.
func (b *Base) textVectors(ctx context.Context, probe vector, texts []string, cost *float64) ([]passageVector, error) {
	started := time.Now()
	ctx, cancel := context.WithTimeout(ctx, endTexts)
	defer cancel()
	select {
	case b.texts.making <- struct{}{}:
		defer func() { <-b.texts.making }()
	case <-ctx.Done():
		return nil, errNotYet
	}
	_, missing := b.texts.get(probe, texts)
	stored, err := b.store.loadVectors(ctx, b.embedder.Name(), probe, missing)
	if err != nil {
		return nil, err
	}
	b.texts.put(probe, stored)
	_, missing = b.texts.get(probe, texts)
	for batch := range slices.Chunk(missing, embedBatch) {
		if time.Since(started) > startTexts {
			return nil, errNotYet
		}
		if err := b.buyTextVectors(ctx, probe, batch, cost); err != nil {
			return nil, err
		}
	}
	vectors, _ := b.texts.get(probe, texts)
	return vectors, nil
}

func (b *Base) buyTextVectors(ctx context.Context, probe vector, texts []string, cost *float64) error {
	probeNow, vectors, err := b.vectorsOf(ctx, texts, nil, cost)
	if err != nil {
		return err
	}
	if !probe.isAlike(probeNow) {
		return errors.New("the embedding model changed during the search")
	}
	made := map[string]vector{}
	for i, text := range texts {
		made[text] = vectors[i]
	}
	b.texts.put(probe, made)
	return b.store.saveVectors(context.WithoutCancel(ctx), b.embedder.Name(), probe, made) // they are paid for
}

// get returns the vectors of texts. It also returns the texts that have no vector from the model with this probe.
func (t *textVectors) get(probe vector, texts []string) (vectors []passageVector, missing []string) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	vectors, sameModel := make([]passageVector, len(texts)), probe.isAlike(t.probe)
	for i, text := range texts {
		vectors[i] = t.byText[text]
		if vectors[i].vector == nil || !sameModel {
			missing = append(missing, text)
		}
	}
	return vectors, missing
}

// put adds vectors, and forgets those of any other model.
func (t *textVectors) put(probe vector, vectors map[string]vector) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !probe.isAlike(t.probe) {
		t.probe, t.byText = probe, map[string]passageVector{}
	}
	for text, v := range vectors {
		t.byText[text] = passageVector{vector: v, length: v.length()}
	}
}
