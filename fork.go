package werk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/werk/werk/internal/live"
)

// maxRelatives bounds the forks of one conversation, since each reads the others' writes.
const maxRelatives = 200

// A Fork records how a thread was made from another.
type Fork struct {
	From   string `json:"from"`
	Before string `json:"before"` // the first run of From that it leaves out
	Agent  string `json:"agent"`
	Title  string `json:"title"` // of the first message that it inherits, if any
	DryRun bool   `json:"dry_run,omitempty"`
	// Files are the thread's own copies, which the journal attaches to it.
	Files []string `json:"files,omitempty"`
}

// Forked is a new thread, with what it takes to ask again what it leaves out.
type Forked struct {
	Thread
	Message     string `json:"message"`     // of the first run that is left out
	Attachments []File `json:"attachments"` // copies of that message's files
	// Writes have happened in the original or in its other forks since the starting point.
	Writes []WriteElsewhere `json:"writes"`
}

// Fork makes a new thread of all that came before one root run of a user's thread.
// The original stays as it is. The fork has its own copies of files and large
// results, and none of the original's costs or open requests.
//
// A thread and its forks tell each other's models of their writes, and no write
// that repeats one of them runs without an approval.
func (r *Runner) Fork(ctx context.Context, thread, before string, user User) (Forked, error) {
	journal := r.config.Journal
	original, err := journal.Thread(ctx, thread)
	if err == nil && original.Owner != user.named().ID {
		err = fmt.Errorf("thread %s: %w", thread, ErrNotFound)
	}
	if err != nil {
		return Forked{}, err
	}
	events, err := journal.Events(ctx, thread, 0)
	if err != nil {
		return Forked{}, err
	}
	cut := slices.IndexFunc(events, func(e Event) bool {
		return e.Run == before && e.Start != nil && e.Start.Parent == ""
	})
	if cut < 0 {
		return Forked{}, fmt.Errorf("run %s in thread %s: %w", before, thread, ErrNotFound)
	}
	relatives, err := livingRelatives(ctx, journal, events)
	if err != nil {
		return Forked{}, err
	}
	taken := throughLastRun(events[:cut])
	kept := inherit(taken)
	lostBriefing := r.dropStaleBriefings(ctx, kept, original.Agent, user.named())
	since, err := writesSince(ctx, journal, kept, events, relatives)
	if err != nil {
		return Forked{}, err
	}
	relatives = append(relatives, relative{thread, lastCopied(events)})

	id := newID("thr_")
	copier := fileCopier{ctx: ctx, journal: journal, from: thread, to: id, copied: map[string]bool{}}
	for i := range kept {
		copier.event(&kept[i])
	}
	forked := Forked{Message: events[cut].Text, Writes: append([]WriteElsewhere{}, since...)}
	forked.Attachments = append([]File{}, copier.files(events[cut].Start.Attachments)...)
	if copier.err != nil {
		return Forked{}, copier.err
	}

	now := time.Now().UTC()
	fork := &Fork{
		From: thread, Before: before, Agent: original.Agent, Title: titleOf(kept), DryRun: original.DryRun,
		Files: copier.made,
	}
	all := append([]Event{withRelatives(Event{Type: EventForked, Time: now, Fork: fork}, relatives...)}, kept...)
	made := relative{thread: id, copiedUpTo: int64(len(all))} // The journal numbers the events from 1.
	if len(since) > 0 {
		all = append(all, Event{Type: EventWrittenElsewhere, Time: now, Writes: since})
	}
	if lostBriefing || slices.ContainsFunc(events, func(e Event) bool { return e.Type == EventRedacted }) {
		all = append(all, Event{Type: EventRedacted, Time: now})
	}
	isRestore := func(e Event) bool { return e.Type == EventRestored }
	if original.Held || slices.ContainsFunc(events[len(taken):], isRestore) {
		all = append(all, Event{Type: EventRestored, Time: now})
	}
	for i := range all {
		all[i].Thread, all[i].Owner = id, original.Owner
	}
	// The relatives hear of the fork first, so that none can miss a write of it.
	branched := withRelatives(Event{Type: EventBranched, Time: now, Owner: original.Owner}, made)
	if err := r.announceFork(ctx, branched, relatives); err != nil {
		return Forked{}, err
	}
	if err := journal.Append(ctx, Lease{}, all); err != nil {
		return Forked{}, err
	}
	forked.Thread, err = journal.Thread(ctx, id)
	return forked, err
}

func (r *Runner) announceFork(ctx context.Context, event Event, relatives []relative) error {
	for _, other := range relatives {
		event.Thread = other.thread
		events := []Event{event}
		err := r.config.Journal.Append(ctx, Lease{}, events)
		if errors.Is(err, ErrNotFound) { // It has just been erased.
			continue
		}
		if err != nil {
			return err
		}
		r.hub.Notify(live.News{Thread: other.thread, Seq: events[0].Seq})
	}
	return nil
}

// livingRelatives returns the threads that events name as relatives, unless they have been erased.
func livingRelatives(ctx context.Context, journal Journal, events []Event) ([]relative, error) {
	var living []relative
	for i := range events {
		for _, other := range relativesIn(&events[i]) {
			_, err := journal.Thread(ctx, other.thread)
			if err == nil {
				living = append(living, other)
			} else if !errors.Is(err, ErrNotFound) {
				return nil, err
			}
		}
	}
	if len(living) >= maxRelatives {
		return nil, fmt.Errorf("%w fork: this conversation has %d forks; erase some, or start anew",
			ErrInvalid, len(living))
	}
	return living, nil
}

// lastCopied returns the Seq of the last event that a thread has inherited, or 0.
func lastCopied(events []Event) (seq int64) {
	for i := range events {
		if events[i].Copied {
			seq = events[i].Seq
		}
	}
	return seq
}

// titleOf takes a fork's title from its own events, so that the original's
// title does not survive the original's erasure.
func titleOf(inherited []Event) string {
	first := slices.IndexFunc(inherited, func(e Event) bool { return e.Start != nil })
	if first < 0 {
		return ""
	}
	return NewThread(&inherited[first]).Title
}

// dropStaleBriefings removes from inherited events each briefing that [Tool.Brief] would no longer
// give, such as one with a note that was deleted since. It reports whether it removed any. A briefing
// that is still true stays, which keeps the prompt cache warm.
func (r *Runner) dropStaleBriefings(ctx context.Context, inherited []Event, agent string, user User) (dropped bool) {
	const stale = "What you were told about the user here is out of date, and left out."
	present := sync.OnceValue(func() string {
		tools, err := r.resolve(ctx, agent, nil, user, nil, true)
		if err != nil {
			return ""
		}
		text, _ := briefing(ctx, tools.agent, user) // What cannot be confirmed is dropped.
		return text
	})
	for i := range inherited {
		e := &inherited[i]
		if e.Start == nil || e.Start.Briefing == "" || e.Start.Briefing == stale || e.Start.Briefing == present() {
			continue
		}
		e.Start = new(*e.Start)
		e.Start.Briefing, dropped = stale, true
	}
	return dropped
}

// throughLastRun leaves out what was said after the last run, since a fork says it again, up to date.
func throughLastRun(events []Event) []Event {
	for len(events) > 0 && events[len(events)-1].Run == "" {
		events = events[:len(events)-1]
	}
	return events
}

// inherit returns the events that a fork takes over. The model reads them as it
// did before, but they cost nothing, hold no key and ask nobody.
func inherit(events []Event) []Event {
	decided := map[string]bool{}
	for i := range events {
		if decision := events[i].Decision; decision != nil {
			decided[decision.Request] = true
		}
	}
	var kept []Event
	for _, e := range events {
		stillOpen := e.Type == EventRequestOpened && !decided[e.Request.ID]
		if stillOpen || slices.Contains([]EventType{EventForked, EventBranched, EventRedacted, EventCharged}, e.Type) {
			continue
		}
		e.Copied, e.Usage, e.Day, e.Claim, e.Release = true, nil, "", nil, nil
		kept = append(kept, e)
	}
	return kept
}
