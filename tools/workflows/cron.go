package workflows

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// A timetable is a cron line in a time zone. A fixed time of day comes once a
// day, also where summer time skips or repeats it; a line that fires every hour
// follows the real hours.
type timetable struct {
	schedule cron.Schedule
	zone     *time.Location
	hourly   bool
}

var errDayAndWeekday = errors.New(`set the day or the weekday, not both: cron would run on days that fit either. ` +
	`The month's first Monday is "0 8 * * MON#1", and its last day is "0 8 L * *"`)

func parseCron(line string, zone *time.Location) (*timetable, error) {
	fields := strings.Fields(line)
	if len(fields) == 0 || strings.Contains(line, "TZ=") || fields[0] == "@every" {
		return nil, errors.New(`write five fields, such as "0 8 * * MON"; the time zone is the project's`)
	}
	const syntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor |
		cron.Extended | cron.RobfigCompat
	schedule, err := cron.MustNewParser(syntax).Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf(`%w; write minute, hour, day, month and weekday, such as "0 8 * * MON" `+
			`or, for the month's last Friday, "0 8 * * FRI#L"`, err)
	}
	if len(fields) == 5 && restricts(fields[2]) && restricts(fields[4]) {
		return nil, errDayAndWeekday
	}
	hourly := fields[0] == "@hourly" || len(fields) > 1 && fields[1] == "*"
	t := &timetable{schedule: schedule, zone: zone, hourly: hourly}
	if t.next(time.Now()).IsZero() {
		return nil, errors.New("that date never comes")
	}
	return t, nil
}

func restricts(field string) bool { return field != "*" && field != "?" && field != "*/1" }

// next returns the first moment after the given one, or zero.
func (t *timetable) next(after time.Time) time.Time {
	after = after.In(t.zone)
	if t.hourly {
		return t.schedule.Next(after)
	}
	for wall := inZone(after, time.UTC); ; {
		wall = t.schedule.Next(wall)
		if wall.IsZero() {
			return wall
		}
		if moment := inZone(wall, t.zone); moment.After(after) {
			return moment
		}
	}
}

// inZone returns the moment at which a zone's clocks read the same.
func inZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// latest returns the last moment in (since, now], or zero.
func (t *timetable) latest(since, now time.Time) (moment time.Time) {
	for back := time.Minute; ; back *= 2 {
		from := now.Add(-back)
		if from.Before(since) {
			from = since
		}
		for next := t.next(from); !next.IsZero() && !next.After(now); next = t.next(next) {
			moment = next
		}
		if !moment.IsZero() || from.Equal(since) {
			return moment
		}
	}
}
