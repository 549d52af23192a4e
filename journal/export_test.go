package journal

import (
	"context"
	"errors"
)

// AddSearch runs that one migration again.
func AddSearch(ctx context.Context, s *Store) error {
	_, err := s.DB().ExecContext(ctx, s.searchSchema())
	return err
}

// AddOrigins runs that one migration again.
func AddOrigins(ctx context.Context, s *Store) error {
	tx, err := s.DB().BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	return errors.Join(addOrigins(ctx, tx), tx.Commit())
}
