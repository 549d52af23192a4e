package knowledge

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/internal/toolsearch"
)

// tallied counts the passages that its Embedder is given, without the probe, and fails past a limit.
type tallied struct {
	Embedder
	passages atomic.Int64
	limit    int64
}

func (m *tallied) Embed(ctx context.Context, passages, queries []string) ([][]float32, error) {
	if m.limit > 0 && len(passages) > 1 && m.passages.Load() >= m.limit {
		return nil, errors.New("connection refused")
	}
	m.passages.Add(int64(len(passages) - 1))
	return m.Embedder.Embed(ctx, passages, queries)
}

func TestTheVectorOfAToolIsMadeOnce(t *testing.T) {
	postgres := func(t testing.TB) *sql.DB {
		db, err := sql.Open("pgx", testenv.Postgres(t))
		must(t, err)
		t.Cleanup(func() { db.Close() })
		return db
	}
	for name, database := range map[string]func(testing.TB) *sql.DB{"sqlite": newDB, "postgres": postgres} {
		t.Run(name, func(t *testing.T) {
			db, topic := database(t), &topics{name: "a"}
			model, texts := &tallied{Embedder: topic, limit: embedBatch}, []string{"apples", "lorries"}
			for i := range 248 {
				texts = append(texts, fmt.Sprint("tool ", i))
			}
			search := func(b *Base) {
				likeness, _, err := b.Likeness(t.Context(), "vehicle", texts)
				if err != nil || len(likeness) != len(texts) || likeness[1] < 0.99 || likeness[0] > 0.1 {
					t.Errorf("got %v, %v", likeness, err)
				}
			}
			wantMade := func(step string, want int64) {
				if got := model.passages.Load(); got != want {
					t.Errorf("%s: %d vectors were made, want %d", step, got, want)
				}
			}
			b := open(t, db, model)
			if _, _, err := b.Likeness(t.Context(), "vehicle", texts); err == nil {
				t.Error("the model failed half-way, and there is no error")
			}
			model.limit = 0
			var searches sync.WaitGroup
			for range 4 {
				searches.Go(func() { search(b) })
			}
			searches.Wait()
			wantMade("after a failure, and side by side", 250)

			texts[2] = "a new description"
			b = open(t, db, model)
			search(b)
			wantMade("after a restart and an edit", 251)

			topic.swapped = true
			search(b)
			wantMade("with another model of the same name", 501)

			_, err := db.Exec(`UPDATE werk_knowledge_tool_vectors SET used = 0`)
			must(t, err)
			texts = []string{"apples", "lorries", "the only other tool"}
			search(open(t, db, model))
			var rows int
			must(t, db.QueryRow(`SELECT count(*) FROM werk_knowledge_tool_vectors`).Scan(&rows))
			if rows != 3 {
				t.Errorf("%d vectors are kept, want the 3 that are in use", rows)
			}
		})
	}
}

// scattered gives each text a random vector of its own.
type scattered struct{}

func (scattered) Name() string { return "scattered" }

func (scattered) Embed(_ context.Context, passages, queries []string) (vectors [][]float32, _ error) {
	for _, text := range append(passages, queries...) {
		random, v := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(text))), 0)), make([]float32, 384)
		for i := range v {
			v[i] = random.Float32() - 0.5
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

func BenchmarkFindTools(b *testing.B) {
	const query = "which invoices of customer 17 are still open"
	for _, size := range []int{200, 2000} {
		docs, texts := make([]toolsearch.Doc, size), make([]string, size)
		for i := range docs {
			docs[i].Name = fmt.Sprint("list_invoices_", i)
			docs[i].Description = fmt.Sprintf("Lists the invoices of customer %d. Use it for what is open or paid.", i)
			texts[i] = docs[i].Text()
		}
		index, db := toolsearch.New(docs), newDB(b)
		search := func(base *Base) {
			likeness, _, err := base.Likeness(b.Context(), query, texts)
			must(b, err)
			index.Search(query, likeness, 5)
		}
		warm := New(db, scattered{})
		search(warm)
		for name, step := range map[string]func(){
			"words":   func() { index.Search(query, nil, 5) },
			"blended": func() { search(warm) },
			"restart": func() { search(New(db, scattered{})) },
		} {
			b.Run(fmt.Sprint(size, "/", name), func(b *testing.B) {
				defer testenv.ReportCPU(b)()
				for b.Loop() {
					step()
				}
			})
		}
	}
}
