package sql

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
)

// zones holds the zones that rewritten statements name, by their names.
var zones sync.Map

// zonedDriver is SQLite with the functions that sqliteInZone calls. Each takes
// seconds since 1970 and a zone's name, and gives a time as SQLite writes one.
var zonedDriver = sync.OnceValue(func() *sqlite.Driver {
	d := &sqlite.Driver{}
	register := func(name string, convert func(time.Time, *time.Location) time.Time) {
		call := func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			seconds, isTime := args[0].(float64)
			zone, known := zones.Load(fmt.Sprint(args[1]))
			if !isTime || !known {
				return nil, nil
			}
			given := time.UnixMilli(int64(math.Round(seconds * 1000))).UTC()
			return convert(given, zone.(*time.Location)).Format("2006-01-02 15:04:05.000"), nil
		}
		d.MustRegisterDeterministicScalarFunction(name, 2, call)
	}
	register("werk_localtime", time.Time.In)
	register("werk_utc", func(t time.Time, zone *time.Location) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UTC()
	})
	return d
})

// sqliteInZone makes the modifiers 'localtime' and 'utc' mean a zone of our choice, not the machine's.
// So date(x, 'localtime') becomes date(werk_localtime(unixepoch(x, 'subsec'), 'Europe/Berlin')).
func sqliteInZone(text string, zone *time.Location) string {
	lower := strings.ToLower(text)
	if !strings.Contains(lower, "'localtime'") && !strings.Contains(lower, "'utc'") {
		return text
	}
	name := strings.ReplaceAll(zone.String(), "'", "")
	zones.Store(name, zone)
	all := sqliteLexer.read(text)
	opened, replaced := map[int]string{}, map[int]string{} // what stands before a token, and in its place
	for _, m := range findZoneModifiers(all) {
		// A time that says it is in UTC is not converted again.
		if all[m.at].is("'UTC'") && m.at == m.value+2 && all[m.value].is("'NOW'") {
			continue
		}
		opened[m.value] = "werk_" + strings.ToLower(strings.Trim(all[m.at].text, "'")) + "(unixepoch(" + opened[m.value]
		replaced[m.at] = "'subsec'), '" + name + "')"
	}
	var out strings.Builder
	copied := 0
	for i, t := range all {
		out.WriteString(text[copied:t.start] + opened[i] + cmp.Or(replaced[i], t.text))
		copied = t.end()
	}
	return out.String() + text[copied:]
}

// A zoneModifier is the position of 'localtime' or 'utc' among the tokens, and that of the time which it modifies.
type zoneModifier struct{ at, value int }

func findZoneModifiers(all tokens) []zoneModifier {
	const noTime, afterFormat = -1, -2
	var found []zoneModifier
	values := []int{noTime} // for each open bracket, where its function's time begins
	for i, t := range all {
		before, innermost := all.at(i-1), &values[len(values)-1]
		switch {
		case t.is("(") && before.is("DATE", "TIME", "DATETIME", "JULIANDAY", "UNIXEPOCH"):
			values = append(values, i+1)
		case t.is("(") && before.is("STRFTIME"):
			values = append(values, afterFormat)
		case t.is("("):
			values = append(values, noTime)
		case t.is(")") && len(values) > 1:
			values = values[:len(values)-1]
		case t.is(",") && *innermost == afterFormat:
			*innermost = i + 1
		case t.is("'LOCALTIME'", "'UTC'") && *innermost >= 0 && *innermost < i:
			if before.is(",") && all.at(i+1).is(",", ")") {
				found = append(found, zoneModifier{at: i, value: *innermost})
			}
		}
	}
	return found
}
