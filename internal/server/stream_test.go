package server_test

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
)

func TestAnOpenStreamEndsWithItsCredential(t *testing.T) {
	t.Parallel()
	s := newSite(t, accessFiles)
	ways := map[string]func(token accounts.Credential){
		"revoked here": func(token accounts.Credential) { s.ada.text("DELETE /tokens/"+token.ID, nil) },
		"revoked by another process": func(token accounts.Credential) {
			s.check(s.Accounts.Revoke(t.Context(), token.ID, ""))
		},
	}
	for way, end := range ways {
		token, err := s.Accounts.Issue(t.Context(), accounts.Token, adaID, way)
		s.check(err)
		thread := s.ada.ask("Hello").Thread
		stream := (&visitor{site: s, token: token.Secret}).follow(thread)
		end(token)
		s.ada.text("POST /runs", map[string]string{"agent": "desk", "thread": thread, "message": "confidential"})
		if rest, _ := io.ReadAll(stream); strings.Contains(string(rest), "data:") {
			t.Errorf("%s: the stream went on with %s", way, rest)
		}
	}

	waiting := s.ada.ask("Please send it.")
	stream := s.ada.follow(waiting.Thread)
	s.root.text("PATCH /users/"+adaID, `{"disabled":true}`)
	s.root.text("POST /runs/"+waiting.ID+"/cancel", nil)
	if rest, _ := io.ReadAll(stream); strings.Contains(string(rest), "data:") {
		t.Errorf("the stream of a disabled account went on with %s", rest)
	}
}

// follow opens a thread's stream, and reads up to the end of its backlog.
func (v *visitor) follow(thread string) *bufio.Reader {
	response := v.open("GET /threads/"+thread+"/events", nil)
	v.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	for {
		line, err := lines.ReadString('\n')
		v.check(err)
		if strings.Contains(line, "the end") {
			v.Error("the stream holds all of a large result")
		}
		if strings.Contains(line, `{"type":"ready"}`) {
			return lines
		}
	}
}

func TestALargeResultIsWholeEverywhereButOnAStream(t *testing.T) {
	t.Parallel()
	s := newSite(t, accessFiles)
	run := s.ada.ask("Please look.")
	stored, err := s.Store.Events(t.Context(), run.Thread, 0)
	s.check(err)
	at := slices.IndexFunc(stored, func(e werk.Event) bool { return e.Outcome != nil })
	if at < 0 || stored[at].Outcome.Rest == nil {
		t.Fatal("the result is not stored beside the events")
	}
	type timeline struct {
		Run    werk.Run
		Events []werk.Event
	}
	thread := "GET /threads/" + run.Thread
	for name, event := range map[string]werk.Event{
		"log":      call[[]werk.Event](s.ada, thread+"/log", nil)[at],
		"event":    call[werk.Event](s.ada, fmt.Sprint(thread, "/events/", stored[at].Seq), nil),
		"timeline": call[timeline](s.ada, "GET /runs/"+run.ID+"/timeline", nil).Events[at],
		"export":   call[timeline](s.ada, "GET /export?format=jsonl", nil).Events[at],
	} {
		if event.Outcome.Rest != nil || !strings.Contains(event.Outcome.Content(), "the end") {
			t.Errorf("the %s has only a part", name)
		}
	}
	if audited := s.root.text("GET /runs/"+run.ID+"/timeline", nil); strings.Contains(audited, "long report") {
		t.Error("an admin reads another's result")
	}
	s.ada.follow(run.Thread)
}
