package app

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk"
)

const roundFile = `description: Sends to each.
input_schema: {type: object, properties: {to: {type: array, default: [a]}}}
steps:
  - {id: seen, tool: desk.look}
  - {id: sent, for_each: "{{ input.to }}", tool: desk.send, input: {to: "{{ item }}"}}
output: ["{{ steps.seen }}", "{{ steps.sent.map(s, s.status) }}"]
`

func TestAWorkflowThroughTheAPI(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"workflows/round.yaml": roundFile, "workflows/payday.yaml": roundFile + "access: {teams: [accounting]}"})
	s.ada.expect(200, "GET /workflows", nil).lacks("payday").
		has(`{"id":"sent","kind":"tool","target":"desk.send","effect":"write","for_each":"{{ input.to }}","on_error":"continue"}`)
	s.ada.expect(403, "POST /workflows/payday/runs", `{}`)
	s.ada.expect(404, "POST /workflows/rounds/runs", `{}`).has(`did you mean \"round\"`)
	s.ada.expect(422, "POST /workflows/round/runs", `{"input":{"to":"a"}}`).has("want array")

	start := func(status int, body string) siteReply {
		return s.ada.expect(status, "POST /workflows/round/runs", body, "Idempotency-Key", "k")
	}
	run := s.ada.await(bodyOf[werk.Summary](start(201, `{"input":{"to":["a","b"]}}`)), werk.Waiting)
	start(201, `{"input": {"to": ["a", "b"]}}`).has(run.ID)
	start(422, `{"input":{"to":["c"]}}`)
	s.ada.expect(200, "POST /decisions", fmt.Sprintf(`{"decisions":[{"request":%q,"decision":"deny"},{"request":%q,"decision":"approve"}]}`, run.Pending[0].ID, run.Pending[1].ID))
	if run = s.ada.await(run, werk.Completed); run.Text != `["seen by ada@example.com[]",["denied","done"]]` || s.written() != `{"to":"b"}` {
		t.Errorf("%s; written: %s", run.Text, s.written())
	}
	s.ada.expect(200, "GET /workflows/round/runs", nil).has(run.ID)
	s.bob.expect(200, "GET /workflows/round/runs", nil).lacks(run.ID)
}

func TestPolicyBindsTheStepsOfAWorkflow(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{
		"werk.yaml":            siteSettings + "forbid: [integrations.desk, agents]\n",
		"workflows/inner.yaml": "access: {teams: [accounting]}\nsteps: [{id: think, prompt: Hello, model: obedient}]",
		"workflows/outer.yaml": `steps:
  - {id: a, tool: desk.look, on_error: continue}
  - {id: b, agent: desk, task: Hello, on_error: continue}
  - {id: c, workflow: inner, on_error: continue}
output: "{{ status.a }} {{ status.b }} {{ status.c }}"`,
	})
	for who, want := range map[*visitor]string{s.ada: `"refused refused refused"`, s.bob: `"refused refused done"`} {
		if run := who.await(bodyOf[werk.Summary](who.expect(201, "POST /workflows/outer/runs", `{}`)), werk.Completed); run.Text != want {
			t.Errorf("%s: %s", who.id, run.Text)
		}
	}
}

func TestAScheduledRunReachesItsUsersInbox(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"workflows/round.yaml": roundFile + "schedule: {cron: '0 8 1 1 *', as: bob@example.com}"})
	s.ada.expect(200, "GET /workflows", nil).has(`"schedule":{"cron":"0 8 1 1 *","as":"bob@example.com","next":"`)
	for _, years := range []int{0, 3, 3} {
		s.check(s.jobs.FireSchedules(t.Context(), time.Now().AddDate(years, 0, 0)))
	}
	var inbox []werk.Request
	s.eventually("the run asked", func() bool {
		inbox = bodyOf[[]werk.Request](s.bob.expect(200, "GET /requests", nil))
		return len(inbox) > 0
	})
	if len(inbox) != 1 || !strings.HasPrefix(inbox[0].Message, "Scheduled for ") {
		t.Errorf("inbox: %+v", inbox)
	}
}

func TestMistakesInWorkflowsAndServersAreNamedAtLoad(t *testing.T) {
	s := &testSite{TB: t, dir: t.TempDir()}
	s.write("werk.yaml", "mcp:\n  tracker: {command: [never-started], approval: nobody}\n  wiki: {trust_hint: true}")
	s.write("workflows/a.yaml", `steps:
  - {id: a, tool: desk.lok}
  - {id: b, tool: desk.send, input: {too: x}}
  - {id: c, agent: clerk, task: Go}
  - {id: d, workflow: b}
  - {id: e, prompt: Hi, model: gpt}
  - {id: f, tool: tracker.anything}
  - {id: g, tool: workflow_b}`)
	s.write("workflows/b.yaml", "steps: [{id: a, workflow: a}]")
	_, err := Open(s.dir, WithTools("desk", s.tools()...))
	for _, want := range []string{
		`werk.yaml:2: mcp.tracker.approval: unknown pool "nobody"`, `werk.yaml:3: unknown key "trust_hint"; did you mean "trust_hints"?`,
		`a.yaml:2: steps.0.tool: desk has no tool "lok"; did you mean "look"?`, `a.yaml:3: steps.1.input: desk.send has no argument "too"`, `a.yaml:4: steps.2.agent: unknown agent "clerk"`,
		"a.yaml:5: steps.3.workflow: the workflows form a cycle: a > b > a", `a.yaml:6: steps.4.model: unknown model "gpt"`, "write workflow: b",
	} {
		if !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "a.yaml:7") {
			t.Errorf("want %q, and nothing on line 7, in:\n%v", want, err)
		}
	}
}

func TestAScheduleWithoutAUserAsksTheAdmins(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"workflows/round.yaml": roundFile + "schedule: {cron: '0 8 1 1 *'}"})
	s.ada.await(bodyOf[werk.Summary](s.ada.expect(201, "POST /workflows/round/runs", `{}`)), werk.Waiting)
	for _, years := range []int{0, 3} {
		s.check(s.jobs.FireSchedules(t.Context(), time.Now().AddDate(years, 0, 0)))
	}
	var inbox []werk.Request
	s.eventually("the run asked", func() bool {
		inbox = bodyOf[[]werk.Request](s.root.expect(200, "GET /requests", nil))
		return len(inbox) > 0
	})
	if len(inbox) != 1 || inbox[0].Owner != "operator" {
		t.Fatalf("inbox: %+v", inbox)
	}
	decision := "POST /requests/" + inbox[0].ID + "/decision"
	s.bob.expect(200, "GET /requests", nil).lacks(inbox[0].ID)
	s.bob.expect(404, decision, `{"decision":"approve"}`)
	s.root.expect(200, decision, `{"decision":"approve"}`).has(s.root.id)
	s.eventually("the write ran", func() bool { return s.written() == `{"to":"a"}` })
}
