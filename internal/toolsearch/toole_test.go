package toolsearch_test

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"hash/crc32"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	_ "modernc.org/sqlite"

	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/internal/toolsearch"
	"github.com/werk/werk/tools/knowledge"
)

// A request is a query of ToolE (Huang et al., 2024) with the tools that it needs.
type request struct {
	Query string
	Tool  []string
}

func readToolE(t testing.TB) (docs []toolsearch.Doc, single, double []request) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(testenv.Data(t, "toole"), name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var descriptions map[string]string
	rows, err := csv.NewReader(bytes.NewReader(read("all_clean_data.csv"))).ReadAll()
	err = cmp.Or(err, json.Unmarshal(read("plugin_des.json"), &descriptions), json.Unmarshal(read("multi_tool_query_golden.json"), &double))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(descriptions)) {
		docs = append(docs, toolsearch.Doc{Name: name, Description: descriptions[name]})
	}
	for _, row := range rows[1:] {
		single = append(single, request{row[0], []string{row[1]}})
	}
	return docs, single, double
}

// forTuning picks the half of the queries on which the weights were chosen.
func forTuning(r request) bool { return crc32.ChecksumIEEE([]byte(r.Query))%2 == 0 }

func measure(docs []toolsearch.Doc, requests []request, search func(string, int) []int) (recall, ndcg float64) {
	for _, r := range requests {
		ideal := 0.0
		for rank := range r.Tool {
			ideal += 1 / math.Log2(float64(rank+2))
		}
		for rank, found := range search(r.Query, 5) {
			if slices.Contains(r.Tool, docs[found].Name) {
				recall += 1 / float64(len(r.Tool))
				ndcg += 1 / math.Log2(float64(rank+2)) / ideal
			}
		}
	}
	return recall / float64(len(requests)), ndcg / float64(len(requests))
}

// plainBM25 is the baseline: lower-case words of name and description, k1 1.2, b 0.75.
func plainBM25(docs []toolsearch.Doc) func(string, int) []int {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	counts, lengths, mean := map[string]map[int]float64{}, make([]float64, len(docs)), 0.0
	for i, doc := range docs {
		for _, word := range words(doc.Name + " " + doc.Description) {
			if counts[word] == nil {
				counts[word] = map[int]float64{}
			}
			counts[word][i]++
			lengths[i]++
		}
		mean += lengths[i] / float64(len(docs))
	}
	return func(query string, k int) []int {
		scores := make([]float64, len(docs))
		for _, word := range words(query) {
			having := float64(len(counts[word]))
			for i, count := range counts[word] {
				scores[i] += math.Log(1+(float64(len(docs))-having+0.5)/(having+0.5)) * count / (count + 1.2*(0.25+0.75*lengths[i]/mean))
			}
		}
		return toolsearch.Highest(scores, k)
	}
}

func TestBeatsPlainBM25OnToolE(t *testing.T) {
	docs, single, double := readToolE(t)
	index := toolsearch.New(docs)
	for name, requests := range heldOut(single, double) {
		recall, ndcg := measure(docs, requests, func(query string, k int) []int { return index.Search(query, nil, k) })
		plainRecall, plainNDCG := measure(docs, requests, plainBM25(docs))
		t.Logf("%s, %d queries: recall@5 %.3f, nDCG@5 %.3f; plain BM25 %.3f, %.3f", name, len(requests), recall, ndcg, plainRecall, plainNDCG)
		if recall <= plainRecall || ndcg <= plainNDCG {
			t.Errorf("%s: no better than plain BM25", name)
		}
	}
}

func heldOut(single, double []request) map[string][]request {
	return map[string][]request{"one tool": slices.DeleteFunc(single, forTuning), "two tools": double}
}

// The target is for all-MiniLM-L6-v2, which scripts/local-embeddings.py serves.
func TestMeaningHelpsOnToolE(t *testing.T) {
	address := os.Getenv("WERK_TEST_EMBEDDINGS_EN")
	if address == "" {
		t.Skip("WERK_TEST_EMBEDDINGS_EN names no embeddings API")
	}
	docs, single, double := readToolE(t)
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "vectors.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	base, index := knowledge.New(db, knowledge.Endpoint{BaseURL: address}), toolsearch.New(docs)
	var texts []string
	for _, doc := range docs {
		texts = append(texts, doc.Text())
	}
	for name, requests := range heldOut(single, double) {
		recall, ndcg := measure(docs, requests, func(query string, k int) []int {
			likeness, _, err := base.Likeness(t.Context(), query, texts)
			if err != nil {
				t.Fatal(err)
			}
			return index.Search(query, likeness, k)
		})
		t.Logf("%s, %d queries: recall@5 %.3f, nDCG@5 %.3f", name, len(requests), recall, ndcg)
		if name == "one tool" && ndcg < 0.65 {
			t.Errorf("nDCG@5 is %.3f, below 0.65", ndcg)
		}
	}
}
