package werk

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/werk/werk/internal/evidence"
)

// An ApprovalRule says who must agree to the calls for which it holds.
type ApprovalRule struct {
	// If sees the call with its bound arguments and its lookups. Nil always holds.
	If func(*Call) (bool, error)
	// Condition is If in words, for the pages that show the rule.
	Condition string
	Approval  Approval
}

// approvalFor returns that of the first rule which holds. If none does, or one fails, it is the tool's own.
func (t *Tool) approvalFor(call *Call) Approval {
	for _, rule := range t.ApprovalRules {
		if rule.If == nil {
			return rule.Approval
		}
		holds, err := rule.If(call)
		if err != nil {
			break
		}
		if holds {
			return rule.Approval
		}
	}
	return t.Approval
}

func needsApproval(tool *Tool, call *Call) bool {
	if call.Action.NeedsApproval || call.approval.Always {
		return true
	}
	return tool.writes() && !call.approval.Waived
}

// suffices reports whether a yes came from someone who may approve the call as it
// now stands. An edit may have brought it under another rule.
func (g gate) suffices(standing standing, tool *Tool, call *Call) bool {
	g.session.mu.Lock()
	unwarned := tool.writes() && repeatsUnwarned(call.state)
	g.session.mu.Unlock()
	if unwarned {
		return false
	}
	if call.approval.Pool == standing.pool || !needsApproval(tool, call) {
		return true
	}
	approver := standing.approval.By
	approver.Operator = false // who may stand in for the pool, but must be asked as such
	asked := Request{Kind: KindApproval, Owner: g.Owner, Pool: call.approval.Pool}
	return g.session.runner.MayDecide(asked, approver) == nil
}

// repeatsUnwarned reports whether an equal write has started that the call's approver was
// not told of, as when two sub-agents ask at once or an edit makes two calls equal,
// or when a thread and its fork both wait for a yes.
func repeatsUnwarned(c *callState) bool {
	if c.approval().Cause != "" || c.phase.begunAsWrite() {
		return false
	}
	return c.run.tree.writes.repeatedBy(c) || c.run.session.elsewhere.repeatedBy(c)
}

func (g gate) approvalRequest(tool *Tool, call *Call, doubt *doubt) (*Request, error) {
	request := &Request{
		Kind: KindApproval, Input: call.given, LookedUp: lookedUp(call.given, call.Lookups),
		Action: g.tools.redact.action(call.Action), Digest: actionDigest(tool, call),
	}
	if doubt != nil {
		doubt.warn(request)
	}
	return request, g.address(request, call.approval.Pool, cmp.Or(call.approval.Timeout, tool.Approval.Timeout))
}

// lookedUp returns the lookups that bear each argument out. What they found is
// not stored, since the asker may not be allowed to read it.
func lookedUp(input json.RawMessage, lookups map[string]json.RawMessage) map[string][]string {
	if len(lookups) == 0 {
		return nil
	}
	values, found := evidence.Values(input), map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(lookups)) {
		text := evidence.NewText(evidence.Flatten(lookups[id]))
		for _, value := range values {
			if text.Find(value).Standing == evidence.Found {
				found[value.Path] = append(found[value.Path], id)
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return found
}
