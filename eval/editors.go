package eval

import (
	"encoding/json"
	"reflect"

	"github.com/werk/werk/internal/yamldoc"
)

// SuiteSchema returns the JSON Schema of a suite in YAML, for editors.
func SuiteSchema() json.RawMessage {
	suite, one := yamldoc.SchemaOf(reflect.TypeFor[suiteFile]()), yamldoc.SchemaOf(reflect.TypeFor[caseFile]())
	one.Properties()["answer"] = yamldoc.Schema{"anyOf": []yamldoc.Schema{
		yamldoc.SchemaOf(reflect.TypeFor[answerFile]()), yamldoc.SchemaOf(reflect.TypeFor[[]string]()),
	}}
	message := yamldoc.Schema{"anyOf": []yamldoc.Schema{
		yamldoc.SchemaOf(reflect.TypeFor[string]()), yamldoc.SchemaOf(reflect.TypeFor[messageFile]()),
	}}
	one.Properties()["before"] = yamldoc.Schema{"anyOf": []yamldoc.Schema{message, {"type": "array", "items": message}}}
	var tasks []yamldoc.Schema
	for _, key := range taskKeys {
		tasks = append(tasks, yamldoc.Schema{"required": []string{key}})
	}
	one["anyOf"] = tasks
	suite.Properties()["cases"] = yamldoc.Schema{"type": "array", "items": one}
	encoded, _ := json.Marshal(suite) // it holds only plain values
	return encoded
}
