package model_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/model/bedrock"
	"github.com/werk/werk/model/openai"
)

// canned answers each request with one body, without a network.
type canned struct{ contentType, body string }

func (c canned) RoundTrip(r *http.Request) (*http.Response, error) {
	if sent, _ := io.ReadAll(r.Body); !json.Valid(sent) {
		panic("the request is not JSON: " + string(sent))
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {c.contentType}}, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

// Whatever a server sends, there is an error or a reply; and a reply can be sent back.
func FuzzReply(f *testing.F) {
	events := func(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }
	f.Add(events(`{"type":"message_start","message":{"usage":{"input_tokens":5}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Gr\u00fc\u00dfe"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"echo","input":{}}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"n\":1}"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9}}`, `{"type":"message_stop"}`), false)
	f.Add(events(`{"choices":[{"delta":{"content":"Hi","reasoning":"Hm","tool_calls":[{"index":0,"id":"a","function":{"name":"echo","arguments":"{}"}}]}}]}`,
		`{"choices":[{"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":1,"prompt_tokens_details":{"cached_tokens":7}}}`, "[DONE]"), false)
	f.Add(`{"content":[{"type":"text","text":"Hi"},{"type":"new"},7],"stop_reason":"end_turn","usage":{"input_tokens":-1}}`, true)
	f.Add(events(`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, "[DONE]"), false)
	f.Add(events(`{"type":"response.output_text.delta","delta":"Hi"}`, `{"type":"response.output_item.done","item":`+reasoningItem+`}`,
		`{"type":"response.output_item.done","item":`+callItem+`}`, `{"type":"response.completed","response":{"output":[]}}`), false)
	f.Add("\xff\xff\xff\xff\x00\x00\x00\x00", false)

	f.Fuzz(func(t *testing.T, body string, whole bool) {
		response := canned{"text/event-stream", body}
		if whole {
			response.contentType = "application/json"
		}
		config := model.Config{BaseURL: "http://127.0.0.1:1", APIKey: "key", Client: &http.Client{Transport: response}}
		onBedrock := func(id string, c model.Config) (werk.Model, error) { return bedrock.Open(id, "eu-central-1", c) }
		for _, open := range []func(string, model.Config) (werk.Model, error){anthropic.Open, openai.Open, onBedrock, onResponses} {
			m, err := open(sonnet, config)
			if err != nil {
				t.Fatal(err)
			}
			p := prompt()
			got, err := m.Generate(t.Context(), p, nil)
			if err != nil {
				continue
			}
			if u := got.Usage; got.Stop == "" || min(u.InputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.OutputTokens) < 0 || u.CostUSD < 0 {
				t.Fatalf("%+v", got)
			}
			for i, b := range got.Blocks {
				if !json.Valid(b.Input) {
					got.Blocks[i].Input = []byte("{}") // as the loop does
				}
			}
			p.Messages = append(p.Messages, werk.Message{Role: werk.RoleAssistant, Blocks: got.Blocks}, p.Messages[0])
			if _, err := m.Generate(t.Context(), p, nil); err != nil {
				t.Fatalf("sending the reply back: %v", err)
			}
		}
	})
}
