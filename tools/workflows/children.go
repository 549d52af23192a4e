package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/rawjson"
)

// childTool returns the tool behind a step that is a child run.
func childTool(s *step, model werk.Model, location *time.Location) werk.Tool {
	kind, target := s.Kind()
	title := fmt.Sprintf("%s: %s %s", s.ID, kind, target)
	tool := werk.Tool{
		Definition: werk.Definition{Name: kind + "_" + s.ID, InputSchema: json.RawMessage(`{"type":"object"}`)},
		Effect:     werk.Read, Family: family, Untimed: true, Internal: true,
		Public: true, Trusted: true, // the calls of the child run count for themselves
	}
	switch kind {
	case "workflow":
		tool.Run = runWorkflow(s.Workflow)
	case "agent":
		tool.Run = ask(werk.Child{Agent: s.Agent}, s.OutputSchema)
	default:
		title = s.ID + ": prompt"
		tool.Agents = []*werk.Agent{{Name: "prompt:" + s.ID, Model: model, Location: location}}
		tool.Run = ask(werk.Child{Agent: tool.Agents[0].Name}, s.OutputSchema)
	}
	tool.Describe = func(context.Context, *werk.Call) (werk.Action, error) { return werk.Action{Title: title}, nil }
	return tool
}

func runWorkflow(name string) func(context.Context, *werk.Call) (werk.Result, error) {
	return func(ctx context.Context, call *werk.Call) (werk.Result, error) {
		run, err := call.Child(ctx, werk.Child{Agent: AgentPrefix + name, Input: call.Input})
		switch {
		case err != nil:
			return werk.Result{}, err
		case run.Status == werk.Completed:
			return werk.Result{Value: run.Output}, nil
		}
		return werk.Result{}, errors.New(run.Text)
	}
}

// ask gives a message to a model, and holds its answer to a schema if there is one.
func ask(child werk.Child, schema json.RawMessage) func(context.Context, *werk.Call) (werk.Result, error) {
	return func(ctx context.Context, call *werk.Call) (werk.Result, error) {
		child := child
		child.Message = gjson.GetBytes(call.Input, "message").Str
		if schema != nil {
			child.Message += "\n\nAnswer with only a JSON value that fits this JSON Schema: " + string(schema)
		}
		run, err := call.Child(ctx, child)
		switch {
		case err != nil:
			return werk.Result{}, err
		case run.Status != werk.Completed:
			return werk.Result{}, fmt.Errorf("the run ended with the status %s. %s", run.Status, run.Text)
		case schema == nil:
			return werk.Result{Value: json.RawMessage(rawjson.Quote(run.Text)), Sources: run.Sources}, nil
		}
		value := jsonIn(run.Text)
		if err := werk.Validate(schema, value); err != nil {
			answer := clip.To(run.Text, 500)
			return werk.Result{}, fmt.Errorf("the answer does not fit output_schema: %w. It was: %s", err, answer)
		}
		return werk.Result{Value: value, Sources: run.Sources}, nil
	}
}

// jsonIn takes an answer out of the code fence or the sentence that models put around it.
func jsonIn(answer string) json.RawMessage {
	if _, fenced, ok := strings.Cut(answer, "```"); ok && !json.Valid([]byte(answer)) {
		answer, _, _ = strings.Cut(strings.TrimPrefix(fenced, "json"), "```")
	}
	first, last := strings.IndexAny(answer, "{["), strings.LastIndexAny(answer, "}]")
	if first >= 0 && first < last && !json.Valid([]byte(answer)) {
		answer = answer[first : last+1]
	}
	return json.RawMessage(strings.TrimSpace(answer))
}
