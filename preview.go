package werk

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/werk/werk/internal/arguments"
	"github.com/werk/werk/internal/reason"
)

// maxPreviews bounds the edits of one call that may be tried, since each runs its lookups as the run's owner.
const maxPreviews = 50

// Preview returns an approval as it would be with other arguments, so that a
// person sees the edited action before approving it. It runs only lookups, and
// the thread records that it did.
func (r *Runner) Preview(ctx context.Context, id string, input json.RawMessage) (Request, error) {
	return r.PreviewAs(ctx, id, input, User{})
}

// PreviewAs is Preview, and records who asked for it. Only the run's owner and
// the operator may make an edit that looks up something else with the owner's own account.
func (r *Runner) PreviewAs(ctx context.Context, id string, input json.RawMessage, by User) (Request, error) {
	request, err := r.Request(ctx, id)
	switch {
	case err != nil:
		return request, err
	case request.Kind != KindApproval:
		return request, invalidDecision("only an approval has arguments to edit")
	case request.Decision != nil:
		return request, alreadyDecided(request.Decision)
	case len(input) > MaxMessageBytes:
		return request, invalidDecision("it is larger than %d MiB", MaxMessageBytes>>20)
	}
	input, err = compact(input)
	if err != nil {
		return request, invalidDecision("the arguments are not JSON: %w", err)
	}
	s, ctx := r.newSession(ctx, request.Root)
	defer s.stop(nil)
	c, err := s.loadCall(ctx, &request)
	if err == nil {
		err = recordPreview(c, request.Action, input, by)
	}
	if err != nil {
		return request, err
	}

	tools, call := c.run.tools, newCall(c, input)
	call.state = nil
	tool, err := tools.granted(request.Tool)
	isStranger := by.ID != "" && by.ID != request.Owner && !by.Operator
	if err == nil && isStranger && looksUpPersonally(tool) {
		confineOwnReads(ctx, tool, call, request.Input)
	}
	if err == nil {
		err = prepare(ctx, tool, call)
	}
	if err != nil {
		return request, reason.With(invalidDecision("%s", tools.redact.text(err.Error())), "edit_refused")
	}
	request.Input, request.Digest = call.given, actionDigest(tool, call)
	request.Pool, request.LookedUp = call.approval.Pool, lookedUp(call.given, call.Lookups)
	request.Action = tools.redact.action(call.Action)
	return request, nil
}

func looksUpPersonally(tool *Tool) bool {
	return slices.ContainsFunc(tool.Lookups, func(lookup Lookup) bool {
		return lookup.Tool.Account != nil || looksUpPersonally(&lookup.Tool)
	})
}

// confineOwnReads lets an edited call read no more with its user's own account than the arguments
// that they asked with do. Otherwise an approver could go through their mailbox, preview by preview.
func confineOwnReads(ctx context.Context, tool *Tool, edited *Call, asked json.RawMessage) {
	var known sync.Map // A lookup that outlasts its deadline may still add to it.
	keyOf := func(tool *Tool, read *Call) string {
		return hash(tool.QualifiedName(), string(arguments.Canonical(read.Input)))
	}
	unedited := edited.with(asked)
	unedited.admitOwnRead = func(tool *Tool, read *Call) error {
		known.Store(keyOf(tool, read), true)
		return nil
	}
	_ = prepare(ctx, tool, unedited) // What it does not get to stays closed.
	edited.admitOwnRead = func(tool *Tool, read *Call) error {
		if _, ok := known.Load(keyOf(tool, read)); !ok {
			const text = "this edit would read something else with the asker's own account for %s; " +
				"deny the request, and say what should change"
			return refusef(text, read.Account.Connection)
		}
		return nil
	}
}

// loadCall reads a request's thread without its lease, and resolves the agents from the root down to the call.
func (s *session) loadCall(ctx context.Context, request *Request) (*callState, error) {
	s.lease.Thread = request.Thread
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	waiting := s.runs[request.Run]
	if waiting == nil {
		return nil, fmt.Errorf("run %s: %w", request.Run, ErrNotFound)
	}
	if err := s.identify(ctx, waiting.start.User); err != nil {
		return nil, err
	}
	return waiting.calls[request.Call], resolveFromRoot(ctx, waiting)
}

func resolveFromRoot(ctx context.Context, r *run) error {
	if r.parent != nil {
		if err := resolveFromRoot(ctx, r.parent); err != nil {
			return err
		}
	}
	return r.resolve(ctx)
}

// recordPreview stores who tried which arguments, unless they have tried these before.
func recordPreview(c *callState, asked *Action, input json.RawMessage, by User) error {
	by = by.named()
	text := c.run.tools.redact.text(string(input))
	tried := 0
	for _, e := range c.run.session.events {
		if e.Type != EventPreviewed || e.Run != c.run.ID || e.Call != c.id {
			continue
		}
		if e.Text == text && e.By.ID == by.ID {
			return nil
		}
		tried++
	}
	if tried >= maxPreviews {
		refusal := invalidDecision("%d edits of this call have been tried; approve or deny it", maxPreviews)
		return reason.With(refusal, "edit_refused")
	}
	previewed := Event{Type: EventPreviewed, Call: c.id, Tool: c.name, Text: text, By: &by}
	if asked != nil && asked.Confidential {
		previewed.Action = &Action{Confidential: true}
	}
	return c.run.record(previewed)
}
