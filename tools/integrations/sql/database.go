package sql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/werk/werk/tools/integrations"
)

const (
	maxConnections = 10
	maxIdleTime    = 5 * time.Minute
)

// A database keeps reads and writes on separate connections, opened on first use.
type database struct {
	*dialect
	dsn, dir      string
	zone          *time.Location // nil if the DSN names a zone of its own
	reads, writes *sql.DB
	// floods counts the answers that were broken off for their size, where a driver does not say so.
	floods atomic.Int64
}

func openDatabase(dsn string, env integrations.Env) (*database, error) {
	d, err := dialectOf(dsn)
	if err != nil {
		return nil, err
	}
	if env.Login != nil {
		return nil, errors.New("a database takes its account from the dsn, and cannot use another for each call")
	}
	db := &database{dialect: d, dsn: dsn, dir: env.Dir, zone: cmp.Or(env.Location, time.UTC)}
	_, options, _ := strings.Cut(strings.ToLower(dsn), "?")
	if d.zoneOption != "" && strings.Contains(options, d.zoneOption) {
		db.zone = nil
	}
	db.reads, err = db.openPool(true)
	if err != nil {
		return nil, err
	}
	db.writes, err = db.openPool(false)
	if err != nil {
		return nil, errors.Join(err, db.reads.Close())
	}
	return db, nil
}

func (db *database) openPool(readOnly bool) (*sql.DB, error) {
	connector, err := db.connector(db, readOnly)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)
	pool.SetConnMaxIdleTime(maxIdleTime)
	return pool, nil
}

func (db *database) close() error { return errors.Join(db.reads.Close(), db.writes.Close()) }

func (db *database) localize(text string) string {
	if db.inZone == nil {
		return text
	}
	return db.inZone(text, db.zone)
}

// A session is a connection that one call holds.
type session struct {
	*database
	conn *sql.Conn
	// offset is the session's zone, where that is only the offset that the project's has now.
	offset *time.Location
}

// withSession lends use a connection of a pool that is ready for the statements.
func (db *database) withSession(
	ctx context.Context, pool *sql.DB, statements []statement, use func(*session) error,
) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return db.explain(err)
	}
	defer conn.Close()
	s := &session{database: db, conn: conn}
	if db.enterZone != nil && db.zone != nil {
		s.offset, err = db.enterZone(ctx, conn, db.zone, statements)
		if err != nil {
			return err
		}
	}
	floods := db.floods.Load()
	err = use(s)
	if errors.Is(err, mysql.ErrInvalidConn) && db.floods.Load() > floods {
		return errTooLarge
	}
	return db.explain(err)
}

// readOnly calls use in a transaction that the database holds to reading.
func (s *session) readOnly(ctx context.Context, use func(*sql.Tx) error) error {
	tx, err := s.conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	return use(tx)
}

// collect runs a query, or a write with RETURNING, and adds its rows to a set.
func (s *session) collect(ctx context.Context, tx *sql.Tx, q query, returning bool, into *rowSet) error {
	if s.exact != nil {
		text, err := s.exact(s.conn, q.text, returning)
		if err != nil {
			return err
		}
		q.text = text
	}
	rows, err := tx.QueryContext(ctx, q.text, q.args...)
	if err != nil {
		return err
	}
	return into.read(rows, clock{zone: cmp.Or(s.zone, time.UTC), offset: s.offset})
}

// read runs a statement that only reads.
func (db *database) read(ctx context.Context, st statement, values map[string]json.RawMessage, into *rowSet) error {
	q, err := db.bind(st, values)
	if err != nil {
		return err
	}
	return db.withSession(ctx, db.reads, []statement{st}, func(s *session) error {
		return s.readOnly(ctx, func(tx *sql.Tx) error { return s.collect(ctx, tx, q, false, into) })
	})
}

// parse has the database check a statement without running it. A read has no limits.
func (db *database) parse(
	ctx context.Context, st statement, samples map[string]json.RawMessage, limits *rowLimits,
) error {
	q, err := db.bind(st, samples)
	if err != nil {
		return err
	}
	return db.withSession(ctx, db.writes, []statement{st}, func(s *session) error {
		// In a transaction, a pooler gives the statement's making and its closing the same server.
		tx, err := s.conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: limits == nil})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		prepared, err := tx.PrepareContext(ctx, q.text)
		if err != nil {
			return err
		}
		if err := prepared.Close(); err != nil || limits == nil {
			return err
		}
		return s.checkTargets(ctx, *limits, st)
	})
}
