package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rawjson"
)

// A server asks a person in one of two ways. Since the revision of 2026-07-28 it
// ends the call with its questions and is called again: that is a round, which
// the journal holds. Before it, the server asks while the call stays open.

// An elicitation is one question from a server.
type elicitation struct {
	Message string                 `json:"message"`
	Form    json.RawMessage        `json:"requestedSchema"`
	reply   chan *sdk.ElicitResult // nil says that none will come
}

// question is always midway, since nothing keeps a server from acting before it asks.
func (e *elicitation) question(server string) werk.Question {
	question := werk.Question{Text: server + " asks: " + e.Message, Form: e.Form, Midway: true}
	if len(gjson.GetBytes(e.Form, "properties").Map()) == 0 {
		question.Form, question.Choices = nil, []string{"yes", "no"}
	}
	return question
}

func elicitResult(answer werk.Request) *sdk.ElicitResult {
	decision := answer.Decision
	switch {
	case decision.TimedOut:
		return &sdk.ElicitResult{Action: "cancel"}
	case decision.Verdict != werk.Answer, answer.Question.Form == nil && decision.Text == "no":
		return &sdk.ElicitResult{Action: "decline"}
	}
	result := &sdk.ElicitResult{Action: "accept", Content: map[string]any{}}
	_ = rawjson.Decode(decision.Value, &result.Content) // the runner has checked it against the form
	for name, value := range result.Content {
		// The SDK checks the answer again, and takes a json.Number for text.
		if number, ok := value.(json.Number); ok {
			if whole, err := number.Int64(); err == nil {
				result.Content[name] = whole
			} else {
				result.Content[name], _ = number.Float64()
			}
		}
	}
	return result
}

// lostAnswer is why a write has an unknown outcome when its open call is gone, as after a restart.
func (in *invocation) lostAnswer() string {
	return fmt.Sprintf("the call of %s.%s was broken off while it waited for the answer to its question",
		in.client.name, in.tool)
}

// undelivered returns the recent answers that never reached the same call. Were
// they asked for again, a call could not finish where each answer finds another process.
func (in *invocation) undelivered() (answers []werk.Request) {
	questions, lost, tool := map[string][]werk.Request{}, map[string]bool{}, ""
	for _, e := range in.call.History() {
		call := e.Run + " " + e.Call
		switch asked := questions[call]; {
		case e.Request != nil && e.Request.Kind == werk.KindQuestion:
			questions[call] = append(asked, *e.Request)
		case e.Decision != nil && len(asked) > 0 && asked[len(asked)-1].ID == e.Decision.Request:
			asked[len(asked)-1].Decision = e.Decision
		case e.Request != nil && e.Request.Cause == in.lostAnswer() && bytes.Equal(e.Request.Input, in.call.Input):
			answers, lost[call], tool = append(answers, asked...), true, e.Request.Tool
		case e.Outcome != nil && e.Tool == tool && !lost[call]:
			answers = nil
		}
	}
	return slices.DeleteFunc(answers, func(r werk.Request) bool {
		return r.Decision == nil || time.Since(r.Decision.Time) > parkLimit
	})
}

// A round is the questions with which a server ended a call.
type round struct {
	After    int                     `json:"after"` // the answers that belong to earlier rounds
	State    string                  `json:"state,omitempty"`
	Requests map[string]inputRequest `json:"requests"`
}

type inputRequest struct {
	Method string      `json:"method"`
	Params elicitation `json:"params"`
}

// complete adds the round's answers to params, or asks its next question.
func (r round) complete(server string, answers []werk.Request, params *sdk.CallToolParams) error {
	params.RequestState, params.InputResponses = r.State, sdk.InputResponseMap{}
	for i, key := range slices.Sorted(maps.Keys(r.Requests)) {
		request := r.Requests[key]
		if request.Method != "elicitation/create" {
			return werk.NotDone(fmt.Errorf("the server needs %s, which werk does not offer", request.Method))
		}
		if r.After+i >= len(answers) {
			question := request.Params.question(server)
			question.State, _ = json.Marshal(r)
			return werk.Ask(question)
		}
		params.InputResponses[key] = elicitResult(answers[r.After+i])
	}
	return nil
}

// elicit takes a question that a server asks while a call is open.
func (conn *connection) elicit(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	form, err := json.Marshal(request.Params.RequestedSchema)
	if err != nil || request.Params.URL != "" {
		return nil, errors.New("werk answers only forms")
	}
	f, err := conn.asker(ctx)
	if err != nil {
		return nil, err
	}
	e := &elicitation{Message: request.Params.Message, Form: form, reply: make(chan *sdk.ElicitResult, 1)}
	for questions := f.questions; ; {
		select {
		case questions <- e:
			questions = nil
		case result := <-e.reply:
			if result == nil {
				return nil, errors.New("the question was not answered")
			}
			return result, nil
		case <-f.done:
			return &sdk.ElicitResult{Action: "cancel"}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// asker finds the call behind a question, which the protocol does not name. It
// is the one that stays open while the others end. A guess could put one user's
// question to another, so in doubt nobody is asked.
func (conn *connection) asker(ctx context.Context) (*flight, error) {
	const wait = 20 * time.Second
	errUnclear := errors.New("werk cannot tell which call this question belongs to")
	conn.mu.Lock()
	open := slices.Collect(maps.Values(conn.flights))
	open = slices.DeleteFunc(open, func(f *flight) bool { return f.asking.Load() != nil })
	conn.mu.Unlock()
	ended, stop := make(chan *flight, len(open)), make(chan struct{})
	defer close(stop)
	for _, f := range open {
		go func() {
			select {
			case <-f.done:
				ended <- f
			case <-stop:
			}
		}()
	}
	for giveUp := time.After(wait); len(open) > 1; {
		select {
		case f := <-ended:
			if f.response.Result == nil { // it may have been the one that asked
				return nil, errUnclear
			}
			open = slices.DeleteFunc(open, func(other *flight) bool { return other == f })
		case <-giveUp:
			return nil, errUnclear
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if len(open) == 0 {
		return nil, errUnclear
	}
	return open[0], nil
}
