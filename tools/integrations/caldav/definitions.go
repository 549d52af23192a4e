package caldav

import (
	"cmp"
	"encoding/json"

	"github.com/werk/werk/tools/integrations"
)

const (
	timePattern = `"pattern":"^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}(:[0-9]{2})?(Z|[+-][0-9]{2}:[0-9]{2})?)?$"`

	periodProperties = `"from":{"type":"string",` + timePattern +
		`,"description":"The start in local time, such as 2027-03-01T09:00, or the first day, such as 2027-03-01"},` +
		`"to":{"type":"string",` + timePattern +
		`,"description":"The end in local time, such as 2027-03-01T17:00, or the last day, which is included"}`
	periodExample = `{"from":"2027-03-01","to":"2027-03-05"}`
)

// A standard is what a kind of tool has unless its configuration says otherwise.
type standard struct {
	effect, description, example string
	properties, required         string // beyond from and to
}

var standards = map[string]standard{
	"events": {
		effect: "read",
		description: "Lists the calendar's events in a period, with title, start and end. " +
			"Use it when someone asks what is planned. Do not use it to look for a free time or to book. " +
			"It does not return cancelled events or who attends.",
		example: periodExample,
	},
	"free": {
		effect: "read",
		description: "Lists the times in a period that are free in the calendar, within its opening hours. " +
			"Use it to find or check a time before booking. Do not use it to book. " +
			"It does not return the events that take up the other times.",
		example: periodExample,
		properties: `,"minutes":{"type":"integer","minimum":1,` +
			`"description":"The shortest free time to list, in minutes"}`,
	},
	"create": {
		effect: "write",
		description: "Adds an event to the calendar, unless its time is taken; two dates make it last all day. " +
			"Use it when the time and the subject are known. Do not use it to move or cancel an event. " +
			"It does not return other free times, and invites nobody.",
		example: `{"from":"2027-03-01T09:00","to":"2027-03-01T10:00","title":"Site visit"}`,
		properties: `,"title":{"type":"string","minLength":1,"description":"What the event is about"},` +
			`"description":{"type":"string","description":"Notes for the event"},` +
			`"location":{"type":"string","description":"Where it takes place"}`,
		required: `,"title"`,
	},
}

func withStandardDefinition(config integrations.ToolConfig, kind string) integrations.ToolConfig {
	s := standards[kind]
	config.Effect = cmp.Or(config.Effect, s.effect)
	config.Description = cmp.Or(config.Description, s.description)
	if config.InputSchema != nil {
		return config
	}
	config.InputSchema = json.RawMessage(`{"type":"object","properties":{` + periodProperties + s.properties +
		`},"required":["from","to"` + s.required + `],"additionalProperties":false}`)
	if config.InputExamples == nil {
		config.InputExamples = []json.RawMessage{json.RawMessage(s.example)}
	}
	return config
}
