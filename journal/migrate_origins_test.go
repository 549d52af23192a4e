package journal_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
)

func testOriginsMigration(t *testing.T, open place) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	runs := []struct {
		message string
		start   werk.Start
		want    string
	}{
		{"Scheduled for 2027-01-04 09:00 CET", werk.Start{Date: "Monday"}, "model person"},
		{"Scheduled for 2027-01-04 09:00 CET", werk.Start{}, "plan schedule"},
		{"Scheduled for ever", werk.Start{}, "plan person"},
		{"pay (MCP)", werk.Start{Tool: "pay"}, "call mcp"},
		{"", werk.Start{Tool: "pay"}, "call person"},
		{"Look it up.", werk.Start{Date: "Monday", Parent: "r0"}, "model parent"},
	}
	old := open.open(t)
	for i, run := range runs {
		id := fmt.Sprint("r", i)
		run.start.Root, run.start.Origin = id, werk.FromPerson
		event := werk.Event{Type: werk.EventRunStarted, Thread: id, Run: id, Time: time.Now(), Text: run.message, Start: &run.start}
		check(old.Append(t.Context(), werk.Lease{}, []werk.Event{event}))
	}
	check(journal.AddOrigins(t.Context(), old))

	for i, run := range runs {
		id := fmt.Sprint("r", i)
		events, err := old.Events(t.Context(), id, 0)
		check(err)
		start := events[0].Start
		rows, err := old.Runs(t.Context(), werk.RunFilter{ID: id, Origin: start.Origin})
		check(err)
		if got := fmt.Sprint(start.Kind, " ", start.Origin); got != run.want || len(rows) != 1 || events[0].Text != run.message {
			t.Errorf("%q is %s with %d rows, want %s", events[0].Text, got, len(rows), run.want)
		}
	}
}
