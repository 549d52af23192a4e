package server

import (
	"context"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
)

type runTotals struct {
	Runs     int                 `json:"runs"`
	Usage    werk.Usage          `json:"usage"`
	Days     []journal.DayOfRuns `json:"days" doc:"By when the runs began, in the project's time zone; oldest first"`
	Unlisted *unlistedCosts      `json:"unlisted,omitempty" doc:"Left out under a filter by status, thread or time of day, which these costs do not have"`
}

// unlistedCosts count toward the budgets of the same days, but have no row in the list.
type unlistedCosts struct {
	Evals     float64 `json:"evals_usd" doc:"Suites and tuning"`
	Knowledge float64 `json:"knowledge_usd" doc:"The vectors of documents"`
	Erased    float64 `json:"erased_usd" doc:"Erased chats, and runs that began before the first day"`
}

// getRunTotals adds up exactly the runs that the list and the export have under the same filter.
func (s *Server) getRunTotals(ctx context.Context, in *RunQuery) (runTotals, error) {
	totals := runTotals{Days: []journal.DayOfRuns{}}
	filter, visible, err := s.runFilter(ctx, *in)
	if err != nil || !visible {
		return totals, err
	}
	days, err := s.Store.RunsByDay(ctx, filter, s.Settings().Location)
	for _, day := range days {
		totals.Days = append(totals.Days, day)
		totals.Runs += day.Runs
		totals.Usage.Add(day.Usage)
	}
	if err != nil || !in.selectsWholeDays() {
		return totals, err
	}
	costs, err := s.Store.CostsOf(ctx, werk.SpendFilter{From: in.Since, To: in.Until}, filter.Owner, filter.Agents)
	totals.Unlisted = &unlistedCosts{Evals: costs.Evals, Knowledge: costs.Knowledge}
	const roundingError = 1e-6
	if erased := costs.Runs - totals.Usage.CostUSD; erased > roundingError {
		totals.Unlisted.Erased = erased
	}
	return totals, err
}

func (q RunQuery) selectsWholeDays() bool {
	return q.Status == "" && q.Thread == "" && max(len(q.Since), len(q.Until)) <= len(time.DateOnly)
}
