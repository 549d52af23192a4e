package journal

import (
	"context"
	"database/sql"
	"errors"

	"github.com/pressly/goose/v3"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/threadtext"
)

// The loop does nothing for the index but mark a thread as changing when a run starts.
// The index has a row for each thread, with the text that its chat shows. The row's
// place is the time of the thread's last use, so the newest matches come first unsorted.

const (
	threadsPerWrite = 100
	bytesPerWrite   = 1 << 20
	eventsPerRead   = 256
)

// searchMigration makes the index. It sets applied, since the stored threads must then be indexed.
func searchMigration(s *Store, applied *bool) *goose.Migration {
	return goose.NewGoMigration(8, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		*applied = true
		_, err := tx.ExecContext(ctx, s.searchSchema())
		return err
	}}, nil)
}

func (s *Store) searchSchema() string {
	return `ALTER TABLE werk_runs DROP COLUMN words;
		ALTER TABLE werk_threads ADD COLUMN indexed BIGINT NOT NULL DEFAULT 0;
		ALTER TABLE werk_threads ADD COLUMN changing BIGINT NOT NULL DEFAULT 1;
		CREATE INDEX werk_threads_changing ON werk_threads (owner, id) WHERE changing = 1;` + s.backend.SearchTables()
}

// A staleThread has events after the last one that is indexed, or has come to rest since.
type staleThread struct {
	werk.Thread
	indexed int64
	text    string // of the indexed events
}

// IndexThreads brings the search index up to date for an owner's threads, or for all if that is empty.
// A search does so itself; calling this now and then keeps the next one quick.
func (s *Store) IndexThreads(ctx context.Context, owner string) error {
	var last werk.Thread
	for {
		stale, err := s.staleThreads(ctx, owner, last)
		if err != nil || len(stale) == 0 {
			return err
		}
		done, err := s.indexSome(ctx, stale)
		if errors.Is(err, errStale) { // Another process has indexed, renamed or erased one of them.
			continue
		}
		if err != nil {
			return err
		}
		last = stale[done-1].Thread
	}
}

func (s *Store) staleThreads(ctx context.Context, owner string, after werk.Thread) ([]staleThread, error) {
	var q query
	q.and(true, `changing = 1 AND (indexed < seq OR run = '')`)
	q.match(owner, `owner = ?`)
	q.and(true, `(owner, id) > (`+q.arg(after.Owner)+`, `+q.arg(after.ID)+`)`)
	const text = `(SELECT text FROM werk_search WHERE thread = werk_threads.id AND indexed > 0)`
	selection := `SELECT ` + threadColumns + `, indexed, ` + text + ` FROM werk_threads`
	return collect(ctx, s, func(rows *sql.Rows, t *staleThread) error {
		var text sql.NullString
		err := scanThread(rows, &t.Thread, &t.indexed, &text)
		t.text = text.String
		return err
	}, q.sql(selection, `ORDER BY owner, id`, threadsPerWrite), q.args...)
}

// indexSome indexes the first threads in one short transaction, and returns how many.
func (s *Store) indexSome(ctx context.Context, stale []staleThread) (done int, _ error) {
	var statements []statement
	for size := 0; done < len(stale) && size < bytesPerWrite; done++ {
		t := &stale[done]
		text := t.text
		for after := t.indexed; after < t.Seq; after += eventsPerRead {
			events, err := s.EventsUpTo(ctx, t.ID, after, min(after+eventsPerRead, t.Seq))
			if err != nil {
				return 0, err
			}
			text = threadtext.Append(text, events)
		}
		statements = append(statements, indexing(t, text)...)
		size += len(text)
	}
	statements[0].Repeatable = true
	return done, s.write(ctx, statements...)
}

// indexing replaces a thread's row of the index. Threads of the same moment take the places after it.
func indexing(t *staleThread, text string) []statement {
	words := threadtext.Keys(labels(t.ID, t.Owner, t.Agent), t.Title+"\n"+text)
	const place = `coalesce((SELECT max(place) + 1 FROM werk_search WHERE place BETWEEN $1 AND $1 + 9999), $1)`
	return []statement{
		guard(errStale, `UPDATE werk_threads SET indexed = $2,
			changing = CASE WHEN run = '' AND seq = $2 THEN 0 ELSE 1 END
			WHERE id = $1 AND indexed = $3 AND title = $4`, t.ID, t.Seq, t.indexed, blob(t.Title)),
		exec(`DELETE FROM werk_search WHERE thread = $1`, t.ID),
		exec(`INSERT INTO werk_search (place, thread, words, text) VALUES (`+place+`, $2, $3, $4)`,
			t.Updated.UnixNano(), t.ID, words, blob(text)),
	}
}
