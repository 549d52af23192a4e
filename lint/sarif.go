package lint

import (
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
)

// WriteSARIF writes findings as SARIF 2.1.0, which code scanning services read.
func WriteSARIF(w io.Writer, findings []Finding) error {
	type object = map[string]any
	rules := []object{}
	for _, r := range allRules() {
		rules = append(rules, object{
			"id":                   r.id,
			"shortDescription":     object{"text": r.summary},
			"defaultConfiguration": object{"level": r.severity},
		})
	}
	results := []object{}
	for _, f := range findings {
		location := object{"logicalLocations": []object{{"name": f.Tool, "fullyQualifiedName": f.Tool + f.Path}}}
		if f.File != "" {
			location["physicalLocation"] = object{
				"artifactLocation": object{"uri": (&url.URL{Path: filepath.ToSlash(f.File)}).String()},
				"region":           object{"startLine": f.Line},
			}
		}
		results = append(results, object{
			"ruleId":    f.Rule,
			"level":     f.Severity,
			"message":   object{"text": f.Tool + ": " + f.Message + ". " + f.Fix},
			"locations": []object{location},
		})
	}
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool": object{"driver": object{"name": "werk lint", "rules": rules}}, "results": results,
		}},
	})
}
