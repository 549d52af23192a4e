package werk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/werk/werk/internal/reason"
)

// Request returns one request, open or decided.
func (r *Runner) Request(ctx context.Context, id string) (Request, error) {
	if id != "" {
		found, err := r.config.Journal.Requests(ctx, RequestFilter{ID: id})
		if err != nil {
			return Request{}, err
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return Request{}, fmt.Errorf("request %s: %w", id, ErrNotFound)
}

// MayDecide returns nil if user may decide the request, and otherwise says why
// not, wrapping ErrForbidden.
func (r *Runner) MayDecide(request Request, user User) error {
	user = user.named()
	pool, _ := r.pool(request.Pool)
	switch {
	case user.Operator || request.Pool == "" && user.ID == request.Owner:
		return nil
	case request.Pool == "":
		return fmt.Errorf("%w: only the person who started the run decides this request", ErrForbidden)
	case !pool.Has(user):
		return fmt.Errorf("%w: only the pool %s decides this request", ErrForbidden, request.Pool)
	case user.ID == request.Owner && request.Kind == KindApproval && !pool.SelfApprove:
		return fmt.Errorf("%w: someone else in the pool %s must decide your own request", ErrForbidden, request.Pool)
	}
	return nil
}

// Decide records a person's answer to an open request, and makes its run due;
// advance the request's Root to carry on. The first decision is final: a later
// one, or one past the deadline, returns ErrDecided and does not count. One
// that does not fit the request returns ErrInvalid and leaves it open.
func (r *Runner) Decide(ctx context.Context, id string, given Decision) (Request, error) {
	request, err := r.Request(ctx, id)
	if err == nil {
		err = r.MayDecide(request, given.By)
	}
	switch {
	case err != nil:
		return Request{}, err
	case request.Decision != nil:
		return request, alreadyDecided(request.Decision)
	case request.expired(time.Now()):
		return request, r.timeOut(ctx, request)
	case len(given.Text)+len(given.Value)+len(given.Input) > MaxMessageBytes:
		return request, invalidDecision("it is larger than %d MiB", MaxMessageBytes>>20)
	}

	decision := Decision{
		Verdict: given.Verdict, By: given.By.named(), Text: storable(strings.TrimSpace(given.Text)),
		Request: id, Time: time.Now().UTC(),
	}
	event := Event{
		Type: EventRequestDecided, Run: request.Run, Thread: request.Thread, Owner: request.Owner,
		Call: request.Call, Decision: &decision,
	}
	switch request.Kind {
	case KindApproval:
		err = r.checkApproval(ctx, request, given, &decision)
	case KindQuestion:
		err = checkAnswer(request.Question, given.Value, &decision)
	case KindConnect:
		err = checkConnect(&decision)
	case KindUnknownOutcome:
		err = checkHappened(&decision)
		if decision.Verdict == Deny {
			event.Release = request.Claim
		}
	}
	if err == nil {
		err = r.append(ctx, event)
	}
	if errors.Is(err, ErrDecided) { // someone else has just been quicker
		if latest, readErr := r.Request(ctx, id); readErr == nil && latest.Decision != nil {
			return latest, alreadyDecided(latest.Decision)
		}
	}
	if err != nil {
		return request, err
	}
	request.Decision = &decision
	if request.Kind == KindConnect && decision.Verdict == Deny {
		err = r.declineAlike(ctx, request)
	}
	return request, err
}

// alreadyDecided says who decided first, and how.
func alreadyDecided(first *Decision) error {
	who := cmp.Or(first.By.Email, first.By.ID)
	how := map[Verdict]string{Approve: "approved", Deny: "denied", Answer: "answered"}[first.Verdict] + " by " + who
	switch {
	case first.TimedOut:
		how = "its deadline has passed"
	case first.Verdict == Withdraw:
		how = "it was withdrawn"
	}
	return reason.With(fmt.Errorf("%w: %s", ErrDecided, how), "already_decided",
		"by", who, "decision", string(first.Verdict), "time", first.Time.Format(time.RFC3339))
}

// timeOut denies a request that is past its deadline, since nothing else does so
// for a run that is held after a restore. It returns the error for whoever came too late.
func (r *Runner) timeOut(ctx context.Context, request Request) error {
	err := r.append(ctx, Event{
		Type: EventRequestDecided, Run: request.Run, Thread: request.Thread, Owner: request.Owner, Call: request.Call,
		Decision: &Decision{Verdict: Deny, TimedOut: true, Request: request.ID, Time: time.Now().UTC()},
	})
	if err != nil && !errors.Is(err, ErrDecided) {
		return err
	}
	return reason.With(fmt.Errorf("%w: its deadline has passed", ErrDecided), "expired")
}

func invalidDecision(format string, args ...any) error {
	return fmt.Errorf("%w decision: %w", ErrInvalid, fmt.Errorf(format, args...))
}

func (r *Runner) checkApproval(ctx context.Context, request Request, given Decision, decision *Decision) error {
	if given.Verdict == Deny {
		return nil
	}
	if given.Verdict != Approve {
		return invalidDecision("an approval takes approve or deny")
	}
	input, _ := compact(given.Input) // the preview says so if it is not JSON
	if len(given.Input) > 0 && !bytes.Equal(input, request.Input) {
		edited, err := r.PreviewAs(ctx, request.ID, given.Input, given.By)
		if err != nil {
			return err
		}
		request = edited
		decision.Input, decision.Action, decision.Digest = request.Input, request.Action, request.Digest
	}
	if !selects(given.Digest, request.Digest) {
		return reason.With(invalidDecision("the action is no longer the one that was shown"), "action_changed")
	}
	return nil
}

func checkAnswer(question *Question, value json.RawMessage, decision *Decision) error {
	switch {
	case decision.Verdict == Deny:
		return nil
	case decision.Verdict != Answer:
		return invalidDecision("a question takes answer or deny")
	case question.Form != nil:
		if len(value) == 0 {
			value, decision.Text = json.RawMessage(decision.Text), ""
		}
		plain, err := readValid(question.Form, value)
		if err != nil {
			return reason.With(invalidDecision("the form is not filled in correctly: %w", err), "form_invalid")
		}
		decision.Value, err = compact(plain)
		return err
	case decision.Text == "":
		return invalidDecision("the answer is empty")
	case len(question.Choices) == 0:
		return nil
	}
	choice := chosen(question, decision.Text)
	if choice >= 0 {
		decision.Text = question.Choices[choice]
	} else if !question.Other {
		return invalidDecision("the answer must be one of: %s", strings.Join(question.Choices, "; "))
	}
	return nil
}

// chosen returns the index of the choice that an answer stands for, or -1.
func chosen(question *Question, answer string) int {
	if exact := slices.Index(question.Choices, answer); exact >= 0 {
		return exact
	}
	sameWords := func(choice string) bool { return strings.EqualFold(strings.TrimSpace(choice), answer) }
	if similar := slices.IndexFunc(question.Choices, sameWords); similar >= 0 {
		return similar
	}
	// A number picks from the list, unless it could also be meant as the answer itself.
	startsWithDigit := func(choice string) bool { return choice != "" && choice[0] >= '0' && choice[0] <= '9' }
	if question.Other || slices.ContainsFunc(question.Choices, startsWithDigit) {
		return -1
	}
	position, err := strconv.Atoi(answer)
	if err != nil || position < 1 || position > len(question.Choices) {
		return -1
	}
	return position - 1
}

// checkHappened also takes the answer to an unknown outcome in words.
func checkHappened(decision *Decision) error {
	if decision.Verdict == Answer {
		switch strings.ToLower(strings.TrimRight(decision.Text, ".!")) {
		case "it happened", "happened", "yes", "ja":
			decision.Verdict, decision.Text = Approve, ""
		case "it did not", "it did not happen", "did not", "no", "nein":
			decision.Verdict, decision.Text = Deny, ""
		}
	}
	if decision.Verdict != Approve && decision.Verdict != Deny {
		return invalidDecision(`answer "it happened" (or approve) or "it did not" (or deny)`)
	}
	return nil
}
