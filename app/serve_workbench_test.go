package app

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/internal/tooledit"
	"github.com/werk/werk/werktest"
)

const (
	shopTools = `type: sql
dsn: sqlite:shop.db
tools:
  get_order:
    effect: read
    description: Gets an order. # too thin
    input_schema: {type: object, properties: {id: {type: string}}, required: [id]}
    query: SELECT :id AS id
`
	// fullIDs is a draft with which the reader passes its cases.
	fullIDs = `[{"tool":"get_order","path":["description"],"before":"Gets an order.","after":"Gets an order by ORD-NNNN."}]`
)

type draftJob struct {
	evalJob
	Before string
	Reused bool
	Edits  []tooledit.Edit
}

// readDefinition is a model that writes an order's number in full only if the definition shows how.
// Asked by a tuning, it proposes that.
func readDefinition(_ context.Context, p *werk.Prompt) (werk.Reply, error) {
	blocks := p.Messages[len(p.Messages)-1].Blocks
	last := blocks[len(blocks)-1]
	switch {
	case len(p.Tools) == 0:
		return werktest.Say(`{"changes":[{"tools":["get_order"],"parameter":"id","description":"As ORD-NNNN."}]}`), nil
	case last.Type == werk.BlockResult:
		return werktest.Say(last.Text), nil
	}
	id := regexp.MustCompile(`\d+$`).FindString(last.Text)
	if strings.Contains(fmt.Sprintf("%s", p.Tools), "ORD-") {
		id = "ORD-" + id
	}
	reply := werktest.Call("get_order", fmt.Sprintf(`{"id":%q}`, id))
	reply.Usage.OutputTokens = 10
	return reply, nil
}

func newShop(t testing.TB, options ...Option) *testSite {
	suite := "agent: desk\ncases:\n"
	for n := 1001; n <= 1006; n++ {
		suite += fmt.Sprintf("  - {ask: Order %d, calls: [{tool: get_order, input: {id: ORD-%d}}]}\n", n, n)
	}
	s := newTestSite(t, map[string]string{
		"agents/desk.yaml":       "model: obedient\ntools: {integrations: [shop]}\n",
		"integrations/shop.yaml": shopTools,
		"shop.db":                "",
		"evals/orders.yaml":      suite,
		"evals/slow.yaml":        "agent: desk\ncases: [{ask: hold, calls: []}]\n",
	}, options...)
	s.model.Respond = readDefinition
	return s
}

func (v *visitor) awaitJob(id string) (job draftJob) {
	v.eventually("the job ended", func() bool {
		job = bodyOf[draftJob](v.expect(200, "GET /evals/jobs/"+id, nil))
		return job.Status != "running"
	})
	return job
}

func (v *visitor) startJob(body string) string {
	return bodyOf[evalJob](v.expect(201, "POST /evals/jobs", body)).ID
}

func (v *visitor) measure(edits string) draftJob {
	return v.awaitJob(v.startJob(`{"suite":"orders","edits":` + edits + `}`))
}

func TestADraftIsLintedMeasuredAndKept(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.root.expect(200, "GET /workbench/desk", nil).has(`"file":"integrations/shop.yaml"`).lacks("SELECT")
	s.root.expect(200, "POST /workbench/desk/lint", `{"edits":`+fullIDs+`}`).has(`"added_tokens":3`, "short-description")

	job := s.root.measure(fullIDs)
	compare := "GET /evals/compare?before=" + job.Before + "&after=" + job.Result
	compared := bodyOf[eval.Comparison](s.root.expect(200, compare, nil))
	if job.Status != "done" || job.Reused || compared.Fixed != 6 || compared.P > 0.05 {
		t.Fatalf("%+v gives %+v", job, compared)
	}
	s.root.expect(200, "GET /evals/results", nil).has(`"` + job.Before + `"`).lacks(`"draft"`)
	run := s.ada.ask("Order 7", werk.Completed)
	if s.read("integrations/shop.yaml") != shopTools || strings.Contains(run.Text, "ORD-") {
		t.Errorf("the draft has reached the file or a chat: %s", run.Text)
	}

	s.root.expect(200, "PATCH /workbench/desk?preview=true", `{"edits":`+fullIDs+`}`).
		has(`"saved":false`, "+    description: Gets an order by")
	s.root.expect(200, "PATCH /workbench/desk", `{"edits":`+fullIDs+`}`).has(`"saved":true`)
	run = s.ada.ask("Order 7", werk.Completed)
	if !strings.Contains(run.Text, "ORD-7") || !strings.Contains(s.read("integrations/shop.yaml"), "# too thin") {
		t.Errorf("kept, the draft gives %s, and\n%s", run.Text, s.read("integrations/shop.yaml"))
	}
}

func TestBeforeIsReusedOnlyIfNothingHasChanged(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	first := s.root.measure(fullIDs)
	if again := s.root.measure(fullIDs); !again.Reused || again.Before != first.Before {
		t.Errorf("first %+v, then %+v", first, again)
	}
	for _, changed := range [][3]string{
		{"evals/orders.yaml", "ask: Order 1001", "ask: The order 1001"},
		{"evals/orders.yaml", "{ask: Order 1002", "{name: renamed, ask: Order 1002"},
		{"integrations/shop.yaml", "AS id", "AS number"},
		{"agents/desk.yaml", "model:", "instructions: Be brief.\nmodel:"},
	} {
		s.write(changed[0], strings.Replace(s.read(changed[0]), changed[1], changed[2], 1))
		if job := s.root.measure(fullIDs); job.Reused {
			t.Errorf("reused after %v", changed)
		}
	}
	for _, more := range []string{`"fresh":true`, `"repeat":2`} {
		if job := s.root.measure(fullIDs + "," + more); job.Reused {
			t.Errorf("reused with %s", more)
		}
	}
}

func TestTwoAdminsEditOneTool(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	other := s.addUser(accounts.Account{Email: "eve@example.com", Role: accounts.Admin})
	const parameter = `{"edits":[{"tool":"get_order","path":["input_schema","properties","id","description"],"after":"Its number."}]}`
	theirs := `{"edits":` + strings.Replace(fullIDs, "by ORD-NNNN", "for them", 1) + `}`

	s.root.expect(200, "PATCH /workbench/desk", `{"edits":`+fullIDs+`}`)
	other.expect(200, "POST /workbench/desk/lint", theirs).has(`"kind":"changed"`, `"current":"Gets an order by ORD-NNNN."`)
	other.expect(409, "PATCH /workbench/desk", theirs)
	other.expect(200, "PATCH /workbench/desk", parameter)
	s.root.expect(200, "GET /workbench/desk", nil).has("ORD-NNNN", "Its number.")
}

func TestABackupKeepsTheResultsOfEvals(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	job := s.root.measure(fullIDs)
	backup := filepath.Join(s.dir, "backup")
	_, err := s.app.Backup(t.Context(), backup)
	s.check(err)

	restored, err := Open(t.TempDir())
	s.check(err)
	defer restored.Close()
	_, err = restored.Restore(t.Context(), backup)
	s.check(err)
	if content, err := restored.records.EvalResultContent(t.Context(), job.Result); len(content) == 0 {
		t.Errorf("the result is gone: %v", err)
	}
}

func TestADraftThatBreaksItsSchemaIsRefused(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const edits = `"edits":[{"tool":"get_order","path":["input_schema","properties","id","pattern"],"after":"%s"}]`
	broken, unfit := fmt.Sprintf(edits, "("), fmt.Sprintf(edits, "^X")
	s.root.expect(200, "POST /workbench/desk/lint", "{"+broken+"}").has(`"errors":1`)
	s.root.expect(422, "PATCH /workbench/desk", "{"+broken+"}").has("get_order")
	s.root.expect(422, "POST /evals/jobs", `{"suite":"orders",`+unfit+"}").has("evals/orders.yaml:3")
}

func TestATuningProposesADraft(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	job := s.root.awaitJob(s.root.startJob(`{"suite":"orders","tune_rounds":1}`))
	if len(job.Edits) != 1 || s.read("integrations/shop.yaml") != shopTools {
		t.Fatalf("%+v", job)
	}
	s.root.expect(200, "PATCH /workbench/desk", jsonObject{"edits": job.Edits}).has("As ORD-NNNN.")
	s.root.expect(422, "POST /evals/jobs", `{"suite":"slow","tune_rounds":1}`).has("at least 6")

	s.model.ModelInfo.Price = &werk.Price{Output: 1000}
	id := s.root.startJob(`{"suite":"orders","tune_rounds":1,"max_cost_usd":0.0001}`)
	s.root.awaitJob(id)
	s.root.expect(200, "GET /evals/jobs/"+id, nil).has(eval.StoppedAtCap)
}

func TestCasesAreMadeEditedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const cases = " /evals/suites/new/cases"
	s.root.expect(422, "POST"+cases, jsonObject{"agent": "desk", "text": `{"ask":"A","calls":[{"tool":"get_ordr"}]}`}).has("get_order")
	s.root.expect(422, "POST /evals/suites/a%20b/cases", jsonObject{"agent": "desk", "text": "{ask: A, calls: []}"})
	s.root.expect(200, "POST"+cases, jsonObject{"agent": "desk", "text": `{"ask":"A","calls":[]}`})
	s.root.expect(200, "POST"+cases, jsonObject{"agent": "desk", "text": "ask: B # why\ncalls: []"})
	read := bodyOf[struct{ Cases []eval.CaseText }](s.root.expect(200, "GET /evals/suites/new", nil)).Cases

	// Both changes begin from one reading, and the first moves the other's case.
	s.root.expect(200, "PATCH"+cases, jsonObject{"before": read[0].Text, "text": ""})
	s.root.expect(200, "PATCH"+cases, jsonObject{"before": read[1].Text, "text": `{"ask":"C","calls":[]}`})
	s.root.expect(409, "PATCH"+cases, jsonObject{"before": read[1].Text, "text": ""})
	s.root.expect(200, "GET /evals/suites", nil).has(`"name":"new","agent":"desk","cases":1`)
	if text := s.read("evals/new.yaml"); !strings.Contains(text, "# why") || !strings.Contains(text, "ask: C") {
		t.Error(text)
	}
}

func TestAJobWhoseServerHasStopped(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	id := s.root.startJob(`{"suite":"slow","edits":` + fullIDs + `}`)
	<-s.model.held
	s.restart()
	s.root.expect(200, "GET /evals/jobs/"+id, nil).has(`"status":"interrupted"`, "ORD-NNNN")

	// A server that is killed leaves its job as it has last reported it.
	const killed = `UPDATE werk_eval_jobs SET state = $1, reported = $2`
	s.check(s.Store.Exec(t.Context(), killed, []byte(`{"status":"running"}`), time.Now().Add(-time.Minute).UnixNano()))
	s.root.expect(200, "GET /evals/jobs", nil).has(`"status":"interrupted"`)
}

func TestEveryNodeShowsAndCancelsAJob(t *testing.T) {
	a := newShop(t, WithDatabase(testenv.StartPostgres(t).Database(t)))
	b := a.secondNode("integrations/shop.yaml", "shop.db", "evals/orders.yaml", "evals/slow.yaml")
	job := b.root.awaitJob(a.root.startJob(`{"suite":"orders","edits":` + fullIDs + `}`))
	b.root.expect(200, "GET /evals/compare?before="+job.Before+"&after="+job.Result, nil).has(`"fixed":6`)
	b.root.expect(200, "GET /evals/results", nil).has(job.Before)
	if again := b.root.measure(fullIDs); !again.Reused || again.Result == job.Result {
		t.Errorf("first %+v, then on the other node %+v", job, again)
	}

	b.root.expect(200, "PATCH /workbench/desk", `{"edits":`+fullIDs+`}`).
		has(`"saved":false`, `"unsavable":"several_nodes"`, "+    description: Gets an order by")

	id := a.root.startJob(`{"suite":"slow"}`)
	<-a.model.held
	b.root.expect(200, "POST /evals/jobs/"+id+"/cancel", nil).has(`"status":"cancelled"`)
}

func TestAnMCPToolIsReworded(t *testing.T) {
	t.Parallel()
	remote := sdk.NewServer(&sdk.Implementation{Name: "remote"}, nil)
	type order struct {
		ID string `json:"id"`
	}
	sdk.AddTool(remote, &sdk.Tool{Name: "get.order", Description: "Gets."},
		func(_ context.Context, _ *sdk.CallToolRequest, in order) (*sdk.CallToolResult, order, error) {
			return nil, in, nil
		})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return remote }, nil))
	t.Cleanup(web.Close)
	s := newTestSite(t, map[string]string{
		"werk.yaml":        siteSettings + "mcp:\n  shop:\n    url: " + web.URL + "\n    reads: [get.order]\n",
		"agents/desk.yaml": "model: obedient\ntools: {mcp: [shop]}\n",
		".env":             "TOKEN=hunter2hunter2\n",
	})
	s.root.expect(200, "PATCH /workbench/desk", `{"edits":[
		{"tool":"shop_get_order","path":["description"],"before":"Gets.","after":"Gets ${TOKEN}."},
		{"tool":"shop_get_order","path":["input_schema","properties","id","pattern"],"after":"^ORD-"}]}`).has(`"saved":true`)
	s.root.expect(200, "GET /agents/desk", nil).has("Gets ${TOKEN}.", "^ORD-").lacks("hunter2")
	run := s.ada.ask(`call shop_get_order {"id":"7"}`+"\n"+`call shop_get_order {"id":"ORD-8"}`, werk.Completed)
	if !strings.Contains(run.Text, "nothing ran") || !strings.Contains(run.Text, `"ORD-8"`) {
		t.Error(run.Text)
	}

	// An override that does not fit the server is named, and takes no tool away.
	s.write("werk.yaml", siteSettings+"mcp:\n  shop:\n    url: "+web.URL+"\n    overrides: {get.order: {input_examples: [{id: 7}]}}\n")
	s.root.expect(200, "GET /workbench/desk", nil).has("shop_get_order").lacks("problem")
	if err := s.app.Project().Family("mcp").Checks(t.Context())[0].Err; err == nil || !strings.Contains(err.Error(), "example 1") {
		t.Error(err)
	}
}

// BenchmarkWorkbench times what opens the page, and what follows each pause in the typing.
func BenchmarkWorkbench(b *testing.B) {
	for _, tools := range []int{10, 300} {
		s := newShop(b)
		_, tool, _ := strings.Cut(shopTools, "get_order:\n")
		text := shopTools
		for i := range tools - 1 {
			const description = "Gets order %d with its customer and its lines. Use it when someone names an order. Do not use it to search."
			text += fmt.Sprintf("  get_order%d:\n", i) + strings.Replace(tool, "Gets an order.", fmt.Sprintf(description, i), 1)
		}
		s.write("integrations/shop.yaml", text)
		s.root.expect(200, "GET /workbench/desk", nil).has(fmt.Sprint("get_order", tools-2))
		for _, call := range [][2]string{
			{"open", "GET /workbench/desk"},
			{"lint", "POST /workbench/desk/lint?tool=get_order"},
			{"diff", "PATCH /workbench/desk?preview=true"},
		} {
			b.Run(fmt.Sprintf("%s/%d", call[0], tools), func(b *testing.B) {
				for b.Loop() {
					s.root.expect(200, call[1], `{"edits":`+fullIDs+`}`)
				}
			})
		}
	}
}
