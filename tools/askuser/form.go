package askuser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

type field struct {
	Name     string   `json:"name"`
	Label    string   `json:"label"`
	Type     string   `json:"type"`
	Choices  []string `json:"choices"`
	Optional bool     `json:"optional"`
}

// form returns the JSON Schema of the answer, with its properties in the fields' order.
func form(fields []field) (json.RawMessage, error) {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	schema := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing,
	}
	for _, f := range fields {
		if slices.Contains(schema.PropertyOrder, f.Name) {
			return nil, fmt.Errorf("two fields are named %s", f.Name)
		}
		property, err := f.schema()
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		schema.Properties[f.Name], schema.PropertyOrder = property, append(schema.PropertyOrder, f.Name)
		if !f.Optional {
			schema.Required = append(schema.Required, f.Name)
		}
	}
	return json.Marshal(schema)
}

func (f field) schema() (*jsonschema.Schema, error) {
	schema := &jsonschema.Schema{Title: cmp.Or(f.Label, f.Name), Type: f.Type}
	switch f.Type {
	case "text":
		schema.Type = "string"
		if !f.Optional {
			schema.MinLength = new(1)
		}
	case "date", "email":
		schema.Type, schema.Format = "string", f.Type
	}
	if len(f.Choices) > 0 && f.Type != "text" {
		return nil, fmt.Errorf("choices need the type text, not %s", f.Type)
	}
	choices, err := trimmed(f.Choices)
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, choice)
	}
	return schema, err
}
