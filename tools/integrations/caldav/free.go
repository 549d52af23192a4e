package caldav

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// openingHours are the times of the week at which something can be booked.
type openingHours struct {
	spans [][2]time.Duration // of a day, from midnight
	days  []time.Weekday     // empty means all
}

func parseHours(texts []string) (spans [][2]time.Duration, _ error) {
	for _, text := range texts {
		opens, closes, _ := strings.Cut(strings.ReplaceAll(text, "–", "-"), "-")
		from, fromOK := parseClock(opens)
		to, toOK := parseClock(closes)
		if !fromOK || !toOK || from >= to || len(spans) > 0 && from < spans[len(spans)-1][1] {
			return nil, errors.New(
				`write the hours in order and within one day, such as ["09:00-12:00", "13:00-17:00"]`,
			)
		}
		spans = append(spans, [2]time.Duration{from, to})
	}
	return spans, nil
}

func parseClock(text string) (time.Duration, bool) {
	text = strings.TrimSpace(text)
	if text == "24:00" || text == "24" {
		return day, true
	}
	for _, layout := range []string{"15:04", "15.04", "15"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock.Sub(clock.Truncate(day)), true
		}
	}
	return 0, false
}

// parseDays reads names and ranges such as mon-fri.
func parseDays(texts []string) (days []time.Weekday, _ error) {
	for _, text := range texts {
		var ends []time.Weekday
		for name := range strings.SplitSeq(strings.ToLower(text), "-") {
			name = strings.TrimSpace(name)
			i := slices.IndexFunc(strings.Fields("sunday monday tuesday wednesday thursday friday saturday"),
				func(full string) bool { return strings.HasPrefix(full, name) })
			if i < 0 || len(name) < 2 || len(ends) == 2 {
				return nil, fmt.Errorf("%q is not a day such as mon, or a range such as mon-fri", text)
			}
			ends = append(ends, time.Weekday(i))
		}
		for weekday := ends[0]; ; weekday = (weekday + 1) % 7 {
			days = append(days, weekday)
			if weekday == ends[len(ends)-1] {
				break
			}
		}
	}
	return days, nil
}

// within returns the parts of a period that are open.
func (h openingHours) within(window period, location *time.Location) (open []period) {
	spans, in := h.spans, zoneOf(location)
	if len(spans) == 0 {
		spans = [][2]time.Duration{{0, day}}
	}
	year, month, first := window.start.In(location).Date()
	for date := time.Date(year, month, first, 0, 0, 0, 0, time.UTC); in(date).Before(window.end); date = date.Add(day) {
		for _, span := range spans {
			p := period{later(in(date.Add(span[0])), window.start), earlier(in(date.Add(span[1])), window.end)}
			switch last := len(open) - 1; {
			case !p.start.Before(p.end), len(h.days) > 0 && !slices.Contains(h.days, date.Weekday()):
			case last >= 0 && open[last].end.Equal(p.start):
				open[last].end = p.end
			default:
				open = append(open, p)
			}
		}
	}
	return open
}

// freeParts returns what events, in order of their start, leave of the open periods.
func freeParts(open []period, events []event) (free []period) {
	var busyUntil time.Time
	for _, p := range open {
		for ; len(events) > 0 && events[0].start.Before(p.end); events = events[1:] {
			if e := events[0]; e.blocks() {
				if from := later(p.start, busyUntil); from.Before(e.start) {
					free = append(free, period{from, e.start})
				}
				busyUntil = later(busyUntil, e.end)
			}
		}
		if from := later(p.start, busyUntil); from.Before(p.end) {
			free = append(free, period{from, p.end})
		}
	}
	return free
}

func (e event) blocks() bool { return e.busy && e.start.Before(e.end) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
