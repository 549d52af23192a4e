package werk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/werk/werk/internal/arguments"
	"github.com/werk/werk/internal/clip"
)

// A ValidationError lists every way in which a value breaks its schema.
type ValidationError struct {
	Mistakes []string // each begins with its path, such as "/items/0/date"
}

func (e *ValidationError) Error() string { return strings.Join(e.Mistakes, "; ") }

// Validate checks value against a JSON Schema as the gate does, formats
// included. A value that breaks the schema, or repeats a key, gives a *ValidationError.
func Validate(schema, value json.RawMessage) error {
	_, err := readValid(schema, value)
	return err
}

// readValid is Validate, and returns the value with its numbers in plain form.
func readValid(schema, value json.RawMessage) (json.RawMessage, error) {
	compiled, err := compile(schema)
	if err != nil {
		return nil, err
	}
	if !json.Valid(value) {
		err := json.Unmarshal(value, new(json.RawMessage))
		return nil, &ValidationError{[]string{"/: not valid JSON: " + err.Error()}}
	}
	// Validation recurses deeply, and a run would keep the stack that it has grown.
	var plain json.RawMessage
	var apart sync.WaitGroup
	apart.Go(func() { plain, err = compiled.read(value) })
	apart.Wait()
	return plain, err
}

func (c *compiledSchema) read(value json.RawMessage) (_ json.RawMessage, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *ValidationError: // from an ecmaPattern
			err = cause
		default:
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	reading := arguments.Read(value, c.schema)
	mistakes := reading.Mistakes
	err = c.schema.Validate(reading.Value)
	if broken, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		mistakes = append(mistakes, c.mistakes(broken)...)
	}
	if len(mistakes) > 0 {
		slices.Sort(mistakes)
		return nil, &ValidationError{slices.Compact(mistakes)}
	}
	return reading.Plain, err
}

// Check reports what the model's API would refuse in a definition.
func (d Definition) Check() error {
	if !legalName(d.Name) {
		return fmt.Errorf("the name %q must be 1 to 128 letters, digits, _ or -", d.Name)
	}
	compiled, err := compile(d.InputSchema)
	if err != nil {
		return err
	}
	root, _ := compiled.document.(map[string]any)
	if root["type"] != "object" {
		return errors.New(`input_schema must have "type": "object" at its root`)
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		if _, ok := root[keyword]; ok {
			return fmt.Errorf("input_schema must not have %s at its root", keyword)
		}
	}
	for i, example := range d.InputExamples {
		if _, ok := compiled.validExamples.Load(string(example)); ok {
			continue
		}
		if err := Validate(d.InputSchema, example); err != nil {
			return fmt.Errorf("example %d breaks input_schema: %w", i+1, err)
		}
		compiled.validExamples.Store(string(example), nil)
	}
	return nil
}

func legalName(name string) bool {
	return name != "" && len(name) <= 128 && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
}

type compiledSchema struct {
	document      any
	schema        *jsonschema.Schema
	validExamples sync.Map
}

// Tools are plain values that each run checks anew, so schemas are cached by their text.
var schemaCache = sync.OnceValue(func() *lru.Cache[string, *compiledSchema] {
	cache, _ := lru.New[string, *compiledSchema](8192)
	return cache
})

const schemaURL = "werk:///schema"

func compile(schema json.RawMessage) (*compiledSchema, error) {
	if compiled, ok := schemaCache().Get(bytesAsText(schema)); ok {
		return compiled, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref reads no file
	compiler.UseRegexpEngine(compilePattern)
	compiled := &compiledSchema{document: document}
	err = compiler.AddResource(schemaURL, document)
	if err == nil {
		compiled.schema, err = compiler.Compile(schemaURL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if broken, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			err = errors.New(strings.Join(compiled.mistakes(broken), "; "))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid: %s", strings.ReplaceAll(err.Error(), schemaURL, ""))
	}
	schemaCache().Add(string(schema), compiled)
	return compiled, nil
}

// compilePattern prefers Go's linear-time engine. JSON Schema also allows
// lookarounds, which only a backtracking one has.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	backtracking, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	backtracking.MatchTimeout = time.Second
	return ecmaPattern{backtracking}, nil
}

type ecmaPattern struct{ *regexp2.Regexp }

// MatchString panics when it runs out of time, since the validator takes no error. To
// answer "no match" would pass a value under "not", and cost a second for each text of a list.
func (p ecmaPattern) MatchString(s string) bool {
	matched, err := p.Regexp.MatchString(s)
	if err != nil {
		panic(&ValidationError{[]string{fmt.Sprintf("/: %q takes too long to check against %s", clip.To(s, 80), p)}})
	}
	return matched
}

var formatSamples = map[string]string{
	"date":      "2027-01-31",
	"time":      "14:30:00+01:00",
	"date-time": "2027-01-31T14:30:00+01:00",
	"duration":  "PT1H30M",
	"email":     "name@example.com",
	"uri":       "https://example.com/page",
}

// mistakes flattens an error tree into lines that say what would be right.
func (c *compiledSchema) mistakes(e *jsonschema.ValidationError) []string {
	var lines []string
	for _, cause := range e.Causes {
		lines = append(lines, c.mistakes(cause)...)
	}
	path := "/" + strings.Join(e.InstanceLocation, "/")
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		if len(lines) > 0 {
			slices.Sort(lines)
			forms := strings.Join(slices.Compact(lines), " | ")
			return []string{path + ": fits none of the allowed forms (" + forms + ")"}
		}
	}
	if len(lines) > 0 {
		return lines
	}
	var hint string
	switch mistake := e.ErrorKind.(type) {
	case *kind.Format:
		if sample, ok := formatSamples[mistake.Want]; ok {
			return []string{fmt.Sprintf("%s: %q is not a valid %s; write it like %s",
				path, mistake.Got, mistake.Want, sample)}
		}
	case *kind.AdditionalProperties:
		slices.Sort(mistake.Properties)
		if names := c.propertiesAt(e.SchemaURL); len(names) > 0 {
			hint = "; allowed are " + strings.Join(names, ", ")
		}
	}
	return []string{path + ": " + e.ErrorKind.LocalizedString(message.NewPrinter(language.English)) + hint}
}

func (c *compiledSchema) propertiesAt(url string) []string {
	_, pointer, _ := strings.Cut(url, "#")
	node, _ := c.document.(map[string]any)
	for key := range strings.SplitSeq(pointer+"/properties", "/") {
		if key != "" {
			node, _ = node[key].(map[string]any)
		}
	}
	return slices.Sorted(maps.Keys(node))
}
