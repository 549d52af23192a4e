// Package postgres keeps a journal in PostgreSQL, which any number of machines may share.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/internal/backend"
)

// Pool returns a store's pool, or nil if it is not on PostgreSQL.
func Pool(store *journal.Store) *pgxpool.Pool {
	if db, ok := store.Backend().(*database); ok {
		return db.pool
	}
	return nil
}

type database struct {
	pool     *pgxpool.Pool
	db       *sql.DB
	ownsPool bool
	// commitsLate says that the server confirms a commit before it is on disk.
	// Its crash could then erase the start of a write, which would run again.
	commitsLate bool
}

func dialect(query string) string {
	return strings.ReplaceAll(query, backend.Now,
		"CAST(floor(date_part('epoch', statement_timestamp()) * 1000) AS BIGINT)")
}

func (d *database) DB() *sql.DB { return d.db }

func (d *database) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return d.db.QueryContext(ctx, dialect(query), args...)
}

// writeTimeout keeps a dead connection from holding a run for ever.
const writeTimeout = time.Minute

// Write takes one round trip. The statements and the commit travel together, so
// no row stays locked while a frozen process fails to go on.
func (d *database) Write(ctx context.Context, statements ...backend.Statement) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if d.commitsLate {
		statements = append([]backend.Statement{{SQL: `SELECT set_config('synchronous_commit', 'on', true)`}},
			statements...)
	}
	var batch pgx.Batch
	for _, s := range statements {
		batch.Queue(guarded(s), s.Args...)
	}
	results := d.pool.SendBatch(ctx, &batch)
	for _, s := range statements {
		var err error
		if s.Scan != nil {
			err = results.QueryRow().Scan(s.Scan...)
		} else {
			_, err = results.Exec()
		}
		if err != nil {
			_ = results.Close() // returns the same error
			switch failure, ok := errors.AsType[*pgconn.PgError](err); {
			case ok && failure.Code == divisionByZero && s.Else != nil:
				return s.Else
			case ok && failure.Code == readOnly: // after a failover, only new connections find the new primary
				d.pool.Reset()
			}
			return err
		}
	}
	return results.Close()
}

const divisionByZero, readOnly = "22012", "25006"

// guarded makes a statement that must touch a row fail, and with it the
// transaction, on the server: it divides by the number of rows.
func guarded(s backend.Statement) string {
	query := dialect(s.SQL)
	if s.Else == nil {
		return query
	}
	if s.Scan == nil {
		query += " RETURNING 1"
	}
	return "WITH touched (value) AS (" + query + ") SELECT 0 / count(*) + coalesce(max(value), 0) FROM touched"
}

func (d *database) Goose() (goose.Dialect, []goose.ProviderOption, error) {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	return goose.DialectPostgres, []goose.ProviderOption{goose.WithSessionLocker(locker)}, err
}

// Scrub frees the deleted rows of all werk's tables now. Copies in the server's log and
// backups age out by its settings.
func (d *database) Scrub(ctx context.Context) error {
	const query = `SELECT string_agg(quote_ident(tablename), ', ') FROM pg_tables
		WHERE schemaname = current_schema() AND starts_with(tablename, 'werk_')`
	var tables string
	if err := d.pool.QueryRow(ctx, query).Scan(&tables); err != nil {
		return err
	}
	_, err := d.pool.Exec(ctx, "VACUUM "+tables)
	return err
}

func (d *database) Close() error {
	err := d.db.Close()
	if d.ownsPool {
		d.pool.Close()
	}
	return err
}
