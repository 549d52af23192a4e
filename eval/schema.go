package eval

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk"
)

// schema is a tool's input schema or a part of it. A nil schema allows anything.
type schema struct {
	root, node map[string]any
	raw        func() json.RawMessage // the part, with the root that it may refer to
	parts      sync.Map               // of *schema, by property name; "" for the items
}

func parseSchema(raw json.RawMessage) *schema {
	doc, _ := decode(raw)
	root, _ := doc.(map[string]any)
	return &schema{root: root, node: root, raw: func() json.RawMessage { return raw }}
}

func (s *schema) part(key string, value any) *schema {
	node, ok := value.(map[string]any)
	if !ok {
		return nil
	}
	if part, ok := s.parts.Load(key); ok {
		return part.(*schema)
	}
	part := &schema{root: s.root, node: s.resolve(node), raw: sync.OnceValue(func() json.RawMessage {
		root := maps.Clone(s.root)
		delete(root, "$id")
		whole := map[string]any{"allOf": []any{node}, "definitions": map[string]any{"root": root}}
		if draft, ok := root["$schema"]; ok {
			whole["$schema"] = draft
		}
		const moved = `"$ref":"#/definitions/root`
		refs := strings.NewReplacer(`"$ref":"#/`, moved+`/`, `"$ref":"#"`, moved+`"`)
		return json.RawMessage(refs.Replace(show(whole)))
	})}
	s.parts.Store(key, part)
	return part
}

// resolve looks through "this or null", and through a reference.
func (s *schema) resolve(node map[string]any) map[string]any {
	forms, _ := node["anyOf"].([]any)
	forms = slices.DeleteFunc(slices.Clone(forms), func(form any) bool { return show(form) == `{"type":"null"}` })
	if len(forms) == 1 {
		node, _ = forms[0].(map[string]any)
	}
	if ref, ok := node["$ref"].(string); ok {
		node = s.root
		for _, step := range strings.Split(ref, "/")[1:] {
			node, _ = node[step].(map[string]any)
		}
	}
	return node
}

func (s *schema) keyword(name string) any {
	if s == nil {
		return nil
	}
	return s.node[name]
}

func (s *schema) properties() map[string]any {
	properties, _ := s.keyword("properties").(map[string]any)
	return properties
}

func (s *schema) property(name string) *schema { return s.part("."+name, s.properties()[name]) }

func (s *schema) items() *schema {
	if s.keyword("prefixItems") != nil {
		return nil
	}
	return s.part("", s.keyword("items"))
}

// knows reports whether a model could have a reason to pass the property.
func (s *schema) knows(name string) bool {
	more := s.keyword("additionalProperties")
	isFreeForm := s.properties() == nil && more == nil
	takesMore := more != nil && more != false || s.keyword("patternProperties") != nil
	return s.properties()[name] != nil || isFreeForm || takesMore
}

func (s *schema) lists(keyword, value string) bool {
	list, _ := s.keyword(keyword).([]any)
	return s.keyword(keyword) == value || slices.Contains(list, any(value))
}

// mistakes says how value breaks the schema, as the gate would; it is empty for a valid value.
func (s *schema) mistakes(value any) string {
	if s == nil {
		return ""
	}
	invalid, ok := errors.AsType[*werk.ValidationError](werk.Validate(s.raw(), json.RawMessage(show(value))))
	if ok {
		return strings.TrimPrefix(invalid.Error(), "/: ")
	}
	return ""
}
