package journal

import (
	"context"
	"errors"
)

// AddOrigins runs that one migration again.
func AddOrigins(ctx context.Context, s *Store) error {
	tx, err := s.DB().BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	return errors.Join(addOrigins(ctx, tx), tx.Commit())
}
