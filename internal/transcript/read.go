package transcript

import (
	"bytes"
	"context"
	"io"
	"iter"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

// pageEvents is how many events a reader holds at once.
const pageEvents = 64

// Events are read one after another. After an error there are no more.
type Events = iter.Seq2[werk.Event, error]

// A PagedJournal can return a part of a thread.
type PagedJournal interface {
	EventsUpTo(ctx context.Context, thread string, after, last int64) ([]werk.Event, error)
}

// Read yields the events that a thread has had after a Seq, a page at a time, so
// that a long thread and a slow reader together cost no more than a page.
func Read(ctx context.Context, journal PagedJournal, thread werk.Thread, after int64) Events {
	return func(yield func(werk.Event, error) bool) {
		for from := after; from < thread.Seq; from += pageEvents {
			page, err := journal.EventsUpTo(ctx, thread.ID, from, min(from+pageEvents, thread.Seq))
			if err != nil {
				yield(werk.Event{}, err)
				return
			}
			for _, event := range page {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

// Of yields events that are in memory.
func Of(events []werk.Event) Events {
	return func(yield func(werk.Event, error) bool) {
		for _, event := range events {
			if !yield(event, nil) {
				return
			}
		}
	}
}

// Whole returns an event with all of a large result, of which it holds only the beginning.
func Whole(ctx context.Context, journal werk.Journal, e werk.Event) (_ werk.Event, err error) {
	e.Outcome, err = werk.WholeOutcome(ctx, journal, e.Outcome)
	return e, err
}

// WriteList writes events as a JSON array. Each is made whole only for as long as it is written.
func WriteList(ctx context.Context, w io.Writer, journal werk.Journal, events Events) error {
	if _, err := io.WriteString(w, "["); err != nil {
		return err
	}
	separator := ""
	for event, err := range events {
		if err == nil {
			event, err = Whole(ctx, journal, event)
		}
		if err == nil {
			err = writeValue(w, separator, event, "\n")
		}
		if err != nil {
			return err
		}
		separator = ","
	}
	_, err := io.WriteString(w, "]")
	return err
}

// WriteObject writes one line of JSON: the fields of head, and then a list of whole events under "events".
func WriteObject(ctx context.Context, w io.Writer, journal werk.Journal, head any, events Events) error {
	if err := writeValue(w, "", head, "}\n"); err != nil {
		return err
	}
	if _, err := io.WriteString(w, `,"events":`); err != nil {
		return err
	}
	if err := WriteList(ctx, w, journal, events); err != nil {
		return err
	}
	_, err := io.WriteString(w, "}\n")
	return err
}

// writeValue writes a prefix, and then a value's line of JSON without the given end.
func writeValue(w io.Writer, prefix string, value any, end string) error {
	text := bytes.NewBufferString(prefix)
	if err := rawjson.NewEncoder(text).Encode(value); err != nil {
		return err
	}
	_, err := w.Write(bytes.TrimSuffix(text.Bytes(), []byte(end)))
	return err
}
