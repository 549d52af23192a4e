package project

import (
	"github.com/werk/werk/internal/yamldoc"
)

// Schemas returns the JSON Schema of werk.yaml, under "werk", and that of each
// folder's files under the folder's name.
func Schemas() map[string]yamldoc.Schema {
	schemas := map[string]yamldoc.Schema{"werk": yamldoc.SchemaOf(settingsType())}
	for folder, valueType := range folderTypes {
		schemas[folder] = yamldoc.SchemaOf(valueType)
	}
	switches := map[string]yamldoc.Schema{}
	for _, family := range families {
		switches[family.Key] = yamldoc.Schema{"type": "boolean"}
		if family.Noun != "" {
			switches[family.Key] = yamldoc.Schema{
				"description": "Each " + family.Noun + " that the agent may use",
				"anyOf":       []yamldoc.Schema{{"type": []string{"array", "string"}, "items": yamldoc.Schema{"type": "string"}}, {"const": false}},
			}
		}
	}
	schemas[agentFiles.name].Properties()["tools"] = yamldoc.Schema{
		"description": "The families of tools; each is off unless it is named",
		"type":        []string{"object", "null"}, "properties": switches, "additionalProperties": false,
	}
	return schemas
}
