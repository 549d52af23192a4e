package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/records"
	"github.com/werk/werk/internal/testenv"
)

// offered returns the names of the tools in the model's latest request.
func (s *testSite) offered() (names string) {
	prompts := s.model.Prompts()
	for _, tool := range prompts[len(prompts)-1].Tools {
		names += tool.Name + " "
	}
	return names
}

func TestToolsTabShowsWhatTheModelGetsAndSavesToTheFile(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	page := bodyOf[agentPage](s.root.expect(200, "GET /agents/desk", nil).has(`"approval":"accounting"`, `"rule":"short-description"`, `"editable":true`))
	waiting := s.ada.ask("call send {}", werk.Waiting)
	var listed string
	for _, tool := range page.Tools {
		listed += tool.Name + " "
	}
	if listed != s.offered() || page.Tokens == 0 {
		t.Errorf("the page lists %s (%d tokens), and the model got %s", listed, page.Tokens, s.offered())
	}

	change := jsonObject{
		"version": page.Version, "preview": true, "instructions": "Be brief.\nBe kind.\n", "callable": false,
		"limits": jsonObject{"steps": 5, "cost_usd": 2, "time": "10m"}, "tools": jsonObject{"integrations": []string{}, "todos": true, "web": false},
	}
	s.root.expect(200, "PATCH /agents/desk", change).has(`"saved":false`, "update_todos", "+  todos: true")
	if s.read("agents/desk.yaml") != siteAgent {
		t.Error("a preview changed the file")
	}
	delete(change, "preview")
	saved := bodyOf[agentPage](s.root.expect(200, "PATCH /agents/desk", change).has(`"saved":true`))
	const want = "# The desk.\nmodel: obedient   # does as it is told\ntools:\n  integrations: []       # ours\n  todos: true\ninstructions: |\n  Be brief.\n  Be kind.\nlimits:\n  steps: 5\n"
	if got := s.read("agents/desk.yaml"); got != want {
		t.Errorf("the file is now:\n%s", got)
	}
	s.root.expect(200, "GET /agents/desk", nil).has(saved.Version)
	s.root.expect(409, "PATCH /agents/desk", change).has(`"code":"conflict"`)

	s.ada.expect(200, "POST /requests/"+waiting.Pending[0].ID+"/decision", `{"decision":"approve"}`)
	if s.ada.await(waiting, werk.Completed); s.written() != "" || strings.Contains(s.offered(), "send") {
		t.Errorf("after the switch: written %q, offered %s", s.written(), s.offered())
	}
}

func TestEditThatWouldBreakTheProjectIsNotSaved(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	version := bodyOf[agentPage](s.ada.expect(200, "GET /agents/desk", nil).has(`"editable":false`)).Version
	for change, says := range map[string]string{
		`"tools":{"integrations":["dusk"]}`: `agents/desk.yaml:4: unknown integration \"dusk\"; did you mean \"desk\"?`,
		`"tools":{"wbe":true}`:              "unknown family",
		`"tools":{"web":{"a":[1]}}`:         "web",
		`"model":"gpt"`:                     "unknown model",
		`"model":"claude-sonet-5-6"`:        "could not run with this model",
		`"limits":{"time":"soon"}`:          "duration",
		`"limits":{"steps":-1}`:             "steps",
	} {
		s.root.expect(422, "PATCH /agents/desk", `{"version":"`+version+`",`+change+`}`).has(says)
	}
	s.check(os.Chmod(filepath.Join(s.dir, "agents/desk.yaml"), 0o444))
	s.root.expect(200, "PATCH /agents/desk", jsonObject{"version": version, "description": "New."}).has(`"saved":false`, `+description: New.`)
	if s.read("agents/desk.yaml") != siteAgent {
		t.Errorf("the file is now:\n%s", s.read("agents/desk.yaml"))
	}
}

func TestFilesReloadAndABrokenOneKeepsTheLastGoodState(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	shows := func(call, part string) func() bool {
		return func() bool { return strings.Contains(s.root.expect(200, call, nil).text, part) }
	}
	s.write("agents/desk.yaml", siteAgent+"colour: x\n")
	s.eventually("the mistake was shown", shows("GET /project", "agents/desk.yaml:5"))
	s.ada.expect(200, "GET /project", nil).has(`"errors":[]`)
	s.ada.ask("call look {}", werk.Completed)

	s.write("agents/desk.yaml", siteAgent)
	s.write("agents/second.yaml", "model: obedient\n")
	s.eventually("the new agent appeared", shows("GET /agents", "second"))
	s.root.expect(200, "GET /project", nil).has(`"errors":[]`)
}

func TestMistakesInTheServersSettingsAreNamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	settings := "server: {url: werk.example.com}\nretention: 3m\npools:\n  a: {teams: [a], notify: {via: post}}\n  b: {teams: [b], notify: {}}\n"
	if err := os.WriteFile(filepath.Join(dir, "werk.yaml"), []byte(settings), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := Open(dir)
	for _, want := range []string{"werk.yaml:1: url", "werk.yaml:2: retention", `werk.yaml:4: unknown smtp integration "post"`, "werk.yaml:5: notify"} {
		if !errors.Is(err, werk.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}

func TestWebhookHearsOfEachRequestOnce(t *testing.T) {
	t.Parallel()
	var attempts atomic.Int32
	heard := make(chan noticedRequest, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var notice struct{ Requests []noticedRequest }
		if _ = json.NewDecoder(r.Body).Decode(&notice); attempts.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		for _, request := range notice.Requests {
			heard <- request
		}
	}))
	defer hook.Close()
	s := newTestSite(t, map[string]string{"werk.yaml": strings.Replace(siteSettings, "[accounting]", fmt.Sprintf("[accounting], notify: {webhook: %q}", hook.URL), 1)})
	s.ada.ask("call send {}", werk.Waiting)
	for range 2 {
		want := s.ada.ask("call pay {}", werk.Waiting).Pending[0].ID
		if got := <-heard; got.ID != want || got.URL != s.url+"/inbox/"+want || got.Owner != adaID {
			t.Fatalf("heard %+v, want %s", got, want)
		}
		s.eventually("the notice was noted", func() bool {
			told, err := s.Told(t.Context(), want, records.ByWebhook)
			return err == nil && len(told) > 0
		})
		s.restart()
	}
}

func TestPoolMembersGetOneMailForARunsRequests(t *testing.T) {
	t.Parallel()
	mailbox := testenv.Mailpit(t)
	s := newTestSite(t, map[string]string{
		"werk.yaml":              "locale: de\n" + strings.Replace(siteSettings, "[accounting]", "[accounting], notify: {via: post}", 1),
		"integrations/post.yaml": fmt.Sprintf("type: smtp\nurl: %s\nfrom: werk@example.com\n", mailbox.URL),
	})
	eve := s.addUser(accounts.Account{Email: "eve@example.com", Teams: []string{"accounting"}})
	s.check(s.stop()) // so that no notice falls between the two requests
	run, err := s.Runner.Start(t.Context(), werk.Task{Agent: "desk", Message: "call pay {\"to\":\"meyer\"}\ncall pay {}", User: werk.User{ID: eve.id}})
	s.check(err)
	run, err = s.Runner.Advance(t.Context(), run.ID)
	s.check(err)
	s.restart()
	s.eventually("a mail came", func() bool { return len(mailbox.Messages(t)) > 0 })
	s.check(s.stop())
	mails := mailbox.Messages(t)
	if mail := mails[0]; len(mails) != 1 || mail.To[0].Address != bobID || mail.Subject != "werk: 2 Anfragen warten auf accounting" ||
		!strings.Contains(mail.Text, "/inbox/"+run.Pending[1].ID) || strings.Contains(mail.Text, "meyer") {
		t.Errorf("mails: %+v", mails)
	}
}

func TestEvalFromAChatToAComparison(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"evals/slow.yaml": "agent: desk\ncases:\n  - {ask: hold, calls: []}\n", "evals/broken.yaml": "cases: 5\n"})
	run := s.root.ask(`call look {"to":"meyer"}`, werk.Completed)
	s.root.expect(201, "POST /evals/cases", jsonObject{"run": run.ID, "suite": "basics"}).has("evals/basics.yaml")
	s.root.expect(422, "POST /evals/cases", jsonObject{"run": run.ID, "suite": "../basics"})
	s.root.expect(200, "GET /evals/suites", nil).has(`{"name":"basics","agent":"desk","cases":1}`)
	s.root.expect(422, "POST /evals/jobs", `{"suite":"broken"}`).has("evals/broken.yaml")
	score := func() (job evalJob) {
		s.root.expect(201, "POST /evals/jobs", `{"suite":"basics","repeat":2}`).has(`"total":2`)
		s.eventually("the job ended", func() bool {
			job = bodyOf[[]evalJob](s.root.expect(200, "GET /evals/jobs", nil))[0]
			return job.Status != "running"
		})
		return job
	}
	before := score()
	s.write("evals/basics.yaml", strings.Replace(s.read("evals/basics.yaml"), "to: meyer", "to: maier", 1))
	after := score()
	if before.Passed != 2 || after.Failed != 2 {
		t.Errorf("before %+v, after %+v, of\n%s", before, after, s.read("evals/basics.yaml"))
	}
	s.root.expect(200, "GET /evals/results", nil).has(before.Result, after.Result).lacks("samples\":[")
	s.root.expect(200, "GET /evals/results/"+after.Result, nil).has("maier")
	s.root.expect(200, "GET /evals/compare?before="+before.Result+"&after="+after.Result, nil).has(`"broken":1`)

	slow := bodyOf[evalJob](s.root.expect(201, "POST /evals/jobs", `{"suite":"slow"}`))
	<-s.model.held
	s.root.expect(200, "POST /evals/jobs/"+slow.ID+"/cancel", nil).has(`"status":"cancelled"`)
}
