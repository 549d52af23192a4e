package background_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/records"
)

func TestAProgramRunsAgainWithTheSameRandomNumbers(t *testing.T) {
	n := hookNode(t, "", `steps:
  - id: a
    tools: [desk.book, desk.check]
    program: "await tools.book({what: 'ref ' + Math.random()}); await tools.check({})"`)
	n.broken.Store(true)
	d := n.hook("a")
	for _, stillBroken := range []bool{true, false} {
		failed := n.settled("order", 1)[0]
		if failed.Status != werk.Failed || strings.Contains(failed.Cause, "run_program") {
			t.Fatalf("it is %s: %s", failed.Status, failed.Cause)
		}
		n.broken.Store(stillBroken)
		_, err := n.Intake.Run(t.Context(), d.ID)
		n.check(err)
	}
	n.settled("order", 1)
	n.hook("b")
	ended := n.settled("order", 2)[0]
	if ended.Status != werk.Completed || len(n.booked) != 2 || n.booked[0] == n.booked[1] {
		t.Errorf("it is %s, and two deliveries have booked %q", ended.Status, n.booked)
	}
}

func TestADeliveryWhoseRunARestoreCancelsIsHeld(t *testing.T) {
	t.Parallel()
	ctx, files := t.Context(), map[string]string{"workflows/order.yaml": fmt.Sprintf(hookFile, "") + bookStep}
	o := newOffice(t, files)
	// Outside a server, runs are stored and stay under way.
	first, err := app.Open(o.dir, app.WithTools("desk", o.tools()...))
	o.check(err)
	defer first.Close()
	intake, err := first.Intake(ctx)
	o.check(err)
	for _, id := range []string{"again", "discarded"} {
		d := records.NewDelivery(orderHook, id, time.Now())
		d.Content = fmt.Appendf(nil, `{"id":%q}`, id)
		_, _, err := intake.Take(ctx, d)
		o.check(err)
	}
	backup := filepath.Join(t.TempDir(), "backup")
	_, err = first.Backup(ctx, backup)
	o.check(err)

	n := newOffice(t, files).open()
	_, err = ops.Restore(ctx, n.Folder.Project(), backup, n.app.Records)
	n.check(err)
	n.check(n.ReportFailures(ctx, time.Now()))
	n.check(n.WatchTriggers(ctx, time.Now()))
	n.expectAlerts(records.DeliveriesHeld)
	held, err := n.Deliveries(ctx, records.DeliveryFilter{Workflow: "order", Troubled: true, Limit: 9})
	if err != nil || len(held) != 2 || held[0].Reason != deliveries.ReasonRestored {
		t.Fatalf("troubled: %+v, %v", held, err)
	}
	_, err = n.Intake.Discard(ctx, held[0].ID)
	n.check(err)
	_, err = n.Intake.Run(ctx, held[1].ID)
	n.check(err)
	if again := n.settled("order", 2)[0]; again.Status != werk.Waiting {
		t.Errorf("run again, it is %s and does not ask", again.Status)
	}
	n.check(n.WatchTriggers(ctx, time.Now()))
	n.expectAlerts()
	n.expectBooked()
}
