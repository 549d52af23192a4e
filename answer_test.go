package werk_test

import (
	"encoding/json"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

var totalSchema = json.RawMessage(`{"type":"object","properties":{"total":{"type":"integer","maximum":100}},"required":["total"]}`)

func TestAWrongAnswerGoesBackForCorrection(t *testing.T) {
	server := werktest.NewServer(t, werktest.ServerConfig{Think: true, Replies: []werktest.ServerReply{
		serverCall("echo", "{}"), {Text: `{"total": 120}`}, {Text: "Here:\n```json\n{\"total\": 7.0}\n```"}, {Text: "Gladly."},
	}})
	f := setup(t, claude(t, server, 0), echo())
	run := f.do(werk.Task{OutputSchema: totalSchema}, werk.Completed)
	equal(t, []string{string(run.Output), run.Text}, []string{`{"total":7}`, `{"total":7}`})
	contains(t, server.Requests()[0].Text, string(totalSchema))
	contains(t, string(server.Requests()[0].Body), `"format":{`)
	contains(t, server.Requests()[2].Text, "/total", "maximum")

	f.restart()
	next := f.do(werk.Task{Thread: run.Thread}, werk.Completed)
	equal(t, []string{string(next.Output), next.Text}, []string{"", "Gladly."})
}

func TestAnAnswerThatStaysWrongIsNeverTheOutput(t *testing.T) {
	for schema, answer := range map[string]string{
		string(totalSchema): `{"total":999,"total":5}`,
		`{"type":"array"}`:  "I found nothing [1].",
		`{"type":"object"}`: "Either ```{}``` or ```{\"a\":1}```",
		`{}`:                "",
	} {
		f := setup(t, werktest.Script(say(answer), say(answer+" "), say(answer+"  "), say(answer)))
		f.edit(func(a *werk.Agent) { a.OutputSchema = json.RawMessage(schema) })
		run := f.run(werk.Limit)
		equal(t, []any{run.Limit, run.Steps, len(run.Output)}, []any{"output_schema", 3, 0})
		contains(t, run.Text, "did not fit output_schema")
	}
}

func TestAWrongOutputSchemaIsRefusedBeforeTheRun(t *testing.T) {
	f := setup(t, werktest.Script(), echo())
	for _, schema := range []string{`{"type":"money"}`, `{`, `true`} {
		is(t, second(f.Start(f.Context(), werk.Task{Message: "Go.", OutputSchema: []byte(schema)})), werk.ErrInvalid)
		is(t, (&werk.Agent{Model: werktest.Script(), OutputSchema: []byte(schema)}).Check(), werk.ErrConfig)
	}
	is(t, second(f.Start(f.Context(), werk.Task{Tool: "echo", OutputSchema: totalSchema})), werk.ErrInvalid)
}

func TestRunTypedReturnsAStruct(t *testing.T) {
	type deal struct {
		ID    int64  `json:"id"`
		Stage string `json:"stage" enum:"open,won"`
	}
	agent := &werk.Agent{Model: werktest.Script(say(`{"id":1,"stage":"Won"}`), say(`{"id":9007199254740993,"stage":"won"}`))}
	got, summary, err := werk.RunTyped[deal](t.Context(), agent, "Which deal?")
	equal(t, []any{got, summary.Steps, err}, []any{deal{9007199254740993, "won"}, 2, nil})

	agent = &werk.Agent{Model: werktest.Script(say("No."), say("No!"), say("No."))}
	if _, _, err := werk.RunTyped[deal](t.Context(), agent, "Which deal?"); err == nil {
		t.Error("a run without an answer gave no error")
	}
}
