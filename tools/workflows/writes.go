package workflows

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/werk/werk"
)

const (
	writesHeading   = "\nWrites that happened: "
	maxListedWrites = 20
)

// A write is a call that changed something, or may have.
type write struct {
	Call   string          `json:"call"`
	Tool   string          `json:"tool"`
	Input  json.RawMessage `json:"input"`
	Status werk.CallStatus `json:"status"` // done or unknown
}

// writesBelow returns the writes of a run and of all runs below it, in their order.
func writesBelow(history []werk.Event, run string) []write {
	first := len(history) - 1
	for first > 0 && (history[first].Run != run || history[first].Start == nil) {
		first--
	}
	type callKey struct{ run, call string }
	tree, inputs, started := map[string]bool{run: true}, map[callKey]json.RawMessage{}, map[callKey]bool{}
	writes := []write{}
	for i := max(first, 0); i < len(history); i++ {
		e := &history[i]
		switch key := (callKey{e.Run, e.Call}); {
		case e.Start != nil && tree[e.Start.Parent]:
			tree[e.Run] = true
		case !tree[e.Run]:
		case e.Reply != nil:
			for _, block := range e.Reply.Blocks {
				inputs[callKey{e.Run, block.ID}] = block.Input
			}
		case e.Decision != nil && e.Decision.Input != nil:
			inputs[key] = e.Decision.Input
		case e.Type == werk.EventCallStarted && e.Effect == werk.Write:
			started[key] = true
		case e.Outcome != nil && started[key] && (e.Outcome.Status == werk.CallDone || e.Outcome.Status == werk.CallUnknown):
			writes = append(writes, write{e.Call, e.Tool, inputs[key], e.Outcome.Status})
		}
	}
	return writes
}

// withWrites ends a failure's text with its writes, in place of those that a
// run below has already listed.
func withWrites(text string, writes []write) string {
	text, _, _ = strings.Cut(text, writesHeading)
	var lines strings.Builder
	for _, w := range writes[:min(len(writes), maxListedWrites)] {
		fmt.Fprintf(&lines, "\n- %s %s", w.Tool, clip(string(w.Input), 200))
		if w.Status == werk.CallUnknown {
			lines.WriteString(" (perhaps)")
		}
	}
	if more := len(writes) - maxListedWrites; more > 0 {
		fmt.Fprintf(&lines, "\n- and %d more", more)
	}
	count := cmp.Or(strings.TrimLeft(fmt.Sprint(len(writes)), "0"), "none")
	return text + writesHeading + count + "." + lines.String()
}
