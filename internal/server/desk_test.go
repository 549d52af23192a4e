package server_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/desk"
	"github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/journal"
)

const bankFile = `type: http
base_url: URL
tools:
  supplier: {effect: read, internal: true, path: /supplier}
  audit: {effect: read, path: /supplier, access: {teams: [books]}}
  pay:
    method: POST
    path: /pay/{number}
    input_schema: {type: object, properties: {number: {type: string}, amount: {type: number}, document: {type: string}}}
    lookup: [{id: known, tool: bank.supplier}]
    summary: Pay {{ input.number }}
    show: ["{{ input.document }}"]
    approval:
      - {if: "{{ input.amount <= 10 }}", by: none}
      - {by: books}
`

type deskRow struct {
	journal.InboxRow
	NobodyCanDecide bool          `json:"nobody_can_decide"`
	WaitsFor        *desk.Blocker `json:"waits_for"`
	Files           []struct{ Name, URL string }
	Evidence        []desk.Evidence
}

// newBank returns a site on which the bank refuses the invoice R-BAD, and two who may approve.
func newBank(t *testing.T) (s *site, kim, lee *visitor) {
	bank := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/pay/R-BAD" {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
		_, _ = io.WriteString(w, `{"iban":"DE89370400440532013000"}`)
	}))
	t.Cleanup(bank.Close)
	s = newSite(t, map[string]string{
		"werk.yaml":              "pools: {books: {teams: [books]}}\nmodels: {sender: {provider: sender}}\n",
		"agents/desk.yaml":       "model: sender\ntools: {integrations: [bank]}\n",
		"integrations/bank.yaml": strings.Replace(bankFile, "URL", bank.URL, 1),
		"workflows/pay.yaml": `input_schema: {type: object, properties: {items: {type: array}}}
steps: [{id: each, for_each: "{{ input.items }}", tool: bank.pay, input: "{{ item }}"}]`,
	})
	kim = s.addUser(accounts.Account{Email: "kim@example.com", Teams: []string{"books"}})
	lee = s.addUser(accounts.Account{Email: "lee@example.com", Teams: []string{"Books"}})
	return s, kim, lee
}

func (v *visitor) pay(items string, attachments ...string) werk.Summary {
	run, err := v.Runner.Start(v.Context(), werk.Task{
		Agent: "workflow:pay", Input: json.RawMessage(`{"items":[` + items + `]}`),
		Attachments: attachments, User: werk.User{ID: v.id},
	})
	v.check(err)
	run, err = v.Runner.Resume(v.Context(), run.ID)
	v.check(err)
	return run
}

func (v *visitor) status(call string, body any) int {
	response := v.open(call, body)
	defer response.Body.Close()
	return response.StatusCode
}

func (s *site) equal(got any, want string) {
	s.Helper()
	if fmt.Sprint(got) != want {
		s.Errorf("got  %v\nwant %s", got, want)
	}
}

func TestTheApproversDesk(t *testing.T) {
	t.Parallel()
	s, kim, _ := newBank(t)
	pdf := extracttest.PDF(extracttest.Page("Brief"), extracttest.Page("Rechnung R-2026-0142", "Summe 1.234,50 EUR"))
	invoice := call[werk.File](s.ada, "POST /uploads", apitest.File("post.zip", extracttest.ZIP("invoice.pdf", string(pdf))))
	private := call[werk.File](s.ada, "POST /uploads", apitest.File("private.txt", "Salary of R-2026-0142"))
	run := s.ada.pay(`{"number":"R-2026-0142","amount":1234.5,"document":"post.zip/invoice.pdf",
		"iban":"DE89 3704 0044 0532 0130 00","lines":[{"count":3}]}`, invoice.ID, private.ID)
	path := "GET /requests/" + run.Pending[0].ID

	describe := func(viewer *visitor, argument string) (places []string) {
		for _, row := range call[deskRow](viewer, path, nil).Evidence {
			for _, place := range row.Found {
				if row.Path == argument {
					places = append(places, fmt.Sprint(place.Kind, ":", place.Title, ":", place.Location, ":", place.Passage != nil))
				}
			}
		}
		return places
	}
	s.equal(describe(kim, "amount"), "[message:::false document:post.zip/invoice.pdf:page 2:true]")
	s.equal(describe(kim, "iban"), "[message:::false lookup:known::false]")
	s.equal(describe(kim, "lines.0.count"), "[]")
	s.equal(describe(s.ada, "number"), "[message:::true document:post.zip/invoice.pdf:page 2:true document:private.txt::true]")
	if text := kim.text(path, nil); strings.Contains(text, "Salary") || strings.Contains(text, "private.txt") {
		t.Errorf("the approver reads a file that is not shown: %s", text)
	}

	s.equal(call[deskRow](kim, path, nil).Files, "[{post.zip/invoice.pdf /api/v1/requests/"+run.Pending[0].ID+"/files/0}]")
	s.equal(kim.text(path+"/files/0", nil) == string(pdf), "true")
	s.equal(strings.Contains(kim.text(path+"/files/0/text", nil), "1.234,50"), "true")
	s.equal(http.DetectContentType([]byte(kim.text(path+"/files/0/parts/1", nil)))[:6], "image/")
	refused := []int{
		s.bob.status(path+"/files/0", nil), s.root.status(path+"/files/0/text", nil),
		kim.status(path+"/files/1", nil), kim.status("GET /files/"+invoice.ID, nil),
	}
	s.equal(refused, "[404 404 404 404]")
}

func TestTheRecordSaysWhatCameOfEachDecision(t *testing.T) {
	t.Parallel()
	s, kim, lee := newBank(t)
	item := func(number string, amount int) string {
		return fmt.Sprintf(`{"number":%q,"amount":%d,"document":""}`, number, amount)
	}
	run := kim.pay(strings.Join([]string{item("R-OPEN", 50), item("R-BAD", 50), item("R-GOOD", 50), item("R-SMALL", 5)}, ","))
	s.equal(len(run.Pending), "3")
	s.equal(kim.text("GET /requests?can_decide=true", nil)[:2]+kim.text("GET /inbox", nil), "[]{\"can_decide\":0,\"unseen\":0}\n")

	stream := kim.open("GET /inbox/events", nil)
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	await := func(text string) {
		for lines.Scan() && !strings.Contains(lines.Text(), text) {
		}
		s.check(lines.Err())
	}
	await("ready")
	for _, request := range run.Pending[1:] {
		lee.text("POST /requests/"+request.ID+"/decision", `{"decision":"approve"}`)
	}
	await(`"outcome":{"status":"done"`)
	call[werk.Summary](kim, "GET /runs/"+run.ID+"?wait=60", nil)

	var record []string
	for _, row := range call[[]deskRow](lee, "GET /requests?decided=true", nil) {
		record = append(record, fmt.Sprint(row.Action.Title, " ", row.Outcome.Status, " ", row.Unseen, " ", strings.Contains(row.Outcome.Error, "422")))
	}
	s.equal(record, "[Pay R-GOOD done false false Pay R-BAD failed true true]")
	s.equal(s.bob.text("GET /requests?decided=true", nil), "[]\n")
	s.equal(lee.text("GET /inbox", nil), "{\"can_decide\":1,\"unseen\":1}\n")
	lee.text("POST /requests/"+run.Pending[1].ID+"/seen", nil)
	s.equal(lee.text("GET /requests?unseen=true", nil), "[]\n")

	late := lee.open("POST /requests/"+run.Pending[2].ID+"/decision", `{"decision":"deny"}`)
	defer late.Body.Close()
	text, _ := io.ReadAll(late.Body)
	s.equal([]any{late.StatusCode, strings.Contains(string(text), "approved by lee@example.com")}, "[409 true]")

	s.equal(call[[]deskRow](kim, "GET /requests", nil)[0].NobodyCanDecide, "false")
	s.root.text("PATCH /users/"+lee.id, `{"teams":[]}`)
	s.equal(call[[]deskRow](kim, "GET /requests", nil)[0].NobodyCanDecide, "true")
}

func TestAccessOnOneTool(t *testing.T) {
	t.Parallel()
	s, kim, _ := newBank(t)
	has := func(v *visitor) bool { return strings.Contains(v.text("GET /agents/desk", nil), `"name":"audit"`) }
	s.equal([]bool{has(kim), has(s.ada)}, "[true false]")
	_, err := s.Folder.Project().Tool(t.Context(), "bank.audit", werk.User{ID: adaID})
	s.equal(err, "ada@example.com may not use bank.audit")
}

func TestRequestsAreListedByIDAndByAsker(t *testing.T) {
	t.Parallel()
	s, kim, _ := newBank(t)
	pending := s.ada.pay(`{"number":"R-1","amount":20,"document":""},{"number":"R-2","amount":30,"document":""}`).Pending
	s.equal(kim.status("POST /requests/"+pending[0].ID+"/decision", map[string]string{"decision": "deny"}), "200")

	count := func(viewer *visitor, query string) int {
		return len(call[[]deskRow](viewer, "GET /requests?"+query, nil))
	}
	both := "ids=" + pending[0].ID + "," + pending[1].ID
	s.equal([]int{count(kim, both), count(s.ada, both), count(s.bob, both), count(s.root, both)}, "[2 2 0 0]")
	s.equal([]int{count(kim, "asked=true"), count(s.ada, "asked=true")}, "[0 1]")
}
