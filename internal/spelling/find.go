package spelling

import (
	"iter"
	"slices"
	"strings"
)

// A Kind says what a value is.
type Kind int

// The kinds of value.
const (
	Amount Kind = iota + 1 // any number
	Date
	IBAN
)

// A Value is one reading of a place in a text.
type Value struct {
	Kind       Kind
	Canonical  string // the same for every spelling: -1234.5, 2026-03-02 or DE89370400440532013000
	Start, End int    // in bytes
}

// Matches reports whether found is the value v. An amount without a sign also
// matches its negative, since documents disagree on the sign of a payment.
func (v Value) Matches(found Value) bool {
	return v.Canonical == found.Canonical || v.Canonical == strings.TrimPrefix(found.Canonical, "-")
}

// Parse returns the readings of a text that is one value, perhaps with a currency.
func Parse(text string) []Value {
	text, _ = CutCurrency(strings.TrimSpace(text))
	var values []Value
	for value := range Find(text) {
		if value.Start == 0 && value.End == len(text) {
			values = append(values, value)
		}
	}
	if values == nil { // Running text is not searched for 12,- or (20.00).
		f := finder{yield: func(v Value) bool { values = append(values, v); return true }}
		f.report(Amount, ReadNumber(text), 0, len(text))
		f.report(Date, ReadDate(text), 0, len(text))
	}
	return values
}

// Contains reports whether text holds, in any spelling, a value that is given in any spelling.
func Contains(text, value string) bool {
	wanted := Parse(value)
	for found := range Find(text) {
		if slices.ContainsFunc(wanted, func(v Value) bool { return v.Matches(found) }) {
			return true
		}
	}
	return false
}

// Find yields the values in a text. An ambiguous place is yielded once for each
// reading, and places may overlap: "3 100" holds 3100, 3 and 100. It takes
// no-break spaces only within amounts.
func Find(text string) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		f := finder{text: text, yield: yield}
		for at := 0; at < len(text) && !f.stopped; {
			if isDigit(text[at]) {
				at = f.readFrom(at)
			} else {
				at++
			}
		}
	}
}

type finder struct {
	text    string
	yield   func(Value) bool
	stopped bool
}

// readFrom reports what begins with, or just before, the digit at start, and returns where to go on.
func (f *finder) readFrom(start int) int {
	if start >= 2 && !f.endsWord(start-2) {
		if iban, length := ibanAt(f.text[start-2:]); iban != "" {
			f.report(IBAN, Readings{German: iban}, start-2, start-2+length)
			return start - 2 + length
		}
	}
	end := f.runEnd(start)
	if end-start <= 3 {
		f.readSpaced(start, end)
	}
	if end-start == 4 && strings.ContainsFunc(f.text[max(0, start-8):start], func(r rune) bool { return r >= 'A' }) {
		if date, from := namedDateAtEnd(f.text[:end]); from >= 0 {
			f.report(Date, Readings{German: date}, from, end)
		}
	}
	f.readRun(start, end, ",-")
	return end
}

// endsWord reports whether a letter or a digit stands before a position.
func (f *finder) endsWord(at int) bool {
	return at > 0 && (isLetter(f.text[at-1]) || isDigit(f.text[at-1]))
}

// runEnd returns the end of digits that single marks join.
func (f *finder) runEnd(at int) int {
	for ; at < len(f.text); at++ {
		joins := strings.IndexByte(".,/-'", f.text[at]) >= 0 && at+1 < len(f.text) && isDigit(f.text[at+1])
		if !isDigit(f.text[at]) && !joins {
			break
		}
	}
	return at
}

// readRun reads a run as one value, or else its pieces between the first of
// some marks: the cells of a CSV line, or the ends of a range.
func (f *finder) readRun(start, end int, marks string) {
	run := f.text[start:end]
	if f.report(Date, ReadDate(run), start, end) {
		return
	}
	inCode := allDigits(run) && (marks == "" || f.followsCode(start))
	if inCode || f.readAmount(start, end) || marks == "" {
		return
	}
	for piece := range strings.SplitSeq(run, marks[:1]) {
		f.readRun(start, start+len(piece), marks[1:])
		start += len(piece) + 1
	}
}

// followsCode reports whether digits go on from letters, as in M8 or R-142.
func (f *finder) followsCode(start int) bool {
	return f.endsWord(start) || start > 0 && f.text[start-1] == '-' && f.endsWord(start-1)
}

// readSpaced reads an amount whose thousands stand apart, if its first group ends at end.
func (f *finder) readSpaced(start, end int) {
	const mostGroups = 5
	firstEnd := end
	for range mostGroups {
		next := end
		for _, space := range []string{" ", "\u00a0", "\u202f", "’"} {
			if strings.HasPrefix(f.text[end:], space) {
				next = end + len(space)
			}
		}
		if next == end || next+3 > len(f.text) || !allDigits(f.text[next:next+3]) {
			break
		}
		end = f.runEnd(next)
		if end > next+3 {
			break
		}
	}
	if end > firstEnd {
		f.readAmount(start, end)
	}
}

// readAmount reads the digits between two positions with the minus sign before or behind them.
func (f *finder) readAmount(start, end int) bool {
	hasFraction := strings.ContainsAny(f.text[start:end], ".,")
	for _, minus := range []string{"-", "−"} {
		if strings.HasSuffix(f.text[:start], minus) && !f.endsWord(start-len(minus)) {
			return f.report(Amount, ReadNumber(f.text[start-len(minus):end]), start-len(minus), end)
		}
	}
	if hasFraction && strings.HasPrefix(f.text[end:], "-") && (end+2 > len(f.text) || !f.endsWord(end+2)) {
		end++
	}
	return f.report(Amount, ReadNumber(f.text[start:end]), start, end)
}

// report yields each different reading, and reports whether there is one.
func (f *finder) report(kind Kind, readings Readings, start, end int) bool {
	if readings.German == readings.American {
		readings.American = ""
	}
	for _, reading := range []string{readings.German, readings.American} {
		if reading == "" || f.stopped {
			continue
		}
		if kind == Amount && strings.Contains(reading, ".") && !strings.Contains(reading, "e") {
			reading = strings.TrimSuffix(strings.TrimRight(reading, "0"), ".")
		}
		f.stopped = !f.yield(Value{kind, reading, start, end})
	}
	return readings.Valid()
}
