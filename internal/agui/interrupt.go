package agui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
)

// The approval's schema is as plain as stock front ends need it to be.
const (
	approvalSchema = `{"type":"object","properties":{"approved":{"type":"boolean"},"editedArgs":{"type":"object"},"reason":{"type":"string"}},"required":["approved"]}`
	happenedSchema = `{"type":"object","properties":{"happened":{"type":"boolean"}},"required":["happened"]}`
)

func (t *Transcript) interrupt(request werk.Request) Event {
	interrupt := Event{"id": request.ID, "metadata": Event{"werk": request}}
	if !request.Deadline.IsZero() {
		interrupt["expiresAt"] = request.Deadline.Format(time.RFC3339)
	}
	switch request.Kind {
	case werk.KindApproval:
		// A child's call is not in the transcript, so the root's call above it stands in.
		interrupt["reason"] = "tool_call"
		interrupt["toolCallId"] = t.callID(cmp.Or(t.thread.Run(request.Run).RootCall, request.Call))
		interrupt["message"], interrupt["responseSchema"] = describe(request), json.RawMessage(approvalSchema)
	case werk.KindQuestion:
		interrupt["reason"], interrupt["message"] = "input_required", request.Question.Text
		interrupt["responseSchema"] = answerSchema(request.Question)
	case werk.KindConnect:
		const text = "Connect your account for %s in werk, under Settings, and then go on."
		interrupt["reason"], interrupt["message"] = "werk:connect", fmt.Sprintf(text, request.Connect.Name)
	case werk.KindUnknownOutcome:
		interrupt["reason"], interrupt["responseSchema"] = "werk:unknown_outcome", json.RawMessage(happenedSchema)
		interrupt["message"] = "This was interrupted (" + request.Cause + "). Did it happen?\n\n" + describe(request)
	}
	return interrupt
}

func describe(request werk.Request) string {
	action := cmp.Or(request.Action, &werk.Action{})
	lines := []string{cmp.Or(action.Title, request.Tool)}
	if !action.Describes() {
		lines[0] += " " + string(request.Input)
	}
	if action.Account != nil {
		lines = append(lines, "Account: "+action.Account.String())
	}
	for _, field := range action.Fields {
		lines = append(lines, field.Name+": "+field.Value)
	}
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + action.Body)
}

func answerSchema(question *werk.Question) any {
	if question.Form != nil {
		return question.Form
	}
	answer := Event{"type": "string"}
	if len(question.Choices) > 0 {
		answer[map[bool]string{false: "enum", true: "examples"}[question.Other]] = question.Choices
	}
	return Event{"type": "object", "properties": Event{"answer": answer}, "required": []string{"answer"}}
}
