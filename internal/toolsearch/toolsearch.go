// Package toolsearch ranks the tools of a large catalogue for a request in
// plain words.
package toolsearch

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/terms"
)

// A Doc describes one tool.
type Doc struct {
	Name, Description string
	Schema            []byte // JSON Schema of the input; may be empty
}

// Text is what an embedding model is given of the tool.
func (d Doc) Text() string {
	const longest = 1000
	name := strings.NewReplacer("_", " ", "-", " ").Replace(splitCamelCase(d.Name))
	return clip.To(name+": "+d.Description, longest)
}

const (
	nameWeight   = 2.0 // a word of the name, against one of the description
	schemaWeight = 0.25
	pieceWeight  = 0.4 // pieces of words, against whole words
	pieceLength  = 4
	saturation   = 2.0 // BM25's k1
	lengthEffect = 0.4 // BM25's b
	askingWeight = 0.3
	meaningShare = 0.75 // of a blended score
)

// askingWords make a sentence a request, and say little about the tool it needs.
const askingWords = `able ask assist available based best detailed find get give good help information interested
know let like look make need new possible provide really see show specific sure tell thanks try use want way
brauche finde geben hilfe machen möchte suche zeige`

// An Index is safe for concurrent use.
type Index struct {
	names  []string
	words  table
	pieces table
	asking []string // the terms of askingWords
}

// New indexes docs.
func New(docs []Doc) *Index {
	var analyzer terms.Analyzer
	index := &Index{asking: terms.Of(askingWords)}
	var words, pieces []bag
	for _, doc := range docs {
		w, p := bag{}, bag{}
		add := func(text string, weight float64) {
			for _, term := range analyzer.Append(nil, text) {
				w[term] += weight
				for _, piece := range piecesOf(term) {
					p[piece] += weight
				}
			}
		}
		add(splitCamelCase(doc.Name), nameWeight)
		add(doc.Description, 1)
		add(schemaText(doc.Schema), schemaWeight)
		index.names = append(index.names, strings.ToLower(doc.Name))
		words, pieces = append(words, w), append(pieces, p)
	}
	index.words, index.pieces = newTable(words), newTable(pieces)
	return index
}

// Search returns the positions in docs of at most k tools, best first. A tool
// whose name is the query, or is written in it, comes first.
//
// Likeness is nil, or says for each tool how near its [Doc.Text] is to the query
// in meaning. Without it, tools that share no word with the query are left out.
func (x *Index) Search(query string, likeness []float32, k int) []int {
	scores := x.wordScores(query)
	if len(likeness) > 0 {
		blend(scores, likeness)
	}
	written := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	})
	for i, name := range x.names {
		// In a sentence, a name such as "search" is only a word.
		if (len(written) == 1 || strings.ContainsAny(name, "_-")) && slices.Contains(written, name) {
			scores[i] += 1000
		}
	}
	return highest(scores, k)
}

func (x *Index) wordScores(query string) []float64 {
	scores := make([]float64, len(x.names))
	seen := map[string]bool{}
	for _, term := range terms.Of(splitCamelCase(query)) {
		if seen[term] {
			continue
		}
		seen[term] = true
		weight := 1.0
		if slices.Contains(x.asking, term) {
			weight = askingWeight
		}
		x.words.score(scores, term, weight)
		pieces := piecesOf(term)
		for _, piece := range pieces {
			x.pieces.score(scores, piece, weight*pieceWeight/math.Sqrt(float64(len(pieces))))
		}
	}
	return scores
}

// blend turns the scores of the words into a weighted sum with the likeness. Each is first
// scaled to run from 0 to 1, since models differ in how alike they find unrelated texts.
func blend(scores []float64, likeness []float32) {
	const least = 1e-6 // keeps the division defined where nothing stands out
	best, low, high := slices.Max(scores), slices.Min(likeness), slices.Max(likeness)
	for i := range scores {
		meaning := float64((likeness[i] - low) / max(high-low, least))
		scores[i] = meaningShare*meaning + (1-meaningShare)*scores[i]/max(best, least)
	}
}

// highest returns the positions of the k highest scores above zero.
func highest(scores []float64, k int) []int {
	var found []int
	for i, score := range scores {
		if score > 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), max(k, 0))]
}

// A bag holds the weighted count of each term of one tool.
type bag map[string]float64

// A table holds, for each term, what it adds to the BM25 score of each tool that has it.
type table map[string][]gain

type gain struct {
	doc   int
	score float64
}

func newTable(bags []bag) table {
	lengths := make([]float64, len(bags))
	total := 0.0
	for i, b := range bags {
		for _, count := range b {
			lengths[i] += count
		}
		total += lengths[i]
	}
	n := float64(len(bags))
	t := table{}
	for i, b := range bags {
		damping := saturation * (1 - lengthEffect + lengthEffect*lengths[i]*n/total)
		for term, count := range b {
			t[term] = append(t[term], gain{i, count / (count + damping)})
		}
	}
	for _, gains := range t {
		having := float64(len(gains))
		rarity := math.Log(1 + (n-having+0.5)/(having+0.5))
		for i := range gains {
			gains[i].score *= rarity
		}
	}
	return t
}

func (t table) score(scores []float64, term string, weight float64) {
	for _, g := range t[term] {
		scores[g.doc] += weight * g.score
	}
}

// piecesOf lets a word find the compounds, run-together names and misspellings
// that contain most of it.
func piecesOf(term string) []string {
	marked := "^" + term
	var pieces []string
	for i := 0; i+pieceLength <= len(marked); i++ {
		pieces = append(pieces, marked[i:i+pieceLength])
	}
	return pieces
}

// splitCamelCase turns "getHTTPStatus" into "get HTTP Status".
func splitCamelCase(text string) string {
	runes := []rune(text)
	var b strings.Builder
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) {
			startsWord := i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
			if unicode.IsLower(runes[i-1]) || startsWord {
				b.WriteByte(' ')
			}
		}
		b.WriteRune(r)
	}
	return b.String()
}

// schemaText returns the words that a schema says about a tool: the names of
// its parameters, their descriptions and their allowed values.
func schemaText(schema []byte) string {
	var root any
	if json.Unmarshal(schema, &root) != nil {
		return ""
	}
	var b strings.Builder
	var walk func(key string, value any)
	walk = func(key string, value any) {
		switch v := value.(type) {
		case string:
			if key == "description" || key == "enum" {
				b.WriteString(v + "\n")
			}
		case []any:
			for _, item := range v {
				walk(key, item)
			}
		case map[string]any:
			for name, item := range v {
				if key == "properties" {
					b.WriteString(splitCamelCase(name) + "\n")
				}
				walk(name, item)
			}
		}
	}
	walk("", root)
	return b.String()
}
