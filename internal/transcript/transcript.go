// Package transcript reads a thread's events for those who show or score them:
// which run belongs to which, and what each call was. It decides nothing.
package transcript

import (
	"cmp"
	"time"

	"github.com/werk/werk"
)

// A Transcript is what the events so far say of a thread's runs. Its zero value is empty.
type Transcript struct {
	runs map[string]*Run
}

// A Run is a run's place in its tree, and its calls.
type Run struct {
	Root  string
	Depth int // zero for a root run
	// RootCall is the root run's call that leads to this run, or "" for a root run.
	RootCall string
	Calls
}

// Add takes in the thread's next event.
func (t *Transcript) Add(e *werk.Event) {
	if t.runs == nil {
		t.runs = map[string]*Run{}
	}
	if t.runs[e.Run] == nil {
		t.runs[e.Run] = &Run{Root: e.Run}
	}
	run := t.runs[e.Run]
	if e.Start != nil && e.Start.Parent != "" {
		parent := t.Run(e.Start.Parent)
		run.Root, run.Depth = parent.Root, parent.Depth+1
		run.RootCall = cmp.Or(parent.RootCall, e.Start.ParentCall)
	}
	run.Add(e)
}

// Run returns what is known of a run. One that has had no event counts as a root run.
func (t *Transcript) Run(id string) *Run { return cmp.Or(t.runs[id], &Run{Root: id}) }

// A Call is one call as far as it has got.
type Call struct {
	// Block is the call as it was made, with the arguments that an approver may have edited.
	werk.Block
	Started time.Time       // zero unless it has passed the gate
	Status  werk.CallStatus // empty until it has ended
	made    bool            // and not only foreseen
}

// Calls holds the calls of one run. Its zero value is empty.
type Calls struct {
	InOrder []*Call // without those of discarded replies, which never ran
	byID    map[string]*Call
}

// Add takes in the run's next event.
func (c *Calls) Add(e *werk.Event) {
	switch {
	case e.Reply != nil && !e.Reply.Discarded:
		for _, block := range e.Reply.Blocks {
			if block.Type == werk.BlockCall {
				c.begin(block)
			}
		}
	case e.Foreseen != nil:
		for _, block := range e.Foreseen {
			c.note(block)
		}
	case e.Decision != nil && e.Decision.Input != nil:
		c.Call(e.Call).Input = e.Decision.Input
	case e.Type == werk.EventCallStarted:
		if c.byID[e.Call] == nil { // its reply came before the first event that was seen
			c.begin(werk.Block{Type: werk.BlockCall, ID: e.Call, Name: e.Tool})
		}
		c.Call(e.Call).Started = e.Time
	case e.Outcome != nil:
		c.Call(e.Call).Status = e.Outcome.Status
	}
}

// begin adds a call that has been made. One that was foreseen keeps any edit that it has had since.
func (c *Calls) begin(block werk.Block) {
	call := c.byID[block.ID]
	if call == nil || call.made {
		call = c.note(block)
	}
	call.made = true
	c.InOrder = append(c.InOrder, call)
}

func (c *Calls) note(block werk.Block) *Call {
	if c.byID == nil {
		c.byID = map[string]*Call{}
	}
	c.byID[block.ID] = &Call{Block: block}
	return c.byID[block.ID]
}

// Call returns the call with this ID, or an empty one.
func (c *Calls) Call(id string) *Call { return cmp.Or(c.byID[id], &Call{}) }

// ByRoot sorts a thread's events by the run at the root of their tree.
func ByRoot(events []werk.Event) map[string][]werk.Event {
	var t Transcript
	byRoot := map[string][]werk.Event{}
	for _, event := range events {
		t.Add(&event)
		root := t.Run(event.Run).Root
		byRoot[root] = append(byRoot[root], event)
	}
	return byRoot
}

// Below yields the events of a run and of all runs below it.
func Below(events Events, run string) Events {
	return func(yield func(werk.Event, error) bool) {
		tree := map[string]bool{run: true}
		for event, err := range events {
			if event.Start != nil && tree[event.Start.Parent] {
				tree[event.Run] = true
			}
			if (err != nil || tree[event.Run]) && !yield(event, err) {
				return
			}
		}
	}
}
