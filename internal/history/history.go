// Package history picks from a thread's events.
package history

import "github.com/werk/werk"

// A Call is one that a reply made.
type Call struct {
	*werk.Block
	Number int         // its position among the calls of its conversation, from 1
	Ended  *werk.Event // nil while it is open
}

// Done reports whether the call has ended with success.
func (c Call) Done() bool { return c.Ended != nil && c.Ended.Outcome.Status == werk.CallDone }

// Calls returns those of a run's own conversation in the order in which they were
// made, whichever ended first: the calls of the earlier replies, and those of the last.
// A child run has a conversation to itself; the other runs of a thread share theirs.
func Calls(events []werk.Event, run string) (earlier, last []Call) {
	var calls []Call
	children := map[string]bool{}
	open := map[string]int{} // the index of each call of the last reply, by ID
	lastStart := 0
	for i := range events {
		e := &events[i]
		if e.Start != nil && e.Start.Parent != "" {
			children[e.Run] = true
			if e.Run == run {
				calls, lastStart = nil, 0
			}
		}
		if e.Run != run && (children[e.Run] || children[run]) {
			continue
		}
		if e.Reply != nil && !e.Reply.Discarded {
			lastStart = len(calls)
			clear(open)
			for j := range e.Reply.Blocks {
				if block := &e.Reply.Blocks[j]; block.Type == werk.BlockCall {
					open[block.ID] = len(calls)
					calls = append(calls, Call{Block: block, Number: len(calls) + 1})
				}
			}
		}
		if at, found := open[e.Call]; found && e.Outcome != nil {
			calls[at].Ended = e
		}
	}
	return calls[:lastStart], calls[lastStart:]
}
