package werk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Child is work for another agent.
type Child struct {
	Agent   string          // one of the tool's Agents, or else one that the Runner resolves
	Message string          // for an agent with a model
	Input   json.RawMessage // for an agent with a plan
}

// Child starts the call's one child run, or finds it again, and takes it as far
// as it can go. The child has its own conversation and tools; it shares the
// user, the dry run, the cost and time limits and the cancel.
//
// If the child has ended, however it ended, Child returns it. Otherwise the
// tool returns the error as it is. Only a read can have a child: the writes
// below it pass the gate themselves.
func (c *Call) Child(ctx context.Context, child Child) (Run, error) {
	if c.state == nil || c.state.write {
		return Run{}, refusef("Only a read that is not a lookup can start a child run.")
	}
	if !c.entered.TryLock() {
		return Run{}, errors.New("the call has ended, or already has a child run")
	}
	defer c.entered.Unlock()
	r, err := c.run.child(ctx, c.state, child)
	if err != nil {
		return Run{}, err
	}
	if err := r.advance(ctx); err != nil {
		return Run{}, err
	}
	if !r.Status.Ended() {
		return r.Run, ErrWaiting
	}
	return r.Run, nil
}

func (r *run) child(ctx context.Context, c *callState, child Child) (*run, error) {
	if c.child != nil {
		return c.child, nil
	}
	tools, err := r.session.runner.resolve(ctx, child.Agent, r.carried(c.id, child.Agent), r.user(), nil, true)
	if err != nil {
		return nil, Refuse(err)
	}
	start := &Start{
		Agent: child.Agent, Origin: FromParent, User: r.start.User, DryRun: r.DryRun, Now: r.start.Now,
		Parent: r.ID, ParentCall: c.id, Root: r.Root,
	}
	message := tools.redact.text(child.Message)
	if err := start.describe(tools, message, child.Input); err != nil {
		return nil, Refuse(err)
	}
	err = r.session.commit(func() ([]Event, error) {
		if err := r.mayStart(child.Agent); err != nil {
			return nil, err
		}
		return []Event{{Type: EventRunStarted, Run: "run_" + hash(r.ID, c.id), Text: message, Start: start}}, nil
	})
	if err == nil {
		c.child.tools = tools
	}
	return c.child, err
}

// carried returns the agent of that name which a call's tool brings along, if any.
func (r *run) carried(call, agent string) *Agent {
	if r == nil {
		return nil
	}
	if tool := r.tools.byName[r.calls[call].name]; tool != nil {
		for _, carried := range tool.Agents {
			if carried.name() == agent {
				return carried
			}
		}
	}
	return nil
}

// stillGranted fails a child run once a call above it could no longer be made.
func (r *run) stillGranted(ctx context.Context) error {
	if r.parent == nil {
		return nil
	}
	tools, err := r.parent.current(ctx)
	if err != nil {
		return err
	}
	if c := r.parent.calls[r.start.ParentCall]; tools != r.parent.tools {
		if tool := tools.byName[c.name]; tool == nil || Validate(tool.InputSchema, c.input) != nil {
			return fmt.Errorf("%w: %s has been switched off for %s", ErrForbidden, r.Agent, r.parent.Agent)
		}
	}
	return r.parent.stillGranted(ctx)
}

// mayStart keeps a tree finite. A plan's children are as many as its author
// chose, so only those that a model starts are counted.
func (r *run) mayStart(agent string) error {
	if r.session.cancelled != nil {
		return errCancelled
	}
	path := r.path()
	if slices.Contains(path, agent) {
		return refuseAs("cannot_delegate", "%s is already working on this task (%s), so it cannot be started again.", agent, strings.Join(path, " > "))
	}
	if !r.hasModel() {
		return nil
	}
	depth, root := 1, r
	for ; root.parent != nil; root = root.parent {
		if root.parent.hasModel() {
			depth++
		}
	}
	if limits := root.tools.limits; depth > limits.Depth {
		return refuseAs("cannot_delegate", "Tasks can be handed down only %d levels. Do this one yourself.", limits.Depth)
	} else if root.delegated >= limits.Children {
		return refuseAs("cannot_delegate", "This task has already started %d child runs, which is the limit. Do this one yourself.", limits.Children)
	}
	return nil
}

// path lists the agents from the root run down to r.
func (r *run) path() []string {
	if r.parent == nil {
		return []string{r.Agent}
	}
	return append(r.parent.path(), r.Agent)
}
