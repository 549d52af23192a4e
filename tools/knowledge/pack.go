package knowledge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk/internal/terms"
)

// A termEncoder keeps its memory from one document to the next.
type termEncoder struct {
	analyzer  terms.Analyzer
	positions map[string]int
	found     []string
}

// encode returns what the index needs of a document, as unsigned varints:
// the number of its different terms and each one's length and bytes, then for
// each passage the number of its terms and each one's position and count.
func (e *termEncoder) encode(title string, passages []passage) []byte {
	const worthKeeping = 4096 // clearing takes as long as the map was ever large
	if clear(e.positions); e.positions == nil {
		e.positions = map[string]int{}
	}
	var words, lists []byte
	var counts, used []int // by position; the positions where that is not 0
	for _, p := range passages {
		e.found = e.analyzer.Append(e.found[:0], title+"\n"+p.heading+"\n"+p.text)
		for _, term := range e.found {
			position, ok := e.positions[term]
			if !ok {
				position, e.positions[term] = len(counts), len(counts)
				words, counts = appendBytes(words, term), append(counts, 0)
			}
			if counts[position]++; counts[position] == 1 {
				used = append(used, position)
			}
		}
		lists = appendNumber(lists, len(used))
		for _, position := range used {
			lists, counts[position] = appendNumber(appendNumber(lists, position), counts[position]), 0
		}
		used = used[:0]
	}
	if len(counts) > worthKeeping {
		e.positions = nil
	}
	return slices.Concat(appendNumber(nil, len(counts)), words, lists)
}

var errBrokenIndex = errors.New("it is damaged; delete its tables and index again")

// maxPassages is the most in one shard, and also bounds the terms of a passage.
const maxPassages = 1 << 24

// A packer turns the terms of documents into the documents of terms.
type packer struct {
	documents []byte
	count     int // of documents
	passages  int
	lists     map[string]*postingList
}

// A postingList has, for each passage with a term, the step from the passage before and how often the term occurs.
type postingList struct {
	data []byte
	last int
}

// add takes what a termEncoder has made.
func (p *packer) add(path, digest string, encoded []byte) error {
	d := decoder{rest: encoded}
	lists := make([]*postingList, d.count())
	for i := range lists {
		word := d.bytes()
		lists[i] = p.lists[string(word)]
		if lists[i] == nil {
			lists[i] = &postingList{}
			p.lists[string(word)] = lists[i]
		}
	}
	var lengths []byte
	for ; len(d.rest) > 0 && !d.broken; p.passages++ {
		if p.passages == maxPassages {
			return fmt.Errorf("it has more than %d passages", shardCount*maxPassages)
		}
		length := 0
		for range d.number(len(lists)) {
			list, count := lists[d.number(len(lists)-1)], d.number(maxPassages)
			list.data, list.last = appendNumber(appendNumber(list.data, p.passages-list.last), count), p.passages
			length += count
		}
		lengths = appendNumber(lengths, length)
	}
	if d.broken {
		return errBrokenIndex
	}
	p.documents, p.count = appendBytes(appendBytes(appendBytes(p.documents, path), digest), lengths), p.count+1
	return nil
}

// pack returns a shard in a form that unpack makes searchable without sorting or hashing.
func (p *packer) pack() []byte {
	words := slices.Sorted(maps.Keys(p.lists))
	byEnding := make([]int, len(words))
	for i := range byEnding {
		byEnding[i] = i
	}
	slices.SortFunc(byEnding, func(a, b int) int { return compareEndings(words[a], words[b]) })
	var postings []byte
	data := append(appendNumber(nil, p.count), p.documents...)
	data = appendNumber(appendBytes(data, strings.Join(words, "")), len(words))
	for i, word := range words {
		data = appendNumber(appendNumber(appendNumber(data, len(word)), len(p.lists[word].data)), byEnding[i])
		postings = append(postings, p.lists[word].data...)
	}
	return append(data, postings...)
}

// compareEndings orders words by their bytes from the last to the first.
func compareEndings(a, b string) int {
	for i := 1; i <= min(len(a), len(b)); i++ {
		if x, y := a[len(a)-i], b[len(b)-i]; x != y {
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}

// unpack keeps packed.
func unpack(packed []byte) (*shard, error) {
	d := decoder{rest: packed}
	x := &shard{documents: make([]indexedDocument, d.count())}
	for i := range x.documents {
		doc := indexedDocument{path: string(d.bytes()), digest: string(d.bytes()), first: int32(len(x.passages))}
		for lengths := (decoder{rest: d.bytes()}); len(lengths.rest) > 0 && !lengths.broken; {
			length := float32(lengths.number(maxPassages))
			x.passages = append(x.passages, indexedPassage{document: int32(i), length: length})
			doc.length += length
		}
		doc.end = int32(len(x.passages))
		x.documents[i], x.termCount = doc, x.termCount+float64(doc.length)
	}
	x.letters = string(d.bytes())
	count := d.count()
	x.bounds, x.byEnding = make([]bound, count+1), make([]int32, count)
	for i := range count {
		at := x.bounds[i]
		x.bounds[i+1] = bound{
			at.word + uint32(d.number(len(x.letters)-int(at.word))),
			at.postings + uint32(d.number(len(packed)-int(at.postings))),
		}
		x.byEnding[i] = int32(d.number(count - 1))
	}
	x.postings = d.rest
	if d.broken || int(x.bounds[count].postings) != len(x.postings) {
		return nil, errBrokenIndex
	}
	return x, nil
}
