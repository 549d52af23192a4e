package background_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/journal"
)

func hookNode(t *testing.T, settings, steps string) *node {
	t.Parallel()
	return newOffice(t, map[string]string{"workflows/order.yaml": fmt.Sprintf(hookFile, settings) + steps}).open()
}

func TestPastItsRunsAnHourATriggerWaitsAndDropsNothing(t *testing.T) {
	if untilNextHour := time.Until(time.Now().Truncate(time.Hour).Add(time.Hour)); untilNextHour < 20*time.Second {
		time.Sleep(untilNextHour)
	}
	n := hookNode(t, ", runs_per_hour: 2", bookStep)
	nodes := []*node{n, n.open()}
	for i := range 5 {
		nodes[i%2].hook(fmt.Sprint(i))
	}
	n.check(n.Intake.StartWaiting(t.Context(), time.Now()))
	n.settled("order", 5)
	n.expectBooked("0", "1")
	n.check(n.WatchTriggers(t.Context(), time.Now()))
	n.expectAlerts(records.RunsCapped)

	n.check(n.Intake.StartWaiting(t.Context(), time.Now().Add(time.Hour)))
	n.settled("order", 5)
	n.expectBooked("0", "1", "2", "3")
	n.check(n.Intake.StartWaiting(t.Context(), time.Now().Add(2*time.Hour)))
	n.settled("order", 5)
	n.expectBooked("0", "1", "2", "3", "4")
	n.check(n.WatchTriggers(t.Context(), time.Now()))
	n.expectAlerts()
}

func TestPastItsDefaultCostATriggerWaitsForTheNextDay(t *testing.T) {
	n := hookNode(t, "", bookStep)
	spent := werk.Spend{Day: time.Now().Format(time.DateOnly), Agent: "workflow:order", Usage: werk.Usage{CostUSD: 20}}
	n.check(n.Store.AddSpend(t.Context(), spent))
	if d := n.hook("after an eval"); d.State != records.Started {
		t.Errorf("what an eval has spent leaves it %s", d.State)
	}
	n.check(n.Store.Exec(t.Context(), `UPDATE werk_spend SET slot = 1000 WHERE slot < 0`)) // as if runs had spent it
	if d := n.hook("a"); d.State != records.Waiting {
		t.Errorf("it is %s", d.State)
	}
	n.check(n.WatchTriggers(t.Context(), time.Now()))
	n.expectAlerts(records.CostCapped)
	n.check(n.Intake.StartWaiting(t.Context(), time.Now().AddDate(0, 0, 1)))
	n.settled("order", 2)
	n.expectBooked("after an eval", "a")
}

func TestAWriteThatALoopWentOnWithoutIsReported(t *testing.T) {
	n := hookNode(t, "", `steps:
  - {id: read, for_each: [1], tool: desk.check}
  - {id: each, for_each: [1, 2], tool: desk.book, input: {what: "{{ item == 2 && input.id == 'b' ? dyn([]) : input.id }}"}}`)
	n.broken.Store(true)
	n.hook("a")
	incomplete := n.hook("b")
	n.settled("order", 2)
	n.expectBooked("a", "a", "b")
	n.check(n.ReportFailures(t.Context(), time.Now()))
	alert := n.expectAlerts(records.WriteMissed)[0]
	if alert.Run != incomplete.Run || !strings.HasPrefix(alert.Cause, "Step each.1: ") {
		t.Errorf("the alert is %+v", alert)
	}
	if alert.Reason == nil || alert.Reason.Params["cause"] != "invalid_arguments" {
		t.Errorf("its reason is %v", alert.Reason)
	}
}

func TestAStartThatACrashCutShortGivesOneRun(t *testing.T) {
	n := hookNode(t, "", bookStep)
	first := n.hook("a")
	n.settled("order", 1)
	// This is the row as a node leaves it that dies right after it has stored the run.
	_, err := n.Store.DB().Exec(`UPDATE werk_deliveries SET state = 'starting', run = '', owner = 'operator', content = ?`,
		[]byte(`{"id":"a"}`))
	n.check(err)
	n.write("workflows/order.yaml", fmt.Sprintf(hookFile, ", as: another")+bookStep)
	n.check(n.Folder.Reload())
	n.check(n.Intake.StartWaiting(t.Context(), time.Now().Add(time.Minute)))
	if again := n.settled("order", 1)[0]; again.Run != first.Run {
		t.Errorf("the run is %s, and was %s", again.Run, first.Run)
	}
	n.expectBooked("a")
}

func TestAFailedRunIsReportedAndRunsAgainWithoutItsWrites(t *testing.T) {
	n := hookNode(t, "", `steps:
  - {id: a, tool: desk.book, input: {what: '{{ input.id }}'}}
  - {id: b, tool: desk.check}
  - {id: c, tool: desk.book, input: {what: '{{ steps.a }}'}}`)
	n.broken.Store(true)
	d := n.hook("a")
	for _, stillBroken := range []bool{true, false} {
		failed := n.settled("order", 1)[0]
		n.check(n.ReportFailures(t.Context(), time.Now()))
		alert := n.expectAlerts(records.RunFailed)[0]
		if alert.Run != failed.Run || !strings.Contains(alert.Cause, "the ledger is closed") {
			t.Errorf("the alert is %+v", alert)
		}
		n.broken.Store(stillBroken)
		_, err := n.Intake.Run(t.Context(), d.ID)
		n.check(err)
	}
	n.settled("order", 1)
	n.expectBooked("a", "booked a")
	n.check(n.ReportFailures(t.Context(), time.Now()))
	n.expectAlerts()
	if _, err := n.Intake.Run(t.Context(), d.ID); !errors.Is(err, werk.ErrInvalid) {
		t.Errorf("running a completed delivery gives %v", err)
	}
}

func TestErasingLeavesNoContentAndStillKnowsARepeat(t *testing.T) {
	n := hookNode(t, "", "input_schema: {type: object, properties: {id: {maxLength: 12}}}\nsteps: [{id: a, tool: desk.check}]")
	n.broken.Store(true)
	n.hook("confidential")
	n.hook("confidential and too long")
	n.settled("order", 2)
	n.check(n.ReportFailures(t.Context(), time.Now()))
	n.expectAlerts(records.DeliveryRefused, records.RunFailed)
	_, err := n.Purge(t.Context(), journal.PurgeFilter{IdleSince: time.Now().Add(time.Second)}, project.Operator)
	n.check(err)
	n.expectAlerts()
	n.hook("confidential")
	for _, d := range n.settled("order", 2) {
		whole, err := n.Delivery(t.Context(), d.ID)
		if err != nil || d.CanRun || d.Status != "" || d.Title+d.Cause+string(whole.Content) != "" {
			t.Errorf("%+v, %v", whole, err)
		}
	}
}

func TestAForgottenApprovalAndTheTimesThatItCostsAreReported(t *testing.T) {
	t.Parallel()
	n := newOffice(t, map[string]string{
		"workflows/round.yaml": "schedule: {cron: '0 * * * *', as: bot@example.com}\nsteps: [{id: a, tool: desk.pay}]",
	}).open()
	_, err := n.Accounts.Create(t.Context(), accounts.Account{Email: "bot@example.com"}, "")
	n.check(err)
	for hours := range 4 {
		n.check(n.FireSchedules(t.Context(), time.Now().Add(time.Duration(hours)*time.Hour)))
	}
	waiting := n.settled("round", 3)[0]
	n.check(n.WatchRuns(t.Context(), time.Now()))
	if skipped := n.expectAlerts(records.TimeSkipped)[0]; skipped.Run != waiting.Run {
		t.Errorf("the alert is %+v", skipped)
	}
	n.check(n.WatchRuns(t.Context(), time.Now().Add(5*time.Hour)))
	n.expectAlerts(records.TimeSkipped, records.RequestUnread)

	_, err = n.Accounts.Update(t.Context(), "bot@example.com", func(a *accounts.Account) { a.Disabled = true })
	n.check(err)
	n.check(n.WatchRuns(t.Context(), time.Now()))
	n.expectAlerts(records.TimeSkipped, records.NobodyDecides)
	if n.FireSchedules(t.Context(), time.Now()) == nil {
		t.Error("the schedule runs for a disabled account")
	}
	n.check(n.WatchTriggers(t.Context(), time.Now().Add(time.Minute)))
	n.expectAlerts(records.TimeSkipped, records.NobodyDecides, records.TriggerFailing)
}

func TestAScheduleReportsFailuresAndMissedTimesButNoPause(t *testing.T) {
	t.Parallel()
	n := newOffice(t, map[string]string{
		"workflows/round.yaml": "schedule: {cron: '0 * * * *'}\nsteps: [{id: a, tool: desk.check}]",
	}).open()
	fire := func(hours time.Duration) { n.check(n.FireSchedules(t.Context(), time.Now().Add(hours*time.Hour))) }
	id := records.TriggerID{Workflow: "round", Origin: werk.FromSchedule}
	n.broken.Store(true)
	fire(0)
	n.check(n.Pause(t.Context(), id, true))
	fire(3)
	n.check(n.Pause(t.Context(), id, false))
	fire(3)
	n.settled("round", 0)
	fire(9) // after an outage
	n.settled("round", 1)
	n.check(n.ReportFailures(t.Context(), time.Now()))
	n.expectAlerts(records.TimeSkipped, records.RunFailed)
}

func TestAlertsGoOutOnceInTheFormThatAChatRoomTakes(t *testing.T) {
	t.Parallel()
	for format, want := range map[string][2]string{
		"":      {"alerts.0.url", "https://werk.example.com/triggers"},
		"slack": {"blocks.1.text.text", "order could not take a delivery\nTechnical detail: &lt;!channel&gt; [pay](here)"},
		"teams": {"attachments.0.content.body.1.inlines.0.text", "order could not take a delivery\nTechnical detail: <!channel> [pay](here) "},
	} {
		bodies, status := make(chan string, 10), http.StatusBadGateway
		room := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.WriteHeader(status)
			bodies <- string(body)
		}))
		defer room.Close()
		n := newOffice(t, map[string]string{"werk.yaml": "alerts:\n  webhook: " + room.URL + "\n  format: " + format}).open()
		sendAfterAPause := func() error {
			_, err := n.Store.DB().Exec(`DELETE FROM werk_claims`)
			return errors.Join(err, n.SendAlerts(t.Context(), time.Now()))
		}
		n.check(n.Raise(t.Context(), records.NewAlert(records.DeliveryRefused, "order", "", "<!channel> [pay](here)\nIBAN")))
		if sendAfterAPause() == nil {
			t.Error("a refusal counts as sent")
		}
		n.expectAlerts(records.DeliveryRefused, records.AlertsUnsent)
		<-bodies
		status = http.StatusAccepted
		n.check(errors.Join(n.SendAlerts(t.Context(), time.Now()), sendAfterAPause(), sendAfterAPause()))
		n.expectAlerts(records.DeliveryRefused)
		body := <-bodies
		if len(bodies) > 0 || gjson.Get(body, want[0]).Str != want[1] || strings.Contains(body, "IBAN") {
			t.Errorf("%s: %s, and %d more", format, body, len(bodies))
		}
	}
}

func TestASentAlertIsInTheProjectsLanguageAndNotWrittenForAModel(t *testing.T) {
	t.Parallel()
	const begins = "Ein Lauf von order ist fehlgeschlagen\nDer Schritt „a“ ist nicht gelungen.\n"
	for step, want := range map[string]string{
		"{id: a, tool: desk.book, input: {what: '{{ dyn([]) }}'}}": begins + "Seine Angaben waren ungültig.\nhttps:",
		"{id: a, workflow: inner}":                                 begins + "Seine Angaben waren ungültig.\nhttps:",
		"{id: a, tool: desk.check}":                                begins + "Die technische Ursache steht in werk.\nhttps:",
	} {
		bodies := make(chan string, 1)
		room := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			bodies <- string(body)
		}))
		defer room.Close()
		n := newOffice(t, map[string]string{
			"werk.yaml":            "locale: de\nalerts: {webhook: " + room.URL + "}",
			"workflows/order.yaml": fmt.Sprintf(hookFile, "") + "steps: [" + step + "]",
			"workflows/inner.yaml": "steps: [{id: b, tool: desk.book, input: {what: '{{ dyn([]) }}'}}]",
		}).open()
		n.broken.Store(true)
		n.hook("a")
		n.settled("order", 1)
		n.check(errors.Join(n.ReportFailures(t.Context(), time.Now()), n.SendAlerts(t.Context(), time.Now())))
		n.expectAlerts(records.RunFailed)
		if text := gjson.Get(<-bodies, "text").Str; !strings.Contains(text, want) {
			t.Errorf("%s gives %q", step, text)
		}
	}
}

func TestWatchingAndRestoringWorkOnPostgreSQL(t *testing.T) {
	t.Parallel()
	o := newOffice(t, map[string]string{
		"workflows/order.yaml": fmt.Sprintf(hookFile, "") + "steps: [{id: a, tool: desk.check}, {id: b, tool: desk.pay}]",
	})
	o.database = testenv.Postgres(t)
	n, ctx := o.open(), t.Context()
	id := records.TriggerID{Workflow: "order", Origin: werk.FromWebhook}
	n.broken.Store(true)
	failed := n.hook("a")
	n.settled("order", 1)
	n.check(n.ReportFailures(ctx, time.Now()))
	n.check(n.MarkSent(ctx, records.ByMail, n.expectAlerts(records.RunFailed)))
	n.broken.Store(false)
	_, err := n.Intake.Run(ctx, failed.ID)
	n.check(errors.Join(err, n.Pause(ctx, id, true)))
	newest := n.hook("b")
	n.settled("order", 2)
	later := time.Now().Add(5 * time.Hour)
	n.check(errors.Join(n.HoldTriggers(ctx), n.WatchTriggers(ctx, later), n.WatchRuns(ctx, later), n.EraseOld(ctx, later)))
	n.expectAlerts(records.DeliveriesHeld, records.RequestUnread)
	unsent, unsentErr := n.UnsentAlerts(ctx, records.ByWebhook, 10)
	older, err := n.Deliveries(ctx, records.DeliveryFilter{Workflow: "order", Troubled: true, Before: newest.ID, Limit: 9})
	n.check(errors.Join(err, unsentErr, n.DismissUpTo(ctx, time.Now())))
	n.expectAlerts()
	if len(unsent) != 2 || len(older) != 0 {
		t.Errorf("unsent: %v; older and troubled: %v", unsent, older)
	}
}
