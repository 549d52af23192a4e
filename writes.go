package werk

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/werk/werk/internal/clip"
)

// A PastWrite is a write that took effect, or may have.
type PastWrite struct {
	Call   string          `json:"call"`
	Tool   string          `json:"tool"`
	Input  json.RawMessage `json:"input"`
	Status CallStatus      `json:"status"` // CallDone or CallUnknown
}

// writes returns those of a run and of all runs below it, in the order of their calls.
// Those of earlier attempts come first.
func (r *run) writes() []PastWrite {
	if r.start.Retries == "" {
		return writesOf(r.made)
	}
	return append(r.session.runs[r.start.Retries].writes(), writesOf(r.made)...)
}

func writesOf(calls []*callState) []PastWrite {
	writes := []PastWrite{}
	for _, c := range calls {
		if c.child != nil {
			writes = append(writes, c.child.writes()...)
		}
		if !c.phase.mayHaveActed() && c.phase != endedAfterWrite {
			continue
		}
		write := PastWrite{Call: c.id, Tool: c.name, Input: c.arguments(), Status: CallUnknown}
		if c.outcome != nil {
			write.Status = c.outcome.Status
		}
		if write.Status == CallDone || write.Status == CallUnknown {
			writes = append(writes, write)
		}
	}
	return writes
}

const writesHeading = "\nWrites that happened, and must not be repeated: "

// withWrites ends the text of a failure with the writes that preceded it, since
// a reader who took it to mean "nothing happened" would have them done again.
// The list replaces one that a run further down has added.
func withWrites(text string, writes []PastWrite) string {
	const listed = 20
	var out strings.Builder
	text, _, _ = strings.Cut(text, writesHeading)
	if len(writes) == 0 {
		return text + writesHeading + "none."
	}
	fmt.Fprintf(&out, "%s%s%d.", text, writesHeading, len(writes))
	for _, write := range writes[:min(len(writes), listed)] {
		fmt.Fprintf(&out, "\n- %s %s", write.Tool, clip.To(string(write.Input), 300))
		if write.Status == CallUnknown {
			out.WriteString(" (perhaps)")
		}
	}
	if more := len(writes) - listed; more > 0 {
		fmt.Fprintf(&out, "\n- and %d more", more)
	}
	return out.String()
}
