// Package todos gives an agent update_todos, which keeps its plan for a long task.
//
// The plan is the tool's last result in the conversation. So an update is all
// or nothing, and the plan outlasts a restart and the trimming of old results.
package todos

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/history"
)

const (
	family   = "todos"
	toolName = "update_todos"
)

// Status is how far an item has come.
type Status string

// The states of an item.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress" // at most one item of a plan
	Done       Status = "done"
	Dropped    Status = "dropped"
)

// An Item is one step of a plan.
type Item struct {
	Title    string `json:"title"`
	Status   Status `json:"status"`
	Findings string `json:"findings,omitempty"`
}

// plan is a call's input and its structured result.
type plan struct {
	Todos []Item `json:"todos"`
}

// Tool returns update_todos.
func Tool() werk.Tool {
	return werk.Tool{
		Definition: werk.Definition{
			Name: toolName,
			Description: "Replaces your plan, which the user sees as a checklist and which stays with you when " +
				"older results are removed. " +
				"Use it for work of three or more steps: write the plan first, then update it as each item ends, " +
				"noting what you found. " +
				"Do not use it for a simple question. It does not carry out any item, and returns only the plan.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{` +
				`"todos":{"type":"array","maxItems":50,"description":"The whole plan, in order. Items left out are removed.","items":{"type":"object","properties":{` +
				`"title":{"type":"string","minLength":1,"maxLength":300,"description":"What to do, in a few words. Keep it the same between updates."},` +
				`"status":{"type":"string","enum":["pending","in_progress","done","dropped"],"description":"How far it has come. At most one item is in progress."},` +
				`"findings":{"type":"string","maxLength":2000,"description":"What this item found, with source numbers. Leave it out to keep the earlier findings."}},` +
				`"required":["title","status"],"additionalProperties":false}}},"required":["todos"],"additionalProperties":false}`),
		},
		Effect: werk.Read, Family: family, Public: true, Trusted: true, Run: werk.Typed(update),
	}
}

// Current returns a run's plan from its thread's events. A child run has a plan
// of its own; the other runs of a thread share one.
func Current(events []werk.Event, run string) []Item {
	return planAfter(slices.Concat(history.Calls(events, run)))
}

func planAfter(calls []history.Call) []Item {
	for i, call := range slices.Backward(calls) {
		if !call.Done() || call.Ended.Family != family {
			continue
		}
		var current plan
		if json.Unmarshal(call.Ended.Outcome.Value, &current) != nil {
			// The event of a large result has no value, but the plan follows from the input.
			_ = json.Unmarshal(call.Input, &current) // the gate has checked it
			current.complete(planAfter(calls[:i]))
		}
		return current.Todos
	}
	return nil
}

func update(ctx context.Context, next plan) (werk.Result, error) {
	call := werk.CallFrom(ctx)
	earlier, reply := history.Calls(call.History(), call.Run)
	// Several updates would run side by side, and the user and the model could each be left with another plan.
	updates := slices.DeleteFunc(reply, func(c history.Call) bool { return c.Name != toolName })
	if len(updates) > 1 {
		return werk.Result{}, refuse("this reply has %d updates. Send one, with the whole plan", len(updates))
	}
	next.complete(planAfter(earlier))
	if err := next.check(); err != nil {
		return werk.Result{}, err
	}
	value, err := json.Marshal(next)
	return werk.Result{Text: next.String(), Value: value, Keep: true}, err
}

// complete tidies the items, and gives those without findings their earlier ones.
func (p plan) complete(earlier []Item) {
	for i := range p.Todos {
		item := &p.Todos[i]
		item.Title = strings.Join(strings.Fields(item.Title), " ")
		item.Findings = strings.TrimSpace(item.Findings)
		if at := slices.IndexFunc(earlier, item.sameTitle); at >= 0 && item.Findings == "" {
			item.Findings = earlier[at].Findings
		}
	}
}

func (item Item) sameTitle(other Item) bool { return strings.EqualFold(item.Title, other.Title) }

func (p plan) check() error {
	var active []string
	for i, item := range p.Todos {
		if item.Title == "" || slices.ContainsFunc(p.Todos[:i], item.sameTitle) {
			return refuse("item %d needs a title of its own", i+1)
		}
		if item.Status == InProgress {
			active = append(active, item.Title)
		}
	}
	if len(active) > 1 {
		titles := strings.Join(active, "; ")
		return refuse("only one item can be in_progress, but these are: %s. Set the others to pending", titles)
	}
	return nil
}

func refuse(format string, args ...any) error {
	return werk.Refuse(fmt.Errorf("The plan is unchanged: "+format+".", args...))
}

func (p plan) String() string {
	if len(p.Todos) == 0 {
		return "The plan is empty."
	}
	lines := []string{"The plan:"}
	for i, item := range p.Todos {
		lines = append(lines, fmt.Sprintf("%d. (%s) %s", i+1, item.Status, item.Title))
		if item.Findings != "" {
			lines = append(lines, "   Findings: "+item.Findings)
		}
	}
	return strings.Join(lines, "\n")
}
