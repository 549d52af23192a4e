package threadtext

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
)

func TestASnippetNamesTheAmountsAndDatesOfACard(t *testing.T) {
	row := json.RawMessage(`[{"number": "R-7", "open amount": 389.5,
		"due": "2027-01-31", "note": "a\u001fnb", "id": 12}]`)
	text := Append("", []werk.Event{{Outcome: &werk.Outcome{Result: werk.Result{Value: row}}}})
	snippet, values := Snippet(text, Query("389,50"))
	if snippet != "R-7 · 389.5 · 2027-01-31 · a nb · 12" {
		t.Errorf("the snippet is %q", snippet)
	}
	want := []SnippetValue{{2, "open_amount", true}, {4, "due", false}, {9, "id", true}}
	if !slices.Equal(values, want) {
		t.Errorf("its values are %v, not %v", values, want)
	}
	if keys := Keys(nil, text); strings.Contains(keys, "due") || Has(text, Query("amount")) {
		t.Errorf("a search finds the names: %s", keys)
	}
}

func TestAnAnswerIsIndexedWithoutTheSignsOfMarkdown(t *testing.T) {
	for written, want := range map[string]string{
		"It is **389,50 €**, or **5**.":              "It is 389,50 €, or 5.",
		"2**3**4 and 40*40*90":                       "2**3**4 and 40*40*90",
		"| A | B |\n|---|--:|\n| R-7 | 5 |\nThe end": "· A · B · R-7 · 5 The end",
	} {
		if got := strings.Join(strings.Fields(withoutMarkdown(written)), " "); got != want {
			t.Errorf("%q gives %q, not %q", written, got, want)
		}
	}
}
