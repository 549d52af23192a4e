package journal

import (
	"context"
	"database/sql"
	"time"

	"github.com/werk/werk"
)

// Hold marks every unfinished run as restored from a backup, and returns their
// IDs. Such a run may have gone further since the backup was made. It stays
// where it is until a person decides, resumes or cancels it, and then asks
// before each write, also one that was waived or already approved.
func (s *Store) Hold(ctx context.Context) ([]string, error) {
	scan := func(rows *sql.Rows, e *werk.Event) error { return rows.Scan(&e.Thread, &e.Run, &e.Owner) }
	events, err := collect(ctx, s, scan, `SELECT id, run, owner FROM werk_threads WHERE run <> '' ORDER BY created`)
	if err != nil {
		return nil, err
	}
	var held []string
	for _, event := range events {
		event.Type, event.Time = werk.EventRestored, time.Now().UTC()
		if err := s.Append(ctx, werk.Lease{}, []werk.Event{event}); err != nil {
			return held, err
		}
		held = append(held, event.Run)
	}
	return held, nil
}
