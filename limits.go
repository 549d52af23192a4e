package werk

import (
	"context"
	"fmt"
	"math"
)

const (
	maxRepeats  = 3 // turns with the same calls and results that end a run
	maxDiscards = 3 // unusable replies in a row that end a run
	// minOutputTokens is the shortest reply that is worth asking for.
	minOutputTokens = 256
)

// A limitError ends a run with the status Limit.
type limitError struct{ name, reason string }

func (e *limitError) Error() string { return e.reason }

func limitf(name, format string, args ...any) error {
	return &limitError{name, fmt.Sprintf(format, args...)}
}

// exhausted returns the limit that forbids another step, apart from money.
func (r *run) exhausted() error {
	switch {
	case r.repeats+1 >= maxRepeats:
		return limitf("repeat", "the same call gave the same result %d times in a row", maxRepeats)
	case r.discards >= maxDiscards:
		return limitf("output", "the model's reply was cut off or malformed %d times in a row", maxDiscards)
	case r.Steps >= r.tools.limits.Steps:
		return limitf("steps", "the step limit of %d was reached", r.tools.limits.Steps)
	}
	return nil
}

// A purse is the money left under the tightest limit, and that limit's error.
type purse struct {
	left  float64
	limit func() error
}

func (p *purse) bound(limit, spent float64, name, what string) {
	if limit > 0 && limit-spent < p.left {
		p.left = limit - spent
		p.limit = func() error { return limitf(name, "%s of $%.4g was reached", what, limit) }
	}
}

// affordable returns the longest reply that the cost limits and the daily
// budgets allow for a request of the given input.
func (r *run) affordable(ctx context.Context, input Usage) (int, error) {
	money, root := purse{left: math.Inf(1)}, r
	r.session.mu.Lock()
	for above := r; above != nil; above = above.parent {
		root = above
		money.bound(above.tools.limits.CostUSD, above.spent, "cost", "the cost limit")
	}
	daily, today := root.tools.limits.Daily, ""
	if daily != (Budget{}) {
		today = root.today()
	}
	r.session.mu.Unlock()

	if today != "" {
		rows, err := r.session.journal.Spend(ctx, SpendFilter{From: today, To: today})
		if err != nil {
			return 0, err
		}
		var spent Budget
		for _, row := range rows {
			spent.Project += row.Usage.CostUSD
			if row.Agent == root.Agent {
				spent.Agent += row.Usage.CostUSD
			}
			if row.Owner == root.Owner {
				spent.User += row.Usage.CostUSD
			}
		}
		money.bound(daily.Project, spent.Project, "daily_budget", "the project's daily budget")
		money.bound(daily.Agent, spent.Agent, "daily_budget", "the agent's daily budget")
		money.bound(daily.User, spent.User, "daily_budget", "your daily budget")
	}

	price, tokens := r.tools.model.Price, r.tools.limits.OutputTokens
	inputCost := price.Cost(input)
	input.OutputTokens = 1
	if perToken := price.Cost(input) - inputCost; perToken > 0 {
		tokens = int(min(float64(tokens), (money.left-inputCost)/perToken))
	}
	if money.left <= inputCost || tokens < min(minOutputTokens, r.tools.limits.OutputTokens) {
		return 0, money.limit()
	}
	return tokens, nil
}
