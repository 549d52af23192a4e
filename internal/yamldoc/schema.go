package yamldoc

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

// A Schema is a JSON Schema that editors use to complete and check a file.
type Schema map[string]any

// Properties returns the schemas of an object's keys, which may be changed.
func (s Schema) Properties() map[string]Schema {
	properties, _ := s["properties"].(map[string]Schema)
	return properties
}

// SchemaOf describes what a Decoder accepts for a type, with each field's
// jsonschema tag as its description. A type that contains itself is kept under
// the definitions of the result, which must therefore be a document's root.
func SchemaOf(t reflect.Type) Schema {
	b := schemaBuilder{open: map[reflect.Type]bool{}, definitions: map[string]Schema{}}
	schema := b.of(t, nil)
	if len(b.definitions) > 0 {
		schema["definitions"] = b.definitions
	}
	return schema
}

type schemaBuilder struct {
	open        map[reflect.Type]bool
	definitions map[string]Schema
}

func (b schemaBuilder) of(t reflect.Type, enum []string) Schema {
	switch reflect.New(t).Interface().(type) {
	case *Node, *any, json.Unmarshaler:
		return Schema{}
	case encoding.TextUnmarshaler:
		return Schema{"type": []string{"string", "number"}}
	case *time.Duration:
		return Schema{
			"type": []string{"string", "integer"}, "maximum": 0,
			"pattern": `^(0|[0-9]+d|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`, "examples": []string{"30s", "10m", "72h"},
		}
	}
	switch value := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer && hasShortForm(t.Elem()):
		return Schema{"anyOf": []Schema{b.ofStruct(t.Elem()), b.ofShortForm(t.Elem())}}
	case t.Kind() == reflect.Pointer:
		return b.of(t.Elem(), enum)
	case t.Kind() == reflect.Struct:
		return b.ofStruct(t)
	case t.Kind() == reflect.Slice:
		item := b.of(t.Elem(), enum)
		if hasShortForm(t.Elem()) {
			return Schema{"anyOf": []Schema{{"type": "array", "items": item}, {"type": "string"}}}
		}
		if t.Elem().Kind() != reflect.String {
			return Schema{"type": "array", "items": item}
		}
		return Schema{"anyOf": []Schema{{"type": "array", "items": item}, item}}
	case t.Kind() == reflect.Map:
		return Schema{"type": "object", "additionalProperties": b.of(t.Elem(), enum)}
	case t.Kind() == reflect.Bool:
		return Schema{"type": "boolean"}
	case value.CanInt():
		return Schema{"type": "integer", "minimum": 0}
	case value.CanFloat():
		return Schema{"type": "number", "minimum": 0}
	case enum != nil:
		return Schema{"enum": enum}
	}
	return Schema{"type": []string{"string", "number", "boolean"}} // any scalar is read as its text
}

func hasShortForm(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(Fields(t), func(field Field) bool { return field.Short })
}

func (b schemaBuilder) ofShortForm(t reflect.Type) Schema {
	fields := Fields(t)
	short := fields[slices.IndexFunc(fields, func(field Field) bool { return field.Short })]
	return b.of(short.Type, short.Enum)
}

func (b schemaBuilder) ofStruct(t reflect.Type) Schema {
	reference := Schema{"$ref": "#/definitions/" + t.Name()}
	if b.open[t] {
		b.definitions[t.Name()] = nil
		return reference
	}
	b.open[t] = true
	defer delete(b.open, t)
	properties, required := map[string]Schema{}, []string{}
	for _, field := range Fields(t) {
		properties[field.Key] = b.of(field.Type, field.Enum)
		if description := field.Tag.Get("jsonschema"); description != "" {
			properties[field.Key]["description"] = description
		}
		if field.Required {
			required = append(required, field.Key)
		}
	}
	schema := Schema{
		"type": []string{"object", "null"}, "properties": properties,
		"required": required, "additionalProperties": false,
	}
	if _, recursive := b.definitions[t.Name()]; recursive {
		b.definitions[t.Name()] = schema
		return reference
	}
	return schema
}
