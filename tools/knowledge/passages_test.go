package knowledge

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/werk/werk/internal/extract"
)

func passagesOfFile(t *testing.T, name, content string) []passage {
	doc, err := extract.Read(t.Context(), extract.File{Name: name, Data: []byte(content)})
	must(t, err)
	return passagesOf(doc)
}

func TestPassagesRememberTheirHeadings(t *testing.T) {
	var got []string
	for _, p := range passagesOfFile(t, "a.md", "Intro\n# A\n## B\none\n```\n# code\n```\n## C\ntwo\n# D\nthree") {
		got = append(got, p.location+"|"+p.heading)
	}
	if fmt.Sprint(got) != "[line 1| B|A > B C|A > C D|D]" {
		t.Errorf("got %q", got)
	}
}

func TestEachPassageOfATableHasItsHeader(t *testing.T) {
	passages := passagesOfFile(t, "a.csv", "item;count\n"+strings.Repeat("screws;12\n", 500))
	for _, p := range passages {
		if !strings.HasPrefix(p.text, "item;count\nscrews;12") || !strings.HasPrefix(p.location, "lines ") {
			t.Errorf("%s: %.60q", p.location, p.text)
		}
	}
	if last := passages[len(passages)-1]; len(passages) < 4 || !strings.HasSuffix(last.location, "-501") {
		t.Errorf("%d passages, the last at %s", len(passages), last.location)
	}
}

func TestPassagesLoseNothingAndStaySmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word ", "Größe ", "end. ", "\n", "\n\n", "\n# Head\n", strings.Repeat("ü", 1000), strings.Repeat("long words ", 200)}
	letters := strings.NewReplacer(" ", "", "\n", "")
	for range 100 {
		var text, joined strings.Builder
		for range random.IntN(40) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, p := range passagesOfFile(t, "a.md", text.String()) {
			if joined.WriteString(p.text); len(p.text) > 2*passageBytes || !utf8.ValidString(p.text) {
				t.Fatalf("a passage of %d bytes in %q", len(p.text), text.String())
			}
		}
		if letters.Replace(joined.String()) != letters.Replace(text.String()) {
			t.Fatalf("text was lost of %q", text.String())
		}
	}
}
