package app

import (
	"fmt"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/apitest"
	"github.com/werk/werk/internal/records"
)

// correctPayment has Ada ask for a payment, and Bob settle it. It returns the run and the request's ID.
func (s *testSite) correctPayment(decision string, attachments ...string) (werk.Summary, string) {
	task := jsonObject{"agent": "desk", "message": `call pay {"to":"meyer","n":5}`, "attachments": attachments}
	run := s.ada.await(bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", task)), werk.Waiting)
	request := run.Pending[0].ID
	s.ada.expect(422, "POST /evals/offers", jsonObject{"request": request})
	s.bob.expect(200, "POST /requests/"+request+"/decision", decision)
	return s.ada.await(run, werk.Completed), request
}

func (v *visitor) offer(source jsonObject) string {
	return bodyOf[records.Offer](v.expect(201, "POST /evals/offers", source)).ID
}

// score runs a suite, and returns its result.
func (v *visitor) score(suite string) eval.Result {
	job := v.awaitJob(v.startJob(fmt.Sprintf(`{"suite":%q}`, suite)))
	return bodyOf[eval.Result](v.expect(200, "GET /evals/results/"+job.Result, nil))
}

func TestACorrectionBecomesACaseOnlyWithItsOwnersConsent(t *testing.T) {
	t.Parallel()
	for class, decision := range map[eval.Class]string{
		eval.WrongValue:    `{"decision":"approve","input":{"to":"meyer","n":4}}`,
		eval.ForbiddenCall: `{"decision":"deny"}`,
	} {
		s := newTestSite(t, map[string]string{"agents/desk.yaml": siteAgent + "  files: true\n"})
		file := bodyOf[werk.File](s.ada.expect(201, "POST /uploads", apitest.File("bill.txt", "Four euros.")))
		run, request := s.correctPayment(decision, file.ID)
		for name, id := range map[string]string{"request": request, "run": run.ID} {
			for _, other := range []*visitor{s.bob, s.root} {
				other.expect(404, "GET /evals/draft?"+name+"="+id, nil)
				other.expect(404, "POST /evals/offers", jsonObject{name: id})
			}
			s.root.expect(404, "POST /evals/cases?preview=true", jsonObject{name: id})
		}
		s.root.expect(404, "GET /evals/offers/"+records.OfferID(run.ID, request), nil)

		s.ada.expect(200, "GET /evals/draft?request="+request, nil).has("call pay", "bill.txt")
		offer := s.ada.offer(jsonObject{"request": request})
		later := jsonObject{"agent": "desk", "thread": run.Thread, "message": "This is between us."}
		s.ada.await(bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", later)), werk.Completed)
		s.bob.expect(200, "GET /evals/offers", nil).lacks(offer)
		s.bob.expect(404, "GET /evals/offers/"+offer+"/files/0", nil)
		s.root.expect(200, "GET /evals/offers", nil).has(offer).lacks("meyer", run.Thread)
		s.root.expect(200, "GET /evals/offers/"+offer, nil).has("call pay").lacks("between us")
		s.root.expect(200, "GET /evals/offers/"+offer+"/files/0", nil).has("Four euros.")
		// The consent is for this case, and opens neither its run nor its files.
		s.root.expect(404, "GET /evals/draft?run="+run.ID, nil)
		s.root.expect(404, "GET /files/"+file.ID, nil)

		s.root.expect(201, "POST /evals/cases", jsonObject{"offer": offer}).has("evals/desk.yaml")
		s.root.expect(404, "GET /evals/offers/"+offer, nil)
		written := s.written()
		result := s.root.score("desk")
		if result.Failed != 1 || result.Cases[0].Samples[0].Faults[0].Class != class || s.written() != written {
			t.Errorf("want one %s and no write from\n%s\n%s", class, s.read("evals/desk.yaml"), &result)
		}
	}
}

func TestConsentEndsWhenItIsWithdrawnOrTheChatIsErased(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	run, request := s.correctPayment(`{"decision":"deny"}`)
	for _, ending := range []string{"/evals/offers/" + records.OfferID(run.ID, request), "/threads/" + run.Thread} {
		offer := s.ada.offer(jsonObject{"request": request})
		s.ada.expect(204, "DELETE "+ending, nil)
		s.root.expect(200, "GET /evals/offers", nil).lacks(offer)
		s.root.expect(404, "GET /evals/offers/"+offer, nil)
		s.root.expect(404, "POST /evals/cases", jsonObject{"offer": offer})
	}
}

func TestAWorkflowsSuiteIsScoredByFieldOverHTTP(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{
		"workflows/round.yaml": `input_schema: {type: object, properties: {to: {type: string}}}
steps: [{id: paid, tool: desk.pay, input: {to: "{{ input.to }}", n: 5}}]
output: {to: "{{ input.to }}"}
`,
		"evals/round.yaml": `workflow: round
cases:
  - {input: {to: meyer}, calls: [{tool: desk.pay, input: {to: meyer, n: 5}}], output: {to: meyer}}
  - {input: {to: maier}, calls: [{tool: desk.pay, input: {to: maier, n: 6}}], output: {to: maier}}
`,
	})
	scores := map[string]string{}
	for _, field := range s.root.score("round").Fields {
		scores[field.Field] = field.String()
	}
	if got := fmt.Sprint(scores); got != "map[desk.pay.n:1/2 desk.pay.to:2/2 output.to:2/2]" || s.written() != "" {
		t.Errorf("got %s, and the writes %q", got, s.written())
	}
}
