package evidence

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/werk/werk/internal/spelling"
)

// A Standing says how well a text bears a value out.
type Standing int

// The standings, from the weakest.
const (
	Absent Standing = iota
	// ByChance says that the text has the value, but so short a value stands almost anywhere.
	ByChance
	Found
)

// minTelling is the length of the shortest word or bare number that is unlikely to match by chance.
const minTelling = 4

// A Place is where a value stands in a text, in bytes.
type Place struct {
	Standing   Standing
	Start, End int
}

// A Text is ready to be searched for many values. It is not safe for concurrent use.
type Text struct {
	text, lower string
	spelt       map[string][]spelling.Value // by their canonical form, without a sign
}

// NewText prepares a text.
func NewText(text string) *Text { return &Text{text: text, lower: lower(text)} }

// Find returns the first of the best places at which the text has the value.
func (t *Text) Find(value Value) Place {
	best := t.findWords(value.words)
	for _, reading := range value.readings {
		if best.Standing == Found {
			break
		}
		if place := t.findReading(reading); place.Standing > best.Standing {
			best = place
		}
	}
	return best
}

// Checkable reports whether a value can be looked for at all, as yes, no and nothing cannot.
func (v Value) Checkable() bool { return len(v.words)+len(v.readings) > 0 }

func (t *Text) findReading(wanted spelling.Value) (best Place) {
	if t.spelt == nil {
		t.spelt = map[string][]spelling.Value{}
		for found := range spelling.Find(t.text) {
			key := strings.TrimPrefix(found.Canonical, "-")
			t.spelt[key] = append(t.spelt[key], found)
		}
	}
	for _, found := range t.spelt[strings.TrimPrefix(wanted.Canonical, "-")] {
		if !wanted.Matches(found) {
			continue
		}
		if found.Kind != spelling.Amount || t.amountTells(found.Start, found.End) {
			return Place{Found, found.Start, found.End}
		}
		if best.Standing == Absent {
			best = Place{ByChance, found.Start, found.End}
		}
	}
	return best
}

// amountTells reports whether a number stands for itself, and is long or written as money is.
func (t *Text) amountTells(start, end int) bool {
	if t.joinsDigits(start, end) {
		return false
	}
	if len(strings.TrimLeft(t.text[start:end], "-")) >= minTelling {
		return true
	}
	const currencyBytes = len(" EUR")
	_, after := spelling.CutCurrency(t.text[start:min(end+currencyBytes, len(t.text))])
	_, before := spelling.CutCurrency(t.text[max(start-currencyBytes, 0):end])
	return before != "" || after != ""
}

func (t *Text) findWords(words []string) Place {
	if len(words) == 0 {
		return Place{}
	}
	standing := Found
	if len(words) == 1 && utf8.RuneCountInString(words[0]) < minTelling {
		standing = ByChance
	}
	for from := 0; ; {
		at := strings.Index(t.lower[from:], words[0])
		if at < 0 {
			return Place{}
		}
		start := from + at
		end, matches := t.matchWords(start, words)
		if matches && t.standsAlone(start, end) {
			return Place{standing, start, end}
		}
		from = start + 1
	}
}

// matchWords lets any white space stand between the words.
func (t *Text) matchWords(start int, words []string) (end int, matches bool) {
	rest := t.lower[start:]
	for _, word := range words {
		rest, matches = strings.CutPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), word)
		if !matches {
			return 0, false
		}
	}
	return len(t.lower) - len(rest), true
}

// standsAlone reports whether a match is not just a part of a longer word, number or address.
func (t *Text) standsAlone(start, end int) bool {
	before, after := t.text[:start], t.text[end:]
	if endsWith(before, isWordCharacter) || startsWith(after, isWordCharacter) {
		return false
	}
	if strings.Contains(t.text[start:end], "@") {
		const inAddress = ".-_+"
		return !endsWith(strings.TrimRight(before, inAddress), isWordCharacter) &&
			!startsWith(strings.TrimLeft(after, inAddress), isWordCharacter)
	}
	return !t.joinsDigits(start, end)
}

// joinsDigits reports whether a match's digits go on past a sign, as those of 2026 do in 2026-0142.
func (t *Text) joinsDigits(start, end int) bool {
	joins := func(r rune) bool { return strings.ContainsRune("-/.,:", r) }
	before, match, after := t.text[:start], t.text[start:end], t.text[end:]
	if startsWith(match, unicode.IsDigit) && endsWith(before, joins) && endsWith(before[:start-1], unicode.IsDigit) {
		return !isListSeparator(before[start-1], match)
	}
	if endsWith(match, unicode.IsDigit) && startsWith(after, joins) && startsWith(after[1:], unicode.IsDigit) {
		return !isListSeparator(after[0], match)
	}
	return false
}

// isListSeparator reports a comma beside a value that cannot go on past one, as in a row of a CSV file.
func isListSeparator(sign byte, match string) bool {
	return sign == ',' && strings.ContainsFunc(match, func(r rune) bool { return !unicode.IsDigit(r) })
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func startsWith(text string, is func(rune) bool) bool {
	first, size := utf8.DecodeRuneInString(text)
	return size > 0 && is(first)
}

func endsWith(text string, is func(rune) bool) bool {
	last, size := utf8.DecodeLastRuneInString(text)
	return size > 0 && is(last)
}

// lower keeps every character at its place.
func lower(text string) string {
	folded := []byte(text)
	for at, r := range text {
		if small := unicode.ToLower(r); small != r && utf8.RuneLen(small) == utf8.RuneLen(r) {
			utf8.EncodeRune(folded[at:], small)
		}
	}
	return string(folded)
}
