package app

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/werk/werk"
)

const programAgent = "model: obedient\naccess: {users: [root@example.com, ada@example.com]}\ntools: {integrations: [desk], programs: true}\n"

func callProgram(code string) string {
	input, _ := json.Marshal(map[string]string{"code": code})
	return "call run_program " + string(input)
}

func (v *visitor) approveAll(run werk.Summary) {
	for _, request := range run.Pending {
		v.expect(200, "POST /requests/"+request.ID+"/decision", `{"decision":"approve"}`)
	}
}

func TestAProgramFromAChatBecomesAWorkflow(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"agents/desk.yaml": programAgent})
	code := "const seen = await tools.look({}); // # one\n\tif (!seen) await tools.pay({});  \n" +
		"for (const n of [1, 2]) await tools.send({to: `${seen.slice(0, 4)} {{ n }}`, n});\nreturn {sent: 2}"
	run := s.root.ask(callProgram(code), werk.Waiting)
	save := func(v *visitor, status int, run, name string) siteReply {
		return v.expect(status, "POST /workflows", map[string]string{"run": run, "name": name})
	}
	save(s.root, 422, run.ID, "monthly").has("no program")
	s.root.approveAll(run)
	s.root.await(run, werk.Completed)
	save(s.ada, 403, run.ID, "monthly")
	save(s.root, 422, run.ID, "../monthly")
	save(s.root, 201, run.ID, "monthly").has(`"saved":true`, "[desk.look, desk.pay, desk.send]")
	save(s.root, 422, run.ID, "monthly").has("already")

	s.bob.expect(403, "POST /workflows/monthly/runs", `{}`)
	again := s.ada.await(bodyOf[werk.Summary](s.ada.expect(201, "POST /workflows/monthly/runs", `{}`)), werk.Waiting)
	if len(again.Pending) != 2 {
		t.Fatalf("%d approvals are pending", len(again.Pending))
	}
	s.restart()
	s.ada.approveAll(again)
	again = s.ada.await(again, werk.Completed)
	if string(again.Output) != `{"sent":2}` || again.Steps != 0 || strings.Count(s.written(), `"to":"seen {{ n }}"`) != 4 {
		t.Errorf("%s; written: %s", again.Output, s.written())
	}

	s.root.expect(200, "GET /workflows", nil).has(`"kind":"program"`)
	run = s.root.ask(callProgram(`try { await result("look") } catch {}`), werk.Completed)
	save(s.root, 422, run.ID, "other").has("earlier result")
}

func TestAProgramStepSeesItsWorkflowAndOnlyItsOwnTools(t *testing.T) {
	t.Parallel()
	workflow := `input_schema: {type: object, properties: {id: {type: integer}}}
steps:
  - {id: seen, tool: desk.look}
  - {id: each, for_each: [a], program: "return [input.id, steps.seen, item, index, user.id]"}
  - {id: other, on_error: continue, program: "return tools['desk.look']()"}
output: ["{{ steps.each[0].result }}", "{{ status.other }}"]
`
	const want = `[[9007199254740993,"seen by ada@example.com[]","a",0,"ada@example.com"],"failed"]`
	for _, forbid := range []string{"", "forbid: [programs]\n"} {
		s := newTestSite(t, map[string]string{
			"werk.yaml": siteSettings + forbid, "agents/desk.yaml": programAgent, "workflows/w.yaml": workflow,
		})
		run := bodyOf[werk.Summary](s.ada.expect(201, "POST /workflows/w/runs", `{"input":{"id":9007199254740993}}`))
		if forbid != "" {
			s.ada.await(run, werk.Failed)
			s.ada.expect(200, "GET /runs/"+run.ID+"/timeline", nil).has(`no tool named \"program_each\"`)
			s.ada.expect(200, "GET /agents/desk", nil).lacks("run_program")
		} else if run = s.ada.await(run, werk.Completed); run.Text != want {
			t.Error(run.Text)
		}
	}
}

func TestMistakesInAProgramStep(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	s.write("workflows/w.yaml", "steps:\n  - {id: a, program: '1', tools: [dusk.look]}\n  - {id: b, tool: programs.run_program}\n")
	err := s.app.Reload()
	for _, want := range []string{`steps.0.tools.0: unknown source "dusk"`, "write program: CODE"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in: %v", want, err)
		}
	}
	s.write("workflows/w.yaml", "steps:\n  - id: a\n    program: |\n      const a = 1;\n      const = 2;\n")
	s.check(s.app.Reload())
	err = nil
	for _, check := range s.app.Project().Family("workflows").Checks(t.Context()) {
		err = errors.Join(err, check.Err)
	}
	if err == nil || !strings.Contains(err.Error(), "program: line 2: SyntaxError") {
		t.Error(err)
	}
}
