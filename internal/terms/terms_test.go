package terms

import (
	"slices"
	"testing"
)

func TestFormsOfAWordMeet(t *testing.T) {
	for _, forms := range [][]string{
		{"Müller", "Mueller", "MÜLLER", "Mu\u0308ller", "Muller"},
		{"Straße", "Strasse", "STRASSE", "Straßen"},
		{"Rechnung", "Rechnungen", "Rech\u00adnung"},
		{"Haus", "Häuser", "Hauses", "Haeusern"},
		{"Information", "Informationen"},
		{"Kündigungsfrist", "Kuendigungsfristen"},
		{"invoice", "invoices", "invoiced", "invoicing"},
		{"value", "values", "valued"},
		{"café", "cafe"},
		{"oﬃce", "office"},
	} {
		want := Of(forms[0])
		for _, form := range forms {
			if got := Of(form); len(got) != 1 || !slices.Equal(got, want) {
				t.Errorf("%s gives %q, but %s gives %q", form, got, forms[0], want)
			}
		}
	}
}

func TestOf(t *testing.T) {
	for text, want := range map[string][]string{
		"Wie hoch war die Miete für das Büro?": {"hoch", "miet", "buro"},
		"Who won the war?":                     {"won", "war"},
		"Is it the IT budget?":                 {"it", "budget"},
		"R-2026-0142":                          {"r", "2026", "0142"},
		"東京 office":                            {"東", "京", "offic"},
		" ?! ":                                 nil,
	} {
		if got := Of(text); !slices.Equal(got, want) {
			t.Errorf("Of(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFold(t *testing.T) {
	if a, b := Fold("Grüße aus KÖLN"), Fold("gruesse aus Koeln"); a != b {
		t.Errorf("%q differs from %q", a, b)
	}
}

func TestAFootnoteMarkIsNoPartOfItsWord(t *testing.T) {
	if got, want := Of("Miete¹ 950²"), Of("Miete 950"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSpellingsOfAValueShareATerm(t *testing.T) {
	for term, spellings := range map[string][]string{
		"1234.5":                 {"1.234,50 €", "-1234.5", "1,234.50"},
		"1500":                   {"1500", "1.500,00"},
		"2026-03-02":             {"2026-03-02", "02.03.2026", "am 2. März 2026"},
		"de89370400440532013000": {"DE89370400440532013000", "DE89 3704 0044 0532 0130 00"},
	} {
		for _, text := range spellings {
			if got := Of(text); !slices.Contains(got, term) {
				t.Errorf("%s gives %q", text, got)
			}
		}
	}
}
