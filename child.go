package werk

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/werk/werk/internal/reason"
)

// A Child is work for another agent.
type Child struct {
	Agent   string          // one of the tool's Agents, or else one that the Runner resolves
	Message string          // for an agent with a model
	Input   json.RawMessage // for an agent with a plan
	// OutputSchema takes the place of the agent's for this run.
	OutputSchema json.RawMessage
}

// Child starts the call's one child run, or finds it again, and takes it as far
// as it can go. The child has its own conversation and tools; it shares the
// user, the dry run, the cost and time limits and the cancel.
//
// If the child has ended, however it ended, Child returns it. Otherwise the
// tool returns the error as it is. Only a read can have a child: the writes
// below it pass the gate themselves.
func (c *Call) Child(ctx context.Context, child Child) (Run, error) {
	if c.state == nil || c.state.phase != reading {
		return Run{}, refusef("Only a read that is not a lookup can start a child run.")
	}
	if !c.entered.TryLock() {
		return Run{}, errors.New("the call has ended, or already has a child run")
	}
	defer c.entered.Unlock()
	r, err := startChild(ctx, c.state, child)
	if err != nil {
		return Run{}, err
	}
	if err := (loop{r}).advance(ctx); err != nil {
		return Run{}, err
	}
	if !r.Status.Ended() {
		return r.Run, ErrWaiting
	}
	ended := r.Run
	ended.End, err = WholeEnd(ctx, r.session.journal, r.End)
	ended.Text = ended.TextOr(r.Text)
	return ended, err
}

// whyUnfinished returns the reason for which a child run fails the call above it, or nil.
func (r *run) whyUnfinished() *Reason {
	if r.Status == Limit {
		return reason.New("limit_reached", "limit", r.Limit)
	}
	return r.endReason
}

// startChild records the start of a call's child run, unless it has one.
func startChild(ctx context.Context, c *callState, child Child) (*run, error) {
	if c.child != nil {
		return c.child, nil
	}
	parent := c.run
	tools, err := parent.session.runner.resolve(ctx, child.Agent,
		carriedAgent(c, child.Agent), parent.user(), nil, true)
	if err != nil {
		return nil, Refuse(err)
	}
	if tools.agent.Borrows != nil {
		tools = parent.tools.lend(tools)
	}
	start := &Start{
		Agent: child.Agent, Origin: FromParent, User: parent.start.User, DryRun: parent.DryRun, Now: parent.start.Now,
		Parent: parent.ID, ParentCall: c.id, Root: parent.Root, Borrows: tools.agent.Borrows != nil,
		Asker: parent.start.Asker,
	}
	if !parent.ledByModel() && carriedAgent(c, child.Agent) == nil { // a plan's agents are told of its files
		start.Attachments = parent.start.Attachments
	}
	message := tools.redact.text(child.Message)
	if err := start.describe(tools, message, child.Input); err != nil {
		return nil, Refuse(err)
	}
	if err := start.expect(child.OutputSchema, tools.agent); err != nil {
		return nil, Refuse(err)
	}
	err = parent.session.commit(func() ([]Event, error) {
		if err := mayStart(parent, start); err != nil {
			return nil, err
		}
		return []Event{{Type: EventRunStarted, Run: childID(parent.ID, c.id), Text: message, Start: start}}, nil
	})
	if err == nil {
		c.child.tools = tools
	}
	return c.child, err
}

func childID(parent, call string) string { return "run_" + hash(parent, call) }

// mayStart keeps a tree finite. A plan's children are as many as its author
// chose, so only those that a model starts are counted.
func mayStart(parent *run, start *Start) error {
	if parent.tree.cancelled {
		return errCancelled
	}
	if start.Borrows { // It only stands in for its parent, and what it starts is counted.
		return nil
	}
	if path := parent.path(); slices.Contains(path, start.Agent) {
		const text = "%s is already working on this task (%s), so it cannot be started again."
		return refuseAs("cannot_delegate", text, start.Agent, strings.Join(path, " > "))
	}
	if !parent.ledByModel() {
		return nil
	}
	depth := 0
	for above := parent; above != nil; above = above.parent {
		if above.hasModel() {
			depth++
		}
	}
	limits := parent.tree.root.tools.limits
	switch {
	case depth > limits.Depth:
		const text = "Tasks can be handed down only %d levels. Do this one yourself."
		return refuseAs("cannot_delegate", text, limits.Depth)
	case parent.tree.delegated >= limits.Children:
		const text = "This task has already started %d child runs, which is the limit. Do this one yourself."
		return refuseAs("cannot_delegate", text, limits.Children)
	}
	return nil
}
