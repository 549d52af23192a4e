package lint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/toolschema"
)

const maxNameLength = 128

func (s *subject) checkName() {
	legal := strings.Map(func(r rune) rune {
		if r == '-' || r < 128 && isWordRune(r) {
			return r
		}
		return '_'
	}, s.Name)
	switch {
	case s.Name == "":
		s.report(ruleName, "/name", "the tool has no name", "Name it with a verb and a noun, such as get_invoice.")
	case legal != s.Name:
		s.report(ruleName, "/name", "a name may hold only a-z, A-Z, 0-9, _ and -",
			"Rename it, for example to "+legal+".")
	case len(s.Name) > maxNameLength:
		s.report(ruleName, "/name",
			fmt.Sprintf("the name has %d characters; %d are allowed", len(s.Name), maxNameLength), "Shorten the name.")
	}
}

// checkSchema parses the schema for the later checks and reports what the API
// would refuse in it and in the examples.
func (s *subject) checkSchema() {
	const path, wrap = "/input_schema", `Use {"type": "object", "properties": {…}}, with one property for each argument.`
	if len(s.InputSchema) == 0 {
		s.report(ruleSchemaRoot, path, "the tool has no input schema", wrap)
		return
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.InputSchema))
	if err != nil {
		s.report(ruleSchema, path, "the schema is not JSON: "+err.Error(), wrap)
		return
	}
	s.schema, _ = doc.(map[string]any)
	if s.schema["type"] != "object" {
		s.report(ruleSchemaRoot, path, `the root of the schema must have "type": "object"`, wrap)
		return
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		if _, ok := s.schema[keyword]; ok {
			s.report(ruleSchemaRoot, path+"/"+keyword, keyword+" is not allowed at the root of the schema",
				"List all properties at the root, and say in the description which of them go together.")
		}
	}
	s.collectParams(s.schema, path, "", 0)
	for _, p := range s.params {
		if !p.nested && toolschema.LegalKey(p.name) != p.name {
			s.report(ruleParamName, p.path,
				fmt.Sprintf("the name of parameter %q is not 1 to 64 of a-z, A-Z, 0-9, _, . and -", p.name),
				"Rename it, with ue for ü and _ for a space.")
		}
	}

	err = werk.Validate(s.InputSchema, json.RawMessage("{}"))
	if err != nil && !errors.As(err, new(*werk.ValidationError)) {
		s.report(ruleSchema, path, err.Error(), "Correct the schema; the API reads JSON Schema, draft 2020-12.")
		return
	}
	for i, example := range s.InputExamples {
		if err := werk.Validate(s.InputSchema, example); err != nil {
			s.report(ruleExample, "/input_examples/"+strconv.Itoa(i),
				fmt.Sprintf("example %d fails the schema: %v", i+1, err),
				"Correct the example, or the schema if the example is right.")
		}
	}
}

// param is one property of the schema, at any depth.
type param struct {
	name        string // dotted, such as items.price
	path        string
	schema      map[string]any
	description string
	nested      bool
}

const maxDepth = 32

func (s *subject) collectParams(schema map[string]any, path, prefix string, depth int) {
	if depth > maxDepth {
		return
	}
	s.checkKeywords(schema, path)
	properties, _ := schema["properties"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		p := param{name: prefix + key, path: path + "/properties/" + escapePointer(key), nested: prefix != ""}
		p.schema, _ = properties[key].(map[string]any)
		p.description, _ = p.schema["description"].(string)
		s.params = append(s.params, p)
		s.collectParams(p.schema, p.path, p.name+".", depth+1)
	}
	if items, ok := schema["items"].(map[string]any); ok {
		s.collectParams(items, path+"/items", prefix, depth+1)
	}
}

var (
	// usualKeywords are those that a typing slip is measured against.
	usualKeywords = strings.Fields("type properties required " +
		"description enum format pattern items default minimum maximum " +
		"minLength maxLength minItems maxItems uniqueItems additionalProperties")
	otherKeywords = strings.Fields("title name example examples $ref")
)

// checkKeywords finds a keyword that is nearly a real one. JSON Schema ignores it, so what it says is not checked.
func (s *subject) checkKeywords(schema map[string]any, path string) {
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		if slices.Contains(usualKeywords, key) || slices.Contains(otherKeywords, key) || strings.HasPrefix(key, "x-") {
			continue
		}
		for _, keyword := range usualKeywords {
			if levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(keyword)) <= min(2, len(keyword)/3) {
				s.report(ruleKeyword, path+"/"+escapePointer(key),
					key+" is no keyword of JSON Schema, so it has no effect", "Write "+keyword+".")
				break
			}
		}
	}
}

// has reports whether schema, its items or one of its alternatives has one of the keywords.
func has(schema map[string]any, keywords ...string) bool {
	if slices.ContainsFunc(keywords, func(k string) bool { return schema[k] != nil }) {
		return true
	}
	if items, ok := schema["items"].(map[string]any); ok && has(items, keywords...) {
		return true
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		alternatives, _ := schema[keyword].([]any)
		for _, a := range alternatives {
			if a, ok := a.(map[string]any); ok && has(a, keywords...) {
				return true
			}
		}
	}
	return false
}

func hasType(schema map[string]any, name string) bool {
	types, _ := schema["type"].([]any)
	return schema["type"] == name || slices.Contains(types, any(name))
}

func stringsOf(list any) []string {
	values, _ := list.([]any)
	var out []string
	for _, v := range values {
		if s, ok := v.(string); ok {
			out = append(out, s)
		}
	}
	return out
}

func escapePointer(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}
