package subagents_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
)

// BenchmarkEightChildren compares eight children with one, on SQLite. A child's
// model takes 200 ms, which is quicker than any real one, and the parent's no time.
func BenchmarkEightChildren(b *testing.B) {
	store := must(sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "werk.db")))
	defer store.Close()
	took := map[int]time.Duration{}
	for b.Loop() {
		for _, children := range []int{1, 8} {
			runner := werk.NewRunner(werk.Config{Journal: store, Agents: werk.Agents(fanOut(children, 200*time.Millisecond))})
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
