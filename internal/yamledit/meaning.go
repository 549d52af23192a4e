package yamledit

import (
	"maps"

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

// with returns a copy of a meaning with one value set or removed.
func with(document any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	old, _ := document.(map[any]any)
	if _, present := old[path[0]]; !present && value == nil {
		return document
	}
	entries := map[any]any{}
	maps.Copy(entries, old)
	entries[path[0]] = with(old[path[0]], path[1:], value)
	if entries[path[0]] == nil {
		delete(entries, path[0])
	}
	return entries
}
