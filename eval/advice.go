package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Advice is one mistake, which may be made with several tools, and what to change to end it.
type Advice struct {
	Change  string  `json:"change"`
	Classes []Class `json:"classes"`
	// Samples is how many samples it made fail.
	Samples int `json:"samples"`
	// Places is empty where the agent's instructions are at fault.
	Places []Place `json:"places,omitempty"`
}

// Place is a tool's description or, with Parameter, one of its parameters.
type Place struct {
	Tool      string `json:"tool"`
	Parameter string `json:"parameter,omitempty"`
}

func (p Place) String() string { return strings.TrimSuffix(p.Tool+"."+p.Parameter, ".") }

// A failure is a fault with the case and the sample that it is in.
type failure struct {
	Fault
	of     *CaseResult
	sample *Sample
}

func (f failure) place() Place { return Place{f.Tool, f.Parameter} }

// A mistake holds the facts that the failures of one finding have in common.
type mistake struct {
	class              Class
	subject, parameter string
	omitted            bool
	tools              [2]string
	change             string // for a mistake in one place
}

// A finding is an Advice with its failures.
type finding struct {
	Advice
	mistake  mistake
	failures []failure
}

// sharedMistake returns what a failure may have in common with those of other tools, or the zero mistake.
func sharedMistake(f failure) mistake {
	switch {
	case f.Subject != "" && f.Class == WrongFormat:
		return mistake{class: f.Class, subject: f.Subject}
	case f.Subject != "":
		return mistake{class: f.Class, subject: f.Subject, parameter: f.Parameter, omitted: f.Omitted}
	case f.Class == WrongTool: // one tool is taken for several
		return mistake{class: f.Class, tools: [2]string{f.Called}}
	case f.Class == MissingCall && len(f.sample.Calls) == 0: // the model answers without any tool
		return mistake{class: f.Class}
	case f.Class == ExtraCall && len(f.of.Expected) == 0: // it takes a tool where none is needed
		return mistake{class: f.Class}
	}
	return mistake{}
}

// mixUp returns the mistake of confusing two tools, in either direction.
func mixUp(f failure) mistake {
	if f.Class != WrongTool {
		return mistake{}
	}
	return mistake{class: f.Class, tools: [2]string{min(f.Tool, f.Called), max(f.Tool, f.Called)}}
}

// findingsOf groups the faults of cases by mistake. Those that made the most samples fail come first.
func findingsOf(cases []CaseResult) []*finding {
	var failures []failure
	for i := range cases {
		for j := range cases[i].Samples {
			for _, fault := range cases[i].Samples[j].Faults {
				failures = append(failures, failure{fault, &cases[i], &cases[i].Samples[j]})
			}
		}
	}
	var findings []*finding
	byMistake := map[mistake]*finding{}
	for i, m := range mistakesOf(failures) {
		if byMistake[m] == nil {
			byMistake[m] = &finding{mistake: m}
			findings = append(findings, byMistake[m])
		}
		byMistake[m].failures = append(byMistake[m].failures, failures[i])
	}
	for _, f := range findings {
		f.advise()
	}
	slices.SortStableFunc(findings, func(a, b *finding) int { return cmp.Compare(b.Samples, a.Samples) })
	return findings
}

// mistakesOf assigns a mistake to each failure. That is the first one which it shares with a failure at
// another place. If it shares none, the mistake is specific to its own place.
func mistakesOf(failures []failure) []mistake {
	mistakes := make([]mistake, len(failures))
	for _, rule := range []func(failure) mistake{sharedMistake, mixUp} {
		last, isShared := map[mistake]Place{}, map[mistake]bool{}
		for i, f := range failures {
			if mistakes[i] != (mistake{}) {
				continue
			}
			m := rule(f)
			if other, seen := last[m]; seen && other != f.place() {
				isShared[m] = true
			}
			last[m] = f.place()
		}
		for i, f := range failures {
			if m := rule(f); mistakes[i] == (mistake{}) && isShared[m] {
				mistakes[i] = m
			}
		}
	}
	for i, f := range failures {
		mistakes[i] = cmp.Or(mistakes[i], mistake{change: f.Change})
	}
	return mistakes
}

// advise derives the Advice from the failures.
func (f *finding) advise() {
	samples, places := map[*Sample]bool{}, map[Place]bool{}
	for _, failure := range f.failures {
		samples[failure.sample] = true
		f.Classes = appendNew(f.Classes, failure.Class)
		if failure.Tool != "" && !places[failure.place()] {
			places[failure.place()] = true
			f.Places = append(f.Places, failure.place())
		}
	}
	f.Samples, f.Change = len(samples), cmp.Or(f.mistake.change, f.sharedChange())
}

func (f *finding) sharedChange() string {
	var tools, parameters []string
	for _, place := range f.Places {
		tools, parameters = appendNew(tools, place.Tool), appendNew(parameters, place.Parameter)
	}
	switch {
	case f.mistake.subject == "" && f.mistake.class == WrongTool && f.mistake.tools[1] == "":
		return fmt.Sprintf("the descriptions of %s, for which %s was called", someOf(tools), f.mistake.tools[0])
	case f.mistake.subject == "":
		return "the descriptions of " + someOf(tools)
	}
	where := someOf(tools)
	if len(tools) > 2 {
		where = fmt.Sprintf("%d tools", len(tools))
	}
	if f.mistake.class == WrongFormat {
		return fmt.Sprintf("the schema and examples of %s in %s", someOf(parameters), where)
	}
	return fmt.Sprintf("the description of %s in %s", someOf(parameters), where)
}

// someOf words a list as "a and b", and a long one as "a, b, c and 4 more".
func someOf(names []string) string {
	const most = 3
	switch {
	case len(names) < 2:
		return strings.Join(names, "")
	case len(names) > most+1:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
