package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/eval"
	"github.com/werk/werk/werktest"
)

const fullNumbers = `{"changes":[{
	"tools":["get_project_phase","get_project_lead","get_project_hours","get_project_deadline","get_permit_status",
		"get_billing_summary"],
	"parameter":"project_id","description":"The full job number, MEG-YYYY-NNNN.","pattern":"^MEG-[0-9]{4}-[0-9]{4}$",
	"example":{"project_id":"MEG-2019-0001"}}]}`

// shortNumbers makes the right calls, but passes a job number as the user said it until its tool asks for the full one.
func shortNumbers(t *testing.T, proposal string) func(*werktest.ServerRequest) werktest.ServerReply {
	labelled, said := labelledCalls(t), regexp.MustCompile(` ((20\d\d-)?0\d{3})\b`)
	return func(r *werktest.ServerRequest) werktest.ServerReply {
		switch {
		case len(r.Tools) == 0:
			return werktest.ServerReply{Text: proposal}
		case r.Step > 0:
			return neverCalls(r)
		}
		reply := labelled(r)
		for i, call := range reply.Calls {
			definition := gjson.GetBytes(r.Body, fmt.Sprintf(`tools.#(name==%q)`, call.Tool)).Raw
			if number := said.FindStringSubmatch(r.Text); number != nil && !strings.Contains(definition, "MEG-YYYY") {
				reply.Calls[i].Input = fmt.Sprintf(`{"project_id":%q}`, number[1])
			}
		}
		return reply
	}
}

func TestTuneMendsOneMistakeInSixToolsWithOneEdit(t *testing.T) {
	m := newMeridian(t, shortNumbers(t, fullNumbers))
	before := m.read("integrations/thin.yaml")
	m.werk(0, "eval meridian --agent meridian-thin", "24/30 passed", "6 ×  the schema and examples of project_id in 6 tools")
	m.werk(0, "tune meridian --agent meridian-thin",
		"kept: on 15 held-out cases it fixed 3", "--- a/integrations/thin.yaml", "MEG-YYYY-NNNN", "No file was changed")
	if m.read("integrations/thin.yaml") != before {
		t.Error("the file was changed unasked")
	}
	var tuning eval.Tuning
	out := m.werk(0, "tune meridian --agent meridian-thin --baseline meridian-thin --apply --json")
	if err := json.Unmarshal([]byte(out), &tuning); err != nil || len(tuning.Trials) != 1 || len(tuning.Tools) != 6 {
		t.Fatalf("%v in %s", err, out)
	}
	for _, r := range m.server.Requests() {
		if len(r.Tools) == 0 && !bytes.Contains(r.Body, []byte("invoiced_usd, outstanding_usd")) {
			t.Errorf("the proposer saw no result of get_billing_summary in\n%s", r.Text)
		}
	}
	m.werk(0, "eval meridian --agent meridian-thin", "30/30 passed")
	after := m.read("integrations/thin.yaml")
	if !strings.HasPrefix(after, "# The") || strings.Count(after, "input_examples") != 6 || strings.Count(after, "pattern") != 6 {
		t.Error(after)
	}
	m.werk(0, "tune meridian --agent meridian-thin", "nothing to tune")
}

func TestTheOneEditSaysOfAResultOnlyWhatItHas(t *testing.T) {
	claiming := func(field string) func(*werktest.ServerRequest) werktest.ServerReply {
		const claim = `,{"tools":["get_permit_status"],"description":"Returns each permit's %s.","returns":[%[1]q]}]}`
		return shortNumbers(t, strings.TrimSuffix(fullNumbers, "]}")+fmt.Sprintf(claim, field))
	}
	wrong, right := claiming("deadline"), claiming("status") // Another tool returns a deadline.
	m := newMeridian(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		if strings.Contains(r.Text, `no sample of its result has the field "deadline"`) {
			return right(r)
		}
		return wrong(r)
	})
	m.werk(0, "tune meridian --agent meridian-thin --rounds 1 --apply", "kept: ")
	m.werk(0, "eval meridian --agent meridian-thin", "30/30 passed")
	after := m.read("integrations/thin.yaml")
	if !strings.Contains(after, "permit's status") || strings.Contains(after, "permit's deadline") {
		t.Error(after)
	}
}

func TestTuneRefusesAFalseClaimAndWhatNoFileCanHold(t *testing.T) {
	for description, why := range map[string]string{
		"Returns invoiced_usd and last_payment_date.": `names "last_payment_date"`,
		"Bills {{ input.project_id }}.":               "takes no {{ }}",
	} {
		m := newMeridian(t, shortNumbers(t, `{"changes":[{"tools":["get_billing_summary"],"description":"`+description+`"}]}`))
		m.werk(0, "tune meridian --agent meridian-thin", "dropped: ", why, "No edit helped")
	}
}

func TestTuneLeavesWhatWerkAddsToAFreeQuery(t *testing.T) {
	m := newMeridian(t, func(r *werktest.ServerRequest) werktest.ServerReply {
		switch {
		case len(r.Tools) == 0:
			shown, _, _ := strings.Cut(strings.SplitAfter(r.Text, "Description: Reads.")[1], "Input schema:")
			change := map[string]any{"tools": []string{"ask"}, "description": "Reads totals." + shown}
			proposal, _ := json.Marshal(map[string]any{"changes": []any{change}})
			return werktest.ServerReply{Text: string(proposal)}
		case r.Step == 0 && bytes.Contains(r.Body, []byte("Reads totals.")):
			return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: "ask", Input: `{"query":"SELECT 1"}`}}}
		}
		return neverCalls(r)
	})
	const file = "type: sql\ndsn: sqlite:data/meridian.db\ntools:\n  ask:\n    free_query: true\n    description: "
	m.write("integrations/free.yaml", file+"Reads.\n")
	m.write("agents/free.yaml", "model: claude-sonnet-5\ntools: {integrations: [free]}\n")
	m.write("evals/totals.csv", "ask,tool\n"+strings.Repeat("How many?,ask\n", 6))
	m.werk(0, "tune totals --agent free --apply", "kept: ")
	if got := m.read("integrations/free.yaml"); got != file+"Reads totals.\n" {
		t.Error(got)
	}
}
