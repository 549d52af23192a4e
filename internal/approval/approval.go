// Package approval reads the key approval of a project's files.
package approval

import "github.com/werk/werk"

// The values that name no pool.
const (
	None     = "none"
	Required = "required"
)

// Parse returns what a value means for a tool with this effect. An empty value
// has writes approved by the run's owner, and lets reads run unasked.
func Parse(value string, effect werk.Effect) werk.Approval {
	switch value {
	case "":
		return werk.Approval{}
	case None:
		return werk.Approval{Waived: true}
	}
	return werk.Approval{Pool: Pool(value), Always: effect == werk.Read}
}

// Pool returns the pool that a value names, or "".
func Pool(value string) string {
	if value == None || value == Required {
		return ""
	}
	return value
}
