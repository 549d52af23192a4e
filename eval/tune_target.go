package eval

import (
	"slices"

	"github.com/werk/werk"
)

// maxPlaces is the most places that one edit is asked to change.
const maxPlaces = 24

// A target is a finding with all that an edit for it may change.
type target struct {
	*finding
	places []Place
	tools  []string // those of the places
}

// nextTarget returns the worst mistake in the seen cases that an edit could fix. It
// skips the mistakes that an earlier edit failed to fix.
func (t *tuner) nextTarget() (target, bool) {
	for _, f := range findingsOf(t.seen.result.Cases) {
		if t.givenUp[f.mistake] {
			continue
		}
		next := target{finding: f}
		for _, place := range slices.Concat(f.Places, t.relatedPlaces(f)) {
			if len(next.places) < maxPlaces && t.mayChange(place) {
				next.places, next.tools = appendNew(next.places, place), appendNew(next.tools, place.Tool)
			}
		}
		if next.places != nil {
			return next, true
		}
	}
	return target{}, false
}

// relatedPlaces returns further places that the same edit may change: the tools that were called in place of the
// right ones, and the parameters that hold the same kind of value as those at fault, even if they never failed.
func (t *tuner) relatedPlaces(f *finding) (places []Place) {
	mistakes := map[mistake]bool{}
	for _, failure := range f.failures {
		if failure.Called != "" {
			places = appendNew(places, Place{Tool: failure.Called})
		}
		if failure.Subject != "" {
			mistakes[mistake{subject: failure.Subject, parameter: sharedMistake(failure).parameter}] = true
		}
	}
	for _, want := range t.wants {
		for _, field := range want.fields {
			subject := want.subject(field)
			if mistakes[mistake{subject: subject}] || mistakes[mistake{subject: subject, parameter: field.name}] {
				places = appendNew(places, Place{want.Tool, field.name})
			}
		}
	}
	return places
}

func (t *tuner) mayChange(place Place) bool {
	tool := toolOf(&t.agent, place.Tool)
	if tool == nil || place.Parameter != "" && parseSchema(tool.InputSchema).property(place.Parameter) == nil {
		return false
	}
	return t.Editable == nil || t.Editable(place.Tool, place.Parameter)
}

// toolOf returns the tool that the agent's model knows by this name, or nil.
func toolOf(agent *werk.Agent, name string) *werk.Tool {
	at := slices.IndexFunc(agent.Tools, func(tool werk.Tool) bool { return tool.Name == name && !tool.Internal })
	if at < 0 {
		return nil
	}
	return &agent.Tools[at]
}
