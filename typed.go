package werk

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/werk/werk/internal/rawjson"
)

// NewTool makes a tool of a typed function, and infers its schema from In,
// which must be a struct. A field is required unless it has omitempty or
// omitzero. These tags add to the schema; on a slice, all but the first apply
// to its items:
//
//	jsonschema:"What the field means"
//	enum:"open,won,lost"  format:"date"  pattern:"^R-[0-9]+$"  minimum:"1"  maximum:"50"
//
// A string or [Result] that fn returns is passed on as it is, and any other
// value as JSON. [CallFrom] gives fn the user, the lookups and a stable key.
func NewTool[In, Out any](name, description string, effect Effect, fn func(context.Context, In) (Out, error)) Tool {
	schema, err := inferSchema(reflect.TypeFor[In]())
	typed := Typed(fn)
	return Tool{
		Definition: Definition{Name: name, Description: description, InputSchema: schema},
		Effect:     effect,
		err:        err,
		inferOutput: func() json.RawMessage {
			if reflect.TypeFor[Out]() == reflect.TypeFor[Result]() {
				return nil
			}
			schema, _ := inferSchema(reflect.TypeFor[Out]()) // Without one the model is not told.
			return schema
		},
		Run: func(ctx context.Context, call *Call) (Result, error) {
			out, err := typed(ctx, call)
			switch out := any(out).(type) {
			case Result:
				return out, err
			case string:
				return Result{Text: out}, err
			}
			if err != nil {
				return Result{}, err
			}
			value, err := rawjson.Marshal(out)
			if err != nil {
				return Result{}, Unknown(fmt.Errorf("the tool ran, but its result is not JSON: %w", err))
			}
			return Result{Value: value}, nil
		},
	}
}

// Typed adapts a function of decoded arguments for [Tool.Describe],
// [Tool.Bind] or [Lookup.Input].
func Typed[In, Out any](fn func(context.Context, In) (Out, error)) func(context.Context, *Call) (Out, error) {
	return func(ctx context.Context, call *Call) (out Out, err error) {
		var in In
		if err := rawjson.Decode(call.Input, &in); err != nil {
			return out, NotDone(fmt.Errorf("the arguments cannot be read: %w", err))
		}
		return fn(ctx, in)
	}
}

// Examples encodes values for [Definition.InputExamples]. One that cannot be
// encoded becomes null, which the tool's check then reports.
func Examples[In any](values ...In) []json.RawMessage {
	examples := make([]json.RawMessage, len(values))
	for i, value := range values {
		var err error
		examples[i], err = rawjson.Marshal(value)
		if err != nil {
			examples[i] = json.RawMessage("null")
		}
	}
	return examples
}

func inferSchema(t reflect.Type) (json.RawMessage, error) {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.Number]():     {Type: "number"},
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
	}})
	if err == nil {
		err = refine(schema, t, "")
	}
	if err != nil {
		return nil, err
	}
	return rawjson.Marshal(schema)
}

// refine applies the struct tags that the inference does not know.
func refine(schema *jsonschema.Schema, t reflect.Type, tag reflect.StructTag) error {
	if schema == nil {
		return nil
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" { // a model omits a field; it need not send null
		schema.Type, schema.Types = schema.Types[1], nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return refine(schema, t.Elem(), tag)
	case reflect.Slice, reflect.Array:
		return refine(schema.Items, t.Elem(), tag)
	case reflect.Map:
		return refine(schema.AdditionalProperties, t.Elem(), tag)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" {
				name = field.Name
			}
			if err := refine(schema.Properties[name], field.Type, field.Tag); err != nil {
				return fmt.Errorf("field %s: %w", field.Name, err)
			}
		}
	}
	return applyTag(schema, tag)
}

func applyTag(schema *jsonschema.Schema, tag reflect.StructTag) error {
	if format, ok := tag.Lookup("format"); ok {
		schema.Format = format
	}
	if pattern, ok := tag.Lookup("pattern"); ok {
		schema.Pattern = pattern
	}
	for key, bound := range map[string]**float64{"minimum": &schema.Minimum, "maximum": &schema.Maximum} {
		if text, ok := tag.Lookup(key); ok {
			number, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return fmt.Errorf("%s %q is not a number", key, text)
			}
			*bound = &number
		}
	}
	if list, ok := tag.Lookup("enum"); ok {
		for item := range strings.SplitSeq(list, ",") {
			item = strings.TrimSpace(item)
			if schema.Type == "string" {
				schema.Enum = append(schema.Enum, item)
			} else {
				schema.Enum = append(schema.Enum, json.RawMessage(item))
			}
		}
	}
	return nil
}
