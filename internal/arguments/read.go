// Package arguments reads the JSON of a call in the one way that counts. It
// refuses whatever two readers could understand differently.
package arguments

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
)

// MaxDepth is how deeply objects and lists may nest.
const MaxDepth = 200

// A Reading is what a JSON text means.
type Reading struct {
	// Value has each number as a json.Number in its shortest form.
	Value any
	// Plain is the text as it was written, except that no number has an exponent
	// and no integer of the schema has a fraction. Other numbers keep their digits.
	Plain json.RawMessage
	// Mistakes each begin with their path. If there are any, the rest is not to be acted on.
	Mistakes []string
}

// Read reads valid JSON. The schema may be nil; it is not checked here.
func Read(text json.RawMessage, schema *jsonschema.Schema) Reading {
	r := reader{text: string(text)}
	var schemas schemaSet
	if schema != nil {
		schemas = schemaSet{schema}
	}
	value := r.value(gjson.Parse(r.text), schemas)
	if r.copied > 0 {
		text = append(r.plain, r.text[r.copied:]...)
	}
	return Reading{Value: value, Plain: text, Mistakes: r.mistakes}
}

// Canonical returns the same bytes for all texts that mean the same value.
func Canonical(text json.RawMessage) json.RawMessage {
	canonical, _ := rawjson.Marshal(Read(text, nil).Value) // it holds only what JSON has
	return canonical
}

// ForKeys is Canonical, and also gives one form to the text that the schema calls
// a UUID, an email address or a moment. Moments are written in the given zone.
func ForKeys(text json.RawMessage, schema *jsonschema.Schema, zone *time.Location) json.RawMessage {
	r := reader{text: string(text), zone: zone}
	canonical, _ := rawjson.Marshal(r.value(gjson.Parse(r.text), schemaSet{schema})) // it holds only what JSON has
	return canonical
}

func inOneForm(text, format string, zone *time.Location) string {
	switch format {
	case "uuid", "email":
		return strings.ToLower(text)
	case "date-time":
		if moment, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err == nil {
			return moment.In(zone).Format(time.RFC3339Nano)
		}
	}
	return text
}

type reader struct {
	zone     *time.Location // set only for keys
	text     string
	path     []string
	mistakes []string
	plain    []byte // the text up to copied, with its numbers made plain
	copied   int
}

func (r *reader) refuse(format string, args ...any) {
	r.mistakes = append(r.mistakes, "/"+strings.Join(r.path, "/")+": "+fmt.Sprintf(format, args...))
}

func (r *reader) value(node gjson.Result, schemas schemaSet) any {
	switch {
	case node.Type == gjson.String && r.zone != nil:
		return inOneForm(r.string(node), schemas.withBranches().format(), r.zone)
	case node.Type == gjson.String:
		return r.string(node)
	case node.Type == gjson.Number:
		return r.number(node, schemas)
	case node.Type != gjson.JSON:
		return node.Value()
	case len(r.path) >= MaxDepth:
		r.mistakes = append(r.mistakes, fmt.Sprintf("/%s: it is nested more than %d levels deep", r.path[0], MaxDepth))
		return nil
	case node.IsArray():
		return r.list(node, schemas.withBranches())
	}
	return r.object(node, schemas.withBranches())
}

func (r *reader) member(name string, node gjson.Result, schemas schemaSet) any {
	r.path = append(r.path, name)
	value := r.value(node, schemas)
	r.path = r.path[:len(r.path)-1]
	return value
}

func (r *reader) list(node gjson.Result, schemas schemaSet) []any {
	items := []any{}
	node.ForEach(func(_, item gjson.Result) bool {
		items = append(items, r.member(strconv.Itoa(len(items)), item, schemas.item(len(items))))
		return true
	})
	return items
}

func (r *reader) object(node gjson.Result, schemas schemaSet) map[string]any {
	members := map[string]any{}
	node.ForEach(func(key, member gjson.Result) bool {
		name := r.string(key)
		if _, repeated := members[name]; repeated {
			r.refuse("%q is given more than once; give it once", name)
		}
		// Many decoders ignore letter case, and would take it for the property without its checks.
		if declared := schemas.otherSpelling(name); declared != "" {
			r.refuse("%q must be spelt %q", name, declared)
		}
		members[name] = r.member(name, member, schemas.property(name))
		return true
	})
	return members
}

// string refuses an escape that is half a character, which decoders mend in different ways.
func (r *reader) string(node gjson.Result) string {
	if !strings.Contains(node.Raw, `\u`) {
		return node.Str
	}
	var text string
	_ = json.Unmarshal([]byte(node.Raw), &text) // the JSON is valid
	const replacement = string(utf8.RuneError)
	written := strings.Count(node.Raw, replacement) + strings.Count(strings.ToLower(node.Raw), `\ufffd`)
	if strings.Count(text, replacement) > written {
		r.refuse(`it has a \u escape that is only half a character`)
	}
	return text
}

func (r *reader) number(node gjson.Result, schemas schemaSet) any {
	shortest, ok := shortestForm(node.Raw)
	if !ok {
		r.refuse("a number may have at most %d digits, also when it is written out", maxDigits)
		return json.Number("0")
	}
	if shortest != node.Raw && !keepsItsDigits(node.Raw, shortest, schemas) {
		r.plain = append(r.plain, r.text[r.copied:node.Index]...)
		r.plain = append(r.plain, shortest...)
		r.copied = node.Index + len(node.Raw)
	}
	return json.Number(shortest)
}
