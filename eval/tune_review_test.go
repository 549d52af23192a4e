package eval_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/werktest"
)

// shortJobs returns an agent that passes 7 for MEG-7 and a suite in which it does so with each of its tools.
// The cases with an even number are the seen ones.
func shortJobs() (*werk.Agent, *eval.Suite) {
	agent, suite := agentOf(obeying()), &eval.Suite{}
	agent.Secrets = []string{"hunter2-hunter2"}
	for i := range agent.Tools {
		agent.Tools[i].InputSchema = []byte(`{"type":"object","properties":{
			"id":{"type":"string"},"limit":{"type":"integer"},"note":{"type":"string"},"client":{"type":"string"},
			"office":{"type":"string","pattern":"^[A-Z]+$"},"unit":{"type":"string","default":"days"},
			"fields":{"type":"array","items":{"type":"string","enum":["phase","lead","hours"]}}}}`)
	}
	agent.Tools[0].InputExamples = []json.RawMessage{[]byte(`{"id":"MEG-100"}`)}
	agent.Tools[0].Run = func(_ context.Context, call *werk.Call) (werk.Result, error) {
		row := `{"phase":"design of ` + gjson.GetBytes(call.Input, "id").Str + `","lead":"ada@example.com","api_key":"k-123",` +
			`"log":"hunter2-hunter2 DE89 3704 0044 0532 0130 00 ` + strings.Repeat("long ", 5000) + `"}`
		return werk.Result{Value: []byte(`{"rows":[` + strings.Repeat(row+",", 9) + row + `]}`)}, nil
	}
	for i := range 12 {
		name := agent.Tools[i/4].Name
		input := map[string]any{
			"id": fmt.Sprint("MEG-", 10+i), "fields": []string{"phase"}, "office": "HH", "unit": "hours", "client": "Acme",
			"note": map[string]any{"pattern": "x"}, "limit": 5,
		}
		const rest = `"fields":["phase"],"office":"HH","unit":"hours","client":"Acme","note":"x","limit":5`
		ask := fmt.Sprintf(`|%s {"id":"%d",%s}|`, name, 10+i, rest)
		c := eval.Case{Ask: ask, Calls: []eval.Expected{{Tool: name, Input: input}}}
		c.Results = map[string]json.RawMessage{"permit": []byte(`{"canned":1}`)}
		suite.Cases = append(suite.Cases, c)
	}
	return agent, suite
}

func TestProposalsAreReviewedBeforeTheyAreMeasured(t *testing.T) {
	agent, suite := shortJobs()
	const measured = "held-out cases"
	for change, why := range map[string]string{
		`"parameter":"id","pattern":"^MEG-[0-9]+$"`:                                      measured,
		`"parameter":"id","pattern":"^MEG-[0-9]*[02468]$"`:                               "refuses a value that is right",
		`"parameter":"id","pattern":"^MEG-[0-9]{2}$"`:                                    `the example {"id":"MEG-100"} would break`,
		`"parameter":"id","pattern":"^(?!x)"`:                                            "not valid",
		`"parameter":"id","enum":["MEG-10","MEG-11","MEG-12","MEG-13"]`:                  "a value that a case expects",
		`"parameter":"office","pattern":".*"`:                                            "it has a pattern",
		`"parameter":"limit","pattern":"^5$"`:                                            "only a string",
		`"parameter":"note","pattern":"x"`:                                               "cannot be checked",
		`"pattern":"x"`:                                                                  "only a parameter",
		`"parameter":"unit","enum":["hours","days"]`:                                     measured,
		`"parameter":"unit","enum":["hours"]`:                                            "refuses a value that is right",
		`"parameter":"fields","enum":["phase","lead"]`:                                   measured,
		`"parameter":"fields","enum":["lead"]`:                                           "refuses a value that is right",
		`"parameter":"fields","enum":["phase","salary"]`:                                 "does not allow now",
		`"parameter":"idd","description":"A job."`:                                       "not among what may be changed",
		`"parameter":"id","description":"Such as MEG-11."`:                               "a value that a case expects",
		`"example":{"id":"MEG-99","client":"Acme"}`:                                      "a value that a case expects",
		`"example":{"id":"MEG-99","fields":["phase"]}`:                                   measured,
		`"example":{"id":99}`:                                                            "would break the schema",
		`"description":"Returns phase. See close_project.","returns":["rows.phase"]`:     measured,
		`"description":"Returns the phase and the budget.","returns":["phase","budget"]`: `has the field "budget"`,
		`"description":"Returns phase and start_date.","returns":["phase"]`:              `names "start_date"`,
		"\"description\":\"Returns `budget`.\"":                                          `names "budget"`,
		`"description":"` + strings.Repeat("Long. ", 200) + `"`:                          "too long",
	} {
		proposer := proposing(`{"tools":["project"],` + change + `}`)
		tuning, err := eval.Tune(t.Context(), agent, suite, eval.TuneOptions{Proposer: proposer, Rounds: 1})
		if err != nil || len(tuning.Trials) != 1 {
			t.Fatalf("%s: %+v, %v", change, tuning, err)
		}
		trial := tuning.Trials[0]
		if !strings.Contains(trial.Why, why) || (trial.Outcome == eval.TrialRefused) == (why == measured) {
			t.Errorf("%s: %s, since %s", change, trial.Outcome, trial.Why)
		}
	}
}

func TestTheProposerSeesScrubbedReadsOfSeenCasesOnly(t *testing.T) {
	agent, suite := shortJobs()
	for _, baseline := range []*eval.Result{nil, run(t, agent, suite, eval.Options{})} {
		proposer := proposing(`{"tools":["project"],"parameter":"id","pattern":"^MEG-[0-9]*[02468]$"}`)
		_, err := eval.Tune(t.Context(), agent, suite, eval.TuneOptions{Proposer: proposer, Baseline: baseline})
		if err != nil || len(proposer.Prompts()) != 2 {
			t.Fatalf("%d requests; %v", len(proposer.Prompts()), err)
		}
		request := lastText(proposer)
		wantText(t, request, `"phase":"design of MEG-10"`, "api_key, lead, log, phase, rows", "Your last answer was refused")
		if n := strings.Count(request, "There is no sample"); n != 2 || len(request) > 10_000 {
			t.Errorf("the canned tool and the write should lack a sample, but %d do, in %d bytes", n, len(request))
		}
		for _, text := range []string{"hunter2", "ada@", "k-123", "3704", "canned", "of 11", "of 13", "MEG-11", "MEG-13", "MEG-21"} {
			if strings.Contains(request, text) {
				t.Errorf("the proposer saw %q in\n%s", text, request)
			}
		}
	}
}

func TestAToolThatWasNeverCalledGetsASampleToo(t *testing.T) {
	agent, ran := agentOf(calling(`close_project {"id":"MEG-1"}`)), map[string]int{}
	for i, tool := range agent.Tools {
		agent.Tools[i].Run = func(context.Context, *werk.Call) (werk.Result, error) {
			ran[tool.Name]++
			return werk.Result{Value: []byte(`{"hours_used":3}`)}, nil
		}
	}
	proposer := proposing(`{"tools":["project"],"description":"Returns hours_used.","returns":["hours_used"]}`)
	tuning, err := eval.Tune(t.Context(), agent, numbered(8), eval.TuneOptions{Proposer: proposer})
	if err != nil || tuning.Trials[0].Outcome != eval.TrialNoGain || len(ran) != 1 || ran["project"] != 1 {
		t.Fatalf("%+v, %v, after running %v", tuning, err, ran)
	}
	wantText(t, lastText(proposer), `{"hours_used":3}`, "## close_project")
}

func lastText(model *werktest.Model) (text string) {
	prompts := model.Prompts()
	for _, block := range prompts[len(prompts)-1].Messages[0].Blocks {
		text += block.Text
	}
	return text
}
