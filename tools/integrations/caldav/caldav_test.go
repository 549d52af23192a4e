package caldav

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
)

const calendarTools = "\ntools: {events: {events: {}}, free: {free: {}}, book: {create: {}}}"

func berlin(t testing.TB) integrations.Env {
	location, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return integrations.Env{Location: location}
}

const outlookZone = `BEGIN:VTIMEZONE
TZID:Eastern Standard Time
BEGIN:STANDARD
DTSTART:16010101T020000
TZOFFSETFROM:-0400
TZOFFSETTO:-0500
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=1SU;BYMONTH=11
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:-0500
TZOFFSETTO:-0400
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=2SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE
`

// icalObject wraps events, each given as its lines joined by spaces.
func icalObject(uid, zone string, events ...string) string {
	text := "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n" + zone
	for _, lines := range events {
		lines = strings.ReplaceAll(strings.ReplaceAll(lines, " ", "\n"), "_", " ")
		text += "BEGIN:VEVENT\nUID:" + uid + "\nDTSTAMP:20260101T000000Z\n" + lines + "\nEND:VEVENT\n"
	}
	return strings.ReplaceAll(text+"END:VCALENDAR\n", "\n", "\r\n")
}

// Summer time begins on 2027-03-14 in New York and on 2027-03-28 in Berlin, where it ends on 2027-10-31.
var calendarCases = []struct{ name, object, from, to, want string }{
	{
		"weekly across summer time, with an exception, a move and a cancellation",
		icalObject("a", "",
			"DTSTART;TZID=Europe/Berlin:20260105T090000 DTEND;TZID=Europe/Berlin:20260105T100000 RRULE:FREQ=WEEKLY EXDATE:20270405T070000Z,20270301T080000Z",
			"RECURRENCE-ID;TZID=Europe/Berlin:20270412T090000 DTSTART;TZID=Europe/Berlin:20270413T150000 DURATION:PT30M",
			"RECURRENCE-ID;TZID=Europe/Berlin:20270419T090000 DTSTART;TZID=Europe/Berlin:20270419T090000 DURATION:PT1H STATUS:CANCELLED"),
		"2027-03-22", "2027-04-20", "03-22T09:00+01 03-22T10:00+01, 03-29T09:00+02 03-29T10:00+02, 04-13T15:00+02 04-13T15:30+02",
	},
	{
		"a zone that only the object defines",
		icalObject("b", outlookZone, "DTSTART;TZID=Eastern_Standard_Time:20270308T090000 DURATION:PT1H RRULE:FREQ=WEEKLY;UNTIL=20270329T130000Z"),
		"2027-03-01", "2027-04-30", "03-08T15:00+01 03-08T16:00+01, 03-15T14:00+01 03-15T15:00+01, 03-22T14:00+01 03-22T15:00+01, 03-29T15:00+02 03-29T16:00+02",
	},
	{
		"all day, every year, on a day of 25 hours",
		icalObject("c", "", "DTSTART;VALUE=DATE:19901031 DTEND;VALUE=DATE:19901101 RRULE:FREQ=YEARLY"),
		"2027-10-31T23:30", "2027-11-02", "10-31 10-31",
	},
	{"all day ends at midnight", icalObject("d", "", "DTSTART;VALUE=DATE:20270601 DTEND;VALUE=DATE:20270603"), "2027-06-03", "2027-06-03", ""},
	{"one that began long before", icalObject("e", "", "DTSTART;VALUE=DATE:20270501 DURATION:P6W"), "2027-06-03T10:00", "2027-06-03T11:00", "05-01 06-11"},
	{"a time with no zone", icalObject("f", "", "DTSTART:20270701T090000 DTEND:20270701T100000 RRULE:FREQ=DAILY;COUNT=2"), "2027-07-02", "2027-07-09", "07-02T09:00+02 07-02T10:00+02"},
	{"an hour that comes twice", icalObject("g", "", "DTSTART;TZID=Europe/Berlin:20271031T023000 DURATION:PT1H"), "2027-10-31", "2027-10-31", "10-31T02:30+02 10-31T02:30+01"},
	{"a further date", icalObject("h", "", "DTSTART:20270801T090000Z DURATION:PT1H RRULE:FREQ=DAILY;COUNT=1 RDATE:20270901T100000Z"), "2027-09-01", "2027-09-01", "09-01T12:00+02 09-01T13:00+02"},
}

// periodsOf writes a result's rows without the year and the seconds.
func periodsOf(g *gatetest.Gate, tool, from, to, more string) string {
	g.T.Helper()
	result := g.Ask(tool, fmt.Sprintf(`{"from":%q,"to":%q%s}`, from, to, more))
	if result.Status != werk.Completed {
		return result.Text
	}
	var rows []string
	for _, row := range gjson.GetBytes(result.Output, "rows").Array() {
		rows = append(rows, row.Get("start").Str+" "+row.Get("end").Str)
	}
	return strings.NewReplacer("2027-", "", ":00+01:00", "+01", ":00+02:00", "+02").Replace(strings.Join(rows, ", "))
}

func cannedCalendar(t *testing.T, settings string, objects ...string) *gatetest.Gate {
	body := `<multistatus xmlns="DAV:">`
	for _, object := range objects {
		body += `<response><href>/a.ics</href><propstat><prop><calendar-data xmlns="urn:ietf:params:xml:ns:caldav">` + html.EscapeString(object) + `</calendar-data></prop></propstat></response>`
	}
	return gatetest.New(t, New, berlin(t), "url: "+gatetest.NewMockAPI(t, gatetest.Replying(207, body+"</multistatus>")).URL+"\n"+settings+calendarTools)
}

func TestOccurrences(t *testing.T) {
	for _, c := range calendarCases {
		if got := periodsOf(cannedCalendar(t, "", c.object), "events", c.from, c.to, ""); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
	added := icalObject("a", "", "DTSTART:20270104T080000Z DURATION:PT1H RDATE;VALUE=PERIOD:20270105T080000Z/PT3H,20270106T080000Z/20270106T120000Z")
	if got := periodsOf(cannedCalendar(t, "", added), "events", "2027-01-05", "2027-01-06", ""); got != "01-05T09:00+01 01-05T12:00+01, 01-06T09:00+01 01-06T13:00+01" {
		t.Errorf("added dates with lengths of their own: %s", got)
	}
	onwards := icalObject("a", "", "DTSTART:20270104T080000Z DURATION:PT1H RRULE:FREQ=WEEKLY", "RECURRENCE-ID;RANGE=THISANDFUTURE:20270111T080000Z DTSTART:20270115T080000Z DURATION:PT2H")
	if got := periodsOf(cannedCalendar(t, "", onwards), "events", "2027-01-22", "2027-01-28", ""); got != "01-22T09:00+01 01-22T11:00+01" {
		t.Errorf("a series that was moved from one occurrence on: %s", got)
	}
}

func TestFreeTimes(t *testing.T) {
	g := cannedCalendar(t, "hours: [09:00-12:00, 13-17]\ndays: Mon-Fri",
		icalObject("a", "", "DTSTART:20270326T093000 DTEND:20270326T140000"),
		icalObject("b", "", "DTSTART:20270326T100000 DTEND:20270326T110000"),
		icalObject("c", "", "DTSTART:20270326T150000 DTEND:20270326T160000 TRANSP:TRANSPARENT CLASS:PRIVATE SUMMARY:Doctor"),
		icalObject("d", "", "DTSTART;VALUE=DATE:20270330"))
	if got, want := periodsOf(g, "free", "2027-03-26", "2027-03-30", `,"minutes":45`), "03-26T14:00+01 03-26T17:00+01, 03-29T09:00+02 03-29T12:00+02, 03-29T13:00+02 03-29T17:00+02"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	g.Gives("events", `{"from":"2027-03-26T15:00","to":"2027-03-26T15:30"}`, `{"rows":[{"title":"(private)","start":"2027-03-26T15:00:00+01:00","end":"2027-03-26T16:00:00+01:00","shown_as_free":true}]}`)
	for times, want := range map[string]string{
		"2027-03-26T13:30 2027-03-26T14:30": "taken from 2027-03-26T09:30:00+01:00",
		"2027-03-30T09:00 2027-03-30T10:00": "taken from 2027-03-30 to 2027-03-30",
		"2027-03-29T11:30 2027-03-29T13:30": "outside the calendar's opening hours",
		"2027-03-27 2027-03-28":             "outside the calendar's opening hours",
		"2027-03-28T02:30 2027-03-28T04:00": "the clocks go forward",
		"2027-10-31T02:30 2027-10-31T04:00": "write 2027-10-31T02:30:00+02:00 or 2027-10-31T02:30:00+01:00",
		"2027-03-29T10:00 2027-03-29T09:00": "the end must be after the start",
		"2027-03-29T10:00 2027-03-29":       "give two times, or two dates",
		"2027-02-30 2027-03-01":             "is not a date",
	} {
		from, to, _ := strings.Cut(times, " ")
		g.Fails("book", fmt.Sprintf(`{"from":%q,"to":%q,"title":"x"}`, from, to), want)
	}
}

func TestAnEntryThatCannotBeReadIsNotTakenForFreeTime(t *testing.T) {
	for _, object := range []string{"BEGIN:VCALENDAR\r\nX;", icalObject("a", "", "DTSTART;TZID=Nowhere:20270326T093000"), icalObject("a", "", "DTSTART:20270326T093000Z RRULE:FREQ=OFTEN")} {
		cannedCalendar(t, "", object).Fails("free", `{"from":"2027-03-26","to":"2027-03-26"}`, "entry a.ics cannot be read")
	}
}

func TestRadicale(t *testing.T) {
	server := testenv.Radicale(t)
	t.Run("occurrences", func(t *testing.T) {
		for _, c := range calendarCases {
			address := server.Calendar(t)
			server.Send(t, http.MethodPut, address+"a.ics", c.object)
			if got := periodsOf(gatetest.New(t, New, berlin(t), "url: "+address+calendarTools), "events", c.from, c.to, ""); got != c.want {
				t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
			}
		}
	})
	t.Run("text and all-day events come back as they were sent", func(t *testing.T) {
		g := gatetest.New(t, New, berlin(t), "url: "+strings.TrimSuffix(server.Calendar(t), "/")+calendarTools)
		const row = `{"title":"Söhne, KG; a\\b\nEND:VEVENT","start":"2027-03-27","end":"2027-03-28","all_day":true}`
		g.Gives("book", `{"from":"2027-03-27","to":"2027-03-28","title":"Söhne, KG; a\\b\r\nEND:VEVENT"}`, `{"created":`+row+`}`)
		g.Gives("events", `{"from":"2027-03-28T23:00","to":"2027-03-30"}`, `{"rows":[`+row+`]}`)
	})
	t.Run("of several approved bookings for one time, one is made", func(t *testing.T) {
		g := gatetest.New(t, New, berlin(t), "url: "+server.Calendar(t)+calendarTools)
		var waiting []werk.Summary
		for minute := range 6 {
			waiting = append(waiting, g.Ask("book", fmt.Sprintf(`{"from":"2027-03-29T09:0%d","to":"2027-03-29T08:00Z","title":"Visit"}`, minute)))
		}
		var group sync.WaitGroup
		for _, summary := range waiting {
			group.Go(func() { g.Approve(summary) })
		}
		group.Wait()
		g.Approve(g.Ask("book", `{"from":"2027-03-29T10:00","to":"2027-03-29T11:00","title":"Next"}`))
		if got := periodsOf(g, "events", "2027-03-29", "2027-03-29", ""); strings.Count(got, ",") != 1 || !strings.HasSuffix(got, "10:00+02, 03-29T10:00+02 03-29T11:00+02") {
			t.Errorf("the calendar holds %s", got)
		}
	})
	t.Run("an address that is no calendar is not all free", func(t *testing.T) {
		gatetest.New(t, New, berlin(t), "url: "+server.Home+calendarTools).Fails("free", `{"from":"2027-03-29","to":"2027-03-29"}`, "not that of a calendar")
	})
}

func TestCalDAVMistakesAreNamedTogether(t *testing.T) {
	_, err := gatetest.FromYAML(t, New, integrations.Env{}, "url: http://127.0.0.1/\nhours: 17-9\ndays: montag\ntools: {a: {}, b: {create: {}, effect: read}, c: {free: {}, input_schema: {type: object}}}")
	for _, want := range []string{":2: hours", `"montag" is not a day`, "exactly one of events", "create is a write", `input has no "from"`} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("missing %q in:\n%v", want, err)
		}
	}
}

func FuzzCalendarObject(f *testing.F) {
	for _, c := range calendarCases {
		f.Add(c.object)
	}
	window := period{time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), time.Date(2027, 5, 1, 0, 0, 0, 0, time.UTC)}
	f.Fuzz(func(t *testing.T, text string) {
		events, _ := readObject(text, &zones{local: zoneOf(time.UTC), until: window.end, byID: map[string]zone{}}, window)
		for _, e := range events {
			if e.end.Before(e.start) || !e.overlaps(window) {
				t.Errorf("an event from %s to %s", e.start, e.end)
			}
		}
	})
}

func TestAnswersThatWouldFillTheMemoryAreRefused(t *testing.T) {
	const year = `{"from":"2027-01-01","to":"2027-12-31"}`
	deep := gatetest.NewMockAPI(t, gatetest.Replying(207, strings.Repeat("<a>", 1_000_000)))
	gatetest.New(t, New, berlin(t), "url: "+deep.URL+calendarTools).Fails("events", year, "nested too deeply")
	cannedCalendar(t, "", strings.Repeat("BE\r\n GIN:A\r\n", 20_000)).Fails("events", year, "more than 10000 parts")
	const hourly = "DTSTART:20270101T000000Z RRULE:FREQ=HOURLY"
	often := icalObject("a", "", hourly+";BYMINUTE=0,5,10,15,20,25,30")
	wordy := icalObject("a", "", hourly+" DESCRIPTION:"+strings.Repeat("x", 100_000))
	for _, object := range []string{often, wordy} {
		cannedCalendar(t, "", object).Fails("events", year, "ask for a shorter one")
	}
}
