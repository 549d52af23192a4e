package app

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
)

func init() {
	// Without MCP's Accept header, a request that is let in gets a 400.
	accessCases["POST /mcp/{agent}"] = forMembers("POST /mcp/desk", `{}`, 400)
	accessCases["GET /mcp/{agent}"] = forMembers("GET /mcp/desk", nil, 405)
}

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
