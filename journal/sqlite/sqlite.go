// Package sqlite keeps a journal in a SQLite file, which the processes of one
// machine may share.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/internal/backend"
)

const busyTimeout = 30 * time.Second

// Open opens or creates the journal at path. A new file is for its owner alone.
func Open(ctx context.Context, path string) (*journal.Store, error) {
	db, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("journal %s: %w", path, err)
	}
	store, err := journal.New(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("journal %s: %w", path, err)
	}
	return store, nil
}

func open(ctx context.Context, path string) (*database, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// Only a new file is opened here: closing an existing one would drop this process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), "synchronous(FULL)",
		"secure_delete(ON)", "temp_store(MEMORY)",
	}}
	pool, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(9)
	pool.SetMaxIdleConns(9)
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	db := &database{pool: pool, writer: newWriter(conn), reads: map[string]*sql.Stmt{}}
	err = useWAL(ctx, conn)
	if err == nil {
		err = conn.QueryRowContext(ctx,
			`SELECT file || '-wal' FROM pragma_database_list WHERE name = 'main'`).Scan(&db.late.log)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// useWAL switches the journal mode, for which SQLite does not wait by itself.
func useWAL(ctx context.Context, conn *sql.Conn) error {
	for giveUp := time.Now().Add(busyTimeout); ; time.Sleep(10 * time.Millisecond) {
		_, err := conn.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		failure, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failure.Code()&0xff != sqlite3.SQLITE_BUSY || time.Now().After(giveUp) {
			return err
		}
	}
}

// readsPrepared bounds the queries that stay prepared; filters make many rare ones.
const readsPrepared = 200

type database struct {
	*writer
	pool    *sql.DB
	readsMu sync.Mutex
	reads   map[string]*sql.Stmt
}

func dialect(query string) string {
	return strings.ReplaceAll(query, backend.Now, "CAST(unixepoch('subsec') * 1000 AS INTEGER)")
}

func (d *database) DB() *sql.DB { return d.pool }

func (d *database) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // reads are short, and watching a context costs two goroutines each
	d.readsMu.Lock()
	prepared := d.reads[query]
	if prepared == nil && len(d.reads) < readsPrepared {
		prepared, _ = d.pool.PrepareContext(ctx, dialect(query))
		if prepared != nil {
			d.reads[query] = prepared
		}
	}
	d.readsMu.Unlock()
	if prepared == nil {
		return d.pool.QueryContext(ctx, dialect(query), args...)
	}
	return prepared.QueryContext(ctx, args...)
}

func (d *database) Goose() (goose.Dialect, []goose.ProviderOption, error) {
	return goose.DialectSQLite3, nil, nil
}

// Scrub empties the write-ahead log. secure_delete has zeroed the rest.
func (d *database) Scrub(ctx context.Context) error {
	var blocked, pages, moved int
	err := d.pool.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &pages, &moved)
	if err != nil {
		return err
	}
	if blocked != 0 {
		return errors.New("the rows are deleted, " +
			"but another process keeps copies in the write-ahead log until it closes the database")
	}
	return nil
}

func (d *database) Close() error { return errors.Join(d.close(), d.pool.Close()) }
