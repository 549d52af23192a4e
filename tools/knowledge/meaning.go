package knowledge

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"slices"
	"time"
)

const (
	meaningShare float32 = 0.4  // of a hybrid score
	exactVectors         = 4000 // that are compared in full, after a first choice by their signs
	embedTimeout         = 10 * time.Second
)

// queryVector returns nil if there are no vectors to compare it with.
func (b *Base) queryVector(ctx context.Context, indexes []*index, query string, cost *float64) (vector, error) {
	if !slices.ContainsFunc(indexes, (*index).hasVectors) {
		return nil, nil
	}
	embedCtx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	probe, vectors, err := b.vectorsOf(embedCtx, nil, []string{query}, cost)
	if err != nil {
		return nil, err
	}
	for _, x := range indexes {
		if x.hasVectors() && !b.isSameModel(x.head, probe) {
			_, adoptErr := b.adopt(ctx, x.folderCopy, probe)
			err = cmp.Or(adoptErr, err,
				errors.New("the embedding model has changed, and the documents wait to be indexed with the new one"))
		}
	}
	return vectors[0], err
}

// blend ranks the best passages by keywords and by meaning on a weighted sum
// of both scores, each scaled so that its best is 1.
func blend(shards []*shard, keywords []*scorer, byKeywords []candidate, query vector, limit int) []candidate {
	queryLength := query.length()
	cosine := func(v passageVector) float32 { return v.dot(query) / (v.length * queryLength) }
	top := best{limit: limit, floor: -2} // below any cosine
	for _, c := range near(shards, query) {
		c.score = cosine(shards[c.shard].vectors[c.passage])
		top.offer(c)
	}
	byMeaning := top.sorted()
	// Models differ in how alike they find unrelated texts, so the scale starts at the last candidate.
	high, low := byMeaning[0].score, byMeaning[len(byMeaning)-1].score
	highKeywords := float32(1)
	if len(byKeywords) > 0 {
		highKeywords = byKeywords[0].score
	}
	var all []candidate
	seen := map[candidate]bool{}
	for _, c := range slices.Concat(byKeywords, byMeaning) {
		c.score = 0
		if seen[c] {
			continue
		}
		seen[c] = true
		words := keywords[c.shard].score(c.passage) / highKeywords
		meaning := words // for a passage that still waits for its vector
		if vectors := shards[c.shard].vectors; vectors != nil && vectors[c.passage].vector != nil {
			meaning = max(0, cosine(vectors[c.passage])-low) / max(high-low, 1e-3)
		}
		c.score = (1-meaningShare)*words + meaningShare*meaning
		all = append(all, c)
	}
	slices.SortFunc(all, byScore)
	return all
}

// near returns the passages whose vectors agree most with the query in their signs.
func near(shards []*shard, query vector) []candidate {
	signs := appendSigns(nil, query)
	distances, histogram := make([][]int32, len(shards)), make([]int, len(query)+1)
	for s, x := range shards {
		distances[s] = make([]int32, len(x.embedded))
		for i := range x.embedded {
			distance := 0
			for j, word := range x.signs[i*len(signs) : (i+1)*len(signs)] {
				distance += bits.OnesCount64(word ^ signs[j])
			}
			distances[s][i] = int32(distance)
			histogram[distance]++
		}
	}
	limit := int32(0)
	for count := histogram[0]; count < exactVectors && int(limit) < len(query); count += histogram[limit] {
		limit++
	}
	var near []candidate
	for s, x := range shards {
		for i, distance := range distances[s] {
			if distance <= limit {
				near = append(near, candidate{shard: int32(s), passage: x.embedded[i]})
			}
		}
	}
	return near
}
