// Package invisible finds the characters that a reader cannot see, or that
// change the order in which others are seen. The web app follows the same rule,
// and both are tested against testdata/cases.json.
package invisible

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Reveal spells out each such character as an escape, such as \u202e. It leaves
// those that ordinary writing needs: the parts of an emoji, a joiner in a script
// that joins its letters, and a direction mark in a line of right-to-left text.
func Reveal(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		revealLine(&out, line)
	}
	return out.String()
}

// RevealPiece is Reveal for a piece of a text that is still being written. A
// piece may end anywhere, such as inside an emoji, so it leaves all joiners,
// selectors and direction marks. It is for prose, not for what a person decides on.
func RevealPiece(piece string) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(piece, "\u200c\u200d\u200e\u200f\u061c\ufe0e\ufe0f")
		if at < 0 {
			return out.String() + Reveal(piece)
		}
		_, size := utf8.DecodeRuneInString(piece[at:])
		out.WriteString(Reveal(piece[:at]) + piece[at:at+size])
		piece = piece[at+size:]
	}
}

// regionFlags are the only emoji that are written with tag characters: England, Scotland and Wales.
var regionFlags = []string{
	"🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
	"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
}

func revealLine(out *strings.Builder, line string) {
	rightToLeft := strings.ContainsFunc(line, isRightToLeft)
	var previous rune
	afterPicture := false // what was written last is a picture, perhaps with its selector
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		shown := string(r)
		next, _ := utf8.DecodeRuneInString(line[size:])
		needed := false
		switch r {
		case '🏴':
			for _, flag := range regionFlags {
				if strings.HasPrefix(line, flag) {
					shown, size = flag, len(flag)
				}
			}
		case '\ufe0e', '\ufe0f': // they choose between a character's plain and coloured form
			needed = isPicture(previous) || next == '\u20e3' && strings.ContainsRune("0123456789#*", previous)
		case '\u200d': // the joiner
			needed = joins(previous) || afterPicture && isPicture(next)
		case '\u200c': // the non-joiner
			needed = joins(previous)
		case '\u200e', '\u200f', '\u061c': // the direction marks
			needed = rightToLeft && !isHidden(next)
		}
		if isHidden(r) && !needed {
			shown = strings.Trim(strconv.QuoteRuneToASCII(r), "'")
		}
		out.WriteString(shown)
		afterPicture = isPicture(r) || r == '\ufe0f' && needed
		previous, line = r, line[size:]
	}
}

func isHidden(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	if unicode.Is(unicode.Prepended_Concatenation_Mark, r) { // Arabic number signs, which are drawn
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// isPicture reports whether r may be part of an emoji. Go has no table of those, so any symbol counts.
func isPicture(r rune) bool {
	if r < utf8.RuneSelf || r == utf8.RuneError {
		return false
	}
	return unicode.IsSymbol(r) || r >= 0x1f000 && r <= 0x1faff || strings.ContainsRune("‼⁉ℹ〰〽", r)
}

func isRightToLeft(r rune) bool {
	return r >= 0x590 && unicode.IsLetter(r) &&
		unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

// joins reports whether r is of a script in which joiners decide the shape of letters.
func joins(r rune) bool {
	return !isHidden(r) && unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Devanagari,
		unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu,
		unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer)
}
