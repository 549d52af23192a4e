package journal_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/postgres"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/werktest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func finish(t *testing.T, r *werk.Runner, task werk.Task) werk.Summary {
	t.Helper()
	task.User = werk.User{ID: "ann"}
	run, err := r.Start(t.Context(), task)
	must(t, err)
	run, err = r.Advance(t.Context(), run.ID)
	must(t, err)
	return run
}

// looking returns a runner whose agent calls one tool that gives this result, and then only answers.
func looking(store *journal.Store, result func(context.Context) (werk.Result, error)) *werk.Runner {
	look := werk.NewTool("look", "Looks.", werk.Read, func(ctx context.Context, _ struct{}) (werk.Result, error) {
		return result(ctx)
	})
	script := werktest.Script(werktest.Call("look", `{}`), werktest.Say("Found."), werktest.Say("Gladly."))
	return werk.NewRunner(werk.Config{Journal: store, Agents: werk.Agents(&werk.Agent{Model: script, Tools: []werk.Tool{look}})})
}

func finds(t *testing.T, store *journal.Store, f journal.ThreadFilter, want ...string) {
	t.Helper()
	threads, err := store.Threads(t.Context(), f)
	var got []string
	for _, thread := range threads {
		got = append(got, thread.ID)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%+v: got %v, %v; want %v", f, got, err, want)
	}
}

func testSearch(t *testing.T, open place) {
	store := open.open(t)
	ann := func(search string) journal.ThreadFilter { return journal.ThreadFilter{Owner: "ann", Search: search} }
	r := looking(store, func(context.Context) (werk.Result, error) {
		return werk.Result{Value: []byte(`{"number":"R-2026-0042","total":1389.5,"due":"2027-01-31"}`)}, nil
	})
	card := finish(t, r, werk.Task{Message: "What is open?"}).Thread
	first, second := chat(t, store, "ann", "Stromrechnung für MÜLLER"), chat(t, store, "ann", "100% sicher\x00 请求发票")
	chat(t, store, "bob", "Müller")
	for search, want := range map[string][]string{
		"müller rechnung": {first}, "Mueller": {first}, "strom": {first}, "str": {first}, "rechn": {first}, "nung": {first},
		"1389": {card}, "1.389,5": {card}, "138,95": nil, "ANSWER": {second, first}, "发票": {second},
		"note.txt": {second, first}, "R-2026-0042": {card}, "1.389,50": {card}, "31.01.2027": {card},
		"R-2026-0043": nil, "total": nil, "müller sicher": nil, `" OR * '\ & !`: nil, "_": nil, "\x00\xff": nil,
	} {
		finds(t, store, ann(search), want...)
	}
	finds(t, store, journal.ThreadFilter{Owner: "ann", Before: second}, first, card)
	finds(t, store, journal.ThreadFilter{Owner: "ann", Search: "answer", Limit: 1}, second)
	finds(t, store, journal.ThreadFilter{Owner: "ann", Search: "answer", Before: second}, first)
	finds(t, store, journal.ThreadFilter{Owner: "ann", Search: "answer", Agent: "other"})

	// The newer threads have each piece of the word, but not the word.
	whole := chat(t, store, "cem", "Two invoices")
	for range 3 {
		chat(t, store, "cem", "One invoice, two choices")
	}
	finds(t, store, journal.ThreadFilter{Owner: "cem", Search: "invoices", Limit: 1}, whole)

	finish(t, r, werk.Task{Thread: card, Message: "Thanks, and please tell Müller about all of it."})
	finds(t, store, ann("open thanks"), card)
	found, err := store.Search(t.Context(), ann("mueller"))
	if err != nil || len(found) != 2 || found[0].Snippet != "… and please tell Müller about all of it." {
		t.Errorf("%+v, %v", found, err)
	}

	must(t, store.Rename(t.Context(), first, " Power\nbill "))
	finds(t, store, ann("power müller"), first)
	if err := store.Rename(t.Context(), first, " "); !errors.Is(err, werk.ErrInvalid) {
		t.Errorf("an empty title: %v", err)
	}
	_, err = store.Purge(t.Context(), journal.PurgeFilter{Owner: "ann"})
	must(t, err)
	var rows int
	must(t, store.DB().QueryRow(`SELECT count(*) FROM werk_search WHERE thread IN ($1, $2)`, first, card).Scan(&rows))
	if rows != 0 {
		t.Error("the index outlasts a purge")
	}
}

func testIndexIsRebuilt(t *testing.T, source, target place) {
	from, to := source.open(t), target.open(t)
	thread, search := chat(t, from, "ann", "Müller"), journal.ThreadFilter{Search: "müller"}
	finds(t, from, search, thread)
	_, err := to.Copy(t.Context(), from)
	must(t, err)
	finds(t, to, search, thread)

	_, err = from.DB().Exec(`DROP TABLE werk_search; DROP TABLE IF EXISTS werk_search_words; DROP INDEX werk_threads_changing;
		ALTER TABLE werk_threads DROP COLUMN indexed; ALTER TABLE werk_threads DROP COLUMN changing;
		ALTER TABLE werk_runs ADD COLUMN words TEXT`)
	must(t, err)
	must(t, journal.AddSearch(t.Context(), from))
	finds(t, from, search, thread)
}

// BenchmarkSearch gives one user all threads, which is the hardest case.
func BenchmarkSearch(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "werk.db"))
		must(b, err)
		benchmarkSearch(b, store)
	})
	b.Run("postgres", func(b *testing.B) {
		store, err := postgres.Open(b.Context(), testenv.Postgres(b))
		must(b, err)
		benchmarkSearch(b, store)
	})
}

func benchmarkSearch(b *testing.B, store *journal.Store) {
	defer store.Close()
	const threads = 100_000
	var filling errgroup.Group
	filling.SetLimit(8)
	for n := range threads {
		filling.Go(func() error { return store.Append(b.Context(), werk.Lease{}, shortChat(n)) })
	}
	must(b, filling.Wait())
	began := time.Now()
	must(b, store.IndexThreads(b.Context(), ""))
	b.Logf("indexing all took %s", time.Since(began))
	_, err := store.DB().Exec(`ANALYZE`)
	must(b, err)
	for _, c := range []struct {
		name, search string
		want         int
	}{
		{"in every thread", "invoice", 50}, {"in one old thread", "R-100017", 1}, {"common and rare", "invoice 100017", 1},
		{"in one of a hundred", "region7x", 50}, {"in none", "zebra", 0},
		{"a prefix in every thread", "inv", 50}, {"a prefix of numbers", "100", 50},
		{"two words of different messages", "which region7x", 50}, {"only in the older half", "archived", 50},
		{"two common words that never meet", "paid overdue", 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				found, err := store.Search(b.Context(), journal.ThreadFilter{Owner: "ann", Search: c.search, Limit: 50})
				if err != nil || len(found) != c.want {
					b.Fatal(len(found), err)
				}
			}
		})
	}
}

// shortChat is a finished thread of one message and an answer of 20 words, from a vocabulary of 17,576.
func shortChat(n int) []werk.Event {
	random, id, now := rand.New(rand.NewPCG(1, uint64(n))), fmt.Sprint("t", n), time.Now()
	answer := fmt.Sprintf("Invoice R-%d of region%dx:", 100_000+n, n%100)
	answer += []string{" paid", " overdue"}[n%2]
	if n < 50_000 {
		answer += " archived"
	}
	for range 20 {
		answer += fmt.Sprintf(" %c%c%cen", 'a'+random.IntN(26), 'a'+random.IntN(26), 'a'+random.IntN(26))
	}
	events := []werk.Event{
		{Type: werk.EventRunStarted, Text: "Which invoice is open?", Start: &werk.Start{Agent: "desk", Root: id}},
		{Type: werk.EventReply, Reply: new(werktest.Say(answer))},
		{Type: werk.EventRunEnded, Text: answer, End: &werk.End{Status: werk.Completed}},
	}
	for i := range events {
		events[i].Thread, events[i].Run, events[i].Owner, events[i].Time = id, id, "ann", now
	}
	return events
}
