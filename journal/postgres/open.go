package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/werk/werk/internal/pgconfig"
	"github.com/werk/werk/journal"
)

// Open connects to the database at url with a pool of its own, of 16
// connections unless url sets pool_max_conns.
func Open(ctx context.Context, url string) (*journal.Store, error) {
	pool, err := newPool(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("journal: %w", err)
	}
	if err := checkSessions(ctx, pool); err != nil {
		pool.Close()
		return nil, fmt.Errorf("journal: %w", pgconfig.Explain(err))
	}
	return open(ctx, &database{pool: pool, ownsPool: true})
}

// New keeps the journal in a program's own pool, which closing the store leaves open.
func New(ctx context.Context, pool *pgxpool.Pool) (*journal.Store, error) {
	return open(ctx, &database{pool: pool})
}

func open(ctx context.Context, d *database) (*journal.Store, error) {
	d.db = stdlib.OpenDBFromPool(d.pool)
	err := d.pool.QueryRow(ctx, `SELECT current_setting('synchronous_commit') = 'off'`).Scan(&d.commitsLate)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("journal: %w", err), d.Close())
	}
	return journal.New(ctx, d)
}

func newPool(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(pgconfig.Secure(url))
	if err != nil {
		return nil, errors.New("the database URL is not valid; write it like postgres://user:password@host:5432/name")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 16
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// checkSessions refuses a pooler that gives two connections one session. Behind it,
// prepared statements, LISTEN and the lock of a migration fail later, and obscurely.
func checkSessions(ctx context.Context, pool *pgxpool.Pool) error {
	session := func(conn *pgx.Conn) (id uint32, err error) {
		err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&id)
		return id, err
	}
	return pool.AcquireFunc(ctx, func(first *pgxpool.Conn) error {
		id, err := session(first.Conn())
		if err != nil || id == first.Conn().PgConn().PID() { // nothing is in between
			return err
		}
		second, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
		if err != nil {
			return err
		}
		defer second.Close(ctx)
		if other, err := session(second); err != nil || other != id {
			return err
		}
		return errors.New("the database URL leads to a pooler in transaction mode; " +
			"use the database's direct address, or a pooler in session mode")
	})
}
