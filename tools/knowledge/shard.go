package knowledge

import (
	"hash/crc32"
	"iter"
	"slices"
	"sort"
	"strings"
)

const shardCount = 16

func shardOf(path string) int { return int(crc32.ChecksumIEEE([]byte(path)) % shardCount) }

// A shard is the searchable form of some of a source's documents, so that a
// change to one makes a process load only a part anew. It does not change.
type shard struct {
	shardState
	source    string
	documents []indexedDocument
	passages  []indexedPassage
	termCount float64

	letters  string  // of all words, in their order
	postings []byte  // their postingLists
	bounds   []bound // where each word begins in those two, and where the last ends
	byEnding []int32 // the words in the order of compareEndings

	vectors  []passageVector // by passage; nil if there are none
	signs    []uint64        // of each passage's vector, as bits
	embedded []int32         // the passages that signs is of
}

type bound struct{ word, postings uint32 }

type indexedDocument struct {
	path, digest string
	first, end   int32 // of its passages
	length       float32
}

type indexedPassage struct {
	document int32
	length   float32
}

type passageVector struct {
	vector // or nil
	length float32
}

func (x *shard) word(id int) string { return x.letters[x.bounds[id].word:x.bounds[id+1].word] }

func (x *shard) has(term string) bool {
	for id := range x.startingWith(term) {
		return x.word(id) == term
	}
	return false
}

// startingWith yields the term itself first.
func (x *shard) startingWith(term string) iter.Seq[int] {
	return func(yield func(int) bool) {
		id := sort.Search(len(x.byEnding), func(id int) bool { return x.word(id) >= term })
		for id < len(x.byEnding) && strings.HasPrefix(x.word(id), term) && yield(id) {
			id++
		}
	}
}

func (x *shard) endingWith(term string) iter.Seq[int] {
	return func(yield func(int) bool) {
		at, _ := slices.BinarySearchFunc(x.byEnding, term, func(id int32, term string) int {
			return compareEndings(x.word(int(id)), term)
		})
		for at < len(x.byEnding) && strings.HasSuffix(x.word(int(x.byEnding[at])), term) && yield(int(x.byEnding[at])) {
			at++
		}
	}
}

func (x *shard) postingsOf(id int) []byte {
	return x.postings[x.bounds[id].postings:x.bounds[id+1].postings]
}

// addVectors gives the passages of a document their vectors, which have the given size.
func (x *shard) addVectors(doc indexedDocument, vectors []byte, size int) {
	if len(vectors) == 0 || len(vectors) != int(doc.end-doc.first)*size {
		return
	}
	if x.vectors == nil {
		x.vectors = make([]passageVector, len(x.passages))
	}
	n := doc.first
	for v := range slices.Chunk(vector(slices.Clone(vectors)), size) {
		x.vectors[n] = passageVector{v, v.length()}
		x.signs, x.embedded = appendSigns(x.signs, v), append(x.embedded, n)
		n++
	}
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
