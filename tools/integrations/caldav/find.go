package caldav

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

const aboutCollections = `<propfind xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><prop>` +
	`<resourcetype/><displayname/><current-user-principal/>` +
	`<c:calendar-home-set/><c:supported-calendar-component-set/>` +
	`</prop></propfind>`

// A collection is a calendar's address, and its name where that has been looked up.
type collection struct {
	address *url.URL
	name    string
}

// find returns the calendar in which a call works. With personal accounts, a url that is
// no calendar leads to the user's own (RFC 4791, section 6). Nothing of that is kept between calls.
func (c *calendar) find(ctx context.Context) (collection, error) {
	address := c.api.Base
	if !c.isPersonal {
		return collection{address: address}, nil
	}
	start, err := c.about(ctx, address)
	if err != nil || start.Calendar != nil {
		return collection{address, start.name()}, err
	}
	address, err = c.follow(address, start.Principal)
	if err != nil {
		return collection{}, err
	}
	principal, err := c.about(ctx, address)
	if err == nil {
		address, err = c.follow(address, principal.Home)
	}
	if err != nil {
		return collection{}, err
	}
	return c.chooseIn(ctx, address)
}

func (c *calendar) about(ctx context.Context, address *url.URL) (resource, error) {
	answer, err := c.ask(ctx, "PROPFIND", address, "0", aboutCollections)
	if err != nil || len(answer.Responses) == 0 {
		return resource{}, err
	}
	return answer.Responses[0], nil
}

func (c *calendar) follow(from *url.URL, hrefs []string) (*url.URL, error) {
	if len(hrefs) == 0 {
		return nil, errors.New("the url is not that of a calendar, and the server does not say where the user's are")
	}
	address, err := from.Parse(strings.TrimSpace(hrefs[0]))
	if err != nil || !c.api.Owns(address) {
		return nil, errors.New("the user's calendars are on another host than the url; name that one")
	}
	return address, nil
}

// chooseIn returns the one calendar of a home that takes events and has the configured name, if any.
func (c *calendar) chooseIn(ctx context.Context, home *url.URL) (collection, error) {
	answer, err := c.ask(ctx, "PROPFIND", home, "1", aboutCollections)
	if err != nil {
		return collection{}, err
	}
	var names []string
	var fitting []resource
	for _, r := range answer.Responses {
		if !r.takesEvents() {
			continue
		}
		names = append(names, r.name())
		if c.wanted == "" || strings.EqualFold(c.wanted, r.name()) || c.wanted == r.lastSegment() {
			fitting = append(fitting, r)
		}
	}
	if len(names) == 0 {
		return collection{}, errors.New("the user has no calendar on this server")
	}
	if len(fitting) != 1 {
		const text = "the user has the calendars %q; the integration's key calendar must name exactly one of them"
		return collection{}, fmt.Errorf(text, names)
	}
	address, err := c.follow(home, []string{fitting[0].Href})
	return collection{address, fitting[0].name()}, err
}

func (r resource) name() string { return cmp.Or(strings.Join(r.Name, ""), r.lastSegment()) }

func (r resource) lastSegment() string {
	segment, _ := url.PathUnescape(path.Base(strings.TrimSpace(r.Href)))
	return segment
}

func (r resource) takesEvents() bool {
	return r.Calendar != nil && (len(r.Components) == 0 || slices.Contains(r.Components, component{"VEVENT"}))
}
