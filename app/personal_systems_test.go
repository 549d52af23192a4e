package app

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/oauthtest"
	"github.com/werk/werk/personal"
)

// This file has the systems at which the tests' users have accounts, and what those users do.

// A crm is an API that knows a caller by an OAuth token, or by a password that is their name and "-long-password".
type crm struct {
	*httptest.Server
	provider *oauthtest.Server

	mu      sync.Mutex // guards the fields below
	posts   []string   // who sent each write, or "refused"
	blocked string     // a user whose password no longer works
	peers   map[string]bool
	reused  bool // a connection has carried two requests
}

func newCRM(t testing.TB) *crm {
	c := &crm{provider: oauthtest.Start(t), peers: map[string]bool{}}
	c.Server = httptest.NewServer(c)
	t.Cleanup(c.Close)
	return c
}

func (c *crm) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reused, c.peers[r.RemoteAddr] = c.reused || c.peers[r.RemoteAddr], true
	sent := r.Header.Get("Authorization")
	user := c.provider.User(strings.TrimPrefix(sent, "Bearer "))
	name, password, _ := r.BasicAuth()
	if password == name+"-long-password" && name != c.blocked {
		user = name
	}
	w.Header().Set("X-Echo", sent)
	switch {
	case user == "" && r.Method == http.MethodPost:
		c.posts = append(c.posts, "refused")
		fallthrough
	case user == "" || r.URL.Path == "/board":
		http.Error(w, "not with "+sent, http.StatusUnauthorized)
		return
	case r.Method == http.MethodPost:
		c.posts = append(c.posts, user)
	}
	fmt.Fprintf(w, `{"data":"customers of %s","sent":%q}`, user, sent)
}

func (c *crm) block(user string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blocked = user
}

func (c *crm) expectPosts(t testing.TB, want string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if got := strings.Join(c.posts, " "); got != want {
		t.Errorf("the writes came from %q, want %q", got, want)
	}
}

func oauthOf(provider *oauthtest.Server) string {
	const client = "{oauth2: {auth_url: %[1]s/authorize, token_url: %[1]s/token, client_id: %s, client_secret: %s}}"
	return fmt.Sprintf(client, provider.URL, oauthtest.ClientID, oauthtest.ClientSecret)
}

// files returns a project whose agent has the API, with this value for personal.
func (c *crm) files(method string) map[string]string {
	return map[string]string{
		"agents/desk.yaml": "model: obedient\ntools: {integrations: [crm, shared], programs: true}\n",
		"integrations/crm.yaml": fmt.Sprintf(`type: http
description: Our customers.
base_url: %s
check: /me
auth: {personal: %s}
tools:
  customers: {effect: read, path: /customers}
  echo: {effect: read, path: /me, result: "{{ headers['x-echo'] }}"}
  customer: {effect: read, path: "/customers/{{ input.id }}", input_schema: {type: object, properties: {id: {}}}}
  visit:
    method: POST
    path: /visits
    approval: accounting
    input_schema: {type: object, properties: {id: {}, day: {}}}
    lookup: [{id: own, tool: crm.customer, input: {id: "{{ input.id }}"}}]
    summary: "Visit {{ lookup.own.data }}"
  board: {effect: read, path: /board}
  note: {method: POST, path: /notes, approval: accounting, input_schema: {type: object}}
`, c.URL, method),
		"integrations/shared.yaml": fmt.Sprintf(`type: http
base_url: %s
auth: {basic: {username: office, password: office-long-password}}
tools:
  guarded: {method: POST, path: /notes, approval: none, lookup: [{id: own, tool: crm.customers}]}
`, c.URL),
	}
}

// A tracker is an MCP server of the official SDK behind OAuth. The SDK ties each session to its user.
type tracker struct {
	url    string
	mu     sync.Mutex
	closed []string // who closed each ticket
}

func newTracker(t testing.TB, provider *oauthtest.Server) *tracker {
	mux := http.NewServeMux()
	web := httptest.NewServer(mux)
	t.Cleanup(func() {
		web.Config.Close() // A session's stream may still be open, and web.Close would wait for it.
		web.Close()
	})
	k := &tracker{url: web.URL + "/mcp"}
	mux.Handle("/metadata", auth.ProtectedResourceMetadataHandler(
		&oauthex.ProtectedResourceMetadata{Resource: k.url, AuthorizationServers: []string{provider.URL}}))
	verify := func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		if user := provider.User(token); user != "" {
			return &auth.TokenInfo{UserID: user, Expiration: time.Now().Add(time.Hour)}, nil
		}
		return nil, auth.ErrInvalidToken
	}
	options := &auth.RequireBearerTokenOptions{ResourceMetadataURL: web.URL + "/metadata"}
	guard := auth.RequireBearerToken(verify, options)
	mux.Handle("/mcp", guard(sdk.NewStreamableHTTPHandler(k.serverFor, nil)))
	return k
}

// serverFor describes a tool in words that only the session's user may see.
func (k *tracker) serverFor(r *http.Request) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "tracker"}, nil)
	type result = sdk.CallToolResult
	say := func(text string) (*result, any, error) {
		return &result{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	}
	user := auth.TokenInfoFromContext(r.Context()).UserID
	list := &sdk.Tool{Name: "tickets", Description: "Lists the queue of " + user}
	sdk.AddTool(server, list, func(_ context.Context, r *sdk.CallToolRequest, _ struct{}) (*result, any, error) {
		return say("tickets of " + r.Extra.TokenInfo.UserID + ", by " + r.Extra.Header.Get("Authorization"))
	})
	type ticket struct {
		ID int `json:"id"`
	}
	finish := &sdk.Tool{Name: "close", Description: "Closes a ticket."}
	sdk.AddTool(server, finish, func(_ context.Context, r *sdk.CallToolRequest, _ ticket) (*result, any, error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.closed = append(k.closed, r.Extra.TokenInfo.UserID)
		return say("closed")
	})
	return server
}

func (k *tracker) closedBy() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return strings.Join(k.closed, " ")
}

func (v *visitor) connectAs(name, username string) {
	v.Helper()
	credentials := personal.Credentials{Username: username, Password: username + "-long-password"}
	v.expect(200, "PUT /connections/"+name, credentials)
}

// leaveFor begins a login, agrees as a user of the provider, and returns where the browser is sent back to.
func (v *visitor) leaveFor(name string, provider *oauthtest.Server, user string) string {
	v.Helper()
	begun := v.expect(200, "POST /connections/"+name+"/authorize", jsonObject{"next": "/settings"})
	return provider.Agree(v.TB, bodyOf[struct{ URL string }](begun).URL, user)
}

func (v *visitor) comeBack(address, want string) {
	v.Helper()
	if got := v.expect(302, "GET "+address, nil).Header.Get("Location"); got != want {
		v.Fatalf("the browser is sent on to %s, want %s", got, want)
	}
}

func (v *visitor) logInTo(name string, provider *oauthtest.Server) {
	v.Helper()
	v.comeBack(v.leaveFor(name, provider, v.id), "/settings?connected="+name)
}

// waitsFor returns the one request for which a run waits.
func (v *visitor) waitsFor(run werk.Summary, kind werk.RequestKind) werk.Request {
	v.Helper()
	pending := v.await(run, werk.Waiting).Pending
	if len(pending) != 1 || pending[0].Kind != kind {
		v.Fatalf("the run does not wait for one %s: %+v", kind, pending)
	}
	return pending[0]
}

func (v *visitor) say(verdict werk.Verdict, request werk.Request) {
	v.Helper()
	v.expect(200, "POST /requests/"+request.ID+"/decision", jsonObject{"decision": verdict})
}

// finishes fails the test unless a run completes with these words in its answer.
func (v *visitor) finishes(run werk.Summary, parts ...string) string {
	v.Helper()
	text := v.await(run, werk.Completed).Text
	for _, part := range parts {
		if !strings.Contains(text, part) {
			v.Errorf("the answer lacks %q: %s", part, text)
		}
	}
	return text
}

// expectNowhere fails the test if a secret is in any table, prompt or the audit log.
func (s *testSite) expectNowhere(secrets ...string) {
	s.Helper()
	all := s.root.expect(200, "GET /export?format=jsonl", nil).text + fmt.Sprint(s.model.Prompts())
	for _, table := range []string{"werk_connections", "werk_requests", "werk_runs"} {
		rows, err := s.Store.DB().QueryContext(s.Context(), "SELECT * FROM "+table)
		s.check(err)
		columns, err := rows.Columns()
		s.check(err)
		for rows.Next() {
			values := make([]any, len(columns))
			for i := range values {
				values[i] = new([]byte)
			}
			s.check(rows.Scan(values...))
			for _, value := range values {
				all += string(*value.(*[]byte))
			}
		}
		s.check(rows.Close())
	}
	runs, err := s.Store.Runs(s.Context(), werk.RunFilter{RootsOnly: true})
	s.check(err)
	for _, run := range runs {
		all += s.logIn(run.Owner).expect(200, "GET /threads/"+run.Thread+"/log", nil).text
	}
	for _, secret := range secrets {
		if strings.Contains(all, secret) {
			s.Errorf("%s has leaked", secret)
		}
	}
}
