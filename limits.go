package werk

import (
	"fmt"
	"strings"
)

const (
	maxRepeats  = 3 // turns with the same calls and results that end a run
	maxDiscards = 3 // unusable replies in a row that end a run
)

// A limitError ends a run with the status Limit.
type limitError struct{ name, reason string }

func (e *limitError) Error() string { return e.reason }

func limitf(name, format string, args ...any) error {
	return &limitError{name, fmt.Sprintf(format, args...)}
}

// stepLimit returns the limit that forbids another model request, apart from money.
func stepLimit(r *run) error {
	r.session.mu.Lock()
	steps := r.Steps + r.lostReplies
	r.session.mu.Unlock()
	switch {
	case r.repeats+1 >= maxRepeats:
		return limitf("repeat", "the same call gave the same result %d times in a row", maxRepeats)
	case r.discards >= maxDiscards:
		return limitf("output", "the model's reply was cut off or malformed %d times in a row", maxDiscards)
	case r.wrongAnswers >= maxWrongAnswers:
		const text = "the answer did not fit output_schema in %d tries: %s"
		return limitf("output_schema", text, maxWrongAnswers, strings.Join(r.last.Mistakes, "; "))
	case steps >= r.tools.limits.Steps:
		return limitf("steps", "the step limit of %d was reached", r.tools.limits.Steps)
	}
	return storageLimit(r)
}

// storageLimit returns an error once a tree has stored all that its root run may.
func storageLimit(r *run) error {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	limit := r.tree.root.tools.limits.StoredMiB
	if r.tree.storedBytes>>20 >= limit {
		return limitf("storage", "the limit of %d MiB of stored results and files was reached", limit)
	}
	return nil
}

// storedBytes estimates what an event adds to the journal, with all that is stored beside it.
func storedBytes(e *Event) int {
	size := eventBytes(e)
	if e.End != nil && e.End.Rest != nil {
		size += e.End.Rest.Bytes
	}
	if e.Outcome == nil {
		return size
	}
	if e.Outcome.Rest != nil {
		size += e.Outcome.Rest.Bytes
	}
	for _, file := range e.Outcome.Files {
		size += file.Size
	}
	return size
}

// eventBytes estimates the size of an event itself.
func eventBytes(e *Event) int {
	const fields = 600
	size := fields + len(e.Text)
	switch {
	case e.Start != nil:
		size += len(e.Start.Input)
	case e.Reply != nil:
		size += messageBytes(Message{Blocks: e.Reply.Blocks})
	case e.Foreseen != nil:
		size += messageBytes(Message{Blocks: e.Foreseen})
	case e.Outcome != nil:
		size += resultBytes(&e.Outcome.Result)
	case e.Action != nil:
		size += len(e.Action.Body)
	case e.Request != nil:
		size += len(e.Request.Input)
	case e.End != nil:
		size += len(e.End.Output)
	}
	return size
}

func resultBytes(result *Result) int {
	size := len(result.Text) + len(result.Value)
	for _, media := range result.Media {
		size += len(media.Data)
	}
	for _, source := range result.Sources {
		size += len(source.Text)
	}
	return size
}
