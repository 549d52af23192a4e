package programs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/shape"
)

const (
	// listedCalls is how many calls a report names one by one.
	listedCalls = 30
	// notReached stands for the status of a write that was raised ahead and never made.
	notReached werk.CallStatus = "not_reached"
)

// A ledger is what a program's calls came to, read from the journal. The model is
// always told of it, so a program cannot hide a failure by catching it.
type ledger struct {
	entries []*entry // in the order in which they ended
	files   []werk.File
}

type entry struct {
	Tool   string          `json:"tool"`
	Input  json.RawMessage `json:"input"`
	Status werk.CallStatus `json:"status"`
	// Message says why the call was not done, or what was unusual about it.
	Message string `json:"message,omitempty"`

	made, write, interrupted bool
	value                    json.RawMessage
}

func ledgerOf(events []werk.Event, run string) ledger {
	var l ledger
	byID := map[string]*entry{}
	for i := range events {
		e := &events[i]
		if e.Run != run {
			continue
		}
		call := byID[e.Call]
		switch e.Type {
		case werk.EventForeseen:
			for _, block := range e.Foreseen {
				byID[block.ID] = &entry{Tool: block.Name, Input: block.Input}
			}
		case werk.EventReply:
			for _, block := range e.Reply.Blocks {
				byID[block.ID] = &entry{Tool: block.Name, Input: block.Input, made: true}
			}
		case werk.EventCallStarted:
			call.write = e.Effect == werk.Write
		case werk.EventRequestOpened:
			call.interrupted = call.interrupted || e.Request.Kind == werk.KindUnknownOutcome
		case werk.EventCallEnded:
			call.end(e.Outcome)
			l.files = append(l.files, e.Outcome.Files...)
			if call.Tool != saveName {
				l.entries = append(l.entries, call)
			}
		}
	}
	return l
}

func (e *entry) end(outcome *werk.Outcome) {
	e.Status, e.Message, e.value = outcome.Status, outcome.Note, outcome.Value
	if outcome.Rest != nil && e.value == nil && strings.IndexAny(outcome.Text, "{[") == 0 {
		e.value = json.RawMessage(outcome.Text) // The beginning of a value is enough for its shape.
	}
	switch {
	case !e.made:
		e.Status = notReached
	case outcome.IsError() || e.interrupted:
		e.Message = outcome.Text
	}
}

// summary counts each tool's calls, gives the shape of what it returned, and names the calls that went otherwise.
func (l ledger) summary() string {
	var lines, unusual []string
	var tools []string
	byTool := map[string][]*entry{}
	previous := ""
	for _, e := range l.entries {
		if byTool[e.Tool] == nil {
			tools = append(tools, e.Tool)
		}
		byTool[e.Tool] = append(byTool[e.Tool], e)
		if e.Message == "" {
			continue
		}
		message := clip.To(e.Message, 400)
		if e.Message == previous {
			message = "the same"
		}
		previous = e.Message
		unusual = append(unusual, fmt.Sprintf("- %s, %s: %s", e, e.Status, message))
	}
	for _, tool := range firstOf(tools) {
		lines = append(lines, clip.To(tool, 100)+": "+counts(byTool[tool]))
	}
	lines = append(lines, firstOf(unusual)...)
	if more := len(unusual) - listedCalls; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(lines, "\n")
}

func firstOf(list []string) []string { return list[:min(len(list), listedCalls)] }

func (e *entry) String() string { return clip.To(e.Tool, 100) + " " + clip.To(string(e.Input), 200) }

func counts(calls []*entry) string {
	var statuses []werk.CallStatus
	count := map[werk.CallStatus]int{}
	for _, e := range calls {
		if count[e.Status] == 0 {
			statuses = append(statuses, e.Status)
		}
		count[e.Status]++
	}
	words := map[werk.CallStatus]string{
		notReached:      "not reached, so not done even if approved",
		werk.CallDryRun: "only shown, since this is a dry run",
	}
	var parts []string
	for _, status := range statuses {
		parts = append(parts, fmt.Sprintf("%d %s", count[status], cmp.Or(words[status], string(status))))
	}
	text := strings.Join(parts, ", ")
	if i := slices.IndexFunc(calls, func(e *entry) bool { return !e.write && e.value != nil }); i >= 0 {
		text += "; gave " + shape.OfValue(calls[i].value)
	}
	return text
}

// advice tells the model of a program that failed how to go on without repeating a write.
func (l ledger) advice() string {
	for _, e := range slices.Backward(l.entries) {
		if e.write && e.Status == werk.CallDone {
			return fmt.Sprintf("The last write that was done: %s. To go on, leave out those in "+
				"(await result(%q)).calls, a list of {tool, input, status}, whose status is \"done\".", e, Name)
		}
	}
	return ""
}

// record is the value of a program that failed: why, and each call but the reads that were done.
func (l ledger) record(cause string) (json.RawMessage, error) {
	isDoneRead := func(e *entry) bool { return !e.write && e.Status == werk.CallDone }
	calls := slices.DeleteFunc(append([]*entry{}, l.entries...), isDoneRead)
	return rawjson.Marshal(map[string]any{"error": cause, "calls": calls})
}

func joinParts(parts ...string) string {
	for i := range parts {
		parts[i] = strings.TrimRight(parts[i], "\n")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
