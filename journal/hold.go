package journal

import (
	"context"
	"database/sql"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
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
		if err := s.warnApprovers(ctx, event.Run); err != nil {
			return held, err
		}
		held = append(held, event.Run)
	}
	return held, nil
}

// warnApprovers marks a run's open approvals, which may have been given and carried out since the backup.
func (s *Store) warnApprovers(ctx context.Context, root string) error {
	open, err := s.Requests(ctx, werk.RequestFilter{Root: root, Open: true})
	if err != nil {
		return err
	}
	for _, request := range open {
		request.MarkRestored()
		body, err := rawjson.Marshal(request)
		if err == nil {
			err = s.write(ctx, exec(`UPDATE werk_requests SET body = $2 WHERE id = $1`, request.ID, body))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
