package werk

import (
	"encoding/json"
	"slices"
	"time"
)

// An Erasure is what must change in a thread's relatives (its original and its forks) when the thread is erased.
// They lose their quotes of its writes. They keep a hash of each write, so that they still ask before they repeat
// it. A journal that erases threads applies the Erasure in the same transaction.
type Erasure struct {
	Relatives []string // none if the thread has nothing that they could quote
	thread    string
	writes    []WriteElsewhere // its own, without their content
}

// ErasureOf returns the Erasure for the thread that has these events, which must be all of them.
func ErasureOf(events []Event) Erasure {
	var erasure Erasure
	var wrote bool
	for i := range events {
		e := &events[i]
		erasure.thread, erasure.Relatives = e.Thread, append(erasure.Relatives, e.Relatives...)
		wrote = wrote || e.Type == EventCallStarted && e.Effect == Write
	}
	if !wrote || len(erasure.Relatives) == 0 {
		return Erasure{}
	}
	for _, write := range ownWrites(events) {
		erasure.writes = append(erasure.writes, write.erased())
	}
	return erasure
}

// For applies the erasure to all events of one relative. It returns the events that replace the
// stored ones with the same Seq, and one event to append. That event lists the erased thread's
// writes, since the relative may not have seen them all.
func (x Erasure) For(relative []Event) (replaced []Event, redacted Event) {
	quotesIt := func(write WriteElsewhere) bool { return write.Thread == x.thread && write.Fingerprint == "" }
	for _, e := range relative {
		if !slices.ContainsFunc(e.Writes, quotesIt) {
			continue
		}
		e.Writes = slices.Clone(e.Writes)
		for i, write := range e.Writes {
			if quotesIt(write) {
				e.Writes[i] = write.erased()
			}
		}
		replaced = append(replaced, e)
	}
	last := &relative[len(relative)-1]
	return replaced, Event{
		Type: EventRedacted, Thread: last.Thread, Owner: last.Owner, Seq: last.Seq + 1, Time: time.Now().UTC(),
		Writes: x.writes,
	}
}

func (w WriteElsewhere) erased() WriteElsewhere {
	w.Fingerprint, w.Input, w.Title = fingerprintOf(w.Tool, w.Input), json.RawMessage("{}"), ""
	return w
}
