package werk_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

func TestTheUserIsLookedUpAgainBeforeEachWrite(t *testing.T) {
	writes := 0
	send := werk.NewTool("send", "Sends.", werk.Write, func(context.Context, struct{}) (string, error) {
		writes++
		return "Sent.", nil
	})
	send.Approval.Waived = true
	f := setup(t, werktest.Script(together(call("send", `{}`), call("send", `{}`)), say("Done.")), send)
	f.config.User = func(_ context.Context, user werk.User) (werk.User, error) {
		if writes > 0 {
			return user, werk.ErrForbidden
		}
		return user, nil
	}
	f.restart()
	if f.ends(f.run(werk.Failed), werk.CallDone, werk.CallCancelled); writes != 1 {
		t.Errorf("%d writes ran", writes)
	}
}

func TestAKeyStandsForOneTask(t *testing.T) {
	f := setup(t, nil)
	first := werk.Task{Tool: "send", Input: json.RawMessage(`{"to":"a"}`), DryRun: true, Key: "k", User: ann}
	if run, again := f.start(first), f.start(first); run.ID != again.ID {
		t.Error("the same task started twice")
	}
	for name, change := range map[string]func(*werk.Task){
		"tool":    func(task *werk.Task) { task.Tool = "look" },
		"input":   func(task *werk.Task) { task.Input = json.RawMessage(`{"to":"b"}`) },
		"dry run": func(task *werk.Task) { task.DryRun = false },
	} {
		other := first
		change(&other)
		if _, err := f.Start(t.Context(), other); !errors.Is(err, werk.ErrInvalid) {
			t.Errorf("another %s: %v", name, err)
		}
	}
}
