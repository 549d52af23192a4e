package toolschema

import (
	"strings"
	"testing"
)

func TestToStrict(t *testing.T) {
	object := func(property string) string { return `{"type":"object","properties":{"a":` + property + `}}` }
	strict, fits := ToStrict([]byte(object(`{"type":["string","null"],"maxLength":3,"description":"A."}`)))
	const want = `{"type":"object","properties":{"a":{"type":["string","null"],"description":"A."}},"additionalProperties":false}`
	if !fits || string(strict.Schema) != want || strict.Optional != 1 || strict.Unions != 1 {
		t.Errorf("got %s, %+v, %t", strict.Schema, strict, fits)
	}
	for _, schema := range []string{
		`{"type":"array","items":{"type":"string"}}`,
		`{"type":"object","properties":{"a":{"type":"string"}},"required":["b"]}`,
		object(`true`), object(`{}`), object(`{"type":"object"}`), object(`{"type":"array"}`), object(`{"$ref":"#"}`),
		object(`{"oneOf":[{"type":"string"}]}`), object(`{"enum":[[1]]}`),
	} {
		if _, fits := ToStrict([]byte(schema)); fits {
			t.Errorf("%s would lose its shape", schema)
		}
	}
}

func TestStandardKeepsWhatAReferenceNeeds(t *testing.T) {
	const schema = `{"properties":{"a":{"$ref":"#/components/a"}},"components":{"a":{"type":"string"}}}`
	if got := Standard([]byte(schema)); string(got) != schema {
		t.Errorf("got %s", got)
	}
}

func TestAdaptLetsNullThroughWhereOpenAPIWould(t *testing.T) {
	adapted, _, err := Adapt([]byte(`{"type":"object","properties":{"a":{"type":"string","nullable":true}}}`))
	if err != nil || !strings.Contains(string(adapted), `"a":{"type":["string","null"]}`) {
		t.Errorf("got %s, %v", adapted, err)
	}
}
