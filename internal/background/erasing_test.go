package background_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/journal"
)

var orderHook = records.TriggerID{Workflow: "order", Origin: werk.FromWebhook}

func (o *office) expectOnDisk(word string, want bool) {
	o.Helper()
	var found []string
	// Closing the file of shared memory would drop this process's locks on it.
	for _, name := range []string{"werk.db", "werk.db-wal"} {
		content, err := os.ReadFile(filepath.Join(o.dir, ".werk", name))
		o.check(err)
		if bytes.Contains(content, []byte(word)) {
			found = append(found, name)
		}
	}
	if (found != nil) != want {
		o.Errorf("%q is in the files %q", word, found)
	}
}

func TestAPurgeTakesWhatAnAlertQuotesOffTheDisk(t *testing.T) {
	n := hookNode(t, "", "steps: [{id: a, program: 'throw new Error(input.id)'}]")
	n.hook("confidential")
	failed := n.settled("order", 1)[0]
	n.check(n.ReportFailures(t.Context(), time.Now()))
	n.expectAlerts(records.RunFailed)
	n.expectOnDisk("confidential", true)
	_, err := n.Purge(t.Context(), journal.PurgeFilter{Thread: failed.Thread}, project.Operator)
	n.check(err)
	n.expectOnDisk("confidential", false)
}

func TestAnOldRefusedDeliveryLeavesTheDisk(t *testing.T) {
	n := hookNode(t, "", "input_schema: {type: object, properties: {id: {maxLength: 1}}}\n"+bookStep)
	n.hook("confidential")
	n.expectOnDisk("confidential", true)
	n.check(n.EraseOld(t.Context(), time.Now().AddDate(0, 0, 31)))
	n.expectOnDisk("confidential", false)
}

func TestAMailThatWasStartedTwiceLeavesNoCopyBehind(t *testing.T) {
	t.Parallel()
	n := newOffice(t, map[string]string{"workflows/intake.yaml": fmt.Sprintf(mailFile, "")}).open()
	d := records.NewDelivery(records.TriggerID{Workflow: "intake", Origin: werk.FromMail}, "key", time.Now())
	d.Content = letter("confidential")
	_, _, err := n.Intake.Take(t.Context(), d)
	n.check(err)
	n.settled("intake", 1)
	// This is the row as a node leaves it that dies right after it has stored the run.
	const cutShort = `UPDATE werk_deliveries SET state = 'starting', run = '', owner = 'operator', content = $1`
	n.check(n.Store.Exec(t.Context(), cutShort, d.Content))
	n.check(n.Intake.StartWaiting(t.Context(), time.Now().Add(time.Minute)))
	_, err = n.Purge(t.Context(), journal.PurgeFilter{Thread: n.settled("intake", 1)[0].Thread}, project.Operator)
	n.check(err)
	n.expectBooked("confidential")
	n.expectOnDisk("confidential", false)
}

func TestADiscardedDeliveryIsErasedAndNeverRuns(t *testing.T) {
	n := hookNode(t, "", bookStep)
	ctx := t.Context()
	ran := n.hook("ran")
	n.check(n.Pause(ctx, orderHook, true))
	held := n.hook("confidential and held")
	n.check(errors.Join(n.HoldTriggers(ctx), n.WatchTriggers(ctx, time.Now())))
	n.expectAlerts(records.DeliveriesHeld)
	waiting := n.hook("confidential and waiting")
	for _, id := range []string{held.ID, waiting.ID, held.ID} {
		d, err := n.Intake.Discard(ctx, id)
		if err != nil || d.Reason != deliveries.ReasonDiscarded || d.CanRun {
			t.Errorf("%+v, %v", d, err)
		}
	}
	if _, err := n.Intake.Discard(ctx, ran.ID); !errors.Is(err, werk.ErrInvalid) {
		t.Errorf("discarding one that has started gives %v", err)
	}
	n.expectOnDisk("confidential", false)

	n.check(n.Pause(ctx, orderHook, false))
	n.hook("confidential and waiting")
	n.check(errors.Join(n.Intake.StartWaiting(ctx, time.Now()), n.WatchTriggers(ctx, time.Now())))
	n.settled("order", 3)
	n.expectBooked("ran")
	n.expectAlerts()
}
