package app

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	made "github.com/werk/werk/internal/extract/extracttest"
)

func TestARealModelCitesTheRightPage(t *testing.T) {
	address := os.Getenv("WERK_TEST_MODEL_URL")
	if address == "" {
		t.Skip("set WERK_TEST_MODEL_URL to a local model's Messages API")
	}
	s := newTestSite(t, map[string]string{
		"werk.yaml": fmt.Sprintf("models:\n  local: {provider: anthropic, base_url: %q, model: local, context: 8192}\n", address),
		"agents/desk.yaml": "model: local\ninstructions: Search the handbook, then answer in one sentence. End it with the number of the source, like [1].\n" +
			"tools: {knowledge: [handbook]}\n",
		"knowledge/handbook/handbook.pdf": string(made.PDF(
			made.Page("Employees have 28 days of paid leave a year."),
			made.Page("Travel expenses are paid back within two weeks."),
			made.Page("A parking permit for the garage costs 35 euros a month."))),
	})
	run := s.ada.begin("How much does a parking permit cost?")
	for !run.Status.Ended() {
		run = bodyOf[werk.Summary](s.ada.expect(200, "GET /runs/"+run.ID+"?wait=60", nil))
	}
	t.Logf("%s: %s\n%+v", run.Status, run.Text, run.Sources)
	if !strings.Contains(run.Text, "35") || len(run.Sources) == 0 {
		t.Fatal("the answer is wrong, or cites nothing")
	}
	cited := run.Sources[0]
	opened := s.ada.expect(200, fmt.Sprintf("GET /threads/%s/sources/%d", run.Thread, cited.N), nil)
	doc, err := extract.Read(t.Context(), extract.File{Data: []byte(opened.text)})
	if err != nil || !strings.Contains(doc.Parts[cited.Page-1].Text, "35 euros") {
		t.Errorf("the citation opens page %d; %v", cited.Page, err)
	}
}
