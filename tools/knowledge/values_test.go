package knowledge

import "testing"

func TestValuesAreFoundInAnySpelling(t *testing.T) {
	src := newSource(t, "posten.csv", "Beleg;Datum;Betrag;Konto\nR-7;2026-03-02;1234.5;DE89370400440532013000",
		"other.txt", "Am 03.02.2026 waren es 1 Kiste, 234 Schrauben und 50 Muttern, im März 2 mehr, an DE89 3704.")
	b := open(t, newDB(t), nil)
	syncAll(t, b, src)
	for _, query := range []string{"02.03.2026", "2. März 2026", "1.234,50 €", "DE89 3704 0044 0532 0130 00"} {
		if hits := found(t, b, query, src); len(hits) == 0 || hits[0] != "posten.csv, lines 1-2" {
			t.Errorf("%q finds %q", query, hits)
		}
	}
}
