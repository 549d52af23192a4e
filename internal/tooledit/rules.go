package tooledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/tools/integrations"
)

// keywords lists the schema keywords of a parameter that an edit may change. Others, such as
// type, default and required, decide what a query or a request is given.
var keywords = []string{
	"description", "enum", "pattern", "format", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",
}

// formats lists the formats that only say what a text looks like. Others,
// such as binary, turn the parameter into a file.
var formats = []string{"date", "date-time", "time", "duration", "email", "uri", "uuid"}

// Allows reports whether an edit may change the part at a path.
func (t *EditableTool) Allows(path []string) bool {
	switch {
	case len(path) == 0 || t.Fixed == builtIn || t.Fixed == inProgram:
		return false
	case t.Fixed == delegate:
		return len(path) == 2 && path[0] == "agents"
	case len(path) == 1:
		return path[0] == "description" || path[0] == "input_examples"
	case t.Fixed == freeQuery || path[0] != "input_schema":
		return false
	}
	last := len(path) - 1
	return leadsToParameter(path[1:last]) && slices.Contains(keywords, path[last])
}

// leadsToParameter reports whether keys lead from the root of a schema to that of a parameter, at any depth.
func leadsToParameter(keys []string) bool {
	if len(keys) == 0 {
		return false
	}
	for len(keys) > 0 {
		switch {
		case keys[0] == "items":
			keys = keys[1:]
		case len(keys) > 1 && (keys[0] == "properties" || keys[0] == "$defs"):
			keys = keys[2:]
		default:
			return false
		}
	}
	return true
}

// checkValue refuses a value that no file may hold. It leaves to lint whether the resulting schema is valid.
func (t *EditableTool) checkValue(path []string, current, after gjson.Result) error {
	key := path[len(path)-1]
	switch {
	case path[0] == "agents" || key == "description":
		if after.Type != gjson.String && after.Type != gjson.Null {
			return errors.New("a description is text")
		}
		if len(path) == 1 && t.Fixed != freeQuery && strings.TrimSpace(after.Str) == "" {
			return errors.New("a tool needs a description")
		}
		if path[0] == "agents" && after.Type == gjson.Null {
			return errors.New("an agent needs a description")
		}
	case key == "input_examples":
		notObject := func(example gjson.Result) bool { return !example.IsObject() }
		if after.Type != gjson.Null && !after.IsArray() || slices.ContainsFunc(after.Array(), notObject) {
			return errors.New("the examples are a list of JSON objects")
		}
	case key == "format":
		for _, format := range []gjson.Result{current, after} {
			if format.Type != gjson.Null && !slices.Contains(formats, format.Str) {
				return fmt.Errorf("only these formats can be set or changed: %s", strings.Join(formats, ", "))
			}
		}
	}
	return refuseTemplates(after)
}

// refuseTemplates refuses a template in the wording of any tool, since an
// integration's file would not load with one.
func refuseTemplates(value gjson.Result) error {
	in := integrations.New(integrations.Env{})
	in.RefuseTemplates(map[string]any{"tools": value.Value()})
	_, err := in.Done()
	if err != nil {
		return errors.New("it takes no {{ }}: the model would read it as it is written")
	}
	return nil
}
