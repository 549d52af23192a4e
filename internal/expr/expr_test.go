package expr

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

var testVars = Vars{
	"input": json.RawMessage(`{"id":9007199254740993,"huge":123456789012345678901234567890,"amount":1234.50,"count":5,
		"name":"Meyer <& Söhne>","none":null,"due":"2026-03-01","rows":[{"z":0.10,"a":1},{"z":0.20,"a":2}]}`),
	"now": time.Date(2026, 6, 30, 22, 30, 0, 0, time.UTC),
}

func testScope(language string) Scope {
	return Scope{Locale: Locale{language, time.FixedZone("CEST", 2*3600)}}.With("input", "now")
}

func TestValuesKeepTheirDigitsAndTypes(t *testing.T) {
	for template, want := range map[string]string{
		`{{ input.id }}`:                              `9007199254740993`,
		`{{ input.huge }}`:                            `123456789012345678901234567890`,
		`{{ input.amount }}`:                          `1234.50`,
		"{{ input.rows }}\n":                          `[{"z":0.10,"a":1},{"z":0.20,"a":2}]`,
		`{{ input.none }}`:                            `null`,
		`{{ input.id }} owes {{ input.amount }}`:      `"9007199254740993 owes 1234.50"`,
		`{{ input.name + "}}" }}`:                     `"Meyer <& Söhne>}}"`,
		`{{ {"b": {"c": input.count}, "a": 1} }}`:     `{"a":1,"b":{"c":5}}`,
		`{{ sum(input.rows.map(r, r.z)) }}`:           `0.30`,
		`{{ 0.1 + 0.2 == 0.3 }}`:                      `true`,
		`{{ input.count / 2 }}`:                       `2.5`,
		`{{ input.count * 200 / 10 }}`:                `100`,
		`{{ -input.amount * 2 }}`:                     `-2469.00`,
		`{{ 1000 < input.amount && "a" < "b" }}`:      `true`,
		`{{ input.rows.filter(r, r.z > 0.1)[0].a }}`:  `2`,
		`{{ input.rows[0].map(k, k) }}`:               `["z","a"]`,
		`{{ string(input.amount) }}`:                  `"1234.50"`,
		`{{ int(input.amount) }}`:                     `1234`,
		`{{ input.none == null }}`:                    `true`,
		`{{ input.?limit.orValue(10) }}`:              `10`,
		`{{ now + duration("1h") }}`:                  `"2026-07-01T01:30:00+02:00"`,
		`{{ input.rows.map(r, string(r.a)).join() }}`: `"12"`,
		`plain`: `"plain"`,
	} {
		compiled, err := testScope("").Compile(template)
		if err != nil {
			t.Errorf("%s: %v", template, err)
			continue
		}
		_, _ = compiled.Text(testVars)
		_, _ = compiled.Strings(testVars)
		if got, err := compiled.JSON(testVars); err != nil || string(got) != want {
			t.Errorf("%s = %s, %v; want %s", template, got, err, want)
		}
	}
}

func TestAbsentOptionalValuesAreLeftOut(t *testing.T) {
	compiled, err := testScope("").CompileJSON([]byte(`{"z":"{{ input.?count }}","gone":"{{ input.?limit }}","a":[1.10,"{{ input.?x }}",{}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := compiled.JSON(testVars); err != nil || string(got) != `{"z":5,"a":[1.10,{}]}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestMoneyAndDatesFollowTheLocale(t *testing.T) {
	for language, want := range map[string]string{
		"de":    "1.234,50 -1.234.567,01 0,00 01.03.2026 01.07.2026 00:30",
		"":      "1,234.50 -1,234,567.01 0.00 1 March 2026 1 July 2026 00:30",
		"en-US": "1,234.50 -1,234,567.01 0.00 March 1, 2026 July 1, 2026 00:30",
		"de-CH": "1’234.50 -1’234’567.01 0.00 01.03.2026 01.07.2026 00:30",
	} {
		compiled, err := testScope(language).Compile(
			`{{ money(input.amount) }} {{ money("-1234567.005") }} {{ money(-0.001) }} {{ date(input.due) }} {{ date(now) }} {{ clock(now) }}`)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := compiled.Text(testVars); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", language, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	scope := testScope("").WithObject("user", "id", "email")
	for template, want := range map[string]string{
		`{{ inptu.id }}`:          `unknown name "inptu"; did you mean "input"?`,
		`{{ mony(1) }}`:           `did you mean "money"?`,
		`{{ user.emial }}`:        `user has no "emial"; did you mean "email"?`,
		`a {{ input.id`:           `no closing }}`,
		`{{ input. }}`:            `Syntax error`,
		`{{ input.missing }}`:     `there is no value for missing`,
		`Dear {{ input.none }}`:   `{{ input.none }}: the value is null`,
		`{{ money(input.name) }}`: `needs a number`,
		`{{ money(input.none) }}`: `needs a number`,
		`{{ date("morgen") }}`:    `morgen is not a date`,
		`{{ email }}`:             `did you mean "user.email"?`,
		`{{ true and false }}`:    `write && for and`,
		`{{ user.id | upper }}`:   `there are no filters`,
		`{{ user.id = 1 }}`:       `compare with ==`,
		`{{ 1 / 0 }}`:             `division by zero`,
		`{{ input.name < 3 }}`:    `cannot compare string with int`,
	} {
		compiled, err := scope.Compile(template)
		if err == nil {
			_, err = compiled.Text(testVars)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %s", template, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{`a {{ input.rows[0] }} b`, `{{ {"a": {"b": '}}'}} }}`, `{{ money(1e400) }}`, `{{`,
		`{{ sum(input.rows.map(r, 1.5 / 3)) }} {{ date(now, "2006") }}`, `{{ input.?x.orValue("a").split("") }}`, `{{ lists.range(3).sort() }}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		compiled, err := testScope("de").Compile(text)
		if err != nil {
			return
		}
		_, _ = compiled.Text(testVars)
		_, _ = compiled.Strings(testVars)
		if got, err := compiled.JSON(testVars); err == nil && !json.Valid(got) {
			t.Errorf("%s gave %s, which is not JSON", text, got)
		}
	})
}
