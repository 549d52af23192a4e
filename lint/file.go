package lint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/textfile"
)

// entry is a definition in the form of the Claude API, of OpenAI's two APIs or of MCP.
type entry struct {
	Type          string            `json:"type"`
	Name          string            `json:"name"`
	Description   string            `json:"description"`
	Claude        json.RawMessage   `json:"input_schema"`
	MCP           json.RawMessage   `json:"inputSchema"`
	OpenAI        json.RawMessage   `json:"parameters"`
	InputExamples []json.RawMessage `json:"input_examples"`
	Function      *entry            `json:"function"`
	Annotations   struct {
		ReadOnly *bool `json:"readOnlyHint"`
	} `json:"annotations"`
}

// File is a JSON file of definitions.
type File struct {
	// Tools have a definition and, where an MCP hint gives it, an effect. They cannot be run.
	Tools []werk.Tool

	name   string
	text   string
	values []gjson.Result // of the tools
	lines  []int          // on which they start
}

// Parse reads Claude, OpenAI or MCP definitions: one definition, an array of
// them, or an object that holds the array under "tools", as a request body and
// a tools/list response do. Tools that the provider runs itself are skipped.
func Parse(name string, data []byte) (*File, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f := &File{name: name, text: text}
	if !gjson.Valid(text) {
		syntax := &json.SyntaxError{}
		errors.As(json.Unmarshal([]byte(text), new(any)), &syntax)
		return nil, fmt.Errorf("%s:%d: not JSON: %w", name, 1+f.breaks(0, int(syntax.Offset)), syntax)
	}
	counted, line := 0, 1
	for _, value := range definitions(gjson.Parse(text)) {
		counted, line = value.Index, line+f.breaks(counted, value.Index)
		var e entry // read without indentation, which is not sent and costs no tokens
		wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(pretty.Ugly([]byte(value.Raw)), &e))
		if ok {
			return nil, fmt.Errorf("%s:%d: not a tool definition: %s cannot be a JSON %s",
				name, line, cmp.Or(wrong.Field, "a definition"), wrong.Value)
		}
		if t, ok := e.tool(); ok {
			f.Tools, f.values, f.lines = append(f.Tools, t), append(f.values, value), append(f.lines, line)
		}
	}
	if len(f.Tools) == 0 {
		return nil, fmt.Errorf(`%s: no tool definitions found; expected an array of them, or an object with one under "tools"`, name)
	}
	return f, nil
}

// Check is the package's Check on the file's tools, with the line of each finding.
func (f *File) Check() []Finding {
	findings := Check(f.Tools)
	for i := range findings {
		found := &findings[i]
		from := f.values[found.position]
		found.File, found.Line = f.name, f.lines[found.position]+f.breaks(from.Index, descend(from, found.Path).Index)
	}
	return findings
}

// breaks counts the line breaks between two offsets.
func (f *File) breaks(from, to int) int { return strings.Count(f.text[from:to], "\n") }

func (e *entry) tool() (werk.Tool, bool) {
	var t werk.Tool
	openAI := e.Type == "function"
	if e.Function != nil {
		e = e.Function
	}
	t.Name, t.Description, t.InputExamples = e.Name, e.Description, e.InputExamples
	for _, schema := range []json.RawMessage{e.Claude, e.MCP, e.OpenAI} {
		if schema != nil {
			t.InputSchema = schema
		}
	}
	if t.InputSchema == nil {
		if openAI { // there, a function without parameters needs no schema
			t.InputSchema = json.RawMessage(`{"type":"object"}`)
		} else if e.Type != "" && e.Type != "custom" || t.Name == "" && t.Description == "" {
			return t, false
		}
	}
	if hint := e.Annotations.ReadOnly; hint != nil {
		t.Effect = werk.Write
		if *hint {
			t.Effect = werk.Read
		}
	}
	return t, true
}

// definitions returns the values in root that should each be a definition.
func definitions(root gjson.Result) (all []gjson.Result) {
	if root.IsArray() {
		root.ForEach(func(_, item gjson.Result) bool {
			all = append(all, item)
			return true
		})
		return all
	}
	for _, key := range []string{"tools", "functions", "result"} {
		if inner := root.Get(key); inner.Exists() {
			return definitions(inner)
		}
	}
	return []gjson.Result{root}
}

// descend follows a Finding's path as far as it exists.
func descend(at gjson.Result, path string) gjson.Result {
	if function := at.Get("function"); function.IsObject() {
		at = function
	}
	for i, step := range strings.Split(path, "/")[1:] {
		keys := []string{strings.NewReplacer("~1", "/", "~0", "~").Replace(step)}
		if i == 0 && step == "input_schema" {
			keys = append(keys, "inputSchema", "parameters")
		}
		found := slices.IndexFunc(keys, func(key string) bool { return at.Get(gjson.Escape(key)).Exists() })
		if found < 0 {
			break
		}
		at = at.Get(gjson.Escape(keys[found]))
	}
	return at
}
