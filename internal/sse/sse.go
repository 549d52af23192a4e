// Package sse reads server-sent events.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"sync"
)

// ErrTooLarge is for an event, or a line, beyond the caller's limit.
var ErrTooLarge = errors.New("an event is too large")

type lineBuffer = [2048]byte

var lineBuffers = sync.Pool{New: func() any { return new(lineBuffer) }}

// An Event is the data of one event, without the space around it.
type Event struct {
	Data []byte // valid until the next event
	// Unfinished says that the stream ended before the event's blank line, so it may be cut off.
	Unfinished bool
}

// Events yields each event that has data. If reading fails, the error comes last.
func Events(r io.Reader, maxBytes int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		buffer := lineBuffers.Get().(*lineBuffer)
		defer lineBuffers.Put(buffer)
		lines := bufio.NewScanner(r)
		lines.Buffer(buffer[:], maxBytes)

		var data []byte
		dispatch := func(unfinished bool) bool {
			event := Event{Data: bytes.TrimSpace(data), Unfinished: unfinished}
			data = data[:0]
			return len(event.Data) == 0 || yield(event, nil)
		}
		for lines.Scan() {
			if len(lines.Bytes()) == 0 && !dispatch(false) {
				return
			}
			if value, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				data = append(data, bytes.TrimPrefix(value, []byte(" "))...)
				data = append(data, '\n')
			}
			if len(data) > maxBytes {
				yield(Event{}, ErrTooLarge)
				return
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			yield(Event{}, ErrTooLarge)
		} else if dispatch(true) && lines.Err() != nil {
			yield(Event{}, lines.Err())
		}
	}
}
