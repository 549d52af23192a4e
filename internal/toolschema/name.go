// Package toolschema fits the names and schemas of imported tools to what a
// model's API accepts.
package toolschema

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// maxName is the shortest limit among the model APIs.
const maxName = 64

// LegalName returns a tool name unchanged if every API takes it. Otherwise it
// replaces the characters that they refuse, and shortens it.
func LegalName(name string) string {
	legal := replaceIllegal(name, "_-")
	if len(legal) > maxName {
		return DistinctName(name)
	}
	return legal
}

// DistinctName is a legal name that differs for names with the same LegalName.
func DistinctName(name string) string {
	legal, sum := replaceIllegal(name, "_-"), sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s_%x", legal[:min(len(legal), maxName-7)], sum[:3])
}

// LegalKey is LegalName for an argument.
func LegalKey(key string) string {
	legal := replaceIllegal(key, "_-.")
	if legal == "" || len(legal) > maxName {
		return DistinctName(key)
	}
	return legal
}

func replaceIllegal(name, punctuation string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' ||
			r >= '0' && r <= '9' || strings.ContainsRune(punctuation, r) {
			return r
		}
		return '_'
	}, name)
}
