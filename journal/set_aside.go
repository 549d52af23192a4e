package journal

import (
	"context"
	"database/sql"

	"github.com/werk/werk"
)

var _ werk.SharedMoney = (*Store)(nil)

// SetAside implements [werk.SharedMoney].
func (s *Store) SetAside(ctx context.Context, lease werk.Lease, usd float64) error {
	// The lease is renewed too, since others do not count the money of one that has run out.
	change := guard(werk.ErrLeaseLost,
		`UPDATE werk_threads SET set_aside = $3, leased_until = `+now+` + $4 WHERE id = $1 AND epoch = $2`,
		lease.Thread, lease.Epoch, usd, lease.TTL.Milliseconds())
	change.Repeatable = true
	return s.write(ctx, change)
}

// SetAsideElsewhere implements [werk.SharedMoney].
func (s *Store) SetAsideElsewhere(ctx context.Context, thread string) ([]werk.Spend, error) {
	return collect(ctx, s, func(rows *sql.Rows, row *werk.Spend) error {
		return rows.Scan(&row.Agent, &row.Owner, &row.Usage.CostUSD)
	}, `SELECT agent, owner, set_aside FROM werk_threads
		WHERE due IS NOT NULL AND leased_until > `+now+` AND set_aside > 0 AND id <> $1`, thread)
}
