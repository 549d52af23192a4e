package werk

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/werk/werk/internal/reason"
)

var repeatInRetry = &doubt{"repeats_write", "an earlier attempt may already have made this write"}

// Retry returns the task that takes up a plan's run which ended short of its goal.
// The new run is in the same thread, with the same input and files. Up to the last
// write of the earlier attempts, it takes over the result of each call that
// succeeded, and it makes the others anew. A write that may still be a repeat asks
// a person. However often the task is started, it gives one run.
func (r *Runner) Retry(ctx context.Context, id string) (Task, error) {
	run, err := r.row(ctx, id)
	if err != nil {
		return Task{}, err
	}
	if !run.Status.Ended() || run.Status == Completed || run.Parent != "" {
		return Task{}, fmt.Errorf("%w run: %s is %s, so there is nothing to try again", ErrInvalid, id, run.Status)
	}
	events, err := r.config.Journal.Events(ctx, run.Thread, 0)
	if err != nil {
		return Task{}, err
	}
	at := slices.IndexFunc(events, func(e Event) bool { return e.Run == id && e.Start != nil })
	if at < 0 || events[at].Start.Kind != PlanRun {
		return Task{}, fmt.Errorf("%w run: only a workflow's run can be tried again", ErrInvalid)
	}
	start := events[at].Start
	restored := func(e Event) bool { return e.Run == id && e.Type == EventRestored }
	task := Task{
		Agent: start.Agent, Message: events[at].Text, Input: start.Input, User: start.User, Origin: start.Origin,
		Thread: run.Thread, Now: start.Now, Key: "retry:" + id, retries: id,
		Restored: start.Restored || slices.ContainsFunc(events, restored),
	}
	if task.Now.IsZero() { // The calls that are taken over must get the same arguments as before.
		task.Now = run.Started
	}
	for _, file := range start.Attachments {
		task.Attachments = append(task.Attachments, file.ID)
	}
	return task, nil
}

// firstAttemptID returns the ID that a run had in the first attempt, or would have had there.
func (r *run) firstAttemptID() string {
	if r.parent != nil {
		return childID(r.parent.firstAttemptID(), r.start.ParentCall)
	}
	if r.start.Retries == "" {
		return r.ID
	}
	r.session.mu.Lock()
	earlier := r.session.runs[r.start.Retries]
	r.session.mu.Unlock()
	return earlier.firstAttemptID()
}

// attempts is what a tree knows of the runs that it retries. They have ended, so it never changes.
type attempts struct {
	roots  []*run // newest first
	writes []PastWrite
	// settled holds the calls that succeeded and that are not made again.
	settled map[*callState]bool
}

// earlier needs the session's lock.
func (t *tree) earlier() *attempts {
	if t.writes.earlier != nil {
		return t.writes.earlier
	}
	found := &attempts{settled: map[*callState]bool{}}
	runs := t.root.session.runs
	for root := runs[t.root.start.Retries]; root != nil; root = runs[root.start.Retries] {
		found.roots = append(found.roots, root)
		found.writes = append(found.writes, writesOf(root.made)...)
		found.settle(root, false)
	}
	t.writes.earlier = found
	return found
}

// settle marks the calls of a run that a write has followed, since it may rest on their results.
// A later read is made again, so that it sees what has been mended meanwhile.
func (a *attempts) settle(r *run, written bool) {
	for _, c := range slices.Backward(r.made) {
		if c.child != nil {
			a.settle(c.child, written)
		}
		written = written || len(writesOf([]*callState{c})) > 0
		a.settled[c] = written && c.outcome != nil && c.outcome.Status == CallDone
	}
}

// counterpart returns the call that stood in the place of c in an earlier attempt, or nil.
func counterpart(c *callState, root *run) *callState {
	if above := c.run.callAbove(); above != nil {
		earlier := counterpart(above, root)
		if earlier == nil || earlier.child == nil {
			return nil
		}
		root = earlier.child
	}
	earlier := root.calls[c.id]
	if earlier == nil || earlier.name != c.name || !bytes.Equal(earlier.input, c.input) {
		return nil
	}
	return earlier
}

// takenOver returns the outcome that an earlier attempt has for a plan's call, or nil.
func (g gate) takenOver(c *callState) *Outcome {
	if g.tree.root.start.Retries == "" || g.ledByModel() {
		return nil
	}
	g.session.mu.Lock()
	defer g.session.mu.Unlock()
	attempts := g.tree.earlier()
	for _, root := range attempts.roots {
		earlier := counterpart(c, root)
		if attempts.settled[earlier] {
			outcome := *earlier.outcome
			outcome.Sources = slices.Clone(outcome.Sources)
			outcome.Reason = reason.New("taken_over")
			return &outcome
		}
	}
	return nil
}

// mayRepeatAttempt reports whether an earlier attempt may have made a write that was not taken over.
// A model words the same write anew each time, so for one the tool alone counts.
func (t *tree) mayRepeatAttempt(c *callState) bool {
	if t.root.start.Retries == "" {
		return false
	}
	tool, fingerprint := fingerprintOf(c.name, nil), fingerprintOf(c.name, c.arguments())
	isNew := !slices.ContainsFunc(t.earlier().roots, func(root *run) bool { return root.hasMade(c.id) })
	return slices.ContainsFunc(t.earlier().writes, func(write PastWrite) bool {
		switch {
		case modelCallBehind(c) != nil:
			return fingerprintOf(write.Tool, nil) == tool
		case write.Tool != c.name:
			return false
		case isNew && !t.root.hasMade(write.Call): // The write's step may have been renamed.
			return true
		}
		return write.Call == c.id || fingerprintOf(write.Tool, write.Input) == fingerprint
	})
}

// hasMade reports whether a run, or one below it, has made a call with this ID.
func (r *run) hasMade(id string) bool {
	below := func(c *callState) bool { return c.child != nil && c.child.hasMade(id) }
	return r.calls[id] != nil || slices.ContainsFunc(r.made, below)
}
