package server_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
)

type totals struct {
	Runs     int
	Usage    werk.Usage
	Days     []journal.DayOfRuns
	Unlisted map[string]float64
}

// addRun records a run, which waits if it has no other status.
func (s *site) addRun(id, owner string, started time.Time, status werk.Status, cost float64) {
	day := started.In(s.Settings().Location).Format(time.DateOnly)
	events := []werk.Event{
		{Type: werk.EventRunStarted, Owner: owner, Start: &werk.Start{Agent: "desk", Root: id}},
		{Type: werk.EventReply, Reply: &werk.Reply{Model: "m"}, Usage: &werk.Usage{CostUSD: cost}, Day: day},
		{Type: werk.EventRunEnded, End: &werk.End{Status: status}},
	}
	if status == werk.Waiting {
		events[2] = werk.Event{Type: werk.EventRunWaiting}
	}
	for i := range events {
		events[i].Thread, events[i].Run, events[i].Time = "t"+id, id, started
	}
	s.check(s.Store.Append(s.Context(), werk.Lease{}, events))
}

func TestTheTotalsTheListAndTheExportAgreeUnderEveryFilter(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"werk.yaml": "timezone: Asia/Kathmandu\n"})
	first := time.Date(2026, 3, 1, 18, 0, 0, 0, time.UTC) // a quarter of an hour before midnight there
	for i := range 130 {
		owner := []string{adaID, s.bob.id}[i%2]
		status := []werk.Status{werk.Completed, werk.Failed, werk.Waiting}[i%3]
		s.addRun(fmt.Sprint("r", i), owner, first.Add(time.Duration(i)*20*time.Minute), status, float64(i%7)/4)
	}
	s.addRun("erased", adaID, first, werk.Completed, 3)
	s.root.text("DELETE /threads/terased", nil)
	for agent, cost := range map[string]float64{"desk": 5, "knowledge:handbook": 7} {
		spent := werk.Spend{Day: "2026-03-02", Agent: agent, Owner: s.root.id, Usage: werk.Usage{CostUSD: cost}}
		s.check(s.Store.AddSpend(t.Context(), spent))
	}

	for _, filter := range []string{
		"", "status=failed", "status=waiting&owner=" + adaID, "agent=desk", "agent=other", "thread=tr4",
		"until=2026-03-01", "since=2026-03-02&until=2026-03-02", "since=2026-03-02T10:00:00Z", "since=2027-01-01",
	} {
		for _, caller := range []*visitor{s.root, s.bob} {
			sum := call[totals](caller, "GET /runs/totals?"+filter, nil)
			listed := call[[]werk.Run](caller, "GET /runs?sort=cost&limit=500&"+filter, nil)
			export := caller.text("GET /export?sort=cost&"+filter, nil)
			rows, err := csv.NewReader(strings.NewReader(export)).ReadAll()
			s.check(err)
			cost := 0.0
			for i, run := range listed {
				cost += run.Usage.CostUSD
				if i > 0 && run.Usage.CostUSD > listed[i-1].Usage.CostUSD {
					t.Errorf("%q: %s is dearer than the run before it", filter, run.ID)
				}
			}
			sameRows := slices.EqualFunc(listed, rows[1:], func(run werk.Run, row []string) bool { return run.ID == row[0] })
			if sum.Runs != len(listed) || math.Abs(sum.Usage.CostUSD-cost) > 1e-9 || !sameRows {
				t.Errorf("%q as %s: %+v, but %d listed for %v, and %d exported", filter, caller.id, sum, len(listed), cost, len(rows)-1)
			}
		}
	}

	all := call[totals](s.root, "GET /runs/totals", nil)
	if got := fmt.Sprint(all.Runs, all.Days[0].Day, all.Days[0].Runs); got != "1302026-03-011" {
		t.Errorf("the runs, the first day and its runs are %s", got)
	}
	if got := fmt.Sprint(all.Unlisted); got != "map[erased_usd:3 evals_usd:5 knowledge_usd:7]" {
		t.Errorf("without a row: %s", got)
	}
	if got := fmt.Sprint(call[totals](s.bob, "GET /runs/totals", nil).Unlisted); strings.ContainsAny(got, "357") {
		t.Errorf("a member sees the costs of others: %s", got)
	}
}
