package werk

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/werk/werk/internal/reason"
)

const declinedNote = "A message and the work on it were left out here, because the model declined to answer it."

// declined deals with a reply that the model has refused to give.
func (s stepper) declined(detail string) error {
	if s.tools.fallback != nil {
		return s.record(s.fallingBack("declined", "declined to answer"))
	}
	text := strings.TrimSpace("The model declined to answer. " + detail)
	if s.parent == nil {
		text += "\n\nThis message is left out if the thread goes on."
	}
	return s.fail(text, reason.New("model_declined"))
}

// withhold leaves the last question and all after it out of later requests, which
// the model would decline too. Of its writes only the tools' names are passed on,
// since their arguments may hold what was declined.
func (c *conversation) withhold(writes []PastWrite) {
	for i := len(c.entries) - 1; i >= 0; i-- {
		c.entries[i].withheld = true
		if c.entries[i].question {
			c.notes = slices.Concat(c.entries[i].notes, c.notes)
			break
		}
	}
	c.summary = c.beforeTurn
	if !slices.ContainsFunc(c.notes, func(n note) bool { return n.text == declinedNote }) {
		c.tell(declinedNote)
	}
	calls := map[string]int{}
	for _, write := range writes {
		calls[write.Tool]++
	}
	for _, tool := range slices.Sorted(maps.Keys(calls)) {
		const text = "In that work, %s had already run %d time(s), which must not be repeated."
		c.tell(fmt.Sprintf(text, tool, calls[tool]))
	}
	c.rewritten = "a turn that the model declined was left out"
}
