package lint

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// catalogue is the names of all tools that exist.
type catalogue struct {
	known  map[string]bool
	byWord map[string][]string
}

func newCatalogue(known map[string]bool) *catalogue {
	c := &catalogue{known: known, byWord: map[string][]string{}}
	for name := range known {
		for _, word := range nameWords(name) {
			c.byWord[word] = append(c.byWord[word], name)
		}
	}
	for _, names := range c.byWord {
		slices.Sort(names)
	}
	return c
}

// nearest returns the known name with the most words in common with name.
func (c *catalogue) nearest(name string) string {
	const maxCandidates = 200 // a word that more names have tells nothing
	shared := map[string]int{}
	best := ""
	for _, word := range nameWords(name) {
		if len(c.byWord[word]) > maxCandidates {
			continue
		}
		weight := 2
		if isOneOf(word, readVerbs) || isOneOf(word, writeVerbs) {
			weight = 1
		}
		for _, candidate := range c.byWord[word] {
			shared[candidate] += weight
			if n := shared[candidate] - shared[best]; n > 0 || n == 0 && len(candidate) < len(best) {
				best = candidate
			}
		}
	}
	if shared[best] < 2 {
		return ""
	}
	return best
}

// checkPointers reports names that the text treats as tools and that are none.
func (s *subject) checkPointers(names *catalogue) {
	reported := map[string]bool{}
	check := func(text, path string) {
		words := strings.FieldsFunc(text, func(r rune) bool { return r != '-' && !isWordRune(r) })
		for i, word := range words {
			if !strings.Contains(word, "_") || names.known[word] || reported[word] || !pointsToTool(words, i) {
				continue
			}
			if bytes.Contains(s.InputSchema, []byte(`"`+word+`"`)) { // a parameter or an enum value
				continue
			}
			reported[word] = true
			fix := "Remove the pointer, or add that tool."
			if near := names.nearest(word); near != "" && near != s.Name {
				fix = "Point to a tool that exists, perhaps " + near + ", or remove the pointer."
			}
			s.report(ruleUnknownTool, path, fmt.Sprintf("the text points to %s, which is not a tool", word), fix)
		}
	}
	check(s.Description, "/description")
	for _, p := range s.params {
		check(p.description, p.path)
	}
}

// pointsToTool decides from its neighbours whether words[i] is meant as a tool's name.
func pointsToTool(words []string, i int) bool {
	at := func(j int) string {
		if j < 0 || j >= len(words) {
			return "."
		}
		return strings.ToLower(words[j])
	}
	if isOneOf(at(i+1), "tool|tools|werkzeug") || isOneOf(at(i-1), "tool|werkzeug|call|rufe") {
		return true
	}
	if isOneOf(at(i+1), "method*|parameter*|field|fields|argument*|value|action|option|feld") ||
		isOneOf(at(i-1), "method*|action") {
		return false
	}
	parts := nameWords(words[i])
	if len(parts) < 2 || !isOneOf(parts[0], readVerbs) &&
		!isOneOf(parts[0], writeVerbs) && !isOneOf(parts[len(parts)-1], readVerbs) {
		return false
	}
	const lead = "use|using|see|try|prefer|from|with|by|via|verwende|nutze|benutze|siehe|mit|aus|von|dafür|stattdessen"
	for back := 1; back <= 3; back++ { // "use get_a or get_b"
		if isOneOf(at(i-back), lead) {
			return true
		}
	}
	return false
}
