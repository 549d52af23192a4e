package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk/werktest"
)

// The example is built as a module of its own, as a user's program is.
func TestAnOutsideModuleBuildsSmallAndRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	dir := t.TempDir()
	root, _ := filepath.Abs("../..")
	source, _ := os.ReadFile("main.go")
	sums, _ := os.ReadFile("../../go.sum")
	module, _ := os.ReadFile("../../go.mod")
	// It takes our versions of the dependencies, so that nothing has to be downloaded.
	outside := strings.Replace(string(module), "github.com/werk/werk", "example.com/outside", 1) +
		"\nrequire github.com/werk/werk v0.0.0\nreplace github.com/werk/werk => \"" + filepath.ToSlash(root) + "\"\n"
	for name, content := range map[string][]byte{"main.go": source, "go.sum": sums, "go.mod": []byte(outside)} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server := werktest.NewServer(t, werktest.ServerConfig{APIKey: "test", Reply: func(r *werktest.ServerRequest) werktest.ServerReply {
		if r.Step == 0 {
			return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: "find_open_invoices", Input: `{"customer":"Meyer"}`}}}
		}
		return werktest.ServerReply{Text: r.Results[0].Text}
	}})
	goTool := func(args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=test")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	if got := goTool("run", "-mod=mod", "."); !strings.HasSuffix(got, `["R-2026-0142","R-2026-0157"]`+"\n") {
		t.Errorf("it printed %q", got)
	}
	linked := goTool("list", "-deps", ".")
	for _, heavy := range []string{"database/sql", "sqlite", "pgx", "aws", "cloud.google", "werk/ui", "werk/app"} {
		if strings.Contains(linked, heavy) {
			t.Errorf("it links %s", heavy)
		}
	}
}
