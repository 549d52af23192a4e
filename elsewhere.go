package werk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/werk/werk/internal/clip"
)

// A WriteElsewhere is a write of a relative: of the thread that this one is a fork of, or of another fork.
type WriteElsewhere struct {
	PastWrite
	Run    string    `json:"run"`
	Thread string    `json:"thread"`
	Title  string    `json:"title,omitempty"` // of its action, or else of its tool
	Time   time.Time `json:"time"`
	// TitleKey is that of its action.
	TitleKey string `json:"title_key,omitempty"`
	// Fingerprint takes the place of Input and Title once Thread has been erased.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// A relative is the thread that this one is a fork of, or another fork.
type relative struct {
	thread string
	// copiedUpTo is the Seq of its last inherited event. Its own writes come later, so the copies need not be read.
	copiedUpTo int64
}

func relativesIn(e *Event) (relatives []relative) {
	for _, thread := range e.Relatives {
		relatives = append(relatives, relative{thread, e.CopiedUpTo[thread]})
	}
	return relatives
}

// withRelatives returns an event that names these relatives.
func withRelatives(e Event, relatives ...relative) Event {
	e.CopiedUpTo = map[string]int64{}
	for _, other := range relatives {
		e.Relatives = append(e.Relatives, other.thread)
		if other.copiedUpTo > 0 {
			e.CopiedUpTo[other.thread] = other.copiedUpTo
		}
	}
	return e
}

type writeKey struct{ run, call string }

var writtenElsewhere = &doubt{
	"written_elsewhere", "another version of this thread has already made this write or one like it, " +
		"so it may happen twice",
}

// elsewhere is what a thread knows of its relatives.
type elsewhere struct {
	relatives    []relative
	known        map[writeKey]bool
	fingerprints map[string]bool
	// tools are those of the writes that were learnt of since the last root run completed.
	// A model that answers again words its write anew, so no fingerprint would match.
	tools map[string]bool
	// restored says that the fork leaves out a run from a backup, whose later writes nobody knows.
	// Like tools, it lasts until a root run completes.
	restored bool
	// handedOver holds the writes of related threads that were erased, since
	// they can no longer be read from those threads.
	handedOver []WriteElsewhere
	// redacted says that events have changed since the model's prefix was last recorded.
	redacted bool
}

func (w *elsewhere) add(writes []WriteElsewhere) {
	if w.known == nil {
		w.known, w.fingerprints, w.tools = map[writeKey]bool{}, map[string]bool{}, map[string]bool{}
	}
	for _, write := range writes {
		w.known[writeKey{write.Run, write.Call}] = true
		w.fingerprints[cmp.Or(write.Fingerprint, fingerprintOf(write.Tool, write.Input))] = true
		w.tools[withoutSource(write.Tool)] = true
	}
}

func (w *elsewhere) repeatedBy(c *callState) bool {
	if len(w.known) == 0 {
		return false
	}
	return w.tools[withoutSource(c.name)] || w.fingerprints[fingerprintOf(c.name, c.arguments())]
}

// foldRelatives applies an event that is about the thread's relatives.
func (s *session) foldRelatives(e *Event) {
	s.elsewhere.relatives = append(s.elsewhere.relatives, relativesIn(e)...)
	switch e.Type {
	case EventRestored:
		s.elsewhere.restored = s.elsewhere.restored || e.Run == ""
	case EventRedacted:
		s.elsewhere.handedOver, s.elsewhere.redacted = append(s.elsewhere.handedOver, e.Writes...), true
	case EventPrefix, EventReset:
		s.elsewhere.redacted = s.elsewhere.redacted && s.runs[e.Run].parent != nil
	case EventWrittenElsewhere:
		s.elsewhere.add(e.Writes)
		told := note{text: elsewhereNote(e.Writes), elsewhere: e.Writes}
		if e.Run == "" {
			s.conversation.notes = append(s.conversation.notes, told)
		} else {
			s.conversation.interject(told)
		}
	}
}

func (w WriteElsewhere) quotedInput() string {
	if w.Fingerprint != "" {
		return "(its arguments were erased with that version)"
	}
	return string(w.Input)
}

func elsewhereNote(writes []WriteElsewhere) string {
	const listed, inputBytes = 50, 300
	var out strings.Builder
	out.WriteString("This conversation was also continued in another version, which you do not see. " +
		"These writes happened there and still stand. Do not repeat them unless the user asks for a second one:")
	for _, write := range writes[:min(len(writes), listed)] {
		fmt.Fprintf(&out, "\n- %s %s", write.Tool, clip.To(write.quotedInput(), inputBytes))
		if write.Status == CallUnknown {
			out.WriteString(" (perhaps)")
		}
	}
	if more := len(writes) - listed; more > 0 {
		fmt.Fprintf(&out, "\n- and %d more", more)
	}
	return out.String() + "\n"
}

// learnOfRelatives records the writes of the thread's relatives that it does not know yet.
func (r *run) learnOfRelatives(ctx context.Context) error {
	s := r.session
	s.mu.Lock()
	relatives := slices.Clone(s.elsewhere.relatives)
	s.mu.Unlock()
	if len(relatives) == 0 {
		return nil
	}
	writes, err := writesOfRelatives(ctx, s.journal, relatives)
	if err != nil {
		return err
	}
	return s.commit(func() ([]Event, error) {
		if s.elsewhere.redacted {
			s.conversation.rewritten = "what was erased elsewhere was left out"
		}
		// What was handed over comes first, since a relative may have been erased after it was read.
		news := distinctWrites(slices.Concat(s.elsewhere.handedOver, writes))
		news = slices.DeleteFunc(news, func(write WriteElsewhere) bool {
			inherited := s.runs[write.Run] != nil
			return inherited || s.elsewhere.known[writeKey{write.Run, write.Call}]
		})
		if len(news) == 0 {
			return nil, nil
		}
		return []Event{{Type: EventWrittenElsewhere, Run: r.Root, Writes: news}}, nil
	})
}

// inTurnWithRelatives has start record a write once the relatives' writes are known, and while none of them
// starts one. Two versions may go on at the same moment, as when both have waited for the same account.
func (g gate) inTurnWithRelatives(ctx context.Context, call *Call, start func() error) error {
	g.session.mu.Lock()
	isAlone := len(g.session.elsewhere.relatives) == 0
	g.session.mu.Unlock()
	if isAlone {
		return start()
	}
	// The owner is all that relatives are sure to share, since any of them may be erased.
	release, err := g.awaitClaim(ctx,
		Claim{Key: hash("relatives", g.Owner), Holder: call.Key, For: g.session.lease.TTL})
	if errors.Is(err, ErrClaimed) { // It must not pass for a once key that is taken.
		return fmt.Errorf("%w: other versions of this thread keep writing", ErrUnavailable)
	}
	if err != nil {
		return err
	}
	defer release()
	if err := g.learnOfRelatives(ctx); err != nil {
		return err
	}
	return start()
}

// writesSince returns the writes of an original and its relatives that a fork's inherited events do not tell of.
func writesSince(
	ctx context.Context, journal Journal, inherited, original []Event, relatives []relative,
) ([]WriteElsewhere, error) {
	others, err := writesOfRelatives(ctx, journal, relatives)
	if err != nil {
		return nil, err
	}
	known := distinctWrites(writesIn(inherited))
	since := distinctWrites(slices.Concat(known, others, writesIn(original)))[len(known):]
	slices.SortStableFunc(since, func(a, b WriteElsewhere) int { return a.Time.Compare(b.Time) })
	return since, nil
}

// distinctWrites keeps the first mention of each write.
func distinctWrites(writes []WriteElsewhere) []WriteElsewhere {
	seen := map[writeKey]bool{}
	return slices.DeleteFunc(writes, func(write WriteElsewhere) bool {
		key := writeKey{write.Run, write.Call}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// writesOfRelatives returns the writes that each of them has made itself.
func writesOfRelatives(ctx context.Context, journal Journal, relatives []relative) ([]WriteElsewhere, error) {
	var writes []WriteElsewhere
	for _, other := range relatives {
		events, err := journal.Events(ctx, other.thread, other.copiedUpTo)
		if err != nil {
			return nil, err
		}
		writes = append(writes, ownWrites(events)...)
	}
	return writes, nil
}

func ownWrites(events []Event) []WriteElsewhere {
	anothers := func(e Event) bool { return e.Copied || len(e.Writes) > 0 }
	return writesIn(slices.DeleteFunc(slices.Clone(events), anothers))
}

// writesIn returns all writes that a thread's events tell of, and that took effect or may have.
func writesIn(events []Event) []WriteElsewhere {
	s := &session{}
	s.runs, s.conversation = map[string]*run{}, newConversation()
	var writes []WriteElsewhere
	starts := map[writeKey]*Event{}
	var order []writeKey
	for i := range events {
		e := &events[i]
		s.fold(e)
		writes = append(writes, e.Writes...)
		key := writeKey{e.Run, e.Call}
		if e.Type == EventCallStarted && e.Effect == Write && starts[key] == nil {
			starts[key], order = e, append(order, key)
		}
	}
	for _, key := range order {
		start := starts[key]
		title, titleKey := start.Title, ""
		if start.Action != nil && start.Action.Title != "" {
			title, titleKey = start.Action.Title, start.Action.TitleKey
		}
		for _, write := range writesOf([]*callState{s.runs[key.run].calls[key.call]}) {
			writes = append(writes, WriteElsewhere{
				PastWrite: write, Run: key.run, Thread: start.Thread,
				Title: title, TitleKey: titleKey, Time: start.Time,
			})
		}
	}
	return writes
}
