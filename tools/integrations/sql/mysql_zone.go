package sql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
)

// enterMySQLZone sets the zone by its name, or else uses the server's own if that
// keeps the same time. Failing both, a server without time zone tables can only
// take today's offset, which it would also apply to the other half of the year.
func enterMySQLZone(
	ctx context.Context, conn *sql.Conn, zone *time.Location, statements []statement,
) (*time.Location, error) {
	set := func(name string) error {
		_, err := conn.ExecContext(ctx, "SET time_zone = '"+strings.NewReplacer("'", "", `\`, "").Replace(name)+"'")
		return err
	}
	if zone == time.UTC {
		return nil, set("+00:00")
	}
	if err := set(zoneName(zone)); !hasCode(err, unknownTimeZone) {
		return nil, err
	}
	if err := set("SYSTEM"); err != nil {
		return nil, err
	}
	now := time.Now().In(zone)
	samples := samplesAround(now)
	if same, err := showsSameTimes(ctx, conn, samples); same || err != nil {
		return nil, err
	}
	if err := set(now.Format("-07:00")); err != nil {
		return nil, err
	}
	otherOffset := func(sample time.Time) bool { return sample.Format("-07:00") != now.Format("-07:00") }
	if slices.ContainsFunc(samples, otherOffset) {
		if err := refuseConversions(ctx, conn, zone, statements); err != nil {
			return nil, err
		}
	}
	return time.FixedZone(now.Zone()), nil
}

// samplesAround returns a moment, and both sides of each change of its zone's clocks in the years around it.
func samplesAround(now time.Time) []time.Time {
	samples := []time.Time{now}
	_, change := now.AddDate(-3, 0, 0).ZoneBounds()
	for !change.IsZero() && change.Before(now.AddDate(2, 0, 0)) {
		samples = append(samples, change.Add(-time.Second), change)
		_, change = change.Add(48 * time.Hour).ZoneBounds()
	}
	return samples
}

func showsSameTimes(ctx context.Context, conn *sql.Conn, samples []time.Time) (same bool, err error) {
	var tests []string
	for _, sample := range samples {
		tests = append(tests, fmt.Sprintf("FROM_UNIXTIME(%d) <=> '%s'", sample.Unix(), sample.Format(time.DateTime)))
	}
	err = conn.QueryRowContext(ctx, "SELECT "+strings.Join(tests, " AND ")).Scan(&same)
	return same, err
}

// refuseConversions refuses a statement for which the server would convert between a moment and a clock's reading.
func refuseConversions(ctx context.Context, conn *sql.Conn, zone *time.Location, statements []statement) error {
	if len(statements) == 0 {
		return nil
	}
	columns, err := queryTexts(ctx, conn, `SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = DATABASE() AND data_type = 'timestamp'`)
	for _, s := range statements {
		if name := s.firstConversion(columns); name != "" {
			return fmt.Errorf("the server does not know the time zone %s, so %s would be an hour off for half of "+
				"the year; load its zones with mysql_tzinfo_to_sql /usr/share/zoneinfo | mysql mysql, "+
				"or keep the server's own by adding time_zone=SYSTEM to the dsn", zone, name)
		}
	}
	return err
}

// firstConversion names a function, or one of the TIMESTAMP columns, whose use depends on the session's zone.
func (s *statement) firstConversion(columns [][]string) string {
	uses := map[string][]int{}
	for i, t := range s.tokens {
		takesArgument := s.tokens.at(i+1).is("(") && !s.tokens.at(i+2).is(")")
		if t.is("FROM_UNIXTIME", "UNIX_TIMESTAMP") && takesArgument {
			return t.word + "()"
		}
		name := strings.ToLower(t.name())
		uses[name] = append(uses[name], i)
	}
	selected := s.selectedAsTheyAre()
	for _, column := range columns {
		table := uses[strings.ToLower(column[0])]
		if len(table) == 0 {
			continue
		}
		fillsEveryColumn := s.inserts() && s.tokens.at(table[0]+1).is("VALUES", "VALUE", "SELECT")
		converts := slices.ContainsFunc(uses[strings.ToLower(column[1])], func(i int) bool {
			return !selected[i] && !s.needsNoZone(i)
		})
		if fillsEveryColumn || converts {
			return column[0] + "." + column[1]
		}
	}
	return ""
}

// selectedAsTheyAre marks the tokens that are a whole item of a query's own SELECT
// or ORDER BY. Their moments reach werk, which converts them itself.
func (s *statement) selectedAsTheyAre() map[int]bool {
	selected := map[int]bool{}
	depth := 0
	for i, t := range s.tokens {
		before := i - 1
		for s.tokens.at(before).is(".") {
			before -= 2
		}
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0 && s.first == "SELECT" && s.tokens.at(before).is("SELECT", "DISTINCT", "BY", ","):
			selected[i] = s.tokens.at(i+1).is(",", "FROM", "ASC", "DESC", "LIMIT", "")
		}
	}
	return selected
}

// needsNoZone reports whether the column at a position is only tested for NULL, or set to NULL or the present.
func (s *statement) needsNoZone(i int) bool {
	if !s.tokens.at(i + 1).is("=") {
		return s.tokens.at(i + 1).is("IS")
	}
	end := i + 3
	if s.tokens.at(end).is("(") && s.tokens.at(end+1).is(")") {
		end += 2
	}
	return s.tokens.at(i+2).is("NOW", "CURRENT_TIMESTAMP", "NULL") && s.tokens.at(end).is(",", "WHERE", "")
}
