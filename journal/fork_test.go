package journal_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/werktest"
)

func testFork(t *testing.T, store *journal.Store) {
	ctx, ann, large := t.Context(), werk.User{ID: "ann"}, strings.Repeat("many words ", 10_000)
	r := looking(store, func(ctx context.Context) (werk.Result, error) {
		file, err := werk.CallFrom(ctx).SaveFile(ctx, "made.csv", "text/csv", []byte("a,b"))
		return werk.Result{Text: large, Files: []werk.File{file}}, err
	})
	first := finish(t, r, werk.Task{Message: "Look."})
	upload, err := r.Upload(ctx, ann, "scan.txt", "", []byte("scanned"))
	must(t, err)
	later := finish(t, r, werk.Task{Thread: first.Thread, Message: "And this?", Attachments: []string{upload.ID}})
	forked, err := r.Fork(ctx, first.Thread, later.ID, ann)
	must(t, err)
	_, err = store.Purge(ctx, journal.PurgeFilter{Thread: first.Thread})
	must(t, err)

	again := finish(t, r, werk.Task{Thread: forked.ID, Message: forked.Message, Attachments: []string{forked.Attachments[0].ID}})
	runs, _ := store.Runs(ctx, werk.RunFilter{})
	if again.Text != "Gladly." || len(runs) != 1 {
		t.Errorf("%q, with %d runs", again.Text, len(runs))
	}
	events, _ := store.Events(ctx, forked.ID, 0)
	outcome := events[slices.IndexFunc(events, func(e werk.Event) bool { return e.Outcome != nil })].Outcome
	whole, err := werk.WholeOutcome(ctx, store, outcome)
	must(t, err)
	made, err := store.File(ctx, outcome.Files[0].ID)
	if outcome.Rest == nil || whole.Text != large || err != nil || string(made.Data) != "a,b" {
		t.Errorf("the large result has %d bytes; the file is %q, %v", len(whole.Text), made.Data, err)
	}
	finds(t, store, journal.ThreadFilter{Search: "made.csv scan"}, forked.ID)

	_, err = store.Purge(ctx, journal.PurgeFilter{Thread: forked.ID})
	must(t, err)
	var files int
	must(t, store.DB().QueryRow(`SELECT count(*) FROM werk_files`).Scan(&files))
	if files != 0 {
		t.Errorf("%d files outlast the fork", files)
	}
}

func testErasedRelative(t *testing.T, store *journal.Store) {
	ctx, ann := t.Context(), werk.User{ID: "ann"}
	pay := werk.NewTool("pay", "Pays.", werk.Write, func(context.Context, struct{ To string }) (string, error) {
		return "Paid.", nil
	})
	pay.Approval.Waived = true
	script := werktest.Script(werktest.Call("pay", `{"To":"Cem"}`), werktest.Say("Done."))
	r := werk.NewRunner(werk.Config{Journal: store, Agents: werk.Agents(&werk.Agent{Model: script, Tools: []werk.Tool{pay}})})
	paid := finish(t, r, werk.Task{Message: "Pay Cem."})
	var forks []string
	for range 2 {
		forked, err := r.Fork(ctx, paid.Thread, paid.ID, ann)
		must(t, err)
		forks = append(forks, forked.ID)
	}
	_, err := store.Purge(ctx, journal.PurgeFilter{Thread: paid.Thread})
	must(t, err)
	finds(t, store, journal.ThreadFilter{Search: "Cem"})
	events, err := store.Events(ctx, forks[0], 0)
	must(t, err)
	if stored, _ := json.Marshal(events); strings.Contains(string(stored), "Cem") {
		t.Errorf("a fork still has %s", stored)
	}

	again := finish(t, r, werk.Task{Thread: forks[0], Message: "Once more."})
	if again.Status != werk.Waiting {
		t.Fatalf("the write was repeated unasked: %+v", again)
	}
	_, err = r.Decide(ctx, again.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: ann})
	must(t, err)
	_, err = r.Advance(ctx, again.ID)
	must(t, err)
	finds(t, store, journal.ThreadFilter{Search: "once"}, forks[0])
	if erased, err := store.Purge(ctx, journal.PurgeFilter{Owner: "ann"}); err != nil || len(erased) != 2 {
		t.Errorf("of two relatives, %v are erased: %v", erased, err)
	}
}
