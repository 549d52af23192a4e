// Package journal keeps a [werk.Journal] in a SQL database. Open one with
// package sqlite or postgres. Its tables begin with werk_, so they can live
// beside a program's own.
package journal

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/internal/backend"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewer means that a later version of werk has migrated the database.
var ErrNewer = errors.New("the database was written by a newer version of werk; upgrade werk to open it")

// A Store is a journal in a SQL database.
type Store struct{ backend backend.Backend }

var _ werk.Journal = (*Store)(nil)

// New is for the packages sqlite and postgres. It closes the backend if it fails.
func New(ctx context.Context, b backend.Backend) (*Store, error) {
	store := &Store{b}
	files, _ := fs.Sub(migrations, "migrations")
	var indexIsNew bool
	err := store.Migrate(ctx, "journal", files,
		originsMigration(), decisionsMigration(), searchMigration(store, &indexIsNew))
	if err == nil && indexIsNew {
		err = store.IndexThreads(ctx, "")
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return store, nil
}

// Close releases the database.
func (s *Store) Close() error { return s.backend.Close() }

// DB returns the database, for tables that live beside the journal's.
func (s *Store) DB() *sql.DB { return s.backend.DB() }

// Backend is for the packages sqlite and postgres.
func (s *Store) Backend() backend.Backend { return s.backend }

// Migrate applies the goose migrations in files and in code, and tracks them under
// name. A database that is ahead of them is left untouched, with ErrNewer.
func (s *Store) Migrate(ctx context.Context, name string, files fs.FS, code ...*goose.Migration) error {
	dialect, options, err := s.backend.Goose()
	if err != nil {
		return err
	}
	options = append(options, goose.WithTableName("werk_"+name+"_version"),
		goose.WithDisableGlobalRegistry(true), goose.WithGoMigrations(code...))
	provider, err := goose.NewProvider(dialect, s.DB(), files, options...)
	if err != nil {
		return err
	}
	// Two processes may find the same migration pending. The loser's transaction fails, and it looks again.
	for attempt := 0; ; attempt++ {
		var have, want int64
		have, want, err = provider.GetVersions(ctx)
		if err == nil && have > want {
			return fmt.Errorf("%w (%s version %d; this one knows %d)", ErrNewer, name, have, want)
		} else if err == nil && have < want {
			_, err = provider.Up(ctx)
		}
		if err == nil {
			return nil
		}
		if attempt == 3 || ctx.Err() != nil {
			return fmt.Errorf("migrating the %s tables: %w", name, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// write marks any failure but a guard's own as that of the database.
func (s *Store) write(ctx context.Context, statements ...statement) error {
	err := s.backend.Write(ctx, statements...)
	if slices.ContainsFunc(statements, func(st statement) bool { return errors.Is(err, st.Else) }) {
		return err
	}
	return unavailable(ctx, err)
}

func unavailable(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w: %w", werk.ErrUnavailable, err)
}

type statement = backend.Statement

const now = backend.Now

func exec(query string, args ...any) statement { return statement{SQL: query, Args: args} }

// guard is a statement that must touch a row.
func guard(otherwise error, query string, args ...any) statement {
	return statement{SQL: query, Args: args, Else: otherwise}
}

// collect runs a query and scans each row.
func collect[T any](
	ctx context.Context, s *Store, scan func(*sql.Rows, *T) error, query string, args ...any,
) ([]T, error) {
	rows, err := s.backend.Query(ctx, query, args...)
	if err != nil {
		return nil, unavailable(ctx, err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		all = append(all, row)
		if err := scan(rows, &all[len(all)-1]); err != nil {
			return nil, err
		}
	}
	return all, unavailable(ctx, rows.Err())
}

func first[T any](all []T, err error, kind, id string) (row T, _ error) {
	if err != nil {
		return row, err
	}
	if len(all) == 0 {
		return row, fmt.Errorf("%s %s: %w", kind, id, werk.ErrNotFound)
	}
	return all[0], nil
}

func fromNanos(nanos int64) time.Time {
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
