// Package agui translates between a run's events and AG-UI 1.0, the protocol
// of other people's chat front ends.
package agui

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk"
)

// Input is what counts of the protocol's RunAgentInput. The journal owns the
// history, so of Messages only the user's last is read.
type Input struct {
	_              struct{}          `additionalProperties:"true"`
	ThreadID       string            `json:"threadId" minLength:"1" maxLength:"200"`
	RunID          string            `json:"runId" maxLength:"200"`
	Messages       []json.RawMessage `json:"messages,omitempty"`
	Resume         []Resume          `json:"resume,omitempty" maxItems:"1000"`
	ForwardedProps json.RawMessage   `json:"forwardedProps,omitempty" doc:"May hold dry_run and attachments, as in POST /runs"`
}

// A Resume answers one interrupt.
type Resume struct {
	_           struct{}        `additionalProperties:"true"`
	InterruptID string          `json:"interruptId" maxLength:"200"`
	Status      string          `json:"status" enum:"resolved,cancelled"`
	Payload     json.RawMessage `json:"payload,omitempty"`
}

type userMessage struct {
	ID, Role string
	Content  json.RawMessage
}

// lastOfUser returns the position of the user's last message, or -1.
func (in *Input) lastOfUser() (at int, last userMessage) {
	for at, raw := range slices.Backward(in.Messages) {
		var message userMessage
		if json.Unmarshal(raw, &message) == nil && message.Role == "user" {
			return at, message
		}
	}
	return -1, last
}

// Task returns the user's last message as a task, whose Key is the message's ID.
func (in *Input) Task() (werk.Task, error) {
	at, message := in.lastOfUser()
	if at < 0 || message.ID == "" {
		return werk.Task{}, fmt.Errorf(
			"%w input: it needs a message of the user, with an id, or a resume", werk.ErrInvalid,
		)
	}
	var options struct {
		DryRun      bool `json:"dry_run"`
		Attachments []string
	}
	if strings.HasPrefix(string(in.ForwardedProps), "{") {
		if err := json.Unmarshal(in.ForwardedProps, &options); err != nil {
			return werk.Task{}, fmt.Errorf(
				"%w forwardedProps: dry_run is true or false, and attachments a list of IDs", werk.ErrInvalid,
			)
		}
	}
	task := werk.Task{Key: message.ID, DryRun: options.DryRun, Attachments: options.Attachments}
	if json.Unmarshal(message.Content, &task.Message) == nil {
		return task, nil
	}
	var parts []struct{ Type, Text string }
	_ = json.Unmarshal(message.Content, &parts) // with none, the message is refused as empty
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text
		if part.Type != "text" {
			return task, fmt.Errorf(
				"%w message: upload a file with POST /uploads, and name it in forwardedProps.attachments",
				werk.ErrInvalid,
			)
		}
	}
	task.Message = strings.Join(texts, "\n\n")
	return task, nil
}

// Decision reads the answer to a request's interrupt.
func (r Resume) Decision(request werk.Request) (werk.Decision, error) {
	var decision werk.Decision
	switch {
	case r.Status == "cancelled" && request.Kind == werk.KindUnknownOutcome:
		return decision, fmt.Errorf(
			"%w resume: only true or false says whether %s happened", werk.ErrInvalid, request.Tool,
		)
	case r.Status == "cancelled":
		return werk.Decision{Verdict: werk.Deny}, nil
	case request.Kind == werk.KindConnect:
		return werk.Decision{Verdict: werk.Approve}, nil
	case request.Kind == werk.KindQuestion && request.Question.Form != nil:
		return werk.Decision{Verdict: werk.Answer, Value: r.Payload}, nil
	}
	var payload struct {
		Approved, Happened *bool
		EditedArgs         json.RawMessage
		Reason, Answer     string
	}
	err := json.Unmarshal(r.Payload, &payload)
	yes := map[werk.RequestKind]*bool{
		werk.KindApproval: payload.Approved, werk.KindUnknownOutcome: payload.Happened,
	}[request.Kind]
	switch {
	case err == nil && request.Kind == werk.KindQuestion:
		return werk.Decision{Verdict: werk.Answer, Text: payload.Answer}, nil
	case err != nil || yes == nil:
		return decision, fmt.Errorf(
			"%w resume: the payload for %s does not fit its responseSchema", werk.ErrInvalid, request.ID,
		)
	case *yes && string(payload.EditedArgs) != "null":
		return werk.Decision{Verdict: werk.Approve, Input: payload.EditedArgs, Text: payload.Reason}, nil
	case *yes:
		return werk.Decision{Verdict: werk.Approve, Text: payload.Reason}, nil
	}
	return werk.Decision{Verdict: werk.Deny, Text: payload.Reason}, nil
}
