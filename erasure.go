package werk

import (
	"encoding/json"
	"slices"
	"time"
)

// An Erasure is what erasing a thread means for its relatives. They lose what they
// quote of its writes, and keep a hash of each, so that they still repeat none unasked.
// A journal that erases threads applies it in the same transaction.
type Erasure struct {
	Relatives []string // none if the thread has nothing that they could quote
	thread    string
	writes    []WriteElsewhere // its own, without their content
}

// ErasureOf takes all events of the thread that is to be erased.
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

// For takes all events of a relative. It returns those that replace the stored ones
// with their Seq, and the event to append, which has the writes that it may not know yet.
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
