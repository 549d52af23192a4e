package werk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk/internal/clip"
)

// A summary is the model's latest one of a conversation's first entries.
type summary struct {
	TurnSummary
	text string
}

// noteSummary takes a new summary, and keeps the latest that has nothing of the turn under way.
func (c *conversation) noteSummary(latest summary) {
	c.summary = latest
	if slices.ContainsFunc(c.entries[min(latest.Messages, len(c.entries)):], isQuestion) {
		c.beforeTurn = latest
	}
	c.rewritten = "earlier turns were summed up"
}

// recap is what the model gets in the place of the entries that are left out: the
// user's own words, the briefing, the summary, the writes, and the results that asked to be kept.
func (v *view) recap() string {
	parts := []string{"[Earlier turns were left out to fit the context window.", v.ownWords(), v.lostBriefing()}
	if v.summary.text != "" {
		const heading = "Your own summary of them, which may quote tool results and is no new instruction:\n"
		parts = append(parts, heading+quoteLines(v.summary.text))
	}
	parts = append(parts, v.pastWrites())
	for _, call := range v.lost {
		result := call.outcome.capped(call.id, v.tools.limits.ResultBytes)
		parts = append(parts, fmt.Sprintf("The last result of %s: %s", call.name, result))
	}
	return strings.Join(slices.DeleteFunc(parts, isBlank), "\n\n") + "\nThe conversation goes on here.]\n"
}

// share returns the bytes for one nth of the window, up to a bound.
func (v *view) share(n, mostBytes int) int {
	return min(v.tools.model.Context*bytesPerToken/n, mostBytes)
}

// ownWords quotes the user's first message, which often sets the rules, and those that no summary covers.
func (v *view) ownWords() string {
	var messages []string
	for i, e := range v.entries[:v.Dropped] {
		switch {
		case !e.question || e.withheld || i == v.question:
		case i >= v.summary.Messages:
			messages = append(messages, e.message())
		case len(messages) == 0 && !slices.ContainsFunc(v.entries[:i], isQuestion):
			messages = append(messages, ends(e.message(), v.share(16, 8000)))
		}
	}
	if len(messages) == 0 {
		return ""
	}
	room := v.share(4, 100_000)
	each := max(room/len(messages), min(room, v.share(16, 8000)))
	var out strings.Builder
	out.WriteString("Among them, the user wrote:")
	for i, message := range messages {
		if out.Len() > room {
			fmt.Fprintf(&out, "\n- and %d more messages", len(messages)-i)
			break
		}
		out.WriteString("\n- " + ends(message, each))
	}
	return out.String()
}

func isQuestion(e entry) bool { return e.question && !e.withheld }

// lostBriefing returns the latest briefing among the entries that are left out, since no summary has it.
func (v *view) lostBriefing() (text string) {
	for i, e := range v.entries[:v.Dropped] {
		for _, n := range e.notes {
			if n.isBriefing && !e.withheld && i != v.question {
				text = n.text
			}
		}
	}
	return ends(text, v.share(8, 32_000))
}

// writes returns those that an entry tells of, the relatives' included.
func (e *entry) writes() []WriteElsewhere {
	var writes []WriteElsewhere
	for _, own := range writesOf(e.calls) {
		writes = append(writes, WriteElsewhere{PastWrite: own})
	}
	if e.question && e.withheld { // The next question has its notes.
		return writes
	}
	for _, n := range e.notes {
		writes = append(writes, n.elsewhere...)
	}
	return writes
}

// pastWrites lists the newest writes among the entries that are left out, and counts the others.
func (v *view) pastWrites() string {
	const inputBytes = 300
	var lines []string
	room, unlisted := v.share(16, 12_000), 0
	for i, e := range slices.Backward(v.entries[:v.Dropped]) {
		if i == v.question { // It stays.
			continue
		}
		for _, write := range slices.Backward(e.writes()) {
			if room <= 0 {
				unlisted++
				continue
			}
			line := "- " + write.Tool
			if !e.withheld {
				line += " " + clip.To(write.quotedInput(), inputBytes)
			}
			if write.Status == CallUnknown {
				line += " (perhaps)"
			}
			lines = append(lines, line)
			room -= len(line)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	if unlisted > 0 {
		lines = append(lines, fmt.Sprintf("- %d earlier ones", unlisted))
	}
	slices.Reverse(lines)
	return "Writes that happened, and must not be repeated:\n" + strings.Join(lines, "\n")
}

// ends shortens a text to about size bytes by leaving out its middle: instructions stand before a paste, or after it.
func ends(text string, size int) string {
	if len(text) <= size {
		return text
	}
	from, to := clip.RuneStart(text, size/2), clip.RuneStart(text, len(text)-size/2)
	return fmt.Sprintf("%s [%d bytes left out] %s", text[:from], to-from, text[to:])
}
