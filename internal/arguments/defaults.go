package arguments

import (
	"bytes"
	"encoding/json"
	"maps"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
)

// WithoutDefaults leaves out the properties that are null or have the schema's
// default, since a tool is likely to do the same without them.
func WithoutDefaults(text, schema json.RawMessage) json.RawMessage {
	var given map[string]json.RawMessage
	if json.Unmarshal(text, &given) != nil {
		return text
	}
	declared := gjson.GetBytes(schema, "properties").Map()
	maps.DeleteFunc(given, func(name string, value json.RawMessage) bool {
		standard := declared[name].Get("default")
		isDefault := standard.Exists() && bytes.Equal(Canonical(value), Canonical(json.RawMessage(standard.Raw)))
		return isDefault || string(value) == "null"
	})
	kept, _ := rawjson.Marshal(given) // it was JSON before
	return kept
}
