package werk

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/reason"
)

// standing is what people have said about a call so far.
type standing struct {
	waits    bool
	input    []byte // the arguments, with any edit
	approval *Decision
	digest   string // of the approved action
	pool     string // that was asked for the approval
	account  string // the ID of the one that the approval named; an edit does not change it
	declined string // the connection for which the user would connect no account
	happened *Decision
}

func (s standing) approved() bool { return s.approval != nil && s.approval.Verdict == Approve }

func (g gate) standing(c *callState) standing {
	g.session.mu.Lock()
	defer g.session.mu.Unlock()
	s := standing{waits: c.openRequest() != nil, input: c.arguments()}
	approval := c.approval()
	if approval != nil && approval.Decision != nil && approval != c.voided {
		s.approval, s.digest = approval.Decision, cmp.Or(approval.Decision.Digest, approval.Digest)
		s.pool, s.account = approval.Pool, accountID(approval.Action)
	}
	connect := c.request(KindConnect)
	if connect != nil && connect.Decision != nil && connect.Decision.Verdict == Deny {
		s.declined = connect.Connect.Name
	}
	if question := c.request(KindUnknownOutcome); question != nil {
		s.happened = question.Decision
	}
	return s
}

// screen makes every check that comes before a call runs. It changes nothing, so
// it can be done before an approval, after it, and again under a lock.
func (g gate) screen(ctx context.Context, c *callState) verdict {
	standing := g.standing(c)
	if c.phase == writing {
		return interruptedWrite(c, standing)
	}
	if outcome := g.takenOver(c); outcome != nil {
		return verdict{outcome: outcome}
	}
	tool, err := g.tools.granted(c.name)
	switch {
	case err != nil:
		return failed(err)
	case standing.waits:
		return verdict{}
	case standing.approval != nil && !standing.approved():
		return verdict{outcome: new(deniedOutcome(standing.approval))}
	case standing.declined != "":
		return verdict{outcome: notConnectedOutcome(standing.declined)}
	case c.broken != "":
		const text = "The arguments are not a JSON object, so nothing ran: %s"
		return failed(refuseAs("invalid_arguments", text, clip.To(c.broken, 500)))
	}

	call := newCall(c, standing.input)
	if err := prepare(ctx, tool, call); err != nil {
		return g.failedOrConnect(err)
	}
	accountChanged := standing.approved() && standing.account != accountID(&call.Action)
	if accountChanged {
		standing.approval = nil
	}
	v := verdict{tool: tool, approved: standing.approved() && g.suffices(standing, tool, call)}
	if once := call.keys.once; once.Key != "" && tool.writes() {
		if refusal, held := g.onceHeld(ctx, tool, call); held {
			return refusal
		}
		v.claim = &Claim{Key: onceKey(tool, once.Key), Holder: call.Key, For: once.Within}
	}

	var doubt *doubt
	if tool.writes() && !v.approved {
		doubt = g.doubtAbout(c)
	}
	switch {
	case tool.writes() && g.DryRun:
		v.outcome = new(dryOutcome(g.tools.redact.action(call.Action), call.given))
	case standing.approved() && standing.digest != actionDigest(tool, call):
		return failed(refuseAs("action_changed", "Not done: the action has changed since it was approved, "+
			"so the approval is void. Call again if it is still wanted."))
	case !v.approved && (doubt != nil || needsApproval(tool, call)):
		v.request, err = g.approvalRequest(tool, call, doubt)
		if err != nil {
			return failed(err)
		}
		if accountChanged && doubt == nil {
			v.request.Reason = reason.New("account_changed")
		}
	default:
		v.call = call
	}
	return v
}

// interruptedWrite never lets a write that has been started run again.
func interruptedWrite(c *callState, standing standing) verdict {
	switch {
	case standing.happened != nil:
		return verdict{outcome: new(unknownOutcome(standing.happened))}
	case standing.waits:
		return verdict{}
	}
	const cause = "the process stopped while the call ran; if it is only frozen, the call may still land"
	return verdict{request: unknownRequest(c, reason.New("process_stopped"), cause)}
}

// address sets who decides a request, and by when.
func (g gate) address(request *Request, poolName string, timeout time.Duration) error {
	if poolName != "" {
		pool, ok := g.session.runner.pool(poolName)
		if !ok {
			return refuseAs("no_pool", "Not done: there is no pool named %q to ask.", poolName)
		}
		request.Pool, timeout = poolName, cmp.Or(timeout, pool.Timeout)
	}
	if timeout > 0 {
		request.Deadline = time.Now().Add(timeout).UTC()
	}
	return nil
}

func onceKey(tool *Tool, key string) string { return hash("once", tool.QualifiedName(), key) }

// onceHeld reports whether the call must not go on, because another holds its once key or that cannot be found out.
func (g gate) onceHeld(ctx context.Context, tool *Tool, call *Call) (verdict, bool) {
	for _, key := range call.keys.onceSpellings {
		held, err := g.session.journal.Claimed(ctx, onceKey(tool, key))
		switch {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return verdict{err: err}, true
		case held.Holder != call.Key:
			return failed(repeated(held.Since.In(g.tools.location))), true
		}
	}
	return verdict{}, false
}

// repeated is the refusal for a once key that has been held since a time, which may be unknown.
func repeated(since time.Time) error {
	var when string
	var params []string
	if !since.IsZero() {
		when = " on " + since.Format("2006-01-02 at 15:04")
		params = []string{"time", since.Format(time.RFC3339)}
	}
	refusal := refusef("Not done: the same action was already carried out or started%s, "+
		"and must not be repeated yet. Tell the user; do not try again.", when)
	return reason.With(refusal, "repeated", params...)
}
