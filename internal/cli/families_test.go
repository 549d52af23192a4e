package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/cli"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/werktest"
)

// familyCases has a call for each family whose result holds proof. SITE stands for the test's web server.
var familyCases = []struct{ family, on, tool, input string }{
	{"memory", "true", "remember", `{"text":"marzipan"}`}, // It comes first, before any outside text.
	{"agents", "[helper]", "delegate", `{"agent":"helper","task":"Go."}`},
	{"ask_user", "true", "ask_user", `{"question":"The word?"}`},
	{"files", "true", "file_read", `{"path":"note.txt"}`},
	{"integrations", "[shop]", "get_page", `{}`},
	{"knowledge", "[handbook]", "knowledge_search", `{"query":"leave"}`},
	{"mcp", "[wiki]", "wiki_read", `{}`},
	{"programs", "true", "run_program", `{"code":"return 'marzi' + 'pan'"}`},
	{"run_code", "true", "run_code", `{"language":"shell","code":"echo marzi''pan"}`},
	{"todos", "true", "update_todos", `{"todos":[{"title":"marzipan","status":"done"}]}`},
	{"web", "true", "web_fetch", `{"url":"SITE/page"}`},
	{"workflows", "[fetch]", "workflow_fetch", `{}`},
}

const proof = "marzipan"

// A wayIn sends a message to a project's agent "all" and answers any question. It returns the run and its thread's events.
type wayIn func(message, thread string) (werk.Summary, []werk.Event)

// In one thread, each family in turn is switched off while the others stay on, and then on again.
func TestOffMeansGoneForEveryFamilyAndWayIn(t *testing.T) {
	testenv.Need(t, "bwrap", "apt-get install bubblewrap")
	if len(familyCases) != len(project.Families()) {
		t.Fatalf("there are %d families, and cases for %d", len(project.Families()), len(familyCases))
	}
	for name, open := range map[string]func(*testing.T, string) wayIn{"library": throughLibrary, "CLI": throughCLI, "HTTP": throughHTTP} {
		t.Run(name, func(t *testing.T) {
			model := werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: callWhatIsNamed})
			dir, site := familyProject(t, model.URL)
			send, thread := open(t, dir), ""
			for _, test := range familyCases {
				for _, on := range []bool{false, true} {
					switches := ""
					for _, other := range familyCases {
						if on || other != test {
							switches += other.family + ": " + other.on + ", "
						}
					}
					putFile(t, dir, "agents/all.yaml", "{model: strict, tools: {"+switches+"}}")
					before := len(model.Requests())
					run, events := send("CALL "+test.tool+" "+strings.ReplaceAll(test.input, "SITE", site), thread)
					thread = run.Thread

					if offered := model.Requests()[before].Tools; slices.Contains(offered, test.tool) != on || len(offered) < len(familyCases) {
						t.Errorf("%s, on=%t: the model was offered %v", test.family, on, offered)
					}
					var started bool
					var ended werk.Event
					for _, e := range events {
						if started = started || e.Run == run.ID && e.Type == werk.EventCallStarted; e.Run == run.ID && e.Type == werk.EventCallEnded {
							ended = e
						}
					}
					want := map[bool]werk.CallStatus{true: werk.CallDone, false: werk.CallRefused}[on]
					if ended.Outcome == nil || ended.Outcome.Status != want || started != on || strings.Contains(run.Text, proof) != on || on && ended.Family != test.family {
						t.Errorf("%s, on=%t: started=%t, outcome %+v, answer %q", test.family, on, started, ended.Outcome, run.Text)
					}
				}
			}
		})
	}
}

// callWhatIsNamed makes the call that a message spells out, offered or not, and repeats its result.
func callWhatIsNamed(r *werktest.ServerRequest) werktest.ServerReply {
	if len(r.Results) > 0 {
		return werktest.ServerReply{Text: r.Results[0].Text}
	}
	_, call, ok := strings.Cut(r.Text, "CALL ")
	if !ok {
		return werktest.ServerReply{Text: proof}
	}
	tool, input, _ := strings.Cut(call, " ")
	return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: tool, Input: input[:strings.LastIndex(input, "}")+1]}}}
}

func familyProject(t *testing.T, modelURL string) (dir, siteURL string) {
	wiki := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	wiki.AddTool(&mcp.Tool{Name: "read", InputSchema: json.RawMessage(`{"type":"object"}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: proof}}}, nil
		})
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return wiki }, nil))
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, proof) })
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)

	dir = t.TempDir()
	for name, text := range map[string]string{
		"werk.yaml": fmt.Sprintf(`{models: {strict: {provider: anthropic, base_url: %q, model: claude-sonnet-5-6}}, run_code: {enabled: true},
			web: {allow_hosts: [%q], search: {provider: none}}, mcp: {wiki: {url: "%s/mcp", trust_hints: true}}}`, modelURL, site.Listener.Addr(), site.URL),
		"agents/all.yaml":             "{model: strict}",
		"agents/helper.yaml":          "{model: strict, callable: true}",
		"files/note.txt":              proof,
		"knowledge/handbook/leave.md": "On leave you get " + proof + ".",
		"integrations/shop.yaml":      fmt.Sprintf("{type: http, base_url: %q, tools: {get_page: {effect: read, description: Gets it., method: GET, path: /page}}}", site.URL),
		"workflows/fetch.yaml":        `{description: Gets it., steps: [{id: page, tool: shop.get_page}], output: {page: "{{ steps.page }}"}}`,
	} {
		putFile(t, dir, name, text)
	}
	return dir, site.URL
}

func putFile(t *testing.T, dir, name, text string) {
	t.Helper()
	noError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	noError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openApp(t *testing.T, dir string) *app.App {
	a, err := app.Open(dir, app.WithLogger(slog.New(slog.DiscardHandler)))
	noError(t, err)
	t.Cleanup(func() { a.Close() })
	return a
}

func throughLibrary(t *testing.T, dir string) wayIn {
	a, ctx := openApp(t, dir), t.Context()
	runner, err := a.Runner(ctx)
	noError(t, err)
	return func(message, thread string) (werk.Summary, []werk.Event) {
		noError(t, a.Reload())
		run, err := runner.Start(ctx, werk.Task{Agent: "all", Message: message, Thread: thread})
		for err == nil && !run.Status.Ended() {
			if run, err = runner.Advance(ctx, run.ID); len(run.Pending) > 0 {
				_, err = runner.Decide(ctx, run.Pending[0].ID, werk.Decision{Verdict: werk.Answer, Text: proof})
			}
		}
		noError(t, err)
		events, err := runner.Journal().Events(ctx, run.Thread, 0)
		noError(t, err)
		return run, events
	}
}

// jsonLines runs a command with --json, and returns the lines that it prints.
func jsonLines(t *testing.T, dir string, args ...string) [][]byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := cli.Main(t.Context(), append([]string{"-C", dir, "--json"}, args...), strings.NewReader(""), &stdout, &stderr); status != 0 && status != 3 {
		t.Fatalf("werk %q: exit status %d\n%s%s", args, status, &stdout, &stderr)
	}
	return bytes.Split(bytes.TrimSpace(stdout.Bytes()), []byte("\n"))
}

func throughCLI(t *testing.T, dir string) wayIn {
	return func(message, thread string) (run werk.Summary, events []werk.Event) {
		for args := []string{"run", "all", message, "--thread", thread}; ; args = []string{"answer", run.Pending[0].ID, proof} {
			lines := jsonLines(t, dir, args...)
			for _, line := range lines[:len(lines)-1] {
				events = append(events, werk.Event{})
				noError(t, json.Unmarshal(line, &events[len(events)-1]))
			}
			if noError(t, json.Unmarshal(lines[len(lines)-1], &run)); run.Status.Ended() {
				return run, events
			}
		}
	}
}

func throughHTTP(t *testing.T, dir string) wayIn {
	var token struct{ Token string }
	noError(t, json.Unmarshal(jsonLines(t, dir, "token")[0], &token))
	handler, err := openApp(t, dir).Handler(t.Context())
	noError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	call := func(method, path string, body, into any) {
		t.Helper()
		encoded, _ := json.Marshal(body)
		request, _ := http.NewRequestWithContext(t.Context(), method, server.URL+"/api/v1"+path, bytes.NewReader(encoded))
		request.Header = http.Header{"Authorization": {"Bearer " + token.Token}, "Content-Type": {"application/json"}}
		response, err := server.Client().Do(request)
		noError(t, err)
		defer response.Body.Close()
		if text, _ := io.ReadAll(response.Body); response.StatusCode >= 300 || json.Unmarshal(text, into) != nil {
			t.Fatalf("%s %s: %s %s", method, path, response.Status, text)
		}
	}
	return func(message, thread string) (run werk.Summary, events []werk.Event) {
		call("GET", "/agents/all", nil, new(any)) // which takes in the changed file at once
		call("POST", "/runs", map[string]string{"agent": "all", "message": message, "thread": thread}, &run)
		for deadline := time.Now().Add(time.Minute); !run.Status.Ended() && time.Now().Before(deadline); {
			if call("GET", "/runs/"+run.ID+"?wait=60", nil, &run); len(run.Pending) > 0 {
				call("POST", "/requests/"+run.Pending[0].ID+"/decision", map[string]string{"decision": "answer", "text": proof}, new(any))
			}
		}
		call("GET", "/threads/"+run.Thread+"/log", nil, &events)
		return run, events
	}
}
