package model_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/model/bedrock"
	"github.com/werk/werk/model/openai"
	"github.com/werk/werk/werktest"
)

const totalSchema = `{"type":"object","properties":{"total":{"type":"number","maximum":100}},"required":["total"]}`

func agreeing(*werktest.ServerRequest) reply { return reply{Text: "Yes."} }

func TestTheWorkspaceGoesWithItsKeyAlone(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Workspace: "wrkspc_1", AllowRefusals: true, Reply: agreeing})
	env := map[string]string{
		"ANTHROPIC_API_KEY": "sk-own", "ANTHROPIC_BASE_URL": server.URL, "ANTHROPIC_WORKSPACE_ID": "wrkspc_1",
	}
	for _, c := range []struct {
		config model.Config
		sent   bool
	}{
		{model.Config{}, true},
		{model.Config{BaseURL: server.URL, APIKey: "sk-own"}, true},
		{model.Config{APIKey: "sk-other"}, false},
		{model.Config{BaseURL: server.URL}, false},
	} {
		c.config.Env = func(name string) string { return env[name] }
		m, _ := anthropic.Open(sonnet, c.config)
		_, err := m.Generate(t.Context(), prompt(), nil)
		request := object{"model": sonnet, "max_tokens": 1, "messages": []object{{"role": "user", "content": "Hi"}}}
		sendErr := anthropic.Send(t.Context(), c.config, request, &object{})
		if (err == nil) != c.sent || (sendErr == nil) != c.sent {
			t.Errorf("%+v: %v; %v", c, err, sendErr)
		} else if err != nil && !strings.Contains(err.Error(), "set ANTHROPIC_WORKSPACE_ID") {
			t.Errorf("no remedy in %v", err)
		}
	}
}

func TestSettingsThatClaudeRefusesAreRefusedAtOnce(t *testing.T) {
	thinking := func(kind string) model.Config { return model.Config{Params: object{"thinking": object{"type": kind}}} }
	for _, c := range []struct {
		name, want string
		config     model.Config
	}{
		{sonnet, "temperature", model.Config{Params: object{"temperature": 0.2}}},
		{sonnet, "choose low", model.Config{Effort: "hard"}},
		{sonnet, "no thinking budget", thinking("enabled")},
		{sonnet, "always thinks", thinking("disabled")},
		{"claude-haiku-4-5-20251001", "takes no effort", model.Config{Effort: "low"}},
		{"claude-haiku-4-5", "no adaptive", thinking("adaptive")},
	} {
		c.config.APIKey = "key"
		if _, err := anthropic.Open(c.name, c.config); !errors.Is(err, werk.ErrConfig) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestAnInferenceProfileIsClaude(t *testing.T) {
	const arn = "arn:aws:bedrock:eu-central-1:111122223333:application-inference-profile/a1b2c3"
	m, err := bedrock.Open(arn, "eu-central-1", model.Config{BaseURL: "http://10.0.0.1", Price: &werk.Price{Input: 2}})
	if err != nil {
		t.Fatal(err)
	}
	if info := m.Info(); !info.Vision || info.Local || info.Price.CacheRead != 0.2 {
		t.Errorf("%+v", info)
	}
}

func TestNotesBeforeACallAreAskedForAndReasoningIsNot(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider) {
		question := prompt()
		question.Tools = []werk.Definition{page(1).Definition}
		server := scripted(t, reply{Note: "I will look it up.", Calls: calls{{Tool: "page"}}})
		got, err := p.on(t, server, model.Config{}).Generate(t.Context(), question, nil)
		if err != nil || got.Notes() != "I will look it up." {
			t.Errorf("%+v, %v", got, err)
		}
	})
}

func TestARefusedFeatureIsAskedForOnce(t *testing.T) {
	for _, feature := range []werk.Feature{werk.FeatureExamples, werk.FeatureDeferred, werk.FeatureNotes, werk.FeatureOutput} {
		server := werktest.NewServer(t, werktest.ServerConfig{Refuses: []werk.Feature{feature}, AllowRefusals: true, Reply: agreeing})
		m, question := direct.on(t, server, model.Config{}), prompt()
		question.Tools, question.Defers, question.Output = []werk.Definition{page(1).Definition}, true, []byte(totalSchema)
		_, err := m.Generate(t.Context(), question, nil)
		if failure, ok := errors.AsType[*werk.ModelError](err); !ok || failure.Remedy != werk.DropFeature || failure.Feature != feature {
			t.Errorf("%s: %v", feature, err)
		}
		if _, err := m.Generate(t.Context(), question, nil); err != nil || len(server.Refusals()) != 1 {
			t.Errorf("without %s: %v", feature, err)
		}
	}
}

func TestStructuredOutputWhereTheSchemaAndTheServerAllowIt(t *testing.T) {
	const (
		closed    = `{"type":"object","properties":{"total":{"type":"number"}},"required":["total"],"additionalProperties":false}`
		openEnded = `{"type":"object","additionalProperties":{"type":"number"}}`
		near      = "http://127.0.0.1:8000"
	)
	for _, c := range []struct {
		open                              func(string, model.Config) (werk.Model, error)
		name, address, schema, path, want string
		tools                             bool
	}{
		{anthropic.Open, sonnet, near, totalSchema, "output_config.format.schema", closed, true},
		{anthropic.Open, sonnet, near, openEnded, "output_config", "", false},
		{openai.Open, "gpt", "https://api.openai.com", totalSchema, "text.format.schema", closed, true},
		{openai.Open, "qwen3", near, totalSchema, "response_format.json_schema.schema", closed, false},
		{openai.Open, "qwen3", near, totalSchema, "response_format", "", true},
	} {
		var sent []byte
		m, _ := c.open(c.name, served(c.address, func(_ http.ResponseWriter, r *http.Request) { sent, _ = io.ReadAll(r.Body) }))
		question := prompt()
		question.Output = []byte(c.schema)
		if c.tools {
			question.Tools = []werk.Definition{page(1).Definition}
		}
		_, _ = m.Generate(t.Context(), question, nil) // only the request matters
		if got := gjson.GetBytes(sent, c.path).Raw; got != c.want || !json.Valid(sent) {
			t.Errorf("%s at %s was sent %s", c.name, c.address, sent)
		}
	}
}

func TestClaudeGetsOnlyStandardKeywords(t *testing.T) {
	server, question := scripted(t, reply{Text: "Yes."}), prompt()
	question.Tools = []werk.Definition{{Name: "find", InputSchema: []byte(
		`{"type":"object","x-order":1,"properties":{"example":{"type":"string","nullable":true,"example":"R-1"}}}`)}}
	if _, err := direct.on(t, server, model.Config{}).Generate(t.Context(), question, nil); err != nil {
		t.Fatal(err)
	}
	const want = `{"type":"object","properties":{"example":{"type":"string","examples":["R-1"]}}}`
	if got := gjson.GetBytes(lastRequest(server).Body, "tools.0.input_schema").Raw; got != want {
		t.Errorf("got %s", got)
	}
}

func TestLargeImagesShrinkOnceThereAreMany(t *testing.T) {
	const steps = 3
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: func(r *werktest.ServerRequest) reply {
		if r.Step == steps {
			return reply{Text: "Done."}
		}
		return reply{Calls: calls{{Tool: "scan", Input: fmt.Sprintf(`{"n":%d}`, r.Step)}}}
	}})
	scan := readTool("scan", func(*werk.Call) (result werk.Result, _ error) {
		for range 11 {
			result.Media = append(result.Media, werk.Media{Type: "image/png", Data: picture(2576)})
		}
		return result, nil
	})
	mustComplete(t, &werk.Agent{Model: direct.on(t, server, model.Config{}), Tools: []werk.Tool{scan}})
	whole, shrunk := server.Requests()[1].Body, lastRequest(server).Body
	if bytes.Count(whole, []byte("image/png")) != 11 || bytes.Count(shrunk, []byte("image/jpeg")) != 11*steps {
		t.Errorf("the last request is %.300s", shrunk)
	}
}

func TestAReplyPastTheBoundsFailsWithoutARetry(t *testing.T) {
	event := func(data string) string { return "data: " + data + "\n\n" }
	// One event that each API reads as a part of its own.
	part := func(arguments string, i int) string {
		return event(fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{"type":"tool_use"},`+
			`"choices":[{"delta":{"tool_calls":[{"index":%[1]d,"function":{"arguments":%q}}]}}]}`, i, arguments)) +
			event(fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"input_json_delta","partial_json":%q}}`, i, arguments)) +
			event(fmt.Sprintf(`{"type":"response.output_item.done","item":{"type":"function_call","arguments":%q}}`, arguments))
	}
	end := event(`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"choices":[{"finish_reason":"tool_calls"}]}`) +
		event(`{"type":"response.completed"}`) + event(`{"type":"message_stop"}`)
	var many strings.Builder
	for i := range 20_002 {
		many.WriteString(part("", i))
	}
	for _, c := range []struct{ want, stream string }{
		{"nested more than", event(strings.Repeat("[", 1<<20))},
		{"nested more than", part(strings.Repeat("[", 300)+strings.Repeat("]", 300), 0) + end},
		{"more than 20000 parts", many.String()},
		{"events is larger", event(strings.Repeat("x", 33<<20))},
		{"stream is larger", strings.Repeat(": "+strings.Repeat("x", 1<<20)+"\n", 65)},
	} {
		config := model.Config{BaseURL: "http://127.0.0.1:1", Client: &http.Client{Transport: canned{"text/event-stream", c.stream}}}
		for i, open := range append(openModels, onResponses) {
			m, _ := open("qwen3", config)
			_, err := m.Generate(t.Context(), prompt(), nil)
			if failure, ok := errors.AsType[*werk.ModelError](err); !ok || failure.Remedy != werk.GiveUp || !strings.Contains(err.Error(), c.want) {
				t.Errorf("API %d: got %v, want %s", i, err, c.want)
			}
		}
	}
}
