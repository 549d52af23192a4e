package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk"
)

// checkOverlap finds tools among which a model has to guess. Tools are grouped
// by key, so the time grows with their number and not with its square.
func checkOverlap(subjects []*subject) {
	facts := map[string][]*subject{}
	texts := map[string]*subject{}
	for _, s := range subjects {
		if topic, _ := s.topicAndField(); topic != "" {
			key := topic + "|" + s.signature()
			facts[key] = append(facts[key], s)
		}
		if len(s.sentences) == 0 {
			continue
		}
		text := fmt.Sprint(s.sentences)
		if twin := texts[text]; twin == nil {
			texts[text] = s
		} else if twin.Name != s.Name {
			s.report(ruleOverlap, "/description", "the description is the same as that of "+twin.Name,
				"Say what sets the two apart, or keep only one.")
		}
	}
	for _, group := range facts {
		var names, fields []string
		for _, s := range group {
			if _, field := s.topicAndField(); !slices.Contains(fields, field) {
				names, fields = append(names, s.Name), append(fields, field)
			}
		}
		if len(fields) < 2 {
			continue
		}
		merged := merge(group[0], fields)
		enum, _ := json.Marshal(fields)
		group[0].report(ruleOverlap, "/name",
			prose(names, "and")+" take the same arguments and each return one part of the same thing",
			fmt.Sprintf(`Replace them with one tool, %s, that has a parameter "fields": {"type": "array", "items": {"type": "string", "enum": %s}}.`, merged.Name, enum),
		).Merged = merged
	}
}

// topicAndField splits the name of a read such as get_project_lead into
// get_project and lead. The topic is empty for a tool that fetches no single thing.
func (s *subject) topicAndField() (topic, field string) {
	verb, reads := s.verb()
	required := stringsOf(s.schema["required"])
	if !reads || s.writes() || len(required) == 0 || isOneOf(verb, "list*|auflisten|search|query|such*|find*") {
		return "", ""
	}
	at := slices.Index(s.name, verb)
	if at == len(s.name)-1 { // projekt_phase_abrufen
		if at < 2 {
			return "", ""
		}
		return s.name[0] + "_" + verb, strings.Join(s.name[1:at], "_")
	}
	key := nameWords(required[0])
	if at == len(s.name)-2 && len(required) == 1 && len(key) == 2 && key[0] != s.name[at+1] {
		// get_lead(project_id): the argument names the topic.
		return strings.Join(s.name[:at+1], "_") + "_" + key[0], s.name[at+1]
	}
	if at+2 >= len(s.name) {
		return "", ""
	}
	return strings.Join(s.name[:at+2], "_"), strings.Join(s.name[at+2:], "_")
}

// signature is the same for tools that take the same arguments.
func (s *subject) signature() string {
	var b strings.Builder
	for _, p := range s.params {
		fmt.Fprint(&b, p.name, ":", p.schema["type"], p.schema["enum"], ",")
	}
	return b.String()
}

func merge(first *subject, fields []string) *werk.Definition {
	topic, _ := first.topicAndField()
	properties := map[string]any{}
	if own, ok := first.schema["properties"].(map[string]any); ok {
		maps.Copy(properties, own)
	}
	properties["fields"] = map[string]any{
		"type":        "array",
		"items":       map[string]any{"type": "string", "enum": fields},
		"description": "Which fields to return. Omit it to return all of them.",
	}
	schema := maps.Clone(first.schema)
	schema["properties"] = properties
	raw, _ := json.Marshal(schema) // it was decoded from JSON
	nouns := slices.DeleteFunc(nameWords(topic), func(w string) bool { return isOneOf(w, readVerbs) })
	return &werk.Definition{
		Name: topic,
		Description: fmt.Sprintf("Returns facts about one %s: %s.",
			cmp.Or(strings.Join(nouns, " "), "record"), prose(fields, "and")),
		InputSchema: raw,
	}
}
