package caldav

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

const (
	xmlType = "application/xml; charset=utf-8"
	// lookBack is how far before a period events are asked for. Radicale takes an
	// event with a DURATION of whole days to end after the first of them.
	lookBack = 62 * day
)

// A calendar is one collection on a CalDAV server, or each user's own.
type calendar struct {
	api        *rest.API
	location   *time.Location
	isPersonal bool
	wanted     string // the name of the one among a user's calendars
}

type multistatus struct {
	Responses []resource `xml:"response"`
}

type resource struct {
	Href       string      `xml:"href"`
	Data       []string    `xml:"propstat>prop>calendar-data"`
	Name       []string    `xml:"propstat>prop>displayname"`
	Calendar   *struct{}   `xml:"propstat>prop>resourcetype>calendar"`
	Principal  []string    `xml:"propstat>prop>current-user-principal>href"`
	Home       []string    `xml:"propstat>prop>calendar-home-set>href"`
	Components []component `xml:"propstat>prop>supported-calendar-component-set>comp"`
	Status     string      `xml:"status"`
}

type component struct {
	Name string `xml:"name,attr"`
}

func (c *calendar) ask(ctx context.Context, method string, address *url.URL, depth, body string) (*multistatus, error) {
	request := &rest.Request{
		Method: method,
		URL:    address,
		Header: http.Header{"Depth": {depth}, "Accept": {"application/xml"}},
	}
	request.SetBody(xmlType, []byte(xml.Header+body))
	response, err := c.api.Read(ctx, request)
	if err != nil {
		return nil, err
	}
	if response.Status != http.StatusMultiStatus {
		return nil, errors.New("the server's answer is not CalDAV; check the integration's url")
	}
	var answer multistatus
	if err := decodeXML(response.Body, &answer); err != nil {
		return nil, fmt.Errorf("the server's answer is not CalDAV: %s", err.Error())
	}
	return &answer, nil
}

func (c *calendar) Close() error { return c.api.Close() }

// logIn makes a request that any user of the server may make.
func (c *calendar) logIn(ctx context.Context) error {
	_, err := c.about(ctx, c.api.Base)
	return err
}

// Check returns the calendar's name. Any other collection would seem to be free at all times.
func (c *calendar) Check(ctx context.Context) (string, error) {
	answer, err := c.ask(ctx, "PROPFIND", c.api.Base, "0",
		`<propfind xmlns="DAV:"><prop><resourcetype/><displayname/></prop></propfind>`)
	if err != nil {
		return "", err
	}
	if len(answer.Responses) == 0 || answer.Responses[0].Calendar == nil {
		return "", errors.New("the url is not that of a calendar; it should end with the calendar's own name or ID")
	}
	return cmp.Or(strings.Join(answer.Responses[0].Name, ""), c.api.Base.Path), nil
}

// events returns the occurrences that touch a period, in order. Servers differ on
// zones and on expanding a series, so they are asked for more and both are done here.
func (c *calendar) events(ctx context.Context, in collection, window period) ([]event, error) {
	const layout = icalTime + "Z"
	answer, err := c.ask(
		ctx,
		"REPORT", in.address, "1",
		fmt.Sprintf(`<calendar-query xmlns="urn:ietf:params:xml:ns:caldav" xmlns:d="DAV:">`+
			`<d:prop><calendar-data/></d:prop><filter><comp-filter name="VCALENDAR"><comp-filter name="VEVENT">`+
			`<time-range start="%s" end="%s"/></comp-filter></comp-filter></filter></calendar-query>`,
			window.start.Add(-lookBack).UTC().Format(layout), window.end.Add(2*day).UTC().Format(layout)),
	)
	if err == nil && len(answer.Responses) == 0 && !c.isPersonal { // A personal one has just been found.
		_, err = c.Check(ctx)
	}
	if err != nil {
		return nil, err
	}
	known := &zones{local: zoneOf(c.location), until: window.end.AddDate(1, 0, 0), byID: map[string]zone{}}
	var events []event
	for _, response := range answer.Responses {
		data := strings.TrimSpace(strings.Join(response.Data, ""))
		if data == "" && strings.HasSuffix(response.Href, "/") && !strings.Contains(response.Status, "507") {
			continue // This is the collection itself.
		}
		// An entry that cannot be read is an error: passed over, its time would seem free.
		found, err := readObject(data, known, window)
		if err != nil {
			// Only the cause's text is kept, since an EOF here is no lost connection.
			return nil, fmt.Errorf("the calendar's entry %s cannot be read: %s", path.Base(response.Href), err.Error())
		}
		events = append(events, found...)
		if len(events) > maxEvents {
			return nil, errTooManyEvents
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(events, func(a, b event) int {
		return cmp.Or(a.start.Compare(b.start), a.end.Compare(b.end), cmp.Compare(a.title, b.title))
	})
	return events, nil
}

// create stores an event under the call's key, so that even a repeat could not make two.
func (c *calendar) create(ctx context.Context, in collection, e event, key string) error {
	source := ical.NewEvent()
	source.Props.SetText(ical.PropUID, key)
	source.Props.SetDateTime(ical.PropDateTimeStamp, time.Now().UTC())
	for name, moment := range map[string]time.Time{ical.PropDateTimeStart: e.start, ical.PropDateTimeEnd: e.end} {
		if e.allDay {
			source.Props.SetDate(name, moment.In(c.location))
		} else {
			source.Props.SetDateTime(name, moment.UTC())
		}
	}
	texts := map[string]string{
		ical.PropSummary:     e.title,
		ical.PropLocation:    e.location,
		ical.PropDescription: e.description,
	}
	for name, text := range texts {
		if text != "" {
			source.Props.SetText(name, text)
		}
	}
	whole := ical.NewCalendar()
	whole.Props.SetText(ical.PropVersion, "2.0")
	whole.Props.SetText(ical.PropProductID, "-//werk//werk//EN")
	whole.Children = append(whole.Children, source.Component)
	var body bytes.Buffer
	if err := ical.NewEncoder(&body).Encode(whole); err != nil {
		return werk.NotDone(err)
	}
	address := in.address.JoinPath(key + ".ics")
	request := &rest.Request{Method: http.MethodPut, URL: address, Header: http.Header{"If-None-Match": {"*"}}}
	request.SetBody("text/calendar; charset=utf-8", body.Bytes())
	_, err := c.api.Write(ctx, request, key)
	return err
}
