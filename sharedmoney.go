package werk

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"
)

// SharedMoney is for a [Journal] that several Runners use. It lets each see what the
// others have set aside, so that daily budgets hold for all of them together.
type SharedMoney interface {
	// SetAside stores the sum that the lease's holder has set aside, or returns ErrLeaseLost.
	SetAside(ctx context.Context, lease Lease, usd float64) error
	// SetAsideElsewhere returns the sums of all other threads whose lease still holds.
	SetAsideElsewhere(ctx context.Context, thread string) ([]Spend, error)
}

// shared returns where the run's money is set aside for all Runners, or nil if it need not be.
func (b budget) shared() SharedMoney {
	if b.tree.root.tools.limits.Daily == (Budget{}) || b.session.lease.Epoch == 0 {
		return nil
	}
	shared, _ := b.session.journal.(SharedMoney)
	return shared
}

// inFlight returns the money that is set aside and counts towards daily budgets.
func (b budget) inFlight(ctx context.Context) (rows []Spend, err error) {
	root, shared := b.tree.root, b.shared()
	if shared == nil {
		for _, row := range b.session.runner.reservations.daily {
			rows = append(rows, *row)
		}
		return rows, nil
	}
	rows, err = shared.SetAsideElsewhere(ctx, root.Thread)
	return append(rows, Spend{Agent: root.Agent, Owner: root.Owner, Usage: Usage{CostUSD: root.reserved}}), err
}

// announce tells other Runners of money before it is reserved here, and reports whether it
// is still free. Each writes first and reads then, so of two that race at least one sees the other.
func (b budget) announce(ctx context.Context, usd float64) (isFree bool, err error) {
	shared := b.shared()
	if shared == nil || usd == 0 {
		return true, nil
	}
	err = shared.SetAside(b.session.journalCtx, b.session.lease, b.tree.root.reserved+usd)
	if err != nil {
		return false, err
	}
	free, _, err := b.allowances(ctx)
	if err == nil && free.left >= usd-rounding {
		return true, nil
	}
	return false, cmp.Or(err, shared.SetAside(b.session.journalCtx, b.session.lease, b.tree.root.reserved))
}

// lookAgain paces the wait for money that another Runner holds. It varies, so that two do not keep racing.
func lookAgain() time.Duration { return pollInterval/4 + rand.N(pollInterval) }
