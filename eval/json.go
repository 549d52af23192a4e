package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/unicode/norm"

	"github.com/werk/werk/internal/rawjson"
)

// equal compares JSON values. Numbers are compared exactly, by value: 5 equals 5.0.
// An ü equals a u with a combining mark.
func equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, ok := b.(json.Number)
		if !ok || a == b {
			return ok
		}
		const precision = 512 // bits; unlike a fraction, a float stays small for 1e999999
		x, _, errX := big.ParseFloat(a.String(), 10, precision, big.ToNearestEven)
		y, _, errY := big.ParseFloat(b.String(), 10, precision, big.ToNearestEven)
		return errX == nil && errY == nil && x.Cmp(y) == 0
	case string:
		b, ok := b.(string)
		return ok && (a == b || norm.NFC.String(a) == norm.NFC.String(b))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	}
	return a == b
}

// decode reads one JSON value and keeps the digits of its numbers.
func decode(data []byte) (any, error) { return jsonschema.UnmarshalJSON(bytes.NewReader(data)) }

// show writes a value as one line of JSON.
func show(value any) string {
	encoded, err := rawjson.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}

func sameJSON(a, b string) bool {
	x, _ := decode([]byte(a))
	y, _ := decode([]byte(b))
	return equal(x, y)
}
