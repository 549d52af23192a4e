package server_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/server"
)

var teamFiles = map[string]string{
	"werk.yaml":            "models: {sender: {provider: sender}}\n",
	"agents/desk.yaml":     "# The desk.\nmodel: sender\ncallable: true\ntools: {integrations: [desk]}\n",
	"agents/boss.yaml":     "model: sender\ninstructions: Ask the desk.\ntools:\n  agents:\n    - desk # ours\n",
	"workflows/round.yaml": "description: A round.\nsteps:\n  - {id: desk, agent: desk, task: Please send it.}\n",
	"workflows/idle.yaml":  "description: Idle.\nsteps:\n  - id: all\n    steps: [{id: one, agent: \"desk\", task: Hello.}]\n",
	"evals/desk.yaml":      "agent: desk\ncases:\n  - {ask: desk, calls: []}\n",
}

func (s *site) fileText(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

// refusedFor checks that a call is refused with a reason that a page can word.
func (v *visitor) refusedFor(code, call string, body any) server.Problem {
	v.Helper()
	response := v.open(call, body)
	defer response.Body.Close()
	var problem server.Problem
	v.check(json.NewDecoder(response.Body).Decode(&problem))
	if response.StatusCode < http.StatusBadRequest || problem.Reason == nil || problem.Reason.Code != code {
		v.Fatalf("%s %v: %s, %+v, %v; want the reason %s", call, body, response.Status, problem, problem.Reason, code)
	}
	return problem
}

func (v *visitor) approveAndAwait(run werk.Summary) werk.Summary {
	v.text("POST /requests/"+run.Pending[0].ID+"/decision", `{"decision":"approve"}`)
	return call[werk.Summary](v, "GET /runs/"+run.ID+"?wait=60", nil)
}

func TestARenamedAgentKeepsItsChatsItsWaitingRunsAndAllThatNamesIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, teamFiles)
	chat := s.ada.ask("Please send it.")
	round := call[werk.Summary](s.bob, "POST /workflows/round/runs", "{}")
	round = call[werk.Summary](s.bob, "GET /runs/"+round.ID+"?wait=60", nil)

	preview := call[change.Outcome](s.root, "POST /agents/desk/rename?preview=true", `{"name":"front"}`)
	s.root.text("POST /agents/desk/rename?base="+preview.Base, `{"name":"front"}`)
	for name, want := range map[string]string{
		"agents/desk.yaml":     "",
		"agents/front.yaml":    teamFiles["agents/desk.yaml"] + "former_names: [desk]\n",
		"agents/boss.yaml":     strings.Replace(teamFiles["agents/boss.yaml"], "- desk", "- front", 1),
		"workflows/idle.yaml":  strings.Replace(teamFiles["workflows/idle.yaml"], "desk", "front", 1),
		"workflows/round.yaml": teamFiles["workflows/round.yaml"], // It has a run under way.
		"evals/desk.yaml":      strings.Replace(teamFiles["evals/desk.yaml"], "desk", "front", 1),
	} {
		if got := s.fileText(name); got != want {
			t.Errorf("%s is now\n%s", name, got)
		}
	}
	for _, run := range []werk.Summary{s.ada.approveAndAwait(chat), s.bob.approveAndAwait(round)} {
		if run.Status != werk.Completed {
			t.Errorf("%s is %s: %s", run.Agent, run.Status, run.Text)
		}
	}
	if s.writes.Load() != 2 {
		t.Errorf("%d writes ran, want both", s.writes.Load())
	}
	s.ada.text("POST /runs", map[string]string{"agent": "desk", "thread": chat.Thread, "message": "Thanks."})
	s.ada.text("POST /runs", `{"agent":"front","message":"Hello."}`)
	if runs := call[[]werk.Run](s.ada, "GET /runs?agent=front", nil); len(runs) != 3 {
		t.Errorf("the log has %d runs of the agent, want 3", len(runs))
	}

	s.root.refusedFor("agent_former_name", "POST /agents", `{"name":"desk","model":"sender"}`)
	s.root.text("POST /agents/front/rename", `{"name":"desk"}`)
	if got := s.fileText("agents/desk.yaml"); !strings.HasSuffix(got, "former_names: [front]\n") {
		t.Errorf("renamed back, the file is\n%s", got)
	}
}

func TestADeletedAgentLeavesNothingStuck(t *testing.T) {
	t.Parallel()
	s := newSite(t, teamFiles)
	waiting := s.ada.ask("Please send it.")
	if problem := s.root.refusedFor("agent_in_use", "DELETE /agents/desk", nil); !strings.Contains(problem.Message, "idle") {
		t.Error(problem.Message)
	}
	s.check(os.RemoveAll(filepath.Join(s.dir, "workflows")))
	if preview := s.root.text("DELETE /agents/desk?preview=true", nil); !strings.Contains(preview, `"unfinished":1`) {
		t.Error(preview)
	}
	s.root.refusedFor("agent_has_runs", "DELETE /agents/desk", nil)
	s.root.text("DELETE /agents/desk?cancel=1", nil)

	if run := call[werk.Summary](s.ada, "GET /runs/"+waiting.ID, nil); run.Status != werk.Cancelled || len(run.Pending) > 0 {
		t.Errorf("the waiting run is %+v", run)
	}
	if boss := s.fileText("agents/boss.yaml"); !strings.Contains(boss, "tools: {}") || !strings.Contains(boss, "# ours") {
		t.Errorf("the boss is now\n%s", boss)
	}
	if suite := s.fileText("evals/desk.yaml"); suite != "cases:\n  - {ask: desk, calls: []}\n" {
		t.Errorf("the suite is now\n%s", suite)
	}
	s.ada.text("GET /threads/"+waiting.Thread+"/log", nil)
	s.ada.refusedFor("no_agent", "POST /runs", map[string]string{"agent": "desk", "thread": waiting.Thread, "message": "Hi."})
}

func TestAnAgentIsMadeCopiedAndKeptToSomePeople(t *testing.T) {
	t.Parallel()
	s := newSite(t, teamFiles)
	s.root.text("POST /agents", `{"name":"help","model":"sender","instructions":"Use ${HOME}.","tools":{"todos":true}}`)
	if page := s.ada.text("GET /agents/help", nil); !strings.Contains(page, "Use ${HOME}.") {
		t.Error(page)
	}
	s.root.text("POST /agents", `{"name":"till","copy_of":"desk","access":{"users":["bob@example.com"]}}`)
	if got := s.fileText("agents/till.yaml"); !strings.HasPrefix(got, teamFiles["agents/desk.yaml"]+"access:") {
		t.Errorf("the copy is\n%s", got)
	}
	if strings.Contains(s.ada.text("GET /agents", nil), "till") || strings.Contains(s.bob.text("GET /agents/till", nil), "bob@") {
		t.Error("a member sees an agent of others, or who may use it")
	}
	page := call[struct{ Version string }](s.root, "GET /agents/till", nil)
	s.root.text("PATCH /agents/till", `{"version":"`+page.Version+`","access":{"users":[]}}`)
	if got := s.fileText("agents/till.yaml"); got != teamFiles["agents/desk.yaml"] {
		t.Errorf("open to everyone again, it is\n%s", got)
	}

	for body, code := range map[string]string{
		`{"name":"../werk","model":"sender"}`:                       "change_bad_name",
		`{"name":"Desk","model":"sender"}`:                          "change_name_taken",
		`{"name":"x"}`:                                              "change_breaks",
		`{"name":"x","model":"claude-sonet-5-6"}`:                   "change_stops_agent",
		`{"name":"x","model":"sender","limits":{"time":"0s"}}`:      "bad_time_limit",
		`{"name":"x","model":"sender","limits":{"time":"soon"}}`:    "bad_time_limit",
		`{"name":"x","model":"sender","limits":{"steps":-1}}`:       "field_at_least",
		`{"name":"x","model":"sender","limits":{"steps":1.5}}`:      "field_whole_number",
		`{"name":"x","model":"sender","limits":{"cost_usd":-1}}`:    "field_above",
		`{"name":"x","model":"sender","limits":{"cost_usd":"two"}}`: "field_invalid",
		`{"model":"sender"}`:                                        "field_missing",
	} {
		s.root.refusedFor(code, "POST /agents", body)
	}
	tooFew := s.root.refusedFor("field_at_least", "PATCH /agents/desk", `{"version":"","limits":{"steps":-1}}`)
	if params := tooFew.Reason.Params; params["field"] != "steps" || params["limit"] != "1" {
		t.Error(params)
	}
	s.root.refusedFor("bad_time_limit", "PUT /policies/run-code", `{"enabled":false,"languages":["shell"],"timeout":"0s"}`)
	s.root.refusedFor("change_only_in_files", "PUT /policies/run-code", `{"enabled":false,"languages":["shell"],"python":"venv"}`)
}

func TestAPageThatWasReadDuringAMistakeUndoesNoEditByHand(t *testing.T) {
	t.Parallel()
	s := newSite(t, teamFiles)
	write := func(name, text string) { s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644)) }
	write("werk.yaml", "models: [")
	write("agents/boss.yaml", "model: sender\ninstructions: By hand.\n")
	page := call[struct{ Version, Instructions string }](s.root, "GET /agents/boss", nil)
	save := fmt.Sprintf(`{"version":%q,"instructions":%q}`, page.Version, page.Instructions+" Now.")
	s.root.refusedFor("change_files_broken", "PATCH /agents/boss", save)
	s.root.refusedFor("change_files_broken", "POST /agents", `{"name":"other","model":"sender"}`)

	write("werk.yaml", teamFiles["werk.yaml"])
	response := s.root.open("PATCH /agents/boss", save)
	s.check(response.Body.Close())
	if response.StatusCode != http.StatusConflict {
		t.Errorf("got %s, and the file %q", response.Status, s.fileText("agents/boss.yaml"))
	}
}

func TestAnAgentsValuesBringNoSecretOutAndSetNoSingleTool(t *testing.T) {
	t.Parallel()
	const secret = "kept-in-the-file-1"
	files := maps.Clone(teamFiles)
	files[".env"] = "SHOP_PLACE=" + secret
	s := newSite(t, files)
	for i, values := range []string{
		`"model":"${SHOP_PLACE}"`,
		`"model":"sender","description":"${SHOP_PLACE}","instructions":"${SHOP_PLACE}"`,
		`"model":"sender","access":{"teams":["${SHOP_PLACE}"]}`,
		`"model":"sender","tools":{"integrations":["${SHOP_PLACE}"]}`,
		`"model":"sender","limits":{"time":"${SHOP_PLACE}"}`,
	} {
		made := s.root.open("POST /agents", fmt.Sprintf(`{"name":"a%d",%s}`, i, values))
		for _, response := range []*http.Response{made, s.root.open(fmt.Sprint("GET /agents/a", i), nil)} {
			text, err := io.ReadAll(response.Body)
			s.check(errors.Join(err, response.Body.Close()))
			if strings.Contains(string(text), secret) {
				t.Errorf("%s gives %s", values, text)
			}
		}
	}
	for _, tools := range []string{`{"send":true}`, `{"integrations":{"desk":{"send":{"approval":"none"}}}}`} {
		s.root.refusedFor("change_breaks", "POST /agents", `{"name":"x","model":"sender","tools":`+tools+`}`)
	}
}

func TestAChatGoesOnUnderItsAgentsNewName(t *testing.T) {
	t.Parallel()
	s := newSite(t, teamFiles)
	const input = `{"threadId":"mine","runId":"r","messages":[{"id":%q,"role":"user","content":"Please send it."}]}`
	s.ada.text("POST /agui/desk", fmt.Sprintf(input, "first"))
	thread := call[[]werk.Thread](s.ada, "GET /threads", nil)[0]
	s.ada.approveAndAwait(call[werk.Summary](s.ada, "GET /runs/"+thread.Run, nil))
	s.root.text("POST /agents/desk/rename", `{"name":"front"}`)

	s.ada.text("POST /agui/front", fmt.Sprintf(input, "second"))
	if runs := call[[]werk.Run](s.ada, "GET /runs?thread="+thread.ID, nil); len(runs) != 2 {
		t.Errorf("the front end's thread has %d runs, want 2", len(runs))
	}
	s.ada.text("POST /runs", map[string]any{"agent": "front", "thread": thread.ID, "message": "Hi.", "interrupt": true})
}
