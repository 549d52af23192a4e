package project

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/webhook"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/personal"
)

// Schemas returns for editors the JSON Schema of werk.yaml, under "werk", and that of each
// folder's files under the folder's name.
func Schemas() (map[string]json.RawMessage, error) {
	schemas := map[string]yamldoc.Schema{
		"werk":             settingsSchema(),
		agentsFolder:       agentSchema(),
		integrationsFolder: integrationSchema(),
		workflowsFolder:    workflowSchema(),
	}
	var suite yamldoc.Schema
	if err := json.Unmarshal(eval.SuiteSchema(), &suite); err != nil {
		return nil, err
	}
	schemas["evals"] = suite

	encoded := map[string]json.RawMessage{}
	for name, schema := range schemas {
		schema["$schema"] = "http://json-schema.org/draft-07/schema#" // the draft that editors know best
		text, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			return nil, err
		}
		encoded[name] = append(text, '\n')
	}
	return encoded, nil
}

func settingsSchema() yamldoc.Schema {
	schema := yamldoc.SchemaOf(reflect.TypeFor[Settings]())
	server := schema.Properties()["mcp"]["additionalProperties"].(yamldoc.Schema)
	server.Properties()["personal"]["enum"] = []any{true, false, personal.OAuth2, personal.Bearer, personal.Basic}
	return schema
}

func integrationSchema() yamldoc.Schema {
	types := integrationTypes()
	names := slices.Sorted(maps.Keys(types))
	withType := func(value yamldoc.Schema) yamldoc.Schema {
		return yamldoc.Schema{"properties": map[string]yamldoc.Schema{"type": value}, "required": []string{"type"}}
	}
	var byType []yamldoc.Schema
	for _, name := range names {
		byType = append(byType, yamldoc.Schema{
			"if":   withType(yamldoc.Schema{"const": name}),
			"then": yamldoc.SchemaOf(types[name].file),
		})
	}
	schema := withType(yamldoc.Schema{"enum": names})
	schema["allOf"] = byType
	return schema
}

func workflowSchema() yamldoc.Schema {
	schema := yamldoc.SchemaOf(reflect.TypeFor[WorkflowFile]())
	hook := schema.Properties()["trigger"].Properties()["webhook"]
	hook.Properties()["signature"]["anyOf"] = []yamldoc.Schema{
		{"enum": webhook.NamedSchemes()},
		yamldoc.SchemaOf(reflect.TypeFor[webhook.SignatureFields]()),
	}
	return schema
}

func agentSchema() yamldoc.Schema {
	schema := yamldoc.SchemaOf(reflect.TypeFor[AgentFile]())
	switches := map[string]yamldoc.Schema{}
	for _, family := range Families() {
		switches[family.Key] = yamldoc.Schema{"type": "boolean"}
		if family.Noun != "" {
			switches[family.Key] = yamldoc.Schema{
				"description": "Each " + family.Noun + " that the agent may use",
				"anyOf": []yamldoc.Schema{
					{"type": []string{"array", "string"}, "items": yamldoc.Schema{"type": "string"}},
					{"const": false},
				},
			}
		}
	}
	schema.Properties()["tools"] = yamldoc.Schema{
		"description": "The families of tools; each is off unless it is named",
		"type":        []string{"object", "null"}, "properties": switches, "additionalProperties": false,
	}
	return schema
}
