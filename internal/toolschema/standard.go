package toolschema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/rawjson"
)

// keywords are those of JSON Schema 2020-12, and the two that its meta-schema keeps from earlier drafts.
const keywords = " $anchor $comment $defs $dynamicAnchor $dynamicRef $id $ref $schema additionalProperties allOf" +
	" anyOf const contains contentEncoding contentMediaType contentSchema default definitions dependencies" +
	" dependentRequired dependentSchemas deprecated description else enum examples exclusiveMaximum" +
	" exclusiveMinimum format if items maxContains maxItems maxLength maxProperties maximum minContains minItems" +
	" minLength minProperties minimum multipleOf not oneOf pattern patternProperties prefixItems properties" +
	" propertyNames readOnly required then title type unevaluatedItems unevaluatedProperties uniqueItems writeOnly "

// IsKeyword reports whether JSON Schema defines a keyword.
func IsKeyword(key string) bool { return strings.Contains(keywords, " "+key+" ") }

// CheckSpelling reports a key that is nearly a keyword. A validator ignores it, so what it says would go unchecked.
func CheckSpelling(schema json.RawMessage) (err error) {
	Rewrite(schema, func(node *Object) {
		for key := range node.All() {
			if IsKeyword(key) || key == "example" {
				continue
			}
			hint := nearest.Hint(key, strings.Fields(keywords))
			if strings.Contains(hint, "did you mean") {
				err = fmt.Errorf("%q is no keyword of JSON Schema%s", key, hint)
			}
		}
	})
	return err
}

// Standard leaves out the keywords that JSON Schema does not define, which a
// validator ignores and a model's API may refuse. OpenAPI's example becomes
// examples. A key that a reference leads through stays.
func Standard(schema json.RawMessage) json.RawMessage {
	referenced := map[string]bool{}
	Rewrite(schema, func(node *Object) {
		for _, key := range PointerKeys(node.Get("$ref").Str) {
			referenced[key] = true
		}
	})
	return Rewrite(schema, func(node *Object) {
		if node.Has("example") && !node.Has("examples") {
			node.Set("examples", "["+node.Get("example").Raw+"]")
		}
		var unknown []string
		for key := range node.All() {
			if !IsKeyword(key) && !referenced[key] {
				unknown = append(unknown, key)
			}
		}
		node.Delete(unknown...)
	})
}

// allowNull words OpenAPI's "nullable": true as JSON Schema does.
func allowNull(node *Object) {
	if node.Get("nullable").Type != gjson.True || !node.Has("type") {
		return
	}
	node.Delete("nullable")
	types := Types(node)
	if !slices.Contains(types, "null") {
		node.Set("type", rawjson.Quote(append(types, "null")))
	}
}

// Types returns the types that a schema names.
func Types(node *Object) []string {
	var types []string
	for _, name := range node.Get("type").Array() {
		types = append(types, name.Str)
	}
	return types
}
