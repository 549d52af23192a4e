// Package rawjson encodes JSON with <, > and & left alone. Escaping them costs
// tokens, and would keep raw JSON from coming back byte for byte.
// It decodes JSON without rounding numbers.
package rawjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder returns an encoder that writes one value a line.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Append appends the JSON of a value to out.
func Append(out []byte, value any) ([]byte, error) {
	buffer := bytes.NewBuffer(out)
	if err := NewEncoder(buffer).Encode(value); err != nil {
		return nil, err
	}
	return buffer.Bytes()[:buffer.Len()-1], nil
}

// Marshal returns the JSON of a value.
func Marshal(value any) ([]byte, error) { return Append(nil, value) }

// Decode reads the first JSON value in data. A number that lands in an `any` keeps its digits, as a json.Number.
func Decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// Quote returns the JSON of a text, or of a list of texts.
func Quote[T string | []string](value T) string {
	encoded, _ := Marshal(value) // text always encodes
	return string(encoded)
}
