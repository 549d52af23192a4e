package app

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
)

func openWebProject(t *testing.T, settings, dotEnv string) (*App, error) {
	t.Setenv("ANTHROPIC_API_KEY", "")
	t.Setenv("ANTHROPIC_BASE_URL", "")
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"werk.yaml":           {Data: []byte(settings)},
		".env":                {Data: []byte(dotEnv)},
		"agents/public.yaml":  {Data: []byte("model: claude-sonnet-5-6\ntools: {web: true, todos: true}")},
		"agents/private.yaml": {Data: []byte("model: claude-sonnet-5-6\ntools: {web: true, files: true}")},
	}); err != nil {
		t.Fatal(err)
	}
	a, err := Open(dir)
	if err == nil {
		t.Cleanup(func() { a.Close() })
	}
	return a, err
}

func TestWebSearchNeedsOnlyAClaudeKey(t *testing.T) {
	a, _ := openWebProject(t, "", "")
	agent, err := a.Agent(t.Context(), "public", project.Operator)
	if why := a.Project().Family("web").Unavailable(t.Context()); err != nil || len(agent.Tools) != 2 || !strings.Contains(why, "ANTHROPIC_API_KEY") {
		t.Errorf("without a key: %q, %v", why, err)
	}

	claude := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer key" {
			_, _ = io.WriteString(w, `{"content":[{"type":"web_search_tool_result","content":[{"url":"https://meteo.example"}]}],"usage":{"input_tokens":10000,"server_tool_use":{"web_search_requests":1}}}`)
		}
	}))
	defer claude.Close()
	a, _ = openWebProject(t, "", "ANTHROPIC_API_KEY=key\nANTHROPIC_BASE_URL="+claude.URL+"/v1")
	runner, err := a.Runner(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	run, err := runner.Start(t.Context(), werk.Task{Agent: "public", Tool: "web_search", Input: []byte(`{"query":"weather"}`)})
	if err == nil {
		run, err = runner.Advance(t.Context(), run.ID)
	}
	if err != nil || !strings.Contains(run.Text, "meteo.example") || run.Usage.CostUSD <= 0.01 {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestMistakesInWebAndKnowledgeSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"web:\n  allow_hosts:\n    - a.example\n    - http://b.example":         `werk.yaml:4: the allowed host "http://b.example"`,
		"web:\n  search: {provider: brave}":                                     "werk.yaml:2: brave needs an api_key",
		"web:\n  search: {provider: claude, api_key: k, model: claude-other-9}": "claude-other-9 has no price",
		"web:\n  search: {base_url: 'http://a.example'}":                        "name the provider",
		"knowledge:\n  sources:\n    hr: {access: {teams: [hr]}}":               "werk.yaml:3: there is no folder knowledge/hr",
		"knowledge:\n  embeddings: {model: m}":                                  "base_url",
	} {
		if _, err := openWebProject(t, settings, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
