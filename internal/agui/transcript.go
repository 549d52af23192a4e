package agui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/transcript"
)

// An Event is one of the protocol's events, or an object inside one.
type Event map[string]any

// A Transcript follows one root run, and says what the front end must be told.
type Transcript struct {
	input    *Input
	run      string
	messages []any // the client's up to the user's last, and then the run's
	thread   transcript.Transcript
	attempts int // the model's replies and failed attempts so far
	streamed int // the bytes of the coming reply that have been sent
	open     []werk.Request
	// resultBytes is the size of the results in messages.
	resultBytes int
	// Rest is the run's last event if it has ended or waits, and otherwise nil.
	Rest *werk.Event
}

// NewTranscript returns an empty transcript of a run.
func NewTranscript(input *Input, run string) *Transcript {
	t := &Transcript{input: input, run: run, messages: []any{}}
	last, _ := input.lastOfUser()
	for _, message := range input.Messages[:last+1] {
		t.messages = append(t.messages, message)
	}
	return t
}

// Started is the first event of every response.
func (in *Input) Started() Event {
	return Event{"type": "RUN_STARTED", "threadId": in.ThreadID, "runId": in.RunID}
}

// Failed is an event that ends a response.
func Failed(code, message string) Event {
	return Event{"type": "RUN_ERROR", "code": code, "message": message}
}

// Snapshot replaces the client's messages, whatever it has missed or got in vain.
func (t *Transcript) Snapshot() Event {
	return Event{"type": "MESSAGES_SNAPSHOT", "messages": slices.Clone(t.messages)}
}

// Begun reports whether the run has anything to show.
func (t *Transcript) Begun() bool { return t.attempts > 0 }

// Open returns the requests of the run's tree that are not decided.
func (t *Transcript) Open() []werk.Request { return slices.Clone(t.open) }

// maxResultBytes bounds the whole results that one response holds.
const maxResultBytes = 16 << 20

// WantsWhole reports whether an event has only the beginning of a result that the front end is to get whole.
func (t *Transcript) WantsWhole(e werk.Event) bool {
	if e.Run != t.run || e.Outcome == nil || e.Outcome.Rest == nil {
		return false
	}
	return t.resultBytes+e.Outcome.Rest.Bytes <= maxResultBytes
}

// contentOf gives a value as JSON, which front ends parse, also where the model has read it as a table.
func contentOf(e werk.Event) string {
	outcome := *e.Outcome
	outcome.Rows = 0
	if outcome.Rest == nil {
		return outcome.Content()
	}
	const note = "%s\n[This is only the beginning. The whole result is at /api/v1/threads/%s/events/%d.]"
	return fmt.Sprintf(note, outcome.Content(), e.Thread, e.Seq)
}

func (t *Transcript) callID(call string) string { return t.run + ":" + call }
func (t *Transcript) messageID() string         { return t.run + "#" + strconv.Itoa(t.attempts) }

// Add takes in the thread's next event.
func (t *Transcript) Add(e werk.Event) []Event {
	t.thread.Add(&e)
	if t.thread.Run(e.Run).Root != t.run || !e.Wakes() { // a preview or a restore leaves a run at rest
		return nil
	}
	if t.Rest != nil && t.Rest.End == nil {
		t.Rest = nil
	}
	switch {
	case e.Request != nil:
		t.open = append(t.open, *e.Request)
	case e.Decision != nil:
		t.open = slices.DeleteFunc(t.open, func(request werk.Request) bool { return request.ID == e.Decision.Request })
	case e.Run != t.run:
	case e.Type == werk.EventDelta:
		return t.text(e.Text)
	case e.Type == werk.EventRetry, e.Reply != nil && (e.Reply.Discarded || len(e.Reply.Mistakes) > 0):
		return t.void()
	case e.Reply != nil:
		return t.reply(e.Reply)
	case e.Outcome != nil:
		id, call, content := t.callID(e.Call)+":result", t.callID(e.Call), contentOf(e)
		t.resultBytes += len(content)
		t.messages = append(t.messages, Event{"id": id, "role": "tool", "toolCallId": call, "content": content})
		return []Event{
			{"type": "TOOL_CALL_RESULT", "messageId": id, "role": "tool", "toolCallId": call, "content": content},
		}
	case e.Type == werk.EventRunWaiting, e.Type == werk.EventRunEnded:
		t.Rest = &e
		return t.endText()
	}
	return nil
}

func (t *Transcript) text(delta string) (events []Event) {
	if delta == "" {
		return nil
	}
	if t.streamed == 0 {
		events = append(events, Event{"type": "TEXT_MESSAGE_START", "messageId": t.messageID(), "role": "assistant"})
	}
	t.streamed += len(delta)
	return append(events, Event{"type": "TEXT_MESSAGE_CONTENT", "messageId": t.messageID(), "delta": delta})
}

func (t *Transcript) endText() []Event {
	if t.streamed == 0 {
		return nil
	}
	t.streamed = 0
	return []Event{{"type": "TEXT_MESSAGE_END", "messageId": t.messageID()}}
}

// void takes back the text of an attempt that has failed.
func (t *Transcript) void() []Event {
	events := t.endText()
	if t.attempts++; events != nil {
		events = append(events, t.Snapshot())
	}
	return events
}

func (t *Transcript) reply(reply *werk.Reply) []Event {
	text, id := cmp.Or(reply.Text(), reply.Notes()), t.messageID()
	events := t.text(text[min(t.streamed, len(text)):])
	events = append(events, t.endText()...)
	message := Event{"id": id, "role": "assistant"}
	if text != "" {
		message["content"] = text
	}
	var calls []Event
	for _, block := range reply.Blocks {
		if block.Type != werk.BlockCall {
			continue
		}
		call, arguments := t.callID(block.ID), cmp.Or(block.Text, string(block.Input), "{}")
		calls = append(
			calls, Event{"id": call, "type": "function", "function": Event{"name": block.Name, "arguments": arguments}},
		)
		message["toolCalls"] = calls
		events = append(events,
			Event{"type": "TOOL_CALL_START", "toolCallId": call, "toolCallName": block.Name, "parentMessageId": id},
			Event{"type": "TOOL_CALL_ARGS", "toolCallId": call, "delta": arguments},
			Event{"type": "TOOL_CALL_END", "toolCallId": call})
	}
	if t.attempts++; text != "" || calls != nil {
		t.messages = append(t.messages, message)
	}
	return events
}

// Conclude returns the event for a run at Rest, and whether it ends the
// response. It does not while only other people can decide what the run waits for.
func (t *Transcript) Conclude(mayDecide func(werk.Request) bool) (event Event, last bool) {
	finished := Event{"type": "RUN_FINISHED", "threadId": t.input.ThreadID, "runId": t.input.RunID}
	switch end := t.Rest.End; {
	case end == nil:
		var interrupts []Event
		for _, request := range t.open {
			if mayDecide(request) {
				interrupts = append(interrupts, t.interrupt(request))
			}
		}
		if interrupts == nil {
			return Event{"type": "CUSTOM", "name": "werk.waiting", "value": Event{"requests": t.Open()}}, false
		}
		finished["outcome"] = Event{"type": "interrupt", "interrupts": interrupts}
	case end.Status == werk.Cancelled:
		finished["outcome"] = Event{"type": "cancelled"}
	case end.Status == werk.Completed:
		finished["outcome"] = Event{"type": "success"}
		finished["result"] = Event{
			"run":     t.run,
			"thread":  t.Rest.Thread,
			"sources": append([]werk.Source{}, end.Sources...),
		}
	default:
		return Failed(string(end.Status), t.Rest.Text), true
	}
	return finished, true
}
