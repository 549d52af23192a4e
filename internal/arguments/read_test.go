package arguments

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func compile(t testing.TB, text string) *jsonschema.Schema {
	document, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("test:///", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("test:///")
}

const order = `{"$defs":{"n":{"type":"integer"}},"properties":{"id":{"$ref":"#/$defs/n"},"amount":{"type":"number"},
	"lines":{"items":{"anyOf":[{"properties":{"count":{"type":["integer","null"]}}}]}}}}`

func TestNumbersAreMadePlainAndKeepTheirDigits(t *testing.T) {
	schema := compile(t, order)
	for written, want := range map[string]string{
		`{"id":7.0,"amount":12.50}`:                `{"id":7,"amount":12.50}`,
		` { "id" : 70e-1 , "amount" : 1.250E1 }`:   ` { "id" : 7 , "amount" : 12.5 }`,
		`{"amount":7.00,"id":-0}`:                  `{"amount":7.00,"id":0}`,
		`{"id":9007199254740993.0,"text":"7e0"}`:   `{"id":9007199254740993,"text":"7e0"}`,
		`{"lines":[{"count":2.0},{"other":2.0}]}`:  `{"lines":[{"count":2},{"other":2.0}]}`,
		`{"free":[[1e2,{"a":5E-3}],true,null,""]}`: `{"free":[[100,{"a":0.005}],true,null,""]}`,
	} {
		reading := Read(json.RawMessage(written), schema)
		if string(reading.Plain) != want || reading.Mistakes != nil {
			t.Errorf("%s became %s %q, want %s", written, reading.Plain, reading.Mistakes, want)
		}
	}
}

func TestWhatReadersDisagreeOnIsRefused(t *testing.T) {
	schema := compile(t, order)
	deep := `{"a":` + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth) + "}"
	for written, want := range map[string]string{
		`{"amount":99999,"amount":5}`:       `/: "amount" is given more than once`,
		`{"amount":1,"\u0061mount":5}`:      `/: "amount" is given more than once`,
		`{"lines":[{"x":{"a":1,"a":1}}]}`:   `/lines/0/x: "a" is given more than once`,
		`{"Amount":99999}`:                  `/: "Amount" must be spelt "amount"`,
		`{"lines":[{"count":1,"COUNT":9}]}`: `/lines/0: "COUNT" must be spelt "count"`,
		`{"text":"\ud800"}`:                 `/text: it has a \u escape`,
		`{"amount":1e999999999}`:            `/amount: a number may have at most`,
		`{"amount":1e-5000}`:                `/amount: a number may have at most`,
		deep:                                `/a: it is nested more than`,
	} {
		mistakes := Read(json.RawMessage(written), schema).Mistakes
		if len(mistakes) != 1 || !strings.HasPrefix(mistakes[0], want) {
			t.Errorf("%.60s gave %q, want %s", written, mistakes, want)
		}
	}
	if mistakes := Read(json.RawMessage(`{"a":"\ud83d\ude00\ufffd","A":1}`), schema).Mistakes; mistakes != nil {
		t.Errorf("harmless arguments gave %q", mistakes)
	}
}

// A speller writes one value in one of its many spellings.
type speller struct{ *rand.Rand }

func (s speller) invent(depth int) any {
	switch kind := s.IntN(7); {
	case kind < 3:
		return big.NewRat(s.Int64N(2e15)-1e15, []int64{1, 10, 100, 8}[s.IntN(4)])
	case kind == 3 || depth == 0:
		return []any{"", "Grüße \"x\"\n", "7.0", "😀/<", true, nil}[s.IntN(6)]
	case kind == 4:
		return []any{s.invent(depth - 1), s.invent(depth - 1)}
	}
	return map[string]any{"a": s.invent(depth - 1), "ü": s.invent(depth - 1), "c d": s.invent(depth - 1)}
}

func (s speller) spell(value any) string {
	var parts []string
	switch value := value.(type) {
	case *big.Rat:
		shift := s.IntN(3) * s.IntN(3)
		if shift == 0 {
			return value.FloatString(3 + s.IntN(3))
		}
		scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(shift)), nil))
		return fmt.Sprintf("%s%s%d", new(big.Rat).Quo(value, scale).FloatString(8), []string{"e", "E+"}[s.IntN(2)], shift)
	case string:
		quoted, _ := json.Marshal(value)
		return strings.Replace(string(quoted), "ü", []string{"ü", `\u00fc`, `\u00FC`}[s.IntN(3)], 1)
	case []any:
		for _, item := range value {
			parts = append(parts, s.spell(item))
		}
		return "[" + strings.Join(parts, " ,") + "]"
	case map[string]any:
		names := []string{"a", "ü", "c d"}
		for _, i := range s.Perm(len(names)) {
			parts = append(parts, s.spell(names[i])+": "+s.spell(value[names[i]]))
		}
		return "{" + strings.Join(parts, ",\n") + "}"
	}
	literal, _ := json.Marshal(value)
	return string(literal)
}

func TestEverySpellingOfAValueIsThatValue(t *testing.T) {
	s := speller{rand.New(rand.NewPCG(1, 2))}
	for range 2000 {
		value := s.invent(3)
		one, other := json.RawMessage(s.spell(value)), json.RawMessage(s.spell(value))
		reading, canonical := Read(one, nil), string(Canonical(one))
		if reading.Mistakes != nil || canonical != string(Canonical(other)) || canonical != string(Canonical(reading.Plain)) {
			t.Fatalf("%s and %s differ: %s, %q", one, other, reading.Plain, reading.Mistakes)
		}
		if number, ok := value.(*big.Rat); ok {
			if read, _ := new(big.Rat).SetString(canonical); read.Cmp(number) != 0 {
				t.Fatalf("%s was read as %s", one, canonical)
			}
		}
		twice := fmt.Sprintf(`{"x":[{%s:%s,%s:%s}]}`, s.spell("ü"), one, s.spell("ü"), other)
		if Read(json.RawMessage(twice), nil).Mistakes == nil {
			t.Fatalf("%s passed", twice)
		}
	}
}
