package lint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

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

	name  string
	data  []byte
	spans []span // of the tools
	lines []int  // on which they start
}

// Parse reads Claude, OpenAI or MCP definitions: one definition, an array of
// them, or an object that holds the array under "tools", as a request body and
// a tools/list response do. Tools that the provider runs itself are skipped.
func Parse(name string, data []byte) (*File, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f := &File{name: name, data: []byte(text)}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.data, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("%s:%d: not JSON: %w", name, 1+f.breaks(0, int(syntax.Offset)), syntax)
	}
	counted, line := 0, 1
	for _, s := range definitionSpans(f.data, 0) {
		counted, line = s.start, line+f.breaks(counted, s.start)
		var e entry
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(s.raw, &e)); ok {
			return nil, fmt.Errorf("%s:%d: not a tool definition: %s cannot be a JSON %s", name, line, cmp.Or(wrong.Field, "a definition"), wrong.Value)
		}
		if t, ok := e.tool(); ok {
			f.Tools, f.spans, f.lines = append(f.Tools, t), append(f.spans, s), append(f.lines, line)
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
		from := f.spans[found.position]
		at := descend(from, strings.Split(found.Path, "/")[1:])
		found.File, found.Line = f.name, f.lines[found.position]+f.breaks(from.start, at.start)
	}
	return findings
}

// breaks counts the line breaks between two offsets.
func (f *File) breaks(from, to int) int { return bytes.Count(f.data[from:to], []byte("\n")) }

func (e *entry) tool() (werk.Tool, bool) {
	var t werk.Tool
	openAI := e.Type == "function"
	if e.Function != nil {
		e = e.Function
	}
	t.Name, t.Description, t.InputExamples = e.Name, e.Description, e.InputExamples
	for _, schema := range []json.RawMessage{e.Claude, e.MCP, e.OpenAI} {
		if schema != nil {
			var compact bytes.Buffer // indentation is not sent, and costs no tokens
			_ = json.Compact(&compact, schema) // the file is valid JSON
			t.InputSchema = compact.Bytes()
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

// span is a JSON value and where it starts in its file.
type span struct {
	key   string
	start int
	raw   json.RawMessage
}

// children returns the members of an object or the items of an array. data is valid JSON.
func children(data []byte, base int) (spans []span, isArray bool) {
	d := json.NewDecoder(bytes.NewReader(data))
	open, _ := d.Token()
	if _, ok := open.(json.Delim); !ok {
		return nil, false
	}
	isArray = open == json.Delim('[')
	for d.More() {
		s := span{key: strconv.Itoa(len(spans))}
		if !isArray {
			key, _ := d.Token()
			s.key, _ = key.(string)
		}
		if d.Decode(&s.raw) != nil {
			break
		}
		s.start = base + int(d.InputOffset()) - len(s.raw)
		spans = append(spans, s)
	}
	return spans, isArray
}

func definitionSpans(data []byte, base int) []span {
	spans, isArray := children(data, base)
	if isArray {
		return spans
	}
	for _, s := range spans {
		if s.key == "tools" || s.key == "functions" || s.key == "result" {
			return definitionSpans(s.raw, s.start)
		}
	}
	return []span{{start: base, raw: data}}
}

// descend follows a path as far as it exists.
func descend(from span, path []string) span {
	if len(path) == 0 {
		return from
	}
	members, _ := children(from.raw, from.start)
	for _, m := range members {
		switch {
		case escapePointer(m.key) == path[0], path[0] == "input_schema" && (m.key == "inputSchema" || m.key == "parameters"):
			return descend(m, path[1:])
		case m.key == "function" && path[0] != "properties":
			return descend(m, path)
		}
	}
	return from
}

