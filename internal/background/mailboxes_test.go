package background_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/deliveries"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/records"
)

func mailOffice(t *testing.T, settings string) *office {
	t.Parallel()
	return newOffice(t, map[string]string{"workflows/intake.yaml": fmt.Sprintf(mailFile, settings)})
}

func TestEachNewMailStartsOneRunAmongSeveralNodes(t *testing.T) {
	o := mailOffice(t, "")
	o.mail.DeliverAt("INBOX", letter("old"), time.Now().Add(-time.Hour))
	n := o.open()
	n.serve()
	o.open().serve()
	var want []string
	for i := range 20 {
		want = append(want, fmt.Sprint("m", i))
		o.deliver(want[i])
		o.deliver(want[i], "Received: by another relay")
		if i == 10 {
			o.mail.DropConnections()
		}
	}
	o.deliver("last", "Message-ID: <m1@supplier.example>") // a sender that uses an ID twice
	first := n.settled("intake", 21)[0]
	o.expectBooked(append(want, "last")...)
	run, err := n.Runner.Summary(t.Context(), first.Run)
	o.check(err)
	if run.Origin != werk.FromMail || run.Message != "ada@supplier.example: m0" {
		t.Errorf("the first run is %+v", run.Run)
	}
}

func TestTwoNodesThatBothReadAMailboxStartEachMailOnce(t *testing.T) {
	o := mailOffice(t, "")
	n := o.open()
	n.serve()
	for range 2 { // as nodes do that wake from a freeze, and still think that the mailbox is theirs
		o.open().readWithoutLease()
	}
	var want []string
	for i := range 30 {
		want = append(want, fmt.Sprint("m", i))
		o.deliver(want[i])
	}
	n.settled("intake", 30)
	o.expectBooked(want...)
}

func TestTheCursorDoesNotPassAMailThatWasNotStored(t *testing.T) {
	o := mailOffice(t, "")
	n := o.open()
	n.serve()
	_, err := n.Store.DB().Exec(`CREATE TRIGGER full BEFORE INSERT ON werk_deliveries
		WHEN CAST(new.title AS TEXT) LIKE '%second' BEGIN SELECT raise(ABORT, 'the disk is full'); END`)
	o.check(err)
	for _, subject := range []string{"first", "second", "third"} {
		o.deliver(subject)
	}
	o.eventually("the trigger fails", func() bool { return strings.Contains(n.statuses()[0].Cause, "disk is full") })
	n.settled("intake", 1)
	_, err = n.Store.DB().Exec(`DROP TRIGGER full`)
	o.check(err)
	n.settled("intake", 3)
	o.expectBooked("first", "second", "third")
}

func TestARenumberedMailboxLosesAndRepeatsNothing(t *testing.T) {
	o := mailOffice(t, "")
	o.mail.DeliverAt("INBOX", letter("old"), time.Now().Add(-time.Hour))
	o.mail.DeliverAt("INBOX", letter("redated", "Date: Mon, 1 Jan 2024 08:00:00 +0000"), time.Now().Add(time.Hour))
	n := o.open()
	stop := n.serve()
	o.deliver("read")
	n.settled("intake", 1)
	stop()
	o.mail.DeliverAt("INBOX", letter("unread"), time.Now().Add(time.Second))
	o.mail.Renumber("INBOX")
	n.serve()
	if held := n.settled("intake", 3)[1]; held.State != records.Held || held.Reason != deliveries.ReasonOld {
		t.Errorf("a mail that may be older than the trigger is %+v", held)
	}
	o.expectBooked("read", "unread")
}

func TestAListenerDoesNotOutliveAnEdit(t *testing.T) {
	o := mailOffice(t, "")
	o.mail.Deliver("Bills", letter("old"))
	n := o.open()
	n.serve()
	o.write("workflows/intake.yaml", fmt.Sprintf(mailFile, ", folder: Bills"))
	o.check(n.Folder.Reload())
	o.deliver("elsewhere")
	o.eventually("the other folder is served", func() bool {
		cursor, err := n.Cursor(t.Context(), "intake", "office/Bills")
		return err == nil && !cursor.Since.IsZero()
	})
	o.mail.Deliver("Bills", letter("bill"))
	n.settled("intake", 1)
	o.expectBooked("bill")

	o.write("workflows/intake.yaml", "steps: [{id: a, tool: desk.check}]")
	o.eventually("the mailbox is given up", func() bool {
		_, err := n.Store.Claimed(t.Context(), "mailbox:intake")
		return errors.Is(err, werk.ErrNotFound) && len(n.statuses()) == 0
	})
}

func TestADeadMailboxNeverShowsAsActive(t *testing.T) {
	o := mailOffice(t, "")
	n := o.open()
	if state := n.statuses()[0].State; state != deliveries.Unserved {
		t.Errorf("with no server it is %s", state)
	}
	stop := n.serve()
	o.write("integrations/post.yaml", "type: imap\nurl: "+strings.Replace(o.mail.URL, "mailbox-password", "expired-0000", 1))
	o.eventually("it fails", func() bool { return n.statuses()[0].State == deliveries.Failing })
	stop()
	o.check(n.WatchTriggers(t.Context(), time.Now().Add(time.Minute)))
	if cause := n.expectAlerts(records.TriggerFailing)[0].Cause; cause == "" || strings.Contains(cause, "expired-0000") {
		t.Errorf("the cause is %q", cause)
	}

	o.deliver("meanwhile")
	o.write("integrations/post.yaml", "type: imap\nurl: "+o.mail.URL)
	stop = n.serve()
	o.eventually("it works", func() bool { return n.statuses()[0].State == deliveries.Active })
	n.settled("intake", 1)
	stop()
	o.check(n.WatchTriggers(t.Context(), time.Now()))
	n.expectAlerts()
	o.check(n.WatchTriggers(t.Context(), time.Now().Add(time.Hour))) // its listener has gone silent
	n.expectAlerts(records.TriggerFailing)
}

func TestOnlyVerifiedMailOfAListedSenderStartsARun(t *testing.T) {
	o := mailOffice(t, ", senders: ['*@supplier.example']")
	n := o.open()
	n.serve()
	const passes = "Authentication-Results: mx.example.com; dmarc=pass header.from=supplier.example"
	o.deliver("forged-from")
	o.deliver("forged-result", "Authentication-Results: mx.example.com; dmarc=fail header.from=supplier.example", passes)
	o.deliver("lookalike", strings.Replace(passes, "=supplier", "=notsupplier", 1), "From: ada@notsupplier.example")
	o.deliver("named", passes, `From: "ada@supplier.example" <eve@elsewhere.example>`)
	o.deliver("away", passes, "Auto-Submitted: auto-replied")
	o.deliver("copied")
	o.deliver("copied", passes)
	o.deliver("real", passes)
	var reasons []string
	for _, d := range n.settled("intake", 7) {
		reasons = append(reasons, d.Reason)
	}
	if got := strings.Join(reasons, ","); got != "unverified,unverified,unlisted,unlisted,auto_reply,," {
		t.Errorf("the reasons are %s", got)
	}
	o.expectBooked("copied", "real")
	n.expectAlerts(records.UnverifiedSender, records.UnverifiedSender)
}

func TestAfterARestoreNothingRunsAgainByItself(t *testing.T) {
	o := mailOffice(t, "")
	o.write("workflows/order.yaml", fmt.Sprintf(hookFile, "")+bookStep)
	n := o.open()
	stop := n.serve()
	o.deliver("before")
	n.settled("intake", 1)
	hook := records.TriggerID{Workflow: "order", Origin: werk.FromWebhook}
	o.check(n.Pause(t.Context(), hook, true))
	n.hook("waiting")
	backup := filepath.Join(t.TempDir(), "backup")
	_, err := n.app.Backup(t.Context(), backup)
	o.check(err)
	o.check(n.Pause(t.Context(), hook, false))
	o.deliver("since")
	n.settled("intake", 2)
	stop()

	o.dir = t.TempDir()
	o.write("integrations/post.yaml", "type: imap\nurl: "+o.mail.URL)
	o.write("workflows/intake.yaml", fmt.Sprintf(mailFile, ""))
	o.write("workflows/order.yaml", fmt.Sprintf(hookFile, "")+bookStep)
	o.booked, n = nil, o.open()
	_, err = ops.Restore(t.Context(), n.Folder.Project(), backup, n.app.Records)
	o.check(err)
	o.check(n.Pause(t.Context(), hook, false))
	n.serve()
	held := n.settled("intake", 2)[1]
	o.eventually("the mailbox has caught up", func() bool {
		cursor, err := n.Cursor(t.Context(), "intake", "office/INBOX")
		return err == nil && !cursor.Restored
	})
	o.deliver("after")
	n.settled("intake", 3)
	if repeated := n.hook("waiting"); held.State != records.Held || repeated.State != records.Held {
		t.Errorf("the mail is %s and the webhook %s", held.State, repeated.State)
	}
	started, err := n.Intake.Run(t.Context(), held.ID)
	o.check(err)
	run, err := n.Runner.Resume(t.Context(), started.Run)
	if err != nil || len(run.Pending) != 1 || run.Pending[0].Reason.Code != "restored" {
		t.Errorf("run by hand, it does not ask before its write: %+v, %v", run, err)
	}
	o.expectBooked("after")
}
