package extract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xuri/nfp"

	"github.com/werk/werk/internal/spelling"
)

// A numberFormat holds what a cell's format adds to the meaning of its value.
// What only changes its look, such as rounding, is left out. It may be nil.
type numberFormat struct {
	sections []section // for positive numbers, negative ones and zero, unless they have conditions
	text     string    // the pattern for texts, with one placeholder
}

type section struct {
	operator string // of its condition
	operand  float64

	date, clock, duration, percent bool
	unit                           string // currency or unit
	word                           bool   // unit is shown in place of the number, as in "Yes";;"No"
	pattern                        string // literals and placeholders, where a whole number is shown in them
	code                           bool   // the pattern makes it a code, such as a postcode or a phone number
}

// The placeholders of a pattern. No format holds these characters.
const (
	digitOrZero  = '\x00'
	digitOrNone  = '\x01'
	placeholders = "\x00\x01"
)

func parseFormat(code string) *numberFormat {
	const longest = 255
	if code == "" || len(code) > longest {
		return nil
	}
	parser := nfp.NumberFormatParser()
	var format numberFormat
	for _, parsed := range parser.Parse(escapeQuoted(code)) {
		if parsed.Type == nfp.TokenSectionText {
			format.text = patternOf(parsed.Items)
			continue
		}
		own := parseSection(parsed.Items)
		if len(format.sections) > 0 {
			if first := format.sections[0]; first.operator == "" && own.unit == "" && !first.word {
				own = first // It only colours the number or shows a dash for it.
			}
		}
		format.sections = append(format.sections, own)
	}
	return &format
}

// escapeQuoted writes "a;0" as \a\;\0, since the parser takes some characters between quotes for codes.
func escapeQuoted(code string) string {
	var b strings.Builder
	quoted, escaped := false, false
	for _, r := range code {
		switch {
		case r == '"' && !escaped:
			quoted = !quoted
			continue
		case quoted:
			b.WriteByte('\\')
		}
		escaped = !quoted && !escaped && strings.ContainsRune(`\_*`, r)
		b.WriteRune(r)
	}
	return b.String()
}

func patternOf(tokens []nfp.Token) string {
	var b strings.Builder
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypeLiteral:
			b.WriteString(token.TValue)
		case nfp.TokenTypeZeroPlaceHolder:
			b.WriteString(strings.ReplaceAll(token.TValue, "0", string(digitOrZero)))
		case nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeDigitalPlaceHolder:
			b.WriteString(strings.Repeat(string(digitOrNone), len(token.TValue)))
		case nfp.TokenTypeGeneral, nfp.TokenTypeTextPlaceHolder:
			b.WriteRune(digitOrNone)
		case nfp.TokenTypeCurrencyLanguage:
			if inside, ok := strings.CutPrefix(token.TValue, "[$"); ok {
				currency, _, _ := strings.Cut(strings.TrimSuffix(inside, "]"), "-")
				b.WriteString(currency)
			}
		}
	}
	return b.String()
}

func parseSection(tokens []nfp.Token) section {
	var s section
	letters, whole, scaled := "", true, false
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypeCondition:
			s.operator = token.Parts[0].Token.TValue
			s.operand, _ = strconv.ParseFloat(token.Parts[1].Token.TValue, 64)
		case nfp.TokenTypeDateTimes:
			letters += strings.ToLower(token.TValue)
		case nfp.TokenTypeElapsedDateTimes:
			s.duration = true
		case nfp.TokenTypePercent:
			s.percent = true
		case nfp.TokenTypeThousandsSeparator:
			whole, scaled = false, true
		case nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder:
			scaled = false
		case nfp.TokenTypeDecimalPoint, nfp.TokenTypeExponential, nfp.TokenTypeDigitalPlaceHolder, nfp.TokenTypeGeneral:
			whole = false
		}
	}
	s.clock = strings.ContainsAny(letters, "hs")
	s.date = strings.ContainsAny(letters, "dy") || !s.clock && strings.Contains(letters, "m")
	pattern := patternOf(tokens)
	first, last := strings.IndexAny(pattern, placeholders), strings.LastIndexAny(pattern, placeholders)
	const punctuation = " -+().,/"
	switch {
	case letters != "" || s.duration:
	case first < 0:
		s.unit = strings.Trim(pattern, punctuation)
		s.word = strings.ContainsFunc(s.unit, unicode.IsLetter) && !isCurrency(s.unit)
	case !scaled: // The unit of a scaled number belongs to the number in thousands.
		before, digits, after := pattern[:first], pattern[first:last+1], pattern[last+1:]
		s.unit = strings.Trim(before+after, punctuation)
		if whole && !s.percent && !isCurrency(s.unit) {
			s.code = isCode(before, digits, after)
			if s.code || strings.Trim(before, punctuation) != "" {
				s.pattern = pattern
			}
		}
	}
	return s
}

func isCurrency(unit string) bool {
	_, currency := spelling.CutCurrency(unit)
	return currency != "" || strings.ContainsFunc(unit, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
}

// isCode reports whether the format of a whole number supplies zeros, digits or separators of its own.
func isCode(before, digits, after string) bool {
	zeros := strings.Count(digits, string(digitOrZero))
	groups := strings.FieldsFunc(digits, func(r rune) bool { return !strings.ContainsRune(placeholders, r) })
	groupsThousands := zeros <= 1 && !strings.ContainsAny(digits, "-/") &&
		!slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 })
	switch {
	case strings.ContainsAny(before+after, "0123456789"), len(before) > 1 && strings.HasSuffix(before, "-"):
		return true
	case len(groups) > 1:
		return !groupsThousands
	}
	return zeros > 2 || zeros == 2 && after == ""
}

// sectionFor returns the section that applies to a number.
func (f *numberFormat) sectionFor(number float64) section {
	if f == nil || len(f.sections) == 0 {
		return section{}
	}
	if f.sections[0].operator == "" {
		bySign := []int{1, 2, 0}[cmp.Compare(number, 0)+1]
		if bySign >= len(f.sections) {
			bySign = 0
		}
		return f.sections[bySign]
	}
	for _, s := range f.sections {
		sign := []string{"<", "=", ">"}[cmp.Compare(number, s.operand)+1]
		if s.operator == "" || strings.Contains(s.operator, sign) {
			return s
		}
	}
	return section{}
}
