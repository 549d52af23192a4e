package extract

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/werk/werk/internal/grid"
)

func (f *numberFormat) textCell(text string) sheetCell {
	if f == nil || text == "" || !strings.ContainsRune(f.text, digitOrNone) {
		return sheetCell{text: text}
	}
	return sheetCell{text: strings.Replace(f.text, string(digitOrNone), text, 1)}
}

// numberCell shows a stored number. It is not rounded, and a date is written as
// 2026-03-01 whatever the locale of its author.
func (f *numberFormat) numberCell(stored string, from1904 bool) sheetCell {
	if stored == "" {
		return sheetCell{}
	}
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return sheetCell{text: stored}
	}
	if !isShortest(stored) {
		stored = decimal(number)
	}
	text, isText := f.sectionFor(number).show(number, stored, from1904)
	return sheetCell{text: text, stored: grid.Stored{JSON: stored, IsText: isText}}
}

// isShortest reports whether a number is valid JSON without an exponent, binary noise or needless zeros.
func isShortest(stored string) bool {
	if strings.Contains(stored, ".") && (len(stored) > 15 || strings.HasSuffix(stored, "0")) {
		return false
	}
	whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(stored, "-"), ".")
	isDigits := func(text string) bool {
		return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	}
	return isDigits(whole) && (whole == "0" || whole[0] != '0') && (!hasPoint || isDigits(fraction))
}

// show also reports whether the cell means its text, and not its number.
func (s section) show(number float64, stored string, from1904 bool) (text string, isText bool) {
	const lastDate, year = 2958465, 366
	isTime := s.duration || s.clock && !s.date && number < year
	switch {
	case s.word:
		return s.unit, false
	case isTime && math.Abs(number) <= lastDate:
		return clockOf(number), true
	case (s.date || s.clock) && number > 0 && number <= lastDate:
		return dateOf(number, from1904), true
	case s.percent:
		return decimal(number*100) + "%", false
	case s.pattern != "" && !strings.ContainsAny(stored, "-.e"):
		return fillPattern(s.pattern, stored), s.code
	case s.unit != "":
		return stored + " " + s.unit, false
	}
	return stored, false
}

const secondsPerDay = 24 * 60 * 60

func clockOf(days float64) string {
	if days < 0 {
		return "-" + clockOf(-days)
	}
	millis := int64(math.Round(days * secondsPerDay * 1000))
	clock := fmt.Sprintf("%02d:%02d:%02d.%03d", millis/3_600_000, millis/60_000%60, millis/1000%60, millis%1000)
	return strings.TrimSuffix(strings.TrimSuffix(clock, ".000"), ":00")
}

func dateOf(days float64, from1904 bool) string {
	seconds := int64(math.Round(days * secondsPerDay))
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if 1 <= days && days < 60 { // These lie before the 29 February that Excel gives 1900.
		seconds += secondsPerDay
	}
	layout := time.DateTime
	if seconds%secondsPerDay == 0 {
		layout = time.DateOnly
	}
	return time.Unix(epoch.Unix()+seconds, 0).UTC().Format(layout)
}

// fillPattern puts digits in the placeholders from the right. The first placeholder takes all that are left.
func fillPattern(pattern, digits string) string {
	first := strings.IndexAny(pattern, placeholders)
	filled := []byte(pattern)
	for i := len(filled) - 1; i >= first; i-- {
		switch {
		case filled[i] != digitOrZero && filled[i] != digitOrNone:
		case digits != "":
			filled[i], digits = digits[len(digits)-1], digits[:len(digits)-1]
		case filled[i] == digitOrZero:
			filled[i] = '0'
		}
	}
	return strings.ReplaceAll(pattern[:first]+digits+string(filled[first:]), string(digitOrNone), "")
}

// decimal writes the 15 digits that a spreadsheet keeps, so that 0.1+0.2 is 0.3.
func decimal(number float64) string {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	if err != nil {
		rounded = number
	}
	if size := math.Abs(rounded); size != 0 && (size < 1e-9 || size >= 1e21) {
		return strconv.FormatFloat(rounded, 'g', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
