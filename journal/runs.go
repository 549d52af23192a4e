package journal

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/werk/werk"
)

// runConditions selects all runs of a filter, whatever its page.
func runConditions(f werk.RunFilter) *query {
	q := &query{}
	q.oneOf("agent", f.Agents)
	q.match(f.ID, `id = ?`)
	q.match(f.Thread, `thread = ?`)
	q.match(f.Root, `root = ? AND thread = (SELECT thread FROM werk_runs WHERE id = ?)`)
	q.match(f.Owner, `owner = ?`)
	q.match(f.Agent, `agent = ?`)
	q.match(string(f.Status), `status = ?`)
	q.match(string(f.Origin), `origin = ?`)
	q.and(f.RootsOnly, `parent = ''`)
	q.and(!f.Since.IsZero(), `started >= ?`, f.Since.UnixNano())
	q.and(!f.Until.IsZero(), `started < ?`, f.Until.UnixNano())
	q.and(f.Due, `id IN (SELECT run FROM werk_threads WHERE due <= `+now+` AND leased_until <= `+now+`)`)
	return q
}

// dearest narrows a query to the runs that can be among the most expensive. These are the first of the ended runs,
// which an index holds in order of cost, and all unfinished runs, of which there are few.
func (q *query) dearest(limit int) {
	where := strings.Join(q.conditions, " AND ")
	ended := `SELECT id FROM werk_runs
		WHERE ` + where + ` AND ended > 0 ORDER BY cost_usd DESC, id DESC LIMIT ` + q.arg(limit)
	unfinished := `SELECT id FROM (SELECT * FROM werk_runs WHERE status IN ('running', 'waiting') LIMIT ` +
		strconv.Itoa(math.MaxInt32) + `) AS werk_runs WHERE ` + where // The limit keeps the status's index in use.
	q.conditions = []string{`id IN (SELECT id FROM (` + ended + `) AS ended UNION ALL ` + unfinished + `)`}
}

// selectRuns returns the statement for some columns of a filter's runs, in its order.
func selectRuns(columns string, f werk.RunFilter) (text string, args []any) {
	q, key := runConditions(f), "started"
	if f.ByCost {
		key = "cost_usd"
	}
	q.match(f.Before, `(`+key+`, id) < (SELECT `+key+`, id FROM werk_runs WHERE id = ?)`)
	if f.ByCost && f.RootsOnly && f.Limit > 0 {
		q.dearest(f.Limit)
	}
	order := `ORDER BY ` + key + ` DESC, id DESC`
	if f.Due && !f.ByCost {
		order = `ORDER BY started + 0 DESC, id DESC` // sort the few that are due; do not walk all runs in order
	}
	text = q.sql(`SELECT `+columns+` FROM werk_runs`, order, f.Limit)
	return text, q.args
}

const runColumns = `id, thread, root, parent, owner, agent, dry_run, status, steps, input_tokens, cache_read_tokens,
	cache_write_tokens, output_tokens, cost_usd, elapsed, started, ended, message, text, ending, origin`

func scanRun(rows *sql.Rows, r *werk.Run) error {
	var started, ended int64
	var answer, ending []byte
	u := &r.Usage
	err := rows.Scan(&r.ID, &r.Thread, &r.Root, &r.Parent, &r.Owner, &r.Agent, &r.DryRun, &r.Status, &r.Steps,
		&u.InputTokens, &u.CacheReadTokens, &u.CacheWriteTokens, &u.OutputTokens, &u.CostUSD,
		&r.Elapsed, &started, &ended, &r.Message, &answer, &ending, &r.Origin)
	r.Started, r.Ended, r.Text = fromNanos(started), fromNanos(ended), string(answer)
	if err == nil && ending != nil {
		err = json.Unmarshal(ending, &r.End)
	}
	return err
}

// Runs implements [werk.Journal].
func (s *Store) Runs(ctx context.Context, f werk.RunFilter) ([]werk.Run, error) {
	text, args := selectRuns(runColumns, f)
	return collect(ctx, s, scanRun, text, args...)
}

// RunIDs returns the IDs of the runs that Runs would return. With [Store.RunsWithIDs], it reads a list of any length
// piece by piece. The runs are sorted only once, so none is missed or repeated when costs change meanwhile.
func (s *Store) RunIDs(ctx context.Context, f werk.RunFilter) ([]string, error) {
	text, args := selectRuns(`id`, f)
	return collect(ctx, s, func(rows *sql.Rows, id *string) error { return rows.Scan(id) }, text, args...)
}

// RunsWithIDs returns up to a few hundred runs in the order of their IDs. It leaves out those that have been erased.
func (s *Store) RunsWithIDs(ctx context.Context, ids []string) ([]werk.Run, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var q query
	q.oneOf("id", ids)
	runs, err := collect(ctx, s, scanRun, q.sql(`SELECT `+runColumns+` FROM werk_runs`, "", 0), q.args...)
	place := make(map[string]int, len(ids))
	for i, id := range ids {
		place[id] = i
	}
	slices.SortFunc(runs, func(a, b werk.Run) int { return place[a.ID] - place[b.ID] })
	return runs, err
}
