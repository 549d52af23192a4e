package caldav

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/werk/werk/internal/clip"
)

// A period runs from its start up to, but not including, its end.
type period struct{ start, end time.Time }

func (p period) overlaps(other period) bool {
	return p.start.Before(other.end) && (p.end.After(other.start) || p.start.Equal(other.start))
}

// An event is one occurrence.
type event struct {
	period
	allDay, busy                 bool
	title, location, description string
}

// A stamp is a date or time as an object wrote it.
type stamp struct {
	reading time.Time
	zone    zone
	isDate  bool
	end     time.Time // of an added date that has a length of its own
}

func (s stamp) moment() time.Time { return s.zone(s.reading) }

// An object is one stored calendar entry: an event with its exceptions.
type object struct {
	*ical.Calendar
	zones *zones
}

// readObject returns the occurrences in an iCalendar text that touch a period.
func readObject(text string, known *zones, window period) (_ []event, err error) {
	defer func() {
		if recover() != nil { // The parsers panic at a line that breaks off, and at some rules.
			err = errors.New("it is not valid iCalendar")
		}
	}()
	if err := checkEntrySize(text); err != nil {
		return nil, err
	}
	parsed, err := ical.NewDecoder(strings.NewReader(text + "\r\n")).Decode()
	if err != nil {
		return nil, err
	}
	return object{parsed, known}.events(window)
}

func (o object) stamp(text string, params ical.Params) (s stamp, err error) {
	s.zone, s.isDate = o.zones.local, len(text) == len(icalDate)
	layout := icalTime
	if s.isDate {
		layout = icalDate
	} else if strings.HasSuffix(text, "Z") {
		layout, s.zone = icalTime+"Z", func(reading time.Time) time.Time { return reading }
	} else if id := params.Get(ical.PropTimezoneID); id != "" {
		s.zone, err = o.zones.named(id, o.Calendar)
		if err != nil {
			return s, err
		}
	}
	s.reading, err = time.Parse(layout, text)
	if err != nil {
		return s, fmt.Errorf("%q is not a date or time", clip.To(text, 40))
	}
	return s, nil
}

// An entry is a VEVENT: the first of a series, an exception to it, or a single event.
type entry struct {
	event
	first     stamp
	days      int           // its length in days on the calendar,
	length    time.Duration // and beyond them on the clock
	cancelled bool
	replaces  *stamp
	onwards   bool // it also replaces the occurrences after that one
}

func (o object) entry(source ical.Event) (e entry, err error) {
	text := func(name string) string { // not Props.Text, which ends at a comma that was not escaped
		return strings.NewReplacer(`\n`, "\n", `\N`, "\n", `\,`, ",", `\;`, ";", `\\`, `\`).Replace(
			valueOf(source.Component, name),
		)
	}
	is := func(name, value string) bool { return strings.EqualFold(valueOf(source.Component, name), value) }
	e.title, e.location, e.description = text(ical.PropSummary), text(ical.PropLocation), text(ical.PropDescription)
	if is(ical.PropClass, "PRIVATE") || is(ical.PropClass, "CONFIDENTIAL") {
		e.title, e.location, e.description = "(private)", "", ""
	}
	e.busy, e.cancelled = !is(ical.PropTransparency, "TRANSPARENT"), is(ical.PropStatus, "CANCELLED")
	replaced := source.Props.Get(ical.PropRecurrenceID)
	if replaced != nil {
		s, err := o.stamp(replaced.Value, replaced.Params)
		if err != nil {
			return e, err
		}
		e.replaces, e.onwards = &s, strings.EqualFold(replaced.Params.Get("RANGE"), "THISANDFUTURE")
	}
	start := cmp.Or(source.Props.Get(ical.PropDateTimeStart), replaced)
	if start == nil {
		return e, errors.New("it has no start")
	}
	e.first, err = o.stamp(start.Value, start.Params)
	if err != nil {
		return e, err
	}
	e.allDay = e.first.isDate
	if end := source.Props.Get(ical.PropDateTimeEnd); end != nil {
		last, err := o.stamp(end.Value, end.Params)
		if err != nil {
			return e, err
		}
		if e.allDay {
			e.days = int(last.reading.Sub(e.first.reading) / day)
		} else {
			e.length = max(last.moment().Sub(e.first.moment()), 0)
		}
	} else if duration := source.Props.Get(ical.PropDuration); duration != nil {
		e.length, err = duration.Duration()
		if strings.ContainsAny(duration.Value, "DW") {
			e.days, e.length = int(e.length/day), e.length%day
		}
	}
	e.days, e.length = max(e.days, 0), max(e.length, 0)
	if e.allDay {
		e.days = max(e.days, 1)
	}
	return e, err
}

// at returns the entry's occurrence that begins at a stamp.
func (e entry) at(start stamp) event {
	e.period = period{start.moment(), cmp.Or(start.end, start.zone(start.reading.AddDate(0, 0, e.days)).Add(e.length))}
	return e.event
}

// events returns the object's occurrences that touch a period.
func (o object) events(window period) (events []event, _ error) {
	var exceptions []entry
	series := map[*ical.Component]entry{}
	for _, source := range o.Events() {
		e, err := o.entry(source)
		switch {
		case err != nil:
			return nil, err
		case e.replaces == nil:
			series[source.Component] = e
			continue
		case !e.cancelled:
			events = append(events, e.at(e.first))
		}
		exceptions = append(exceptions, e)
	}
	slices.SortFunc(exceptions, func(a, b entry) int { return a.replaces.moment().Compare(b.replaces.moment()) })
	for source, e := range series {
		starts, err := o.starts(source, e, window, exceptions)
		if err != nil {
			return nil, err
		}
		for _, start := range starts {
			occurrence, takesPlace := e.occurrence(start, exceptions)
			if takesPlace && occurrence.overlaps(window) {
				events = append(events, occurrence)
			}
		}
		if len(events) > maxEvents {
			return nil, errTooManyEvents
		}
	}
	return slices.DeleteFunc(events, func(e event) bool { return !e.overlaps(window) }), nil
}

// names reports whether an EXDATE or RECURRENCE-ID means an occurrence.
func (s stamp) names(occurrence stamp) bool {
	if s.isDate || occurrence.isDate {
		return s.reading.Truncate(day).Equal(occurrence.reading.Truncate(day))
	}
	return s.moment().Equal(occurrence.moment())
}

func (e entry) occurrence(start stamp, exceptions []entry) (_ event, takesPlace bool) {
	for _, exception := range exceptions {
		if exception.replaces.names(start) {
			return event{}, false
		}
		if exception.onwards && exception.replaces.moment().Before(start.moment()) {
			e = exception
		}
	}
	if e.onwards {
		start.reading = start.reading.Add(e.shift())
	}
	return e.at(start), !e.cancelled
}

func (e entry) shift() time.Duration { return e.first.moment().Sub(e.replaces.moment()) }

// starts returns when a series begins an occurrence that may touch a period.
func (o object) starts(source *ical.Component, e entry, window period, exceptions []entry) ([]stamp, error) {
	margin := time.Duration(e.days+2)*day + e.length
	for _, exception := range exceptions {
		if exception.onwards {
			margin += exception.shift().Abs() + exception.length
		}
	}
	starts := []stamp{e.first}
	for _, rule := range source.Props.Values(ical.PropRecurrenceRule) {
		readings, err := occurrences(rule.Value, e.first.reading, e.first.zone, window.start.Add(-margin),
			window.end.Add(margin))
		if err != nil {
			return nil, err
		}
		if len(starts)+len(readings) > maxEvents {
			return nil, errTooManyEvents
		}
		for _, reading := range readings {
			starts = append(starts, stamp{reading: reading, zone: e.first.zone, isDate: e.first.isDate})
		}
	}
	added, addedErr := o.stamps(source, ical.PropRecurrenceDates)
	excluded, excludedErr := o.stamps(source, ical.PropExceptionDates)
	if err := cmp.Or(addedErr, excludedErr); err != nil {
		return nil, err
	}
	seen := map[int64]bool{}
	return slices.DeleteFunc(append(starts, added...), func(start stamp) bool {
		repeated := seen[start.moment().Unix()]
		seen[start.moment().Unix()] = true
		return repeated ||
			slices.ContainsFunc(excluded,
				func(s stamp) bool { return s.reading.Sub(start.reading).Abs() < 2*day && s.names(start) })
	}), nil
}

func (o object) stamps(source *ical.Component, name string) (stamps []stamp, _ error) {
	for _, list := range source.Props.Values(name) {
		for text := range strings.SplitSeq(list.Value, ",") {
			text, end, isPeriod := strings.Cut(text, "/")
			s, err := o.stamp(text, list.Params)
			if err == nil && isPeriod {
				s.end, err = o.periodEnd(s, end, list.Params)
			}
			if err != nil {
				return nil, err
			}
			stamps = append(stamps, s)
		}
	}
	return stamps, nil
}

// periodEnd reads what follows the slash of a period: a length, or a time.
func (o object) periodEnd(start stamp, text string, params ical.Params) (time.Time, error) {
	if length, err := (&ical.Prop{Name: ical.PropDuration, Value: text}).Duration(); err == nil {
		return start.moment().Add(max(length, 0)), nil
	}
	end, err := o.stamp(text, params)
	if err != nil {
		return time.Time{}, err
	}
	return later(start.moment(), end.moment()), nil
}
