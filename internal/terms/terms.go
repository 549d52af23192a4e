// Package terms turns German and English text into search terms, so that a
// question and a passage meet although their words are inflected or typed
// differently.
package terms

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/german"
	"golang.org/x/text/unicode/norm"

	"github.com/werk/werk/internal/spelling"
)

// Version changes whenever the same text gives other terms. Stored terms of
// another version must be made again.
const Version = 3

const (
	longestWord = 64      // bytes; the rest of a longer word is ignored
	maxKnown    = 500_000 // words that an Analyzer remembers
)

// Of returns the terms of a text in their order, without stop words, and then its Values.
func Of(text string) []string {
	var a Analyzer
	return a.Append(nil, text)
}

// An Analyzer remembers the words it has seen, which makes it several times
// faster than Of on many texts. The zero value is ready; it is not safe for
// concurrent use.
type Analyzer struct {
	known map[string]word
	words []word
}

type word struct {
	term string
	kind kind
}

// Append appends the terms of a text to dst.
func (a *Analyzer) Append(dst []string, text string) []string {
	if a.known == nil || len(a.known) > maxKnown {
		a.known = map[string]word{}
	}
	a.words = a.words[:0]
	germanLead := 0
	for written := range words(text) {
		w, ok := a.known[written]
		if !ok {
			written = strings.Clone(written)
			w = analyze(written)
			a.known[written] = w
		}
		switch w.kind {
		case germanStop:
			germanLead++
		case englishStop:
			germanLead--
		default:
			a.words = append(a.words, w)
		}
	}
	for _, w := range a.words {
		if w.term != "" && (w.kind != stopInGermanText || germanLead <= 0) {
			dst = append(dst, w.term)
		}
	}
	return appendValues(dst, text)
}

// Values returns a term for each amount, date and IBAN of a text that is the
// same in every spelling. A value that is one plain word, such as 1500, is
// that term already and is left out.
func Values(text string) []string { return appendValues(nil, text) }

func appendValues(dst []string, text string) []string {
	for value := range spelling.Find(text) {
		if strings.ContainsAny(text[value.Start+1:value.End], " .,/-'’\u00a0\u202f") {
			dst = append(dst, Fold(strings.TrimPrefix(value.Canonical, "-")))
		}
	}
	return dst
}

// words yields the runs of letters and digits. Scripts that are written
// without spaces yield each character.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := -1
		for i, r := range text {
			inWord, alone := classify(r)
			if start >= 0 && (!inWord || alone) {
				if !yield(text[start:i]) {
					return
				}
				start = -1
			}
			switch {
			case alone:
				if !yield(text[i : i+utf8.RuneLen(r)]) {
					return
				}
			case inWord && start < 0:
				start = i
			}
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

func classify(r rune) (inWord, alone bool) {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9', false
	}
	if r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
		return true, true
	}
	if strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹", r) { // the mark of a footnote is no part of its word
		return false, false
	}
	return r == softHyphen || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark), false
}

const softHyphen = '\u00ad'

func analyze(written string) word {
	plain := spell(written)
	if len(plain) > longestWord {
		return word{term: strings.ToValidUTF8(plain[:longestWord], "")}
	}
	k := kindOf(dropUmlauts(plain))
	if len(written) > 1 && written == strings.ToUpper(written) {
		k = content // IT, US, WHO and MIT are names
	}
	if k != content && k != stopInGermanText {
		return word{kind: k}
	}
	return word{term: dropUmlauts(stem(plain)), kind: k}
}

// stem needs no guess at the language, which short questions and mixed
// documents would defeat: it applies both stemmers. English runs again at the
// end so that "Informationen" arrives where "Information" does.
func stem(plain string) string {
	if len(plain) <= 3 || strings.ContainsFunc(plain, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return plain
	}
	env := snowballstem.NewEnv(plain)
	english.Stem(env)
	afterEnglish := env.Current()
	env.SetCurrent(afterEnglish)
	german.Stem(env)
	if env.Current() != afterEnglish {
		env.SetCurrent(env.Current())
		english.Stem(env)
	}
	return env.Current()
}

// Fold returns text in a form for comparing it letter by letter: lower case,
// without accents, and with ü, ue and u alike.
func Fold(text string) string {
	return dropUmlauts(spell(text))
}

// spell writes text in lower case, umlauts as ae, oe and ue, ß as ss, and
// other letters without their accents.
func spell(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	var b strings.Builder
	var last rune
	for _, r := range norm.NFKD.String(text) {
		r = unicode.ToLower(r)
		switch {
		case r == '\u0308' && (last == 'a' || last == 'o' || last == 'u'):
			b.WriteByte('e')
		case r == 'ß':
			b.WriteString("ss")
		case r == softHyphen || '\u0300' <= r && r <= '\u036f':
		default:
			b.WriteRune(r)
		}
		last = r
	}
	return b.String()
}

// dropUmlauts turns ae, oe and ue into a, o and u.
func dropUmlauts(plain string) string {
	var out []byte
	for i := range len(plain) {
		if plain[i] == 'e' && i > 0 && strings.IndexByte("aou", plain[i-1]) >= 0 {
			if out == nil {
				out = append(make([]byte, 0, len(plain)), plain[:i]...)
			}
		} else if out != nil {
			out = append(out, plain[i])
		}
	}
	if out == nil {
		return plain
	}
	return string(out)
}
