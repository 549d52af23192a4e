package records

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
)

// query returns a value for each row. targets names where the columns go.
func query[T any](ctx context.Context, r Records, targets func(*T) []any, text string, args ...any) ([]T, error) {
	rows, err := r.Store.DB().QueryContext(ctx, text, args...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", werk.ErrUnavailable, err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(targets(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// queryRow leaves the targets as they are if there is no row.
func (r Records) queryRow(ctx context.Context, targets []any, text string, args ...any) error {
	err := r.Store.DB().QueryRowContext(ctx, text, args...).Scan(targets...)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%w: %w", werk.ErrUnavailable, err)
	}
	return nil
}

// intoTime reads a column of Unix nanoseconds.
type intoTime struct{ target *time.Time }

func (i intoTime) Scan(value any) error {
	if nanos, _ := value.(int64); nanos != 0 {
		*i.target = time.Unix(0, nanos).UTC()
	}
	return nil
}

// intoText reads a column of bytes, which may be NULL.
type intoText struct{ target *string }

func (i intoText) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	*i.target = text.String
	return err
}

// intoJSON reads a column of JSON.
type intoJSON struct{ target any }

func (i intoJSON) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text.String), i.target)
}

// hashedID is the same for the same parts, and gives nothing of them away.
func hashedID(prefix string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return prefix + hex.EncodeToString(sum[:16])
}
