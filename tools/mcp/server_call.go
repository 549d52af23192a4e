package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
)

const (
	waitToolName = "wait_for_call"
	// longestWait is below the minute after which most clients give up.
	longestWait = 45 * time.Second
	// newestProtocol is the first revision in which a question ends the call.
	newestProtocol = "2026-07-28"
)

func waitTool() *sdk.Tool {
	return &sdk.Tool{
		Name: waitToolName,
		Description: "Returns the result of an earlier call that had to wait for a person. " +
			"Use it when a tool said that it is waiting and gave a run ID; " +
			"it waits up to 45 seconds for the decision. " +
			"Do not use it to repeat a call. It does not approve anything, " +
			"and returns no result while the person has not decided.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"run":{"type":"string","description":"The run ID from the waiting call's reply, such as run_7f3k2m"}},"required":["run"],"additionalProperties":false}`),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
	}
}

func (o *offer) call(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	params := request.Params
	if params.RequestState != "" {
		run, err := o.answer(ctx, params.RequestState, params.InputResponses["question"])
		if err != nil {
			return errorResult(err.Error()), nil
		}
		return o.carryOut(ctx, request, run)
	}
	task := werk.Task{
		Agent: o.agent, User: o.user, Origin: werk.FromMCP,
		Tool: params.Name, Message: params.Name, Input: json.RawMessage("{}"),
	}
	var input bytes.Buffer
	if json.Compact(&input, params.Arguments) == nil && input.String() != "null" {
		task.Input = input.Bytes()
	}
	run, err := o.stillWaiting(ctx, task)
	if err == nil && run.ID == "" {
		var started werk.Summary
		started, err = o.runner.Start(ctx, task)
		run = started.Run
	}
	if err != nil {
		return errorResult(err.Error()), nil
	}
	return o.carryOut(ctx, request, run)
}

func (o *offer) owner() string { return cmp.Or(o.user.ID, "anonymous") }

// stillWaiting finds the same call from before, so that a client that tries
// again does not put it before a person twice.
func (o *offer) stillWaiting(ctx context.Context, task werk.Task) (werk.Run, error) {
	journal := o.runner.Journal()
	waiting := werk.RunFilter{Owner: o.owner(), Agent: o.agent, Status: werk.Waiting, Origin: werk.FromMCP}
	runs, err := journal.Runs(ctx, waiting)
	for _, run := range runs {
		if !strings.HasPrefix(run.Message, task.Tool) { // saves reading its events
			continue
		}
		events, err := journal.Events(ctx, run.Thread, 0)
		if err != nil {
			return run, err
		}
		if len(events) > 0 && events[0].Start.Tool == task.Tool && bytes.Equal(events[0].Start.Input, task.Input) {
			return run, nil
		}
	}
	return werk.Run{}, err
}

// carryOut advances a call's run. A client that gives up cancels it.
func (o *offer) carryOut(ctx context.Context, request *sdk.CallToolRequest, run werk.Run) (*sdk.CallToolResult, error) {
	lasting := context.WithoutCancel(ctx)
	stop := context.AfterFunc(ctx, func() { _, _ = o.runner.Cancel(lasting, run.ID, o.user) })
	defer stop()
	if token := request.Params.GetProgressToken(); token != nil {
		count := 0.0
		for event, err := range o.runner.Stream(lasting, run.ID, 0) {
			if err == nil && event.Type == werk.EventProgress {
				count++
				_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
					ProgressToken: token, Progress: count, Message: event.Text,
				})
			}
		}
	}
	summary, err := o.runner.Resume(lasting, run.ID)
	if err != nil {
		const unfinished = "The call could not be finished, and may go on later as run %s: %v"
		return errorResult(fmt.Sprintf(unfinished, run.ID, err)), nil
	}
	return o.ask(ctx, request, summary)
}

func (o *offer) wait(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	var input struct{ Run string }
	_ = json.Unmarshal(request.Params.Arguments, &input)
	summary, err := o.runner.Summary(ctx, input.Run)
	if err != nil || summary.Owner != o.owner() || summary.Agent != o.agent || summary.Origin != werk.FromMCP {
		return errorResult(fmt.Sprintf("There is no call with the run ID %q.", input.Run)), nil
	}
	if !summary.Status.Ended() {
		watching, cancel := context.WithTimeout(ctx, longestWait)
		defer cancel()
		for event, err := range o.runner.Watch(watching, summary.Thread, 0) {
			if err == nil && event.Type == werk.EventRequestDecided {
				summary, _ = o.runner.Advance(watching, input.Run) // unless the one who decided does
			}
			if err != nil || summary.Status.Ended() || event.Type == werk.EventRunEnded && event.Run == input.Run {
				break
			}
		}
		summary, err = o.runner.Summary(ctx, input.Run)
		if err != nil {
			return nil, err
		}
	}
	return o.result(ctx, summary)
}

// result returns the whole outcome, since the client cannot read on in it.
func (o *offer) result(ctx context.Context, summary werk.Summary) (*sdk.CallToolResult, error) {
	if !summary.Status.Ended() {
		var requests []string
		for _, request := range summary.Pending[:min(len(summary.Pending), 10)] {
			state := fmt.Sprintf("%s %s", request.Kind, request.ID)
			if request.Connect != nil {
				state += fmt.Sprintf(": the user must connect their account for %s in Settings", request.Connect.Name)
			}
			requests = append(requests, state)
		}
		const waiting = "Not finished: the call is waiting for a person in werk (%s). " +
			`Tell the user, and do not make the call again. Get its result with %s {"run": %q}.`
		state := cmp.Or(strings.Join(requests, ", "), "decided, and now running")
		return errorResult(fmt.Sprintf(waiting, state, waitToolName, summary.ID)), nil
	}
	events, err := o.runner.Journal().Events(ctx, summary.Thread, 0)
	if err != nil {
		return nil, err
	}
	last := slices.IndexFunc(events, func(e werk.Event) bool { return e.Run == summary.ID && e.Outcome != nil })
	if last < 0 {
		return errorResult(cmp.Or(summary.Text, "The call was cancelled.")), nil
	}
	outcome, err := werk.WholeOutcome(ctx, o.runner.Journal(), events[last].Outcome)
	if err != nil {
		return nil, err
	}
	result := &sdk.CallToolResult{IsError: outcome.IsError()}
	hasText := outcome.Text != "" || outcome.Value != nil || len(outcome.Sources) > 0
	if hasText || len(outcome.Media)+len(outcome.Files) == 0 {
		result.Content = append(result.Content, &sdk.TextContent{Text: outcome.Content()})
	}
	for _, image := range outcome.Media {
		result.Content = append(result.Content, &sdk.ImageContent{MIMEType: image.Type, Data: image.Data})
	}
	for _, file := range outcome.Files {
		if file.Size >= maxMessageBytes/4 {
			const tooLarge = "The file %q is too large to send here. Download it in werk; its ID is %s."
			note := fmt.Sprintf(tooLarge, file.Name, file.ID)
			result.Content = append(result.Content, &sdk.TextContent{Text: note})
			continue
		}
		stored, err := o.runner.Journal().File(ctx, file.ID)
		if err != nil {
			return nil, err
		}
		result.Content = append(result.Content, fileContent(stored))
	}
	if bytes.HasPrefix(outcome.Value, []byte("{")) {
		result.StructuredContent = outcome.Value
	}
	return result, nil
}

func errorResult(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

func fileContent(file werk.StoredFile) sdk.Content {
	if strings.HasPrefix(file.MediaType, "audio/") {
		return &sdk.AudioContent{MIMEType: file.MediaType, Data: file.Data}
	}
	address := "werk://files/" + file.ID + "/" + url.PathEscape(file.Name)
	resource := &sdk.ResourceContents{URI: address, MIMEType: file.MediaType}
	if strings.HasPrefix(file.MediaType, "text/") && utf8.Valid(file.Data) {
		resource.Text = string(file.Data)
	} else {
		resource.Blob = file.Data
	}
	return &sdk.EmbeddedResource{Resource: resource}
}
