// Package clip shortens text without splitting a character.
package clip

import "unicode/utf8"

// RuneStart moves an offset back to the start of the character that it is in.
func RuneStart(s string, offset int) int {
	if offset >= len(s) {
		return len(s)
	}
	for offset > 0 && !utf8.RuneStart(s[offset]) {
		offset--
	}
	return offset
}

// To cuts text that is longer than size bytes, and marks the cut.
func To(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return s[:RuneStart(s, size)] + "…"
}
