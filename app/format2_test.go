package app

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/records"
)

// TestFormat2 opens a project and its databases as the second version left them,
// reads each kind of thing back, and lets all that waits go on.
func TestFormat2(t *testing.T) {
	s := serveFormat2(t)
	s.readAccounts()
	s.readChats()
	s.readDecisions()
	s.readIndexes()
	s.readEvals()
	s.readTriggers()
	s.finishWaitingRuns()
	s.finishDeliveries()

	want := []string{
		"book R-17", "book R-18", "book in the fork", "book right",
		"remind 10", "remind 11", "remind 12", "remind 13", "remind 15", "remind 2", "remind 3", "remind 4",
		"remind 5", "remind 7", "remind 8", "remind 9", "remind 9007199254740993",
	}
	got := firstColumn(t, filepath.Join(s.dir, "data/billing.db"), `SELECT what FROM writes ORDER BY what`)
	if !slices.Equal(got, want) {
		t.Errorf("the writes are\n%q, want\n%q", got, want)
	}
}

// An empty table would let a migration of it go untried.
func TestFormat2HasARowInEveryTable(t *testing.T) {
	state := filepath.Join(copyFormat2(t), ".werk")
	rows := map[string]int{} // With SQLite, the knowledge tables are in both files, and used in one.
	for _, path := range []string{filepath.Join(state, "werk.db"), filepath.Join(state, "knowledge.db")} {
		const tables = `SELECT name FROM pragma_table_list WHERE name LIKE 'werk%' AND type <> 'shadow'`
		for _, table := range firstColumn(t, path, tables) {
			rows[table] += len(firstColumn(t, path, `SELECT 1 FROM `+table))
		}
	}
	onlyOnPostgres := []string{"werk_knowledge_uploads", "werk_knowledge2_copies"}
	for table, count := range rows {
		if count == 0 && !slices.Contains(onlyOnPostgres, table) {
			t.Errorf("%s is empty", table)
		}
	}
	if rows["werk_events"] == 0 || rows["werk_knowledge2_passages"] == 0 {
		t.Errorf("a database is missing: %v", rows)
	}
}

func (s *format2Site) readAccounts() {
	s.nobody.expect(200, "POST /session", jsonObject{"email": bobID, "password": format2Password})
	s.root.expect(200, "GET /users", nil).has(`"name":"Ada"`, `"accounting"`, `"id":"eve@example.com:2"`)
	s.ada.expect(200, "GET /memory", nil).has("Ada prefers short answers.")

	crm, err := s.app.Project().PersonalSystem("crm", werk.User{ID: adaID})
	s.check(err)
	account, err := crm.Account(s.Context(), adaID)
	s.check(err)
	credentials, err := crm.Login(adaID, account).Credentials(s.Context())
	if s.check(err); credentials.Username != "ada" || credentials.Password != format2Password {
		s.Errorf("Ada's account at the CRM is %+v", credentials)
	}
}

func (s *format2Site) readChats() {
	s.log("file").has("greeting.txt", "numbers.csv", "thirty days of leave", `"origin":"parent"`, "The first.")
	for _, e := range bodyOf[[]werk.Event](s.log("file")) {
		if e.Run == s.Runs["file"] && e.Start != nil {
			s.ada.expect(200, "GET /files/"+e.Start.Attachments[0].ID, nil).has("Grüße")
		}
	}
	large := s.event("large", werk.EventCallEnded)
	if large.Outcome.Rest == nil {
		s.Error("the large result is not stored beside its event")
	}
	s.ada.expect(200, fmt.Sprintf("GET /threads/%s/events/%d", large.Thread, large.Seq), nil).
		has(strings.Repeat("0", 34_000) + " the end")
	child := s.event("large", werk.EventRunEnded)
	end, err := werk.WholeEnd(s.Context(), s.Store, *child.End)
	if s.check(err); child.End.Rest == nil || !strings.Contains(string(end.Output), "0 the end") {
		s.Errorf("the child's large output is stored as %+v, and has %d bytes", child.End.Rest, len(end.Output))
	}
	s.ada.expect(200, "GET /runs/"+s.Runs["typed"], nil).has(`"output":{"total":12.50}`)
	s.ada.expect(200, "GET /runs/"+s.Runs["cancelled"], nil).has(`"status":"cancelled"`)
	s.ada.expect(200, "GET /runs", nil).has(`"origin":"mcp"`, `"origin":"schedule"`, `"origin":"webhook"`)
	s.log("stopped").has(`"stop":"interrupted"`, "This is the first")
	s.log("retry").has(`"retries":"run_`)

	for name, kinds := range map[string][]werk.EventType{
		"child":       {werk.EventFallback},
		"program":     {werk.EventForeseen},
		"edited":      {werk.EventPreviewed, werk.EventBranched},
		"fork":        {werk.EventForked, werk.EventWrittenElsewhere},
		"orphan":      {werk.EventRedacted},
		"restored":    {werk.EventRestored},
		"interrupted": {werk.EventInterrupted, werk.EventCharged},
	} {
		for _, kind := range kinds {
			s.event(name, kind)
		}
	}
	if summary := s.event("summary", werk.EventSummary); summary.Text != "The user has dictated the minutes." {
		s.Errorf("the summary is %q", summary.Text)
	}
	s.goOn("summary", "scribe", "That is all.").has("Noted.")

	// The agent was called clerk then. Its chats go on, and its once keys hold.
	s.goOn("orphan", "office", `call remind {"number":2}`).has("already carried out")
	s.goOn("found", "finder", `call count_fees {}`).has(`\"n\":20`)

	threads := len(bodyOf[[]werk.Thread](s.ada.expect(200, "GET /threads", nil)))
	message := jsonObject{"id": "m2", "role": "user", "content": "Hello again."}
	input := jsonObject{"threadId": "front-end", "runId": "r2", "messages": []any{message}}
	s.ada.expect(200, "POST /agui/scribe", input).has("Noted.")
	if len(bodyOf[[]werk.Thread](s.ada.expect(200, "GET /threads", nil))) != threads {
		s.Error("the front end's thread was not found again")
	}
}

func (s *format2Site) readDecisions() {
	s.ada.expect(200, "GET /requests?decided=true", nil).has("It is paid.", "The first.")
	s.bob.expect(200, "GET /requests?decided=true", nil).has(`{"entry":"wrong"}`, `{"entry":"right"}`)
	s.bob.expect(200, "GET /requests/"+s.run("mail").Pending[0].ID, nil).has("supplier@example.com", "mail.eml")
	if cost := s.run("edited").Usage.CostUSD; cost == 0 {
		s.Error("a run has lost its cost")
	}
}

func (s *format2Site) readIndexes() {
	s.ada.expect(200, "GET /threads?search=mueller", nil).has(s.run("edited").Thread).lacks(s.run("file").Thread)
	s.ada.expect(200, "GET /threads?search=greeting.txt", nil).has(s.run("file").Thread)
	s.ada.expect(200, "GET /knowledge/handbook/search?query=leave", nil).has("thirty days")
}

func (s *format2Site) readEvals() {
	job := bodyOf[[]evalJob](s.root.expect(200, "GET /evals/jobs", nil))[0]
	results := bodyOf[[]eval.Result](s.root.expect(200, "GET /evals/results", nil))
	if len(results) != 2 || job.Result != results[0].ID && job.Result != results[1].ID {
		s.Fatalf("want the result of %+v and one from the command line, got %d", job, len(results))
	}
	for _, head := range results {
		result := bodyOf[eval.Result](s.root.expect(200, "GET /evals/results/"+head.ID, nil))
		if len(result.Cases) != 2 || result.Failed != 1 {
			s.Errorf("a result is now:\n%s", &result)
		}
	}
	offer := bodyOf[[]records.Offer](s.root.expect(200, "GET /evals/offers", nil))[0]
	s.root.expect(200, "GET /evals/offers/"+offer.ID, nil).has("call book", "right")
}

func (s *format2Site) readTriggers() {
	s.root.expect(200, "GET /alerts", nil).has(string(records.RunFailed))
	s.root.expect(200, "GET /triggers/by_hook/webhook/deliveries", nil).
		has(`"state":"waiting"`, `"state":"held"`, s.Runs["webhook"], s.Runs["retry"])
	s.root.expect(200, "GET /triggers/timed/schedule/deliveries", nil).has(`"status":"completed"`)
	schedule, err := s.Schedule(s.Context(), "timed")
	if s.check(err); schedule.Since.IsZero() {
		s.Error("the schedule has lost its place")
	}
	cursor, err := s.Cursor(s.Context(), "by_mail", "office/INBOX")
	if s.check(err); cursor.Since.After(s.run("mail").Started) || cursor.Since.IsZero() {
		s.Errorf("the mailbox is read since %s", cursor.Since)
	}
}

func (s *format2Site) finishWaitingRuns() {
	for name, requests := range map[string]int{
		"program": 2, "workflow": 2, "fork": 1, "mail": 1, "webhook": 1, "restored": 1, "held": 1,
	} {
		s.approveAll(s.Runs[name], requests)
	}
	s.ada.expect(200, "GET /runs/"+s.Runs["program"], nil).has("all three")

	run := werk.Summary{Run: werk.Run{ID: s.Runs["connect"]}}
	s.bob.waitsFor(run, werk.KindConnect)
	s.bob.expect(200, "PUT /connections/tickets", jsonObject{"token": format2Secret})
	s.bob.finishes(run, "No open tickets.")
}

func (s *format2Site) finishDeliveries() {
	sender := &visitor{testSite: s.testSite, token: format2Secret}
	sender.expect(200, "POST /hooks/by_hook", `{"number":12}`) // It is known as a repeat.
	s.root.expect(204, "PATCH /triggers/by_hook/webhook", `{"paused":false}`)
	for _, d := range s.deliveries("by_hook/webhook") {
		switch d.State {
		case records.Held:
			s.root.expect(200, "POST /deliveries/"+d.ID+"/run", nil)
		case records.Waiting: // The server does this too, unless its clock is set before the delivery came.
			s.check(s.Intake.StartWaiting(s.Context(), d.Received))
		}
	}
	<-s.mailbox.Watched()
	s.deliver("R-18")

	var waiting []records.Delivery
	s.eventually("the held webhook, the paused one and the new mail ask", func() bool {
		waiting = slices.Concat(s.deliveries("by_hook/webhook"), s.deliveries("by_mail/mail"))
		waiting = slices.DeleteFunc(waiting, func(d records.Delivery) bool { return d.Status != werk.Waiting })
		return len(waiting) == 3
	})
	for _, d := range waiting {
		s.approveAll(d.Run, 1)
	}
	s.root.expect(200, "GET /triggers/by_mail/mail/deliveries", nil).lacks(`"state":"held"`)
}
