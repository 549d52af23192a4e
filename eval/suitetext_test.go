package eval_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
)

const typedSuite = `# Head
agent: staff
cases: # all of them
  # About one
  - ask: One   # inline
    calls: []

  -
    ask: |
      Two
      # no comment
    calls: []
  # Foot
today: 2026-01-01
`

func TestEditingACaseLeavesAllOtherLines(t *testing.T) {
	cases, err := eval.CasesIn("s.yaml", []byte(typedSuite))
	if err != nil || len(cases) != 2 || cases[0].Text != "ask: One   # inline\ncalls: []\n" {
		t.Fatalf("%+v, %v", cases, err)
	}
	const one, two = "  - ask: One   # inline\n    calls: []\n", "  -\n    ask: |\n      Two\n      # no comment\n    calls: []\n"
	const added = `{"ask":"12","output":{"total":1190.00,"id":9007199254740993}}`
	const written = "  - ask: \"12\"\n    output: {total: 1190.00, id: 9007199254740993}\n"
	for _, lineEnd := range []string{"\n", "\r\n"} {
		data := []byte(strings.ReplaceAll(typedSuite, "\n", lineEnd))
		gives := func(old, now string) func([]byte, error) {
			return func(got []byte, err error) {
				t.Helper()
				if want := strings.ReplaceAll(strings.Replace(typedSuite, old, now, 1), "\n", lineEnd); string(got) != want {
					t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
				}
			}
		}
		gives(two, two+written)(eval.AppendCase("s.yaml", data, eval.Subject{}, added))
		gives(one, "  # inline\n"+written)(eval.ReplaceCase("s.yaml", data, 0, added))
		gives(one, one)(eval.ReplaceCase("s.yaml", data, 0, cases[0].Text))
		gives(two, "")(eval.DeleteCase("s.yaml", data, 1))
	}

	data, _ := eval.AppendCase("s.yaml", nil, eval.Subject{Workflow: "intake"}, "input: {}\ncalls: []")
	if data, err = eval.DeleteCase("s.yaml", data, 0); string(data) != "workflow: intake\ncases: []\n" {
		t.Errorf("%s, %v", data, err)
	}
	data, _ = eval.AppendCase("s.jsonl", []byte(`{"ask":"One","calls":[]}`), eval.Subject{}, "ask: Two\ncalls: []")
	if data, err = eval.DeleteCase("s.jsonl", data, 0); string(data) != `{"ask":"Two","calls":[]}`+"\n" {
		t.Errorf("%s, %v", data, err)
	}
}

func TestCasesThatShareAnAnchorChangeOneByOne(t *testing.T) {
	const first, second = "- {ask: A, calls: &some [{tool: find}]}\n", "- {ask: B, calls: *some}\n"
	const copied, other = "- {ask: B, calls: [{tool: find}]}\n", "{ask: C, calls: &some []}"
	data := []byte(first + second)
	gives := func(want string) func([]byte, error) {
		return func(got []byte, err error) {
			t.Helper()
			if string(got) != want {
				t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
			}
		}
	}
	gives(copied)(eval.DeleteCase("s.yaml", data, 0))
	gives(first)(eval.DeleteCase("s.yaml", data, 1))
	gives("- " + other + "\n" + copied)(eval.ReplaceCase("s.yaml", data, 0, other))

	cases, err := eval.CasesIn("s.yaml", data)
	if err != nil {
		t.Fatal(err)
	}
	edited, err := eval.ReplaceCase("s.yaml", data, 1, cases[1].Text)
	if rest, kept := strings.CutPrefix(string(edited), first); !kept || !strings.Contains(rest, "tool: find") {
		t.Errorf("got %v and\n%s", err, edited)
	}
}

func TestAnEditThatWouldDoHarmIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"ask: Q":          "checks nothing",
		"ask: Q\ncals: 1": `did you mean "calls"`,
		"{ask: Q, calls: [], attachments: [../werk.yaml]}":                "outside the suite's folder",
		`{ask: Q, calls: [], before: [{ask: A, attachments: ['..\db']}]}`: "outside the suite's folder",
		"{mail: ../data/erp.db, calls: []}":                               "outside the suite's folder",
	} {
		_, err := eval.AppendCase("s.yaml", []byte(typedSuite), eval.Subject{}, text)
		if wantError(t, err, want); !errors.Is(err, werk.ErrInvalid) {
			t.Errorf("%v is not ErrInvalid", err)
		}
	}
	if _, err := eval.CasesIn("s.csv", []byte("ask,tool\nQ,")); !errors.Is(err, eval.ErrNotEditable) {
		t.Error(err)
	}
}
