package workflows

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal/sqlite"
)

// perItem makes one read and one write for each of n rows.
const perItem = `
input_schema: {type: object, properties: {n: {type: integer}}}
steps:
  - {id: open, tool: t.rows, input: {n: "{{ input.n }}"}}
  - id: each
    for_each: "{{ steps.open.rows }}"
    steps:
      - {id: detail, tool: t.echo, input: "{{ item }}"}
      - {id: posted, tool: t.post, input: {n: "{{ steps.detail.n }}"}}
output: "{{ size(steps.each.filter(i, i.status == 'done')) }}"`

// durableWorld logs each write to a file, and kills its own process after the write at killAt.
func durableWorld(t *testing.T, dir string, killAt int) (*world, werk.Summary) {
	journal, err := sqlite.Open(t.Context(), filepath.Join(dir, "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { journal.Close() })
	w := newWorld(t, journal)
	log, err := os.OpenFile(filepath.Join(dir, "writes"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	w.check(err)
	t.Cleanup(func() { log.Close() })
	w.onWrite = func(input json.RawMessage) {
		if fmt.Fprintln(log, string(input)); len(w.writes) == killAt {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			time.Sleep(time.Hour)
		}
	}
	w.define("main", strings.Replace(mailing, "t.send", "t.post", 1))
	return w, w.start(werk.Task{Agent: AgentPrefix + "main", Input: json.RawMessage(`{"n":1000}`), Key: "the one run"})
}

func TestAWorkflowKilledMidwayRepeatsNoWrite(t *testing.T) {
	if dir := os.Getenv("WERK_TEST_VICTIM"); dir != "" {
		durableWorld(t, dir, 500)
	}
	dir := t.TempDir()
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "WERK_TEST_VICTIM="+dir)
	if output, err := victim.CombinedOutput(); err == nil || len(output) > 0 {
		t.Fatalf("the first process was not killed: %v: %s", err, output)
	}
	w, waiting := durableWorld(t, dir, -1)
	if len(waiting.Pending) != 1 || waiting.Pending[0].Kind != werk.KindUnknownOutcome || waiting.Pending[0].Call != "sent.499" {
		t.Fatalf("%s, waiting for %+v", waiting.Status, waiting.Pending)
	}
	w.gives(w.decide(waiting, werk.Approve), `["done"`+strings.Repeat(`,"done"`, 999)+`]`)
	log, err := os.ReadFile(filepath.Join(dir, "writes"))
	w.check(err)
	writes := strings.Fields(string(log))
	if distinct := slices.Compact(slices.Sorted(slices.Values(writes))); len(writes) != 1000 || len(distinct) != 1000 {
		t.Errorf("%d writes, %d of them distinct", len(writes), len(distinct))
	}
}

// BenchmarkItems runs a loop at three sizes: with waived writes, with one batch
// of approvals, and with a workflow below each item.
func BenchmarkItems(b *testing.B) {
	for _, kind := range []string{"waived", "approved", "nested", "sqlite"} {
		for _, n := range []int{100, 1000, 10_000} {
			b.Run(fmt.Sprint(kind, "/", n), func(b *testing.B) {
				var journal werk.Journal
				text := perItem
				switch kind {
				case "approved":
					text = strings.NewReplacer("t.post", "t.send", "    steps:", "    together: true\n    steps:").Replace(text)
				case "nested":
					text = strings.NewReplacer("tool: t.post", "workflow: inner", "    steps:", "    together: true\n    steps:").Replace(text)
				case "sqlite":
					store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "journal.db"))
					if err != nil {
						b.Fatal(err)
					}
					defer store.Close()
					journal = store
				}
				defer testenv.ReportCPU(b)()
				for b.Loop() {
					w := newWorld(b, journal)
					w.define("inner", "input_schema: {type: object}\nsteps: [{id: a, tool: t.send, input: '{{ input }}'}]")
					w.gives(w.decide(w.run(text, fmt.Sprintf(`{"n":%d}`, n)), werk.Approve), fmt.Sprint(n))
				}
			})
		}
	}
}
