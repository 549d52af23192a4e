package anthropic_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/werktest"
)

const sonnet = "claude-sonnet-5-6"

func open(t *testing.T, name string, config model.Config) werk.Model {
	t.Helper()
	m, err := anthropic.Open(name, config)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func question() *werk.Prompt {
	return &werk.Prompt{MaxTokens: 100, Messages: []werk.Message{{Role: werk.RoleUser, Blocks: []werk.Block{{Type: werk.BlockText, Text: "Hello"}}}}}
}

func agreeing(*werktest.ServerRequest) werktest.ServerReply {
	return werktest.ServerReply{Text: "Yes."}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "")
	t.Setenv("ANTHROPIC_BASE_URL", "")
	if _, err := anthropic.Open(sonnet, model.Config{}); !errors.Is(err, werk.ErrConfig) {
		t.Fatalf("without a key: %v", err)
	}
	agent := werk.Agent{Model: anthropic.New(sonnet)}
	if _, err := agent.Run(t.Context(), "Hello"); err == nil || !strings.Contains(err.Error(), "ANTHROPIC_API_KEY is not set") {
		t.Errorf("a run without a key: %v", err)
	}

	server := werktest.NewServer(t, werktest.ServerConfig{Reply: agreeing, APIKey: "sk-secret", AllowRefusals: true})
	t.Setenv("ANTHROPIC_API_KEY", "sk-secret\n")
	t.Setenv("ANTHROPIC_BASE_URL", server.URL+"/v1/")
	if _, err := anthropic.New(sonnet).Generate(t.Context(), question(), nil); err != nil {
		t.Error(err)
	}
	_, err := open(t, "other", model.Config{BaseURL: server.URL}).Generate(t.Context(), question(), nil)
	if err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("the environment's key went to a configured server: %v", err)
	}
}

func TestWrongSettings(t *testing.T) {
	const local = "http://127.0.0.1:1"
	for want, config := range map[string]model.Config{
		"starts with http://":     {BaseURL: "localhost:8080"},
		"choose 5m, 1h or off":    {BaseURL: local, Cache: "2h"},
		`cannot set "max_tokens"`: {BaseURL: local, Params: map[string]any{"max_tokens": 1}},
	} {
		if _, err := anthropic.Open(sonnet, config); !errors.Is(err, werk.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInfo(t *testing.T) {
	for _, c := range []struct{ name, url, want string }{
		{sonnet, "http://127.0.0.1:1", "1000000 local=false references=true &{2 10 0.1 2.5 0 0}"},
		{"claude-haiku-4-5-20251001", "https://example.com", "200000 local=false references=false &{1 5 0.1 1.25 0 0}"},
		{"eu.anthropic.claude-haiku-4-5-20251001-v1:0", "https://example.com", "200000 local=false references=false &{1 5 0.1 1.25 0 0}"},
		{"claude-sonnet-5-9", "http://localhost", "200000 local=false references=true <nil>"},
		{"qwen3", "http://192.168.1.4:8080", "0 local=true references=false <nil>"},
		{"qwen3", "http://ollama:11434", "0 local=true references=false <nil>"},
		{"qwen3", "https://example.com", "0 local=false references=false <nil>"},
	} {
		info := open(t, c.name, model.Config{BaseURL: c.url}).Info()
		if got := fmt.Sprintf("%d local=%t references=%t %v", info.Context, info.Local, info.ToolReferences, info.Price); got != c.want {
			t.Errorf("%s at %s: got %s, want %s", c.name, c.url, got, c.want)
		}
	}
}

func TestCacheLifetimesArePricedAsBilled(t *testing.T) {
	for cache, wantMarkers := range map[model.Cache]int{model.CacheAuto: 2, model.CacheShort: 2, model.CacheLong: 2, model.CacheOff: 0} {
		server := werktest.NewServer(t, werktest.ServerConfig{Reply: agreeing})
		agent := werk.Agent{
			Model:        open(t, sonnet, model.Config{BaseURL: server.URL, Cache: cache, Effort: "low"}),
			Instructions: strings.Repeat("Be exact. ", 500), Limits: werk.Limits{ResultBytes: -1},
		}
		summary, err := agent.Run(t.Context(), "Hello")
		if err != nil {
			t.Fatal(err)
		}
		u, request := server.Usage(), server.Requests()[0]
		want := (2*float64(u.Input) + 2.5*float64(u.CacheWrite) + 4*float64(u.CacheWrite1h) + 10*float64(u.Output)) / 1e6
		if math.Abs(summary.Usage.CostUSD-want) > 1e-9 || request.Markers != wantMarkers {
			t.Errorf("cache %q: cost %v of %+v, want %v; %d markers", cache, summary.Usage.CostUSD, u, want, request.Markers)
		}
		if effort := gjson.GetBytes(request.Body, "output_config.effort").Str; effort != "low" {
			t.Errorf("effort %q", effort)
		}
	}
}

func TestErrorClasses(t *testing.T) {
	problem := func(message string) string {
		return `{"type":"error","error":{"type":"x","message":"` + message + `"}}`
	}
	for _, c := range []struct {
		status       int
		header, body string
		remedy       werk.Remedy
		after        time.Duration
	}{
		{400, "", problem("prompt is too long: 5 tokens > 4 maximum"), werk.Shorten, 0},
		{400, "", `{"error":{"message":"too much","type":"exceed_context_size_error"}}`, werk.Shorten, 0},
		{413, "", "", werk.Shorten, 0},
		{400, "", problem("messages.3.content.8: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified."), werk.DropThinking, 0},
		{400, "", problem("`max_tokens` must be greater than `thinking.budget_tokens`"), werk.GiveUp, 0},
		{400, "", problem("Could not process image"), werk.DropImages, 0},
		{400, "", problem("messages.1.content.0: bound to a different conversation"), werk.DropThinking, 0},
		{400, "", problem("no"), werk.GiveUp, 0},
		{400, "X-Should-Retry: true", problem("later"), werk.TryAgain, 0},
		{401, "", problem("sk-secret-key is wrong"), werk.GiveUp, 0},
		{307, "Location: /elsewhere", "", werk.GiveUp, 0},
		{409, "", problem("busy"), werk.TryAgain, 0},
		{429, "Retry-After: 7", problem("slow down"), werk.TryAgain, 7 * time.Second},
		{429, "", `{"error":{"message":"spent","details":{"error_code":"enforced_spend_limit_reached"}}}`, werk.GiveUp, 0},
		{429, "", `{"error":{"message":"spent","details":{"error_code":"contract_spend_limit_reached"}}}`, werk.GiveUp, 0},
		{500, "X-Should-Retry: false", problem("broken"), werk.GiveUp, 0},
		{502, "", "<html><body>Bad gateway</body></html>", werk.TryAgain, 0},
		{529, "Retry-After-Ms: 250", problem("Overloaded"), werk.TryAgain, 250 * time.Millisecond},
		{200, "Content-Type: text/html", "<html>", werk.GiveUp, 0},
		{200, "Content-Type: application/json", `{"hello":1}`, werk.GiveUp, 0},
		{200, "", "data: {\"type\":\n\n", werk.TryAgain, 0},
		{200, "", "data: {\"type\":\"message_stop\"}\n\n", werk.TryAgain, 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if name, value, ok := strings.Cut(c.header, ": "); ok {
				w.Header().Set(name, value)
			}
			if r.URL.Path != "/v1/messages" {
				t.Errorf("followed a redirect to %s", r.URL)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		_, err := open(t, sonnet, model.Config{BaseURL: server.URL, APIKey: "sk-secret-key"}).Generate(t.Context(), question(), nil)
		server.Close()
		failure, ok := errors.AsType[*werk.ModelError](err)
		if !ok || failure.Remedy != c.remedy || failure.After != c.after || strings.Contains(err.Error(), "sk-secret") || strings.Contains(err.Error(), "<") {
			t.Errorf("%d %s: got %v, %+v", c.status, c.body, err, failure)
		}
	}
}

func TestInterleavedBlocksAndUnknownEvents(t *testing.T) {
	var stream strings.Builder
	for _, event := range []string{
		`{"type":"message_start","message":{"usage":{"input_tokens":5,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"b","name":"two","input":{}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"one","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"n\":90071992"}}`,
		`{"type":"something_new"}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":""}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"54740993}"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":9}}`,
		`{"type":"message_stop"}`,
	} {
		fmt.Fprintf(&stream, "event: x\r\n: comment\r\ndata:%s  \r\n\r\n", event)
	}
	reply, err := replay(t, exchange{response: stream.String()}).Generate(t.Context(), question(), nil)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%s %s %d %d", reply.Blocks[0].Input, reply.Blocks[1].Input, reply.Usage.InputTokens, reply.Usage.OutputTokens)
	if want := `{} {"n":9007199254740993} 5 9`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	whole := strings.TrimSpace(stream.String())
	for end := len("event:"); end < len(whole); end += 7 {
		_, err := replay(t, exchange{response: whole[:end]}).Generate(t.Context(), question(), nil)
		if failure, ok := errors.AsType[*werk.ModelError](err); !ok || failure.Remedy != werk.TryAgain {
			t.Fatalf("cut after %d bytes: %v", end, err)
		}
	}
}
