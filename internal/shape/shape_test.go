package shape

import (
	"encoding/json"
	"testing"
)

func TestOfValue(t *testing.T) {
	got := OfValue(json.RawMessage(`{"rows":[{"Net amount":1,"paid":true,"note":null,"tags":[]},{}],"next":"a"}`))
	if want := `{rows: [{"Net amount": number, paid: boolean, note: null, tags: []}], next: string}`; got != want {
		t.Error(got)
	}
}

func TestOfSchema(t *testing.T) {
	for schema, want := range map[string]string{
		``:   "",
		`{}`: "",
		`{"properties":{"rows":{"items":{"properties":{"a":{},"b":{"type":["string","null"]}}}}}}`:  "{rows: [{a, b: string|null}]}",
		`{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"kids":{"items":{"$ref":"#/$defs/n"}}}}}}`: "{kids: [{kids: [{kids: [{…}]}]}]}",
	} {
		if got := OfSchema(json.RawMessage(schema)); got != want {
			t.Errorf("%s gave %s", schema, got)
		}
	}
}
