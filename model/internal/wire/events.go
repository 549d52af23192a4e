package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
)

// maxEventBytes bounds one event, and a reply that is not streamed.
const maxEventBytes = 32 << 20

var errMalformed = errors.New("the reply is not valid JSON")

// A Handler takes the JSON of one event, and reports whether the reply is complete.
type Handler func(event string) (done bool, err error)

// Handle passes on an event if it is whole.
func (h Handler) Handle(event string) (done bool, err error) {
	if !gjson.Valid(event) {
		return false, errMalformed
	}
	return h(event)
}

type lineBuffer = [2048]byte

var lineBuffers = sync.Pool{New: func() any { return new(lineBuffer) }}

// ReadEvents passes the data of each server-sent event to handle, until that
// is done or the data is [DONE]. If the stream ends first, it returns ErrCutShort.
func ReadEvents(r io.Reader, handle Handler) error {
	buffer := lineBuffers.Get().(*lineBuffer)
	defer lineBuffers.Put(buffer)
	lines := bufio.NewScanner(r)
	lines.Buffer(buffer[:], maxEventBytes)

	var data []byte
	for more := true; more; {
		more = lines.Scan()
		if line := lines.Bytes(); more && len(line) > 0 {
			if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				data = append(append(data, value...), '\n')
			}
			if len(data) > maxEventBytes {
				return bufio.ErrTooLong
			}
			continue
		}
		event := string(bytes.TrimSpace(data))
		data = data[:0]
		if event == "[DONE]" {
			return nil
		}
		// The last event may lack its blank line, or be cut off.
		if event != "" && (more || gjson.Valid(event)) {
			if done, err := handle.Handle(event); done || err != nil {
				return err
			}
		}
	}
	return cmp.Or(lines.Err(), ErrCutShort)
}

// ReadReply reads a stream of events, or else the whole reply of a server that does not stream.
func ReadReply(contentType string, r io.Reader, event, whole Handler) error {
	if strings.HasPrefix(contentType, "text/html") {
		return &werk.ModelError{Err: errors.New("the server answered with a web page; check the model's base URL")}
	}
	if !strings.HasPrefix(contentType, "application/json") {
		return ReadEvents(r, event)
	}
	body, err := io.ReadAll(io.LimitReader(r, maxEventBytes))
	if err != nil {
		return err
	}
	done, err := whole.Handle(string(body))
	if err == nil && !done {
		err = &werk.ModelError{Err: fmt.Errorf("the server's answer is no model reply; check the model's provider and base URL: %.200s", body)}
	}
	return err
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
