package toolschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/nearest"
)

// CheckArguments compares the names in an input template with a tool's schema.
// An input that is one expression says nothing until it runs.
func CheckArguments(tool string, schema, input json.RawMessage) error {
	properties, given := gjson.GetBytes(schema, "properties"), gjson.ParseBytes(input)
	if !properties.Exists() || given.Type == gjson.String {
		return nil
	}
	known, names := properties.Map(), ParseObject(given)
	extra := gjson.GetBytes(schema, "additionalProperties")
	for name := range names.All() {
		if _, ok := known[name]; !ok && !extra.IsObject() && !extra.Bool() {
			return fmt.Errorf("%s has no argument %q%s",
				tool, name, nearest.Hint(name, slices.Collect(maps.Keys(known))))
		}
	}
	for _, required := range gjson.GetBytes(schema, "required").Array() {
		if !names.Has(required.Str) {
			return fmt.Errorf("%s needs the argument %q", tool, required.Str)
		}
	}
	return nil
}
