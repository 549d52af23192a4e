package subagents_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal/sqlite"
)

// dying is a journal whose process kills itself, as kill -9 does, at one moment:
// just before an append, or between a write's recorded start and the write.
type dying struct {
	werk.Journal
	left *atomic.Int32
}

func (j dying) Append(ctx context.Context, lease werk.Lease, events []werk.Event) error {
	j.tick()
	if events[0].Effect == werk.Write {
		defer j.tick()
	}
	return j.Journal.Append(ctx, lease, events)
}

func (j dying) tick() {
	if j.left.Add(-1) == 0 {
		must(0, must(os.FindProcess(os.Getpid())).Kill())
		select {}
	}
}

func deletions(dir string) int {
	log, _ := os.ReadFile(filepath.Join(dir, "deleted"))
	return strings.Count(string(log), "\n")
}

// finish takes the chain's one run to its end, as a truthful person would.
func finish(ctx context.Context, dir string, moments int32) werk.Summary {
	store := must(sqlite.Open(ctx, filepath.Join(dir, "werk.db")))
	defer store.Close()
	journal := dying{store, new(atomic.Int32)}
	journal.left.Store(moments)
	runner := werk.NewRunner(werk.Config{Journal: journal, Lease: 300 * time.Millisecond, Agents: werk.Agents(chain(func(r record) {
		log := must(os.OpenFile(filepath.Join(dir, "deleted"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
		defer log.Close()
		must(fmt.Fprintln(log, r.ID))
	})...)})
	run := must(runner.Start(ctx, werk.Task{Agent: "lead", Message: "Tidy up.", Key: "once"}))
	for !run.Status.Ended() {
		next, err := runner.Resume(ctx, run.ID)
		if errors.Is(err, werk.ErrLeaseLost) { // the lease is short, and the machine may be busy
			continue
		}
		run = must(next, err)
		for _, request := range run.Pending {
			verdict := werk.Approve
			if request.Kind == werk.KindUnknownOutcome && deletions(dir) == 0 {
				verdict = werk.Deny
			}
			must(runner.Decide(ctx, request.ID, werk.Decision{Verdict: verdict}))
		}
	}
	return run
}

func TestAWriteTwoLevelsDownRunsOnceWhereverTheProcessIsKilled(t *testing.T) {
	if dir := os.Getenv("SUBAGENTS_TEST_DIR"); dir != "" {
		finish(t.Context(), dir, int32(must(strconv.Atoi(os.Getenv("SUBAGENTS_TEST_MOMENT")))))
		return
	}
	var dirs []string
	for moment := 1; ; moment++ {
		dir := t.TempDir()
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "SUBAGENTS_TEST_DIR="+dir, fmt.Sprint("SUBAGENTS_TEST_MOMENT=", moment))
		process := testenv.Start(t, cmd)
		if status := process.Wait(); status == 0 { // it finished before that moment came
			break
		} else if process.Output() != "" {
			t.Fatal(process.Output())
		}
		dirs = append(dirs, dir)
	}
	if len(dirs) < 15 {
		t.Errorf("the process was killed at only %d moments", len(dirs))
	}
	for i, dir := range dirs {
		got, expected := finish(t.Context(), dir, -1), 1
		if strings.Contains(got.Text, "did not take effect") {
			expected = 0
		}
		if got.Status != werk.Completed || deletions(dir) != expected {
			t.Errorf("killed at moment %d: %s %q, with %d deletions", i+1, got.Status, got.Text, deletions(dir))
		}
	}
}
