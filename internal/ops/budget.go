package ops

import (
	"context"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
)

// Spend adds to today's costs what no run in the journal has spent, and returns
// an error once a budget is used up. Without a cost, it only checks.
func Spend(
	ctx context.Context, log werk.Journal, zone *time.Location, spent werk.Spend, budget werk.Budget,
) (err error) {
	spent.Day = time.Now().In(zone).Format(time.DateOnly)
	if store, durable := log.(*journal.Store); durable && spent.Usage.CostUSD > 0 {
		err = store.AddSpend(context.WithoutCancel(ctx), spent)
	}
	if err != nil || budget == (werk.Budget{}) {
		return err
	}
	rows, err := log.Spend(ctx, werk.SpendFilter{From: spent.Day, To: spent.Day})
	if left, usedUp := budget.Left(rows, spent.Agent, spent.Owner); err == nil && left <= 0 {
		return usedUp
	}
	return err
}
