package journal

import (
	"context"
	"database/sql"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

// Hold marks every unfinished run as restored from a backup, and returns their
// IDs. Such a run may have gone further since the backup was made. It stays
// where it is until a person decides, resumes or cancels it, and then asks
// before each write, also one that was waived or already approved.
//
// The log stays as the backup has it. The mark is on the thread's row, and becomes
// an event when the run is next advanced.
func (s *Store) Hold(ctx context.Context) ([]string, error) {
	scan := func(rows *sql.Rows, run *string) error { return rows.Scan(run) }
	held, err := collect(ctx, s, scan, `SELECT run FROM werk_threads WHERE run <> '' ORDER BY created`)
	if err != nil {
		return nil, err
	}
	err = s.write(ctx,
		exec(`UPDATE werk_threads SET restored = seq, due = NULL WHERE run <> ''`),
		exec(`UPDATE werk_runs SET status = 'waiting' WHERE id IN (SELECT run FROM werk_threads WHERE run <> '')`),
	)
	if err != nil {
		return nil, err
	}
	for _, run := range held {
		if err := s.warnApprovers(ctx, run); err != nil {
			return nil, err
		}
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
