package journal

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
)

// A PurgeFilter says what to erase. Set exactly one field.
type PurgeFilter struct {
	Thread string
	Owner  string // all of their threads and uploads; their spend stays, without their name
	// IdleSince selects threads and unattached uploads that were last used
	// before it, but no thread with an unfinished run or an open request.
	IdleSince time.Time
}

// Purge erases threads with their events, runs, requests, files and search index, and returns
// the IDs of those that it erased. Once keys stay, as hashes, so a purge lets no
// write run again. A thread with an unfinished run gives [werk.ErrBusy].
func (s *Store) Purge(ctx context.Context, f PurgeFilter) (erased []string, err error) {
	var q query
	var rest []statement
	switch {
	case f.Thread != "":
		q.match(f.Thread, `id = ?`)
	case f.Owner != "":
		q.match(f.Owner, `owner = ?`)
		rest = append(rest, exec(`DELETE FROM werk_files WHERE thread = '' AND owner = $1`, f.Owner),
			exec(`UPDATE werk_spend SET owner = $2 WHERE owner = $1`, f.Owner, "erased-"+rand.Text()[:8]))
	case !f.IdleSince.IsZero():
		q.and(true, `updated < ? AND run = '' AND NOT EXISTS (SELECT 1 FROM werk_requests WHERE thread = werk_threads.id AND decision IS NULL)`, f.IdleSince.UnixNano())
		rest = append(rest, exec(`DELETE FROM werk_files WHERE thread = '' AND created < $1`, f.IdleSince.UnixNano()))
	default:
		return nil, fmt.Errorf("%w purge: name a thread, an owner or a time", werk.ErrInvalid)
	}
	threads, err := collect(ctx, s, func(rows *sql.Rows, t *werk.Thread) error { return rows.Scan(&t.ID, &t.Seq) },
		q.sql(`SELECT id, seq FROM werk_threads`, ``, 0), q.args...)
	if err == nil && f.Thread != "" {
		_, err = first(threads, nil, "thread", f.Thread)
	}
	if err != nil {
		return nil, err
	}

	var failures []error
	for _, t := range threads {
		statements := []statement{guard(werk.ErrBusy, `DELETE FROM werk_threads WHERE id = $1 AND run = '' AND seq = $2`, t.ID, t.Seq)}
		for _, table := range []string{"werk_events", "werk_runs", "werk_requests", "werk_files", "werk_search"} {
			statements = append(statements, exec(`DELETE FROM `+table+` WHERE thread = $1`, t.ID))
		}
		if err := s.write(ctx, statements...); err == nil {
			erased = append(erased, t.ID)
		} else if f.IdleSince.IsZero() || !errors.Is(err, werk.ErrBusy) {
			failures = append(failures, fmt.Errorf("thread %s: %w", t.ID, err))
		}
	}
	rest = append(rest, exec(`DELETE FROM werk_claims WHERE lasts > 0 AND since + lasts <= `+now))
	failures = append(failures, s.write(ctx, rest...))
	if len(erased) > 0 || f.Owner != "" {
		failures = append(failures, s.backend.Scrub(ctx))
	}
	return erased, errors.Join(failures...)
}
