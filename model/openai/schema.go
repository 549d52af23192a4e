package openai

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/toolschema"
)

// completed spells out two things that JSON Schema lets a tool leave out: the
// input's properties, and each array's items. Without them OpenAI refuses the whole request.
func completed(schema json.RawMessage) json.RawMessage {
	root := toolschema.ParseObject(gjson.ParseBytes(toolschema.Rewrite(schema, withItems)))
	if !root.Has("properties") {
		root.Set("properties", "{}")
	}
	return json.RawMessage(root.String())
}

func withItems(schema *toolschema.Object) {
	if !schema.Has("items") && slices.Contains(toolschema.Types(schema), "array") {
		schema.Set("items", "{}")
	}
}
