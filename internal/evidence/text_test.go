package evidence

import (
	"encoding/json"
	"testing"
)

func TestFind(t *testing.T) {
	text := NewText("Rechnung-Nr.R-2026-0142 vom 2. März 2026\nMÜLLER &\u00a0Söhne, kasse@mueller.example.org\n" +
		"3 Stück zu 9,90, Versand 15 €, Summe 1.234,50\nIBAN DE89 3704 0044 0532 0130 00\nA-7,389.50,4711,x")
	for value, want := range map[string]struct {
		standing Standing
		match    string
	}{
		`1234.5`:                      {Found, "1.234,50"},
		`"1234.50"`:                   {Found, "1.234,50"},
		`1234.6`:                      {},
		`234.5`:                       {},
		`9.9`:                         {Found, "9,90"},
		`15`:                          {Found, "15"},
		`3`:                           {ByChance, "3"},
		`"zu"`:                        {ByChance, "zu"},
		`"2026-03-02"`:                {Found, "2. März 2026"},
		`"2026-02-03"`:                {},
		`"DE89370400440532013000"`:    {Found, "DE89 3704 0044 0532 0130 00"},
		`"DE89370400440532013001"`:    {},
		`"r-2026-0142"`:               {Found, "R-2026-0142"},
		`"R-2026-014"`:                {},
		`"R-2026"`:                    {},
		`"Müller & Söhne"`:            {Found, "MÜLLER &\u00a0Söhne"},
		`"kasse@mueller.example.org"`: {Found, "kasse@mueller.example.org"},
		`"kasse@mueller.example"`:     {},
		`true`:                        {},
	} {
		place := text.Find(Values(json.RawMessage(`{"v":` + value + `}`))[0])
		if match := text.text[place.Start:place.End]; place.Standing != want.standing || match != want.match {
			t.Errorf("%s: standing %d at %q, want %d at %q", value, place.Standing, match, want.standing, want.match)
		}
	}
}

func TestValuesAndFlatten(t *testing.T) {
	input := json.RawMessage(`{"lines":[{"price":1,"tax":50},"a\"b"],"paid":false}`)
	var paths string
	for _, value := range Values(input) {
		paths += value.Path + "=" + string(value.JSON) + " "
	}
	if paths != `lines.0.price=1 lines.0.tax=50 lines.1="a\"b" paid=false ` || Flatten(input) != "1\n50\na\"b\nfalse\n" {
		t.Errorf("%s\n%s", paths, Flatten(input))
	}
}
