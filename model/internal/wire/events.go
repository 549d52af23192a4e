package wire

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/sse"
)

var errMalformed = errors.New("the reply is not valid JSON")

// A Handler takes the JSON of one event, and reports whether the reply is complete.
// The next event overwrites the text, so a handler must clone what it keeps.
type Handler func(event string) (done bool, err error)

// Keeping returns a handler that gives h a copy of each event, which h may keep.
func Keeping(h Handler) Handler {
	return func(event string) (bool, error) { return h(strings.Clone(event)) }
}

// Handle passes on an event if it is whole.
func (h Handler) Handle(event string) (done bool, err error) {
	if nestsTooDeep(event) {
		return false, errTooDeep
	}
	if !gjson.Valid(event) {
		return false, errMalformed
	}
	return h(event)
}

// ReadEvents passes the data of each server-sent event to handle, until that
// is done or the data is [DONE]. If the stream ends first, it returns ErrCutShort.
func ReadEvents(r io.Reader, handle Handler) error {
	for event, err := range sse.Events(r, maxEventBytes) {
		switch {
		case errors.Is(err, sse.ErrTooLarge):
			return errLargeEvent
		case err != nil:
			return err
		case string(event.Data) == "[DONE]":
			return nil
		}
		done, err := handle.Handle(unsafe.String(unsafe.SliceData(event.Data), len(event.Data)))
		if event.Unfinished && errors.Is(err, errMalformed) {
			continue // to what cut it off
		}
		if done || err != nil {
			return err
		}
	}
	return ErrCutShort
}

// ReadReply reads a stream of events, or else the whole reply of a server that does not stream.
func ReadReply(contentType string, r io.Reader, event, whole Handler) error {
	if strings.HasPrefix(contentType, "text/html") {
		return &werk.ModelError{Err: errors.New("the server answered with a web page; check the model's base URL")}
	}
	if !strings.HasPrefix(contentType, "application/json") {
		return ReadEvents(r, event)
	}
	body, err := io.ReadAll(io.LimitReader(r, maxEventBytes+1))
	if err != nil {
		return err
	}
	if len(body) > maxEventBytes {
		return errLargeEvent
	}
	done, err := whole.Handle(string(body))
	if err == nil && !done {
		const text = "the server's answer is no model reply; check the model's provider and base URL"
		return &werk.ModelError{Err: fmt.Errorf("%s: %.200s", text, body)}
	}
	return err
}

// ParseInPlace reads an event into a struct, whose texts then share the event's memory.
func ParseInPlace(event string, into any) error {
	const flags = json.ZeroCopy | json.DontMatchCaseInsensitiveStructFields
	_, err := json.Parse(unsafe.Slice(unsafe.StringData(event), len(event)), into, flags)
	if err != nil {
		return fmt.Errorf("an event of the reply cannot be read: %w", err)
	}
	return nil
}

// ValueInPlace reads a part of an event, and shares its memory.
func ValueInPlace(raw []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(raw), len(raw)))
}

// Tokens reads a count, which no server can make negative or absurd.
func Tokens(count gjson.Result) int { return int(min(max(count.Float(), 0), 1e9)) }

// WithUsage notes on a failed attempt what it has used.
func WithUsage(err error, usage werk.Usage) error {
	if failure, ok := errors.AsType[*werk.ModelError](err); ok {
		failure.Usage = usage
	}
	return err
}
