package yamledit

import (
	"reflect"

	"go.yaml.in/yaml/v3"
)

// meaning decodes a node, so that a file can be compared with what an edit should have made of it.
func meaning(node *yaml.Node) any {
	var value any
	if node != nil {
		_ = node.Decode(&value) // what cannot be decoded fails the check of the result
	}
	return uniform(value)
}

// uniform makes each mapping a map[any]any. The decoder picks a map's type by
// its keys, so an edit that adds a text key beside numbers would change it.
func uniform(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return uniformEntries(value)
	case map[any]any:
		return uniformEntries(value)
	case []any:
		for i, item := range value {
			value[i] = uniform(item)
		}
	}
	return value
}

func uniformEntries[K comparable](mapping map[K]any) map[any]any {
	entries := map[any]any{}
	for key, entry := range mapping {
		entries[key] = uniform(entry)
	}
	return entries
}

// put sets or removes one value of a meaning, and reports whether that has changed it.
func put(entries map[any]any, path []string, value any) bool {
	key := path[0]
	old, present := entries[key]
	switch {
	case len(path) == 1 && value == nil:
		delete(entries, key)
		return present
	case len(path) == 1:
		entries[key] = value
		return !reflect.DeepEqual(old, value)
	}
	inner, isMapping := old.(map[any]any)
	if !isMapping && value != nil {
		inner = map[any]any{}
		entries[key] = inner
	}
	return put(inner, path[1:], value)
}
