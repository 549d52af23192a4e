package app

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/tools/knowledge"
	"github.com/werk/werk/werktest"
)

// The people of a testSite. Bob is in the team accounting, and root is the admin.
const (
	adaID  = "ada@example.com"
	bobID  = "bob@example.com"
	rootID = "root@example.com"
)

const siteSettings = `models:
  obedient: {provider: obedient}
pools:
  accounting: {teams: [accounting]}
`

const siteAgent = `# The desk.
model: obedient   # does as it is told
tools:
  integrations: [desk]   # ours
`

// A testSite is a served project with the agent desk, whose tools are look (a
// read), send (a write that its owner approves) and pay (one for the pool accounting).
type testSite struct {
	testing.TB
	*node
	app                    *App
	dir, url               string
	options                []Option
	model                  *obedientModel
	shutDown               func()
	ada, bob, root, nobody *visitor

	mu     sync.Mutex
	writes []string // the input of each write that ran
}

// obedientModel takes each line "call TOOL JSON" of a message as a call, and
// answers with the results. On "hold" it stops in mid-answer until it is released,
// and on the first "stumble" it fails there.
type obedientModel struct {
	werktest.Model
	held, release, aborted chan struct{}
	stumbled               atomic.Bool
}

var obedientModels sync.Map // by the project's folder

// withObedient adds the provider obedient.
func withObedient(a *App) {
	a.options.Providers["obedient"] = func(p *project.Project, _ project.ModelEntry) (werk.Model, error) {
		model, _ := obedientModels.Load(p.Dir)
		return model.(*obedientModel), nil
	}
}

func obey(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
	var calls []werk.Reply
	answer := "Noted."
	for _, block := range p.Messages[len(p.Messages)-1].Blocks {
		if block.Type == werk.BlockResult {
			answer += " " + block.Text
			continue
		}
		for line := range strings.Lines(block.Text) {
			if words := strings.SplitN(strings.TrimSpace(line), " ", 3); len(words) == 3 && words[0] == "call" {
				calls = append(calls, werktest.Call(words[1], words[2]))
			}
		}
	}
	if len(calls) > 0 {
		return werktest.Together(calls...), nil
	}
	reply := werktest.Say(answer)
	reply.Usage.OutputTokens = len(answer)
	return reply, nil
}

func (m *obedientModel) Generate(ctx context.Context, p *werk.Prompt, onText func(string)) (*werk.Reply, error) {
	blocks := p.Messages[len(p.Messages)-1].Blocks
	message := blocks[len(blocks)-1].Text
	if strings.HasSuffix(message, "stumble") && !m.stumbled.Swap(true) {
		onText("Never mind")
		return nil, &werk.ModelError{Err: io.ErrUnexpectedEOF, Remedy: werk.TryAgain, After: time.Millisecond}
	}
	if !strings.HasSuffix(message, "hold") {
		return m.Model.Generate(ctx, p, onText)
	}
	onText("First half, ")
	m.held <- struct{}{}
	select {
	case <-m.release:
		onText("second half.")
		return new(werktest.Say("First half, second half.")), nil
	case <-ctx.Done():
		m.aborted <- struct{}{}
		return nil, ctx.Err()
	}
}

// newTestSite serves a project; files add to its own, or replace them.
func newTestSite(t testing.TB, files map[string]string, options ...Option) *testSite {
	s := &testSite{TB: t, dir: t.TempDir()}
	s.model = &obedientModel{Model: werktest.Model{Respond: obey}, held: make(chan struct{}, 100), release: make(chan struct{}), aborted: make(chan struct{}, 100)}
	obedientModels.Store(s.dir, s.model)
	all := map[string]string{"werk.yaml": siteSettings, "agents/desk.yaml": siteAgent}
	maps.Copy(all, files)
	for name, text := range all {
		s.write(name, text)
	}
	s.options = append([]Option{withObedient, WithTools("desk", s.tools()...), WithLogger(slog.New(slog.DiscardHandler))}, options...)
	s.start()
	t.Cleanup(func() { s.shutDown() })
	s.nobody = &visitor{testSite: s}
	s.ada = s.addUser(accounts.Account{Email: adaID})
	s.bob = s.addUser(accounts.Account{Email: bobID, Teams: []string{"accounting"}})
	s.root = s.addUser(accounts.Account{Email: rootID, Role: accounts.Admin})
	return s
}

func (s *testSite) tools() []werk.Tool {
	tool := func(name string, effect werk.Effect, pool string) werk.Tool {
		return werk.Tool{
			Definition: werk.Definition{Name: name, Description: "For tests.", InputSchema: json.RawMessage(`{"type":"object","properties":{"to":{"type":"string"},"n":{"type":"integer"}}}`)},
			Effect:     effect, Approval: werk.Approval{Pool: pool},
			Describe: func(_ context.Context, call *werk.Call) (werk.Action, error) {
				return werk.Action{Title: name, Body: string(call.Input)}, nil
			},
			Run: func(_ context.Context, call *werk.Call) (werk.Result, error) {
				if effect == werk.Read {
					return werk.Result{Text: fmt.Sprintf("seen by %s%v", call.User.ID, call.User.Teams)}, nil
				}
				s.mu.Lock()
				defer s.mu.Unlock()
				s.writes = append(s.writes, string(call.Input))
				return werk.Result{Text: "done"}, nil
			},
		}
	}
	return []werk.Tool{tool("look", werk.Read, ""), tool("send", werk.Write, ""), tool("pay", werk.Write, "accounting")}
}

func (s *testSite) written() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.writes, " ")
}

func (s *testSite) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *testSite) write(name, text string) {
	path := filepath.Join(s.dir, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path, []byte(text), 0o644))
}

func (s *testSite) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	s.check(err)
	return string(data)
}

func (s *testSite) start() {
	a, err := Open(s.dir, s.options...)
	s.check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.app = a
	s.node, err = a.startNode(s.Context())
	s.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- a.Serve(ctx, listener) }()
	s.url, s.shutDown = OriginOf(listener.Addr()), sync.OnceFunc(func() {
		close(s.model.release)
		cancel()
		apitest.Client.CloseIdleConnections()
		s.check(<-served)
		s.check(a.Close())
	})
}

// restart suspends a held run only if werk.yaml has server.drain at zero.
func (s *testSite) restart() {
	s.check(s.stop())
	s.shutDown()
	s.model.release = make(chan struct{})
	s.start()
}

// eventually is for what the server does in its own time. The deadline only ends a test that has failed.
func (s *testSite) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("it never happened that %s", what)
		}
	}
}

// A visitor is a browser with a session, or a program with a token.
type visitor struct {
	*testSite
	id, cookie, token string
}

func (s *testSite) addUser(account accounts.Account) *visitor {
	account, err := s.Accounts.Create(s.Context(), account, "")
	s.check(err)
	return s.logIn(account.ID)
}

func (s *testSite) logIn(id string) *visitor {
	session, err := s.Accounts.Issue(s.Context(), accounts.Session, id, "test")
	s.check(err)
	return &visitor{testSite: s, id: id, cookie: session.Secret}
}

func (v *visitor) open(call string, body any, headers ...string) *http.Response {
	v.Helper()
	return apitest.Caller{Origin: v.url, Cookie: v.cookie, Token: v.token}.Send(v.TB, call, body, headers...)
}

type siteReply struct {
	*http.Response
	t    testing.TB
	text string
}

// expect sends a request as open does, and fails the test unless it gets that status.
func (v *visitor) expect(status int, call string, body any, headers ...string) siteReply {
	v.Helper()
	response := v.open(call, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if v.check(err); response.StatusCode != status {
		v.Fatalf("%s as %q: status %d, want %d: %.2000s", call, v.id, response.StatusCode, status, text)
	}
	return siteReply{response, v.TB, string(text)}
}

func (r siteReply) has(parts ...string) siteReply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.text, part) {
			r.t.Errorf("%s lacks %q: %.3000s", r.Request.URL.Path, part, r.text)
		}
	}
	return r
}

func (r siteReply) lacks(parts ...string) siteReply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.text, part) {
			r.t.Errorf("%s has %q: %.3000s", r.Request.URL.Path, part, r.text)
		}
	}
	return r
}

func bodyOf[T any](r siteReply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.text), &value); err != nil {
		r.t.Fatalf("%v: %s", err, r.text)
	}
	return value
}

type jsonObject = map[string]any

func (v *visitor) begin(message string) werk.Summary {
	v.Helper()
	return bodyOf[werk.Summary](v.expect(201, "POST /runs", jsonObject{"agent": "desk", "message": message}))
}

// await returns the run once it has ended or waits.
func (v *visitor) await(run werk.Summary, want werk.Status) werk.Summary {
	v.Helper()
	reply := v.expect(200, "GET /runs/"+run.ID+"?wait=60", nil)
	if run = bodyOf[werk.Summary](reply); run.Status != want {
		v.Fatalf("the run is not %s: %s", want, reply.text)
	}
	return run
}

func (v *visitor) ask(message string, want werk.Status) werk.Summary {
	v.Helper()
	return v.await(v.begin(message), want)
}

// A follower reads a thread's server-sent events.
type follower struct {
	*visitor
	body   io.Closer
	lines  *bufio.Reader
	lastID string
}

func (v *visitor) follow(thread, lastID string) *follower {
	v.Helper()
	response := v.open("GET /threads/"+thread+"/events", nil, "Last-Event-ID", lastID)
	if response.StatusCode != 200 {
		v.Fatalf("following %s: %s", thread, response.Status)
	}
	return &follower{v, response.Body, bufio.NewReader(response.Body), lastID}
}

// next returns the next message, "ready" too, or an event without a type at the stream's end.
func (f *follower) next() (event werk.Event) {
	for {
		line, err := f.lines.ReadString('\n')
		if err != nil {
			return event
		}
		if id, ok := strings.CutPrefix(line, "id: "); ok {
			f.lastID = strings.TrimSpace(id)
		} else if data, ok := strings.CutPrefix(line, "data: "); ok {
			f.check(json.Unmarshal([]byte(data), &event))
			return event
		}
	}
}

// until returns the events up to the first of a type.
func (f *follower) until(last werk.EventType) (events []werk.Event) {
	f.Helper()
	for len(events) == 0 || events[len(events)-1].Type != last {
		if events = append(events, f.next()); events[len(events)-1].Type == "" {
			f.Fatalf("the stream ended before %s", last)
		}
	}
	return events
}

// The answers of the API, as far as the tests read them.
type (
	evalJob struct {
		ID, Status, Result, Error string
		eval.Progress
	}
	agentPage struct {
		Version, Diff string
		Tokens        int
		Tools         []werk.Definition
	}
	knowledgeSource struct {
		Counts    map[knowledge.State]int
		Passages  int
		Progress  *knowledge.Progress
		Documents []knowledge.Document
	}
	runCodePage struct {
		Policy  json.RawMessage
		Version string
	}
	noticedRequest struct {
		ID, Tool, Owner, URL string
	}
)
