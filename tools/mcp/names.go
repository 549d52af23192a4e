package mcp

// NameOfVersion returns the server's own name for the tool with this Version, or "".
// Unlike its Name, a tool's Version stays the same in whatever agent it is put.
func (c *Catalogue) NameOfVersion(version string) string {
	for name, i := range c.byRemoteName {
		if c.Tools[i].Version == version {
			return name
		}
	}
	return ""
}
