package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk/internal/testenv"
)

func TestTheDunningWorkflowNeedsNoModel(t *testing.T) {
	t.Parallel()
	env, mails := mailServer(t, nil)
	o := newOffice(t, "{provider: anthropic}", env)
	o.werk(2, "workflow", "duning").has(`did you mean "dunning"?`)
	o.werk(2, "workflow", "dunning", `{"costumer":"Meyer"}`).has("allowed are customer")
	o.werk(0, "workflow", "dunning", "--dry-run").has("R-2026-0170", "dry_run")
	o.werk(3, "workflow", "dunning", `{"customer":"Meyer"}`).has("R-2026-0142", "R-2026-0163")
	pending := o.pending()
	o.werk(3, "deny", pending[0].ID)
	o.werk(0, "approve", pending[1].ID, "--json").has(`"status":"denied"`, `"status":"done"`)
	o.werk(0, "workflow", "dunning", "--approve", "--json").has(`"status":"refused"`)
	if mails.Load() != 4 {
		t.Errorf("%d mails for four invoices", mails.Load())
	}
}

func TestTheOfficeBooksInRadicale(t *testing.T) {
	t.Parallel()
	address := strings.Replace(testenv.Radicale(t).Calendar(t), "office:password@", "", 1)
	o := newOffice(t, "{provider: anthropic}", "CALDAV_URL="+address, "CALDAV_USER=office", "CALDAV_PASSWORD=password")
	alternative, err := os.ReadFile(filepath.Join(o.dir, "alternatives", "calendar.yaml"))
	o.must(err)
	o.write("integrations/calendar.yaml", string(alternative))
	o.werk(0, "lint", "--json").lacks(`"warning"`)
	book := func(status int, from, to string, more ...string) printed {
		input := fmt.Sprintf(`{"customer_id":3,"from":"2027-03-29T%s","to":"2027-03-29T%s","topic":"Offer"}`, from, to)
		return o.werk(status, append([]string{"call", "office", "book_appointment", input}, more...)...)
	}
	book(3, "09:30", "10:30")
	book(0, "09:00", "10:00", "--approve").has("Offer: Schulz & Söhne KG", "09:00:00+02:00")
	o.werk(1, "approve", o.pending()[0].ID).has("the calendar is taken")
	o.werk(0, "call", "office", "check_availability", `{"from":"2027-03-29","to":"2027-03-29"}`).has(`"minutes":60`, `"minutes":480`)
}

// officialClient takes the TypeScript SDK from the reference server that is named first.
const officialClient = `
const [server, command, ...args] = process.argv.slice(1);
const load = require("module").createRequire(require("fs").realpathSync(server));
const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");
const { ElicitRequestSchema } = load("@modelcontextprotocol/sdk/types.js");
(async () => {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { answer: "the dentist" } }));
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
  for (const [name, input] of [["find_open_invoices", { customer: "Meyer" }], ["ask_user", { question: "Which Meyer?" }], ["send_reminder", { number: "R-2026-0142" }]]) {
    console.log((await client.callTool({ name, arguments: input })).content[0].text);
  }
  await client.close();
})();`

func TestTheOfficialClientCallsWerkMCP(t *testing.T) {
	t.Parallel()
	server := testenv.Need(t, "mcp-server-memory", "npm install -g @modelcontextprotocol/server-memory")
	env, mails := mailServer(t, nil)
	o := newOffice(t, "{provider: anthropic}", env)
	offer := o.command("mcp", "office")
	client := exec.Command("node", append([]string{"-e", officialClient, "--", server}, offer.Args...)...)
	client.Env = offer.Env
	output, err := client.CombinedOutput()
	for _, want := range []string{"find_open_invoices run_program send_reminder", "R-2026-0163", "the dentist", "waiting for a person"} {
		if err != nil || !strings.Contains(string(output), want) || mails.Load() != 0 {
			t.Fatalf("%v; %d mails; want %q in:\n%s", err, mails.Load(), want, output)
		}
	}
	if o.werk(0, "approve", o.pending()[0].ID); mails.Load() != 1 {
		t.Errorf("%d mails after the approval", mails.Load())
	}
	o.werk(0, "runs").has("send_reminder", "find_open_invoices")
}
