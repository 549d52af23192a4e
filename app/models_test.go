package app_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/werktest"
)

func TestModelEntriesReachTheirProviders(t *testing.T) {
	const key = "sk-From1The2DotEnv3File"
	server := werktest.NewServer(t, werktest.ServerConfig{APIKey: key, Replies: []werktest.ServerReply{{Text: "Hello."}}})
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "AWS_REGION", "AWS_DEFAULT_REGION"} {
		t.Setenv(name, "")
	}
	dir := t.TempDir()
	for file, content := range map[string]string{
		".env":               "ANTHROPIC_API_KEY=" + key + "\nANTHROPIC_BASE_URL=" + server.URL + "\n",
		"agents/office.yaml": "description: Helps.\nmodel: careful\ninstructions: Help.\n",
		"werk.yaml": `models:
  careful: {provider: anthropic, model: claude-opus-5-6, effort: high, cache: "off", headers: {X-Team: office}, params: {metadata: {user_id: u1}}}
  ollama: {provider: openai, base_url: "http://127.0.0.1:11434", model: qwen3, context: 4096, vision: true}
  aws: {provider: bedrock, model: eu.anthropic.claude-sonnet-5-6, region: eu-central-1}
  google: {provider: vertex, model: claude-sonnet-5-6, project: office, region: eu}
  nowhere: {provider: bedrock, model: eu.anthropic.claude-sonnet-5-6}
`,
	} {
		path := filepath.Join(dir, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	a, err := app.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()

	agent, err := a.Agent(t.Context(), "office", werk.User{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := agent.Run(t.Context(), "Hello"); err != nil {
		t.Fatal(err)
	}
	sent := server.Requests()[0]
	if body := string(sent.Body); sent.Model != "claude-opus-5-6" || sent.Markers != 0 || sent.Header.Get("X-Team") != "office" ||
		!strings.Contains(body, `"effort":"high"`) || !strings.Contains(body, `"metadata":{"user_id":"u1"}`) {
		t.Errorf("sent %s", body)
	}
	if !slices.Contains(agent.Secrets, key) {
		t.Error("the key is not among the agent's secrets")
	}

	for name, context := range map[string]int{"ollama": 4096, "aws": 1_000_000, "google": 1_000_000} {
		m, err := a.Project().Model(t.Context(), name)
		if err != nil || m.Info().Context != context || !m.Info().Vision {
			t.Errorf("%s: %v, %v", name, m, err)
		}
	}
	if _, err := a.Project().Model(t.Context(), "nowhere"); !errors.Is(err, werk.ErrConfig) || !strings.HasPrefix(err.Error(), "model nowhere: it needs a region") {
		t.Errorf("without a region: %v", err)
	}
}
