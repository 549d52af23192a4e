package threadtext

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/clip"
)

// A card shows an amount or a date in its reader's format, which depends on the value's name and type. So that
// a snippet can do the same, a mark follows such a word: markSign, "n" for a number or "t" for a text, and the name.
const markSign = "\x1f"

var numberOrDate = regexp.MustCompile(`^(-?\d+(\.\d+)?|\d{4}-\d\d-\d\d\S*)$`)

func withoutMarkSigns(text string) string { return strings.ReplaceAll(text, markSign, " ") }

func withoutMarks(text string) string {
	if !strings.Contains(text, markSign) {
		return text
	}
	parts := strings.Split(text, markSign)
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.TrimLeftFunc(parts[i], func(r rune) bool { return !unicode.IsSpace(r) })
	}
	return strings.Join(parts, "")
}

// marked returns a value's text, with a mark if a card may spell it otherwise.
func marked(text, name string, isNumber bool) string {
	const nameBytes = 40
	if !numberOrDate.MatchString(text) {
		return text
	}
	kind := "t"
	if isNumber {
		kind = "n"
	}
	return text + markSign + kind + strings.Join(strings.Fields(clip.To(withoutMarkSigns(name), nameBytes)), "_")
}

// markedValue returns what a word's mark says of it, or nil.
func markedValue(word string) *SnippetValue {
	_, mark, _ := strings.Cut(word, markSign)
	if mark == "" {
		return nil
	}
	return &SnippetValue{Name: mark[1:], IsNumber: mark[0] == 'n'}
}
