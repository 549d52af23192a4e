package grid

import (
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/werk/werk/internal/spelling"
)

// A convention is a set of ways to write numbers or dates. An ambiguous value is read only under a single one.
type convention int

const (
	german convention = 1 << iota
	american
)

// proves returns the convention that a spelling must follow, or none.
func proves(r spelling.Readings) convention {
	switch {
	case r.German != "" && r.American == "":
		return german
	case r.American != "" && r.German == "":
		return american
	}
	return 0
}

// A column turns its cells into values. A sheet stores its numbers. What the
// other cells are, as all are in a CSV file, they decide together.
type column struct {
	at                int
	name              string
	asText, asNumbers bool // by the options

	holds      kind // number, date, or anything else for text
	convention convention
	imposed    bool // the options name the convention
	hasDates   bool
}

// A census counts what the cells of a column could be.
type census struct {
	stored                    int // numbers that a sheet stores as such
	storedDates               int
	numbers, fractions, dates int
	codes                     int // whole numbers that would lose something: 01067, +4930123 or 16 digits
	others                    int // with digits
	words                     int
	currency                  string
	mixedCurrencies           bool
	decimals, days            convention
}

func (c *census) add(cell string, stored Stored) {
	switch {
	case cell == "":
	case stored.IsText:
		if isStoredDate(cell) {
			c.storedDates++
		}
	case stored.JSON != "":
		c.stored++
	case !hasDigit(cell):
		c.words++
	default:
		c.addDigits(cell)
	}
}

// isStoredDate reports whether a cell that a sheet stores as a number is shown as a day.
func isStoredDate(cell string) bool {
	_, err := time.Parse(time.DateOnly, cell[:min(len(cell), len(time.DateOnly))])
	return err == nil
}

// isSerial reports whether a cell could be a day from 1982 to 2064, as a spreadsheet counts them.
func isSerial(cell string) bool {
	return len(cell) == 5 && isDigits(cell) && "30000" <= cell && cell < "60000"
}

func (c *census) addDigits(cell string) {
	const exactDigits = 15
	if unsigned := strings.TrimPrefix(cell, "+"); isDigits(unsigned) {
		if unsigned != cell || len(cell) > exactDigits || len(cell) > 1 && cell[0] == '0' {
			c.codes++
		} else {
			c.numbers++
		}
		return
	}
	if readings, unit := readAmount(cell); readings.Valid() {
		c.numbers++
		c.decimals |= proves(readings)
		if strings.ContainsAny(cell, ".,") {
			c.fractions++
		}
		if unit != "" {
			c.mixedCurrencies = c.mixedCurrencies || c.currency != "" && c.currency != unit
			c.currency = unit
		}
		return
	}
	day, _ := cutClock(cell)
	if readings := spelling.ReadDate(day); readings.Valid() {
		c.dates++
		c.days |= proves(readings)
		return
	}
	c.others++
}

func (c *census) kind() kind {
	switch {
	case c.dates > c.numbers+c.codes+c.others:
		return date
	case c.numbers == 0, c.mixedCurrencies:
		return word
	case c.fractions == 0 && c.codes+c.others+c.dates > 0:
		return word // These are article numbers or postcodes, some of which happen to look like numbers.
	case c.fractions > 0 && c.numbers+c.codes < c.others+c.dates:
		return word
	case c.decimals == 0 && c.words > c.numbers+c.stored:
		return word
	}
	return number
}

// readAmount reads a number with its currency or percent sign.
func readAmount(cell string) (readings spelling.Readings, unit string) {
	if amount, ok := strings.CutSuffix(cell, "%"); ok {
		return spelling.ReadNumber(strings.TrimSpace(amount)), "%"
	}
	amount, currency := spelling.CutCurrency(cell)
	return spelling.ReadNumber(amount), currency
}

// survey counts each column's cells. It also reports whether the file tells numbers
// from text, which a CSV file does not, nor a sheet that has even its amounts as text.
func (s *Sheet) survey(columns []*column, rows []Row) (counts []census, storesNumbers bool) {
	counts = make([]census, len(columns))
	stored, amountsAsText := 0, false
	for i, c := range columns {
		for _, row := range rows {
			counts[i].add(row.Cell(c.at), row.stored(c.at))
		}
		stored += counts[i].stored
		amountsAsText = amountsAsText || counts[i].fractions > 0 && counts[i].kind() == number
	}
	return counts, s.separator == 0 && (stored > 0 || !amountsAsText)
}

// settle decides what each column holds, and under which convention. A column
// that does not show its convention follows the others, if they agree.
func (s *Sheet) settle(columns []*column, rows []Row, o Options) {
	counts, storesNumbers := s.survey(columns, rows)
	shown := map[kind]convention{}
	for i, c := range columns {
		if c.asText {
			continue
		}
		count := counts[i]
		c.holds, c.convention = count.kind(), count.decimals
		if storesNumbers && c.holds == number && count.stored+count.fractions == 0 {
			c.holds = word // A sheet that stores whole numbers as text means them as text.
		}
		c.hasDates = count.dates+count.storedDates > count.words+count.others+count.codes+count.fractions
		if c.asNumbers {
			c.holds = number
		} else if c.holds == date {
			c.convention = count.days
		}
		shown[c.holds] |= c.convention
	}
	if s.separator == ';' && shown[number] == american { // Semicolons speak against it, and 1.1 may number an item.
		shown[number] = 0
	}
	named := map[string]convention{",": german, ".": american, DayFirst: german, MonthFirst: american}
	imposed := map[kind]convention{number: named[o.Decimal], date: named[o.Dates]}
	for _, c := range columns {
		if imposed[c.holds] != 0 {
			c.convention, c.imposed = imposed[c.holds], true
		} else if c.convention == 0 {
			c.convention = shown[c.holds]
		}
	}
}

// choose returns the reading under the column's convention, which is "" if there is none.
func (c *column) choose(r spelling.Readings) (reading string, isClear bool) {
	switch {
	case !r.Ambiguous() && !c.imposed:
		return r.Any(), true
	case c.convention == german:
		return r.German, true
	case c.convention == american:
		return r.American, true
	}
	return "", false
}

func (c *column) appendValue(out []byte, row Row) ([]byte, error) {
	cell, stored := row.Cell(c.at), row.stored(c.at)
	switch {
	case cell == "":
		return append(out, "null"...), nil
	case c.hasDates && !c.asNumbers && isSerial(cell):
		return nil, fmt.Errorf("%s stands among dates, and may be one that has lost its format; "+
			"format it as a date, or name the column in table.text", cell)
	case stored.JSON != "" && !c.asText && (!stored.IsText || c.asNumbers):
		return append(out, stored.JSON...), nil
	case stored.JSON != "":
	case c.holds == number:
		return c.appendNumber(out, cell)
	case c.holds == date:
		return c.appendDate(out, cell)
	case len(cell) > 3 && strings.HasPrefix(cell, `="`) &&
		strings.Count(cell, `"`) == 2 && strings.HasSuffix(cell, `"`):
		cell = cell[2 : len(cell)-1] // Exports write ="0142" so that a spreadsheet keeps the zero.
	}
	return appendString(out, cell), nil
}

func (c *column) appendNumber(out []byte, cell string) ([]byte, error) {
	amount := cell
	for c.asNumbers && len(amount) > 1 && amount[0] == '0' && isDigits(amount[1:2]) {
		amount = amount[1:]
	}
	readings, unit := readAmount(amount)
	reading, isClear := c.choose(readings)
	switch {
	case !isClear:
		return nil, fmt.Errorf(`%s could be %s or %s, and no other value tells which; set table.decimal to "," or "."`,
			cell, readings.German, readings.American)
	case reading == "" && (c.asNumbers || readings.Valid()):
		return nil, fmt.Errorf("%.60q is not a number as the options describe it", cell)
	case reading == "":
		return appendString(out, cell), nil
	case unit == "%" || strings.Contains(reading, "e"):
		exact, _, err := apd.NewFromString(reading)
		if err != nil {
			return nil, err
		}
		if unit == "%" {
			exact.Exponent -= 2
		}
		if exact.IsZero() {
			return append(out, '0'), nil
		}
		return exact.Append(out, 'f'), nil
	}
	return append(out, reading...), nil
}

func (c *column) appendDate(out []byte, cell string) ([]byte, error) {
	day, clock := cutClock(cell)
	readings := spelling.ReadDate(day)
	reading, isClear := c.choose(readings)
	switch {
	case !isClear:
		return nil, fmt.Errorf("%s could be %s or %s, and no other value tells which; set table.dates to %s or %s",
			day, readings.German, readings.American, DayFirst, MonthFirst)
	case reading == "" && readings.Valid():
		return nil, fmt.Errorf("%q is not a date as the options describe it", cell)
	case reading == "":
		return appendString(out, cell), nil
	}
	return appendString(out, reading+clock), nil
}
