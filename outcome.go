package werk

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/werk/werk/internal/reason"
)

// This file has what the gate itself says of a call that did not simply run.

// unknownRequest asks whether a write happened. It has no deadline, since
// neither answer is safe to assume.
func unknownRequest(c *callState, why *Reason, cause string) *Request {
	return &Request{Kind: KindUnknownOutcome, Cause: cause, Reason: why, Action: c.action, Claim: c.claim}
}

func unknownOutcome(decision *Decision) Outcome {
	if decision.Verdict == Approve {
		const text = "The call was interrupted, but a person confirmed that it took effect. " +
			"Its result is not known. Do not repeat it."
		return Outcome{Status: CallDone, Result: withComment(text, decision)}
	}
	const text = "The call was interrupted, and a person confirmed that it did not take effect."
	return Outcome{Status: CallFailed, Reason: reason.New("did_not_happen"), Result: withComment(text, decision)}
}

func deniedOutcome(decision *Decision) Outcome {
	text := "Denied: a person said no, so nothing was done. Do not try again unless you are asked to."
	if decision.TimedOut {
		text = "Denied: nobody approved in time, so nothing was done."
	}
	return Outcome{Status: CallDenied, Result: withComment(text, decision)}
}

func withComment(text string, decision *Decision) Result {
	if decision.Text != "" {
		text += " They wrote: " + decision.Text
	}
	return Result{Text: text}
}

func dryOutcome(action *Action, input json.RawMessage) Outcome {
	lines := []string{"Dry run: nothing was done. This is what would have happened."}
	if !action.Describes() {
		lines = append(lines, "Arguments: "+string(input))
	} else {
		lines = append(lines, action.Title)
		for _, field := range action.Fields {
			lines = append(lines, field.Name+": "+field.Value)
		}
		lines = append(lines, action.Body)
	}
	text := strings.Join(slices.DeleteFunc(lines, isBlank), "\n")
	return Outcome{Status: CallDryRun, Action: action, Result: Result{Text: text}}
}
