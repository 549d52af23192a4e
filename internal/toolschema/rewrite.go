package toolschema

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// Rewrite lets edit change a schema and each schema inside it, the inner ones first.
func Rewrite(schema json.RawMessage, edit func(*Object)) json.RawMessage {
	return json.RawMessage(rewrite(gjson.ParseBytes(schema), edit))
}

// rewrite takes a schema, or a list of them.
func rewrite(node gjson.Result, edit func(*Object)) string {
	if node.IsArray() {
		var schemas []string
		for _, schema := range node.ForEach {
			schemas = append(schemas, rewrite(schema, edit))
		}
		return "[" + strings.Join(schemas, ",") + "]"
	}
	if !node.IsObject() {
		return node.Raw
	}
	schema := ParseObject(node)
	for key, value := range node.ForEach {
		switch key.Str {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			members := ParseObject(value)
			for name, member := range value.ForEach {
				members.Set(name.Str, rewrite(member, edit))
			}
			schema.Set(key.Str, members.String())
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf",
			"not", "if", "then", "else", "contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties":
			schema.Set(key.Str, rewrite(value, edit))
		}
	}
	edit(schema)
	return schema.String()
}
