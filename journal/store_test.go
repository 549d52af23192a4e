package journal_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/journaltest"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/werktest"
)

// A place is one empty database, which can be opened several times.
type place func() (*journal.Store, error)

func (p place) open(t *testing.T) *journal.Store {
	t.Helper()
	store, err := p()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func sqliteIn(t *testing.T, dir string) place {
	return func() (*journal.Store, error) {
		return sqlite.Open(t.Context(), filepath.Join(dir, "a b?#", "werk.db"))
	}
}

func TestMemory(t *testing.T) {
	journaltest.Run(t, func(*testing.T) werk.Journal { return werk.NewMemoryJournal() })
}

func TestSQLite(t *testing.T) {
	testStore(t, func(t *testing.T) place { return sqliteIn(t, t.TempDir()) })
}

func TestPostgres(t *testing.T) {
	server := testenv.StartPostgres(t)
	testStore(t, func(t *testing.T) place {
		url := server.Database(t)
		return func() (*journal.Store, error) { return postgres.Open(t.Context(), url) }
	})
}

func testStore(t *testing.T, empty func(*testing.T) place) {
	journaltest.Run(t, func(t *testing.T) werk.Journal { return empty(t).open(t) })

	t.Run("nodes share a daily budget", func(t *testing.T) { testSharedBudget(t, empty(t)) })
	t.Run("money lapses with its lease", func(t *testing.T) { testMoneyLapses(t, empty(t).open(t)) })
	t.Run("totals of runs", func(t *testing.T) { testRunTotals(t, empty(t).open(t)) })
	t.Run("runs of format 1 get a kind and an origin", func(t *testing.T) { testOriginsMigration(t, empty(t)) })

	t.Run("spend without a run adds up", func(t *testing.T) {
		store, spent := empty(t).open(t), werk.Spend{Day: "2027-01-31", Agent: "desk", Owner: "ada", Usage: werk.Usage{OutputTokens: 3, CostUSD: 0.25}}
		err := errors.Join(store.AddSpend(t.Context(), spent), store.AddSpend(t.Context(), spent))
		spent.Usage.Add(spent.Usage)
		if rows, _ := store.Spend(t.Context(), werk.SpendFilter{}); err != nil || !slices.Equal(rows, []werk.Spend{spent}) {
			t.Errorf("%+v, %v", rows, err)
		}
	})

	t.Run("several processes open a new database at once", func(t *testing.T) {
		open := empty(t)
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				store, err := open()
				if err == nil {
					err = store.Close()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	})

	t.Run("a newer database is refused", func(t *testing.T) {
		open := empty(t)
		if _, err := open.open(t).DB().Exec(`INSERT INTO werk_journal_version (version_id, is_applied) VALUES (999, true)`); err != nil {
			t.Fatal(err)
		}
		if _, err := open(); !errors.Is(err, journal.ErrNewer) {
			t.Fatalf("got %v", err)
		}
	})

	t.Run("search", func(t *testing.T) { testSearch(t, empty(t)) })
	t.Run("a copy and a migration are searchable", func(t *testing.T) { testIndexIsRebuilt(t, empty(t), empty(t)) })

	t.Run("forks forget an erased thread", func(t *testing.T) { testErasedRelative(t, empty(t).open(t)) })
	t.Run("a fork outlasts its original", func(t *testing.T) { testFork(t, empty(t).open(t)) })

	t.Run("purge", func(t *testing.T) {
		store := empty(t).open(t)
		ann, bob, cut := chat(t, store, "ann", "one"), chat(t, store, "bob", "two"), time.Now()
		recent := chat(t, store, "bob", "three")
		busy, _ := runner(store).Start(t.Context(), werk.Task{Message: "four", User: werk.User{ID: "cem"}})
		purge := func(f journal.PurgeFilter, wantErr error, want ...string) {
			t.Helper()
			if got, err := store.Purge(t.Context(), f); !errors.Is(err, wantErr) || !slices.Equal(got, want) {
				t.Fatalf("%+v: got %v, %v; want %v, %v", f, got, err, want, wantErr)
			}
		}
		purge(journal.PurgeFilter{}, werk.ErrInvalid)
		purge(journal.PurgeFilter{Thread: busy.Thread}, werk.ErrBusy)
		purge(journal.PurgeFilter{Owner: "ann"}, nil, ann)
		purge(journal.PurgeFilter{Thread: ann}, werk.ErrNotFound)
		purge(journal.PurgeFilter{IdleSince: cut}, nil, bob)
		purge(journal.PurgeFilter{IdleSince: time.Now()}, nil, recent)
	})
}

func runner(store *journal.Store) *werk.Runner {
	return werk.NewRunner(werk.Config{Journal: store, Agents: werk.Agents(&werk.Agent{Model: werktest.Script(werktest.Say("The answer."))})})
}

func chat(t *testing.T, store *journal.Store, owner, message string) (thread string) {
	t.Helper()
	r, user := runner(store), werk.User{ID: owner}
	file, err := r.Upload(t.Context(), user, "note.txt", "text/plain", bytes.Repeat([]byte(message), 2000))
	if err != nil {
		t.Fatal(err)
	}
	run, err := r.Start(t.Context(), werk.Task{Message: message, User: user, Attachments: []string{file.ID}})
	if err == nil {
		run, err = r.Advance(t.Context(), run.ID)
	}
	if err != nil || run.Status != werk.Completed {
		t.Fatal(run, err)
	}
	return run.Thread
}

func TestPurgeLeavesNoTraceInTheSQLiteFiles(t *testing.T) {
	dir := t.TempDir()
	store := sqliteIn(t, dir).open(t)
	chat(t, store, "bob", "harmless")
	thread := chat(t, store, "ann", "confidential")
	if err := store.IndexThreads(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	holds := func(text string) bool {
		paths, _ := os.ReadDir(filepath.Join(dir, "a b?#"))
		return slices.ContainsFunc(paths, func(entry os.DirEntry) bool {
			content, _ := os.ReadFile(filepath.Join(dir, "a b?#", entry.Name()))
			return bytes.Contains(content, []byte(text))
		})
	}
	if _, err := store.Purge(t.Context(), journal.PurgeFilter{Thread: thread}); err != nil {
		t.Fatal(err)
	}
	if holds("dential") || !holds("harmless") {
		t.Fatalf("purged text is there: %v; other text is there: %v", holds("confidential"), holds("harmless"))
	}
}
