package app

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/server"
	"github.com/werk/werk/internal/testenv"
)

func TestOneAsksAndAnotherApprovesAcrossARestart(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { askAndApprove(t, newTestSite(t, nil)) })
	t.Run("postgres", func(t *testing.T) { askAndApprove(t, newTestSite(t, nil, WithDatabase(testenv.Postgres(t)))) })
}

func askAndApprove(t *testing.T, s *testSite) {
	const input = `{"n":9007199254740993}`
	run := s.ada.ask("call pay "+input, werk.Waiting)
	request := "/requests/" + run.Pending[0].ID
	s.restart()

	s.ada.expect(200, "GET /requests?thread="+run.Thread, nil).has(`"can_decide":false`, "only the pool accounting")
	s.ada.expect(403, "POST "+request+"/decision", `{"decision":"approve"}`)
	s.ada.expect(403, "POST "+request+"/preview", `{"input":{}}`)
	s.root.expect(404, "POST "+request+"/decision", `{"decision":"approve"}`)
	s.ada.expect(200, "GET /threads", nil).has(`"status":"waiting"`)
	s.bob.expect(200, "GET /requests", nil).has(`"can_decide":true`, input)
	s.bob.expect(200, "GET "+request, nil).has(`"input_schema":{"type":"object"`)
	s.bob.expect(404, "GET /threads/"+run.Thread+"/log", nil)
	s.bob.expect(200, "POST "+request+"/decision", jsonObject{"decision": "approve", "digest": run.Pending[0].Digest})
	s.bob.expect(409, "POST "+request+"/decision", `{"decision":"deny"}`).has(`"code":"decided"`)

	if s.ada.await(run, werk.Completed); s.written() != input {
		t.Errorf("written: %s", s.written())
	}
	s.ada.expect(200, "GET /threads/"+run.Thread+"/log", nil).has(input, `"by":{"id":"bob@example.com"`)
	s.bob.expect(200, "GET /requests", nil).has("[]")
	s.root.expect(200, "GET /export?format=jsonl", nil).has(input)
	s.root.expect(204, "DELETE /users/"+adaID+"?purge=true", nil)
	s.root.expect(200, "GET /runs", nil).lacks(run.ID)
}

func TestPoolMemberCannotApproveTheirOwnRequest(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run := s.bob.ask("call pay {}", werk.Waiting)
	s.bob.expect(403, "POST /requests/"+run.Pending[0].ID+"/decision", `{"decision":"approve"}`).has("someone else")

	token, err := s.Accounts.Issue(t.Context(), accounts.Token, accounts.Operator, "")
	s.check(err)
	operator := &visitor{testSite: s, token: token.Secret}
	operator.expect(200, "GET /requests", nil).has(run.Pending[0].ID)
	operator.expect(200, "POST /requests/"+run.Pending[0].ID+"/decision", `{"decision":"deny","text":"not today"}`)
	if done := s.bob.await(run, werk.Completed); !strings.Contains(done.Text, "not today") || s.written() != "" {
		t.Errorf("answer %q, written %q", done.Text, s.written())
	}
}

func TestEditedApprovalRunsWhatWasPreviewed(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run := s.ada.ask(`call send {"to":"meyer"}`, werk.Waiting)
	request := "POST /requests/" + run.Pending[0].ID
	const edit = `{"to":"maier","n":9007199254740993}`
	s.ada.expect(422, request+"/preview", `{"input":{"to":5}}`).has("to")
	shown := bodyOf[werk.Request](s.ada.expect(200, request+"/preview", `{"input":`+edit+`}`))
	s.ada.expect(422, request+"/decision", `{"decision":"approve","input":`+edit+`,"digest":"`+run.Pending[0].Digest+`"}`)
	s.ada.expect(200, request+"/decision", `{"decision":"approve","input":`+edit+`,"digest":"`+shown.Digest+`"}`)
	if s.ada.await(run, werk.Completed); s.written() != edit || shown.Action.Body != edit {
		t.Errorf("shown %s, written %s", shown.Action.Body, s.written())
	}
	s.ada.expect(409, request+"/preview", `{"input":{}}`)
}

func TestBatchDecidesEachRequestOnItsOwn(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run := s.ada.ask("call pay {\"n\":1}\ncall pay {\"n\":2}\ncall pay {\"n\":3}", werk.Waiting)
	private := s.ada.ask("call send {}", werk.Waiting)
	page := bodyOf[[]werk.Request](s.bob.expect(200, "GET /requests?limit=2", nil))
	page = append(page, bodyOf[[]werk.Request](s.bob.expect(200, "GET /requests?after="+page[1].ID, nil))...)
	decide := func(id, verdict string) jsonObject { return jsonObject{"request": id, "decision": verdict} }
	reply := s.bob.expect(200, "POST /decisions", jsonObject{"decisions": []jsonObject{
		decide(page[0].ID, "approve"), decide(private.Pending[0].ID, "approve"), decide(page[1].ID, "deny"), decide(page[1].ID, "approve"), decide(page[2].ID, "approve"),
	}})
	if got := fmt.Sprint(bodyOf[[]struct{ Status int }](reply)); got != "[{200} {404} {200} {409} {200}]" {
		t.Errorf("statuses %s", got)
	}
	if s.ada.await(run, werk.Completed); s.written() != `{"n":1} {"n":3}` {
		t.Errorf("written: %s", s.written())
	}
}

func TestRacingDecisionsRunTheWriteOnce(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run := s.ada.ask("call send {}", werk.Waiting)
	statuses := make([]int, 8)
	var racers sync.WaitGroup
	for i := range statuses {
		racers.Go(func() {
			response := s.ada.open("POST /requests/"+run.Pending[0].ID+"/decision", `{"decision":"approve"}`)
			response.Body.Close()
			statuses[i] = response.StatusCode
		})
	}
	racers.Wait()
	s.ada.await(run, werk.Completed)
	if slices.Sort(statuses); statuses[0] != 200 || statuses[1] != 409 || statuses[7] != 409 || s.written() != "{}" {
		t.Errorf("statuses %v, written %s", statuses, s.written())
	}
}

func TestThreadTakesOneRunAtATime(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	message := jsonObject{"agent": "desk", "message": "call send {}"}
	first := bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", message, "Idempotency-Key", "k"))
	s.ada.expect(201, "POST /runs", message, "Idempotency-Key", "k").has(first.ID)
	s.bob.expect(201, "POST /runs", message, "Idempotency-Key", "k").lacks(first.ID)
	s.ada.await(first, werk.Waiting)

	next := jsonObject{"agent": "desk", "message": "Größere Sorgen", "thread": first.Thread}
	s.ada.expect(409, "POST /runs", next).has(`"code":"busy"`)
	next["interrupt"] = true
	s.ada.await(bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", next)), werk.Completed)
	s.ada.await(first, werk.Cancelled)
	s.ada.expect(200, "GET /threads?search=GRÖßERE", nil).has(first.Thread)
	s.ada.expect(200, "GET /threads?search=kleinere", nil).lacks(first.Thread)

	dry := bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", jsonObject{"agent": "desk", "message": "call send {}", "dry_run": true}))
	if s.ada.await(dry, werk.Completed); s.written() != "" {
		t.Errorf("written: %s", s.written())
	}
}

func TestFullQueueRefusesOnlyWhoFilledIt(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {max_runs: 1, max_queued: 1}\n"})
	s.ada.begin("hold")
	<-s.model.held
	queued := s.ada.begin("Hello")
	if s.ada.expect(429, "POST /runs", jsonObject{"agent": "desk", "message": "More"}).has("rate_limited").Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	other := s.bob.begin("Hello")
	s.model.release <- struct{}{}
	s.ada.await(queued, werk.Completed)
	s.bob.await(other, werk.Completed)
}

func storedOf(events []werk.Event) []werk.Event {
	return slices.DeleteFunc(events, func(e werk.Event) bool { return e.Seq == 0 })
}

func TestStreamDroppedAfterEveryEventEqualsAnUnbrokenOne(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run := s.ada.begin("call look {}\ncall send {}")
	unbroken := s.ada.follow(run.Thread, "")
	defer unbroken.body.Close()
	var pieced []werk.Event
	for lastID := ""; len(pieced) == 0 || pieced[len(pieced)-1].Type != werk.EventRunEnded; {
		f := s.ada.follow(run.Thread, lastID)
		event := f.next()
		for event.Seq == 0 && event.Type != "" {
			event = f.next()
		}
		f.body.Close()
		if pieced, lastID = append(pieced, event), f.lastID; lastID != strconv.Itoa(len(pieced)) {
			t.Fatalf("event %d has the ID %q", len(pieced), lastID)
		}
		if event.Request != nil {
			s.ada.expect(200, "POST /requests/"+event.Request.ID+"/decision", `{"decision":"approve"}`)
		}
	}
	stored := bodyOf[[]werk.Event](s.ada.expect(200, "GET /threads/"+run.Thread+"/log", nil))
	if whole := storedOf(unbroken.until(werk.EventRunEnded)); !reflect.DeepEqual(pieced, whole) || !reflect.DeepEqual(pieced, stored) {
		t.Errorf("pieced together:\n%v\nunbroken:\n%v\nstored:\n%v", pieced, whole, stored)
	}
}

func deltasOf(events []werk.Event) (text string) {
	for _, event := range events {
		if event.Type == werk.EventDelta {
			text += event.Text
		}
	}
	return text
}

func TestReloadInMidAnswerRejoinsTheRun(t *testing.T) {
	t.Parallel()
	for _, restart := range []bool{false, true} {
		s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {drain: 0s}\n"})
		run := s.ada.begin("hold")
		<-s.model.held
		first := s.ada.follow(run.Thread, "")
		first.until(werk.EventDelta)
		if restart {
			if s.restart(); first.next().Type != "" {
				t.Error("the stream outlived its server")
			}
			<-s.model.held
		}
		first.body.Close()

		again := s.ada.follow(run.Thread, first.lastID)
		events := again.until(werk.EventDelta)
		s.model.release <- struct{}{}
		events = append(events, again.until(werk.EventRunEnded)...)
		again.body.Close()
		if want := "First half, second half."; events[0].Type != "ready" || deltasOf(events) != want || events[len(events)-1].Text != want {
			t.Errorf("restart %v: %+v", restart, events)
		}
	}
}

func TestClosedTabLeavesTheRunAloneAndStopEndsIt(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run := s.ada.begin("hold")
	<-s.model.held
	s.ada.follow(run.Thread, "").body.Close()
	s.ada.expect(200, "GET /runs/"+run.ID, nil).has(`"status":"running"`)
	if len(s.model.aborted) > 0 {
		t.Fatal("closing the stream stopped the model")
	}
	s.ada.expect(200, "POST /runs/"+run.ID+"/cancel", nil).has(`"status":"cancelled"`)
	<-s.model.aborted
}

func TestClientThatNeverReadsHoldsUpNoRun(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run := s.ada.ask("Hello", werk.Completed)
	defer s.ada.follow(run.Thread, "").body.Close()
	// More than the sockets' buffers hold.
	s.model.Respond = func(context.Context, *werk.Prompt) (werk.Reply, error) {
		return werk.Reply{Stop: werk.StopEnd, Blocks: []werk.Block{{Type: werk.BlockText, Text: strings.Repeat("x", 3<<20)}}}, nil
	}
	run = bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", jsonObject{"agent": "desk", "message": "More", "thread": run.Thread}))
	s.ada.await(run, werk.Completed)
}

func TestShutdownLetsARunningAnswerFinish(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {drain: 5m}\n"})
	run := s.ada.begin("hold")
	<-s.model.held
	f := s.ada.follow(run.Thread, "")
	defer f.body.Close()
	stopped := make(chan error)
	go func() { stopped <- s.stop() }()
	s.eventually("the server drains", func() bool {
		response := s.nobody.open("GET "+s.url+"/healthz", nil)
		return response.Body.Close() == nil && response.StatusCode != 200
	})
	s.nobody.expect(503, "GET "+s.url+"/healthz", nil)
	s.model.release <- struct{}{}
	s.check(<-stopped)
	s.ada.await(run, werk.Completed)
	f.until(werk.EventRunEnded)
}

func TestFilesAreServedInert(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	for _, c := range []struct{ name, content, mediaType, disposition string }{
		{"page.png", "<html><script>alert(1)</script>", "application/octet-stream", "attachment; filename=page.png"},
		{"chart.svg", `<svg xmlns="http://www.w3.org/2000/svg"/>`, "application/octet-stream", "attachment; filename=chart.svg"},
		{`C:\Scans\Prüfung.pdf`, "%PDF-1.7", "application/pdf", "inline; filename*=utf-8''Pr%C3%BCfung.pdf"},
		{"dot.gif", "GIF89a", "image/gif", "inline; filename=dot.gif"},
		{"empty.txt", "", "application/octet-stream", "attachment; filename=empty.txt"},
	} {
		file := bodyOf[werk.File](s.ada.expect(201, "POST /uploads", apitest.File(c.name, c.content)))
		got := s.ada.expect(200, "GET /files/"+file.ID, nil)
		if got.text != c.content || got.Header.Get("Content-Type") != c.mediaType || got.Header.Get("Content-Disposition") != c.disposition {
			t.Errorf("%s: %v", c.name, got.Header)
		}
		attach := jsonObject{"agent": "desk", "message": "Read it", "attachments": []string{file.ID}}
		s.bob.expect(404, "POST /runs", attach)
		s.ada.expect(201, "POST /runs", attach)
	}
}

func TestAuditLogShowsAnAdminWhatWasDoneButNotWhatWasSaid(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run := s.ada.ask("=1+1 my diary\ncall look {\"to\":\"my doctor\"}\ncall send {\"to\":\"meyer\"}", werk.Waiting)
	s.ada.expect(200, "POST /requests/"+run.Pending[0].ID+"/decision", `{"decision":"approve"}`)
	s.ada.await(run, werk.Completed)
	other := s.bob.ask("Hello", werk.Completed)

	private := []string{"diary", "doctor", "seen by", "Noted"}
	s.ada.expect(200, "GET /runs/"+run.ID+"/timeline", nil).has(private...)
	s.root.expect(200, "GET /runs/"+run.ID+"/timeline", nil).lacks(private...).has(`"private":true`, "meyer", `"decision":"approve"`, `"tool":"look"`)
	s.root.expect(200, "GET /export?format=jsonl&owner="+adaID, nil).lacks(private...).has("meyer").lacks(other.ID)
	s.root.expect(200, "GET /export", nil).lacks(private...).has(run.ID, other.ID)
	s.ada.expect(200, "GET /export", nil).has(`"'=1+1 my diary`).lacks(other.ID)
	s.ada.expect(200, "GET /runs?owner="+bobID, nil).lacks(other.ID, run.ID)

	today := run.Started.Local().Format("2006-01-02")
	for query, want := range map[string][]string{
		"":                           {other.ID, run.ID},
		"limit=1&before=" + other.ID: {run.ID},
		"status=failed":              nil,
		"agent=desk&owner=" + bobID:  {other.ID},
		"since=" + today + "&until=" + today + "&owner=" + adaID: {run.ID},
		"until=2020-01-01T00:00:00Z":                             nil,
	} {
		var got []string
		for _, row := range bodyOf[[]server.AuditedRun](s.root.expect(200, "GET /runs?"+query, nil)) {
			got = append(got, row.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q lists %v, want %v", query, got, want)
		}
	}
	s.root.expect(200, "GET /spend?from="+today, nil).has(adaID, bobID)
	s.bob.expect(200, "GET /spend", nil).has(bobID).lacks(adaID)

	s.ada.expect(403, "DELETE /threads/"+run.Thread, nil).has("has_writes")
	s.root.expect(204, "DELETE /threads/"+run.Thread, nil)
	s.ada.expect(404, "GET /runs/"+run.ID, nil)
}

func TestBadRequestsGetATypedError(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	for _, c := range []struct {
		call   string
		body   any
		status int
		says   string
	}{
		{"POST /runs", nil, 400, "body"},
		{"POST /runs", `{"agent":`, 400, "body"},
		{"POST /runs", strings.Repeat("[", 100_000), 400, "depth"},
		{"POST /runs", `[]`, 422, "object"},
		{"POST /runs", `{"agent":"desk"}`, 422, "message"},
		{"POST /runs", `{"agent":"desk","message":" "}`, 422, "empty"},
		{"POST /runs", `{"agent":"desk","message":"x","dryrun":true}`, 422, "dryrun"},
		{"POST /runs", `{"agent":"desk","message":"x","dry_run":"yes"}`, 422, "dry_run"},
		{"POST /runs", `{"agent":"desk","message":"x","thread":"a\u0000"}`, 422, "thread"},
		{"POST /runs", `{"agent":"dsek","message":"x"}`, 404, "dsek"},
		{"POST /runs", `{"agent":"desk","message":"` + strings.Repeat("x", 9<<20) + `"}`, 413, "large"},
		{"POST /uploads", `{}`, 400, "multipart"},
		{"POST /requests/none/decision", `{"decision":"withdraw"}`, 422, "decision"},
		{"GET /runs?limit=100000", nil, 422, "limit"},
		{"GET /runs?since=yesterday", nil, 422, "2027-01-31"},
		{"GET /runs?onwer=x", nil, 422, "onwer"},
		{"GET /threads/%ff", nil, 400, "text"},
		{"GET /threads/x/events?after=-1", nil, 422, "after"},
		{"GET /nothing", nil, 404, "openapi.json"},
		{"PUT /runs", nil, 405, "GET or POST"},
	} {
		reply := s.ada.expect(c.status, c.call, c.body)
		if problem := bodyOf[server.Problem](reply); problem.Status != c.status || problem.Code == "" || !strings.Contains(problem.Message, c.says) || len(reply.text) > 1000 {
			t.Errorf("%s: %.1000s", c.call, reply.text)
		}
	}
	s.ada.expect(200, "GET /threads", nil).has("[]")
}
