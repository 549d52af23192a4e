package caldav

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/tools/integrations"
)

const maxPeriodDays = 2 * 366

type calendarTool struct {
	*calendar
	hours                                        openingHours
	from, to, minutes, title, description, place *expr.Template
	allowOverlap                                 bool
}

// A calendarRow is an event or a free time in a result.
type calendarRow struct {
	Title       string `json:"title,omitempty"`
	Start       string `json:"start"`
	End         string `json:"end"`
	AllDay      bool   `json:"all_day,omitempty"`
	Free        bool   `json:"shown_as_free,omitempty"`
	Minutes     int    `json:"minutes,omitempty"`
	Location    string `json:"location,omitempty"`
	Description string `json:"description,omitempty"`
}

func (t *calendarTool) row(e event) calendarRow {
	layout, end := time.RFC3339, e.end.In(t.location)
	if e.allDay {
		layout, end = time.DateOnly, end.Add(-time.Second)
	}
	return calendarRow{
		Title: e.title, Start: e.start.In(t.location).Format(layout), End: end.Format(layout),
		AllDay: e.allDay, Free: !e.busy, Location: e.location, Description: e.description,
	}
}

func jsonResult(value any) (werk.Result, error) {
	encoded, err := rawjson.Marshal(value)
	return werk.Result{Value: encoded}, err
}

// moment reads a date or time. A booking must not guess at a time that summer
// time skips or repeats.
func (t *calendarTool) moment(template *expr.Template, vars expr.Vars, isEnd bool) (_ time.Time, isDate bool, _ error) {
	text, err := template.Text(vars)
	if err != nil {
		return time.Time{}, false, err
	}
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	if reading, err := time.Parse(time.DateOnly, text); err == nil {
		if isEnd {
			reading = reading.Add(day)
		}
		return zoneOf(t.location)(reading), true, nil
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.Parse(layout+"Z07:00", text); err == nil {
			return moment.Truncate(time.Second), false, nil
		}
		reading, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		switch moments := momentsOf(reading, t.location); {
		case t.title != nil && len(moments) == 0:
			return time.Time{}, false, fmt.Errorf("there is no %s in %s, because the clocks go forward then", text,
				t.location)
		case t.title != nil && len(moments) == 2:
			return time.Time{}, false, fmt.Errorf("%s comes twice, because the clocks go back then; write %s or %s",
				text, moments[0].Format(time.RFC3339), moments[1].Format(time.RFC3339))
		}
		return zoneOf(t.location)(reading), false, nil
	}
	return time.Time{}, false, fmt.Errorf("%q is not a date such as 2027-03-01, or a time such as 2027-03-01T09:00",
		clip.To(text, 50))
}

func (t *calendarTool) period(vars expr.Vars) (p period, allDay bool, _ error) {
	start, startIsDate, startErr := t.moment(t.from, vars, false)
	end, endIsDate, endErr := t.moment(t.to, vars, true)
	err := errors.Join(startErr, endErr)
	switch {
	case err != nil:
	case !start.Before(end):
		err = errors.New("the end must be after the start")
	case end.Sub(start) > maxPeriodDays*day:
		err = errors.New("the period is longer than two years; ask for a shorter one")
	case t.title != nil && startIsDate != endIsDate:
		err = errors.New("give two times, or two dates for an event that lasts all day")
	}
	return period{start, end}, startIsDate, werk.Refuse(err)
}

func (t *calendarTool) findEvents(ctx context.Context, window period) ([]event, error) {
	found, err := t.find(ctx)
	if err != nil {
		return nil, err
	}
	return t.events(ctx, found, window)
}

func (t *calendarTool) listEvents(ctx context.Context, call *werk.Call) (werk.Result, error) {
	window, _, err := t.period(integrations.Vars(call))
	if err != nil {
		return werk.Result{}, err
	}
	events, err := t.findEvents(ctx, window)
	if err != nil {
		return werk.Result{}, err
	}
	if err := checkListSize(events); err != nil {
		return werk.Result{}, err
	}
	rows := make([]calendarRow, len(events))
	for i, e := range events {
		rows[i] = t.row(e)
	}
	return jsonResult(map[string]any{"rows": rows})
}

func (t *calendarTool) listFree(ctx context.Context, call *werk.Call) (werk.Result, error) {
	vars := integrations.Vars(call)
	window, _, err := t.period(vars)
	text, textErr := textOf(t.minutes, vars)
	shortest, numberErr := strconv.ParseFloat("0"+text, 64)
	if numberErr != nil {
		textErr = fmt.Errorf("minutes: %q is not a number", clip.To(text, 50))
	}
	if err := errors.Join(err, textErr); err != nil {
		return werk.Result{}, err
	}
	events, err := t.findEvents(ctx, window)
	if err != nil {
		return werk.Result{}, err
	}
	rows := []calendarRow{}
	for _, p := range freeParts(t.hours.within(window, t.location), events) {
		if minutes := p.end.Sub(p.start).Minutes(); minutes >= shortest {
			row := t.row(event{period: p, busy: true})
			row.Minutes = int(minutes)
			rows = append(rows, row)
		}
	}
	return jsonResult(map[string]any{"rows": rows})
}

// textOf evaluates a template, if there is one, to text that a calendar can hold.
func textOf(template *expr.Template, vars expr.Vars) (string, error) {
	if template == nil {
		return "", nil
	}
	text, err := template.Text(vars)
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text), err
}

func (t *calendarTool) newEvent(call *werk.Call) (e event, _ error) {
	vars, errs := integrations.Vars(call), make([]error, 4)
	e.period, e.allDay, errs[0] = t.period(vars)
	e.title, errs[1] = textOf(t.title, vars)
	e.description, errs[2] = textOf(t.description, vars)
	e.location, errs[3] = textOf(t.place, vars)
	e.busy = true
	return e, errors.Join(errs...)
}

// describe refuses a time that is taken. The gate calls it again after the
// approval, holding the calendar's lock until the event is stored.
func (t *calendarTool) describe(ctx context.Context, call *werk.Call) (werk.Action, error) {
	e, err := t.newEvent(call)
	if err != nil {
		return werk.Action{}, err
	}
	found, err := t.find(ctx)
	if err != nil {
		return werk.Action{}, werk.NotDone(err)
	}
	if !t.allowOverlap {
		if err := t.checkFree(ctx, found, e); err != nil {
			return werk.Action{}, err
		}
	}
	layout, end := "Mon 2006-01-02 15:04 MST", e.end
	if e.allDay {
		layout, end = "Mon 2006-01-02 (all day)", end.Add(-time.Second)
	}
	action := werk.Action{
		Title: e.title,
		Body:  e.description,
		Lock:  found.lock(),
		Fields: []werk.Field{
			{Key: "event_title", Name: "Title", Value: e.title},
			{Key: "event_start", Name: "From", Value: e.start.In(t.location).Format(layout)},
			{Key: "event_end", Name: "To", Value: end.In(t.location).Format(layout)},
		},
	}
	if e.location != "" {
		action.Fields = append(action.Fields, werk.Field{Key: "event_location", Name: "Location", Value: e.location})
	}
	if found.name != "" {
		action.Fields = append(action.Fields, werk.Field{Key: "event_calendar", Name: "Calendar", Value: found.name})
	}
	return action, nil
}

func (c collection) lock() string { return "caldav " + c.address.Host + c.address.Path }

// isOpenFor reports whether the calendar is open all through an event, or at some time of one that lasts all day.
func (t *calendarTool) isOpenFor(e event) bool {
	open := t.hours.within(e.period, t.location)
	if e.allDay {
		return len(open) > 0
	}
	return len(open) == 1 && open[0].start.Equal(e.start) && open[0].end.Equal(e.end)
}

func (t *calendarTool) checkFree(ctx context.Context, in collection, e event) error {
	if !t.isOpenFor(e) {
		return errors.New("not booked: the time is outside the calendar's opening hours")
	}
	events, err := t.events(ctx, in, e.period)
	if i := slices.IndexFunc(events, event.blocks); i >= 0 {
		clash := t.row(events[i])
		return fmt.Errorf("not booked: the calendar is taken from %s to %s", clash.Start, clash.End)
	}
	return werk.NotDone(err)
}

func (t *calendarTool) book(ctx context.Context, call *werk.Call) (werk.Result, error) {
	e, err := t.newEvent(call)
	if err != nil {
		return werk.Result{}, err
	}
	found, err := t.find(ctx)
	if err != nil {
		return werk.Result{}, werk.NotDone(err)
	}
	if err := t.create(ctx, found, e, call.Key); err != nil {
		return werk.Result{}, err
	}
	return jsonResult(map[string]any{"created": t.row(e)})
}
