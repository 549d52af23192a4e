package werk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/reason"
)

// The functions here that return events are called from commit, with the session locked.

// recording returns the events for a verdict.
func (r *run) recording(c *callState, v verdict) []Event {
	switch {
	case v.outcome != nil:
		return r.finishing(c, *v.outcome)
	case v.request != nil:
		return []Event{r.opening(c, v.request)}
	}
	return nil
}

// finishing gives a call its one result. It ends the call's child, withdraws
// what it still asks, and frees its once key if certainly nothing happened.
func (r *run) finishing(c *callState, outcome Outcome) []Event {
	var events []Event
	if child := c.child; child != nil && !child.Status.Ended() {
		events = child.ending(End{Status: Cancelled}, child.lastText, 0)
	}
	if c.child != nil && outcome.IsError() {
		outcome.Text = withWrites(outcome.Text, c.child.writes())
	}
	if request := c.openRequest(); request != nil && request.Kind != KindUnknownOutcome {
		events = append(events, r.deciding(request, Decision{Verdict: Withdraw}))
	}
	ended := Event{Type: EventCallEnded, Run: r.ID, Call: c.id, Tool: c.name, Outcome: &outcome, Public: true, Trusted: true}
	if c.running && !c.write {
		ended.Effect = Read
	}
	if r.tools != nil {
		outcome.Result = r.tools.redact.result(outcome.Result)
		if tool := r.tools.byName[c.name]; tool != nil {
			ended.Family = tool.Family
			ended.Public, ended.Trusted = tool.brings()
			ended.Public = ended.Public && !outcome.Private
		}
	}
	if usage := outcome.Usage; usage != (Usage{}) {
		ended.Usage, outcome.Usage = &usage, Usage{}
	}
	known, next := r.session.sources, len(r.session.sources)
	for i := range outcome.Sources {
		if s := &outcome.Sources[i]; s.N < 1 || s.N > len(known) || known[s.N-1].Title != s.Title {
			next++
			s.N = next
		}
	}
	if outcome.Status != CallDone && outcome.Status != CallUnknown {
		ended.Release = c.claim
	}
	return append(events, ended)
}

func (c *callState) openRequest() *Request {
	if n := len(c.requests); n > 0 && c.requests[n-1].Decision == nil {
		return c.requests[n-1]
	}
	return nil
}

// opening completes a request with its context.
func (r *run) opening(c *callState, draft *Request) Event {
	const contextBytes = 1000
	request := *draft
	request.ID = "req_" + hash(r.ID, c.id, strconv.Itoa(len(c.requests)))[:14]
	request.Tool, request.Input, request.Call = c.name, c.arguments(), c.id
	request.Thread, request.Run, request.Root, request.Owner, request.Path = r.Thread, r.ID, r.Root, r.Owner, r.path()
	request.Message, request.Reasoning = clip.To(r.session.runs[r.Root].Message, contextBytes), clip.To(r.last.Text(), contextBytes)
	request.Created = time.Now().UTC()
	return Event{Type: EventRequestOpened, Run: r.ID, Call: c.id, Request: &request}
}

func (r *run) deciding(request *Request, decision Decision) Event {
	decision.Request, decision.Time = request.ID, time.Now().UTC()
	return Event{Type: EventRequestDecided, Run: r.ID, Call: request.Call, Decision: &decision}
}

// expire denies the turn's requests that are past their deadline.
func (r *run) expire() error {
	return r.session.commit(func() (events []Event, _ error) {
		for _, c := range r.turn {
			if request := c.openRequest(); request != nil && request.expired(time.Now()) {
				events = append(events, r.deciding(request, Decision{Verdict: Deny, TimedOut: true}))
			}
		}
		return events, nil
	})
}

// address sets who decides a request, and by when.
func (r *run) address(request *Request, poolName string, timeout time.Duration) error {
	if poolName != "" {
		pool, ok := r.session.runner.pool(poolName)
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

func (r *run) ask(question Question) verdict {
	redact := r.tools.redact
	question.Text, question.Form, question.State = redact.text(question.Text), redact.value(question.Form), redactor(nil).value(question.State)
	question.Choices = slices.Clone(question.Choices)
	for i, choice := range question.Choices {
		question.Choices[i] = redact.text(choice)
	}
	if question.Form != nil {
		if _, err := compile(question.Form); err != nil {
			return failed(refusef("The form cannot be shown: %w", err))
		}
	}
	request := &Request{Kind: KindQuestion, Question: &question}
	if err := r.address(request, question.Pool, question.Timeout); err != nil {
		return failed(err)
	}
	return verdict{request: request}
}

// unknownRequest asks those who approve the tool whether a write happened. It
// has no deadline, since neither answer is safe to assume.
func (r *run) unknownRequest(c *callState, why *Reason, cause string) *Request {
	request := &Request{Kind: KindUnknownOutcome, Cause: cause, Reason: why, Action: c.action, Claim: c.claim}
	if approval := c.request(KindApproval); approval != nil {
		request.Pool = approval.Pool
	}
	return request
}

func unknownOutcome(decision *Decision) Outcome {
	if decision.Verdict == Approve {
		return Outcome{Status: CallDone, Result: Result{Text: withReason("The call was interrupted, but a person confirmed that it took effect. Its result is not known. Do not repeat it.", decision)}}
	}
	return Outcome{Status: CallFailed, Reason: reason.New("did_not_happen"), Result: Result{Text: withReason("The call was interrupted, and a person confirmed that it did not take effect.", decision)}}
}

func deniedOutcome(decision *Decision) Outcome {
	text := "Denied: a person said no, so nothing was done. Do not try again unless you are asked to."
	if decision.TimedOut {
		text = "Denied: nobody approved in time, so nothing was done."
	}
	return Outcome{Status: CallDenied, Result: Result{Text: withReason(text, decision)}}
}

func withReason(text string, decision *Decision) string {
	if decision.Text == "" {
		return text
	}
	return text + " They wrote: " + decision.Text
}

func dryOutcome(action *Action, input json.RawMessage) Outcome {
	lines := []string{"Dry run: nothing was done. This is what would have happened."}
	if action == nil {
		lines = append(lines, "Arguments: "+string(input))
	} else {
		lines = append(lines, action.Title)
		for _, field := range action.Fields {
			lines = append(lines, fmt.Sprintf("%s: %s", field.Name, field.Value))
		}
		lines = append(lines, action.Body)
	}
	return Outcome{Status: CallDryRun, Action: action, Result: Result{Text: strings.Join(slices.DeleteFunc(lines, isBlank), "\n")}}
}
