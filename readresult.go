package werk

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/werk/werk/internal/clip"
)

const (
	readResultName = "read_result"
	// footerBytes is the room that a capped text leaves for saying how to read on.
	footerBytes  = 200
	matchContext = 160
)

var readResultDefinition = Definition{
	Name: readResultName,
	Description: "Reads more of an earlier tool result that was cut short or removed, by range or by search. " +
		"Use it only when a result says so and you need the rest. " +
		"It does not run the tool again, and does not return newer data.",
	InputSchema: json.RawMessage(`{"type":"object","properties":{` +
		`"id":{"type":"string","description":"The id that the shortened result names."},` +
		`"offset":{"type":"integer","minimum":0,"description":"The byte to start at."},` +
		`"length":{"type":"integer","minimum":1,"description":"The most bytes to return."},` +
		`"search":{"type":"string","description":"Return only the places with this text."}},` +
		`"required":["id"],"additionalProperties":false}`),
}

type readResultInput struct {
	ID, Search     string
	Offset, Length int
}

func readResultTool() *Tool {
	return &Tool{Definition: readResultDefinition, Effect: Read, Public: true, Trusted: true, Run: Typed(readResult)}
}

func readResult(ctx context.Context, in readResultInput) (Result, error) {
	r := CallFrom(ctx).run
	var outcome *Outcome
	r.session.mu.Lock()
	if c := r.conversation.calls[in.ID]; c != nil {
		outcome = c.outcome
	}
	r.session.mu.Unlock()
	if outcome == nil {
		return Result{}, refusef("There is no result with the id %q in this conversation.", in.ID)
	}
	outcome, err := WholeOutcome(ctx, r.session.journal, outcome)
	if err != nil {
		return Result{}, err
	}
	text := outcome.Content()
	if in.Offset >= len(text) {
		return Result{}, refusef("The result has only %d bytes.", len(text))
	}
	room := r.tools.limits.ResultBytes - footerBytes
	room = min(room, max(cmp.Or(in.Length, room), 4)) // at least one character
	if in.Search != "" {
		return Result{Text: searchResult(text, in, room)}, nil
	}
	if outcome.Rows > 0 {
		room = wholeLines(text[in.Offset:], room)
	}
	return Result{Text: strings.Clone(excerpt(text, in.ID, in.Offset, room))}, nil // a slice would keep all of it in memory
}

// excerpt returns up to size bytes from offset, and says where to read on.
func excerpt(text, id string, offset, size int) string {
	from := clip.RuneStart(text, offset)
	to := clip.RuneStart(text, from+size)
	if to == len(text) {
		return text[from:]
	}
	return text[from:to] + readOn(id, from, to, len(text))
}

func readOn(id string, from, to, total int) string {
	const footer = "\n[Bytes %d to %d of %d. For more, call read_result with id %q and offset %d, or a search.]"
	return fmt.Sprintf(footer, from, to, total, id, to)
}

func searchResult(text string, in readResultInput, room int) string {
	needle := regexp.MustCompile("(?i)" + regexp.QuoteMeta(storable(in.Search)))
	var out strings.Builder
	for at := clip.RuneStart(text, in.Offset); ; {
		match := needle.FindStringIndex(text[at:])
		if match == nil {
			return cmp.Or(out.String(), "The result does not contain that text.")
		}
		start, end := at+match[0], at+match[1]
		from, to := clip.RuneStart(text, max(start-matchContext, 0)), clip.RuneStart(text, end+matchContext)
		if out.Len() > 0 && out.Len()+to-from > room {
			return fmt.Sprintf("%s[There are more matches. Search again with offset %d.]", out.String(), start)
		}
		fmt.Fprintf(&out, "[At byte %d] %s\n", from, text[from:to])
		// A match that the excerpt only begins must be found again.
		at = max(end, clip.RuneStart(text, max(to-len(in.Search), 0)))
	}
}
