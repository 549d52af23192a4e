package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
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
		child.OutputSchema = schema
		run, err := call.Child(ctx, child)
		switch {
		case err != nil:
			return werk.Result{}, err
		case run.Status != werk.Completed:
			return werk.Result{}, fmt.Errorf("the run ended with the status %s. %s", run.Status, run.Text)
		case run.Output != nil:
			return werk.Result{Value: run.Output, Sources: run.Sources}, nil
		}
		return werk.Result{Value: json.RawMessage(rawjson.Quote(run.Text)), Sources: run.Sources}, nil
	}
}
