package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
)

// A served is a werk process that serves, and a client of it with a cookie jar.
type served struct {
	*testOffice
	process   *exec.Cmd
	announced map[string]string
	client    http.Client
}

func (o *testOffice) serving(command ...string) *served {
	o.t.Helper()
	if runtime.GOOS == "windows" {
		o.t.Skip("a process cannot be interrupted there")
	}
	args := append([]string{"-C", o.dir, "--json"}, append(command, "--addr", "0")...)
	s := &served{testOffice: o, process: exec.CommandContext(o.t.Context(), o.binary, args...)}
	s.process.Env = []string{"WERK_TEST_AS_MAIN=1", "HOME=" + o.dir}
	s.client.Jar, _ = cookiejar.New(nil)
	output, err := s.process.StdoutPipe()
	o.must(err)
	o.must(s.process.Start())
	o.must(json.NewDecoder(output).Decode(&s.announced))
	return s
}

func (s *served) call(token, method, path, body string) gjson.Result {
	s.t.Helper()
	request, err := http.NewRequest(method, s.announced["url"]+"/api/v1"+path, strings.NewReader(body))
	if s.must(err); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.client.Do(request)
	s.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if s.must(err); response.StatusCode >= 300 {
		s.t.Fatalf("%s %s: %s", method, path, text)
	}
	return gjson.ParseBytes(text)
}

func (s *served) interrupt() {
	s.t.Helper()
	s.must(s.process.Process.Signal(os.Interrupt))
	s.must(s.process.Wait())
}

func TestServerAndCommandLineShareRunsAcrossAKill(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	token := strings.TrimSpace(o.werk(0, "token").out)
	s := o.serving("serve")
	if !strings.HasPrefix(s.announced["setup_link"], s.announced["url"]+"/login#") {
		t.Errorf("announced %v", s.announced)
	}
	o.werk(2, "serve", "--addr", strings.TrimPrefix(s.announced["url"], "http://")).has("--addr")
	run := "/runs/" + s.call(token, "POST", "/runs", `{"agent":"office","message":"`+officeQuestion+`"}`).Get("run").Str
	pending := s.call(token, "GET", run+"?wait=60", "").Get("pending.#.id").Array()
	o.must(s.process.Process.Kill())
	_ = s.process.Wait()

	s = o.serving("serve")
	defer s.interrupt()
	s.call(token, "POST", "/requests/"+pending[0].Str+"/decision", `{"decision":"deny","text":"over HTTP"}`)
	s.call(token, "GET", run+"?wait=60", "")
	o.werk(0, "deny", pending[1].Str)
	if done := s.call(token, "GET", run+"?wait=60", ""); done.Get("status").Str != "completed" || !strings.Contains(done.Get("text").Str, "over HTTP") {
		t.Errorf("the run: %s", done)
	}
}

func TestDemoLinkLogsInAndItsFirstQuestionWorks(t *testing.T) {
	t.Parallel()
	s := (&testOffice{t: t, dir: t.TempDir(), binary: os.Args[0]}).serving("demo")
	_, secret, _ := strings.Cut(s.announced["login_link"], "#")
	question := s.call("", "POST", "/session/link", `{"token":"`+secret+`"}`).Get("hints.0").Raw
	run := s.call("", "POST", "/runs", `{"agent":"office","message":`+question+`}`).Get("run").Str
	if got := s.call("", "GET", "/runs/"+run+"?wait=60", ""); got.Get("pending.0.tool").Str != "send_reminder" {
		t.Errorf("the run: %s", got)
	}
	s.interrupt()
	if _, err := os.Stat(s.announced["dir"]); err == nil {
		t.Errorf("%s was left behind", s.announced["dir"])
	}
}

func TestUsersTokensAndPurge(t *testing.T) {
	t.Parallel()
	o := scriptedOffice(t, clerk)
	o.werk(0, "users").has("no accounts")
	o.werk(0, "users", "add", "Ada@example.com", "--teams", "sales,accounting").has("ada@example.com (member, accounting, sales)", "/login#werk_")
	o.werkWith("a long password\r\n", 0, "users", "add", "root@example.com", "--role", "admin", "--password").lacks("/login#")
	o.werk(2, "users", "add", "ada@example.com").has("already has an account")
	o.werk(2, "users", "add", "eve").has("ada@example.com")
	o.werk(2, "users", "add", "eve@example.com", "--role", "boss").has("admin or member")
	o.werk(2, "users", "set", "root@example.com", "--disabled").has("last admin")
	o.werk(0, "users", "set", "ada@example.com", "--name", "Ada")
	o.werk(0, "users").has("ada@example.com", "Ada", "accounting, sales", "root@example.com", "admin")

	token := lastLine[accounts.Credential](o.werk(0, "token", "--as", "ada@example.com", "--json"))
	o.werk(2, "token", "--as", "eve@example.com")
	o.werk(0, "token", "list").has(token.ID, "ada@example.com").lacks(token.Secret)
	o.werk(0, "token", "revoke", token.ID)
	o.werk(2, "token", "revoke", token.ID)

	hers := lastLine[werk.Summary](o.werk(3, "run", "office", officeQuestion, "--as", "ada@example.com", "--json"))
	other := lastLine[werk.Summary](o.werk(3, "run", "office", officeQuestion, "--json"))
	o.werk(2, "purge")
	o.werk(2, "purge", "--thread", hers.Thread, "--user", "operator")
	o.werk(2, "purge", "--user", "eve@example.com")
	o.werk(0, "purge", "--idle-days", "1").has("erased: 0")
	o.werk(0, "users", "remove", "ada@example.com")
	o.werk(0, "pending").has(other.Pending[0].ID).lacks(hers.Pending[0].ID)
	o.werk(0, "purge", "--user", "Ada@example.com", "--json").has(hers.Thread)
	o.werk(0, "purge", "--thread", other.Thread).has("erased: 1")
	o.werk(0, "runs").lacks(hers.ID, other.ID)
}

func TestTheDemoBooksAnInvoiceAfterItIsStartedAgain(t *testing.T) {
	t.Parallel()
	o := &testOffice{t: t, dir: t.TempDir(), binary: os.Args[0]}
	start := func() *served {
		s := o.serving("demo", "--keep", filepath.Join(o.dir, "kept"))
		_, secret, _ := strings.Cut(s.announced["login_link"], "#")
		s.call("", "POST", "/session/link", `{"token":"`+secret+`"}`)
		return s
	}
	s := start()
	await := func(path, query, want string) gjson.Result {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
			got := s.call("", "GET", path, "")
			if got.Get(query).Raw == want {
				return got
			}
			if time.Now().After(deadline) {
				t.Fatalf("%s gives %s", path, got)
			}
		}
	}
	waiting := await("/requests", "#", "2").Get("#.id").Array()
	s.interrupt()

	s = start()
	defer s.interrupt()
	await("/triggers", `#(origin="mail").state`, `"active"`)
	for _, id := range waiting {
		s.call("", "POST", "/requests/"+id.Str+"/decision", `{"decision":"approve"}`)
	}
	runs := await("/runs?agent=workflow:invoice_intake", `#(status="completed")#|#`, "2")
	if runs.Get("#").Int() != 3 {
		t.Errorf("the three mails have the runs %s", runs)
	}

	note := filepath.Join(o.dir, "note.txt")
	o.must(os.WriteFile(note, []byte("Call Meyer on Friday."), 0o600))
	kept := &testOffice{t: t, dir: s.announced["dir"], binary: o.binary}
	kept.werk(0, "run", "office", "What is this?", "--attach", note).has("Call Meyer on Friday.")
}
