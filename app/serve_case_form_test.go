package app

import (
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/apitest"
)

func TestACaseTakesOnlyItsAuthorsUploads(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, map[string]string{"agents/desk.yaml": siteAgent + "  files: true\n"})
	upload := func(v *visitor, name string) []string {
		return []string{bodyOf[werk.File](v.expect(201, "POST /uploads", apitest.File(name, "Text of "+name))).ID}
	}
	const route = " /evals/suites/bills/cases"
	added := jsonObject{"agent": "desk", "text": `{"ask": "Read it", "calls": []}`, "uploads": upload(s.ada, "private.txt")}
	s.root.expect(404, "POST"+route, added)
	added["uploads"] = upload(s.root, "March: ä.txt")
	s.root.expect(200, "POST"+route, added)

	type suite struct {
		Cases []struct {
			Text  string
			Value struct{ Attachments []string }
		}
	}
	text := bodyOf[suite](s.root.expect(200, "GET /evals/suites/bills", nil)).Cases[0].Text
	s.root.expect(200, "PATCH"+route, jsonObject{"before": text, "text": text, "uploads": upload(s.root, "b.txt")})
	var contents []string
	for _, path := range bodyOf[suite](s.root.expect(200, "GET /evals/suites/bills", nil)).Cases[0].Value.Attachments {
		contents = append(contents, s.read("evals/"+path))
	}
	if got := strings.Join(contents, ", "); got != "Text of March: ä.txt, Text of b.txt" {
		t.Errorf("the attachments hold %q", got)
	}
	s.root.expect(422, "POST"+route, jsonObject{"agent": "desk", "text": ""})
}

func TestAMisspeltClaudeModelGetsTheRightName(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	for _, name := range []string{"claude-sonet-5-6", "claude-sonnet-5.6", "cluade-sonnet-5-6", "sonnet-5-6"} {
		s.root.expect(422, "POST /agents?preview=true", jsonObject{"name": "clerk", "model": name}).
			has(`did you mean \"claude-sonnet-5-6\"?`)
	}
}
