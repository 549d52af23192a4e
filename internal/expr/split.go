package expr

// Split returns the expressions of a text without their braces, and the
// literals around them, of which there is one more.
func Split(text string) (literals, sources []string, err error) { return split(text) }
