package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
)

// Vars gives each variable its value: a json.RawMessage, a Value, a time.Time,
// nested Vars, or anything that encoding/json can marshal. Only the variables
// that a template uses are read.
type Vars map[string]any

// Value is JSON that was parsed once, for use in many evaluations.
type Value struct{ value ref.Val }

// Parse prepares valid JSON for repeated use. Empty input is null. JSON that is
// too deep or has too many values fails the expressions that use it.
func Parse(raw json.RawMessage) Value {
	if err := checkMeasures(measure(raw)); err != nil {
		return Value{types.WrapErr(err)}
	}
	return Value{fromJSON(gjson.ParseBytes(raw))}
}

// activation converts each variable when it is first used.
type activation struct {
	vars      Vars
	converted map[string]ref.Val
}

func (a *activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	if value, ok := a.converted[name]; ok {
		return value, true
	}
	native, ok := a.vars[name]
	if !ok {
		return nil, false
	}
	if a.converted == nil {
		a.converted = map[string]ref.Val{}
	}
	a.converted[name] = fromGo(native)
	return a.converted[name], true
}

func fromGo(native any) ref.Val {
	switch native := native.(type) {
	case Value:
		return native.value
	case json.RawMessage:
		return Parse(native).value
	case time.Time:
		return types.Timestamp{Time: native}
	case Vars:
		fields := make(map[ref.Val]ref.Val, len(native))
		for key, value := range native {
			fields[types.String(key)] = fromGo(value)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, fields)
	}
	raw, err := json.Marshal(native)
	if err != nil {
		return types.WrapErr(err)
	}
	return Parse(raw).value
}

func fromJSON(node gjson.Result) ref.Val {
	switch node.Type {
	case gjson.String:
		return types.String(node.Str)
	case gjson.Number:
		return parseNumber(node.Raw)
	case gjson.True, gjson.False:
		return types.Bool(node.Bool())
	case gjson.Null:
		return types.NullValue
	}
	var keys, values []ref.Val
	for key, value := range node.ForEach {
		if node.IsObject() {
			keys = append(keys, types.String(key.Str))
		}
		values = append(values, fromJSON(value))
	}
	if node.IsArray() {
		return newList(values)
	}
	return newObject(keys, values)
}

func newList(values []ref.Val) traits.Lister {
	return types.NewRefValList(types.DefaultTypeAdapter, values)
}

// object is a map that keeps the order of its keys, as the columns of a row must.
type object struct {
	traits.Mapper
	keys []ref.Val
}

func newObject(keys, values []ref.Val) *object {
	fields := make(map[ref.Val]ref.Val, len(keys))
	for i, key := range keys {
		fields[key] = values[i]
	}
	return &object{types.NewRefValMap(types.DefaultTypeAdapter, fields), keys}
}

func (o *object) Iterator() traits.Iterator { return newList(o.keys).Iterator() }

func items(collection traits.Iterable) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		for it := collection.Iterator(); it.HasNext() == types.True; {
			if !yield(it.Next()) {
				return
			}
		}
	}
}

func absent(value ref.Val) bool {
	optional, ok := value.(*types.Optional)
	return ok && !optional.HasValue()
}

func (l Locale) text(value ref.Val) (string, error) {
	switch value := value.(type) {
	case types.String:
		return string(value), nil
	case types.Null:
		return "", errors.New("the value is null")
	case types.Timestamp:
		return value.In(l.zone()).Format(time.RFC3339), nil
	case types.Duration:
		return value.String(), nil
	}
	if absent(value) {
		return "", nil
	}
	raw, err := l.appendJSON(nil, value)
	return string(raw), err
}

func (l Locale) texts(value ref.Val) ([]string, error) {
	if absent(value) {
		return nil, nil
	}
	list, ok := value.(traits.Lister)
	if !ok {
		text, err := l.text(value)
		return []string{text}, err
	}
	var out []string
	for item := range items(list) {
		texts, err := l.texts(item)
		if err != nil {
			return nil, err
		}
		out = append(out, texts...)
	}
	return out, nil
}

func (l Locale) appendJSON(out []byte, value ref.Val) (_ []byte, err error) {
	switch value := value.(type) {
	case types.Null:
		return append(out, "null"...), nil
	case *types.Optional:
		if value.HasValue() {
			return l.appendJSON(out, value.GetValue())
		}
		return append(out, "null"...), nil
	case decimal:
		return append(out, value.digits...), nil
	case types.Timestamp, types.Duration:
		text, _ := l.text(value)
		return rawjson.Append(out, text)
	case types.String, types.Bool, types.Int, types.Uint, types.Double, types.Bytes:
		return rawjson.Append(out, value.Value())
	case traits.Lister:
		out = append(out, '[')
		for item := range items(value) {
			out, err = l.appendJSON(out, item)
			if err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
		return append(bytes.TrimSuffix(out, []byte{','}), ']'), nil
	case traits.Mapper:
		return l.appendObject(out, value)
	}
	return nil, fmt.Errorf("a %s has no JSON form", value.Type().TypeName())
}

func (l Locale) appendObject(out []byte, fields traits.Mapper) (_ []byte, err error) {
	keys := slices.Collect(items(fields))
	if _, ordered := fields.(*object); !ordered {
		slices.SortFunc(keys, func(a, b ref.Val) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	out = append(out, '{')
	for _, key := range keys {
		out, err = rawjson.Append(out, fmt.Sprint(key))
		if err != nil {
			return nil, err
		}
		out, err = l.appendJSON(append(out, ':'), fields.Get(key))
		if err != nil {
			return nil, err
		}
		out = append(out, ',')
	}
	return append(bytes.TrimSuffix(out, []byte{','}), '}'), nil
}
