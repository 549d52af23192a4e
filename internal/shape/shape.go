// Package shape says in few tokens what a JSON value looks like, so that a model
// can write a program for it: {rows: [{number: string, total: number}]}.
package shape

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxDepth  = 6
	maxFields = 40
	// maxBytes is what a shape may take. A longer one is given with fewer levels.
	maxBytes = 800
)

// OfValue returns the shape of a value. A list's first item stands for all.
func OfValue(value json.RawMessage) string {
	root := gjson.ParseBytes(value)
	return fitted(func(depth int) string { return ofValue(root, depth) })
}

// OfSchema returns the shape of the values that fit a JSON Schema, or nothing if the schema does not say.
func OfSchema(schema json.RawMessage) string {
	root := gjson.ParseBytes(schema)
	return fitted(func(depth int) string { return ofSchema(root, root, depth) })
}

func fitted(shape func(depth int) string) string {
	text := shape(1)
	for depth := 2; depth <= maxDepth; depth++ {
		deeper := shape(depth)
		if len(deeper) > maxBytes {
			break
		}
		text = deeper
	}
	return text
}

func ofValue(value gjson.Result, depth int) string {
	inner := func(part gjson.Result) string { return ofValue(part, depth-1) }
	switch {
	case value.IsArray():
		return list(value.Get("0"), depth, inner)
	case value.IsObject():
		return object(value, depth, inner)
	case value.IsBool():
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

func ofSchema(root, schema gjson.Result, depth int) string {
	if pointer, local := strings.CutPrefix(schema.Get("$ref").Str, "#/"); local {
		schema = root
		for name := range strings.SplitSeq(pointer, "/") {
			schema = schema.Get(gjson.Escape(name))
		}
	}
	inner := func(part gjson.Result) string { return ofSchema(root, part, depth-1) }
	properties, items := schema.Get("properties"), schema.Get("items")
	switch {
	case properties.Exists():
		return object(properties, depth, inner)
	case items.Exists():
		return list(items, depth, inner)
	}
	var types []string
	for _, name := range schema.Get("type").Array() {
		types = append(types, name.Str)
	}
	return strings.Join(types, "|")
}

func list(item gjson.Result, depth int, shape func(gjson.Result) string) string {
	switch {
	case !item.Exists():
		return "[]"
	case depth == 0:
		return "[…]"
	}
	return "[" + shape(item) + "]"
}

func object(fields gjson.Result, depth int, shape func(gjson.Result) string) string {
	var parts []string
	for name, field := range fields.ForEach {
		if depth == 0 || len(parts) == maxFields {
			parts = append(parts, Other)
			break
		}
		part := name.Str
		if strings.ContainsAny(part, " ,:{}[]\n") {
			part = name.Raw
		}
		parts = append(parts, strings.TrimSuffix(part+": "+shape(field), ": "))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
