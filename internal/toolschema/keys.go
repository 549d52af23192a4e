package toolschema

import "github.com/tidwall/gjson"

// Keys returns the keys of an object in their order, and none for any other value.
func Keys(object gjson.Result) (keys []string) {
	if object.IsObject() {
		for key := range object.ForEach {
			keys = append(keys, key.Str)
		}
	}
	return keys
}
