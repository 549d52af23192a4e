package integrations

// Key returns the key under tools in the configuration that stands, or would stand, for a tool.
// It is empty for a Go tool.
func (in *Integration) Key(tool string) string {
	if in.tools[tool] == nil {
		return ""
	}
	return in.tools[tool].Key
}
