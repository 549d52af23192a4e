package yamldoc

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk/internal/nearest"
)

// Decoder fills Go values from nodes. A struct's keys are its json tags, and
// these further tags apply:
//
//	werk:"required"    the key must be set
//	werk:"connection"  strings at and below it pass through Expand
//	werk:"secret"      the same, and the value is a credential
//	werk:"short"       a single value may stand for the struct, and sets this key
//	enum:"a,b"         the strings that it may hold
//
// Fields keep their value where the key is absent, so defaults are set
// beforehand. Beside the usual kinds, a field may be a time.Duration, a
// json.RawMessage, a Node to decode later, or a text or JSON unmarshaler.
// A single value is accepted where a list is wanted.
type Decoder struct {
	// Expand rewrites the value of a connection field.
	Expand func(value Node, secret bool) (string, error)
}

// Decode fills the value that into points at, and returns every mistake joined.
func (d Decoder) Decode(n Node, into any) error {
	return d.decode(n, reflect.ValueOf(into).Elem(), Field{})
}

// Decode is Decoder.Decode for documents with no connection fields.
func (n Node) Decode(into any) error { return Decoder{}.Decode(n, into) }

// Field is a key of a struct, with what its tags say.
type Field struct {
	reflect.StructField
	Key                          string
	Required, Connection, Secret bool
	Short                        bool
	Enum                         []string
}

// Fields lists the keys of a struct type, with those of embedded structs and of
// fields tagged json:",inline". The list is shared, and must not be changed.
func Fields(t reflect.Type) []Field {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]Field)
	}
	var fields []Field
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Tag.Get("json") == ",inline" {
			for _, inner := range Fields(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				fields = append(fields, inner)
			}
		}
		if key == "" || key == "-" || !f.IsExported() {
			continue
		}
		marks := strings.Split(f.Tag.Get("werk"), ",")
		field := Field{
			StructField: f, Key: key, Required: slices.Contains(marks, "required"),
			Secret: slices.Contains(marks, "secret"),
		}
		field.Short = slices.Contains(marks, "short")
		field.Connection = field.Secret || slices.Contains(marks, "connection")
		if enum := f.Tag.Get("enum"); enum != "" {
			field.Enum = strings.Split(enum, ",")
		}
		fields = append(fields, field)
	}
	fieldsByType.Store(t, fields)
	return fields
}

var fieldsByType sync.Map

func (d Decoder) decode(n Node, into reflect.Value, field Field) error {
	if node, ok := into.Addr().Interface().(*Node); ok {
		*node = n
		return nil
	}
	if !n.Exists() && into.Kind() != reflect.Struct {
		return nil
	}
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		if !n.Exists() {
			return nil
		}
		if n.IsList() || n.IsMap() {
			return n.mismatch("a single value")
		}
		return n.Locate(target.UnmarshalText([]byte(n.Text())))
	case json.Unmarshaler:
		return n.Locate(target.UnmarshalJSON(n.JSON()))
	case *time.Duration:
		return decodeDuration(n, target)
	case *any:
		decoder := json.NewDecoder(bytes.NewReader(n.JSON()))
		decoder.UseNumber()
		return n.Locate(decoder.Decode(target))
	}
	var errs []error
	switch into.Kind() {
	case reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		return d.decode(n, into.Elem(), field)
	case reflect.Struct:
		return d.decodeStruct(n, into, field)
	case reflect.Slice:
		items := n.Items()
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			errs = append(errs, d.decode(item, into.Index(i), field))
		}
	case reflect.Map:
		if !n.IsMap() {
			return n.mismatch("keys and values")
		}
		into.Set(reflect.MakeMap(into.Type()))
		for key, value := range n.Entries() {
			entry := reflect.New(into.Type().Elem()).Elem()
			errs = append(errs, d.decode(value, entry, field))
			into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), entry)
		}
	default:
		return d.decodeScalar(n, into, field)
	}
	return errors.Join(errs...)
}

func (d Decoder) decodeStruct(n Node, into reflect.Value, parent Field) error {
	fields := Fields(into.Type())
	keys := make([]string, len(fields))
	for i, field := range fields {
		keys[i] = field.Key
		if field.Short && n.Exists() && !n.IsMap() {
			return d.decode(n, into.FieldByIndex(field.Index), field)
		}
	}
	if n.Exists() && !n.IsMap() {
		return n.Errorf("%s; its keys are %s", n.wanted("keys and values"), strings.Join(keys, ", "))
	}
	var errs []error
	var hints string
	for key, value := range n.Entries() {
		i := slices.Index(keys, key)
		if i < 0 {
			hint := nearest.Hint(key, keys)
			errs, hints = append(errs, value.Errorf("unknown key %q%s", key, hint)), hints+hint
			continue
		}
		field := fields[i]
		field.Connection, field.Secret = field.Connection || parent.Connection, field.Secret || parent.Secret
		errs = append(errs, d.decode(value, into.FieldByIndex(field.Index), field))
	}
	for _, field := range fields {
		mistyped := strings.Contains(hints, strconv.Quote(field.Key))
		if field.Required && !mistyped && !n.At(field.Key).Exists() {
			errs = append(errs, n.At(field.Key).Errorf("%s",
				strings.TrimPrefix(n.name+": "+field.Key+" is missing", ": ")))
		}
	}
	return errors.Join(errs...)
}

func (d Decoder) decodeScalar(n Node, into reflect.Value, field Field) error {
	text := n.Text()
	switch {
	case into.Kind() == reflect.Bool:
		var value bool
		if n.yaml.Decode(&value) != nil {
			return n.mismatch("true or false")
		}
		into.SetBool(value)
	case into.CanInt():
		value, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, into.Type().Bits())
		if err != nil || value < 0 {
			return n.mismatch("a whole number, zero or more")
		}
		into.SetInt(value)
	case into.CanFloat():
		var value float64
		if json.Unmarshal([]byte(text), &value) != nil || value < 0 {
			return n.mismatch("a number such as 2.50, zero or more")
		}
		into.SetFloat(value)
	case n.IsList() || n.IsMap():
		return n.mismatch("text")
	case field.Enum != nil && !slices.Contains(field.Enum, text):
		return n.Errorf("unknown %s %q%s", n.name, text, nearest.Hint(text, field.Enum))
	case field.Connection && d.Expand != nil:
		expanded, err := d.Expand(n, field.Secret)
		into.SetString(expanded)
		return n.Locate(err)
	default:
		into.SetString(text)
	}
	return nil
}

// decodeDuration reads Go's durations, and whole days such as 30d.
func decodeDuration(n Node, into *time.Duration) error {
	value, err := time.ParseDuration(n.Text())
	if days, ok := strings.CutSuffix(n.Text(), "d"); ok {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		value = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || value < 0 {
		return n.mismatch("a duration such as 30s, 10m, 72h or 30d")
	}
	*into = value
	return nil
}
