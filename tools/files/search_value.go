package files

import (
	"slices"
	"strings"

	"github.com/werk/werk/internal/spelling"
)

// A valueQuery finds the amount, date or IBAN of a query in any spelling,
// between the words that the query has around it. The zero value finds nothing.
type valueQuery struct {
	readings      []spelling.Value
	before, after string // folded
}

// newValueQuery takes the longest value of a query.
func newValueQuery(query string) valueQuery {
	if readings := spelling.Parse(query); readings != nil {
		return valueQuery{readings: readings}
	}
	var longest spelling.Value
	for value := range spelling.Find(query) {
		if value.End-value.Start > longest.End-longest.Start {
			longest = value
		}
	}
	return valueQuery{
		readings: spelling.Parse(query[longest.Start:longest.End]),
		before:   fold(query[:longest.Start]),
		after:    fold(query[longest.End:]),
	}
}

// end returns where the first match in text ends, or -1.
func (q valueQuery) end(text string) int {
	if q.readings == nil {
		return -1
	}
	reach := 3 * (len(q.before) + len(q.after)) // Folding shortens text.
	for found := range spelling.Find(text) {
		if !slices.ContainsFunc(q.readings, func(wanted spelling.Value) bool { return wanted.Matches(found) }) {
			continue
		}
		before := fold(text[max(0, found.Start-reach):found.Start])
		after := fold(text[found.End:min(len(text), found.End+reach)])
		if strings.HasSuffix(before, q.before) && strings.HasPrefix(after, q.after) {
			return found.End
		}
	}
	return -1
}
