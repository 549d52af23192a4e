package spelling

import "testing"

func TestReadNumber(t *testing.T) {
	for text, want := range map[string]Readings{
		"1.234,50":             {German: "1234.50"},
		"1\u00a0234,5":         {German: "1234.5"},
		"12,-":                 {German: "12.00"},
		"20,00-":               {German: "-20.00"},
		"0,125":                {German: "0.125"},
		"1.234.567":            {German: "1234567"},
		"1,234.50":             {American: "1234.50"},
		"1’234.50":             {American: "1234.50"},
		"(20.00)":              {American: "-20.00"},
		"−.5":                  {American: "-0.5"},
		"1.5E+03":              {American: "1.5e3"},
		"1.234":                {"1234", "1.234"},
		"-1,234":               {"-1.234", "-1234"},
		"+９":                   {"9", "9"},
		"12345678901234567890": {"12345678901234567890", "12345678901234567890"},
	} {
		if got := ReadNumber(text); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
	for _, text := range []string{"", "-", ",", "01067", "12E3", "1.2.3", "1,23.5", "1.", "030 123", "NaN", "1e+999", "1e"} {
		if got := ReadNumber(text); got.Valid() {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestReadDate(t *testing.T) {
	for text, want := range map[string]Readings{
		"31/01/2026": {German: "2026-01-31"},
		"1/31/26":    {American: "2026-01-31"},
		"01/02/2026": {"2026-02-01", "2026-01-02"},
		"02.03.65":   {"1965-03-02", "1965-03-02"},
		"2. 3. 2026": {"2026-03-02", "2026-03-02"},
		"30.02.2026": {},
		"1.2.10":     {},
		"2 Uhr 2026": {},
	} {
		if got := ReadDate(text); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestEachSpellingFindsEveryOther(t *testing.T) {
	groups := [][]string{
		{"1234.5", "1.234,50", "1,234.50", "1234,50 €", "EUR 1 234,50", "1'234.50", "$1,234.5"},
		{"1500", "1.500,00", "1.500,-", "1,500.00"},
		{"-20", "-20,00", "20,00-", "−20.00"},
		{"2026-03-02", "02.03.2026", "2.3.2026", "02.03.26", "3/2/2026", "2. März 2026", "March 2nd, 2026", "2-Mar-2026"},
		{"DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "de89 3704 0044 0532 0130 00"},
		{"NL91ABNA0417164300", "NL91 ABNA 0417 1643 00"},
		{"AT611904300234573201", "AT61 1904 3002 3457 3201"},
	}
	for i, group := range groups {
		for j, other := range groups {
			for _, written := range group {
				for _, wanted := range other {
					if got := Contains("Siehe "+written+" 19 mal.", wanted); got != (i == j) {
						t.Errorf("%q in %q: %t", wanted, written, got)
					}
				}
			}
		}
	}
}

func TestContains(t *testing.T) {
	for _, c := range []struct {
		text, value string
		want        bool
	}{
		{"7,2026-03-02,1234.50,3", "1.234,50", true},
		{"7,2026-03-02,1234.50,3", "2.3.2026", true},
		{"01.03.2026-31.03.2026", "2026-03-31", true},
		{"2026-03-02T10:00:00Z", "02.03.2026", true},
		{"-20,00", "20", true},
		{"20,00", "-20", false},
		{"11.234,50", "1.234,50", false},
		{"1.234,50", "234,50", false},
		{"R-2026-142", "142", false},
		{"M8", "8", false},
		{"12.03.2026", "2.3.2026", false},
		{"anything", "words", false},
	} {
		if got := Contains(c.text, c.value); got != c.want {
			t.Errorf("%q in %q: %t", c.value, c.text, got)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("DE89 3704 0044 0532 0130 00, -1 234,50- am 2. März 2026")
	f.Fuzz(func(t *testing.T, text string) {
		Parse(text)
		for v := range Find(text) {
			if v.Canonical == "" || v.Start < 0 || v.Start >= v.End || v.End > len(text) {
				t.Fatalf("%+v", v)
			}
		}
	})
}
