package app

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

// TestFormat1 opens a project and a database as the first version left them: one
// thread has reminded invoice 1, and another waits to remind invoice 9007199254740993.
func TestFormat1(t *testing.T) {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("testdata/format-1")))
	check(os.Rename(filepath.Join(dir, "state"), filepath.Join(dir, ".werk")))
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Reply: func(r *werktest.ServerRequest) werktest.ServerReply {
		if asked := regexp.MustCompile(`Remind (\d+)`).FindStringSubmatch(r.Text); asked != nil {
			return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: "remind", Input: `{"number":` + asked[1] + `}`}}}
		}
		return werktest.ServerReply{Text: r.Results[0].Text}
	}})
	t.Setenv("MODEL_URL", server.URL)
	t.Setenv("WERK_DATABASE", "")
	a, err := Open(dir)
	check(err)
	defer a.Close()
	records, err := a.Records(t.Context())
	check(err)
	user, err := a.User(t.Context(), "clerk@example.com")
	check(err)
	runner := records.Runner
	runs, err := records.Store.Runs(t.Context(), werk.RunFilter{Owner: user.ID})
	if check(err); len(runs) != 2 || runs[1].Status != werk.Completed || runs[1].Usage.CostUSD == 0 || len(user.Teams) != 1 {
		t.Fatalf("%+v has the runs %+v", user, runs)
	}
	events, err := records.Store.Events(t.Context(), runs[1].Thread, 0)
	if check(err); len(events) != 10 {
		t.Fatalf("the first thread has %d events", len(events))
	}
	file, err := records.Store.File(t.Context(), events[0].Start.Attachments[0].ID)
	if check(err); string(file.Data) != "Grüße" {
		t.Errorf("the attachment is %q", file.Data)
	}

	// The pending approval still holds.
	waiting, err := runner.Summary(t.Context(), runs[0].ID)
	check(err)
	_, err = runner.Decide(t.Context(), waiting.Pending[0].ID, werk.Decision{Verdict: werk.Approve, By: user})
	check(err)
	done, err := runner.Resume(t.Context(), waiting.ID)
	if check(err); string(waiting.Pending[0].Input) != `{"number":9007199254740993}` || !strings.Contains(done.Text, `"changed":1`) {
		t.Errorf("approving %s gave: %s", waiting.Pending[0].Input, done.Text)
	}

	// The old thread goes on, and its once key is still taken.
	again, err := runner.Start(t.Context(), werk.Task{Agent: "office", Thread: runs[1].Thread, Message: "Remind 1.", User: user})
	check(err)
	again, err = runner.Resume(t.Context(), again.ID)
	if check(err); !strings.Contains(again.Text, "already carried out") {
		t.Errorf("reminding again gave: %s", again.Text)
	}
}
