package werk

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/werk/werk/internal/reason"
)

const cacheMissesCode = "cache_misses"

const cacheWarning = "The prompt cache has missed on several steps in a row, " +
	"so each pays for the whole conversation. " +
	"Check that no proxy or gateway changes the requests or drops their cache markers."

// accept records a reply. If it is discarded or a wrong answer, the event's text tells the model why.
func (s stepper) accept(received *Reply, maxTokens int) error {
	reply := &Reply{
		Blocks: slices.Clone(received.Blocks), Stop: received.Stop, Detail: received.Detail,
		Model: cmp.Or(s.tools.model.Name, "model"),
	}
	calls := countCalls(reply.Blocks)
	if reply.Stop == StopCalls && calls == 0 {
		reply.Stop = StopEnd
	}
	events, event := s.appendEvent(nil, EventReply)
	event.Reply, event.Usage, event.Elapsed = reply, s.priced(received.Usage), s.elapsed()
	reply.Discarded, event.Text = s.mustDiscard(reply, calls, maxTokens)
	if schema := s.start.OutputSchema; schema != nil && reply.Stop == StopEnd && !reply.Discarded {
		_, reply.Mistakes = readAnswer(schema, storable(reply.Text()))
	}
	if len(reply.Mistakes) > 0 {
		event.Text = correction(reply.Mistakes)
	}

	if s.conversation.cacheKeepsMissing(s.tools.model.Price, received.Usage) && !s.cacheWarned {
		var warning *Event
		events, warning = s.appendEvent(events, EventWarning)
		warning.Reason, warning.Text = reason.New(cacheMissesCode), cacheWarning
	}
	return s.session.commit(func() ([]Event, error) {
		normalize(reply.Blocks, s.conversation.calls)
		return events, nil
	})
}

func countCalls(blocks []Block) (calls int) {
	for i := range blocks {
		if blocks[i].Type == BlockCall {
			calls++
		}
	}
	return calls
}

// mustDiscard keeps a reply's calls from running unless the model stopped in order to make them.
func (s stepper) mustDiscard(reply *Reply, calls, maxTokens int) (discard bool, why string) {
	switch reply.Stop {
	case StopCalls:
		if limit := s.tools.limits.Calls; calls > limit {
			return true, fmt.Sprintf("Your last reply had %d tool calls, and the limit is %d, so none of them ran. "+
				"Make fewer at a time.", calls, limit)
		}
	case StopEnd, StopPause:
		if calls > 0 {
			return true, "Your last reply ended before its tool calls were complete, so none of them ran. " +
				"Make them again."
		}
	case StopMaxTokens:
		if calls > 0 || isBlank(reply.Text()) {
			return true, fmt.Sprintf("Your last reply was cut off at the limit of %d output tokens (max_tokens), "+
				"so no tool ran. Try again with shorter arguments or fewer calls.", maxTokens)
		}
	default:
		return true, ""
	}
	return false, ""
}

// normalize makes blocks safe to store and to send back. Some servers repeat
// call IDs, leave them out, or pass on arguments that are not JSON.
func normalize(blocks []Block, earlier map[string]*callState) {
	seen := map[string]bool{}
	for i := range blocks {
		b := &blocks[i]
		b.Text = storable(b.Text)
		if b.Raw != nil {
			b.Raw = redactor(nil).value(b.Raw)
		}
		if b.Type != BlockCall {
			continue
		}
		if earlier[b.ID] != nil || seen[b.ID] || !legalName(b.ID) {
			b.ID, b.Raw = newID("call_"), nil
		}
		seen[b.ID] = true
		if !legalName(b.Name) {
			b.Name, b.Raw = "invalid_name", nil
		}
		normalizeInput(b)
	}
}

// normalizeInput moves arguments that are not a JSON object to the call's Text.
func normalizeInput(call *Block) {
	given := bytes.TrimSpace(call.Input)
	input, err := compact(given)
	if err != nil || input[0] != '{' {
		input, call.Raw = json.RawMessage("{}"), nil
		call.Text = cmp.Or(call.Text, storable(string(given)))
	}
	call.Input = input
}
