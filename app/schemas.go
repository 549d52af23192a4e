package app

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
)

// Schemas returns the JSON Schemas of a project's files, for editors: that of
// werk.yaml under "werk", and the others under the name of their folder.
func Schemas() (map[string]json.RawMessage, error) {
	schemas := project.Schemas()
	types := slices.Sorted(maps.Keys(integrationTypes))
	var byType []yamldoc.Schema
	for _, name := range types {
		byType = append(byType, yamldoc.Schema{
			"if":   yamldoc.Schema{"properties": map[string]yamldoc.Schema{"type": {"const": name}}, "required": []string{"type"}},
			"then": yamldoc.SchemaOf(integrationTypes[name].file),
		})
	}
	schemas["integrations"] = yamldoc.Schema{"properties": map[string]yamldoc.Schema{"type": {"enum": types}}, "required": []string{"type"}, "allOf": byType}
	var suite yamldoc.Schema
	errs := []error{json.Unmarshal(eval.SuiteSchema(), &suite)}
	schemas["evals"] = suite

	encoded := map[string]json.RawMessage{}
	for name, schema := range schemas {
		schema["$schema"] = "http://json-schema.org/draft-07/schema#" // the draft that editors know best
		text, err := json.MarshalIndent(schema, "", "  ")
		encoded[name], errs = append(text, '\n'), append(errs, err)
	}
	return encoded, errors.Join(errs...)
}
