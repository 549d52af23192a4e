package model_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/model/openai"
)

// A deltaAPI streams a text and then a call's arguments, each in the same pieces of JSON.
type deltaAPI struct {
	open                              func(string, model.Config) (werk.Model, error)
	beginText, text, beginCall, input string
	end                               []string
}

var deltaAPIs = map[string]deltaAPI{
	"messages": {
		open:      anthropic.Open,
		beginText: `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
		text:      `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}}`,
		beginCall: `{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","input":{}}}`,
		input:     `{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":%s}}`,
		end:       []string{`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`, `{"type":"message_stop"}`},
	},
	"chat": {
		open:      openai.Open,
		beginText: `{"choices":[{"delta":{"role":"assistant"}}]}`,
		text:      `{"choices":[{"delta":{"content":%s}}]}`,
		beginCall: `{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"echo"}}]}}]}`,
		input:     `{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":%s}}]}}]}`,
		end:       []string{`{"choices":[{"finish_reason":"tool_calls"}]}`, `[DONE]`},
	},
}

func (api deltaAPI) generate(t *testing.T, texts, inputs []string) (reply *werk.Reply, live string, err error) {
	events := []string{api.beginText}
	for _, piece := range texts {
		events = append(events, fmt.Sprintf(api.text, piece))
	}
	events = append(events, api.beginCall)
	for _, piece := range inputs {
		events = append(events, fmt.Sprintf(api.input, piece))
	}
	stream := canned{"text/event-stream", "data: " + strings.Join(append(events, api.end...), "\n\ndata: ") + "\n\n"}
	m, err := api.open(sonnet, model.Config{BaseURL: "http://127.0.0.1:1", Client: &http.Client{Transport: stream}})
	if err != nil {
		t.Fatal(err)
	}
	reply, err = m.Generate(t.Context(), prompt(), func(text string) { live += text })
	return reply, live, err
}

func TestDeltasAddUpWhereverTheyAreCut(t *testing.T) {
	cases := []struct {
		name   string
		pieces []string
		want   string
	}{
		{"escapes", []string{`"\"\\\/\b\f\n\r\t"`, `"\u0000\u00fc\\ud83d"`}, "\"\\/\b\f\n\r\t\x00ü\\ud83d"},
		{"a surrogate pair", []string{`"\ud842\uDFB7"`}, "𠮷"},
		{"within a surrogate pair", []string{`"a\ud842"`, `""`, `"\udfb7\uD83D"`, `"\uDE00b"`}, "a𠮷😀b"},
		{"within UTF-8", []string{"\"\\na\xc3\"", "\"\xbc\\n\""}, "\naü\n"},
		{"lone surrogates", []string{`"\ud842\u0031\udfb7\u0032\ud842"`, `"3"`}, "\ufffd1\ufffd2\ufffd3"},
		{"null", []string{`"a"`, `null`, `"b"`}, "ab"},
	}
	for name, api := range deltaAPIs {
		for _, c := range cases {
			t.Run(name+"/"+c.name, func(t *testing.T) {
				reply, live, err := api.generate(t, c.pieces, c.pieces)
				if err != nil {
					t.Fatal(err)
				}
				if input := string(reply.Blocks[1].Input); reply.Text() != c.want || live != c.want || input != c.want {
					t.Errorf("the text is %q, live %q, and the arguments %q; want %q", reply.Text(), live, input, c.want)
				}
			})
		}
	}
}

func TestADeltaThatCannotBeReadIsNotSkipped(t *testing.T) {
	for name, pieces := range map[string][]string{
		"a number":  {`"{\"cents\":1"`, `50`, `"}"`},
		"an object": {`{"cents":150}`},
	} {
		t.Run(name, func(t *testing.T) {
			reply, _, err := deltaAPIs["messages"].generate(t, nil, pieces)
			if err == nil {
				t.Errorf("the arguments are %s", reply.Blocks[1].Input)
			}
		})
	}
}
