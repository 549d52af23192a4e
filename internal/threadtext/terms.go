package threadtext

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/spelling"
	"github.com/werk/werk/internal/terms"
)

const (
	longestWord    = 48 // bytes; the rest of a longer one is ignored
	shortestPrefix = 3  // a shorter word of a search must stand alone
	shortestEnding = 4
	mostTerms      = 20
	// wordsBytes keeps a thread's words within what PostgreSQL takes in one value.
	wordsBytes = 600_000
)

// A Term is a word that a thread must have. It holds only letters, digits and underscores.
type Term struct {
	Word   string
	Prefix bool // any word that begins so will do
}

// Label returns a term that stands for a value, and that no text has.
func Label(value string) Term {
	sum := sha256.Sum256([]byte(value))
	return Term{Word: "_" + hex.EncodeToString(sum[:8])}
}

// Words returns the labels and the distinct words of a text, with spaces between them. The
// endings of a word count as words, so that "rechnung" finds "Stromrechnung".
func Words(labels []Term, text string) string {
	var out strings.Builder
	seen := map[string]bool{}
	add := func(word string) {
		if !seen[word] && out.Len() < wordsBytes {
			seen[word] = true
			out.WriteString(word + " ")
		}
	}
	for _, label := range labels {
		add(label.Word)
	}
	whole := split(text)
	for _, word := range append(values(text), whole...) {
		add(word)
	}
	for _, word := range whole {
		for at := range word {
			if at > 1 && len(word)-at >= shortestEnding {
				add(word[at:])
			}
		}
	}
	return out.String()
}

// split returns the runs of letters and digits, folded. In a script without spaces each character is one.
func split(text string) (words []string) {
	separates := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
	for word := range strings.FieldsFuncSeq(terms.Fold(text), separates) {
		if strings.ContainsFunc(word, needsNoSpaces) {
			words = append(words, strings.Split(word, "")...)
		} else if len(word) > longestWord {
			words = append(words, word[:clip.RuneStart(word, longestWord)])
		} else {
			words = append(words, word)
		}
	}
	return words
}

func needsNoSpaces(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// values returns one word for each amount and date, whichever way it is spelt.
func values(text string) []string {
	words := terms.Values(text)
	for i, value := range words {
		words[i] = strings.Join(split(value), "_")
	}
	return words
}

// Query returns the terms of a search.
func Query(search string) (wanted []Term) {
	for field := range strings.FieldsSeq(search) {
		value := values(field)
		if len(value) == 1 && isOneValue(field) {
			wanted = append(wanted, Term{Word: value[0]})
			continue
		}
		for _, word := range split(field) {
			wanted = append(wanted, Term{Word: word, Prefix: len(word) >= shortestPrefix})
		}
	}
	return wanted[:min(len(wanted), mostTerms)]
}

// isOneValue reports a field such as 1.234,50 or 31.01.2027, which a card may spell otherwise.
func isOneValue(field string) bool {
	return !strings.ContainsFunc(field, unicode.IsLetter) && len(spelling.Parse(field)) == 1
}

// Snippet returns the words around the first place in a thread's text that has the longest of the terms.
func Snippet(text string, wanted []Term) string {
	const before, length = 3, 16 // words
	byLength := slices.Clone(wanted)
	slices.SortStableFunc(byLength, func(a, b Term) int { return len(b.Word) - len(a.Word) })
	for _, term := range byLength {
		has := func(text string) bool {
			return strings.Contains(terms.Fold(text), term.Word) || !term.Prefix && slices.Contains(values(text), term.Word)
		}
		for line := range strings.Lines(text) {
			if !has(line) {
				continue
			}
			words := strings.Fields(line)
			from := max(slices.IndexFunc(words, has)-before, 0)
			snippet := clip.To(strings.Join(words[from:min(from+length, len(words))], " "), 200)
			if from > 0 {
				return "… " + snippet
			}
			return snippet
		}
	}
	return ""
}
