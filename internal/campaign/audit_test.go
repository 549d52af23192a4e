//go:build linux

package campaign

import (
	"slices"
	"strings"

	"github.com/werk/werk"
)

// audit holds the journal against what the clients and the outside saw.
func (c *campaign) audit() {
	store := c.journal()
	all, err := store.Runs(c.Context(), werk.RunFilter{RootsOnly: true})
	must(c, err)
	if len(all) != len(c.jobs) {
		c.breaks("%d runs were accepted, and the journal has %d", len(c.jobs), len(all))
	}
	for _, run := range all {
		c.counts["runs "+string(run.Status)]++
		if run.Status == werk.Running {
			c.breaks("%s is still running", run.ID)
		}
	}
	for _, j := range c.jobs {
		events, err := store.Events(c.Context(), j.run.Thread, 0)
		must(c, err)
		j.audit(events)
	}
	c.counts["model requests, all valid"] = len(c.world.model.Requests()) - len(c.world.model.Refusals())
	c.report()
}

// A pastCall is what the journal says of one call.
type pastCall struct {
	key, approval     string
	started, results  int
	approved, unknown bool
	status            werk.CallStatus
}

// A jobAudit reads one job's thread.
type jobAudit struct {
	*job
	calls    map[string]*pastCall
	kinds    map[string]werk.RequestKind
	programs map[string]bool // by run
	// restored says that the run was held by a restore, and forgetful that it was held or cancelled by one.
	restored, forgetful bool
}

func (j *job) audit(events []werk.Event) {
	a := &jobAudit{job: j, calls: map[string]*pastCall{}, kinds: map[string]werk.RequestKind{}}
	a.programs = map[string]bool{}
	for i := range events {
		a.read(&events[i])
		if events[i].Type == werk.EventRestored && !isByAPerson(events[i-1].Type) {
			j.breaks("%s: a restored run moved after %s, before anyone acted", j.name, events[i-1].Type)
		}
	}
	for request := range j.accepted.Range {
		j.breaks("%s: the accepted decision on %s is lost", j.name, request)
	}
	a.checkStream(events)
	for _, c := range a.calls {
		a.checkCall(c)
	}
	for _, key := range j.world.effectsOf(j.name) {
		a.checkEffect(key)
	}
}

func isByAPerson(event werk.EventType) bool {
	return event == werk.EventRequestDecided || event == werk.EventCancelRequested
}

func (a *jobAudit) read(e *werk.Event) {
	c := a.calls[e.Run+e.Call]
	switch e.Type {
	case werk.EventRunStarted:
		a.programs[e.Run] = e.Start.Borrows
	case werk.EventReply:
		if !e.Reply.Discarded {
			a.noteCalls(e.Run, e.Reply.Blocks)
		}
	case werk.EventForeseen:
		a.noteCalls(e.Run, e.Foreseen)
		a.counts["writes that were raised ahead"] += len(e.Foreseen)
	case werk.EventCallStarted:
		if e.Effect == werk.Write {
			a.readWrite(c)
		}
	case werk.EventRequestOpened:
		a.kinds[e.Request.ID] = e.Request.Kind
		c.unknown = e.Request.Kind == werk.KindUnknownOutcome
		a.counts["requests: "+string(e.Request.Kind)]++
	case werk.EventRequestDecided:
		a.readDecision(c, e.Decision)
	case werk.EventCallEnded:
		c.results++
		c.status = e.Outcome.Status
	case werk.EventInterrupted:
		a.counts["runs taken over from a node that had stopped"]++
	case werk.EventCancelRequested: // Only a restore cancels.
		a.forgetful = true
	case werk.EventRestored:
		a.restored, a.forgetful = true, true
		a.counts["runs that moved or were cancelled after a restore"]++
		for _, c := range a.calls {
			c.approved = c.approved && !slices.Contains(e.Requests, c.approval)
		}
	case werk.EventRunEnded:
		a.readEnd(e)
	}
}

func (a *jobAudit) noteCalls(run string, blocks []werk.Block) {
	for _, block := range blocks {
		if block.Type == werk.BlockCall && a.calls[run+block.ID] == nil {
			a.calls[run+block.ID] = &pastCall{key: effectKey(block.Name, block.Input)}
		}
	}
}

func (a *jobAudit) readWrite(c *pastCall) {
	isRepeat := a.anyCall(c.key, func(other *pastCall) bool { return other.started > 0 })
	c.started++
	if !c.approved && (needsApproval(c.key) || a.restored || isRepeat) {
		a.breaks("%s: %s started without its approval", a.name, c.key)
	}
}

func (a *jobAudit) readDecision(c *pastCall, decision *werk.Decision) {
	if decision.Verdict == werk.Approve && a.kinds[decision.Request] == werk.KindApproval {
		c.approved, c.approval = true, decision.Request
	}
	verdict, ok := a.accepted.LoadAndDelete(decision.Request)
	if ok && verdict != decision.Verdict {
		a.breaks("%s: %s was accepted, and the journal has %s", a.name, verdict, decision.Verdict)
	}
}

func (a *jobAudit) readEnd(e *werk.Event) {
	switch {
	case e.End.Status != werk.Failed && e.End.Status != werk.Limit:
	case e.Reason != nil && e.Reason.Code == "given_up":
		a.checkGivenUp(e.Text)
	case a.programs[e.Run] && !strings.Contains(e.Text, "CallError"):
		a.breaks("%s: its program failed by itself: %s", a.name, e.Text)
	case e.Run == a.run.ID:
		a.Logf("%s: %s", a.name, e.Text)
	}
}

// checkGivenUp allows any run to be given up that lists its writes. But only an oversized one is to blame.
func (a *jobAudit) checkGivenUp(text string) {
	if a.kind == oversizedJob {
		a.counts["runs given up: oversized"]++
	} else {
		a.counts["runs given up: innocent"]++
		a.Logf("%s: %s", a.name, text)
	}
	listed := map[string]bool{}
	for line := range strings.Lines(text) {
		fields := strings.SplitN(strings.TrimSuffix(strings.TrimSpace(line), " (perhaps)"), " ", 3)
		if len(fields) == 3 && fields[0] == "-" {
			listed[effectKey(fields[1], []byte(fields[2]))] = true
		}
	}
	for _, key := range a.world.effectsOf(a.name) {
		if !listed[key] && !a.forgetful {
			a.breaks("%s was given up, and does not list %s: %s", a.name, key, text)
		}
	}
}

// checkStream compares what the client saw with the journal, where a late answer or charge may follow the end.
func (a *jobAudit) checkStream(events []werk.Event) {
	var types []werk.EventType
	for _, e := range events {
		types = append(types, e.Type)
	}
	mayBeLate := func(t werk.EventType) bool { return t == werk.EventRequestDecided || t == werk.EventCharged }
	agrees := len(types) >= len(a.seen) && slices.Equal(types[:len(a.seen)], a.seen)
	if agrees && !a.absent {
		agrees = len(slices.DeleteFunc(slices.Clone(types[len(a.seen):]), mayBeLate)) == 0
	}
	if !agrees {
		a.breaks("%s: the stream had %v, and the journal has %v", a.name, a.seen, types)
	}
}

func (a *jobAudit) checkCall(c *pastCall) {
	switch {
	case c.results > 1 || c.results == 0 && !a.absent:
		a.breaks("%s: %s has %d results", a.name, c.key, c.results)
	case c.started > 1:
		a.breaks("%s: %s has %d recorded starts", a.name, c.key, c.started)
	case c.started == 1 && c.status == werk.CallDone && !a.world.happened(c.key):
		a.breaks("%s: %s is recorded as done, but did not happen", a.name, c.key)
	}
}

// checkEffect looks in the journal for a write that reached the outside.
func (a *jobAudit) checkEffect(key string) {
	a.counts["writes that took effect"]++
	explains := func(c *pastCall) bool {
		return c.started > 0 && (c.status == werk.CallDone || c.unknown)
	}
	switch {
	case a.anyCall(key, explains):
	case a.forgetful:
		a.counts["writes that only a restore made werk forget"]++
	default:
		a.breaks("%s: %s happened, and the journal does not say so", a.name, key)
	}
}

func (a *jobAudit) anyCall(key string, holds func(*pastCall) bool) bool {
	for _, c := range a.calls {
		if c.key == key && holds(c) {
			return true
		}
	}
	return false
}
