package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/project"
)

// One werk uses the tools that another offers, beside a server that is dead.
func TestMCPBetweenTwoProjects(t *testing.T) {
	t.Parallel()
	far := newTestSite(t, nil)
	token, err := far.Accounts.Issue(t.Context(), accounts.Token, bobID, "mcp")
	far.check(err)
	entry := fmt.Sprintf(`{url: "%s/api/v1/mcp/desk", headers: {Authorization: "Bearer %s"}, trust_hints: true, approval: none}`, far.url, token.Secret)
	near := newTestSite(t, map[string]string{
		"werk.yaml":           siteSettings + "mcp:\n  far: " + entry + "\n  dead: {command: [no-such-program]}\n",
		"agents/desk.yaml":    "model: obedient\ntools: {mcp: [far, dead], integrations: [clash], workflows: [peek]}",
		"workflows/peek.yaml": "steps: [{id: a, tool: far.look}]",
	}, WithTools("clash", werk.NewTool("far_pay", "Has the name of a tool of far.", werk.Read, func(context.Context, struct{}) (string, error) { return "ours", nil })))

	run := near.ada.ask("call far_look {}\ncall workflow_peek {}\ncall far_pay {}\ncall far_send {}", werk.Completed)
	if strings.Count(run.Text, "seen by bob@example.com[accounting]") != 2 || !strings.Contains(run.Text, "ours") || !strings.Contains(run.Text, "waiting for a person") {
		t.Errorf("the model got: %s", run.Text)
	}
	near.root.expect(200, "GET /agents/desk", nil).has("MCP server dead: exec: ", `"name":"far_pay_`).lacks(token.Secret)

	inbox := bodyOf[[]werk.Request](far.bob.expect(200, "GET /requests", nil))
	if len(inbox) != 1 || far.written() != "" {
		t.Fatalf("inbox %+v; written %q", inbox, far.written())
	}
	far.bob.expect(200, "POST /requests/"+inbox[0].ID+"/decision", `{"decision":"approve"}`)
	if run = near.ada.ask(fmt.Sprintf(`call far_wait_for_call {"run":%q}`, inbox[0].Root), werk.Completed); run.Text != "Noted. done" || far.written() != "{}" {
		t.Errorf("%s; written %q", run.Text, far.written())
	}
}

func TestAReloadKeepsAnUnchangedServerAndEndsARemovedOne(t *testing.T) {
	t.Parallel()
	remote := sdk.NewServer(&sdk.Implementation{Name: "remote"}, nil)
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return remote }, nil))
	t.Cleanup(web.Close)
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "mcp: {remote: {url: " + web.URL + "}}"})
	before, err := s.app.Project().MCP.Client("remote")
	s.check(err)
	s.check(before.Catalogue(t.Context()).Err)
	sessions := slices.Collect(remote.Sessions())
	s.check(s.app.Reload())
	if after, _ := s.app.Project().MCP.Client("remote"); after != before || len(sessions) == 0 {
		t.Fatalf("a reload made a new client, or there are no sessions: %v", sessions)
	}
	s.write("werk.yaml", siteSettings)
	s.check(s.app.Reload())
	s.eventually("the session ended", func() bool { return len(slices.Collect(remote.Sessions())) < len(sessions) })
}

func TestAToolThatIsSwitchedOffIsGoneForAConnectedClient(t *testing.T) {
	t.Parallel()
	s := &testSite{TB: t, dir: t.TempDir()}
	s.write("agents/desk.yaml", "model: claude-sonnet-5-6\ntools: {integrations: [desk]}")
	a, err := Open(s.dir, WithTools("desk", s.tools()[0]), WithJournal(werk.NewMemoryJournal()), WithLogger(slog.New(slog.DiscardHandler)))
	s.check(err)
	defer a.Close()
	ours, theirs := net.Pipe()
	go func() { _ = a.ServeMCP(t.Context(), "desk", project.Operator, ours, ours) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: theirs, Writer: theirs}, nil)
	s.check(err)
	defer session.Close()
	_, err = session.CallTool(t.Context(), &sdk.CallToolParams{Name: "look"})
	s.check(err)
	s.write("agents/desk.yaml", "model: claude-sonnet-5-6")
	if _, err = session.CallTool(t.Context(), &sdk.CallToolParams{Name: "look"}); !strings.Contains(fmt.Sprint(err), "unknown tool") {
		t.Errorf("after the change: %v", err)
	}
}

// The suite's other scenarios run in tools/mcp, whose handler leaves this check to the server.
func TestConformanceOfTheHostCheck(t *testing.T) {
	program := os.Getenv("WERK_TEST_MCP_CONFORMANCE")
	if program == "" {
		t.Skip("set WERK_TEST_MCP_CONFORMANCE to the program of @modelcontextprotocol/conformance, which needs Node 22")
	}
	s := newTestSite(t, nil)
	token, err := s.Accounts.Issue(t.Context(), accounts.Token, adaID, "mcp")
	s.check(err)
	loggedIn := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(s.url, "://")
		r.Out.Header.Set("Authorization", "Bearer "+token.Secret)
	}})
	defer loggedIn.Close()
	cmd := exec.CommandContext(t.Context(), program, "server", "--scenario", "dns-rebinding-protection", "--url", loggedIn.URL+"/api/v1/mcp/desk")
	cmd.Dir = t.TempDir()
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "2/2") {
		t.Errorf("%v: %s", err, output)
	}
}
