package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
)

// errLater leaves a request open.
var errLater = errors.New("left for later")

// settle decides requests by --approve or by asking the person at the
// terminal. It reports whether the run has anything new to go on with.
func (d *driver) settle(ctx context.Context, requests []werk.Request) (decided bool, err error) {
	approvals := slices.DeleteFunc(
		slices.Clone(requests), func(r werk.Request) bool { return r.Kind != werk.KindApproval },
	)
	switch {
	case len(requests) == 0:
		return false, nil
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case d.approveAll && len(approvals) > 0:
		for _, request := range approvals {
			if !d.json && !d.bare {
				d.showRequest(request)
			}
		}
		return true, d.decideAll(ctx, approvals, werk.Decision{Verdict: werk.Approve})
	case d.pickLast && requests[0].Question != nil && len(requests[0].Question.Choices) > 0:
		choices := requests[0].Question.Choices
		if !d.json {
			d.showRequest(requests[0])
		}
		return true, d.decideAll(ctx, requests[:1], werk.Decision{Verdict: werk.Answer, Text: choices[len(choices)-1]})
	case !d.interactive || d.json:
		return false, nil
	case len(approvals) > 0:
		err = d.askApprovals(ctx, approvals)
	case requests[0].Kind == werk.KindConnect:
		err = d.askToConnect(ctx, requests[0])
	default:
		err = d.askUntilValid(ctx, requests[0])
	}
	if errors.Is(err, errLater) || errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil, err
}

// decideAll gives requests the same decision as the operator, bound to the action that was shown.
func (d *driver) decideAll(ctx context.Context, requests []werk.Request, decision werk.Decision) error {
	for _, request := range requests {
		decision.By, decision.Digest = project.Operator, request.Digest
		if _, err := d.runner.Decide(ctx, request.ID, decision); errors.Is(err, werk.ErrDecided) {
			fmt.Fprintf(d.stderr, "werk: %s: %v\n", request.ID, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// choose asks until the answer is one of the words, or its first letter.
func (d *driver) choose(ctx context.Context, question string, words ...string) (string, error) {
	labels := make([]string, len(words))
	for i, word := range words {
		labels[i] = "[" + word[:1] + "]" + word[1:]
	}
	for {
		answer, err := d.ask(ctx, question+" "+strings.Join(labels, ", ")+": ")
		if err != nil {
			return "", err
		}
		for _, word := range words {
			if strings.EqualFold(answer, word) || strings.EqualFold(answer, word[:1]) {
				if word == "later" {
					err = errLater
				}
				return word, err
			}
		}
	}
}

// askApprovals shows every action before it offers one answer for them all.
func (d *driver) askApprovals(ctx context.Context, requests []werk.Request) error {
	d.typedAhead(ctx) // a yes counts only once the action is on the screen
	if err := d.showWithEvidence(ctx, requests...); err != nil {
		return err
	}
	question, other := "Approve?", "edit"
	if len(requests) > 1 {
		question, other = fmt.Sprintf("Approve all %d?", len(requests)), "one by one"
	}
	answer, err := d.choose(ctx, question, "yes", "no", other, "later")
	switch {
	case err != nil:
		return err
	case answer == "yes":
		return d.decideAll(ctx, requests, werk.Decision{Verdict: werk.Approve})
	case answer == "edit":
		return d.askEdit(ctx, requests[0])
	case answer == "no":
		reason, err := d.ask(ctx, "Reason (optional): ")
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		return d.decideAll(ctx, requests, werk.Decision{Verdict: werk.Deny, Text: reason})
	}
	for i := range requests {
		if err := d.askApprovals(ctx, requests[i:i+1]); errors.Is(err, errLater) && i > 0 {
			return nil // what was decided so far is carried out first
		} else if err != nil {
			return err
		}
	}
	return nil
}

// askEdit approves a call with other arguments, after showing what they would do.
func (d *driver) askEdit(ctx context.Context, request werk.Request) error {
	d.say(dim, "Arguments: %s", request.Input)
	input, err := d.ask(ctx, "New arguments, as JSON: ")
	if err != nil {
		return err
	}
	edited, err := d.runner.PreviewAs(ctx, request.ID, json.RawMessage(input), project.Operator)
	if errors.Is(err, werk.ErrInvalid) {
		d.say(red, "%v", err)
		return nil
	} else if err != nil {
		return err
	}
	if err := d.showWithEvidence(ctx, edited); err != nil {
		return err
	}
	if answer, err := d.choose(ctx, "Approve this in its place?", "yes", "no"); answer != "yes" {
		return err
	}
	return d.decideAll(ctx, []werk.Request{edited}, werk.Decision{Verdict: werk.Approve, Input: edited.Input})
}

func (d *driver) askUntilValid(ctx context.Context, request werk.Request) error {
	d.showRequest(request)
	for {
		decision, err := d.askAnswer(ctx, request)
		if err == nil {
			err = d.decideAll(ctx, []werk.Request{request}, decision)
		}
		if !errors.Is(err, werk.ErrInvalid) {
			return err
		}
		d.say(red, "%v", err)
	}
}

func (d *driver) askAnswer(ctx context.Context, request werk.Request) (decision werk.Decision, err error) {
	decision.Verdict = werk.Answer
	switch {
	case request.Kind == werk.KindUnknownOutcome:
		decision.Text, err = d.choose(ctx, "Did it happen?", "yes", "no", "later")
	case request.Question.Form != nil:
		decision.Value, err = d.askForm(ctx, gjson.ParseBytes(request.Question.Form))
	default:
		decision.Text, err = d.ask(ctx, "Answer (empty for later): ")
		if err == nil && decision.Text == "" {
			err = errLater
		}
	}
	return decision, err
}

// askForm reads each field as its type, and leaves the judging to the gate.
func (d *driver) askForm(ctx context.Context, form gjson.Result) (json.RawMessage, error) {
	filled := map[string]any{}
	for name, field := range form.Get("properties").ForEach {
		text, err := d.ask(ctx, oneLine(fieldLabel(name.Str, field), 200)+": ")
		if err != nil {
			return nil, err
		}
		yes, isYesOrNo := map[string]bool{
			"y": true, "yes": true, "ja": true, "n": false, "no": false, "nein": false,
		}[strings.ToLower(text)]
		switch kind := field.Get("type").Str; {
		case text == "":
		case kind == "boolean" && isYesOrNo:
			filled[name.Str] = yes
		case kind != "string" && json.Valid([]byte(text)):
			filled[name.Str] = json.RawMessage(text)
		default:
			filled[name.Str] = text
		}
	}
	return json.Marshal(filled)
}
