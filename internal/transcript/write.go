package transcript

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/rawjson"
)

const (
	// pieceBytes is how much of a large text is encoded at once.
	pieceBytes = 64 << 10
	// hugeBytes is the size of a result whose copies are worth a garbage collection.
	hugeBytes = 8 << 20
)

// WriteList writes events as a JSON array. Each is made whole only for as long as it is written.
func WriteList(ctx context.Context, w io.Writer, journal werk.Journal, events Events) error {
	out := &jsonWriter{w: w}
	out.raw("[")
	separator := ""
	for event, err := range events {
		if err != nil {
			return err
		}
		out.raw(separator)
		if err := WriteEvent(ctx, w, journal, event); err != nil {
			return err
		}
		separator = ","
	}
	out.raw("]")
	return out.err
}

// WriteObject writes one line of JSON: the fields of head, and then a list of whole events under "events".
func WriteObject(ctx context.Context, w io.Writer, journal werk.Journal, head any, events Events) error {
	out := &jsonWriter{w: w}
	out.value(head, "", "}")
	out.raw(`,"events":`)
	if out.err == nil {
		out.err = WriteList(ctx, w, journal, events)
	}
	out.raw("}\n")
	return out.err
}

// WriteEvent writes a whole event as JSON, without a copy of a large result's text or value.
func WriteEvent(ctx context.Context, w io.Writer, journal werk.Journal, e werk.Event) error {
	out := &jsonWriter{w: w}
	if e.Outcome == nil || e.Outcome.Rest == nil {
		e, out.err = Whole(ctx, journal, e)
		out.value(e, "", "")
		return out.err
	}
	if e.Outcome.Rest.Bytes >= hugeBytes {
		runtime.GC() // Otherwise the copies of several results pile up before one is freed.
	}
	whole, err := werk.WholeOutcome(ctx, journal, e.Outcome)
	if err != nil {
		return err
	}
	others := *whole
	e.Outcome, others.Text, others.Value = nil, "", nil
	out.value(e, "", "}")
	out.raw(`,"outcome":`)
	out.value(others, "", "}")
	if whole.Text != "" {
		out.raw(`,"text":`)
		out.text(whole.Text)
	}
	if len(whole.Value) > 0 {
		out.raw(`,"value":`)
		out.write(whole.Value)
	}
	out.raw("}}")
	return out.err
}

// A jsonWriter writes JSON in parts, and does nothing after its first error.
type jsonWriter struct {
	w      io.Writer
	buffer bytes.Buffer
	err    error
}

func (j *jsonWriter) write(data []byte) {
	if j.err == nil {
		_, j.err = j.w.Write(data)
	}
}

func (j *jsonWriter) raw(text string) { j.write([]byte(text)) }

// value writes a value's JSON without the given beginning and end.
func (j *jsonWriter) value(value any, beginning, end string) {
	j.buffer.Reset()
	j.err = errors.Join(j.err, rawjson.NewEncoder(&j.buffer).Encode(value))
	j.write(bytes.TrimSuffix(bytes.TrimPrefix(j.buffer.Bytes(), []byte(beginning)), []byte(end+"\n")))
}

func (j *jsonWriter) text(text string) {
	j.raw(`"`)
	for text != "" && j.err == nil {
		end := max(clip.RuneStart(text, pieceBytes), 1)
		j.value(text[:end], `"`, `"`)
		text = text[end:]
	}
	j.raw(`"`)
}
