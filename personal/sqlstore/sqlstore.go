// Package sqlstore keeps personal accounts, encrypted, in tables beside a journal.
package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/personal"
)

// A Store is a [personal.Store].
type Store struct{ journal *journal.Store }

//go:embed migrations/*.sql
var migrations embed.FS

// Open brings the tables up to date.
func Open(ctx context.Context, store *journal.Store) (*Store, error) {
	files, _ := fs.Sub(migrations, "migrations")
	return &Store{store}, store.Migrate(ctx, "connections", files)
}

const inSlot = ` WHERE owner = $1 AND name = $2 AND kind = $3`

// Get implements [personal.Store].
func (s *Store) Get(ctx context.Context, slot personal.Slot) (string, error) {
	return one[string](ctx, s, `SELECT sealed FROM werk_connections`+inSlot, slot.User, slot.System, string(slot.Kind))
}

// Put implements [personal.Store].
func (s *Store) Put(ctx context.Context, slot personal.Slot, sealed string) error {
	const upsert = `INSERT INTO werk_connections (owner, name, kind, sealed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (owner, name, kind) DO UPDATE SET sealed = excluded.sealed`
	return s.journal.Exec(ctx, upsert, slot.User, slot.System, string(slot.Kind), sealed)
}

// Swap implements [personal.Store].
func (s *Store) Swap(ctx context.Context, slot personal.Slot, old, sealed string) (bool, error) {
	statement, args := `DELETE FROM werk_connections`, []any{slot.User, slot.System, string(slot.Kind), old}
	if sealed != "" {
		statement, args = `UPDATE werk_connections SET sealed = $5`, append(args, sealed)
	}
	result, err := s.journal.DB().ExecContext(ctx, statement+inSlot+` AND sealed = $4`, args...)
	if err != nil {
		return false, fmt.Errorf("%w: %w", werk.ErrUnavailable, err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// Count implements [personal.Store].
func (s *Store) Count(ctx context.Context, system string) (int, error) {
	const count = `SELECT count(*) FROM werk_connections WHERE name = $1 AND kind = $2`
	return one[int](ctx, s, count, system, string(personal.KindAccount))
}

// Fingerprint implements [personal.Store].
func (s *Store) Fingerprint(ctx context.Context) (string, error) {
	return one[string](ctx, s, `SELECT fingerprint FROM werk_connection_key`)
}

// RecordFingerprint implements [personal.Store].
func (s *Store) RecordFingerprint(ctx context.Context, fingerprint string) error {
	const insert = `INSERT INTO werk_connection_key (id, fingerprint) VALUES (1, $1) ON CONFLICT DO NOTHING`
	return s.journal.Exec(ctx, insert, fingerprint)
}

// Claim implements [personal.Store].
func (s *Store) Claim(ctx context.Context, claim werk.Claim) error {
	return s.journal.Claim(ctx, claim)
}

// Release implements [personal.Store].
func (s *Store) Release(ctx context.Context, claim werk.Claim) error {
	return s.journal.Release(ctx, claim)
}

// Disconnect deletes all that a user has for one system.
func (s *Store) Disconnect(ctx context.Context, user, system string) error {
	return s.journal.Exec(ctx, `DELETE FROM werk_connections WHERE owner = $1 AND name = $2`, user, system)
}

// Erase deletes all of a user's accounts.
func (s *Store) Erase(ctx context.Context, user string) error {
	return s.journal.Exec(ctx, `DELETE FROM werk_connections WHERE owner = $1`, user)
}

// Reset deletes everybody's accounts, after which any key is accepted.
func (s *Store) Reset(ctx context.Context) error {
	if err := s.journal.Exec(ctx, `DELETE FROM werk_connections`); err != nil {
		return err
	}
	return s.journal.Exec(ctx, `DELETE FROM werk_connection_key`)
}

// one returns the value that a query selects, or the zero value if it finds no row.
func one[T any](ctx context.Context, s *Store, query string, args ...any) (value T, _ error) {
	err := s.journal.DB().QueryRowContext(ctx, query, args...).Scan(&value)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return value, fmt.Errorf("%w: %w", werk.ErrUnavailable, err)
	}
	return value, nil
}
