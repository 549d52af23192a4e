package app

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/apitest"
)

func TestOneUsersFilesStayWithinTheQuota(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {file_quota: 1MB}\n"})
	third := apitest.File("a.txt", strings.Repeat("x", 300<<10))
	attached := bodyOf[werk.File](s.ada.expect(201, "POST /uploads", third))
	run := bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", jsonObject{"agent": "desk", "message": "Here.", "attachments": []string{attached.ID}}))
	s.ada.await(run, werk.Completed)

	var stored atomic.Int64
	var uploads sync.WaitGroup
	for range 8 {
		uploads.Go(func() {
			response := s.ada.open("POST /uploads", apitest.File("b.txt", strings.Repeat("x", 100<<10)))
			defer response.Body.Close()
			if _, _ = io.Copy(io.Discard, response.Body); response.StatusCode == 201 {
				stored.Add(1)
			}
		})
	}
	if uploads.Wait(); stored.Load() != 7 {
		t.Errorf("%d files of 100 KiB were stored beside 300 KiB", stored.Load())
	}
	small := apitest.File("c.txt", strings.Repeat("x", 50<<10))
	s.ada.expect(413, "POST /uploads", small).has(`"reason":{"code":"file_quota","params":{"mib":"1"}}`)
	bobs := bodyOf[werk.File](s.bob.expect(201, "POST /uploads", third))

	// A day later, her abandoned uploads give way, and nothing else does.
	_, err := s.Store.DB().Exec(`UPDATE werk_files SET created = created - 25 * 3600 * 1000000000`)
	s.check(err)
	s.ada.expect(201, "POST /uploads", small)
	s.ada.expect(200, "GET /files/"+attached.ID, nil)
	s.bob.expect(200, "GET /files/"+bobs.ID, nil)
}

func TestOneUsersInputStaysWithinTheDailyLimit(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {daily_input: 64KB}\n"})
	waiting, text := s.ada.ask("call send {}", werk.Waiting), strings.Repeat("x", 40<<10)
	decision := "POST /requests/" + waiting.Pending[0].ID + "/decision"
	s.ada.ask(text, werk.Completed)
	s.ada.expect(429, "POST /runs", jsonObject{"agent": "desk", "message": text}).has("daily_input")
	s.ada.expect(429, decision, jsonObject{"decision": "deny", "text": text})
	s.ada.expect(429, "POST /mcp/desk", jsonObject{"params": text})
	s.ada.expect(200, "POST /agui/desk", jsonObject{"threadId": "t", "runId": "r", "messages": []jsonObject{{"id": "m", "role": "user", "content": text}}}).has("rate_limited")
	s.ada.expect(200, decision, jsonObject{"decision": "deny"})
	s.bob.ask(text, werk.Completed)
}

func TestFailedLoginsBehindAProxyCountForEachClient(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "server: {url: https://werk.example.com}\n"})
	logIn := func(email, hops string) int {
		response := s.nobody.open("POST /session", jsonObject{"email": email, "password": "a wrong password"}, "X-Forwarded-For", hops)
		defer response.Body.Close()
		return response.StatusCode
	}
	for range 120 { // past its account's limit, an attempt takes no time
		logIn(adaID, "198.51.100.7, 203.0.113.1")
	}
	if status := logIn(bobID, "198.51.100.7, 203.0.113.2"); status != 401 {
		t.Errorf("another client got %d", status)
	}
}

func TestAPageAfterAnErasedRowIsNotTakenForTheEnd(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	first, second := s.ada.ask("call send {}", werk.Waiting), s.ada.ask("call send {}", werk.Waiting)
	s.ada.expect(200, "GET /threads?before="+first.Thread, nil).has("[]")
	s.ada.expect(204, "DELETE /threads/"+second.Thread, nil)
	for _, page := range []string{"threads?before=" + second.Thread, "runs?before=" + second.ID, "requests?after=" + second.Pending[0].ID} {
		s.ada.expect(422, "GET /"+page, nil).has("has been erased")
	}
}

func TestABatchDecidesEachRequestOnceAndAnswersInOrder(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	var message, want strings.Builder
	for n := range 100 {
		fmt.Fprintf(&message, "call send {\"n\":%d}\n", n)
		fmt.Fprintf(&want, ` {"n":%d}`, n)
	}
	run := s.ada.ask(message.String(), werk.Waiting)
	var decisions []jsonObject
	for _, verdict := range []string{"approve", "deny"} {
		for _, request := range run.Pending {
			decisions = append(decisions, jsonObject{"request": request.ID, "decision": verdict})
		}
	}
	for i, outcome := range bodyOf[[]struct{ Request, Code string }](s.ada.expect(200, "POST /decisions", jsonObject{"decisions": decisions})) {
		if outcome.Request != decisions[i]["request"] || outcome.Code != []string{"", "decided"}[i/100] {
			t.Errorf("decision %d: %+v", i, outcome)
		}
	}
	if s.ada.await(run, werk.Completed); " "+s.written() != want.String() {
		t.Errorf("the writes were %s", s.written())
	}
}

func TestSpendIsSummedForEachDay(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	s.ada.ask("Hello", werk.Completed)
	s.bob.ask("Hello", werk.Completed)
	tokens := func(v *visitor, query string) (sum int) {
		rows := bodyOf[[]werk.Spend](v.expect(200, "GET /spend?daily=true"+query, nil))
		if slices.ContainsFunc(rows, func(row werk.Spend) bool { return row.Owner != "" }) {
			t.Errorf("the rows are not summed: %+v", rows)
		}
		for _, row := range rows {
			sum += row.Usage.OutputTokens
		}
		return sum
	}
	got := []int{tokens(s.root, ""), tokens(s.root, "&owner="+adaID), tokens(s.ada, ""), tokens(s.ada, "&owner="+bobID), tokens(s.root, "&agent=other")}
	if each := len("Noted."); !slices.Equal(got, []int{2 * each, each, each, 0, 0}) {
		t.Errorf("the sums are %v", got)
	}
}
