package app_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/werk/werk/app"
)

func TestMistakesInDelegationQuestionsAndTheRunCodePolicy(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"werk.yaml":         {Data: []byte("run_code:\n  languages: [pyton]\n  memory: 512\n  output: 1GB\nask_user:\n  pools: [sales]\n")},
		"agents/lead.yaml":  {Data: []byte("model: claude-sonnet-5-6\ncallable: true\ntools:\n  agents:\n    - lead\n    - clerk\n    - leed\n")},
		"agents/clerk.yaml": {Data: []byte("model: claude-sonnet-5-6\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = app.Open(dir)
	want := []string{
		"agents/lead.yaml:5: lead cannot delegate to itself",
		"agents/lead.yaml:6: lead lists clerk, which is not callable",
		`agents/lead.yaml:7: unknown agent "leed"`,
		`werk.yaml:2: unknown languages "pyton"; did you mean "python"?`,
		`werk.yaml:3: "512" is not a size such as 512MB`,
		"werk.yaml:4: output: must be between 1KB and 4MB",
		`werk.yaml:6: unknown pool "sales"`,
	}
	for _, mistake := range want {
		if err == nil || !strings.Contains(err.Error(), mistake) || strings.Count(err.Error(), "\n") != len(want)-1 {
			t.Fatalf("want %d mistakes, with %q; got\n%v", len(want), mistake, err)
		}
	}
}
