package sql

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/werk/werk"
)

// rowLimits are a write's max_rows, max_cascade and allow_cascade.
type rowLimits struct {
	rows, cascade  int64
	allowUncounted bool
}

// A change is the statements of one write, with what they need.
type change struct {
	statements []statement
	values     map[string]json.RawMessage
	limits     rowLimits
	returned   *rowSet
}

// write makes a change in one transaction, and returns the rows that it touched.
// Until COMMIT is sent, every failure is certain; after it, only a refusal is.
func (db *database) write(ctx context.Context, c change) (touched int64, _ error) {
	var doubt error
	err := db.withSession(ctx, db.writes, c.statements, func(s *session) error {
		if err := s.checkTargets(ctx, c.limits, c.statements...); err != nil {
			return err
		}
		tx, err := s.conn.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		touched, err = s.executeAll(ctx, tx, c)
		if err == nil {
			err = werk.CallFrom(ctx).MayAct()
		}
		if err != nil {
			if tx.Rollback() == nil && db.keptChanges != nil && db.keptChanges(ctx, s.conn) {
				doubt = fmt.Errorf("%w, but a table without transactions has kept its changes", err)
			}
			return err
		}
		err = tx.Commit()
		if err != nil && !db.refusedCommit(err) {
			doubt = fmt.Errorf("the database did not confirm the commit: %w", err)
		}
		return err
	})
	if doubt != nil {
		return 0, werk.Unknown(doubt)
	}
	return touched, werk.NotDone(err)
}

func (s *session) checkTargets(ctx context.Context, limits rowLimits, statements ...statement) error {
	if s.checkTarget == nil {
		return nil
	}
	for _, st := range statements {
		if err := s.checkTarget(ctx, s.conn, st, limits); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) executeAll(ctx context.Context, tx *sql.Tx, c change) (int64, error) {
	tally, err := s.tally(ctx, s.conn)
	if err != nil {
		return 0, err
	}
	var total int64
	for _, st := range c.statements {
		touched, err := s.execute(ctx, tx, st, c)
		if err != nil {
			return 0, err
		}
		if touched > c.limits.rows {
			return 0, fmt.Errorf("the statement touched %d rows, and at most %d may change, so it was rolled back",
				touched, c.limits.rows)
		}
		total += touched
		if total == 0 { // The first statement guards the others.
			return 0, errors.New("no row matched, so nothing was changed")
		}
	}
	all, err := tally()
	if err != nil && (!c.limits.allowUncounted || !errors.Is(err, errUncounted)) {
		return 0, err
	}
	further, allowed := all-total, total*c.limits.cascade
	if further > allowed {
		return 0, fmt.Errorf("triggers or foreign keys updated or deleted at least %d further rows, "+
			"and max_cascade allows %d, so it was rolled back", further, allowed)
	}
	return total, ctx.Err()
}

func (s *session) execute(ctx context.Context, tx *sql.Tx, st statement, c change) (int64, error) {
	q, err := s.bind(st, c.values)
	if err != nil {
		return 0, err
	}
	if st.returning {
		before := c.returned.count
		err := s.collect(ctx, tx, q, true, c.returned)
		return int64(c.returned.count - before), err
	}
	result, err := tx.ExecContext(ctx, q.text, q.args...)
	if err != nil {
		return 0, err
	}
	affected, err := result.RowsAffected()
	if st.listed > 0 && affected > st.listed { // MySQL counts a row twice where it updates or replaces one.
		affected = max(st.listed, affected-st.listed)
	}
	return affected, err
}
