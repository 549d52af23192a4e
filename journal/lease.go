package journal

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/werk/werk"
)

// Acquire implements [werk.Journal]. Leases go by the database's clock.
func (s *Store) Acquire(ctx context.Context, thread, run string, ttl time.Duration) (werk.Lease, error) {
	lease := werk.Lease{Thread: thread, TTL: ttl}
	var epochAndFlags int64 // a statement returns one integer
	err := s.write(ctx, statement{
		SQL: `UPDATE werk_threads SET epoch = epoch + 1, leased_until = ` + now + ` + $3, due = ` + now + `, set_aside = 0,
				abandoned = CASE WHEN leased_until > 0 THEN 1 ELSE 0 END
			WHERE id = $1 AND run = $2 AND leased_until <= ` + now + `
			RETURNING epoch * 4 + abandoned + CASE WHEN restored > 0 THEN 2 ELSE 0 END`,
		Args: []any{thread, run, ttl.Milliseconds()},
		Scan: []any{&epochAndFlags}, Else: werk.ErrLeased,
	})
	lease.Epoch, lease.Abandoned = epochAndFlags/4, epochAndFlags&1 != 0
	if err == nil && epochAndFlags&2 != 0 {
		const query = `SELECT restored FROM werk_threads WHERE id = $1`
		err = unavailable(ctx, s.DB().QueryRowContext(ctx, query, thread).Scan(&lease.Restored))
	}
	if errors.Is(err, werk.ErrLeased) {
		if row, err := s.Thread(ctx, thread); err != nil {
			return werk.Lease{}, err
		} else if row.Run != run {
			return werk.Lease{}, werk.ErrNotFound
		}
	}
	if err != nil {
		return werk.Lease{}, err
	}
	return lease, nil
}

// Renew implements [werk.Journal].
func (s *Store) Renew(ctx context.Context, lease werk.Lease) (last int64, err error) {
	renewal := statement{
		SQL:  `UPDATE werk_threads SET leased_until = ` + now + ` + $3 WHERE id = $1 AND epoch = $2 RETURNING seq`,
		Args: []any{lease.Thread, lease.Epoch, lease.TTL.Milliseconds()},
		Scan: []any{&last}, Else: werk.ErrLeaseLost,
	}
	if lease.TTL == 0 {
		renewal.SQL = `UPDATE werk_threads SET leased_until = $3, epoch = epoch + 1
			WHERE id = $1 AND epoch = $2 RETURNING seq`
	}
	err = s.write(ctx, renewal)
	return last, err
}

func claiming(claim werk.Claim) statement {
	lasts := claim.For.Milliseconds()
	if claim.For > 0 {
		lasts = max(lasts, 1)
	}
	return guard(werk.ErrClaimed, `INSERT INTO werk_claims (key, holder, since, lasts) VALUES ($1, $2, `+now+`, $3)
		ON CONFLICT (key) DO UPDATE SET holder = excluded.holder, since = excluded.since, lasts = excluded.lasts
		WHERE werk_claims.holder = excluded.holder
		OR werk_claims.lasts > 0 AND werk_claims.since + werk_claims.lasts <= excluded.since`,
		claim.Key, claim.Holder, lasts)
}

func releasing(claim werk.Claim) statement {
	return exec(`DELETE FROM werk_claims WHERE key = $1 AND holder = $2`, claim.Key, claim.Holder)
}

// Claim implements [werk.Journal].
func (s *Store) Claim(ctx context.Context, claim werk.Claim) error {
	return s.write(ctx, claiming(claim))
}

// Release implements [werk.Journal].
func (s *Store) Release(ctx context.Context, claim werk.Claim) error {
	return s.write(ctx, releasing(claim))
}

// Claimed implements [werk.Journal].
func (s *Store) Claimed(ctx context.Context, key string) (werk.Claim, error) {
	claims, err := collect(ctx, s, func(rows *sql.Rows, claim *werk.Claim) error {
		var since, lasts int64
		err := rows.Scan(&claim.Key, &claim.Holder, &since, &lasts)
		claim.Since, claim.For = time.UnixMilli(since), time.Duration(lasts)*time.Millisecond
		return err
	}, `SELECT key, holder, since, lasts FROM werk_claims
		WHERE key = $1 AND (lasts = 0 OR since + lasts > `+now+`)`, key)
	return first(claims, err, "claim", key)
}
