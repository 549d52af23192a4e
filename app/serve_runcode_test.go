package app

import (
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
)

func TestRunCodePolicyPage(t *testing.T) {
	testenv.Need(t, "bwrap", "apt-get install bubblewrap")
	const settings = siteSettings + "run_code:\n  languages: [shell]\n  timeout: 2m # for the reports\n  access: {users: [root@example.com]}\n"
	s := newTestSite(t, map[string]string{"werk.yaml": settings, "agents/desk.yaml": "{model: obedient, tools: {run_code: true}}"})
	says := func(who *visitor, want string) {
		t.Helper()
		who.expect(200, "GET /runs/"+who.ask(`call run_code {"language":"shell","code":"echo $((6*7))"}`, werk.Completed).ID, nil).has(want)
	}
	s.root.expect(200, "GET /agents/desk", nil).has("run-code policy is off")
	says(s.root, "switched off")

	page := bodyOf[runCodePage](s.root.expect(200, "GET /policies/run-code", nil).has(`"memory":"512MB"`, `"timeout":"2m"`, `"sandbox":{"ok":true}`))
	if s.root.expect(200, "PUT /policies/run-code", page.Policy); s.read("werk.yaml") != settings {
		t.Errorf("saving no change gave\n%s", s.read("werk.yaml"))
	}
	for mistake, body := range map[string]jsonObject{
		"is not a size":               {"memory": "lots"},
		"between 16MB and 1TB":        {"memory": "1KB"},
		"at least one language":       {"languages": []string{}},
		`did you mean \"accounting\"`: {"approval": "acounting"},
	} {
		if body["enabled"] = true; body["languages"] == nil {
			body["languages"] = []string{"shell"}
		}
		s.root.expect(422, "PUT /policies/run-code", body).has(mistake)
	}

	change := jsonObject{"enabled": true, "languages": []string{"shell"}, "timeout": "2m", "memory": "1GB", "access": jsonObject{"teams": []string{"accounting"}}}
	s.root.expect(200, "PUT /policies/run-code?version="+page.Version, change).has(`"saved":true`, `"memory":"1GB"`, `"users":["root@example.com"]`)
	s.root.expect(409, "PUT /policies/run-code?version="+page.Version, change)
	if text := s.read("werk.yaml"); !strings.Contains(text, "timeout: 2m # for the reports") || strings.Contains(text, "disk") {
		t.Errorf("the file is now\n%s", text)
	}
	s.root.expect(200, "GET /agents/desk", nil).lacks("policy is off")
	says(s.bob, "Noted. 42")
	says(s.ada, "switched off")

	change["approval"], change["access"] = "accounting", jsonObject{"teams": []string{}, "users": []string{}}
	s.root.expect(200, "PUT /policies/run-code", change).lacks(`"access"`)
	if pending := s.ada.ask(`call run_code {"language":"shell","code":"true"}`, werk.Waiting).Pending; pending[0].Pool != "accounting" {
		t.Errorf("got %+v", pending)
	}
}

func TestNoCodeRunsOnTheLastGoodPolicy(t *testing.T) {
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "run_code: {enabled: true}", "agents/desk.yaml": "{model: obedient, tools: {run_code: true}}"})
	for _, broken := range []string{"run_code: {enabled: flase}", "run_code: {enabled: true", "run_code: {enabled: false}\nunknown: key"} {
		s.write("werk.yaml", siteSettings+broken)
		if run := s.ada.ask(`call run_code {"language":"shell","code":"true"}`, werk.Completed); !strings.Contains(run.Text, "nothing ran: the run-code policy") {
			t.Errorf("with %q: %s", broken, run.Text)
		}
	}
}

func TestAMissingSandboxIsExplained(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	s := newTestSite(t, map[string]string{"werk.yaml": siteSettings + "run_code: {enabled: true}", "agents/desk.yaml": "{model: obedient, tools: {run_code: true}}"})
	s.root.expect(200, "GET /agents/desk", nil).has("the sandbox does not work")
	s.root.expect(200, "GET /policies/run-code", nil).has(`"sandbox":{"ok":false,"problem":"the sandbox does not work`)
	if checks := s.app.Project().Family("run_code").Checks(t.Context()); len(checks) == 0 || checks[len(checks)-1].Err == nil {
		t.Errorf("werk check finds %v", checks)
	}
}
