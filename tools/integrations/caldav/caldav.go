// Package caldav makes tools that read and book in a CalDAV calendar.
package caldav

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

// Config declares tools on one calendar.
type Config struct {
	URL      string            `json:"url" werk:"required,connection" jsonschema:"The calendar's own address; with personal accounts, the server's"`
	Auth     integrations.Auth `json:"auth,omitzero"`
	Calendar string            `json:"calendar,omitempty" jsonschema:"With personal accounts, the name of the calendar among several of a user"`
	// Hours and Days bound the free times, and what can be created.
	Hours []string        `json:"hours,omitempty" jsonschema:"Opening hours, such as 09:00-17:00; all day by default"`
	Days  []string        `json:"days,omitempty" jsonschema:"Such as mon-fri; every day by default"`
	Tools map[string]Tool `json:"tools" werk:"required"`
}

// Grant returns the OAuth client, or nil.
func (c Config) Grant() *integrations.OAuth2 { return c.Auth.OAuth2 }

// Tool has exactly one of Events, Free and Create. Without an input schema
// it gets a standard one, and a description to match.
type Tool struct {
	integrations.ToolConfig
	Events *Period `json:"events,omitempty" jsonschema:"Lists the events in a period"`
	Free   *Free   `json:"free,omitempty" jsonschema:"Lists the free times in a period"`
	Create *Event  `json:"create,omitempty" jsonschema:"Adds an event, unless its time is taken"`
}

// Period is two dates or times. A time with no offset is in the project's
// zone, and a date in To includes its day.
type Period struct {
	From string `json:"from,omitempty" jsonschema:"{{ input.from }} by default"`
	To   string `json:"to,omitempty" jsonschema:"{{ input.to }} by default"`
}

// Free looks for free times.
type Free struct {
	Period
	Minutes string `json:"minutes,omitempty" jsonschema:"The shortest time worth listing"`
}

// Event is an event to create. With two dates it lasts all day.
type Event struct {
	Period
	Title        string `json:"title,omitempty" jsonschema:"{{ input.title }} by default"`
	Description  string `json:"description,omitempty"`
	Location     string `json:"location,omitempty"`
	AllowOverlap bool   `json:"allow_overlap,omitempty" jsonschema:"Create it even if the time is taken or outside the opening hours"`
}

// New returns the tools of a calendar. With mistakes it returns them all, and
// an integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	c := &calendar{
		api:        rest.Open(in, integrations.Endpoint{BaseURL: config.URL, Auth: config.Auth}, "url"),
		location:   cmp.Or(env.Location, time.UTC),
		isPersonal: in.Personal() != nil,
		wanted:     config.Calendar,
	}
	c.api.Base = c.api.Base.JoinPath("/")
	in.Use(c)
	if c.isPersonal {
		in.Personal().Try = c.logIn
	} else if config.Calendar != "" {
		in.Fail(errors.New("it is for personal accounts; a shared calendar is named by its url"), "calendar")
	}
	spans, err := parseHours(config.Hours)
	in.Fail(err, "hours")
	days, err := parseDays(config.Days)
	in.Fail(err, "days")
	for _, name := range slices.Sorted(maps.Keys(config.Tools)) {
		declareCalendarTool(in, name, config.Tools[name], &calendarTool{calendar: c, hours: openingHours{spans, days}})
	}
	in.RefuseTemplates(config)
	return in.Done()
}

func declareCalendarTool(in *integrations.Integration, name string, tool Tool, t *calendarTool) {
	var kinds []string
	var when Period
	if tool.Events != nil {
		kinds, when = append(kinds, "events"), *tool.Events
	}
	if tool.Free != nil {
		kinds, when = append(kinds, "free"), tool.Free.Period
	}
	if tool.Create != nil {
		kinds, when = append(kinds, "create"), tool.Create.Period
	}
	if len(kinds) != 1 {
		in.Declare(name, name, tool.ToolConfig).Fail(
			errors.New("it needs exactly one of events, free and create, as in events: {}"),
		)
		return
	}
	kind := kinds[0]
	d := in.Declare(name, name, withStandardDefinition(tool.ToolConfig, kind))
	d.CheckDefinition()
	if d.Writes() != (kind == "create") {
		d.Fail(errors.New("create is a write, and events and free are reads"), "effect")
	}
	// An argument of the same name stands in for a field that is not set.
	field := func(key, source string) *expr.Template {
		if source == "" && slices.Contains([]string{"from", "to", "title"}, key) {
			source = "{{ input." + key + " }}"
		} else if source == "" && slices.Contains(d.Inputs, key) {
			source = "{{ input.?" + key + " }}"
		}
		return d.Text(source, kind, key)
	}
	t.from, t.to = field("from", when.From), field("to", when.To)
	identity := []any{tool, t.api.Base.String()}
	switch kind {
	case "events":
		d.Implement(nil, t.listEvents, identity...)
	case "free":
		t.minutes = field("minutes", tool.Free.Minutes)
		d.Implement(nil, t.listFree, identity...)
	default:
		t.title = field("title", tool.Create.Title)
		t.description = field("description", tool.Create.Description)
		t.place = field("location", tool.Create.Location)
		t.allowOverlap = tool.Create.AllowOverlap
		d.Implement(t.describe, t.book, identity...)
	}
}
