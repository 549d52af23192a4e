// Package spelling knows how amounts, dates and IBANs are written in German and
// English. ReadNumber and ReadDate read one value and say where it is
// ambiguous; Find and Contains look for values in running text.
package spelling

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// Readings are what a spelling means under each convention. One is empty where
// the spelling does not fit that convention, and both are where it is no value.
type Readings struct {
	German   string // with a decimal comma, or with the day first
	American string // with a decimal point, or with the month first
}

// Valid reports whether there is a reading.
func (r Readings) Valid() bool { return r != Readings{} }

// Ambiguous reports whether there are two readings that differ, as for 1.234 or 01/02/2026.
func (r Readings) Ambiguous() bool {
	return r.German != "" && r.American != "" && r.German != r.American
}

// Any returns the reading of a spelling that is not ambiguous.
func (r Readings) Any() string { return cmp.Or(r.German, r.American) }

const longestNumber = 64 // bytes

// ReadNumber reads a number such as 1.234,50, 1,234.50, 1'234.50, 12,-, (20.00),
// 20,00- or 1.5E+3. A reading is a JSON number with all the digits that were
// written. Digits with a zero in front, such as 01067, are a code and no number.
func ReadNumber(text string) Readings {
	if len(text) > longestNumber {
		return Readings{}
	}
	sign, digits := cutSign(plainSigns(text))
	if digits == "" || !isDigit(digits[0]) && digits[0] != '.' && digits[0] != ',' {
		return Readings{}
	}
	read := func(point, group byte) string {
		if number := readUnsigned(digits, point, group); number != "" {
			return sign + number
		}
		return ""
	}
	return Readings{German: read(',', '.'), American: read('.', ',')}
}

// plainSigns replaces typographic signs, spaces and wide digits with those of ASCII.
func plainSigns(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch r {
		case '−', '–', '—':
			return '-'
		case '\u00a0', '\u202f', '\u2009':
			return ' '
		case '’':
			return '\''
		}
		return r
	}, width.Narrow.String(text))
}

func cutSign(text string) (sign, digits string) {
	if strings.HasSuffix(text, ",-") || strings.HasSuffix(text, ".-") { // The dash stands for no cents.
		text = text[:len(text)-1] + "00"
	}
	if len(text) < 2 {
		return "", text
	}
	switch first, last := text[0], text[len(text)-1]; {
	case first == '(' && last == ')':
		return "-", text[1 : len(text)-1]
	case first == '-':
		return "-", strings.TrimPrefix(text[1:], " ")
	case first == '+':
		return "", strings.TrimPrefix(text[1:], " ")
	case last == '-':
		return "-", strings.TrimSuffix(text[:len(text)-1], " ")
	}
	return "", text
}

func readUnsigned(text string, point, group byte) string {
	text, exponent, ok := cutExponent(text, point)
	if !ok {
		return ""
	}
	whole, fraction, hasPoint := strings.Cut(text, string(point))
	if hasPoint && !allDigits(fraction) {
		return ""
	}
	if whole == "" && hasPoint {
		whole = "0"
	}
	if !allDigits(whole) {
		whole = ungroup(whole, group)
	}
	if whole == "" || len(whole) > 1 && whole[0] == '0' {
		return ""
	}
	if hasPoint {
		return whole + "." + fraction + exponent
	}
	return whole + exponent
}

// cutExponent takes 1.5E3 and 1E+3 for numbers, but not an article number such as 12E3.
func cutExponent(text string, point byte) (mantissa, exponent string, ok bool) {
	at := strings.IndexAny(text, "eE")
	if at < 0 {
		return text, "", true
	}
	const largest = 300
	mantissa, exponent = text[:at], text[at+1:]
	power, err := strconv.Atoi(exponent)
	if err != nil || max(power, -power) > largest {
		return "", "", false
	}
	marked := !isDigit(exponent[0]) || strings.IndexByte(mantissa, point) >= 0
	return mantissa, "e" + strconv.Itoa(power), marked
}

// ungroup returns the digits of a number that is written in groups of three, or "".
func ungroup(text string, group byte) string {
	at := strings.IndexFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	if at < 1 || at > 3 || (len(text)-at)%4 != 0 {
		return ""
	}
	mark := text[at]
	if mark != group && mark != ' ' && mark != '\'' {
		return ""
	}
	for i := at; i < len(text); i += 4 {
		if text[i] != mark || !allDigits(text[i+1:i+4]) {
			return ""
		}
	}
	return strings.ReplaceAll(text, string(mark), "")
}

var currencies = [][2]string{
	{"€", "EUR"}, {"EUR", "EUR"}, {"Euro", "EUR"}, {"$", "USD"}, {"USD", "USD"},
	{"£", "GBP"}, {"GBP", "GBP"}, {"CHF", "CHF"},
}

// CutCurrency takes the sign or code of a common currency from either end of
// an amount, and returns its ISO code.
func CutCurrency(text string) (amount, currency string) {
	sign, rest := "", text
	if strings.HasPrefix(text, "-") {
		sign, rest = "-", text[1:]
	}
	for _, names := range currencies {
		if after, ok := strings.CutPrefix(rest, names[0]); ok {
			return sign + strings.TrimSpace(after), names[1]
		}
		if before, ok := strings.CutSuffix(text, names[0]); ok {
			return strings.TrimSpace(before), names[1]
		}
	}
	return text, ""
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}
