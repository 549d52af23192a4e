package threadtext

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/spelling"
	"github.com/werk/werk/internal/terms"
)

// The index knows a word by its pieces, each of which is looked up exactly. A search by prefix
// would have to gather all threads that match before it could give the newest.

const (
	longestWord = 48 // bytes; the rest of a longer one is ignored
	pieceLength = 5  // characters
	// shortestPart is the length from which a word of a search need not stand alone.
	shortestPart = 3
	mostTerms    = 20
	mostKeys     = 40
	// keysBytes keeps a thread's keys within what PostgreSQL takes in one value.
	keysBytes = 900_000
)

// A Term is what a thread must have.
type Term struct {
	Word    string // a word or a part of one, folded
	IsValue bool   // it is an amount or a date, which must be there whole
}

// Label returns a key that stands for a value, and that no text has.
func Label(value string) string {
	sum := sha256.Sum256([]byte(value))
	return "_" + hex.EncodeToString(sum[:8])
}

// Keys returns the labels and the distinct keys of a text, with spaces between
// them. A key holds only letters, digits and underscores.
func Keys(labels []string, text string) string {
	var out strings.Builder
	seen := map[string]bool{}
	add := func(keys ...string) {
		for _, key := range keys {
			if !seen[key] && out.Len() < keysBytes {
				seen[key] = true
				out.WriteString(key + " ")
			}
		}
	}
	add(labels...)
	text = withoutMarks(text)
	words := append(values(text), split(text)...)
	for _, word := range words {
		if !strings.ContainsFunc(word, unicode.IsLetter) {
			add(valueKey(word))
		}
	}
	for _, word := range words {
		if !strings.Contains(word, "_") {
			add(pieces(word)...)
			add(edges(word)...)
		}
	}
	return out.String()
}

func valueKey(value string) string { return value + "_" }

// pieces returns each run of pieceLength characters, or the word itself if it is no longer.
func pieces(word string) (all []string) {
	letters := []rune(word)
	for end := min(pieceLength, len(letters)); end <= len(letters); end++ {
		all = append(all, string(letters[max(end-pieceLength, 0):end]))
	}
	return all
}

// edges returns the beginnings and the ending of a word that are shorter than a piece.
func edges(word string) (all []string) {
	letters := []rune(word)
	for length := shortestPart; length < min(pieceLength, len(letters)); length++ {
		all = append(all, string(letters[:length]))
	}
	if len(letters) >= pieceLength {
		all = append(all, string(letters[len(letters)-pieceLength+1:]))
	}
	return all
}

// KeysOf returns keys that every thread with these terms has. Others may have them too: see [Has].
func KeysOf(wanted []Term) (keys []string) {
	for _, term := range wanted {
		if term.IsValue {
			keys = append(keys, valueKey(term.Word))
		} else {
			keys = append(keys, pieces(term.Word)...)
		}
	}
	return keys[:min(len(keys), mostKeys)]
}

// Has reports whether a text that has the terms' keys has the terms. Pieces may stand in different words.
func Has(text string, wanted []Term) bool {
	allKeyed := len(KeysOf(wanted)) < mostKeys
	for _, term := range wanted {
		isOneKey := term.IsValue || utf8.RuneCountInString(term.Word) <= pieceLength
		isProven := allKeyed && isOneKey
		if !isProven && term.lineIn(text) == "" {
			return false
		}
	}
	return true
}

// lineIn returns the first line of a text that has the term, or "".
func (t Term) lineIn(text string) string {
	for line := range strings.Lines(text) {
		if t.standsIn(line) {
			return line
		}
	}
	return ""
}

func (t Term) standsIn(text string) bool {
	text = withoutMarks(text)
	if strings.Contains(terms.Fold(text), t.Word) {
		return true
	}
	isNumber := !strings.ContainsFunc(t.Word, unicode.IsLetter)
	return isNumber && strings.Contains(strings.Join(values(text), " "), t.Word)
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
			wanted = append(wanted, Term{Word: value[0], IsValue: true})
			continue
		}
		for _, word := range split(field) {
			wanted = append(wanted, Term{Word: word})
		}
	}
	return wanted[:min(len(wanted), mostTerms)]
}

// isOneValue reports a field such as 1.234,50 or 31.01.2027, which a card may spell otherwise.
func isOneValue(field string) bool {
	return !strings.ContainsFunc(field, unicode.IsLetter) && len(spelling.Parse(field)) == 1
}
