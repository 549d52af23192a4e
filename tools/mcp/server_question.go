package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
)

// A tool's question goes to a client that can show a form; an approval never
// does. The SDK asks it, except of an older client on HTTP, for which it would
// need a session on one machine. There the journal stands in: the session's ID
// only says that the client shows forms, the question goes out under its
// request's ID, and any machine can record the answer.

const sessionHeader, formSession = "Mcp-Session-Id", "forms-"

// streamKey is the context key for the response to such a client's call.
type streamKey struct{}

// openQuestion returns the ID and form of the question that a run has for its own user, if any.
func openQuestion(summary werk.Summary) (string, *sdk.ElicitParams) {
	if summary.Status != werk.Waiting || len(summary.Pending) == 0 {
		return "", nil
	}
	open := summary.Pending[0]
	if open.Kind != werk.KindQuestion || open.Pool != "" {
		return "", nil
	}
	form := open.Question.Form
	if form == nil {
		field := map[string]any{"type": "string", "title": "Answer"}
		if len(open.Question.Choices) > 0 && !open.Question.Other {
			field["enum"] = open.Question.Choices
		}
		form, _ = json.Marshal(map[string]any{
			"type": "object", "properties": map[string]any{"answer": field}, "required": []string{"answer"},
		})
	}
	return open.ID, &sdk.ElicitParams{Mode: "form", Message: open.Question.Text, RequestedSchema: form}
}

// ask puts a run's question to the client, or else returns the run's result.
func (o *offer) ask(
	ctx context.Context, request *sdk.CallToolRequest, summary werk.Summary,
) (*sdk.CallToolResult, error) {
	id, form := openQuestion(summary)
	capabilities := request.ClientCapabilities()
	secondOnOldProtocol := request.Params.RequestState != "" && request.ProtocolVersion() < newestProtocol
	stream, _ := ctx.Value(streamKey{}).(http.ResponseWriter)
	switch {
	case form == nil:
	case capabilities != nil && capabilities.Elicitation != nil && !secondOnOldProtocol:
		return &sdk.CallToolResult{RequestState: id, InputRequests: sdk.InputRequestMap{"question": form}}, nil
	case stream != nil:
		message, _ := json.Marshal(map[string]any{
			"jsonrpc": "2.0", "id": id, "method": "elicitation/create", "params": form,
		})
		fmt.Fprintf(stream, "event: message\ndata: %s\n\n", message)
		if http.NewResponseController(stream).Flush() == nil && o.decided(ctx, summary.Thread, id) {
			return o.carryOut(ctx, request, summary.Run)
		}
	}
	return o.result(context.WithoutCancel(ctx), summary)
}

// decided waits a while for a request's decision.
func (o *offer) decided(ctx context.Context, thread, request string) bool {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for event, err := range o.runner.Watch(ctx, thread, 0) {
		if err != nil || event.Decision != nil && event.Decision.Request == request {
			return err == nil
		}
	}
	return false
}

// withForms serves an older client's forms, and passes all else on to the SDK.
func withForms(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes+1)) // the SDK refuses a part
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch method := gjson.GetBytes(body, "method").Str; {
		case method == "initialize" && gjson.GetBytes(body, "params.capabilities.elicitation").IsObject():
			w.Header().Set(sessionHeader, formSession+rand.Text())
		case !strings.HasPrefix(r.Header.Get(sessionHeader), formSession):
		case method == "tools/call":
			r = r.WithContext(context.WithValue(r.Context(), streamKey{}, w))
		case method == "":
			var response struct {
				ID     string
				Result *sdk.ElicitResult
			}
			if json.Unmarshal(body, &response) != nil || response.Result == nil {
				break // the question stays in the inbox
			}
			o := r.Context().Value(offerKey{}).(*offer)
			if _, err := o.answer(r.Context(), response.ID, response.Result); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			} else {
				w.WriteHeader(http.StatusAccepted)
			}
			return
		}
		next.ServeHTTP(w, r)
	}
}

// answer records what the client's user said to a question, and returns its run.
func (o *offer) answer(ctx context.Context, request string, response sdk.InputResponse) (werk.Run, error) {
	open, err := o.runner.Request(ctx, request)
	reply, ok := response.(*sdk.ElicitResult)
	isQuestion := err == nil && ok && open.Kind == werk.KindQuestion
	if !isQuestion || open.Pool != "" || open.Owner != o.owner() || open.Path[0] != o.agent {
		return werk.Run{}, errors.New("this answers no question that was put to you")
	}
	decision := werk.Decision{Verdict: werk.Deny, By: o.user}
	if reply.Action == "accept" {
		decision.Verdict = werk.Answer
		if open.Question.Form == nil {
			decision.Text, _ = reply.Content["answer"].(string)
		} else {
			decision.Value, _ = json.Marshal(reply.Content)
		}
	}
	_, err = o.runner.Decide(ctx, open.ID, decision)
	if err != nil && !errors.Is(err, werk.ErrDecided) {
		return werk.Run{}, err
	}
	return werk.Run{ID: open.Root}, nil
}
