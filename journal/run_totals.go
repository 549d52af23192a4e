package journal

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"github.com/werk/werk"
)

// A DayOfRuns adds up the runs that began on one day.
type DayOfRuns struct {
	Day   string     `json:"day"`
	Runs  int        `json:"runs"`
	Usage werk.Usage `json:"usage"`
}

// RunsByDay adds up all runs that a filter selects, oldest day first.
func (s *Store) RunsByDay(ctx context.Context, f werk.RunFilter, zone *time.Location) ([]DayOfRuns, error) {
	// In every time zone, a day begins on a quarter of an hour. So the query groups
	// by quarters, and the databases need no time zones.
	const quarter = int64(15 * time.Minute)
	q := runConditions(f)
	text := q.sql(`SELECT started / `+strconv.FormatInt(quarter, 10)+`, COUNT(*), SUM(input_tokens),
		SUM(cache_read_tokens), SUM(cache_write_tokens), SUM(output_tokens), SUM(cost_usd) FROM werk_runs`,
		`GROUP BY 1 ORDER BY 1`, 0)
	quarters, err := collect(ctx, s, func(rows *sql.Rows, row *DayOfRuns) error {
		var n int64
		u := &row.Usage
		err := rows.Scan(&n, &row.Runs, &u.InputTokens, &u.CacheReadTokens,
			&u.CacheWriteTokens, &u.OutputTokens, &u.CostUSD)
		row.Day = time.Unix(0, n*quarter).In(zone).Format(time.DateOnly)
		return err
	}, text, q.args...)
	var days []DayOfRuns
	for _, row := range quarters {
		if len(days) == 0 || days[len(days)-1].Day != row.Day {
			days = append(days, DayOfRuns{Day: row.Day})
		}
		days[len(days)-1].Runs += row.Runs
		days[len(days)-1].Usage.Add(row.Usage)
	}
	return days, err
}

// Costs splits what was spent, in US dollars, by what spent it.
type Costs struct {
	Runs      float64 // also those that have been erased
	Evals     float64
	Knowledge float64 // the vectors of documents
}

// CostsOf adds up what an owner and some agents have spent on some days. An empty filter selects all.
func (s *Store) CostsOf(ctx context.Context, days werk.SpendFilter, owner string, agents []string) (Costs, error) {
	var q query
	q.match(days.From, `day >= ?`)
	q.match(days.To, `day <= ?`)
	q.match(owner, `owner = ?`)
	q.oneOf("agent", agents)
	const ofKnowledge = `agent LIKE 'knowledge:%'`
	sums := []string{
		`slot <> ` + slotWithoutRun + ` AND NOT ` + ofKnowledge,
		`slot = ` + slotWithoutRun + ` AND NOT ` + ofKnowledge,
		ofKnowledge,
	}
	for i, condition := range sums {
		sums[i] = `COALESCE(SUM(cost_usd) FILTER (WHERE ` + condition + `), 0)`
	}
	costs, err := collect(ctx, s, func(rows *sql.Rows, c *Costs) error {
		return rows.Scan(&c.Runs, &c.Evals, &c.Knowledge)
	},
		q.sql(`SELECT `+strings.Join(sums, ", ")+` FROM werk_spend`, ``, 0), q.args...)
	return first(costs, err, "costs", "")
}
