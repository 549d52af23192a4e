package journal

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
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
// write run again; so do its writes in its forks. A thread with an unfinished run gives [werk.ErrBusy].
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
	gained := map[string]int64{} // events that this purge has added, by thread
	for _, t := range threads {
		if err := s.erase(ctx, t.ID, t.Seq+gained[t.ID], gained); err == nil {
			erased = append(erased, t.ID)
		} else if f.IdleSince.IsZero() || !errors.Is(err, werk.ErrBusy) {
			failures = append(failures, fmt.Errorf("thread %s: %w", t.ID, err))
		}
	}
	rest = append(rest, exec(`DELETE FROM werk_claims WHERE lasts > 0 AND since + lasts <= `+now))
	failures = append(failures, s.write(ctx, rest...))
	if len(erased) > 0 || f.Owner != "" {
		failures = append(failures, s.Scrub(ctx))
	}
	return erased, errors.Join(failures...)
}

// Scrub clears the database's files of what has been deleted, as far as it can. [Store.Purge] ends with it.
func (s *Store) Scrub(ctx context.Context) error { return s.backend.Scrub(ctx) }

// erase deletes a thread that still ends with seq, and what its relatives quote of it.
func (s *Store) erase(ctx context.Context, thread string, seq int64, gained map[string]int64) error {
	events, err := s.Events(ctx, thread, 0)
	if err != nil {
		return err
	}
	erasure := werk.ErasureOf(events)
	for {
		statements := []statement{
			guard(werk.ErrBusy, `DELETE FROM werk_threads WHERE id = $1 AND run = '' AND seq = $2`, thread, seq),
		}
		for _, table := range []string{"werk_events", "werk_runs", "werk_requests", "werk_files", "werk_search"} {
			statements = append(statements, exec(`DELETE FROM `+table+` WHERE thread = $1`, thread))
		}
		for _, relative := range erasure.Relatives {
			changes, err := s.redacting(ctx, erasure, relative)
			if err != nil {
				return err
			}
			statements = append(statements, changes...)
		}
		err := s.write(ctx, statements...)
		if errors.Is(err, errStale) { // A relative has gone on since it was read.
			continue
		}
		if err != nil {
			return err
		}
		for _, relative := range erasure.Relatives {
			gained[relative]++
		}
		return nil
	}
}

// redacting returns the statements that apply an erasure to a relative, unless that is gone too.
func (s *Store) redacting(ctx context.Context, erasure werk.Erasure, relative string) ([]statement, error) {
	events, err := s.Events(ctx, relative, 0)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	replaced, redacted := erasure.For(events)
	statements := []statement{
		guard(errStale, `UPDATE werk_threads SET seq = seq + 1 WHERE id = $1 AND seq = $2`, relative, redacted.Seq-1),
	}
	for _, e := range append(replaced, redacted) {
		body, err := rawjson.Marshal(&e)
		if err != nil {
			return nil, err
		}
		statements = append(statements, exec(`INSERT INTO werk_events (thread, seq, body) VALUES ($1, $2, $3)
			ON CONFLICT (thread, seq) DO UPDATE SET body = excluded.body`, relative, e.Seq, body))
	}
	return statements, nil
}
