package web

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/werktest"
)

// serve answers requests that hold all the wanted texts in their line, headers or body.
func serve(t *testing.T, status int, answer string, wanted ...string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := fmt.Sprintln(r.Method, r.URL, r.Header, string(body))
		for _, text := range wanted {
			if !strings.Contains(request, text) {
				t.Errorf("no %q in %s", text, request)
			}
		}
		if strings.Contains(request, "Meyer") {
			t.Errorf("more than the query was sent: %s", request)
		}
		w.Header().Set("Retry-After", "0.001")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func searchWith(t *testing.T, backend Backend) (werk.Summary, werk.Block) {
	tools, _ := Tools(Config{Search: backend})
	return run(t, "I am meeting Meyer. What is the weather in Zurich today?", tools, werktest.Call(searchName, `{"query":"weather Zürich"}`))
}

const claudeFound = `{"content":[{"type":"server_tool_use"},
	{"type":"web_search_tool_result","content":[{"url":"https://other.example","title":"Other"},{"url":"https://meteo.example/zh","title":"Zurich"}]},
	{"type":"text","text":"Fine weather.","citations":[{"url":"https://meteo.example/zh","title":"Zurich","cited_text":"Sun &amp; 21°"}]}],
	"usage":{"input_tokens":10000,"output_tokens":200,"server_tool_use":{"web_search_requests":1}}}`

func TestEachBackendGivesACitedSource(t *testing.T) {
	const plain = `{"results":[{"url":"javascript:x()"},{"title":"Zurich","url":"https://meteo.example/zh","content":"Sun & 21°"}]}`
	const brave = `{"web":{"results":[{"title":"Zurich","url":"https://meteo.example/zh","description":"Sun &amp; 21°"}]}}`
	for _, backend := range []Backend{
		SearXNG{serve(t, 200, plain, "GET /search?format=json&q=weather+Z%C3%BCrich") + "/"},
		Tavily{"k", serve(t, 200, plain, "POST /search", "Bearer k", `"query":"weather Zürich"`)},
		Brave{"k", serve(t, 200, brave, "GET /res/v1/web/search?", "q=weather+Z%C3%BCrich", "X-Subscription-Token:[k]")},
		Claude{APIKey: "k", BaseURL: serve(t, 200, claudeFound, "POST /v1/messages", "Bearer k", `"content":"weather Zürich"`, "web_search_20250305")},
	} {
		summary, _ := searchWith(t, backend)
		if cited := fmt.Sprint(summary.Sources); !strings.HasPrefix(cited, "[{1 Zurich https://meteo.example/zh ") || !strings.HasSuffix(cited, " Sun & 21°}]") {
			t.Errorf("%T: cited %+v", backend, summary.Sources)
		}
	}
}

func TestClaudeIsChargedToTheRun(t *testing.T) {
	const refused = `{"content":[{"type":"web_search_tool_result","content":{"error_code":"unavailable"}}],"usage":{"input_tokens":1000}}`
	for answer, cost := range map[string]float64{claudeFound: 0.021, refused: 0.001} {
		summary, result := searchWith(t, Claude{BaseURL: serve(t, 200, answer), Price: &werk.Price{Input: 1, Output: 5}})
		if math.Abs(summary.Usage.CostUSD-cost) > 1e-9 || result.IsError != (answer == refused) {
			t.Errorf("cost %v, want %v; %s", summary.Usage.CostUSD, cost, result.Text)
		}
	}
}

func TestBraveAndTavilyAreChargedForEachSearchThatSucceeds(t *testing.T) {
	for backend, cost := range map[Backend]float64{
		Brave{BaseURL: serve(t, 200, "{}")}: 0.005, Tavily{BaseURL: serve(t, 200, "{}")}: 0.008, Tavily{BaseURL: serve(t, 432, "{}")}: 0, SearXNG{serve(t, 200, "{}")}: 0,
	} {
		if summary, _ := searchWith(t, backend); summary.Usage.CostUSD != cost {
			t.Errorf("%T cost %v, want %v", backend, summary.Usage.CostUSD, cost)
		}
	}
}

func TestABusyBackendIsAskedAgain(t *testing.T) {
	statuses := make(chan int, 3)
	for _, status := range []int{429, 503, 200} {
		statuses <- status
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0.001")
		w.WriteHeader(<-statuses)
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	if _, err := (Tavily{BaseURL: server.URL}).Search(t.Context(), "weather"); err != nil {
		t.Error(err)
	}
}

func TestSearXNGGetsTheQueryAsTextAndGivesItsInfoboxes(t *testing.T) {
	const boxed = `{"results":[],"infoboxes":[{"infobox":"Laptop","id":"https://wiki.example/Laptop","content":"A computer."}],"unresponsive_engines":[["a","timeout"]]}`
	address := serve(t, 200, boxed, "q="+url.QueryEscape(`laptop "<1000" "!!g" ":fr" a!b "!sql"`))
	found, err := SearXNG{address}.Search(t.Context(), "laptop <1000 !!g :fr a!b\x1f!sql")
	if got := fmt.Sprint(found.Hits, err); got != "[{Laptop https://wiki.example/Laptop A computer.}] <nil>" {
		t.Error(got)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for want, backend := range map[string]Backend{
		"add json to search.formats": SearXNG{serve(t, 403, "")},
		"pass_ip":                    SearXNG{serve(t, 429, "")},
		"did not answer":             SearXNG{serve(t, 200, `{"results":[],"unresponsive_engines":[["a","timeout"]]}`)},
		"status 401: bad key":        Tavily{BaseURL: serve(t, 401, "bad key")},
		"not the expected JSON":      Brave{BaseURL: serve(t, 200, "<html>")},
	} {
		if _, result := searchWith(t, backend); !result.IsError || !strings.Contains(result.Text, want) {
			t.Errorf("want %q in %s", want, result.Text)
		}
	}
}

func TestARecordedAnswerOfClaude(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(testenv.Data(t, "recordings"), "pydantic-ai", "test_anthropic_web_search_tool_stream.yaml"))
	var cassette struct {
		Interactions []struct {
			Response struct{ Body struct{ String string } }
		}
	}
	if err != nil || yaml.Unmarshal(data, &cassette) != nil {
		t.Fatal("the recording cannot be read", err)
	}
	// The recording is a stream, whose pieces are put together here.
	var blocks, citations []any
	var usage any
	for line := range strings.Lines(cassette.Interactions[0].Response.Body.String) {
		var event struct {
			Block any `json:"content_block"`
			Delta struct{ Citation any }
			Usage any
		}
		_ = json.Unmarshal([]byte(strings.TrimPrefix(line, "data:")), &event)
		blocks, citations = append(blocks, event.Block), append(citations, event.Delta.Citation)
		if event.Usage != nil {
			usage = event.Usage
		}
	}
	answer, _ := json.Marshal(map[string]any{"content": append(blocks, map[string]any{"citations": citations}), "usage": usage})
	summary, result := searchWith(t, Claude{BaseURL: serve(t, 200, string(answer))})
	if len(summary.Sources) != 1 || !strings.Contains(summary.Sources[0].Text, "Quote: ") || summary.Usage.CostUSD != 2*claudeSearchUSD {
		t.Errorf("cost %v for %s", summary.Usage.CostUSD, result.Text)
	}
}

func TestAQueryIsHeldToWhatTheBackendsTake(t *testing.T) {
	for query, refused := range map[string]bool{strings.Repeat("天", 400): false, strings.Repeat("a", 401): true, strings.Repeat("a ", 51): true} {
		_, result := run(t, "Look.", []werk.Tool{searchTool(&internet{}, nil)}, werktest.Call(searchName, fmt.Sprintf(`{"query":%q}`, query)))
		if result.IsError != refused {
			t.Errorf("%.20s: %s", query, result.Text)
		}
	}
}
