package werk

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/werk/werk/internal/clip"
)

// A threadState is all that a thread's events say. Only fold changes it, so a
// run that is loaded again is the run that was stopped.
type threadState struct {
	events       []*Event
	runs         map[string]*run
	conversation *conversation // of the thread's root runs
	sources      []Source
	touched      Touched
	elsewhere    elsewhere
}

// A tree is what a root run shares with all runs below it.
type tree struct {
	root        *run
	runs        []*run
	model       string // the recorded choice of WithModel
	cancelled   bool
	restored    bool // from a backup, so any write may have happened before
	delegated   int  // child runs that models started
	storedBytes int
	paidCalls   bool // a tool has cost money
	// interruptions counts how often the tree's process has stopped since the tree last got further.
	interruptions int
	writes        writeLedger
	// declinedConnections are those for which the user would connect no account.
	declinedConnections []string
}

// A run is the state of one run. What is done with it is the job of [loop],
// [stepper], [planner], [gate], [recorder] and [budget].
type run struct {
	Run
	session *session

	// Only fold changes these.
	start         *Start
	tree          *tree
	parent        *run
	conversation  *conversation
	calls         map[string]*callState
	turn          []*callState // the calls of the last reply
	lastTurn      []*callState
	made          []*callState // all of calls, in order
	foreseen      []*callState // those that were ahead, and may still be
	foresaw       bool         // what follows turn has been foreseen
	open          int          // calls in turn without an outcome
	last          *Reply
	lastText      string
	discards      int     // discarded replies in a row
	repeats       int     // turns in a row that were like the one before
	lostReplies   int     // replies that were paid for and could not be stored
	spent         float64 // with all runs below
	wrongAnswers  int     // typed answers that went back for correction
	fallbacks     int     // changes of model
	cacheWarned   bool
	summaryFailed bool
	endReason     *Reason

	// These last only as long as the session.
	tools      *toolset
	reserved   float64             // for paid calls in flight, here and below
	counted    time.Time           // working time up to here is in Elapsed
	planned    []Block             // made, as its plan is given it
	wholes     map[string]*Outcome // the large outcomes that its plan has read, by call
	wholeBytes int                 // their size
}

func (r *run) hasModel() bool { return r.start.Kind == ModelRun }

// ledByModel reports whether a model chose the run's calls, by itself or in a plan that it wrote.
func (r *run) ledByModel() bool { return r.hasModel() || r.start.Borrows && r.parent.ledByModel() }

// callAbove returns the call that started the run, or nil for a root run.
func (r *run) callAbove() *callState {
	if r.parent == nil {
		return nil
	}
	return r.parent.calls[r.start.ParentCall]
}

// path lists the agents from the root run down to r.
func (r *run) path() []string {
	if r.parent == nil {
		return []string{r.Agent}
	}
	return append(r.parent.path(), r.Agent)
}

// fold applies one event to the session's runs.
func (s *session) fold(e *Event) {
	s.events = append(s.events, e)
	s.touched.add(e)
	s.foldRelatives(e)
	if e.Run == "" {
		return
	}
	if e.Type == EventRunStarted {
		s.runs[e.Run] = s.begin(e)
	}
	r := s.runs[e.Run]
	r.Apply(e)
	r.tree.fold(e)
	if e.Usage != nil {
		for above := r; above != nil; above = above.parent {
			above.spent += e.Usage.CostUSD
		}
	}
	if c := r.calls[e.Call]; c != nil {
		r.foldCall(c, e)
		return
	}
	switch e.Type {
	case EventPrefix, EventReset:
		r.conversation.reset(*e.Prefix)
	case EventReply:
		r.foldReply(e)
	case EventForeseen:
		r.foldForeseen(e)
	case EventRunWaiting:
		r.foresaw = true
	case EventCharged:
		r.lostReplies++
	case EventWarning:
		r.foldWarning(e.Reason)
	case EventSummary:
		r.conversation.noteSummary(summary{*e.Summary, e.Text})
	case EventFallback:
		r.fallbacks++
		r.last, r.discards, r.summaryFailed = nil, 0, false
	case EventRunEnded:
		r.endReason = e.Reason
		if r.parent == nil && r.Status == Completed {
			clear(s.elsewhere.tools)
			s.elsewhere.restored = false
		}
		if r.last != nil && r.last.Stop == StopRefusal {
			r.conversation.withhold(r.writes())
		}
	}
}

func (r *run) foldWarning(why *Reason) {
	if why != nil {
		r.cacheWarned = r.cacheWarned || why.Code == cacheMissesCode
		r.summaryFailed = r.summaryFailed || why.Code == summaryFailedCode
	}
}

func (s *session) begin(e *Event) *run {
	r := &run{session: s, start: e.Start, parent: s.runs[e.Start.Parent], calls: map[string]*callState{}}
	if r.parent == nil {
		r.tree, r.conversation = &tree{root: r}, s.conversation
	} else {
		r.tree, r.conversation = r.parent.tree, newConversation()
		r.callAbove().child = r
		if r.parent.ledByModel() && !e.Start.Borrows {
			r.tree.delegated++
		}
	}
	r.tree.runs = append(r.tree.runs, r)
	if r.hasModel() {
		r.conversation.ask(e.Text, e.Start)
	}
	return r
}

func (t *tree) fold(e *Event) {
	t.storedBytes += storedBytes(e)
	if e.Model != "" {
		t.model = e.Model
	}
	if e.Usage != nil && e.Call != "" {
		t.paidCalls = true
	}
	switch e.Type {
	case EventCancelRequested:
		t.cancelled = true
	case EventInterrupted:
		t.interruptions++
	case EventReply, EventRunWaiting, EventRequestOpened:
		t.interruptions = 0
	case EventCallStarted:
		if e.Effect == Write { // It cannot be started again, as a read can.
			t.interruptions = 0
		}
	case EventRestored:
		t.restored = true
		t.voidApprovals(e.Requests)
	}
}

func (r *run) foldReply(e *Event) {
	r.last = e.Reply
	if e.Reply.Discarded {
		r.discards++
		r.conversation.object(e.Text)
		return
	}
	r.discards = 0
	if len(e.Reply.Mistakes) > 0 {
		r.wrongAnswers++
	} else if text := cmp.Or(e.Reply.Text(), e.Reply.Notes()); text != "" {
		r.lastText = text
	}
	// Only a plan with independent calls moves on while some are open.
	r.lastTurn, r.turn = r.turn, stillOpen(r.turn)
	r.foresaw = true
	for _, block := range e.Reply.Blocks {
		if block.Type != BlockCall {
			continue
		}
		c := r.calls[block.ID]
		if c == nil || !c.ahead {
			c = newCallState(r, block, e.Time)
		}
		c.ahead = false
		r.foresaw = r.foresaw && c.approval() != nil
		r.conversation.callsMade++
		c.number = r.conversation.callsMade
		r.calls[c.id] = c
		r.turn, r.made = append(r.turn, c), append(r.made, c)
		if r.start.Kind != PlanRun {
			r.conversation.calls[c.id] = c
		}
	}
	r.open = len(r.turn)
	if r.hasModel() {
		r.conversation.reply(e, r.turn)
	}
}

func stillOpen(calls []*callState) (open []*callState) {
	for _, c := range calls {
		if c.outcome == nil {
			open = append(open, c)
		}
	}
	return open
}

func (r *run) foldCall(c *callState, e *Event) {
	before := c.phase
	c.phase = before.after(e)
	switch e.Type {
	case EventCallStarted:
		c.action, c.claim = e.Action, e.Claim
		if c.phase == writing && !before.begunAsWrite() {
			r.tree.writes.add(c)
		}
	case EventCallEnded:
		r.foldOutcome(c, e.Outcome)
	case EventRequestOpened:
		request := *e.Request
		c.requests = append(c.requests, &request)
	case EventRequestDecided:
		r.foldDecision(c, e.Decision)
	}
}

func (r *run) foldOutcome(c *callState, outcome *Outcome) {
	c.outcome = outcome
	for _, source := range outcome.Sources {
		if source.N > len(r.session.sources) {
			r.session.sources = append(r.session.sources, source)
		}
	}
	if c.ahead {
		return
	}
	r.open--
	if r.open > 0 {
		return
	}
	r.tree.interruptions = 0
	if slices.EqualFunc(r.turn, r.lastTurn, sameCall) {
		r.repeats++
	} else {
		r.repeats = 0
	}
}

func (r *run) foldDecision(c *callState, decision *Decision) {
	at := slices.IndexFunc(c.requests, func(request *Request) bool { return request.ID == decision.Request })
	if at < 0 {
		return
	}
	request := c.requests[at]
	request.Decision = decision
	if decision.Input != nil {
		c.edited = decision.Input
	}
	if request.Kind == KindConnect {
		r.foldConnect(request)
	}
	if request.Kind == KindUnknownOutcome && c.outcome != nil {
		call := c.name + " " + clip.To(string(c.input), 200)
		note := fmt.Sprintf("About the interrupted call %s: %s", call, unknownOutcome(decision).Text)
		r.session.conversation.tell(note)
	}
}
