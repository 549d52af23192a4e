package journal

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/threadtext"
)

// MaxTitleLength is how many characters a thread's title may have.
const MaxTitleLength = 200

// A Found is a thread that a search has found, with the words around the match.
type Found struct {
	werk.Thread
	Snippet       string         `json:"snippet,omitempty" doc:"Where a search has found it"`
	SnippetValues []SnippetValue `json:"snippet_values,omitempty"`
}

// A SnippetValue is an amount or a date in a snippet, which a page shows as its card does.
type SnippetValue = threadtext.SnippetValue

// Search is Threads with snippets. To look for words, it first indexes what the
// selected owner's threads have gained, so it finds all that is stored.
func (s *Store) Search(ctx context.Context, f ThreadFilter) ([]Found, error) {
	if strings.TrimSpace(f.Search) == "" {
		threads, err := s.Threads(ctx, f)
		found := make([]Found, len(threads))
		for i, thread := range threads {
			found[i].Thread = thread
		}
		return found, err
	}
	wanted := threadtext.Query(f.Search)
	if len(wanted) == 0 {
		return nil, nil
	}
	if err := s.IndexThreads(ctx, f.Owner); err != nil {
		return nil, err
	}
	before, err := s.placeOf(ctx, f.Before)
	if err != nil {
		return nil, err
	}
	var found []Found
	limit := cmp.Or(max(f.Limit, 0), math.MaxInt32)
	keys := append(labels(f.ID, f.Owner, f.Agent), threadtext.KeysOf(wanted)...)
	// A thread can have all keys and still lack the words. After a round with such
	// a thread, the next round asks for more candidates.
	for asked := limit; ; asked = min(4*asked, max(limit, mostCandidates)) {
		candidates, err := s.candidates(ctx, keys, f.Owner, before, asked)
		if err != nil {
			return nil, err
		}
		for _, c := range candidates {
			before = c.place
			if len(found) < limit && threadtext.Has(c.Title+"\n"+c.text, wanted) {
				snippet, values := threadtext.Snippet(c.text, wanted)
				found = append(found, Found{c.Thread, snippet, values})
			}
		}
		if len(found) == limit || len(candidates) < asked {
			return found, nil
		}
	}
}

// mostCandidates bounds how many threads' texts a search with a limit holds at once.
const mostCandidates = 200

// A candidate is a thread that has all keys of a search.
type candidate struct {
	werk.Thread
	place int64
	text  string
}

func (s *Store) candidates(
	ctx context.Context, keys []string, owner string, before int64, limit int,
) ([]candidate, error) {
	matching, expression := s.backend.Matching(keys)
	// The labels are hashes, so the owner is compared again.
	query := `SELECT ` + threadColumns + `, s.place, s.text FROM (` + matching + `) AS m
		JOIN werk_search AS s ON s.place = m.place JOIN werk_threads ON id = s.thread
		WHERE $4 IN (owner, '') ORDER BY s.place DESC`
	scan := func(rows *sql.Rows, c *candidate) error { return scanThread(rows, &c.Thread, &c.place, &c.text) }
	return collect(ctx, s, scan, query, expression, before, int64(limit), owner)
}

// placeOf returns where a thread stands in the index. All stand before "", and none before an unknown one.
func (s *Store) placeOf(ctx context.Context, thread string) (int64, error) {
	if thread == "" {
		return math.MaxInt64, nil
	}
	var q query
	q.match(thread, `thread = ?`)
	places, err := collect(ctx, s, func(rows *sql.Rows, place *int64) error { return rows.Scan(place) },
		q.sql(`SELECT place FROM werk_search`, ``, 0), q.args...)
	if len(places) == 0 {
		return 0, err
	}
	return places[0], err
}

// labels are the keys by which the index itself filters.
func labels(thread, owner, agent string) (keys []string) {
	for i, value := range []string{thread, owner, agent} {
		if value != "" {
			keys = append(keys, threadtext.Label(fmt.Sprint(i, value)))
		}
	}
	return keys
}

// Rename gives a thread another title.
func (s *Store) Rename(ctx context.Context, thread, title string) error {
	title = strings.Join(strings.Fields(title), " ")
	if title == "" || utf8.RuneCountInString(title) > MaxTitleLength {
		return fmt.Errorf("%w title: it must have from 1 to %d characters", werk.ErrInvalid, MaxTitleLength)
	}
	return s.write(ctx, guard(fmt.Errorf("thread %s: %w", thread, werk.ErrNotFound),
		`UPDATE werk_threads SET title = $2, indexed = 0, changing = 1 WHERE id = $1`, thread, blob(title)))
}
