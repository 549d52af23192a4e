// The job on cloudwego/eino's streaming ReAct agent.
package main

import (
	"context"
	"errors"
	"io"

	"github.com/cloudwego/eino-ext/components/model/claude"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/werk/werk/bench/job"
)

func main() { job.Main(build) }

func build(setup job.Setup) (job.Run, error) {
	ctx := context.Background()
	model, err := claude.NewChatModel(ctx, &claude.Config{
		BaseURL: &setup.URL, APIKey: job.APIKey, Model: job.Model, MaxTokens: job.MaxTokens, HTTPClient: setup.Client,
	})
	if err != nil {
		return nil, err
	}
	// Its limit counts the model and the tools as a step each.
	config := &react.AgentConfig{ToolCallingModel: model, MaxStep: 2 * setup.StepLimit, StreamToolCallChecker: hasCall}
	for i := range job.Tools {
		info := &schema.ToolInfo{Name: job.ToolName(i), Desc: job.Description, ParamsOneOf: schema.NewParamsOneOfByParams(map[string]*schema.ParameterInfo{
			"query":  {Type: schema.String, Desc: "Words to search for", Required: true},
			"status": {Type: schema.String, Desc: "Which records", Required: true, Enum: []string{"open", "paid"}},
			"limit":  {Type: schema.Integer, Desc: "Most rows to return"},
		})}
		config.ToolsConfig.Tools = append(config.ToolsConfig.Tools, utils.NewTool(info, search))
	}
	agent, err := react.NewAgent(ctx, config)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, prompt string) (string, error) {
		stream, err := agent.Stream(ctx, []*schema.Message{schema.SystemMessage(job.Instructions), schema.UserMessage(prompt)})
		if err != nil {
			return "", err
		}
		answer, err := schema.ConcatMessageStream(stream)
		if err != nil {
			return "", err
		}
		return answer.Content, nil
	}, nil
}

func search(_ context.Context, in job.Input) (string, error) { return job.Search(in), nil }

// hasCall replaces eino's default, which looks only at the first chunk and so
// misses a call that follows text. Its documentation asks for this with Claude.
func hasCall(_ context.Context, stream *schema.StreamReader[*schema.Message]) (bool, error) {
	defer stream.Close()
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil || len(chunk.ToolCalls) > 0 {
			return err == nil, err
		}
	}
}
