package sql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
)

const (
	maxConnections = 10
	maxIdleTime    = 5 * time.Minute
)

// database keeps reads and writes on separate connections, opened on first use.
type database struct {
	*dialect
	reads, writes *sql.DB
}

func openDatabase(dsn, dir string) (*database, error) {
	d, err := dialectOf(dsn)
	if err != nil {
		return nil, err
	}
	db := &database{dialect: d}
	for _, pool := range []**sql.DB{&db.reads, &db.writes} {
		connector, err := d.connector(dsn, dir, pool == &db.reads)
		if err != nil {
			return nil, err
		}
		*pool = sql.OpenDB(connector)
		(*pool).SetMaxOpenConns(maxConnections)
		(*pool).SetMaxIdleConns(maxConnections)
		(*pool).SetConnMaxIdleTime(maxIdleTime)
	}
	return db, nil
}

func (db *database) close() error { return errors.Join(db.reads.Close(), db.writes.Close()) }

// read runs a query in a transaction that the database holds to reading.
func (db *database) read(ctx context.Context, query string, args []any, into func(*sql.Rows) error) error {
	conn, err := db.reads.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return db.readOn(ctx, conn, 0, query, args, into)
}

// readOn confines the query if there is a time limit.
func (db *database) readOn(ctx context.Context, conn *sql.Conn, limit time.Duration, query string, args []any, into func(*sql.Rows) error) error {
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if limit > 0 {
		err = db.confine(ctx, conn, limit)
	}
	if err == nil {
		query, err = db.exact(conn, query, false)
	}
	if err != nil {
		return err
	}
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return into(rows)
}

// parse has the database check a statement without running it.
func (db *database) parse(ctx context.Context, s statement, writes bool) error {
	conn, err := db.writes.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// In a transaction, a pooler gives the statement's making and its closing the same server.
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: !writes})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	prepared, err := tx.PrepareContext(ctx, s.text)
	if err != nil {
		return err
	}
	if err = prepared.Close(); err == nil && writes {
		err = db.checkTargets(ctx, conn, s)
	}
	return err
}

func (db *database) checkTargets(ctx context.Context, conn *sql.Conn, statements ...statement) (err error) {
	for i := 0; db.checkTarget != nil && err == nil && i < len(statements); i++ {
		err = db.checkTarget(ctx, conn, statements[i])
	}
	return err
}

// rowLimits are a write's max_rows and max_cascade.
type rowLimits struct{ rows, cascade int64 }

// write runs statements in one transaction and returns the rows they touched.
// Until COMMIT is sent, every failure is certain; after it, only a refusal is.
func (db *database) write(ctx context.Context, statements []statement, input map[string]json.RawMessage, limits rowLimits, returned *rowSet) (int64, error) {
	conn, err := db.writes.Conn(ctx)
	if err != nil {
		return 0, werk.NotDone(err)
	}
	defer conn.Close()
	if err := db.checkTargets(ctx, conn, statements...); err != nil {
		return 0, werk.NotDone(err)
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return 0, werk.NotDone(err)
	}
	defer func() { _ = tx.Rollback() }()
	total, err := db.executeAll(ctx, conn, tx, statements, input, limits, returned)
	if err != nil {
		if tx.Rollback() == nil && db.keptChanges != nil && db.keptChanges(ctx, conn) {
			return 0, werk.Unknown(fmt.Errorf("%w, but a table without transactions has kept its changes", err))
		}
		return 0, werk.NotDone(err)
	}
	if err := tx.Commit(); err != nil {
		if db.refusedCommit(err) {
			return 0, werk.NotDone(err)
		}
		return 0, werk.Unknown(fmt.Errorf("the database did not confirm the commit: %w", err))
	}
	return total, nil
}

func (db *database) executeAll(ctx context.Context, conn *sql.Conn, tx *sql.Tx, statements []statement, input map[string]json.RawMessage, limits rowLimits, returned *rowSet) (total int64, _ error) {
	tally, err := db.tally(ctx, conn)
	if err != nil {
		return 0, err
	}
	var foreseen int64
	for _, s := range statements {
		var touched, along int64
		args, err := s.arguments(db.dialect, input)
		if err == nil && db.foresee != nil {
			along, err = db.foresee(ctx, conn, s, args, limits.rows*limits.cascade*int64(len(statements)))
		}
		if err == nil {
			touched, err = db.execute(ctx, conn, tx, s, args, returned)
		}
		if err != nil {
			return 0, err
		}
		if foreseen += along; touched > limits.rows {
			return 0, fmt.Errorf("the statement touched %d rows, and at most %d may change, so it was rolled back", touched, limits.rows)
		}
		if total += touched; total == 0 { // the first statement guards the others
			return 0, errors.New("no row matched, so nothing was changed")
		}
	}
	all, err := tally()
	// Not their sum, since MySQL 9.6 counts in both what foreign keys delete.
	if further, most := max(all-total, foreseen), total*limits.cascade; err == nil && further > most {
		return 0, fmt.Errorf("triggers or foreign keys updated or deleted at least %d further rows, and max_cascade allows %d, so it was rolled back", further, most)
	}
	return total, cmp.Or(err, ctx.Err())
}

func (db *database) execute(ctx context.Context, conn *sql.Conn, tx *sql.Tx, s statement, args []any, returned *rowSet) (int64, error) {
	if !s.returning {
		result, err := tx.ExecContext(ctx, s.text, args...)
		if err != nil {
			return 0, err
		}
		affected, err := result.RowsAffected()
		if s.listed > 0 && affected > s.listed { // MySQL counts a row twice where it updates or replaces one
			affected = max(s.listed, affected-s.listed)
		}
		return affected, err
	}
	text, err := db.exact(conn, s.text, true)
	if err != nil {
		return 0, err
	}
	rows, err := tx.QueryContext(ctx, text, args...)
	if err != nil {
		return 0, err
	}
	before := returned.count
	err = returned.read(rows)
	return int64(returned.count - before), err
}
