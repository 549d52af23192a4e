package expr

import (
	"encoding/json"
	"fmt"
)

// Each value that an expression can see takes about a hundred bytes, and each level a pass over its text.
const (
	maxDepth  = 100
	maxValues = 2_000_000
)

// CheckDepth refuses JSON that is nested deeper than any real data.
func CheckDepth(raw json.RawMessage) error {
	depth, _ := measure(raw)
	return checkMeasures(depth, 0)
}

func checkMeasures(depth, values int) error {
	if depth > maxDepth {
		return fmt.Errorf("the data is nested more than %d levels deep", maxDepth)
	}
	if values > maxValues {
		return fmt.Errorf("the data has more than %d values; ask for less", maxValues)
	}
	return nil
}

// measure returns how deep JSON is nested, and about how many values it has.
func measure(raw json.RawMessage) (deepest, values int) {
	depth, inString := 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case inString:
		case c == '[' || c == '{':
			depth++
			values++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		case c == ',':
			values++
		}
	}
	return deepest, values
}
