package toolschema

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// A Strict is a schema in the subset that providers can hold a reply to.
type Strict struct {
	Schema   json.RawMessage
	Optional int // properties that are not required
	Unions   int // schemas with alternatives
}

// strictKeywords are those that every provider enforces.
var strictKeywords = []string{
	"type", "description", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf",
}

// structuralKeywords give a value a shape that strictKeywords cannot.
var structuralKeywords = []string{
	"$ref", "$dynamicRef", "allOf", "oneOf", "not", "if", "prefixItems", "patternProperties", "dependentSchemas",
	"unevaluatedItems", "unevaluatedProperties", "minProperties", "dependentRequired", "dependencies",
}

// ToStrict closes a schema's objects and leaves out its bounds, patterns and
// formats, which a validator must then check. It reports false for a schema that
// is no object, or whose shape would be lost, such as a map or a recursive type.
func ToStrict(schema json.RawMessage) (Strict, bool) {
	var strict Strict
	fits := gjson.GetBytes(schema, "type").Str == "object"
	strict.Schema = Rewrite(schema, func(node *Object) {
		fits = fits && hasStrictShape(node)
		var dropped []string
		for key := range node.All() {
			if !slices.Contains(strictKeywords, key) {
				dropped = append(dropped, key)
			}
		}
		node.Delete(dropped...)
		if node.Has("anyOf") || len(Types(node)) > 1 {
			strict.Unions++
		}
		if node.Has("properties") {
			node.Set("additionalProperties", "false")
			strict.Optional += len(node.Get("properties").Map()) - len(node.Get("required").Array())
		}
	})
	return strict, fits
}

func hasStrictShape(node *Object) bool {
	isComposite := func(value gjson.Result) bool { return value.IsObject() || value.IsArray() }
	isBoolean := func(schema gjson.Result) bool { return !schema.IsObject() }
	types := Types(node)
	switch {
	case slices.ContainsFunc(structuralKeywords, node.Has):
		return false
	case isComposite(node.Get("const")), slices.ContainsFunc(node.Get("enum").Array(), isComposite):
		return false
	case node.Has("anyOf"):
		return len(types) == 0 && !node.Has("properties") && !slices.ContainsFunc(node.Get("anyOf").Array(), isBoolean)
	case slices.Contains(types, "array") && !node.Get("items").IsObject():
		return false
	case slices.Contains(types, "object"):
		return listsAllProperties(node)
	}
	return len(types) > 0 || node.Has("enum") || node.Has("const")
}

// listsAllProperties reports whether an object loses nothing that was asked for by being closed.
func listsAllProperties(node *Object) bool {
	properties := node.Get("properties").Map()
	for _, schema := range properties {
		if !schema.IsObject() {
			return false
		}
	}
	for _, name := range node.Get("required").Array() {
		if !properties[name.Str].Exists() {
			return false
		}
	}
	further := node.Get("additionalProperties")
	return len(properties) > 0 && (!further.Exists() || further.Type == gjson.False)
}
