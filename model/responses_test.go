package model_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/openai"
)

const (
	reasoningItem = `{"id":"rs_1","type":"reasoning","summary":[],"encrypted_content":"gAAAA"}`
	callItem      = `{"id":"fc_1","type":"function_call","status":"completed","call_id":"call_1","name":"echo","arguments":"{\"n\":1}"}`
	noteItem      = `{"id":"msg_1","type":"message","role":"assistant","status":"completed","phase":"commentary",` +
		`"content":[{"type":"output_text","text":"Let me see.","annotations":[]}]}`
)

func onResponses(name string, config model.Config) (werk.Model, error) {
	config.API = model.Responses
	return openai.Open(name, config)
}

// streamResponse sends the items and the event that ends a response, with further fields.
func streamResponse(w http.ResponseWriter, end, fields string, items ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, item := range items {
		fmt.Fprintf(w, "data: {\"type\":\"response.output_item.done\",\"item\":%s}\n\n", item)
	}
	const usage = `"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":7},"output_tokens":2}`
	fmt.Fprintf(w, "data: {\"type\":\"response.%s\",\"response\":{%s%s}}\n\n", end, fields, usage)
}

func TestResponsesCarryReasoningBetweenSteps(t *testing.T) {
	var requests []gjson.Result
	config := served("https://api.openai.com/v1", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests = append(requests, gjson.ParseBytes(body))
		if r.URL.Path != "/v1/responses" {
			t.Errorf("OpenAI's own address got a request for %s", r.URL.Path)
		}
		if len(requests) == 1 {
			streamResponse(w, "completed", "", reasoningItem, noteItem, callItem)
		} else {
			streamResponse(w, "completed", "", noteItem)
		}
	})
	config.Price, config.Effort = &werk.Price{Input: 1, Output: 5}, "low"
	m, err := openai.Open("gpt-6-sol", config)
	if err != nil {
		t.Fatal(err)
	}
	var runs atomic.Int64
	summary := mustComplete(t, &werk.Agent{Model: m, Instructions: "Be brief.", Tools: []werk.Tool{echo(&runs)}})
	if used := summary.Usage; runs.Load() != 1 || used.InputTokens != 6 || used.CacheReadTokens != 14 {
		t.Errorf("%d runs, %+v", runs.Load(), used)
	}
	for path, want := range map[string]string{
		"store": "false", "reasoning.effort": "low", "tools.0.name": "echo", "tools.0.strict": "false",
		"input.#.type":  `["message","message","reasoning","message","function_call","function_call_output"]`,
		"input.2":       reasoningItem,
		"input.3.phase": "commentary", "input.4.id": "fc_1", "input.5.call_id": "call_1", "input.5.output": `{"n":1}`,
	} {
		if got := requests[1].Get(path).String(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestOnlyAWholeResponseHasCallsToRun(t *testing.T) {
	const refusal = `{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`
	for _, c := range []struct {
		end, fields, item string
		stop              werk.Stop
		remedy            werk.Remedy
	}{
		{"completed", "", callItem, werk.StopCalls, 0},
		{"completed", `"error":null,"output":[` + callItem + `],`, noteItem, werk.StopCalls, 0},
		{"completed", "", strings.Replace(callItem, "completed", "incomplete", 1), werk.StopMalformed, 0},
		{"completed", "", refusal, werk.StopRefusal, 0},
		{"incomplete", `"incomplete_details":{"reason":"max_output_tokens"},`, callItem, werk.StopMaxTokens, 0},
		{"incomplete", `"incomplete_details":{"reason":"content_filter"},`, callItem, werk.StopRefusal, 0},
		{"incomplete", "", callItem, "incomplete", 0},
		{"in_progress", "", callItem, "", werk.TryAgain},
		{"failed", `"error":{"code":"server_error","message":"Oops"},`, callItem, "", werk.TryAgain},
		{"failed", `"error":{"code":"context_length_exceeded","message":"Long"},`, callItem, "", werk.Shorten},
	} {
		m, _ := onResponses("gpt", served("https://example.com", func(w http.ResponseWriter, _ *http.Request) {
			streamResponse(w, c.end, c.fields, c.item)
		}))
		got, err := m.Generate(t.Context(), prompt(), nil)
		if failure, failed := errors.AsType[*werk.ModelError](err); failed {
			if c.stop != "" || failure.Remedy != c.remedy {
				t.Errorf("%+v: %+v", c, failure)
			}
		} else if got.Stop != c.stop {
			t.Errorf("%+v: %s", c, got.Stop)
		}
	}
}
