package expr

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// whyMissing returns ": " and the cause that a value gives for a key that it
// lacks, as file_read does with rows_error in place of rows, or "".
func (a *activation) whyMissing(key string) string {
	const depth = 3 // as in steps.group.read
	for _, value := range a.converted {
		if cause := findText(value, types.String(key+"_error"), depth); cause != "" {
			return ": " + cause
		}
	}
	return ""
}

func findText(value ref.Val, key types.String, depth int) string {
	fields, ok := value.(traits.Mapper)
	if !ok || depth == 0 {
		return ""
	}
	found, _ := fields.Find(key)
	if text, ok := found.(types.String); ok {
		return string(text)
	}
	for name := range items(fields) {
		if text := findText(fields.Get(name), key, depth-1); text != "" {
			return text
		}
	}
	return ""
}
