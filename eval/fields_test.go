package eval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/tools/files"
	"github.com/werk/werk/werktest"
)

const invoiceSchema = `{"type":"object","additionalProperties":false,"properties":{
	"number":{"type":"string"},"total":{"type":"number"},
	"seller":{"type":"object","properties":{"name":{"type":"string"}}},
	"lines":{"type":"array","items":{"type":"object","properties":{"item":{"type":"string"},"amount":{"type":"number"}}}}}}`

func answering(answer string) *werk.Agent {
	agent := agentOf(werktest.Script(werktest.Say(answer), werktest.Say(answer), werktest.Say(answer)))
	agent.OutputSchema = json.RawMessage(invoiceSchema)
	return agent
}

// wrongFields lists the fields that were not always right.
func wrongFields(r *eval.Result) string {
	var wrong []string
	for _, score := range r.Fields {
		if score.Failed > 0 {
			wrong = append(wrong, score.Field+" "+score.String())
		}
	}
	return strings.Join(wrong, ", ")
}

func TestEachFieldOfAnOutputIsScored(t *testing.T) {
	const a, b, c = `{"item":"a","amount":1}`, `{"item":"b","amount":2}`, `{"item":"c","amount":3}`
	const lines = "[" + a + "," + b + "," + c + "]"
	for _, test := range [][3]string{
		{`{total: 1190.00, number: "007"}`, `{"total":1190,"number":"007","lines":[]}`, ""},
		{`{total: 9007199254740993}`, `{"total":9007199254740992}`, "output.total 0/1"},
		{`{total: 0.1000000000000000001}`, `{"total":0.1}`, "output.total 0/1"},
		{`{number: {pattern: "^R-"}, seller: {name: X}}`, `{"number":"R-1"}`, "output.seller.name 0/1"},
		{`{seller: {name: {absent: true}}}`, `{}`, "output.seller 0/1"},
		{`{lines: ` + lines + `}`, `{"lines":[` + a + `,{"item":"b","amount":20},` + c + `]}`, "output.lines[].amount 2/3"},
		{`{lines: ` + lines + `}`, `{"lines":[` + b + "," + c + `]}`,
			"output.lines 0/1, output.lines[].amount 2/3, output.lines[].item 2/3"},
		{`{lines: [` + a + `]}`, `{"lines":` + lines + `}`, "output.lines 0/1"},
		{`{lines: [` + a + "," + b + `]}`, `{"lines":[` + b + "," + a + `]}`, "output.lines[].amount 0/2, output.lines[].item 0/2"},
		{`{lines: {any_order: [` + a + "," + b + `]}}`, `{"lines":[` + b + "," + a + `]}`, ""},
		{`{lines: {any_order: [` + a + "," + b + `]}}`, `{"lines":[` + b + `,{"item":"a","amount":9}]}`, "output.lines[].amount 1/2"},
		{`{equals: {total: 1}}`, `{"total":1,"number":"more"}`, "output 0/1"},
		{`{total: 1, number: {absent: true}}`, `no JSON`, "output.number 0/1, output.total 0/1"},
	} {
		r := run(t, answering(test[1]), suiteOf(t, `[{ask: Q, output: `+test[0]+`}]`), eval.Options{})
		if got := wrongFields(r); got != test[2] || (r.Passed == 1) != (got == "") || r.Errors > 0 {
			t.Errorf("%s for %s: wrong are %q in\n%s", test[1], test[0], got, r)
		}
	}
}

func TestAnOutputThatCannotBeIsRefused(t *testing.T) {
	suite := suiteOf(t, "- {ask: Q, output: {totl: 1}}\n- {ask: Q, output: {number: 7}}\n- {input: {}, calls: []}")
	wantError(t, suite.Check(answering("{}")), `:1: output: unknown parameter "totl"; did you mean "total"`,
		":2: output: number: 7 breaks the schema", ":3: input, mail and ends are for a suite that names a workflow")
	wantError(t, suite.Check(agentOf(calling())), ":1: output needs a typed answer")
}

func TestASpreadsheetHasAColumnForEachField(t *testing.T) {
	suite := csvSuite(t, "ask;output.Number;output.total;output.seller.name\nQ;0142;1.190,50;X")
	r := run(t, answering(`{"number":"0142","total":1190.5,"seller":{"name":"Y"}}`), suite, eval.Options{})
	if got := wrongFields(r); got != "output.seller.name 0/1" || len(r.Fields) != 3 {
		t.Error(r)
	}
}

func TestEveryReportHasTheFields(t *testing.T) {
	suite := suiteOf(t, `[{name: "=1+1", ask: Q, output: {total: 2, number: A}}]`)
	before := run(t, answering(`{"total":1,"number":"A"}`), suite, eval.Options{})
	after := run(t, answering(`{"total":2,"number":"A"}`), suite, eval.Options{})
	wantText(t, before.String(), "output.total is 1; expected 2", "By field\n  output.total   0/1\n  output.number  1/1")
	var reports bytes.Buffer
	for _, err := range []error{
		eval.WriteHTML(&reports, before), eval.WriteJUnit(&reports, before), eval.WriteCSV(&reports, before),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	wantText(t, reports.String(), "<span>output.total</span>", `<property name="field output.total" value="0/1">`,
		"reasons,output.number,output.total\n", ",'=1+1,failed,0,1,0,wrong output: output.total is 1; expected 2,1,0\n")

	store := eval.Store{Dir: t.TempDir()}
	if err := store.Save(before); err != nil {
		t.Fatal(err)
	}
	stored, _ := store.Load(before.ID)
	comparison, err := eval.Compare(stored, after)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, strings.Join(strings.Fields(comparison.String()), " "), "output.total 0/1 → 1/1 output.number 1/1 → 1/1")
}

func TestAResultOfTheFirstReleaseOpensAndCompares(t *testing.T) {
	old, err := eval.ReadResult("testdata/format-1-result.json")
	if err != nil {
		t.Fatal(err)
	}
	suite := suiteOf(t, `[{ask: "Which phase?", calls: [{tool: project, input: {id: A}}]}]`)
	comparison, err := eval.Compare(old, run(t, agentOf(calling(`project {"id":"A"}`)), suite, eval.Options{}))
	if err != nil || comparison.Fixed != 1 {
		t.Fatal(comparison, err)
	}
	wantText(t, strings.Join(strings.Fields(comparison.String()), " "), "project.id – → 1/1")
}

// reading returns an agent that reads each file which it is told of, and answers with the last one's text.
func reading() *werk.Agent {
	model := &werktest.Model{Respond: func(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
		last := p.Messages[len(p.Messages)-1].Blocks
		if last[0].Type == werk.BlockResult {
			return werktest.Say(last[0].Text), nil
		}
		var name string
		_, attached, _ := strings.Cut(fmt.Sprint(last), "Attached: ")
		if json.NewDecoder(strings.NewReader(attached)).Decode(&name) != nil {
			return werktest.Say("There is no file."), nil
		}
		return werktest.Call("file_read", fmt.Sprintf(`{"path":%q}`, name)), nil
	}}
	return &werk.Agent{Name: "staff", Model: model, Tools: files.Tools("")}
}

func TestAnAttachmentComesFromTheProjectAlone(t *testing.T) {
	outside := t.TempDir()
	project := filepath.Join(outside, "project")
	for _, name := range []string{"secret.txt", "project/.env", "project/files/b.txt", "project/evals/in/a.txt"} {
		path := filepath.Join(outside, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // The write below fails with it.
		if err := os.WriteFile(path, []byte("Text of "+name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"out.txt": "../../secret.txt", "env.txt": "../.env"} {
		if err := os.Symlink(target, filepath.Join(project, "evals", link)); err != nil {
			t.Fatal(err)
		}
	}
	with := func(path string) *eval.Suite {
		text := fmt.Sprintf(`[{ask: Read it., attachments: [%q], answer: Text of project}]`, path)
		suite, err := eval.ParseSuite(filepath.Join(project, "evals/s.yaml"), []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		suite.Root = project
		return suite
	}
	for _, path := range []string{"in/a.txt", `in\a.txt`, "../files/b.txt"} {
		if r := run(t, reading(), with(path), eval.Options{}); r.Passed != 1 {
			t.Errorf("%s: %s", path, r)
		}
	}
	for path, want := range map[string]string{
		"../../secret.txt": "outside the project", "../../none.txt": "outside the project", "out.txt": "outside the project",
		"../.env": "hidden", "env.txt": "hidden", "a.txt": "no such file", "in": "it is no file",
		filepath.Join(outside, "secret.txt"): "from the suite's folder",
	} {
		wantError(t, with(path).Check(reading()), "s.yaml:1: attachment", want)
	}
	wantError(t, with("in/a.txt").Check(&werk.Agent{Model: calling(), NoAttachments: true}), "no tool that reads files")

	before := eval.Fingerprint(reading(), with("in/a.txt"), eval.Options{})
	if err := os.WriteFile(filepath.Join(project, "evals/in/a.txt"), []byte("Another"), 0o600); err != nil {
		t.Fatal(err)
	}
	if eval.Fingerprint(reading(), with("in/a.txt"), eval.Options{}) == before {
		t.Error("an eval could be resumed with another file")
	}
}

func BenchmarkSuite(b *testing.B) {
	for _, cases := range []int{20, 2000} {
		b.Run(fmt.Sprint(cases), func(b *testing.B) {
			var text strings.Builder
			for i := range cases {
				fmt.Fprintf(&text, "- {ask: Read %d., attachments: [a.txt], calls: [{tool: file_read, input: {path: a.txt}}],\n"+
					"   output: {number: R-1, total: 3, lines: [{item: a, amount: 1}, {item: b, amount: 2}]}}\n", i)
			}
			const invoice = `{"number":"R-1","total":3,"lines":[{"item":"a","amount":1},{"item":"b","amount":2}]}`
			path := filepath.Join(filepath.Dir(write(b, "a.txt", invoice)), "s.yaml")
			for b.Loop() {
				agent := reading()
				agent.OutputSchema = json.RawMessage(invoiceSchema)
				suite, err := eval.ParseSuite(path, []byte(text.String()))
				if err != nil {
					b.Fatal(err)
				}
				if r := run(b, agent, suite, eval.Options{}); r.Passed != cases {
					b.Fatal(r)
				}
			}
		})
	}
}
