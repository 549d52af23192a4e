// The job on charm.land/fantasy's streaming agent.
package main

import (
	"context"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"

	"github.com/werk/werk/bench/job"
)

func main() { job.Main(build) }

func build(setup job.Setup) (job.Run, error) {
	provider, err := anthropic.New(anthropic.WithBaseURL(setup.URL), anthropic.WithAPIKey(job.APIKey), anthropic.WithHTTPClient(setup.Client))
	if err != nil {
		return nil, err
	}
	model, err := provider.LanguageModel(context.Background(), job.Model)
	if err != nil {
		return nil, err
	}
	var tools []fantasy.AgentTool
	for i := range job.Tools {
		tools = append(tools, fantasy.NewAgentTool(job.ToolName(i), job.Description, search))
	}
	// It has no limit on steps that would need raising.
	agent := fantasy.NewAgent(model,
		fantasy.WithSystemPrompt(job.Instructions), fantasy.WithMaxOutputTokens(job.MaxTokens), fantasy.WithTools(tools...))
	return func(ctx context.Context, prompt string) (string, error) {
		result, err := agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: prompt, OnTextDelta: func(_, _ string) error { return nil }})
		if err != nil {
			return "", err
		}
		return result.Response.Content.Text(), nil
	}, nil
}

func search(_ context.Context, in job.Input, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
	return fantasy.NewTextResponse(job.Search(in)), nil
}
