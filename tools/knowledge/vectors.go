package knowledge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A vector is an embedding with a signed byte for each dimension, which ranks
// like the original in a quarter of the space.
type vector []byte

func quantize(embedding []float32) vector {
	var peak float32
	for _, x := range embedding {
		peak = max(peak, x, -x)
	}
	v := make(vector, len(embedding))
	for i, x := range embedding {
		if peak > 0 {
			v[i] = byte(int8(math.Round(float64(x / peak * 127))))
		}
	}
	return v
}

func (v vector) dot(w vector) float32 {
	w = w[:len(v)]
	var sum int32
	for i := range v {
		sum += int32(int8(v[i])) * int32(int8(w[i]))
	}
	return float32(sum)
}

func (v vector) length() float32 { return max(1, float32(math.Sqrt(float64(v.dot(v))))) }

// probeText goes along with every request for vectors. A server can change its
// model and keep the name, and only the answer to a known text shows that.
const probeText = "Die Rechnung is due in March."

// vectorsOf returns the vector of probeText and those of the texts, and adds to cost what they have cost.
func (b *Base) vectorsOf(
	ctx context.Context, passages, queries []string, cost *float64,
) (probe vector, vectors []vector, err error) {
	embeddings, err := b.embedder.Embed(context.WithValue(ctx, costKey{}, cost),
		append([]string{probeText}, passages...), queries)
	if err != nil {
		return nil, nil, err
	}
	for _, embedding := range embeddings {
		if len(embedding) > 0 && len(embedding) == len(embeddings[0]) {
			vectors = append(vectors, quantize(embedding))
		}
	}
	if len(vectors) != 1+len(passages)+len(queries) {
		return nil, nil, errors.New("the embedding model did not return one vector of the same size for each text")
	}
	return vectors[0], vectors[1:], nil
}

func (b *Base) hasModelName(h head) bool {
	_, name, found := strings.Cut(h.model, ":")
	return found && name == b.embedder.Name()
}

func (b *Base) isSameModel(h head, probe vector) bool {
	return b.hasModelName(h) && probe.isAlike(h.probe)
}

// isAlike reports whether two vectors of the same text come from the same model.
func (v vector) isAlike(w vector) bool {
	const alike = 0.98 // batching and hardware change the last digits
	return len(v) == len(w) && v.dot(w) >= alike*v.length()*w.length()
}

// adopt makes the model that has answered the source's model, which voids the vectors of any other.
func (b *Base) adopt(ctx context.Context, of folderCopy, probe vector) (head, error) {
	h, err := b.store.head(ctx, of.source)
	if err != nil || b.isSameModel(h, probe) {
		return h, err
	}
	digest := sha256.Sum256(probe)
	h.model, h.probe = fmt.Sprintf("%x:%s", digest[:6], b.embedder.Name()), probe
	return h, b.store.change(ctx, of, func(c *change) { c.setModel(h.model, probe) })
}

func (b *Base) lacksVectors(r record, h head) bool {
	return b.embedder != nil && r.Passages > 0 && (r.model != h.model || !b.hasModelName(h))
}

// embedBatch passages and the probe are the 32 texts that some servers take at most.
const embedBatch = 31

// embed gives vectors to the documents that have none of the present model.
func (s *syncer) embed(ctx context.Context) (err error) {
	h, err := s.store.head(ctx, s.src.Name)
	if err != nil {
		return err
	}
	s.report.CostUSD = h.cost
	defer func() {
		if s.unbooked > 0 { // also of a document that was stopped half-way
			err = cmp.Or(err, s.store.change(context.WithoutCancel(ctx), s.own, s.book))
		}
	}()
	waiting := func() []record {
		return slices.DeleteFunc(slices.Collect(maps.Values(s.records)), func(r record) bool {
			return !s.lacksVectors(r, h)
		})
	}
	if len(waiting()) == 0 && (!s.Thorough || s.report.Passages == 0) {
		return nil
	}
	s.Progress(Progress{Embedding: true, Total: len(waiting())})
	if err := s.mayBuy(ctx); err != nil {
		return err
	}
	probe, _, err := s.buyVectors(ctx, nil)
	if err != nil {
		return err
	}
	h, err = s.adopt(ctx, s.own, probe)
	if err != nil {
		return err
	}
	records := waiting()
	slices.SortFunc(records, func(a, b record) int { return strings.Compare(a.Path, b.Path) })
	for done := 0; done < len(records); {
		end, size := done+1, records[done].Passages
		for ; end < len(records) && size+records[end].Passages <= embedBatch; end++ {
			size += records[end].Passages
		}
		if err := s.embedDocuments(ctx, records[done:end], h); err != nil {
			return err
		}
		done, s.report.Embedded = end, end
		s.Progress(Progress{Embedding: true, Done: done, Total: len(records), Path: records[done-1].Path})
	}
	return nil
}

// mayBuy is asked between documents only: the vectors of half a document would be paid for and lost.
func (s *syncer) mayBuy(ctx context.Context) error {
	if s.Spend == nil || s.refused != nil {
		return s.refused
	}
	return s.Spend(ctx, s.src.Name, 0)
}

func (s *syncer) buyVectors(ctx context.Context, texts []string) (probe vector, vectors []vector, err error) {
	var cost float64
	probe, vectors, err = s.vectorsOf(ctx, texts, nil, &cost)
	s.unbooked += cost
	if s.Spend != nil && cost > 0 {
		s.refused = s.Spend(ctx, s.src.Name, cost)
	}
	return probe, vectors, err
}

func (s *syncer) book(c *change) {
	c.addCost(s.unbooked)
	s.report.CostUSD, s.unbooked = s.report.CostUSD+s.unbooked, 0
}

func (s *syncer) embedDocuments(ctx context.Context, records []record, h head) error {
	if err := s.mayBuy(ctx); err != nil {
		return err
	}
	var texts []string
	counts := make([]int, len(records))
	for i, r := range records {
		passages, err := s.store.passages(ctx, s.src.Name, r.Path, r.digest, 0, r.Passages-1)
		if err != nil {
			return err
		}
		for _, p := range passages {
			if p.heading != "" && !strings.HasPrefix(p.text, "#") {
				p.text = p.heading + "\n\n" + p.text
			}
			texts = append(texts, p.text)
		}
		counts[i] = len(passages)
	}
	var all []vector
	for batch := range slices.Chunk(texts, embedBatch) {
		probe, vectors, err := s.buyVectors(ctx, batch)
		if err != nil {
			return err
		}
		if !s.isSameModel(h, probe) {
			return errors.New("the embedding model changed during indexing; index again")
		}
		all = append(all, vectors...)
	}
	return s.store.change(ctx, s.own, func(c *change) {
		s.book(c)
		for i, r := range records {
			if counts[i] > 0 {
				c.setVectors(r, h.model, slices.Concat(all[:counts[i]]...))
			}
			all = all[counts[i]:]
		}
	})
}
