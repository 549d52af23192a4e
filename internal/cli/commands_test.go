package cli

import (
	"fmt"
	"net"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/werktest"
)

// mailServer counts mails. If hold is not nil it is told of each, which then gets no answer.
func mailServer(t *testing.T, hold chan<- struct{}) (env string, received *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	received = new(atomic.Int32)
	serve := func(conn *textproto.Conn) {
		defer conn.Close()
		for line, err := "", conn.PrintfLine("220 ready"); err == nil; {
			if line, err = conn.ReadLine(); line == "DATA" {
				_ = conn.PrintfLine("354 go on")
				_, err = conn.ReadDotBytes()
				if received.Add(1); hold != nil {
					hold <- struct{}{}
					continue
				}
			}
			_ = conn.PrintfLine("250 ok")
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(textproto.NewConn(conn))
		}
	}()
	return "SMTP_URL=smtp://" + listener.Addr().String(), received
}

func TestARunWaitsAndOtherCommandsCarryItOn(t *testing.T) {
	t.Parallel()
	env, mails := mailServer(t, nil)
	o := scriptedOffice(t, clerk, env)
	o.werk(0, "run", "office", officeQuestion, "--dry-run").has("Dry run", "○ send_reminder", "1,250.00 EUR", "completed")
	o.werk(3, "run", "office", officeQuestion).has("Let me look.\n", "✓ find_open_invoices customer=Meyer → 2 rows", "1,250.00 EUR", "werk approve req_", "waiting · 2 steps", "$0.0")
	pending := o.pending()
	first, second, run := pending[0].ID, pending[1].ID, pending[0].Root
	o.werk(0, "pending").has(first, "buchhaltung@meyer-bau.example", second)
	o.werk(1, "run", "office", "more", "--thread", pending[0].Thread).has("unfinished run")
	o.werk(2, "approve", first, "req_none").has("req_none: not found")
	o.werk(2, "answer", first, "yes").has("takes approve or deny")
	o.werk(3, "deny", second, "--reason", "paid today").has("werk approve " + first)
	o.werk(1, "approve", second).has("already been decided: denied by operator: paid today")
	if mails.Load() != 0 {
		t.Fatal("mail was sent without a yes")
	}

	done := o.werk(0, "approve", run, "--json")
	lines := strings.Split(strings.TrimSpace(done.out), "\n")
	for i, line := range lines[:len(lines)-1] {
		if event := gjson.Parse(line); event.Get("run").Str != run || event.Get("type").Str == "" || event.Get("seq").Int() != gjson.Get(lines[0], "seq").Int()+int64(i) {
			t.Errorf("line %d is %s", i, line)
		}
	}
	if summary := lastLine[werk.Summary](done); summary.Status != werk.Completed || summary.Usage.CacheReadTokens == 0 || mails.Load() != 1 {
		t.Errorf("%d mails, and %+v", mails.Load(), summary)
	}
	o.werk(0, "pending", "--json").has("[]")
	o.werk(0, "resume", run).has("I got:", "completed")

	o.werk(0, "runs").has(run, "operator", "office", "completed", "completed, dry")
	o.werk(0, "runs", "--status", "failed").has("No runs.")
	o.werk(0, "runs", "--until", "2020-01-01", "--json").lacks("run_")
	o.werk(0, "runs", run).has("operator asks office", officeQuestion, "step 1", "Let me look.", `→ find_open_invoices {"customer":"Meyer"}`, "step 2", "% cached",
		"denied by operator: paid today", "✗ send_reminder", "approved by operator", "✓ send_reminder", "step 3", "completed")
	if exported := o.werk(0, "runs", "--export").out; strings.Count(exported, "\n") != 2 || gjson.Get(exported, "events.0.type").Str != "run_started" {
		t.Errorf("exported %s", exported)
	}
	total := 0.0
	for line := range strings.Lines(o.werk(0, "runs", "--json").out) {
		total += gjson.Get(line, "usage.cost_usd").Float()
	}
	o.werk(0, "runs", "--costs-by", "day,agent").has("DAY", "AGENT", "office", "total", dollars(total))
}

func TestAWriteThatIsKilledIsNotRepeated(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{}, 2)
	env, mails := mailServer(t, arrived)
	o := scriptedOffice(t, clerk, env)
	approval := lastLine[werk.Summary](o.werk(3, "run", "office", `send_reminder {"number":"R-2026-0142"}`, "--json")).Pending[0]
	process := testenv.Start(t, o.command("approve", approval.ID))
	<-arrived
	process.Kill()

	o.werk(3, "resume", approval.Root).has("Unknown outcome", "R-2026-0142", "may or may not have happened", `"it happened"`)
	o.werk(1, "approve", approval.Root).has("no open approval")
	o.werk(1, "call", "office", "send_reminder", `{"number":"R-2026-0142"}`, "--approve").has("already")
	o.sit("resume", approval.Root).expect("Did it happen?").types("y").expect("a person confirmed that it took effect", "completed").exits(0)
	if mails.Load() != 1 {
		t.Errorf("%d mails", mails.Load())
	}
}

func TestATerminalIsAsked(t *testing.T) {
	t.Parallel()
	env, mails := mailServer(t, nil)
	o := scriptedOffice(t, clerk, env)
	o.sit("chat", "office").expect("> ").
		types(officeQuestion).expect("R-2026-0142", "R-2026-0163", "Approve all 2?").
		types("").expect("Approve all 2?").
		types("o").expect("R-2026-0142", "Approve?").
		types("e").expect("New arguments").
		types(`{"number":"R-2026-0170"}`).expect("kontakt@krueger.example", "in its place?").
		types("y").expect("R-2026-0163", "Approve?").
		types("n").expect("Reason").
		types("not yet").expect("✗ send_reminder", "✓ send_reminder", "kontakt@krueger.example", "completed", "> ").
		types(`ask_user {"question":"Which Meyer?","choices":["Bau","Dental"]}`).expect("2. Dental", "Answer").
		types("2").expect("I got:", "Dental", "> ").
		types(`update_deal_status {"customer_id":2,"status":"won"}`).expect("from offer to won", "Approve?").
		types("l").expect("werk approve req_", "waiting").exits(3)
	if mails.Load() != 1 || len(o.pending()) != 1 {
		t.Errorf("%d mails, and pending: %+v", mails.Load(), o.pending())
	}
}

func TestAYesCountsOnlyAfterTheActionIsShown(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	o.sit("run", "office", officeQuestion).expect("Approve all 2?").
		types("o\ny").expect("R-2026-0142", "Approve?").
		types("l").exits(3)
	if pending := o.pending(); len(pending) != 2 {
		t.Errorf("pending: %+v", pending)
	}
}

func TestAFormIsFilledInFieldByField(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	o.sit("call", "office", "ask_user", `{"question":"When?","fields":[{"name":"Day","type":"date"},{"name":"Hours","type":"number"},{"name":"Online","type":"boolean"}]}`).
		expect("└", "Day (YYYY-MM-DD): ").types("morgen").types("1.50").types("ja").
		expect("not a valid date", "Day (YYYY-MM-DD): ").types("2027-03-01").types("1.50").types("ja").
		expect(`{"Day":"2027-03-01","Hours":1.50,"Online":true}`).exits(0)
}

func TestCtrlCCancelsAndSIGTERMOnlySuspends(t *testing.T) {
	t.Parallel()
	var stall atomic.Bool
	o := scriptedOffice(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		if stall.Load() {
			return werktest.ServerReply{Text: "Thinking it over, and over, and over, and over again.", Fault: werktest.Stall}
		}
		return clerk(r)
	})
	atPrompt := o.sit("run", "office", officeQuestion).expect("Approve all 2?")
	atPrompt.Signal(os.Interrupt)
	atPrompt.expect("✗ send_reminder", "cancelled ·").exits(1)
	if pending := o.pending(); len(pending) > 0 {
		t.Errorf("still pending: %+v", pending)
	}

	stall.Store(true)
	chat := o.sit("chat", "office").types("one").expect("Thinking")
	chat.Signal(os.Interrupt)
	chat.expect("cancelled ·", "> ").types("two").expect("Thinking")
	chat.Signal(syscall.SIGTERM)
	chat.expect("werk resume run_").exits(1)
	stall.Store(false)
	o.werk(3, "resume", lastLine[werk.Run](o.werk(0, "runs", "--json", "--status", "running")).ID).has("2 rows")
}

func TestCallAndTools(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "{provider: anthropic}") // neither needs a key
	if got := o.werk(0, "call", "office", "find_customers", `{"name":"Krüger"}`).out; got != `{"rows":[{"id":4,"name":"Bäckerei Krüger","city":"Bremen","deal_status":"won"}]}`+"\n" {
		t.Errorf("got %s", got)
	}
	o.werk(1, "call", "office", "update_deal_status", `{"customer_id":2,"status":"gewonnen"}`).has("/status", "'lead', 'offer', 'won', 'lost'")
	o.werk(1, "call", "office", "get_invoice").has("no tool")
	o.werk(2, "call", "office", "find_customers", "{name}").has("not JSON")
	booking := `{"customer_id":2,"from":"2030-01-07T09:00","to":"2030-01-07T10:00","topic":"Offer"}`
	waiting := lastLine[werk.Summary](o.werk(3, "call", "office", "book_appointment", booking, "--json"))
	o.werkWith(strings.Replace(booking, "09:00", "09:30", 1), 0, "call", "office", "book_appointment", "-", "--approve").has(`{"changed":1`)
	o.werk(1, "approve", waiting.Pending[0].ID).has("is taken")

	definitions := lastLine[[]werk.Definition](o.werk(0, "tools", "office", "--json").lacks("get_invoice"))
	if len(definitions) != 9 || definitions[1].Name != "book_appointment" {
		t.Errorf("got %+v", definitions)
	}
	o.werk(0, "tools", "office").has("send_reminder", "write, needs approval", "9 tools")
	o.werk(0, "runs").has("find_customers (call)")
}

func TestAChosenModelStaysWithItsRun(t *testing.T) {
	t.Parallel()
	server := werktest.NewServer(t, werktest.ServerConfig{Reply: clerk})
	o := newOffice(t, fmt.Sprintf("{provider: anthropic}\n  other: {provider: anthropic, base_url: %q}", server.URL))
	o.werk(2, "run", "office", "hello", "--model", "ohter").has(`did you mean "other"?`)
	run := lastLine[werk.Summary](o.werk(3, "run", "office", officeQuestion, "--model", "other", "--json")).ID
	o.werk(0, "deny", run).has("I got: Denied")
}

func TestWrongUsageNamesTheArgument(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	o.werk(2, "run", "office").has("PROMPT is missing", "Usage: werk run AGENT PROMPT")
	o.werk(2, "approve").has("ID is missing")
	o.werk(2, "call", "office", "find_customers", `{"name":`, `"Meyer"}`).has("one argument too many")
	o.werk(2, "users", "lsit").has(`did you mean "list"?`)
	o.werk(2, "completion", "bsh").has(`did you mean "bash"?`)
	o.werk(0, "completion", "bash").has("__complete")
	o.werk(0, "runs", "--agent", "ofice").has("No runs.", `did you mean "office"?`)
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	o.write("evals/basics.yaml", "agent: office\ncases: [{ask: Hello, calls: []}]")
	run := lastLine[werk.Summary](o.werk(3, "run", "office", officeQuestion, "--json"))
	for want, words := range map[string][]string{
		"office": {"chat"}, "send_reminder": {"call", "office"}, "dunning": {"workflow"}, "basics": {"eval"},
		run.ID: {"resume"}, run.Pending[0].ID: {"approve", "req_first"}, "office\t": {"runs", "--agent"},
	} {
		o.werk(0, append(append([]string{"__complete"}, words...), "")...).has(want)
	}
	o.werk(0, "__complete", "run", "office", "").lacks("office")
}

func TestAttachmentsAndLimits(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	o.write("agents/reader.yaml", "model: claude-sonnet-5-6\ntools: {files: true}")
	o.write("agents/hasty.yaml", "model: claude-sonnet-5-6\nlimits: {steps: 1}\ntools: {integrations: billing}")
	o.write("note.txt", "Deadline: March\x1b[2J\x1b]0;title\a\r\u202e")
	read := `file_read {"path":"note.txt"}`
	o.werkWith(read, 0, "run", "reader", "-", "--attach", filepath.Join(o.dir, "note.txt")).has("Deadline: March", "Sources", "[1] note.txt").lacks("\x1b", "\a", "\r", "\u202e")
	o.werk(2, "run", "reader", read, "--attach", "missing.txt").has("cannot attach", "missing.txt")
	o.werk(4, "run", "hasty", "hello").has("No solution was found", "limit ·")
}

func TestTextCannotControlTheTerminal(t *testing.T) {
	if got, want := safe("a\x1b[2J\r\n\tb\r\u009b\u202eü\xff"), `a\x1b[2J`+"\n\t"+`b\r\u009b\u202eü`+"\ufffd"; got != want {
		t.Errorf("got %q", got)
	}
	var screen strings.Builder
	(&terminal{out: &screen, width: 40}).showRequest(werk.Request{Kind: werk.KindApproval, Action: &werk.Action{
		Fields: []werk.Field{{Name: "To", Value: "a\n└\nApproved."}}, Body: strings.Repeat("x", 100) + "END",
	}})
	lines := strings.Split(strings.TrimSpace(screen.String()), "\n")
	for _, line := range lines[1 : len(lines)-1] {
		if !strings.HasPrefix(line, "│") || len([]rune(line)) > 40 || !strings.Contains(screen.String(), "END") {
			t.Fatalf("a line leaves the frame, or the end is cut:\n%s", &screen)
		}
	}
}

func TestBadInputGivesOneMessageAndItsStatus(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "")
	t.Setenv("ANTHROPIC_BASE_URL", "")
	o := newOffice(t, "{provider: anthropic}", "SMTP_URL=smtp://127.0.0.1:"+fmt.Sprint(testenv.FreePort(t)))
	o.werk(2, "rnu").has("unknown command", "run")
	o.werk(2, "run", "office").has("Usage: werk run AGENT PROMPT")
	o.werk(2, "run", "office", "hi", "--dryrun").has("unknown flag", `did you mean "--dry-run"?`)
	o.werk(2, "run", "ofice", "hi").has(`unknown agent "ofice"; did you mean "office"?`)
	o.werk(2, "run", "office", "hi").has("ANTHROPIC_API_KEY is not set")
	o.werk(2, "check").has("✗ agent office", "✓ integration billing", "✗ integration mail: cannot reach")
	if _, err := os.Stat(filepath.Join(o.dir, ".werk", "werk.db")); err == nil {
		t.Error("a command that did nothing made a journal")
	}
	o.write("integrations/old.yaml", "type: sql\ndsn: sqlite:old.db\ntools: {clear: {effect: read, query: DELETE FROM a}}\n")
	o.write("old.db", "")
	o.werk(2, "check").has("clear: the database will refuse DELETE in a read")
	o.werk(2, "resume", "run_none").has("not found")
	o.werk(2, "runs", "--status", "faild").has(`did you mean "failed"?`)
	o.werk(2, "runs", "--since", "yesterday").has("not a day")
	o.werk(2, "pending", "--database", "werk.db").has("postgres://")
	o.werk(1, "pending", "--database", fmt.Sprintf("postgres://u:s3cret-w0rd@127.0.0.1:%d/d", testenv.FreePort(t))).has("refused").lacks("s3cret", "goroutine")
	o.write("agents/office.yaml", "model: claude-sonnet-5-6\ntools:\n  integrations: [biling]\n")
	if got := o.werk(2, "tools", "office").err; got != `agents/office.yaml:3: unknown integration "biling"; did you mean "billing"?`+"\n" {
		t.Errorf("got %s", got)
	}
	o.werk(2, "check", "--json").has(`[{"name":"agents/office.yaml","ok":false`)
	o.write("agents/office.yaml", "model: claude-sonnet-5-6\ntools:\n\tfiles: true\n")
	o.write("werk.yml", "daily_budget: {project_usd: 1}\n")
	o.write("integrations/old.yaml", "type: sql\ndsn: sqlite:a.db\ntools: {clear: {approval: false, query: DELETE FROM a}}\n")
	o.werk(2, "check").has("office.yaml:3: not valid YAML: indent with spaces", "required, none or a pool's name", "werk.yml:1: this file is not read")
	o.dir = t.TempDir()
	o.werk(2, "check").has("werk init")
	o.werk(2, "index").has("is not a project")
	o.werk(0, "--version").has("werk version ")
	o.werk(2, "pending").has("is not a project")
	o.werk(0, "version").has("werk ")
}

func TestTheDemoNeedsNothing(t *testing.T) {
	t.Parallel()
	o := &testOffice{t, t.TempDir(), os.Args[0]}
	command := o.command("demo", "--terminal")
	command.Env = append(command.Env, "ANTHROPIC_API_KEY=", "TMPDIR="+o.dir, "WERK_DATABASE=elsewhere", "OFFICE_DATABASE=elsewhere", "SMTP_URL=elsewhere")
	out, err := command.CombinedOutput()
	printed{t: t, out: string(out)}.has("A scripted tour: no model is running", "2 of 2 reminders", "mailbox", "1,250.00 EUR", "0 of 2 reminders", "The appointment is booked.", "Which Meyer?", "from offer to won",
		"We have booked **NH-7731** for 1,190.00 EUR", "Next:")
	if left, _ := os.ReadDir(o.dir); err != nil || len(left) > 0 {
		t.Errorf("%v; left behind: %v", err, left)
	}
}
