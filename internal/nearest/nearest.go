// Package nearest words the hint that follows a mistyped name.
package nearest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxListed = 12

// Hint returns `; did you mean "billing"?` for a name close to a valid one,
// otherwise the valid names. It is empty when there are none.
func Hint(name string, valid []string) string {
	valid = slices.Compact(slices.Sorted(slices.Values(valid)))
	best := Closest(name, valid)
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(valid) == 0:
		return ""
	case len(valid) > maxListed:
		return fmt.Sprintf("; use one of: %s and %d more", strings.Join(valid[:maxListed], ", "), len(valid)-maxListed)
	}
	return "; use one of: " + strings.Join(valid, ", ")
}

// Closest returns the first of the valid names that are nearest to a name, or nothing if none is near.
func Closest(name string, valid []string) string {
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, candidate := range valid {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < bestDistance && distance < len(candidate) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
