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
	"github.com/werk/werk/internal/shape"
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
	var carried []*werk.Agent
	for i, agent := range agents {
		if agent.Use != nil {
			named := *agent.Use
			named.Name = cmp.Or(agent.Name, named.Name, fmt.Sprintf("helper%d", i+1))
			agents[i].Name, carried = named.Name, append(carried, &named)
		}
	}
	slices.SortFunc(agents, func(a, b Agent) int { return cmp.Compare(a.Name, b.Name) })
	agents = slices.CompactFunc(agents, func(a, b Agent) bool { return a.Name == b.Name })
	return werk.Tool{
		OutputSchema: shape.Object([]string{"answer"}, nil),
		Definition:   definition(agents), Effect: werk.Read, Family: "agents",
		Agents: carried, Untimed: true,
		Public: true, Trusted: true, // the child's calls count for themselves
		Run: werk.Typed(func(ctx context.Context, in input) (werk.Result, error) {
			agent := agents[slices.IndexFunc(agents, func(a Agent) bool { return a.Name == in.Agent })]
			call := werk.CallFrom(ctx)
			child, err := call.Child(ctx, werk.Child{Agent: agent.Name, Message: in.Task})
			if err != nil {
				return werk.Result{}, err
			}
			return report(child)
		}),
	}
}

func definition(agents []Agent) werk.Definition {
	description := "Hands a task to another agent, " +
		"which works on it with its own tools and returns its answer and sources. " +
		"Use it for a self-contained part of the work that suits one of the agents below; " +
		"several calls in one reply run side by side. " +
		"Do not use it for what you can do yourself in a step or two. " +
		"It does not return the agent's intermediate results. The agents:"
	names := make([]string, len(agents))
	for i, agent := range agents {
		names[i] = agent.Name
		oneLine := strings.Join(strings.Fields(agent.Description), " ")
		description += strings.TrimSuffix("\n- "+agent.Name+": "+oneLine, ": ")
	}
	enum, _ := json.Marshal(names)
	return werk.Definition{Name: "delegate", Description: description, InputSchema: json.RawMessage(`{"type":"object","properties":{` +
		`"agent":{"type":"string","enum":` + string(enum) + `,"description":"The agent that does the task."},` +
		`"task":{"type":"string","minLength":1,"description":"The task, with every fact that it needs and what to report. The agent sees nothing else of this conversation."}},` +
		`"required":["agent","task"],"additionalProperties":false}`)}
}

func report(child werk.Run) (werk.Result, error) {
	encoded, err := json.Marshal(value{Agent: child.Agent, Run: child.ID, Status: child.Status, Answer: child.Text})
	text := cmp.Or(strings.TrimSpace(child.Text), "The agent gave no answer.")
	result := werk.Result{Text: text, Value: encoded, Sources: slices.Clone(child.Sources)}
	for i := range result.Sources {
		result.Sources[i].Text = "" // the passage stays out of the parent's context; its number still leads to it
	}
	if err != nil || child.Status == werk.Completed {
		return result, err
	}
	//nolint:staticcheck // a sentence for the model
	return result, fmt.Errorf("%s did not finish the task (status %s).", child.Agent, child.Status)
}
