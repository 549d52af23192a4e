package werk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/werk/werk/internal/clip"
)

// A run is a Run with all that its events say about it. Only fold changes the
// first group of fields, so a run that is loaded again is the same run.
type run struct {
	Run
	session      *session
	start        *Start
	parent       *run
	conversation *conversation
	calls        map[string]*callState
	turn         []*callState // the calls of the last reply
	lastTurn     []*callState
	made         []*callState // all of calls, in order
	open         int          // calls in turn without an outcome
	last         *Reply
	lastText     string
	discards     int     // discarded replies in a row
	repeats      int     // turns in a row that were like the one before
	spent        float64 // with all runs below
	delegated    int     // child runs that models started; kept on the root
	warned       bool

	tools    *toolset
	reserved float64   // for model requests in flight, here and below
	counted  time.Time // working time up to here is in Elapsed
}

type callState struct {
	id, name string
	input    json.RawMessage
	broken   string // the arguments, if they were not a JSON object
	made     time.Time
	write    bool // it was started as a write
	running  bool // it was started and has not stopped to ask
	midway   bool // it stopped to ask, and may have changed something before
	action   *Action
	claim    *Claim
	requests []*Request
	child    *run
	outcome  *Outcome
}

// request returns the call's latest request of a kind.
func (c *callState) request(kind RequestKind) *Request {
	for _, request := range slices.Backward(c.requests) {
		if request.Kind == kind {
			return request
		}
	}
	return nil
}

func (r *run) hasModel() bool { return r.start.Kind == ModelRun }

// fold applies one event to the session's runs.
func (s *session) fold(e *Event) {
	s.events = append(s.events, e)
	if e.Type == EventRunStarted {
		s.runs[e.Run] = s.begin(e)
	}
	r := s.runs[e.Run]
	r.Apply(e)
	s.touched.add(e)
	if e.Model != "" && r.Root == s.rootID {
		s.recordedModel = e.Model
	}
	if e.Usage != nil {
		for above := r; above != nil; above = above.parent {
			above.spent += e.Usage.CostUSD
		}
	}
	switch c := r.calls[e.Call]; e.Type {
	case EventPrefix, EventReset:
		r.conversation.reset(*e.Prefix)
	case EventReply:
		r.foldReply(e)
	case EventCallStarted:
		c.write, c.running, c.action, c.claim = e.Effect == Write, true, e.Action, e.Claim
	case EventCallEnded:
		r.foldOutcome(c, e.Outcome)
	case EventRequestOpened:
		request := *e.Request
		c.requests = append(c.requests, &request)
		c.running = c.running && request.Kind != KindQuestion || request.Kind == KindUnknownOutcome
		c.midway = c.write && request.Kind == KindQuestion && request.Question.Midway
	case EventRequestDecided:
		r.foldDecision(c, e.Decision)
	case EventWarning:
		r.warned = true
	case EventCancelRequested:
		if e.Run == s.rootID {
			s.cancelled = e.By
		}
	}
}

func (s *session) begin(e *Event) *run {
	r := &run{session: s, start: e.Start, parent: s.runs[e.Start.Parent], conversation: s.conversation, calls: map[string]*callState{}}
	if r.parent != nil {
		r.parent.calls[e.Start.ParentCall].child = r
		if r.parent.hasModel() {
			s.runs[e.Start.Root].delegated++
		}
	}
	if r.parent != nil {
		r.conversation = newConversation()
	}
	if r.hasModel() {
		r.conversation.ask(e.Text, e.Start)
	}
	return r
}

func (r *run) foldReply(e *Event) {
	r.last = e.Reply
	if e.Reply.Discarded {
		r.discards++
		r.conversation.discard(e)
		return
	}
	r.discards = 0
	if text := e.Reply.Text(); text != "" {
		r.lastText = text
	}
	r.lastTurn, r.turn = r.turn, nil
	for _, block := range e.Reply.Blocks {
		if block.Type != BlockCall {
			continue
		}
		c := &callState{id: block.ID, name: block.Name, input: block.Input, broken: block.Text, made: e.Time}
		r.calls[c.id] = c
		r.turn = append(r.turn, c)
		if r.hasModel() || r.start.Tool != "" {
			r.conversation.calls[c.id] = c
		}
	}
	r.open, r.made = len(r.turn), append(r.made, r.turn...)
	if r.hasModel() {
		r.conversation.reply(e, r.turn)
	}
}

func (r *run) foldOutcome(c *callState, outcome *Outcome) {
	c.outcome = outcome
	for _, source := range outcome.Sources {
		if source.N > len(r.session.sources) {
			r.session.sources = append(r.session.sources, source)
		}
	}
	if r.open--; r.open > 0 {
		return
	}
	if slices.EqualFunc(r.turn, r.lastTurn, sameCall) {
		r.repeats++
	} else {
		r.repeats = 0
	}
}

func sameCall(a, b *callState) bool {
	x, y := a.outcome, b.outcome
	return a.name == b.name && bytes.Equal(a.input, b.input) && a.broken == b.broken &&
		x.Status == y.Status && x.Text == y.Text && bytes.Equal(x.Value, y.Value) &&
		slices.EqualFunc(x.Sources, y.Sources, func(s, t Source) bool { return s.Text == t.Text }) &&
		slices.EqualFunc(x.Media, y.Media, func(m, n Media) bool { return bytes.Equal(m.Data, n.Data) })
}

func (r *run) foldDecision(c *callState, decision *Decision) {
	for _, request := range c.requests {
		if request.ID != decision.Request {
			continue
		}
		request.Decision = decision
		if request.Kind == KindUnknownOutcome && c.outcome != nil {
			r.session.conversation.tell(fmt.Sprintf("About the interrupted call %s %s: %s", c.name, clip.To(string(c.input), 200), unknownOutcome(decision).Text))
		}
	}
}
