package toolschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
)

// Adapt makes a schema a plain object at its root. Below that, it only words
// OpenAPI's nullable as JSON Schema does. If loosened is set, the result may
// accept arguments that the original refuses, so they must be checked against
// the original too.
func Adapt(original json.RawMessage) (adapted json.RawMessage, loosened bool, err error) {
	var compact bytes.Buffer
	if len(original) == 0 || string(original) == "null" {
		original = json.RawMessage("{}")
	}
	if err := json.Compact(&compact, original); err != nil {
		return nil, false, err
	}
	document := gjson.ParseBytes(Rewrite(compact.Bytes(), allowNull))
	root := ParseObject(document)
	if !document.IsObject() || root.Has("type") && !strings.Contains(root.Get("type").Raw, `"object"`) {
		return nil, false, errors.New("its input schema does not describe an object")
	}
	root.Delete("$schema") // the APIs read every schema as draft 2020-12
	root.Set("type", `"object"`)
	loosened = slices.ContainsFunc([]string{"$ref", "allOf", "anyOf", "oneOf"}, root.Has)
	if loosened {
		fields := Flatten(document, func(ref string) gjson.Result { return Resolve(document, ref) })
		root.Delete("$ref", "allOf", "anyOf", "oneOf", "required", "unevaluatedProperties")
		root.Set("properties", fields.Properties.String())
		if len(fields.Required) > 0 {
			root.Set("required", rawjson.Quote(fields.Required))
		}
		if len(fields.Choices) > 1 {
			choices := " Give one of these sets of arguments: " + strings.Join(fields.Choices, "; ") + "."
			root.Set("description", rawjson.Quote(strings.TrimSpace(root.Get("description").Str+choices)))
		}
	}
	adapted = json.RawMessage(root.String())
	if err := CheckKeys(adapted); err != nil {
		return nil, false, err
	}
	return adapted, loosened, nil
}

// CheckKeys reports an argument whose name Claude refuses.
func CheckKeys(schema json.RawMessage) error {
	for key := range gjson.GetBytes(schema, "properties").ForEach {
		if LegalKey(key.Str) != key.Str {
			return fmt.Errorf("the name of its argument %q is not 1 to 64 of a-z, A-Z, 0-9, _, . and -", key.Str)
		}
	}
	return nil
}

// Resolve follows a reference within a document, such as #/$defs/item.
func Resolve(document gjson.Result, ref string) gjson.Result {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return gjson.Result{}
	}
	for _, key := range PointerKeys(pointer) {
		document = document.Get(gjson.Escape(key))
	}
	return document
}

// PointerKeys splits a JSON pointer from the fragment of a URL.
func PointerKeys(pointer string) []string {
	if decoded, err := url.PathUnescape(pointer); err == nil {
		pointer = decoded
	}
	keys := strings.Split(pointer, "/")[1:]
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return keys
}

// Fields are the properties of an object schema with those of all its parts.
type Fields struct {
	Properties *Object
	Required   []string // in every alternative
	Choices    []string // what else each alternative requires, in words
	// Irregular says that the schema holds more than these fields can say: it has
	// alternatives, further properties, or rules across properties.
	Irregular bool
}

// Flatten gathers the fields of a schema through $ref, allOf, anyOf and oneOf.
func Flatten(schema gjson.Result, resolve func(ref string) gjson.Result) Fields {
	// Parts that share parts multiply. Past the bound, the schema counts as irregular.
	const maxReferences = 1000
	followed := 0
	bounded := func(ref string) gjson.Result {
		if followed++; followed > maxReferences {
			return gjson.Parse(`{"additionalProperties":true}`)
		}
		return resolve(ref)
	}
	return flatten(schema, bounded, map[string]bool{})
}

func flatten(schema gjson.Result, resolve func(string) gjson.Result, visiting map[string]bool) Fields {
	members := ParseObject(schema)
	fields := Fields{Properties: ParseObject(members.Get("properties"))}
	for _, name := range members.Get("required").Array() {
		fields.Required = append(fields.Required, name.String())
	}
	further := members.Get("additionalProperties")
	fields.Irregular = further.IsObject() || further.Bool() ||
		slices.ContainsFunc([]string{
			"anyOf", "oneOf", "not", "if", "patternProperties", "minProperties", "dependentRequired",
		}, members.Has)
	parts := members.Get("allOf").Array()
	if ref := members.Get("$ref").Str; ref != "" && !visiting[ref] {
		visiting[ref] = true
		defer delete(visiting, ref)
		parts = append(parts, resolve(ref))
	}
	for _, part := range parts {
		fields.add(flatten(part, resolve, visiting), "allOf")
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var alternatives []Fields
		for _, part := range members.Get(keyword).Array() {
			alternatives = append(alternatives, flatten(part, resolve, visiting))
		}
		if len(alternatives) > 0 {
			fields.add(either(alternatives), "allOf")
		}
	}
	return fields
}

func either(alternatives []Fields) Fields {
	common := slices.DeleteFunc(slices.Clone(alternatives[0].Required), func(name string) bool {
		return slices.ContainsFunc(alternatives, func(other Fields) bool {
			return !slices.Contains(other.Required, name)
		})
	})
	union := Fields{Properties: &Object{}, Required: common}
	for _, alternative := range alternatives {
		union.add(Fields{Properties: alternative.Properties}, "anyOf")
		own := slices.DeleteFunc(alternative.Required, func(name string) bool { return slices.Contains(common, name) })
		if len(own) > 0 {
			union.Choices = append(union.Choices, strings.Join(own, " and "))
		}
	}
	return union
}

// add merges other into f. Two schemas for one property are joined by keyword.
func (f *Fields) add(other Fields, keyword string) {
	for name, schema := range other.Properties.All() {
		known := f.Properties.Get(name)
		if known.Exists() && known.Raw != schema.Raw {
			f.Properties.Set(name, fmt.Sprintf(`{"%s":[%s,%s]}`, keyword, known.Raw, schema.Raw))
		} else {
			f.Properties.Set(name, schema.Raw)
		}
	}
	for _, name := range other.Required {
		if !slices.Contains(f.Required, name) {
			f.Required = append(f.Required, name)
		}
	}
	f.Choices = append(f.Choices, other.Choices...)
	f.Irregular = f.Irregular || other.Irregular
}
