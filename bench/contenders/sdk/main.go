// The job on the official SDK's streaming tool runner, with server-side threads off.
package main

import (
	"context"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/toolrunner"

	"github.com/werk/werk/bench/job"
)

func main() { job.Main(build) }

func build(setup job.Setup) (job.Run, error) {
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(),
		option.WithBaseURL(setup.URL), option.WithAPIKey(job.APIKey), option.WithHTTPClient(setup.Client))
	var tools []anthropic.BetaTool
	for i := range job.Tools {
		tool, err := toolrunner.NewBetaToolFromBytes(job.ToolName(i), job.Description, []byte(job.Schema), search)
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
	}
	return func(ctx context.Context, prompt string) (string, error) {
		runner := client.Beta.Messages.NewToolRunnerStreaming(tools, anthropic.BetaToolRunnerParams{
			BetaMessageNewParams: anthropic.BetaMessageNewParams{
				Model:     job.Model,
				MaxTokens: job.MaxTokens,
				System:    []anthropic.BetaTextBlockParam{{Text: job.Instructions}},
				Messages:  []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage(anthropic.NewBetaTextBlock(prompt))},
			},
			MaxIterations: setup.StepLimit,
			DisableThread: true,
		})
		for events, err := range runner.AllStreaming(ctx) {
			if err != nil {
				return "", err
			}
			for _, err := range events {
				if err != nil {
					return "", err
				}
			}
		}
		if last := runner.LastMessage(); last != nil && len(last.Content) > 0 {
			return last.Content[0].Text, runner.Err()
		}
		return "", runner.Err()
	}, nil
}

func search(_ context.Context, in job.Input) (anthropic.BetaToolResultBlockParamContentUnion, error) {
	return anthropic.BetaToolResultBlockParamContentUnion{OfText: &anthropic.BetaTextBlockParam{Text: job.Search(in)}}, nil
}
