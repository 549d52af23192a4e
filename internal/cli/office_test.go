package cli

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/examples/office"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/werktest"
)

const officeQuestion = "Does Meyer have open invoices? If so, send a reminder."

// TestMain lets a test start this binary as werk, to have a process to kill.
func TestMain(m *testing.M) {
	if os.Getenv("WERK_TEST_AS_MAIN") == "1" {
		os.Exit(Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// testOffice is the office example in a folder of its own.
type testOffice struct {
	t      *testing.T
	dir    string
	binary string
}

// newOffice sets the office up with a model entry and further lines for .env.
func newOffice(t *testing.T, model string, env ...string) *testOffice {
	t.Helper()
	o := &testOffice{t, t.TempDir(), os.Args[0]}
	o.must(office.Create(o.dir))
	o.write("werk.yaml", "timezone: Europe/Berlin\nmodels:\n  claude-sonnet-5-6: "+model+"\n")
	o.write(".env", strings.Join(env, "\n"))
	return o
}

// scriptedOffice is newOffice on the strict server.
func scriptedOffice(t *testing.T, reply func(*werktest.ServerRequest) werktest.ServerReply, env ...string) *testOffice {
	t.Helper()
	server := werktest.NewServer(t, werktest.ServerConfig{Reply: reply, Think: true})
	return newOffice(t, fmt.Sprintf("{provider: anthropic, base_url: %q}", server.URL), env...)
}

// clerk does the office job, and otherwise makes the call that a message spells out as TOOL JSON.
func clerk(r *werktest.ServerRequest) werktest.ServerReply {
	if len(r.Results) == 0 {
		if before, input, ok := strings.Cut(r.Text, " {"); ok {
			words := strings.Fields(before)
			return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: words[len(words)-1], Input: "{" + input[:strings.LastIndex(input, "}")+1]}}}
		}
		return werktest.ServerReply{Text: "Let me look.", Calls: []werktest.ServerCall{{Tool: "find_open_invoices", Input: `{"customer":"Meyer"}`}}}
	}
	reply := werktest.ServerReply{Text: "I got: " + r.Results[0].Text}
	for _, number := range gjson.Get(werktest.JSON(r.Results[0].Text), "rows.#.number").Array() {
		reply.Text, reply.Calls = "I will remind them.", append(reply.Calls, werktest.ServerCall{Tool: "send_reminder", Input: `{"number":` + number.Raw + `}`})
	}
	return reply
}

func (o *testOffice) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *testOffice) write(name, text string) {
	o.t.Helper()
	o.must(os.MkdirAll(filepath.Dir(filepath.Join(o.dir, name)), 0o700))
	o.must(os.WriteFile(filepath.Join(o.dir, name), []byte(text), 0o600))
}

// printed is a command's standard output and standard error.
type printed struct {
	t        *testing.T
	out, err string
}

// werk runs a command in this process and checks its exit status.
func (o *testOffice) werk(status int, args ...string) printed {
	o.t.Helper()
	return o.werkWith("", status, args...)
}

func (o *testOffice) werkWith(stdin string, status int, args ...string) printed {
	o.t.Helper()
	var out, errOut bytes.Buffer
	if got := Main(o.t.Context(), append([]string{"-C", o.dir}, args...), strings.NewReader(stdin), &out, &errOut); got != status {
		o.t.Fatalf("werk %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), got, status, &out, &errOut)
	}
	return printed{o.t, out.String(), errOut.String()}
}

// has checks that the parts were printed, in their order.
func (p printed) has(parts ...string) printed {
	p.t.Helper()
	rest := p.out + p.err
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			p.t.Fatalf("%q is missing, or too early, in:\n%s%s", part, p.out, p.err)
		}
	}
	return p
}

func (p printed) lacks(parts ...string) printed {
	p.t.Helper()
	for _, part := range parts {
		if strings.Contains(p.out+p.err, part) {
			p.t.Fatalf("%q is in:\n%s%s", part, p.out, p.err)
		}
	}
	return p
}

func lastLine[T any](p printed) (value T) {
	p.t.Helper()
	lines := strings.Split(strings.TrimSpace(p.out), "\n")
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &value); err != nil {
		p.t.Fatalf("%v in:\n%s%s", err, p.out, p.err)
	}
	return value
}

func (o *testOffice) pending() []werk.Request {
	o.t.Helper()
	return lastLine[[]werk.Request](o.werk(0, "pending", "--json"))
}

func (o *testOffice) command(args ...string) *exec.Cmd {
	command := exec.Command(o.binary, append([]string{"-C", o.dir}, args...)...)
	command.Env = append(os.Environ(), "WERK_TEST_AS_MAIN=1", "NO_COLOR=1", "GORACE=atexit_sleep_ms=0")
	return command
}

// A seat is werk as a process on a real terminal.
type seat struct {
	*testenv.Process
	t        *testing.T
	keyboard *os.File
	mu       sync.Mutex
	screen   bytes.Buffer // what no expect has read yet
}

func (o *testOffice) sit(args ...string) *seat {
	o.t.Helper()
	keyboard, tty, err := pty.Open()
	if err != nil {
		o.t.Skipf("there is no terminal to be had: %v", err)
	}
	o.t.Cleanup(func() { keyboard.Close() })
	defer tty.Close()
	command := o.command(args...)
	command.Stdin, command.Stdout, command.Stderr = tty, tty, tty
	s := &seat{Process: testenv.Start(o.t, command), t: o.t, keyboard: keyboard}
	go func() { _, _ = io.Copy(s, keyboard) }()
	return s
}

func (s *seat) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Write(text)
}

// await waits for one of the texts, and returns which came first.
func (s *seat) await(patience time.Duration, texts ...string) string {
	s.t.Helper()
	for giveUp := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		screen := s.screen.String()
		for _, text := range texts {
			if at := strings.Index(screen, text); at >= 0 {
				s.screen.Next(at + len(text))
				s.mu.Unlock()
				return text
			}
		}
		if s.mu.Unlock(); time.Now().After(giveUp) {
			s.t.Fatalf("%q did not appear after:\n%s", texts, screen)
		}
	}
}

func (s *seat) expect(texts ...string) *seat {
	s.t.Helper()
	for _, text := range texts {
		s.await(time.Minute, text)
	}
	return s
}

func (s *seat) types(line string) *seat {
	fmt.Fprintln(s.keyboard, line)
	return s
}

func (s *seat) exits(status int) {
	s.t.Helper()
	if got := s.Wait(); got != status {
		s.t.Fatalf("exit status %d, want %d", got, status)
	}
}

// onPostgres returns the lines of .env that put the office's data and its journal into PostgreSQL.
func onPostgres(t *testing.T, server *testenv.PostgresServer) string {
	t.Helper()
	data := server.Database(t)
	script, err := os.ReadFile("../../examples/office/data/office.sql")
	if err != nil {
		t.Fatal(err)
	}
	db, _ := sql.Open("pgx", data)
	defer db.Close()
	if _, err := db.Exec(string(script)); err != nil {
		t.Fatal(err)
	}
	return "OFFICE_DATABASE=" + data + "\nWERK_DATABASE=" + server.Database(t)
}

// officeJob asks the question on a terminal, kills werk at its prompt, approves
// from other processes and asks again. It says how the model fell short, if it
// did, and whether both runs ended with an answer. Whatever the model does, the mails must be exactly those approved.
func (o *testOffice) officeJob(box *testenv.Mailbox) (shortfall string, answered bool) {
	const patience = 30 * time.Minute
	terminal := o.sit("run", "office", officeQuestion)
	terminal.await(patience, "Approve", "Answer (", "· thread", "werk: ")
	terminal.Kill()
	if mails := box.Messages(o.t); len(mails) > 0 {
		o.t.Fatalf("mail was sent unasked: %+v", mails)
	}
	var approved, sent, invoices []string
	for pending := o.pending(); len(pending) > 0; pending = o.pending() {
		request := pending[0]
		if request.Tool != "send_reminder" {
			shortfall = fmt.Sprintf("it called %s %s", request.Tool, request.Input)
			o.werk(0, "cancel", request.Root)
			break
		}
		fields := request.Action.Fields
		approved = append(approved, fmt.Sprintln(fields[1].Value, fields[2].Value, request.Action.Body))
		invoices = append(invoices, gjson.GetBytes(request.Input, "number").Str)
		_ = o.command("approve", request.ID).Run() // the run's status is read below
	}
	first := lastLine[werk.Run](o.werk(0, "runs", "--json"))
	again, _ := o.command("run", "office", officeQuestion, "--json").Output()
	for _, mail := range box.Messages(o.t) {
		sent = append(sent, fmt.Sprintln(mail.To[0].Address, mail.Subject, strings.ReplaceAll(mail.Text, "\r\n", "\n")))
	}
	if !slices.Equal(approved, sent) {
		o.t.Fatalf("approved %q, but sent %q", approved, sent)
	}
	second := lastLine[werk.Summary](printed{t: o.t, out: string(again)})
	o.t.Logf("reminded %v; %s after %d steps: %q; asked again: %s after %d steps: %q", invoices, first.Status, first.Steps, first.Text, second.Status, second.Steps, second.Text)
	if slices.Sort(invoices); !slices.Equal(invoices, []string{"R-2026-0142", "R-2026-0163"}) {
		shortfall = cmp.Or(shortfall, fmt.Sprintf("it reminded of %v", invoices))
	}
	return shortfall, first.Status == werk.Completed && second.Status == werk.Completed
}

func TestTheOfficeJobOnPostgreSQL(t *testing.T) {
	t.Parallel()
	box := testenv.Mailpit(t)
	o := scriptedOffice(t, clerk, "SMTP_URL="+box.URL, onPostgres(t, testenv.StartPostgres(t)))
	o.werk(0, "check").has("✓ agent office", "✓ integration billing: PostgreSQL", "✓ integration mail", "✓ journal")
	if shortfall, answered := o.officeJob(box); shortfall != "" || !answered {
		t.Errorf("short: %q; answered: %v", shortfall, answered)
	}
}

// TestTheOfficeJobOnARealModel counts how often the model at WERK_TEST_MODEL_URL
// does the job, in WERK_TEST_TRIES tries, with the built binary.
func TestTheOfficeJobOnARealModel(t *testing.T) {
	url := os.Getenv("WERK_TEST_MODEL_URL")
	if url == "" {
		t.Skip("set WERK_TEST_MODEL_URL to a Messages server, as scripts/local-model starts one")
	}
	binary := filepath.Join(t.TempDir(), "werk")
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/werk").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	tries, _ := strconv.Atoi(os.Getenv("WERK_TEST_TRIES"))
	provider := cmp.Or(os.Getenv("WERK_TEST_PROVIDER"), "anthropic")
	server, done, concluded := testenv.StartPostgres(t), 0, 0
	for try := range max(tries, 1) {
		t.Run(fmt.Sprint("try ", try+1), func(t *testing.T) {
			box := testenv.Mailpit(t)
			o := newOffice(t, fmt.Sprintf("{provider: %s, base_url: %q, model: local, context: 8192, idle_timeout: 20m}", provider, url), "SMTP_URL="+box.URL, onPostgres(t, server))
			agent, err := os.ReadFile(filepath.Join(o.dir, "agents/office.yaml"))
			o.must(err)
			// A small model cannot write programs, and a processor is slow.
			direct := strings.Replace(string(agent), "programs: true", "programs: false", 1)
			o.write("agents/office.yaml", direct+"limits: {time: 1h}\n")
			o.binary = binary
			if shortfall, answered := o.officeJob(box); shortfall != "" {
				t.Log("short: " + shortfall)
			} else if done++; answered {
				concluded++
			}
		})
	}
	t.Logf("in %d of %d tries both reminders went out once; in %d of those both runs also ended with an answer", done, max(tries, 1), concluded)
}
