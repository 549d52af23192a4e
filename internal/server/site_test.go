package server_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/server"
	"github.com/werk/werk/werktest"
)

const adaID = "ada@example.com"

// A site is a served project with two members and an admin. Its model calls the write
// send for a message that ends in "send it.", and the read look for one that ends in "look.".
type site struct {
	testing.TB
	*server.Server
	dir, url               string
	nobody, ada, bob, root *visitor
	writes                 atomic.Int64
}

// A visitor is a browser with a session, or a program with a token.
type visitor struct {
	*site
	id, cookie, token string
}

// largeResult is what look returns. It is more than an event holds.
var largeResult = strings.Repeat("a line of a long report\n", 10_000) + "the end"

func reply(_ context.Context, prompt *werk.Prompt) (werk.Reply, error) {
	blocks := prompt.Messages[len(prompt.Messages)-1].Blocks
	message := blocks[len(blocks)-1].Text
	switch {
	case strings.HasSuffix(message, "send it."):
		return werktest.Call("send", "{}"), nil
	case strings.HasSuffix(message, "look."):
		return werktest.Call("look", "{}"), nil
	}
	return werktest.Say("Noted."), nil
}

func newSite(t testing.TB, files map[string]string) *site {
	s := &site{TB: t, dir: t.TempDir()}
	for name, text := range files {
		s.check(os.MkdirAll(filepath.Join(s.dir, filepath.Dir(name)), 0o755))
		s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
	}
	type letter struct {
		To string `json:"to,omitempty"`
	}
	send := werk.NewTool("send", "Sends.", werk.Write, func(context.Context, letter) (int64, error) {
		return s.writes.Add(1), nil
	})
	look := werk.NewTool("look", "Looks.", werk.Read, func(context.Context, letter) (string, error) {
		return largeResult, nil
	})
	a, err := app.Open(s.dir,
		app.WithTools("desk", send, look),
		app.WithProvider("sender", &werktest.Model{Respond: reply}),
		app.WithLogger(slog.New(slog.DiscardHandler)))
	s.check(err)
	handler, err := a.Handler(t.Context())
	s.check(err)
	web := httptest.NewServer(handler)
	t.Cleanup(func() {
		s.check(a.Close())
		web.Close()
	})
	s.Server, s.url = handler.(*server.Server), web.URL
	s.nobody = &visitor{site: s}
	s.ada = s.addUser(accounts.Account{Email: adaID})
	s.bob = s.addUser(accounts.Account{Email: "bob@example.com"})
	s.root = s.addUser(accounts.Account{Email: "root@example.com", Role: accounts.Admin})
	return s
}

// text returns the body of a call that must succeed.
func (v *visitor) text(call string, body any) string {
	v.Helper()
	response := v.open(call, body)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		v.Fatalf("%s: %s, %v: %s", call, response.Status, err, text)
	}
	return string(text)
}

func call[T any](v *visitor, call string, body any) (value T) {
	v.Helper()
	v.check(json.Unmarshal([]byte(v.text(call, body)), &value))
	return value
}

// ask returns a new run once it has ended or waits.
func (v *visitor) ask(message string) werk.Summary {
	run := call[werk.Summary](v, "POST /runs", map[string]string{"agent": "desk", "message": message})
	return call[werk.Summary](v, "GET /runs/"+run.ID+"?wait=60", nil)
}

func (s *site) logIn(id string) *visitor {
	session, err := s.Accounts.Issue(s.Context(), accounts.Session, id, "test")
	s.check(err)
	return &visitor{site: s, id: id, cookie: session.Secret}
}

func (s *site) addUser(account accounts.Account) *visitor {
	account, err := s.Accounts.Create(s.Context(), account, "")
	s.check(err)
	return s.logIn(account.ID)
}

func (s *site) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (v *visitor) open(call string, body any, headers ...string) *http.Response {
	v.Helper()
	return apitest.Caller{Origin: v.url, Cookie: v.cookie, Token: v.token}.Send(v.TB, call, body, headers...)
}
