package knowledge

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/werk/werk/internal/terms"
)

// encodeTerms returns what the index needs of a document, as unsigned varints:
// the number of its different terms and each one's length and bytes, then for
// each passage the number of its terms and each one's position and count.
func encodeTerms(analyzer *terms.Analyzer, title string, passages []passage) []byte {
	positions := map[string]uint64{}
	var words, lists []byte
	var found []string
	var used []uint64
	for _, p := range passages {
		found = analyzer.Append(found[:0], title+"\n"+p.heading+"\n"+p.text)
		used = used[:0]
		for _, term := range found {
			position, ok := positions[term]
			if !ok {
				position = uint64(len(positions))
				positions[term] = position
				words = append(binary.AppendUvarint(words, uint64(len(term))), term...)
			}
			used = append(used, position)
		}
		slices.Sort(used)
		var list []byte
		different := 0
		for start, end := 0, 0; start < len(used); start = end {
			for end < len(used) && used[end] == used[start] {
				end++
			}
			list = binary.AppendUvarint(binary.AppendUvarint(list, used[start]), uint64(end-start))
			different++
		}
		lists = append(binary.AppendUvarint(lists, uint64(different)), list...)
	}
	return slices.Concat(binary.AppendUvarint(nil, uint64(len(positions))), words, lists)
}

// A posting says how often a term occurs in a passage: the passage's number
// in the upper 24 bits, the count in the lower 8.
type posting uint32

const maxPassages = 1 << 24

// An index is a source as it was at one revision. It does not change.
type index struct {
	head
	source           string
	documents        []indexedDocument
	passages         []indexedPassage
	termCount        float64
	termIDs          map[string]int32
	postings         [][]posting         // by term, ascending
	starting, ending map[string][]string // the longer words, by their first and last shortestPart bytes
	signs            []uint64            // of each passage's vector, as bits
	embedded         []int32             // the passages that signs is of
}

type indexedDocument struct {
	path, digest string
	first        int32 // its first passage
	length       float32
}

type indexedPassage struct {
	document     int32
	length       float32
	vector       vector // or nil
	vectorLength float32
}

// current returns the index of a source, and loads it if any process has changed it.
func (b *Base) current(ctx context.Context, source string) (*index, error) {
	state := b.state(source)
	state.loading.Lock()
	defer state.loading.Unlock()
	h, err := b.store.head(ctx, source)
	if err != nil || state.index != nil && state.index.revision == h.revision {
		return state.index, err
	}
	x := &index{head: h, source: source, termIDs: map[string]int32{}, starting: map[string][]string{}, ending: map[string][]string{}}
	model := h.model
	if b.embedder == nil {
		model = "none"
	}
	if err := b.store.load(ctx, source, model, x.add); err != nil {
		return nil, fmt.Errorf("load the knowledge index of %q: %w", source, err)
	}
	state.index = x
	return x, nil
}

var errBrokenIndex = errors.New("it is damaged; delete its tables and index again")

func (x *index) add(path, digest string, encoded, vectors []byte) error {
	broken := false
	next := func(limit int) int {
		n, size := binary.Uvarint(encoded)
		if size <= 0 || n > uint64(max(limit, 0)) {
			broken = true
			return 0
		}
		encoded = encoded[size:]
		return int(n)
	}
	ids := make([]int32, next(len(encoded)))
	for i := range ids {
		size := next(len(encoded) - 1)
		id, ok := x.termIDs[string(encoded[:size])]
		if !ok {
			id = x.addTerm(string(encoded[:size]))
		}
		ids[i], encoded = id, encoded[size:]
	}
	doc := indexedDocument{path: path, digest: digest, first: int32(len(x.passages))}
	for len(encoded) > 0 && !broken {
		if len(x.passages) == maxPassages {
			return fmt.Errorf("it has more than %d passages", maxPassages)
		}
		p := indexedPassage{document: int32(len(x.documents))}
		for range next(len(ids)) {
			id, count := ids[next(len(ids)-1)], next(maxPassages)
			x.postings[id] = append(x.postings[id], posting(len(x.passages)<<8|min(count, 255)))
			p.length += float32(count)
		}
		doc.length += p.length
		x.passages = append(x.passages, p)
	}
	if broken {
		return errBrokenIndex
	}
	x.documents, x.termCount = append(x.documents, doc), x.termCount+float64(doc.length)

	if own := x.passages[doc.first:]; len(vectors) > 0 && len(vectors) == len(own)*len(x.probe) {
		vectors = slices.Clone(vectors)
		for i := range own {
			v := vector(vectors[i*len(x.probe) : (i+1)*len(x.probe)])
			own[i].vector, own[i].vectorLength = v, v.length()
			x.signs, x.embedded = appendSigns(x.signs, v), append(x.embedded, doc.first+int32(i))
		}
	}
	return nil
}

func (x *index) addTerm(term string) int32 {
	id := int32(len(x.postings))
	x.termIDs[term], x.postings = id, append(x.postings, nil)
	if len(term) > shortestPart && isWord(term) {
		start, end := term[:shortestPart], term[len(term)-shortestPart:]
		x.starting[start], x.ending[end] = append(x.starting[start], term), append(x.ending[end], term)
	}
	return id
}

func appendSigns(signs []uint64, v vector) []uint64 {
	for part := range slices.Chunk(v, 64) {
		var bits uint64
		for _, x := range part {
			bits = bits<<1 | uint64(x>>7)
		}
		signs = append(signs, bits)
	}
	return signs
}
