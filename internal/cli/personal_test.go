package cli

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk/internal/oauthtest"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/personal"
	"github.com/werk/werk/werktest"
)

const crmSpec = `{"openapi": "3.0.0", "info": {"title": "CRM", "version": "1"},
	"paths": {"/customers": {"get": {"operationId": "customers", "responses": {}}}}}`

// newSalesDesk is a project whose agent has the API crm, with this value for personal, and the MCP
// server tracker. Both take the password NAME-password, and the tokens of the provider.
func newSalesDesk(t *testing.T, provider *oauthtest.Server, method string) *testOffice {
	tracker := sdk.NewServer(&sdk.Implementation{Name: "tracker"}, nil)
	sdk.AddTool(tracker, &sdk.Tool{Name: "tickets", Description: "Lists."},
		func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "no tickets"}}}, nil, nil
		})
	serveTracker := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tracker }, nil)
	systems := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if password != user+"-password" {
			user = provider.User(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		}
		switch {
		case user == "":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/mcp":
			serveTracker.ServeHTTP(w, r)
		default:
			fmt.Fprint(w, "customers of "+user)
		}
	}))
	t.Cleanup(systems.Close)
	model := werktest.NewServer(t, werktest.ServerConfig{Reply: clerk})
	o := &testOffice{t: t, dir: t.TempDir(), binary: os.Args[0]}
	o.write("werk.yaml", fmt.Sprintf("models: {clerk: {provider: anthropic, model: claude-sonnet-5-6, base_url: %q}}\n"+
		"mcp: {tracker: {url: %s/mcp, personal: basic, reads: [tickets]}}", model.URL, systems.URL))
	o.write("agents/sales.yaml", "model: clerk\ntools: {integrations: [crm], mcp: [tracker]}")
	o.write("specs/crm.json", crmSpec)
	const crm = "type: openapi\nspec: specs/crm.json\nbase_url: %s\ncheck: /customers\nauth: {personal: %s}"
	o.write("integrations/crm.yaml", fmt.Sprintf(crm, systems.URL, method))
	return o
}

func TestAnAccountIsConnectedOnTheCommandLine(t *testing.T) {
	t.Parallel()
	o := newSalesDesk(t, oauthtest.Start(t), "basic")
	o.werk(0, "users", "add", "ada@example.com")
	const as = "--as=ada@example.com"
	o.werk(3, "run", "sales", "customers {}", as).has("Connect", "werk connections add crm --as ada@example.com")
	run := o.pending()[0].Root
	o.werk(2, "connections", "add", "cmr", as).has(`did you mean "crm"`)
	o.werk(2, "connections", "add", "crm", as).has("add --username")
	o.werk(2, "login", "crm").has("werk connections add crm")
	o.werkWith("wrong\n", 2, "connections", "add", "crm", "--username=ada", as).has("does not accept them")
	o.werkWith("ada-password\n", 0, "connections", "add", "crm", "--username=ada", as).has("werk resume " + run)
	o.werk(0, "resume", run).has("customers of ada")
	o.werk(0, "connections", as).has("crm", "connected", "ada", "tracker", "none").lacks("ada-password")
	o.werk(3, "call", "sales", "customers", "{}").has("werk connections add crm --as operator")

	o.werk(2, "connections", "remove", "cmr", as).has(`did you mean "crm"`)
	o.werk(0, "connections", "remove", "crm", as)
	o.sit("run", "sales", "customers {}", as).expect("Connect an account of ada@example.com at 127.0.0.1").
		types("y").expect("Username:").types("boss").expect("Password:").types("wrong").expect("does not accept them").
		expect("[y]es").types("y").expect("Username:").types("boss").expect("Password:").types("boss-password").
		expect("customers of boss").exits(0)
	o.sit("run", "sales", "tracker_connect {}", as).expect("[n]o").types("n").expect("chose not to connect").exits(0)

	o.werk(2, "connections", "reset").has("add --yes")
	o.werk(0, "connections", "reset", "--yes")
	o.werk(0, "connections", as, "--json").lacks("connected")
}

func TestAnOAuthLoginComesBackToTheCommand(t *testing.T) {
	t.Parallel()
	provider := oauthtest.Start(t)
	const client = "{oauth2: {auth_url: %[1]s/authorize, token_url: %[1]s/token, client_id: %s, client_secret: %s}}"
	o := newSalesDesk(t, provider, fmt.Sprintf(client, provider.URL, oauthtest.ClientID, oauthtest.ClientSecret))
	add := o.command("connections", "add", "crm")
	output, err := add.StderrPipe()
	o.must(err)
	o.must(add.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), provider.URL) {
			response, err := http.Get(provider.Agree(t, lines.Text(), "ada@example.com"))
			o.must(err)
			response.Body.Close()
		}
	}
	o.must(add.Wait())
	provider.RevokeAccess("ada@example.com")
	o.werk(0, "call", "sales", "customers", "{}").has("customers of ada@example.com")
}

func TestChecksAndEvalsSayWhichAccountIsMissing(t *testing.T) {
	t.Parallel()
	o := newSalesDesk(t, oauthtest.Start(t), "basic")
	o.write("workflows/daily.yaml", "schedule: {cron: '0 8 * * *'}\nsteps: [{id: list, tool: crm.customers}]")
	o.write("evals/api.yaml", "agent: sales\ncases: [{ask: 'customers {}', calls: [{tool: customers}]}]")
	o.write("evals/fixed.yaml", "agent: sales\ncases: [{ask: 'customers {}', calls: [{tool: customers, result: 0}]}]")
	o.write("evals/server.yaml", "agent: sales\ncases: [{ask: 'tracker_tickets {}', calls: [{tool: tracker_tickets}]}]")
	const unattended = "workflow daily: it runs by itself as operator, who has not connected an account for crm"
	o.werk(0, "check").has(unattended, "0 connected").lacks(personal.KeyVariable)
	o.werk(1, "eval", "api").has("account error: operator has not connected an account for crm")
	o.werk(0, "eval", "fixed").has("1/1 passed")
	o.werk(2, "eval", "server").has("tracker lists its tools only once operator has connected")
	o.werk(2, "lint", "--mcp", "tracker").has("werk connections add tracker")
	o.werk(0, "lint").lacks("warning: tracker_connect")

	for _, name := range []string{"crm", "tracker"} {
		o.werkWith("ada-password", 0, "connections", "add", name, "--username=ada")
	}
	o.werk(0, "check").has("1 connected").lacks(unattended)
	o.werk(0, "eval", "api").has("1/1 passed")
	o.werk(0, "eval", "server").has("1/1 passed")
	o.werk(0, "lint", "--mcp", "tracker").has("tickets")
	o.werk(0, "lint").lacks("warning: tracker_connect")
}

func TestCheckWarnsOfAKeyThatOtherNodesLack(t *testing.T) {
	t.Parallel()
	o := newSalesDesk(t, oauthtest.Start(t), "basic")
	database := "WERK_DATABASE=" + testenv.Postgres(t) + "\n"
	o.write(".env", database)
	o.werk(0, "check").has("give it to every node as " + personal.KeyVariable)
	o.write(".env", database+personal.KeyVariable+"=short")
	o.werk(2, "check").has("needs 32 random characters")
	o.write(".env", database+personal.KeyVariable+"="+strings.Repeat("0123456789", 4))
	o.werk(0, "check").lacks(personal.KeyVariable)
}
