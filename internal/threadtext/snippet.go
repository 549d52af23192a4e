package threadtext

import (
	"slices"
	"strings"

	"github.com/werk/werk/internal/clip"
)

// A SnippetValue is an amount or a date of a card that stands in a snippet.
type SnippetValue struct {
	Word     int    `json:"word" doc:"Its place among the snippet's words, from 0. One space parts them"`
	Name     string `json:"name" doc:"Its key in the card"`
	IsNumber bool   `json:"is_number,omitempty"`
}

// Snippet returns the words around the first place in a thread's text that has the longest of the terms.
func Snippet(text string, wanted []Term) (snippet string, values []SnippetValue) {
	const snippetBytes = 200
	words := wordsAround(text, wanted)
	for i, word := range words {
		words[i] = withoutMarks(word)
		value := markedValue(word)
		if value != nil && len(strings.Join(words[:i+1], " ")) < snippetBytes-len("…") {
			value.Word = i
			values = append(values, *value)
		}
	}
	return clip.To(strings.Join(words, " "), snippetBytes), values
}

func wordsAround(text string, wanted []Term) []string {
	const before, length = 3, 16 // words
	byLength := slices.Clone(wanted)
	slices.SortStableFunc(byLength, func(a, b Term) int { return len(b.Word) - len(a.Word) })
	hasAny := func(word string) bool {
		return slices.ContainsFunc(wanted, func(term Term) bool { return term.standsIn(word) })
	}
	for _, term := range byLength {
		words := strings.Fields(term.lineIn(text))
		if len(words) == 0 {
			continue
		}
		// It begins at another of the terms if both fit.
		earliest := max(slices.IndexFunc(words, term.standsIn)-(length-before-1), 0)
		from := max(earliest+slices.IndexFunc(words[earliest:], hasAny)-before, 0)
		around := strings.Trim(strings.Join(words[from:min(from+length, len(words))], " "), "· ")
		if from > 0 {
			around = "… " + around
		}
		return strings.Fields(around)
	}
	return nil
}
