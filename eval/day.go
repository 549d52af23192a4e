package eval

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// day is a date, or a date and a time. A date alone means noon in the agent's time zone.
type day time.Time

// anyZone marks a date alone.
var anyZone = time.FixedZone("any", 0)

// now returns the moment that the model and the tools see.
func (r *ready) now() time.Time {
	if t := r.Today; t.Location() == anyZone {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), 0, 0, 0, cmp.Or(r.agent.Location, time.Local))
	}
	return r.Today
}

func (d *day) UnmarshalText(text []byte) error {
	if t, err := time.Parse(time.RFC3339, string(text)); err == nil {
		*d = day(t)
		return nil
	}
	t, err := parseDate(string(text))
	*d = day(t.Add(12 * time.Hour).In(anyZone))
	return err
}

var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006",
}

// parseDate reads the spellings of a date that leave no doubt.
func parseDate(text string) (time.Time, error) {
	text = strings.TrimSuffix(strings.TrimSuffix(text, " 00:00:00"), " 00:00")
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	monthFirst, errMonth := time.Parse("1/2/2006", text)
	dayFirst, errDay := time.Parse("2/1/2006", text)
	switch {
	case errMonth == nil && errDay == nil && !monthFirst.Equal(dayFirst):
		one, other := monthFirst.Format(time.DateOnly), dayFirst.Format(time.DateOnly)
		return time.Time{}, fmt.Errorf("%q could be %s or %s; write it in that form", text, one, other)
	case errMonth == nil:
		return monthFirst, nil
	case errDay == nil:
		return dayFirst, nil
	}
	return time.Time{}, fmt.Errorf("%q is not a date such as 2026-09-15", text)
}
