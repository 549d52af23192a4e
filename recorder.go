package werk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/reason"
)

// A recorder turns what has happened to a run into events. Its methods are
// called from a commit, with the session locked.
type recorder struct{ *run }

// recording returns the events for a verdict.
func (r recorder) recording(c *callState, v verdict) []Event {
	switch {
	case v.outcome != nil:
		return r.finishing(c, *v.outcome)
	case v.request != nil:
		return []Event{r.opening(c, v.request)}
	}
	return nil
}

// starting returns the event that must be stored before a call runs.
func (r recorder) starting(c *callState, v verdict) ([]Event, error) {
	switch {
	case r.tree.cancelled:
		return nil, errCancelled
	case c.child != nil: // it is entered again, to advance its child
		return nil, nil
	case v.tool.writes() && !v.approved && r.tree.doubtAbout(c) != nil:
		return nil, errDoubtArose
	case v.tool.writes() && v.approved && repeatsUnwarned(c):
		return nil, errDoubtArose
	}
	events, started := r.appendEvent(nil, EventCallStarted)
	started.Call, started.Tool, started.Family, started.Title = c.id, c.name, v.tool.Family, v.tool.Title
	started.Effect, started.Action, started.Claim = Read, r.tools.redact.action(v.call.Action), v.claim
	if v.tool.writes() {
		started.Effect = Write
	}
	return events, nil
}

// finishing gives a call its one result, and frees its once key if certainly nothing happened.
func (r recorder) finishing(c *callState, outcome Outcome) []Event {
	events, ended := r.appendEvent(r.windingUp(c, &outcome), EventCallEnded)
	ended.Call, ended.Tool, ended.Outcome = c.id, c.name, &outcome
	for _, request := range c.requests {
		if !isVoid(request, c.requests) {
			ended.Requests = append(ended.Requests, request.ID)
		}
	}
	if c.phase == reading {
		ended.Effect = Read
	}
	if r.tools != nil {
		outcome.Result = r.tools.redact.result(outcome.Result)
		r.label(ended, c)
	}
	if outcome.Usage != (Usage{}) {
		ended.Usage = new(outcome.Usage)
		outcome.Usage = Usage{}
	}
	numberSources(outcome.Sources, r.session.sources)
	if outcome.Status != CallDone && outcome.Status != CallUnknown {
		ended.Release = c.claim
	}
	return events
}

// windingUp ends a call's child, whose writes a failure then lists, and withdraws what the call still asks.
func (r recorder) windingUp(c *callState, outcome *Outcome) []Event {
	var events []Event
	if child := c.openChild(); child != nil {
		events = recorder{child}.ending(End{Status: Cancelled}, child.lastText, 0)
	}
	if c.child != nil && outcome.IsError() {
		if outcome.Rest == nil {
			outcome.Text = withWrites(outcome.Text, c.child.writes())
		} else { // the end of the text is out of sight
			outcome.Note = withWrites(outcome.Note, c.child.writes())
		}
	}
	if request := c.openRequest(); request != nil && request.Kind != KindUnknownOutcome {
		events = append(events, r.deciding(request, Decision{Verdict: Withdraw}))
	}
	return events
}

// label says on a call's last event which kind of tool it was.
func (r recorder) label(ended *Event, c *callState) {
	tool := r.tools.byName[c.name]
	if tool == nil {
		untouched := c.phase == proposed && len(c.requests) == 0
		ended.Public, ended.Trusted = untouched, untouched
		return
	}
	ended.Family, ended.Title, ended.Evidence = tool.Family, tool.Title, tool.Evidence
	if r.tools.resultFile != nil && r.hasModel() && ended.Outcome.Status == CallDone {
		ended.Outcome.Path = r.tools.resultFile(c.number, c.name, ended.Outcome)
	}
	ended.Public, ended.Trusted = tool.brings()
	if ended.Outcome.Private {
		ended.Public = false
	}
}

// numberSources counts on from the known sources. One that is among them keeps its number.
func numberSources(sources, known []Source) {
	next := len(known)
	for i := range sources {
		source := &sources[i]
		isKnown := source.N >= 1 && source.N <= len(known) && known[source.N-1].Title == source.Title
		if !isKnown {
			next++
			source.N = next
		}
	}
}

// earlierEdit returns the latest edit of a call's arguments, or nil.
func earlierEdit(c *callState) *EarlierEdit {
	for _, request := range slices.Backward(c.requests) {
		if request.Decision != nil && request.Decision.Input != nil {
			return &EarlierEdit{By: request.Decision.By.ID, Before: request.Input}
		}
	}
	return nil
}

// opening completes a request with its context.
func (r recorder) opening(c *callState, draft *Request) Event {
	const contextBytes = 1000
	request := *draft
	request.ID = "req_" + hash(r.ID, c.id, strconv.Itoa(len(c.requests)))[:14]
	request.Tool, request.Call = c.name, c.id
	if request.Input == nil {
		request.Input = c.arguments()
	}
	if request.Kind == KindUnknownOutcome { // those who approved the write are asked
		request.Pool = cmp.Or(c.request(KindApproval), &Request{}).Pool
	}
	request.Thread, request.Run, request.Root = r.Thread, r.ID, r.Root
	request.Owner, request.Path = r.Owner, r.path()
	request.Message = clip.To(r.tree.root.Message, contextBytes)
	author := r.run
	if r.start.Borrows {
		author = r.parent
	}
	request.Reasoning = clip.To(author.last.Notes(), contextBytes)
	root := r.tree.root.start
	request.Origin = root.Origin
	if root.Origin.Arrives() {
		request.Incoming = root.Attachments
	}
	if root.Origin == FromMail {
		request.Sender = &Sender{}
		_ = json.Unmarshal(root.Input, request.Sender) // An input that names no sender leaves it unverified.
	}
	if request.Kind == KindApproval {
		request.Edit = earlierEdit(c)
	}
	if !r.last.Independent {
		request.Position = c.position
	}
	request.Created = time.Now().UTC()
	opened := Event{Type: EventRequestOpened, Run: r.ID, Call: c.id, Request: &request}
	opened.Requests = voidedBy(&request, c.requests)
	if r.tools != nil && r.tools.byName[c.name] != nil {
		request.Title = r.tools.byName[c.name].Title
		opened.Title = request.Title
	}
	return opened
}

func (r recorder) deciding(request *Request, decision Decision) Event {
	decision.Request, decision.Time = request.ID, time.Now().UTC()
	return Event{Type: EventRequestDecided, Run: r.ID, Call: request.Call, Decision: &decision}
}

// expiring denies the calls' requests that are past their deadline.
func (r recorder) expiring(calls []*callState) (events []Event) {
	for _, c := range calls {
		request := c.openRequest()
		if request != nil && request.expired(time.Now()) {
			events = append(events, r.deciding(request, Decision{Verdict: Deny, TimedOut: true}))
		}
	}
	return events
}

// ending answers the run's open calls and ends it. The last event is the run's end.
func (r recorder) ending(end End, text string, elapsed time.Duration) []Event {
	var events []Event
	for _, c := range r.turn {
		if c.outcome == nil {
			events = append(events, r.abandoning(c, end.Status)...)
		}
	}
	for _, c := range r.stillAhead() {
		events = append(events, r.finishing(c, notReachedOutcome())...)
	}
	if r.hasModel() {
		end.Sources = cited(text, r.session.sources)
	}
	return append(events, Event{Type: EventRunEnded, Run: r.ID, Text: text, End: &end, Elapsed: elapsed})
}

// abandoning answers a call that the run's end leaves open. Whether an
// interrupted write happened remains a question for a person.
func (r recorder) abandoning(c *callState, status Status) []Event {
	why := map[Status]string{Cancelled: "was cancelled", Limit: "reached a limit", Failed: "failed"}[status]
	if !c.phase.mayHaveActed() {
		text := fmt.Sprintf("Cancelled: the run %s before this call finished.", why)
		if r.tree.restored {
			text += " The run comes from a backup, so the call may have taken effect after that was made."
		} else if c.child == nil {
			text += " It changed nothing."
		}
		return r.finishing(c, Outcome{Status: CallCancelled, Result: Result{Text: text}})
	}
	var events []Event
	request := c.request(KindUnknownOutcome)
	if request == nil {
		request = unknownRequest(c, reason.New("run_ended"), "the run "+why+" while the call ran")
		events = append(events, r.opening(c, request))
	} else if request.Decision != nil {
		return r.finishing(c, unknownOutcome(request.Decision))
	}
	text := fmt.Sprintf("Interrupted: the run %s after this call had started, so it may have taken effect. "+
		"Do not repeat it unless a person confirms that it did not.", why)
	return append(events, r.finishing(c, Outcome{Status: CallUnknown, Result: Result{Text: text}})...)
}
