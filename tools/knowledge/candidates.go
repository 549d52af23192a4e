package knowledge

import (
	"cmp"
	"slices"
)

// A candidate is a passage with a score.
type candidate struct {
	shard, passage int32
	score          float32
}

func (c candidate) document(shards []*shard) *indexedDocument {
	x := shards[c.shard]
	return &x.documents[x.passages[c.passage].document]
}

func byScore(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.shard, b.shard), cmp.Compare(a.passage, b.passage))
}

// best keeps the candidates with the highest scores.
type best struct {
	limit int
	kept  []candidate
	floor float32 // the score to beat
}

func (b *best) offer(c candidate) {
	if c.score <= b.floor {
		return
	}
	b.kept = append(b.kept, c)
	if len(b.kept) == 2*b.limit {
		b.kept = b.sorted()
		b.floor = b.kept[b.limit-1].score
	}
}

func (b *best) sorted() []candidate {
	slices.SortFunc(b.kept, byScore)
	return b.kept[:min(len(b.kept), b.limit)]
}
