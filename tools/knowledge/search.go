package knowledge

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Hit is a passage that was found.
type Hit struct {
	Source   string  `json:"source"`
	Document string  `json:"document"`       // its path in the source, which may lead into a file
	Location string  `json:"location"`       // such as "page 3, Notice periods"
	Page     int     `json:"page,omitempty"` // of a PDF or a presentation
	Heading  string  `json:"heading,omitempty"`
	Text     string  `json:"text"`
	Score    float32 `json:"score"` // orders the hits of one search, and means nothing beyond it
}

// Results are the hits of a search, best first.
type Results struct {
	Hits     []Hit    `json:"hits"`
	Warnings []string `json:"warnings,omitempty"` // why hits may be missing
	indexing bool
	cost     float64 // of embedding the query, in US dollars
}

const (
	repeatWeight  = 0.7 // of a document's further passages, so that one document does not take all places
	candidates    = 100 // that each kind of search puts forward, at least
	maxQueryBytes = 2000
)

// Search returns at most limit passages of the sources, as they were last
// indexed. If the embedding model fails, it searches by keywords and warns.
func (b *Base) Search(ctx context.Context, query string, limit int, sources ...Source) (Results, error) {
	results := Results{Hits: []Hit{}}
	query = strings.ToValidUTF8(query[:min(len(query), maxQueryBytes)], "")
	if strings.TrimSpace(query) == "" || limit <= 0 {
		return results, nil
	}
	var indexes []*index
	var shards []*shard
	for _, src := range sources {
		x, err := b.current(ctx, src)
		if err != nil {
			return results, err
		}
		indexes, shards = append(indexes, x), append(shards, x.shards...)
	}
	keywords, wanted := keywordScores(shards, query), max(candidates, 3*limit)
	ranked := bestByKeywords(keywords, wanted)
	if meaning, err := b.queryVector(ctx, indexes, query, &results.cost); err != nil {
		results.Warnings = append(results.Warnings, fmt.Sprintf("Searched by keywords alone: %v.", err))
	} else if meaning != nil {
		ranked = blend(shards, keywords, ranked, meaning, wanted)
	}

	seen := map[*indexedDocument]bool{}
	for i, c := range ranked {
		document := c.document(shards)
		if seen[document] {
			ranked[i].score *= repeatWeight
		}
		seen[document] = true
	}
	slices.SortFunc(ranked, func(a, b candidate) int {
		if a.score != b.score {
			return byScore(a, b)
		}
		return cmp.Or(strings.Compare(a.document(shards).path, b.document(shards).path), byScore(a, b))
	})
	for _, c := range ranked {
		x, doc := shards[c.shard], c.document(shards)
		position := int(c.passage - doc.first)
		found, err := b.store.passages(ctx, x.source, doc.path, doc.digest, position, position)
		if err != nil {
			return results, err
		}
		for _, p := range found { // none if the document has just been replaced
			name := path.Join(doc.path, p.inner)
			results.Hits = append(results.Hits, Hit{x.source, name, p.location, p.page, p.heading, p.text, c.score})
		}
		if len(results.Hits) == limit {
			break
		}
	}
	return results, nil
}
