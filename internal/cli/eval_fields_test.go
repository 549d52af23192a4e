package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/werktest"
)

const billReader = `model: claude-sonnet-5
tools: {files: true}
output_schema: {type: object, properties: {number: {type: string}, total: {type: number}}}
`

// misreadsTotal opens the attachment, and gets its number right and its total wrong.
func misreadsTotal(r *werktest.ServerRequest) werktest.ServerReply {
	if !bytes.Contains(r.Body, []byte("Bill K-7")) {
		return werktest.ServerReply{Calls: []werktest.ServerCall{{Tool: "file_read", Input: `{"path":"bill.txt"}`}}}
	}
	return werktest.ServerReply{Text: `{"number":"K-7","total":1.9}`}
}

func TestATypedAnswerToAnAttachmentIsCheckedAndScoredByField(t *testing.T) {
	m := newMeridian(t, misreadsTotal)
	m.write("agents/reader.yaml", billReader)
	const suite = "agent: reader\ncases:\n  - {ask: Read., attachments: [bill.txt], output: {number: K-7, total: 11.9}}\n"
	m.write("evals/bills.yaml", suite)
	m.werk(2, "check", "evals/bills.yaml:3", "bill.txt")
	m.write("evals/bill.txt", "Bill K-7 over 11.90")
	m.werk(0, "eval bills --html DIR/report.html", "0/1 passed", "output.total   0/1", "output.number  1/1")
	if report := m.read("report.html"); !strings.Contains(report, "output.number") {
		t.Error(report)
	}
	m.write("evals/bills.yaml", strings.Replace(suite, "total", "totl", 1))
	m.werk(2, "check", "evals/bills.yaml:3", `did you mean "total"?`)
}

func TestEvalAddMakesACaseOfADeniedRequest(t *testing.T) {
	m := newMeridian(t, neverCalls)
	m.write("integrations/jobs.yaml", `type: sql
dsn: sqlite:data/meridian.db
tools:
  close_job:
    description: Closes a job.
    input_schema: {type: object, properties: {id: {type: string}}, required: [id]}
    query: UPDATE projects SET phase = 'closed' WHERE id = :id
`)
	const workflow = "steps: [{id: closed, tool: jobs.close_job, input: {id: MEG-2026-0142}}]\n"
	if err := os.Mkdir(filepath.Join(m.dir, "workflows"), 0o700); err != nil {
		t.Fatal(err)
	}
	m.write("workflows/closing.yaml", workflow)
	m.werk(3, "workflow closing")
	var request werk.Request
	pending := strings.TrimLeft(m.werk(0, "pending --json"), "[")
	if err := json.NewDecoder(strings.NewReader(pending)).Decode(&request); err != nil {
		t.Fatal(err)
	}
	m.werk(2, "eval add "+request.ID, "edited or denied")
	m.werk(1, "deny "+request.ID)
	m.werk(0, "eval add "+request.ID, "never:", "evals/closing.yaml")
	m.werk(0, "eval closing", "0/1 passed", "forbidden call")
	m.write("workflows/closing.yaml", strings.Replace(workflow, "0142", "0201", 1))
	m.werk(0, "eval closing", "1/1 passed")
	m.werk(0, "eval offers", "No case is on offer")
}
