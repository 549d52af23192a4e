package journal_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
)

// fillWithRuns adds ended runs of 5 agents and 50 owners, five minutes apart, each with a kilobyte of text.
func fillWithRuns(t testing.TB, store *journal.Store, count int) {
	_, err := store.DB().ExecContext(t.Context(), fmt.Sprintf(`
		WITH RECURSIVE n(i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO werk_runs (id, thread, root, parent, owner, agent, dry_run, status, cost_usd, started, ended, message)
		SELECT 'r' || i, 't' || i, 'r' || i, '', 'o' || (i %% 50), 'a' || (i %% 5), false, 'completed',
			i * 7919 %% 1000, i * 300000000000, i * 300000000000 + 1, $1 FROM n`, count), make([]byte, 1000))
	if err != nil {
		t.Fatal(err)
	}
}

func testRunTotals(t *testing.T, store *journal.Store) {
	fillWithRuns(t, store, 300)
	filter := werk.RunFilter{RootsOnly: true, Agents: []string{"a0", "a1"}}
	days, err := store.RunsByDay(t.Context(), filter, time.FixedZone("", 3600))
	if err != nil || len(days) != 2 || days[0].Runs != 110 || days[1].Runs != 10 || days[1].Day != "1970-01-02" {
		t.Errorf("got %+v, %v", days, err)
	}
	filter.ByCost = true
	listed, listErr := store.Runs(t.Context(), filter)
	ids, idsErr := store.RunIDs(t.Context(), filter)
	pieced, err := store.RunsWithIDs(t.Context(), append(ids, "erased"))
	if err := errors.Join(listErr, idsErr, err); err != nil || len(ids) != 120 || !reflect.DeepEqual(pieced, listed) {
		t.Errorf("%d IDs give %d runs, which are not those of the list: %v", len(ids), len(pieced), err)
	}
	for _, agent := range []string{"a0", "a2", "knowledge:a"} {
		if err := store.AddSpend(t.Context(), werk.Spend{Day: "1970-01-01", Agent: agent, Usage: werk.Usage{CostUSD: 1}}); err != nil {
			t.Fatal(err)
		}
	}
	costs, err := store.CostsOf(t.Context(), werk.SpendFilter{}, "", nil)
	if err != nil || costs != (journal.Costs{Evals: 2, Knowledge: 1}) {
		t.Errorf("got %+v, %v", costs, err)
	}
}

// readAll reads a list as an export does.
func readAll(t testing.TB, store *journal.Store, filter werk.RunFilter) (count int) {
	ids, err := store.RunIDs(t.Context(), filter)
	for some := range slices.Chunk(ids, 100) {
		runs, failure := store.RunsWithIDs(t.Context(), some)
		count, err = count+len(runs), errors.Join(err, failure)
	}
	if err != nil {
		t.Fatal(err)
	}
	return count
}

func BenchmarkAuditLogOf100000Runs(b *testing.B) {
	for name, open := range map[string]func(*testing.B) (*journal.Store, error){
		"sqlite": func(b *testing.B) (*journal.Store, error) {
			return sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "werk.db"))
		},
		"postgres": func(b *testing.B) (*journal.Store, error) { return postgres.Open(b.Context(), testenv.Postgres(b)) },
	} {
		b.Run(name, func(b *testing.B) {
			store, err := open(b)
			if err != nil {
				b.Fatal(err)
			}
			defer store.Close()
			fillWithRuns(b, store, 100_000)
			if name == "postgres" { // It would do this by itself within a minute.
				_, _ = store.DB().ExecContext(b.Context(), "ANALYZE")
			}
			b.Run("export by cost, status", func(b *testing.B) {
				filter := werk.RunFilter{RootsOnly: true, ByCost: true, Status: werk.Completed}
				for b.Loop() {
					if count := readAll(b, store, filter); count != 100_000 {
						b.Fatalf("%d runs", count)
					}
				}
			})
			for name, filter := range map[string]werk.RunFilter{
				"newest":        {},
				"cost":          {ByCost: true},
				"cost, page on": {ByCost: true, Before: "r500"},
				"cost, agent":   {ByCost: true, Agents: []string{"a1"}},
				"cost, status":  {ByCost: true, Status: werk.Completed},
				"cost, owner":   {ByCost: true, Owner: "o1"},
				"totals":        {},
			} {
				filter.RootsOnly, filter.Limit = true, 50
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if name == "totals" {
							_, err = store.RunsByDay(b.Context(), filter, time.UTC)
						} else {
							_, err = store.Runs(b.Context(), filter)
						}
						if err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
