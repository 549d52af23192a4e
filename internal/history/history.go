// Package history picks from a thread's events.
package history

import "github.com/werk/werk"

// Results returns the ends of the calls in a run's own conversation, oldest
// first. A child run has one to itself; the other runs of a thread share theirs.
func Results(events []werk.Event, run string) (results []*werk.Event) {
	children := map[string]bool{}
	for i := range events {
		e := &events[i]
		if e.Start != nil && e.Start.Parent != "" {
			if children[e.Run] = true; e.Run == run {
				results = nil
			}
		}
		if e.Outcome != nil && (e.Run == run || !children[e.Run] && !children[run]) {
			results = append(results, e)
		}
	}
	return results
}
