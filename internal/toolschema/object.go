package toolschema

import (
	"iter"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
)

// An Object is a JSON object that keeps the order of its keys and the bytes of
// its values. The zero Object is empty.
type Object struct {
	keys   []string
	values map[string]string
}

// ParseObject returns the members of an object, and none for any other value.
func ParseObject(node gjson.Result) *Object {
	o := &Object{}
	if node.IsObject() {
		for key, value := range node.ForEach {
			o.Set(key.Str, value.Raw)
		}
	}
	return o
}

// Set gives a key a value, which is JSON text.
func (o *Object) Set(key, value string) {
	if o.values == nil {
		o.values = map[string]string{}
	}
	if !o.Has(key) {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

// Has reports whether the key is present.
func (o *Object) Has(key string) bool {
	_, ok := o.values[key]
	return ok
}

// Get returns a key's value, which may not exist.
func (o *Object) Get(key string) gjson.Result { return gjson.Parse(o.values[key]) }

// Delete removes keys.
func (o *Object) Delete(keys ...string) {
	o.keys = slices.DeleteFunc(o.keys, func(key string) bool { return slices.Contains(keys, key) })
	for _, key := range keys {
		delete(o.values, key)
	}
}

// Len returns the number of keys.
func (o *Object) Len() int { return len(o.keys) }

// All yields the members in order.
func (o *Object) All() iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		for _, key := range o.keys {
			if !yield(key, o.Get(key)) {
				return
			}
		}
	}
}

// String returns the object as JSON text.
func (o *Object) String() string {
	text := []byte{'{'}
	for i, key := range o.keys {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, rawjson.Quote(key)...), ':'), o.values[key]...)
	}
	return string(append(text, '}'))
}
