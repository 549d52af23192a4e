package werk

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// minOutputTokens is the shortest reply that is worth asking for.
	minOutputTokens = 256
	// fairOutputTokens is what a run would rather wait for than go below.
	fairOutputTokens = 4096
	// rounding is the error in a sum of US dollars.
	rounding = 1e-9
)

// A budget sets a run's money aside before each paid call, so that calls which
// are made side by side cannot each spend what is left.
type budget struct{ *run }

// reservations is the money that all runs of one Runner have set aside.
type reservations struct {
	// mu guards the fields below and every run's `reserved`. It is taken after a session's.
	mu sync.Mutex
	// daily has a row for each paid call in flight that counts towards a daily budget.
	daily    []*Spend
	released chan struct{} // made by whoever waits, and closed when money is next released
}

// forReply sets money aside for a model request of the given input. It returns
// the longest reply that the cost limits and the daily budgets allow.
func (b budget) forReply(ctx context.Context, input Usage) (tokens int, release func(), err error) {
	price, most := b.tools.model.Price, b.tools.limits.OutputTokens
	inputCost := price.Cost(input)
	input.OutputTokens = 1
	perToken := price.Cost(input) - inputCost
	release, err = b.setAside(ctx, func(left float64, moreMayCome bool) (float64, bool) {
		tokens = most
		if perToken > 0 {
			affordable := (left - inputCost) / perToken
			if b.parent != nil { // leave some for the siblings
				affordable = min(affordable, max(affordable/4, fairOutputTokens))
			}
			tokens = int(min(float64(most), affordable))
		}
		enough := minOutputTokens
		if moreMayCome {
			enough = fairOutputTokens
		}
		return inputCost + float64(tokens)*perToken, left > inputCost && tokens >= min(enough, most)
	})
	return tokens, release, err
}

// forCall sets aside the most that a tool's call may cost. A tool that names no
// such sum may still report one, so then some money must be left.
func (b budget) forCall(ctx context.Context, tool *Tool) (release func(), err error) {
	b.session.mu.Lock()
	free := tool.MaxCostUSD == 0 && !b.tree.paidCalls
	b.session.mu.Unlock()
	if free {
		return func() {}, nil
	}
	return b.setAside(ctx, func(left float64, _ bool) (float64, bool) {
		return tool.MaxCostUSD, left > 0 && left >= tool.MaxCostUSD
	})
}

// A bid returns what to set aside of the money that is left, and whether that is enough.
type bid func(left float64, moreMayCome bool) (usd float64, enough bool)

// setAside waits while other calls hold the money that a bid needs, and
// otherwise returns the limit that stands in its way. Call release once the cost is stored.
func (b budget) setAside(ctx context.Context, bid bid) (release func(), err error) {
	for {
		release, retry, err := b.trySetAside(ctx, bid)
		if retry == nil {
			return release, err
		}
		select {
		case <-retry:
		case <-time.After(lookAgain()):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (b budget) trySetAside(ctx context.Context, bid bid) (release func(), retry <-chan struct{}, err error) {
	all := &b.session.runner.reservations
	b.session.mu.Lock()
	defer b.session.mu.Unlock()
	all.mu.Lock()
	defer all.mu.Unlock()
	free, unspent, err := b.allowances(ctx)
	if err != nil {
		return nil, nil, err
	}
	moreMayCome := unspent.left-free.left > rounding
	usd, enough := bid(free.left, moreMayCome)
	switch {
	case enough:
		isFree, err := b.announce(ctx, usd)
		if err != nil {
			return nil, nil, err
		}
		if isFree {
			return b.reserve(usd), nil, nil
		}
	case !moreMayCome:
		return nil, nil, free.usedUp()
	}
	if all.released == nil {
		all.released = make(chan struct{})
	}
	return nil, all.released, nil
}

func (b budget) reserve(usd float64) (release func()) {
	all, root := &b.session.runner.reservations, b.tree.root
	shared := b.shared()
	var row *Spend
	if root.tools.limits.Daily != (Budget{}) {
		row = &Spend{Agent: root.Agent, Owner: root.Owner, Usage: Usage{CostUSD: usd}}
		all.daily = append(all.daily, row)
	}
	b.addReserved(usd)
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		b.addReserved(-usd)
		if shared != nil && usd > 0 { // If this fails, the money lapses with the lease.
			_ = shared.SetAside(b.session.journalCtx, b.session.lease, root.reserved)
		}
		all.daily = slices.DeleteFunc(all.daily, func(other *Spend) bool { return other == row })
		if all.released != nil {
			close(all.released)
			all.released = nil
		}
	}
}

func (b budget) addReserved(usd float64) {
	for above := b.run; above != nil; above = above.parent {
		above.reserved += usd
	}
}

// allowances returns what is neither spent nor set aside, and what is not spent.
func (b budget) allowances(ctx context.Context) (free, unspent allowance, err error) {
	free, unspent = unlimited(), unlimited()
	for above := b.run; above != nil; above = above.parent {
		limit := above.tools.limits.CostUSD
		free.bound(limit, above.spent+above.reserved, "cost", "the cost limit")
		unspent.bound(limit, above.spent, "cost", "the cost limit")
	}
	root := b.tree.root
	daily := root.tools.limits.Daily
	if daily == (Budget{}) {
		return free, unspent, nil
	}
	// This is read first, since a cost is stored before its money is released.
	inFlight, err := b.inFlight(ctx)
	if err != nil {
		return free, unspent, err
	}
	today := root.today()
	rows, err := b.session.journal.Spend(ctx, SpendFilter{From: today, To: today})
	unspent.boundDaily(daily, rows, root.Agent, root.Owner)
	free.boundDaily(daily, append(rows, inFlight...), root.Agent, root.Owner)
	return free, unspent, err
}

// costLimit returns the tightest cost limit over the run, with what is left of it.
func (b budget) costLimit() allowance {
	b.session.mu.Lock()
	defer b.session.mu.Unlock()
	money := unlimited()
	for above := b.run; above != nil; above = above.parent {
		money.bound(above.tools.limits.CostUSD, above.spent, "cost", "the cost limit")
	}
	return money
}

// An allowance is the money that is left under the tightest of several limits.
type allowance struct {
	left, limit float64
	name, title string // of that limit
}

func unlimited() allowance { return allowance{left: math.Inf(1)} }

func (a *allowance) bound(limit, spent float64, name, title string) {
	if limit > 0 && limit-spent < a.left {
		*a = allowance{left: limit - spent, limit: limit, name: name, title: title}
	}
}

func (a *allowance) boundDaily(limits Budget, day []Spend, agent, owner string) {
	var spent Budget
	for _, row := range day {
		spent.Project += row.Usage.CostUSD
		if row.Agent == agent {
			spent.Agent += row.Usage.CostUSD
		}
		if row.Owner == owner {
			spent.User += row.Usage.CostUSD
		}
	}
	a.bound(limits.Project, spent.Project, "daily_budget", "the project's daily budget")
	a.bound(limits.Agent, spent.Agent, "daily_budget", "the agent's daily budget")
	a.bound(limits.User, spent.User, "daily_budget", "your daily budget")
}

func (a *allowance) usedUp() error {
	if a.name == "" {
		return nil
	}
	return limitf(a.name, "%s of $%.4g was reached", a.title, a.limit)
}

// Left returns what a day's rows leave of the tightest budget for an agent and
// a user, and the error for when that is used up. Without a budget it is infinite.
func (b Budget) Left(day []Spend, agent, owner string) (usd float64, usedUp error) {
	money := unlimited()
	money.boundDaily(b, day, agent, owner)
	return money.left, money.usedUp()
}
