// Package subagents gives an agent delegate, which hands a task to another agent.
//
// The child run has its own conversation and tools, and only its answer and the
// sources that it cites return. It shares the user, the dry run, the cost and
// time limits and the cancel; [werk.Limits] bounds the depth and size of the tree.
package subagents

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk"
)

// An Agent is one that tasks can be handed to.
type Agent struct {
	// Name is resolved by the Runner before each of the child's steps. With Use,
	// it defaults to that agent's name.
	Name        string
	Description string      // what it is good for; the delegating model chooses by this
	Use         *werk.Agent // an agent that the Runner does not know
}

type input struct {
	Agent string `json:"agent"`
	Task  string `json:"task"`
}

// value is a call's structured result.
type value struct {
	Agent  string      `json:"agent"`
	Run    string      `json:"run"`
	Status werk.Status `json:"status"`
	Answer string      `json:"answer"`
}

// Tool returns delegate, for these agents and no others. It needs at least one.
func Tool(agents ...Agent) werk.Tool {
	agents = slices.Clone(agents)
	for i, agent := range agents {
		if agent.Use != nil {
			named := *agent.Use
			named.Name = cmp.Or(agent.Name, named.Name, fmt.Sprintf("helper%d", i+1))
			agents[i].Name, agents[i].Use = named.Name, &named
		}
	}
	slices.SortFunc(agents, func(a, b Agent) int { return cmp.Compare(a.Name, b.Name) })
	agents = slices.CompactFunc(agents, func(a, b Agent) bool { return a.Name == b.Name })
	return werk.Tool{
		Definition: definition(agents), Effect: werk.Read, Family: "agents",
		Timeout: -1, // the run's time limit holds
		Run: werk.Typed(func(ctx context.Context, in input) (werk.Result, error) {
			agent := agents[slices.IndexFunc(agents, func(a Agent) bool { return a.Name == in.Agent })]
			call := werk.CallFrom(ctx)
			child, err := call.Child(ctx, werk.Child{Agent: agent.Name, Use: agent.Use, Message: in.Task})
			if err != nil {
				return werk.Result{}, err
			}
			return report(child, call)
		}),
	}
}

func definition(agents []Agent) werk.Definition {
	description := "Hands a task to another agent, which works on it with its own tools and returns its answer and sources. " +
		"Use it for a self-contained part of the work that suits one of the agents below; several calls in one reply run side by side. " +
		"Do not use it for what you can do yourself in a step or two. It does not return the agent's intermediate results. The agents:"
	names := make([]string, len(agents))
	for i, agent := range agents {
		names[i] = agent.Name
		description += strings.TrimSuffix("\n- "+agent.Name+": "+strings.Join(strings.Fields(agent.Description), " "), ": ")
	}
	enum, _ := json.Marshal(names)
	return werk.Definition{Name: "delegate", Description: description, InputSchema: json.RawMessage(`{"type":"object","properties":{` +
		`"agent":{"type":"string","enum":` + string(enum) + `,"description":"The agent that does the task."},` +
		`"task":{"type":"string","minLength":1,"description":"The task, with every fact that it needs and what to report. The agent sees nothing else of this conversation."}},` +
		`"required":["agent","task"],"additionalProperties":false}`)}
}

func report(child werk.Run, call *werk.Call) (werk.Result, error) {
	encoded, err := json.Marshal(value{Agent: child.Agent, Run: child.ID, Status: child.Status, Answer: child.Text})
	result := werk.Result{Text: cmp.Or(strings.TrimSpace(child.Text), "The agent gave no answer."), Value: encoded, Sources: slices.Clone(child.Sources)}
	for i := range result.Sources {
		result.Sources[i].Text = "" // the passage stays out of the parent's context; its number still leads to it
	}
	if err != nil || child.Status == werk.Completed {
		return result, err
	}
	// A parent that took the failure to mean "nothing happened" would have the writes done again.
	if done := writesBelow(child.ID, call.History()); len(done) > 0 {
		result.Text += "\n\nThese writes took or may have taken effect, and must not be repeated:\n" + strings.Join(done, "\n")
	}
	return result, fmt.Errorf("%s did not finish the task (status %s).", child.Agent, child.Status) //nolint:staticcheck // a sentence for the model
}

// writesBelow lists the writes of a run and the runs below it that are not known to have failed.
func writesBelow(run string, history []werk.Event) (lines []string) {
	type callID struct{ run, call string }
	below, inputs, started := map[string]bool{run: true}, map[callID]json.RawMessage{}, map[callID]bool{}
	for i := range history {
		switch e := &history[i]; {
		case e.Start != nil && below[e.Start.Parent]:
			below[e.Run] = true
		case !below[e.Run]:
		case e.Reply != nil:
			for _, block := range e.Reply.Blocks {
				inputs[callID{e.Run, block.ID}] = block.Input
			}
		case e.Decision != nil && e.Decision.Input != nil:
			inputs[callID{e.Run, e.Call}] = e.Decision.Input
		case e.Effect == werk.Write:
			started[callID{e.Run, e.Call}] = true
		case e.Outcome != nil && started[callID{e.Run, e.Call}] && (e.Outcome.Status == werk.CallDone || e.Outcome.Status == werk.CallUnknown):
			lines = append(lines, fmt.Sprintf("- %s %.300s (%s)", e.Tool, inputs[callID{e.Run, e.Call}], e.Outcome.Status))
		}
	}
	return lines
}
