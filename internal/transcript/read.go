package transcript

import (
	"context"
	"iter"

	"github.com/werk/werk"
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

// ReadAll is Read from the first event on, for any journal.
func ReadAll(ctx context.Context, journal werk.Journal, id string) Events {
	paged, ok := journal.(PagedJournal)
	if !ok {
		events, err := journal.Events(ctx, id, 0)
		return unlessFailed(Of(events), err)
	}
	thread, err := journal.Thread(ctx, id)
	return unlessFailed(Read(ctx, paged, thread, 0), err)
}

func unlessFailed(events Events, err error) Events {
	if err == nil {
		return events
	}
	return func(yield func(werk.Event, error) bool) { yield(werk.Event{}, err) }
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

// Whole returns an event with all of a large result or output, of which it holds only a part.
func Whole(ctx context.Context, journal werk.Journal, e werk.Event) (_ werk.Event, err error) {
	if e.End != nil {
		end, err := werk.WholeEnd(ctx, journal, *e.End)
		e.End, e.Text = &end, end.TextOr(e.Text)
		return e, err
	}
	e.Outcome, err = werk.WholeOutcome(ctx, journal, e.Outcome)
	return e, err
}
