package spelling

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const longestDate = 32 // bytes

// ReadDate reads a date such as 2026-03-02, 02.03.2026, 02.03.26, 3/2/2026,
// 2. März 2026 or March 2, 2026. A reading has the form 2026-03-02. A year of
// two digits lies between 1950 and 2049.
func ReadDate(text string) Readings {
	if len(text) < len("1/1/26") || len(text) > longestDate || !isDigit(text[len(text)-1]) {
		return Readings{}
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= 'A' }) {
		return readDigitDate(text)
	}
	if date, start := namedDateAtEnd(text); start == 0 {
		return Readings{date, date}
	}
	return Readings{}
}

func readDigitDate(text string) Readings {
	at := strings.IndexAny(text, "./-")
	if at < 0 {
		return Readings{}
	}
	first, mark := text[:at], text[at:at+1]
	second, third, _ := strings.Cut(text[at+1:], mark)
	if mark == "." {
		second, third = strings.TrimPrefix(second, " "), strings.TrimPrefix(third, " ")
	}
	var date string
	switch {
	case len(first) == 4:
		date = isoDate(first, second, third)
	case mark == "/":
		return Readings{German: isoDate(third, second, first), American: isoDate(third, first, second)}
	case len(third) == 4, mark == "." && len(first) == 2 && len(second) == 2: // 1.2.10 is a version or a clause.
		date = isoDate(third, second, first)
	}
	return Readings{date, date}
}

// isoDate returns "" for a day that does not exist.
func isoDate(year, month, day string) string {
	if !allDigits(year) || !allDigits(month) || !allDigits(day) || len(month) > 2 || len(day) > 2 {
		return ""
	}
	y, _ := strconv.Atoi(year)
	m, _ := strconv.Atoi(month)
	d, _ := strconv.Atoi(day)
	switch {
	case len(year) == 2:
		y = 1950 + (y+50)%100
	case len(year) != 4 || y < 1000:
		return ""
	}
	date := time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC)
	if date.Day() != d || int(date.Month()) != m {
		return ""
	}
	return date.Format(time.DateOnly)
}

var monthNames = [12]string{
	"jan januar january jän jänner", "feb februar february", "mar mär mrz märz maerz march", "apr april",
	"mai may", "jun juni june", "jul juli july", "aug august",
	"sep sept september", "okt oct oktober october", "nov november", "dez dec dezember december",
}

var namedDate = sync.OnceValue(func() *regexp.Regexp {
	const day, month = `(\d\d?)(?:st|nd|rd|th)?`, `([A-Za-zäÄ]{3,9})\.?`
	return regexp.MustCompile(`\b(?:` + day + `(?:\. ?|-| of | )` + month + `|` + month + ` ` + day + `),?[ -](\d{4})$`)
})

// namedDateAtEnd reads a date with the name of its month. Without one, start is negative.
func namedDateAtEnd(text string) (date string, start int) {
	match := namedDate().FindStringSubmatch(text[max(0, len(text)-longestDate):])
	if match == nil {
		return "", -1
	}
	name := strings.ToLower(match[2] + match[3])
	month := slices.IndexFunc(monthNames[:], func(names string) bool {
		return strings.Contains(" "+names+" ", " "+name+" ")
	})
	date = isoDate(match[5], strconv.Itoa(month+1), match[1]+match[4])
	if date == "" {
		return "", -1
	}
	return date, len(text) - len(match[0])
}
