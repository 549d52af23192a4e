package caldav

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/emersion/go-ical"
	"github.com/teambition/rrule-go"

	"github.com/werk/werk/internal/clip"
)

const (
	icalDate = "20060102"
	icalTime = "20060102T150405"
	day      = 24 * time.Hour
)

// A zone gives the moment at which its clocks show a reading. Readings are
// carried as times in UTC, where every day has 24 hours.
type zone func(reading time.Time) time.Time

// zoneOf follows RFC 5545: a reading that comes twice means the first, and one
// that is skipped is read with the offset from before the change.
func zoneOf(location *time.Location) zone {
	return func(reading time.Time) time.Time {
		if moments := momentsOf(reading, location); len(moments) > 0 {
			return moments[0]
		}
		_, offset := reading.Add(-day).In(location).Zone()
		return reading.Add(-time.Duration(offset) * time.Second)
	}
}

// momentsOf returns when a zone's clocks show a reading: once, or at a change of
// summer time twice or never.
func momentsOf(reading time.Time, location *time.Location) (moments []time.Time) {
	for _, near := range []time.Duration{-day, day} {
		_, offset := reading.Add(near).In(location).Zone()
		moment := reading.Add(-time.Duration(offset) * time.Second).In(location)
		if _, actual := moment.Zone(); actual == offset && !slices.ContainsFunc(moments, moment.Equal) {
			moments = append(moments, moment)
		}
	}
	return moments
}

// zones finds the zones that the objects of one response name.
type zones struct {
	local zone // for dates, and for times that name no zone
	until time.Time
	byID  map[string]zone
}

// named prefers the zone database, and otherwise follows the object's own
// definition, as it must for Outlook's "W. Europe Standard Time".
func (z *zones) named(id string, calendar *ical.Calendar) (zone, error) {
	if known := z.byID[id]; known != nil {
		return known, nil
	}
	if location, err := time.LoadLocation(strings.TrimPrefix(id, "/")); err == nil && id != "Local" {
		z.byID[id] = zoneOf(location)
		return z.byID[id], nil
	}
	for _, child := range calendar.Children {
		name, _ := child.Props.Text(ical.PropTimezoneID)
		if child.Name == ical.CompTimezone && (name == id || valueOf(child, ical.PropTimezoneID) == id) {
			key := id
			for _, observance := range child.Children { // two objects may define one name differently
				key += fmt.Sprint(observance.Props)
			}
			var err error
			if z.byID[key] == nil {
				z.byID[key], err = definedZone(child, z.until)
			}
			return z.byID[key], err
		}
	}
	return nil, fmt.Errorf("its time zone %q is neither known nor defined", id)
}

func definedZone(definition *ical.Component, until time.Time) (zone, error) {
	type change struct {
		reading  time.Time // on the clock before it
		from, to time.Duration
	}
	var changes []change
	for _, observance := range definition.Children {
		first, err := time.Parse(icalTime, valueOf(observance, ical.PropDateTimeStart))
		from, fromErr := parseOffset(valueOf(observance, ical.PropTimezoneOffsetFrom))
		to, toErr := parseOffset(valueOf(observance, ical.PropTimezoneOffsetTo))
		if err != nil || fromErr != nil || toErr != nil {
			return nil, errors.New("its time zone's definition cannot be read")
		}
		readings := []time.Time{first}
		if text := valueOf(observance, ical.PropRecurrenceRule); text != "" {
			start := first.AddDate(max(1970-first.Year(), 0), 0, 0) // Outlook begins in 1601
			later, err := occurrences(text, start, func(reading time.Time) time.Time { return reading.Add(-from) },
				time.Time{}, until)
			if err != nil {
				return nil, err
			}
			readings = append(readings, later...)
		}
		for _, list := range observance.Props.Values(ical.PropRecurrenceDates) {
			for text := range strings.SplitSeq(list.Value, ",") {
				if reading, err := time.Parse(icalTime, text); err == nil {
					readings = append(readings, reading)
				}
			}
		}
		if len(changes)+len(readings) > maxEvents {
			return nil, errors.New("its time zone changes too often")
		}
		for _, reading := range readings {
			changes = append(changes, change{reading.Add(max(to-from, 0)), from, to})
		}
	}
	if len(changes) == 0 {
		return nil, errors.New("its time zone's definition is empty")
	}
	slices.SortFunc(changes, func(a, b change) int { return a.reading.Compare(b.reading) })
	return func(reading time.Time) time.Time {
		next := sort.Search(len(changes), func(i int) bool { return changes[i].reading.After(reading) })
		if next == 0 {
			return reading.Add(-changes[0].from)
		}
		return reading.Add(-changes[next-1].to)
	}, nil
}

// parseOffset reads +0100, and leaves out the seconds that old offsets may have.
func parseOffset(text string) (time.Duration, error) {
	parsed, err := time.Parse("-0700", text[:min(len(text), 5)])
	_, seconds := parsed.Zone()
	return time.Duration(seconds) * time.Second, err
}

// occurrences returns the readings from one to another at which a rule recurs.
func occurrences(text string, first time.Time, in zone, from, to time.Time) ([]time.Time, error) {
	const maxOccurrences = 1_000_000
	option, err := rrule.StrToROption(strings.TrimSuffix(text, ";"))
	if err != nil {
		return nil, fmt.Errorf("its rule %q cannot be read: %w", clip.To(text, 100), err)
	}
	if option.Freq > rrule.HOURLY {
		return nil, errors.New("it repeats more often than hourly")
	}
	_, rest, _ := strings.Cut(text, "UNTIL=")
	untilText, _, _ := strings.Cut(rest, ";")
	until := option.Until
	switch {
	case len(untilText) == len(icalDate):
		until = in(until.Add(day - time.Second))
	case untilText != "" && !strings.HasSuffix(untilText, "Z"):
		until = in(until)
	}
	option.Dtstart, option.Until = first, to
	rule, err := rrule.NewRRule(*option)
	if err != nil {
		return nil, fmt.Errorf("its rule %q cannot be read: %w", clip.To(text, 100), err)
	}
	var readings []time.Time
	for next, count := rule.Iterator(), 0; count < maxOccurrences; count++ {
		reading, more := next()
		if !more || untilText != "" && reading.After(until.Add(-day)) && in(reading).After(until) {
			return readings, nil
		}
		if !reading.Before(from) {
			readings = append(readings, reading)
		}
	}
	return nil, fmt.Errorf("it repeats more than %d times", maxOccurrences)
}

func valueOf(component *ical.Component, name string) string {
	if prop := component.Props.Get(name); prop != nil {
		return prop.Value
	}
	return ""
}
