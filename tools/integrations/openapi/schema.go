package openapi

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

const (
	// A named schema up to this size is written out wherever it is used. A larger
	// one, or one in a cycle, stands once under $defs.
	maxInlineBytes = 200
	fileNote       = "The name of a file in the conversation, or a path that begins with files/"
)

// A namedSchema is the target of a reference, in draft 2020-12.
type namedSchema struct {
	name string
	text string // empty while it is being converted
	uses uses
	errs []error
}

// uses lists the schemas that a schema refers to.
type uses []*namedSchema

// defs returns all that is used, directly or not, and their mistakes.
func (u uses) defs() (*toolschema.Object, error) {
	defs := &toolschema.Object{}
	var errs []error
	for queue := slices.Clone(u); len(queue) > 0; queue = queue[1:] {
		if named := queue[0]; !defs.Has(named.name) {
			defs.Set(named.name, named.text)
			queue, errs = append(queue, named.uses...), append(errs, named.errs...)
		}
	}
	return defs, errors.Join(errs...)
}

func (s *spec) named(ref string) *namedSchema {
	if known := s.schemas[ref]; known != nil {
		return known
	}
	named := &namedSchema{name: toolschema.LegalKey(path.Base(strings.TrimSuffix(ref, "#")))}
	if s.names[named.name] {
		named.name = toolschema.DistinctName(ref)
	}
	s.schemas[ref], s.names[named.name] = named, true
	outer := s.errs
	s.errs = nil
	text := s.convert(s.resolve(ref), &named.uses).String()
	named.text, named.errs, s.errs = text, s.errs, outer
	return named
}

// convert turns a schema of any version into one of draft 2020-12 for a request.
func (s *spec) convert(node gjson.Result, used *uses) *toolschema.Object {
	in, out := toolschema.ParseObject(node), &toolschema.Object{}
	if node.Type == gjson.False {
		out.Set("not", "{}")
	}
	if ref := in.Get("$ref").Str; ref != "" {
		named := s.named(ref)
		if named.text != "" && len(named.text) <= maxInlineBytes && len(named.uses)+len(named.errs) == 0 {
			out = toolschema.ParseObject(gjson.Parse(named.text))
		} else {
			out.Set("$ref", `"#/$defs/`+named.name+`"`)
			*used = append(*used, named)
		}
	}
	var readOnly []string
	for key, value := range in.All() {
		switch key {
		case "properties", "patternProperties", "dependentSchemas":
			members := &toolschema.Object{}
			for name, schema := range toolschema.ParseObject(value).All() {
				if s.isReadOnly(schema) {
					readOnly = append(readOnly, name)
				} else {
					members.Set(name, s.convert(schema, used).String())
				}
			}
			out.Set(key, members.String())
		case "allOf",
			"anyOf",
			"oneOf",
			"prefixItems",
			"items",
			"additionalProperties",
			"unevaluatedProperties",
			"propertyNames",
			"contains",
			"not",
			"if",
			"then",
			"else":
			s.convertChildren(key, value, in, out, used)
		default:
			copyKeyword(key, value, in, out)
		}
	}
	if required := textsOf(in.Get("required"), readOnly); len(required) > 0 {
		out.Set("required", rawjson.Quote(required))
	}
	if isFile(in) {
		out.Delete("format")
		out.Set("type", `"string"`)
		out.Set("description", rawjson.Quote(joinSentences(in.Get("description").Str, fileNote)))
	}
	if in.Get("nullable").Bool() || in.Get("x-nullable").Bool() {
		return orNull(out)
	}
	return out
}

func (s *spec) convertChildren(key string, value gjson.Result, in, out *toolschema.Object, used *uses) {
	switch {
	case value.IsBool():
		out.Set(key, value.Raw)
	case value.IsObject():
		out.Set(key, s.convert(value, used).String())
	case value.IsArray() && value.Raw != "[]":
		var children []string
		for _, child := range value.ForEach {
			children = append(children, s.convert(child, used).String())
		}
		if key == "items" {
			key = "prefixItems"
		} else if key == "oneOf" && in.Has("discriminator") && !in.Has("anyOf") {
			key = "anyOf" // without the discriminator, a right value may fit several
		}
		out.Set(key, "["+strings.Join(children, ",")+"]")
	}
}

// copyKeyword passes on a keyword that has no schema in it, if its value is of
// the kind that the standard asks for. Vendors' extensions are left out.
func copyKeyword(key string, value gjson.Result, in, out *toolschema.Object) {
	keep := false
	switch key {
	case "const", "default":
		keep = true
	case "type":
		keep = value.IsArray() ||
			slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, value.Str)
	case "title", "description", "pattern":
		keep = value.Type == gjson.String
	case "format":
		keep = value.Type == gjson.String && !slices.Contains([]string{"int32", "int64", "float", "double"}, value.Str)
	case "enum", "examples":
		keep = value.IsArray() && value.Raw != "[]" // generators write an empty enum for values that they hide
	case "example":
		key, value, keep = "examples", gjson.Parse("["+value.Raw+"]"), value.Type != gjson.JSON
	case "uniqueItems", "deprecated":
		keep = value.Type == gjson.True
	case "dependentRequired":
		keep = value.IsObject()
	case "minimum", "maximum":
		if exclusive := "exclusiveM" + key[1:]; in.Get(exclusive).Type == gjson.True {
			key = exclusive
		}
		keep = value.Type == gjson.Number
	case "exclusiveMinimum",
		"exclusiveMaximum",
		"multipleOf",
		"minLength",
		"maxLength",
		"minItems",
		"maxItems",
		"minProperties",
		"maxProperties":
		keep = value.Type == gjson.Number
	}
	if keep {
		out.Set(key, value.Raw)
	}
}

func orNull(schema *toolschema.Object) *toolschema.Object {
	kind := schema.Get("type")
	if kind.Type == gjson.String &&
		!slices.ContainsFunc([]string{"$ref", "allOf", "anyOf", "oneOf", "enum", "const"}, schema.Has) {
		schema.Set("type", "["+kind.Raw+`,"null"]`)
		return schema
	}
	either := &toolschema.Object{}
	if description := schema.Get("description"); description.Exists() {
		either.Set("description", description.Raw)
		schema.Delete("description")
	}
	either.Set("anyOf", "["+schema.String()+`,{"type":"null"}]`)
	return either
}

func (s *spec) isReadOnly(schema gjson.Result) bool {
	ref := schema.Get("$ref").Str
	return schema.Get("readOnly").Bool() || ref != "" && s.members(ref).Get("readOnly").Bool()
}

func isFile(schema *toolschema.Object) bool {
	return schema.Get("type").Str == "file" || schema.Get("format").Str == "binary" ||
		schema.Get("contentEncoding").Str == "binary"
}

// textsOf returns a list's distinct items, less some.
func textsOf(list gjson.Result, without []string) (texts []string) {
	if list.IsArray() {
		for _, item := range list.ForEach {
			text := rest.Scalar(item)
			if !slices.Contains(without, text) && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

func joinSentences(sentences ...string) string {
	var kept []string
	for _, sentence := range sentences {
		sentence = strings.TrimSpace(sentence)
		if sentence != "" && !strings.ContainsAny(sentence[len(sentence)-1:], ".!?:") {
			sentence += "."
		}
		if sentence != "" && !slices.Contains(kept, sentence) {
			kept = append(kept, sentence)
		}
	}
	return strings.Join(kept, " ")
}
