package subagents_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
)

// BenchmarkEightChildren compares eight children with one, on SQLite, by how
// long a child's model takes. The parent's takes no time.
func BenchmarkEightChildren(b *testing.B) {
	for _, latency := range []time.Duration{200 * time.Millisecond, time.Second} {
		b.Run(latency.String(), func(b *testing.B) { compareChildren(b, latency) })
	}
}

func compareChildren(b *testing.B, latency time.Duration) {
	store := must(sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "werk.db")))
	defer store.Close()
	took := map[int]time.Duration{}
	for b.Loop() {
		for _, children := range []int{1, 8} {
			runner := werk.NewRunner(werk.Config{Journal: store, Agents: werk.Agents(fanOut(children, latency))})
			began := time.Now()
			run := must(runner.Advance(b.Context(), must(runner.Start(b.Context(), werk.Task{Message: "Go."})).ID))
			if took[children] += time.Since(began); run.Status != werk.Completed {
				b.Fatal(run.Text)
			}
		}
	}
	b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "ms/one")
	b.ReportMetric(took[8].Seconds()*1000/float64(b.N), "ms/eight")
	b.ReportMetric(float64(took[8])/float64(took[1]), "eight/one")
}
