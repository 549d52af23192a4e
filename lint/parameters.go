package lint

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

func (s *subject) checkParameters() {
	for _, p := range s.params {
		if strings.TrimSpace(p.description) == "" && !has(p.schema, "description", "$ref", "const") {
			s.report(ruleUndescribed, p.path, "parameter "+p.name+" has no description",
				"Say what it means and where its value comes from, with an example.")
			continue
		}
		items, _ := p.schema["items"].(map[string]any)
		if !hasType(p.schema, "string") && !hasType(items, "string") ||
			has(p.schema, "enum", "const", "pattern", "format", "$ref") {
			continue
		}
		if keyword := formatAmong(p.description, func([]string) bool { return true }); keyword != "" {
			s.report(ruleFormat, p.path,
				"the format of "+p.name+" is given only in prose, so a wrong value is not caught", "Add "+keyword+".")
		} else if values := closedSet(p.description); values != nil {
			enum, _ := json.Marshal(values)
			s.report(ruleEnum, p.path,
				"the values of "+p.name+" are listed only in prose, so a wrong one is not caught",
				`Add "enum": `+string(enum)+".")
		} else if keyword := formatAmong(s.Description, func(words []string) bool { return slices.Contains(words, p.name) }); keyword != "" {
			s.report(ruleFormat, p.path, "the format of "+p.name+" is given only in the tool's description",
				"Add "+keyword+".")
		}
	}
	if properties, ok := s.schema["properties"].(map[string]any); ok {
		for _, name := range stringsOf(s.schema["required"]) {
			if _, ok := properties[name]; !ok {
				s.report(ruleRequired, "/input_schema/required",
					name+" is required, but is not among the properties", "Define it, or take it off the list.")
			}
		}
	}
}

// formatAmong returns the keyword for the first format in those sentences of text
// that are about the value. A format that holds only in some cases ("For a date
// field, …") or for one item of a long list cannot go into the schema.
func formatAmong(text string, aboutValue func(words []string) bool) string {
	const maxWords = 25
	for text := range strings.SplitSeq(text, ". ") {
		words := tokens(text)
		if len(words) == 0 || !aboutValue(words) || len(words) > maxWords ||
			isOneOf(strings.ToLower(words[0]), "for|if|when|für|wenn|falls") {
			continue
		}
		if keyword := formatIn(text); keyword != "" {
			return keyword
		}
	}
	return ""
}

// template matches placeholders such as MEG-YYYY-NNNN and TT.MM.JJJJ.
var template = sync.OnceValue(func() *regexp.Regexp {
	const run = `(?:Y{4}|J{4}|N{2,}|X{2,}|x{3,}|MM|DD|TT|HH|hh|mm|SS|ss)`
	return regexp.MustCompile(`\b(?:[A-Z]{1,6}-)?` + run + `(?:[-./:]` + run + `)+\b|\b[A-Z]{1,6}-` + run + `\b`)
})

// formatIn returns the schema keyword for a format that text describes, or "".
func formatIn(text string) string {
	t := newSentence(text)
	either := t.says("or|oder|range")
	shape := ""
	if t.says("yyyy*|jjjj|nn*|xx*|mm") {
		shape = template().FindString(text)
	}
	switch {
	case either && (t.says("iso 8601|iso8601|rfc 3339|rfc3339") || shape == "YYYY-MM-DD"):
		return `a "pattern" that covers each allowed form`
	case strings.Contains(text, "YYYY-MM-DDT"), t.says("rfc 3339|rfc3339"):
		return `"format": "date-time"`
	case shape == "YYYY-MM-DD" || shape == "JJJJ-MM-TT":
		return `"format": "date"`
	case t.says("iso 8601|iso8601") && t.says("duration|dauer"):
		return `"format": "duration"`
	case t.says("iso 8601|iso8601") && t.says("date|datum") && !t.says("time*|zeit*|uhrzeit"):
		return `"format": "date"`
	case t.says("iso 8601|iso8601"):
		return `"format": "date-time"`
	case shape != "":
		return fmt.Sprintf(`"pattern": %q`, patternOf(shape))
	case t.says("uuid") && !either:
		return `"format": "uuid"`
	case t.says("hex|hexadecimal") && t.says("character|characters|digit|digits|zeichen"):
		return `a "pattern" for the hexadecimal digits`
	}
	return ""
}

func patternOf(shape string) string {
	pattern := "^"
	for shape != "" {
		end := strings.IndexAny(shape+"-", "-./:")
		part := shape[:end]
		switch {
		case len(part) < 2 || strings.Trim(part, part[:1]) != "":
			pattern += part
		case part[0] == 'x' || part[0] == 'X':
			pattern += fmt.Sprintf("[A-Za-z0-9]{%d}", len(part))
		default:
			pattern += fmt.Sprintf("[0-9]{%d}", len(part))
		}
		if end == len(shape) {
			break
		}
		pattern += regexp.QuoteMeta(shape[end : end+1])
		shape = shape[end+1:]
	}
	return pattern + "$"
}

var valueLists = sync.OnceValue(func() []*regexp.Regexp {
	const (
		bare   = "[\"'`„]?[\\pL\\d_-]+[\"'`“]?"
		quoted = "[\"'`„][\\pL\\d_-]+[\"'`“]"
		last   = `,? (?:or|oder) `
		end    = `\s*(?:[.;)]|$)`
		lead   = `(?i)\b(?:one of|either|must be|(?:allowed|valid|possible|accepted|supported) values(?: are)?|options(?: are)?|` +
			`ein(?:er|es|e)? von|entweder|(?:erlaubte|gültige|mögliche|zulässige) werte(?: sind)?|erlaubt sind):? `
	)
	list := func(item string) string {
		return `(` + item + `(?:(?:, ?| ?\| ?)` + item + `)*(?:` + last + `|, ?| ?\| ?)` + item + `)`
	}
	return []*regexp.Regexp{
		regexp.MustCompile(lead + list(bare) + end),
		regexp.MustCompile(`(?:^|[:(,] ?)(` + quoted + `(?:, ` + quoted + `)*` + last + quoted + `)` + end),
		regexp.MustCompile(`[:(] ?(` + bare + `(?:, ` + bare + `)*` + last + bare + `)\)?\.?$`),
	}
})

// closedSet returns the values that text offers as the only ones, or nil.
func closedSet(text string) []string {
	t := newSentence(text)
	if !t.says("or|oder|one of|values|options|werte|von|erlaubt") ||
		t.says("e g|example*|such as|like|etc|including|any|z b|beispiel*|etwa|usw|wie") {
		return bulletedSet(text)
	}
	for i, pattern := range valueLists() {
		match := pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		values := strings.FieldsFunc(match[1], func(r rune) bool { return r != '-' && !isWordRune(r) })
		values = slices.DeleteFunc(values, func(v string) bool { return v == "or" || v == "oder" })
		// Without quotes or a lead-in, "owner (user or organization)" names kinds of values, not values.
		unmarked := i == 2
		if unmarked && (!t.says("status|state|order|sort*|direction|mode|type|kind|priority|level|unit|format|priorität|art|reihenfolge|stufe")) {
			continue
		}
		return values
	}
	return bulletedSet(text)
}

// bulletedSet reads "Options are:" followed by lines such as "- 'add' - adds it".
func bulletedSet(text string) []string {
	head, rest, _ := strings.Cut(text, "\n-")
	if rest == "" || !newSentence(head).says("options are|one of|values are|werte sind|eines von") {
		return nil
	}
	var values []string
	for line := range strings.SplitSeq(rest, "\n-") {
		if words := tokens(line); len(words) > 0 {
			values = append(values, words[0])
		}
	}
	if len(values) < 2 {
		return nil
	}
	return values
}
