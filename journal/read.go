package journal

import (
	"context"
	"database/sql"
	"math"
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json" // reads a long thread in a third of the time

	"github.com/werk/werk"
)

// A query is built from the filters that are set, so that each finds its index.
type query struct {
	conditions []string
	args       []any
}

// arg returns the placeholder for a value. No stored ID has a NUL or broken
// UTF-8, which PostgreSQL would refuse with an error and not an empty result.
func (q *query) arg(value any) string {
	if text, ok := value.(string); ok {
		value = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
	}
	q.args = append(q.args, value)
	return "$" + strconv.Itoa(len(q.args))
}

func (q *query) and(applies bool, condition string, args ...any) {
	if !applies {
		return
	}
	for _, value := range args {
		condition = strings.ReplaceAll(condition, "?", q.arg(value))
	}
	q.conditions = append(q.conditions, condition)
}

func (q *query) match(value, condition string) { q.and(value != "", condition, value) }

func (q *query) oneOf(column string, values []string) {
	places := make([]string, len(values))
	for i, value := range values {
		places[i] = q.arg(value)
	}
	q.and(len(values) > 0, column+` IN (`+strings.Join(places, ", ")+`)`)
}

func (q *query) sql(selection, order string, limit int) string {
	if len(q.conditions) > 0 {
		selection += " WHERE " + strings.Join(q.conditions, " AND ")
	}
	selection += " " + order
	if limit > 0 {
		selection += " LIMIT " + q.arg(limit)
	}
	return selection
}

// Events implements [werk.Journal].
func (s *Store) Events(ctx context.Context, thread string, after int64) ([]werk.Event, error) {
	return s.EventsUpTo(ctx, thread, after, math.MaxInt64)
}

// EventsUpTo is Events, but ends with the one numbered last.
func (s *Store) EventsUpTo(ctx context.Context, thread string, after, last int64) ([]werk.Event, error) {
	var body sql.RawBytes
	return collect(ctx, s, func(rows *sql.Rows, e *werk.Event) error {
		var seq int64
		if err := rows.Scan(&seq, &body); err != nil {
			return err
		}
		err := json.Unmarshal(body, e)
		e.Seq = seq
		return err
	}, `SELECT seq, body FROM werk_events WHERE thread = $1 AND seq > $2 AND seq <= $3 ORDER BY seq`,
		thread, after, last)
}

// A ThreadFilter selects threads. A zero field selects all.
type ThreadFilter struct {
	ID, Owner, Agent string
	Search           string // words that its chat must show, in any letter case
	Before           string // the ID of the last thread of the previous page
	Limit            int
}

// Threads returns the most recently used first.
func (s *Store) Threads(ctx context.Context, f ThreadFilter) ([]werk.Thread, error) {
	if strings.TrimSpace(f.Search) != "" {
		found, err := s.Search(ctx, f)
		var threads []werk.Thread
		for _, one := range found {
			threads = append(threads, one.Thread)
		}
		return threads, err
	}
	var q query
	q.match(f.ID, `id = ?`)
	q.match(f.Owner, `owner = ?`)
	q.match(f.Agent, `agent = ?`)
	q.match(f.Before, `(updated, id) < (SELECT updated, id FROM werk_threads WHERE id = ?)`)
	text := q.sql(`SELECT `+threadColumns+` FROM werk_threads`, `ORDER BY updated DESC, id DESC`, f.Limit)
	return collect(ctx, s, func(rows *sql.Rows, t *werk.Thread) error { return scanThread(rows, t) }, text, q.args...)
}

const threadColumns = `id, owner, agent, title, dry_run, run, seq, created, updated, restored > 0`

// scanThread reads the threadColumns, and any that follow them.
func scanThread(rows *sql.Rows, t *werk.Thread, further ...any) error {
	var created, updated int64
	columns := []any{&t.ID, &t.Owner, &t.Agent, &t.Title, &t.DryRun, &t.Run, &t.Seq, &created, &updated, &t.Held}
	err := rows.Scan(append(columns, further...)...)
	t.Created, t.Updated = fromNanos(created), fromNanos(updated)
	return err
}

// Thread implements [werk.Journal].
func (s *Store) Thread(ctx context.Context, id string) (werk.Thread, error) {
	var threads []werk.Thread
	var err error
	if id != "" {
		threads, err = s.Threads(ctx, ThreadFilter{ID: id})
	}
	return first(threads, err, "thread", id)
}

// Spend implements [werk.Journal].
func (s *Store) Spend(ctx context.Context, f werk.SpendFilter) ([]werk.Spend, error) {
	return s.Totals(ctx, TotalsFilter{SpendFilter: f})
}

// A TotalsFilter selects spend. A zero field selects all.
type TotalsFilter struct {
	werk.SpendFilter
	Agent, Owner string
	Daily        bool // one row a day, without agent and owner
}

// Totals is Spend with more filters.
func (s *Store) Totals(ctx context.Context, f TotalsFilter) ([]werk.Spend, error) {
	var q query
	q.match(f.Agent, `agent = ?`)
	q.match(f.Owner, `owner = ?`)
	q.match(f.From, `day >= ?`)
	q.match(f.To, `day <= ?`)
	columns, groups := `day, agent, owner`, `day, agent, owner`
	if f.Daily {
		columns, groups = `day, '', ''`, `day`
	}
	text := q.sql(`SELECT `+columns+`, SUM(input_tokens), SUM(cache_read_tokens), SUM(cache_write_tokens), SUM(output_tokens), SUM(cost_usd) FROM werk_spend`,
		`GROUP BY `+groups+` ORDER BY `+groups, 0)
	return collect(ctx, s, func(rows *sql.Rows, row *werk.Spend) error {
		u := &row.Usage
		return rows.Scan(&row.Day, &row.Agent, &row.Owner, &u.InputTokens,
			&u.CacheReadTokens, &u.CacheWriteTokens, &u.OutputTokens, &u.CostUSD)
	}, text, q.args...)
}

// Load is how much work a journal holds now.
type Load struct {
	Advancing    int // runs under a lease
	Queued       int // runs that are due and that nobody has taken
	OpenRequests int
}

// Load counts the unfinished work.
func (s *Store) Load(ctx context.Context) (Load, error) {
	loads, err := collect(ctx, s, func(rows *sql.Rows, l *Load) error {
		return rows.Scan(&l.Advancing, &l.Queued, &l.OpenRequests)
	},
		`SELECT count(*) FILTER (WHERE leased_until > `+now+`), count(*) FILTER (WHERE leased_until <= `+now+`),
		(SELECT count(*) FROM werk_requests WHERE decision IS NULL) FROM werk_threads WHERE due <= `+now)
	return first(loads, err, "load", "")
}
