package werk

import (
	"context"
	"strings"

	"github.com/werk/werk/internal/clip"
)

const (
	// pageEvents is how many events are read from the journal at once.
	pageEvents = 256
	// rememberedBytes is what stays in memory of a large result that no model will be shown again.
	rememberedBytes = 1000
)

// A pagedJournal can return a part of a thread.
type pagedJournal interface {
	EventsUpTo(ctx context.Context, thread string, after, last int64) ([]Event, error)
}

// readPage returns the next events of a thread, and reports whether more may follow.
func readPage(ctx context.Context, journal Journal, thread string, after int64) (events []Event, more bool, err error) {
	paged, ok := journal.(pagedJournal)
	if !ok {
		events, err = journal.Events(ctx, thread, after)
		return events, false, err
	}
	events, err = paged.EventsUpTo(ctx, thread, after, max(after, 0)+pageEvents)
	return events, len(events) == pageEvents, err
}

func hasRest(e *Event) bool { return e.Outcome != nil && e.Outcome.Rest != nil }

func anyHasRest(events []Event) bool {
	for i := range events {
		if hasRest(&events[i]) {
			return true
		}
	}
	return false
}

// foldAll folds stored events in. Those that may be shortened are copied first,
// since the journal may share them, and since one would keep its neighbours in memory.
func (s *session) foldAll(events []Event) {
	mustCopy := anyHasRest(events)
	for i := range events {
		e := &events[i]
		if mustCopy {
			e = new(*e)
		}
		s.foldAndForget(e)
	}
}

// foldAndForget folds an event in, and lets go of the large results that it puts
// out of every model's sight. A long thread thus takes memory for its window only.
func (s *session) foldAndForget(e *Event) {
	s.fold(e)
	r := s.runs[e.Run]
	switch {
	case hasRest(e) && !e.Outcome.Keep:
		if s.large == nil {
			s.large = map[*callState]*Event{}
		}
		s.large[r.calls[e.Call]] = e
		if r.start.Kind == PlanRun { // A plan reads the whole result, and never its beginning.
			s.forget(r.calls[e.Call])
		}
	case len(s.large) == 0:
	case e.Type == EventReset:
		entries := r.conversation.entries
		for _, trimmed := range entries[:min(e.Prefix.Trimmed, len(entries))] {
			s.forget(trimmed.calls...)
		}
	case e.Type == EventRunEnded && r.parent != nil && r.hasModel():
		s.forget(r.made...)
	}
}

func (s *session) forget(calls ...*callState) {
	for _, c := range calls {
		if e := s.large[c]; e != nil {
			delete(s.large, c)
			e.Outcome = shorterBeginning(e.Outcome)
			c.outcome = e.Outcome
		}
	}
}

// shorterBeginning returns an outcome that leaves more of its text to its Rest.
func shorterBeginning(outcome *Outcome) *Outcome {
	if len(outcome.Text) <= rememberedBytes {
		return outcome
	}
	short, rest := *outcome, *outcome.Rest
	short.Text = strings.Clone(outcome.Text[:clip.RuneStart(outcome.Text, rememberedBytes)])
	rest.Shown = len(short.Text)
	rest.Unshown += len(outcome.Content()) - len(short.Content())
	short.Rest = &rest
	return &short
}
