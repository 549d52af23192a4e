package knowledge

import (
	"math"
	"slices"
	"strings"

	"github.com/werk/werk/internal/terms"
)

const (
	saturation    float32 = 1.2 // BM25's k1
	lengthEffect  float32 = 0.6 // BM25's b
	documentShare float32 = 0.5 // of a passage's score, which comes from its whole document
	relatedWeight float32 = 0.4 // of a compound that holds a term, against the term itself
	partWeight    float32 = 0.4 // of a part of a compound in the query, against a word of the query
	shortestPart          = 4

	maxQueryTerms = 64
)

// keywordScores scores the passages of each shard by BM25. The
// shards count as one collection, so that their scores can be compared.
func keywordScores(shards []*shard, query string) []*scorer {
	scorers := make([]*scorer, len(shards))
	var passages, documents, termCount float32
	for i, x := range shards {
		scorers[i] = &scorer{
			shard: x, passageScores: make([]float32, len(x.passages)),
			documentScores: make([]float32, len(x.documents)),
			counts:         make([]float32, len(x.passages)), documentCounts: make([]float32, len(x.documents)),
			matchedDocuments: make([]int32, len(x.documents)+1),
		}
		passages += float32(len(x.passages))
		documents += float32(len(x.documents))
		termCount += float32(x.termCount)
	}
	for _, term := range queryTerms(shards, query) {
		var inPassages float32
		for _, s := range scorers {
			s.match(term.text)
			inPassages += s.spread()
		}
		// Rarity is by passages on both levels: a few documents say little about it.
		weight := term.weight * float32(math.Log(float64(1+(passages-inPassages+0.5)/(inPassages+0.5))))
		for _, s := range scorers {
			s.add(weight, termCount/passages, termCount/documents)
		}
	}
	return scorers
}

// score is 0 for a passage that has none of the terms.
func (s *scorer) score(n int32) float32 {
	if s.passageScores[n] == 0 {
		return 0
	}
	return (1-documentShare)*s.passageScores[n] + documentShare*s.documentScores[s.passages[n].document]
}

// bestByKeywords returns the passages with the highest scores, best first.
func bestByKeywords(scorers []*scorer, limit int) []candidate {
	top := best{limit: limit}
	for i, s := range scorers {
		for d, doc := range s.documents {
			fromDocument := documentShare * s.documentScores[d]
			for n := doc.first; n < doc.end && fromDocument > 0; n++ {
				score := (1-documentShare)*s.passageScores[n] + fromDocument
				if score > top.floor && s.passageScores[n] > 0 {
					top.offer(candidate{int32(i), n, score})
				}
			}
		}
	}
	return top.sorted()
}

// spread counts the passages that have a term; one that has only a related word counts in part.
func (s *scorer) spread() (sum float32) {
	for _, n := range s.matched {
		sum += min(s.counts[n], 1)
	}
	return sum
}

type queryTerm struct {
	text   string
	weight float32
}

// queryTerms returns the terms of a query, and the parts of its compounds that the sources know.
func queryTerms(shards []*shard, query string) []queryTerm {
	known := func(term string) bool {
		return slices.ContainsFunc(shards, func(x *shard) bool { return x.has(term) })
	}
	var list []queryTerm
	add := func(text string, weight float32) {
		if len(list) < maxQueryTerms && !slices.ContainsFunc(list, func(t queryTerm) bool { return t.text == text }) {
			list = append(list, queryTerm{text, weight})
		}
	}
	const valueWeight = 3 // An amount or a date outweighs the digits that it is written with.
	for _, term := range terms.Values(query) {
		add(term, valueWeight)
	}
	whole := terms.Of(query)
	for _, term := range whole {
		add(term, 1)
	}
	for _, term := range whole[:min(len(whole), maxQueryTerms)] {
		if !isWord(term) {
			continue
		}
		weight := partWeight
		if known(term) {
			weight /= 2
		}
		for end := len(term) - shortestPart + 1; end >= shortestPart; end-- {
			if known(term[:end]) {
				add(term[:end], weight)
				break
			}
		}
		for start := shortestPart - 1; start <= len(term)-shortestPart; start++ {
			if known(term[start:]) {
				add(term[start:], weight)
				break
			}
		}
	}
	return list
}

func isWord(term string) bool { return !strings.ContainsAny(term, "0123456789") }

// A scorer adds up the scores of one shard, term by term.
type scorer struct {
	*shard
	passageScores, documentScores []float32
	counts, documentCounts        []float32 // of the present term
	matched, matchedDocuments     []int32   // where these are not 0
}

// match counts a term, and the words that begin or end with it: "Urlaub" also finds "Resturlaub".
func (s *scorer) match(term string) {
	compounds := len(term) >= shortestPart && isWord(term)
	for id := range s.startingWith(term) {
		if s.word(id) == term {
			s.count(id, 1)
		} else if !compounds {
			break
		} else if isWord(s.word(id)) {
			s.count(id, relatedWeight)
		}
	}
	if !compounds {
		return
	}
	for id := range s.endingWith(term) {
		if word := s.word(id); !strings.HasPrefix(word, term) && isWord(word) {
			s.count(id, relatedWeight)
		}
	}
}

func (s *scorer) count(id int, weight float32) {
	counts, matched := s.counts, s.matched
	for list, n := s.postingsOf(id), 0; len(list) >= 2; {
		step, count := int(list[0]), int(list[1])
		if step|count < 0x80 { // as nearly all are
			list = list[2:]
		} else {
			d := decoder{rest: list}
			step, count = d.number(maxPassages), d.number(maxPassages)
			list = d.rest
		}
		n += step
		if n >= len(counts) || count == 0 { // the index is damaged
			break
		}
		if counts[n] == 0 {
			matched = append(matched, int32(n))
		}
		counts[n] += weight * float32(count)
	}
	s.matched = matched
}

// add scores the term that was matched last.
func (s *scorer) add(weight, meanPassage, meanDocument float32) {
	const base = saturation * (1 - lengthEffect)
	perPassage, perDocument := saturation*lengthEffect/meanPassage, saturation*lengthEffect/meanDocument
	passages, counts, scores, documentCounts := s.passages, s.counts, s.passageScores, s.documentCounts
	documents, found := s.matchedDocuments, 0
	for _, n := range s.matched {
		p, count := passages[n], counts[n]
		// Written so that it compiles without a branch, which no processor could predict.
		documents[found] = p.document
		if math.Float32bits(documentCounts[p.document]) == 0 {
			found++
		}
		documentCounts[p.document] += count
		scores[n] += weight * count / (count + base + perPassage*p.length)
		counts[n] = 0
	}
	for _, n := range documents[:found] {
		count := s.documentCounts[n]
		s.documentScores[n] += weight * count / (count + base + perDocument*s.documents[n].length)
		s.documentCounts[n] = 0
	}
	s.matched = s.matched[:0]
}
