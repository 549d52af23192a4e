package grid

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/spelling"
)

// data parts the body of a block into its records and the rows that are none:
// units under the header, the header again, totals and balances, and footnotes.
func (b Block) data() (records, others []Row) {
	body := b.Body
	if len(b.Header) > 0 && len(body) > 1 && isUnits(body[0], firstRows(body[1:], nearby)) {
		others, body = append(others, body[0]), body[1:]
	}
	isLabelledTotal := func(row Row) bool { return totalLabel(row) != "" }
	typical := slices.DeleteFunc(slices.Clone(firstRows(body, nearby)), isLabelledTotal)
	footer := footerStart(body, b.Width())
	sinceTotal := 0
	for i, row := range body {
		switch {
		case i >= footer, len(b.Header) > 0 && slices.Equal(row.Cells, b.Header[len(b.Header)-1].Cells):
			others = append(others, row)
		case isTotal(row, typical, records[sinceTotal:]), i == footer-1 && isTotal(row, typical, records):
			others, sinceTotal = append(others, row), len(records)
		default:
			if isLabelledTotal(row) { // No row is added up twice.
				sinceTotal = len(records)
			}
			records = append(records, row)
		}
	}
	return records, others
}

// isUnits reports whether a row has nothing but short words above figures, such as EUR and kg.
func isUnits(row Row, below []Row) bool {
	const longestUnit = 8
	for column, cell := range row.Cells {
		if cell != "" && (hasDigit(cell) || len(cell) > longestUnit || !holdsFigures(below, column)) {
			return false
		}
	}
	return true
}

// footerStart returns where the notes under a table begin: after an empty row,
// or in a column of figures, with one value a row or with a label such as "Printed:".
func footerStart(body []Row, width int) int {
	start := len(body)
	for i := len(body) - 1; i > 0 && i >= len(body)-nearby && width > 1; i-- {
		row, above := body[i], lastRows(body[:i], nearby)
		isNote := row.filled() == 1 && row.kind(row.start()) == word || isLabelled(row)
		misplaced := row.kind(row.start()) == word && holdsFigures(above, row.start())
		isStray := misplaced && 2*row.filled() <= width
		switch {
		case !isNote && !isStray:
			return start
		case !row.follows(body[i-1]) || misplaced:
			start = i
		}
	}
	return start
}

var totalWords = []string{
	"summe", "summen", "gesamt", "gesamtsumme", "gesamtbetrag",
	"gesamtergebnis", "zwischensumme", "insgesamt", "übertrag",
	"saldo", "anfangssaldo", "endsaldo", "kontostand", "total", "totals", "subtotal", "sum", "grand total",
	"balance", "opening balance", "closing balance", "alter kontostand", "neuer kontostand",
}

// totalLabel returns the first text of a row if it begins with a word for a total, and else "".
func totalLabel(row Row) string {
	const longest = 60
	for _, cell := range row.Cells {
		if !strings.ContainsFunc(cell, unicode.IsLetter) {
			continue
		}
		label := strings.ToLower(strings.TrimRight(cell[:min(len(cell), longest)], ":"))
		for _, total := range totalWords {
			if rest, ok := strings.CutPrefix(label, total); ok && (rest == "" || rest[0] == ' ') {
				return label
			}
		}
		break
	}
	return ""
}

// isTotal reports whether a row is called a total and behaves like one, since
// a firm may be called Total too: it adds up the rows above it, has its label
// among figures, or leaves out what every other row has.
func isTotal(row Row, typical, above []Row) bool {
	label := totalLabel(row)
	if label == "" || len(typical) == 0 {
		return false
	}
	for column := range max(len(row.Cells), len(typical[0].Cells)) {
		isMissing := func(other Row) bool { return other.Cell(column) == "" }
		switch row.kind(column) {
		case empty:
			if !slices.ContainsFunc(typical, isMissing) && !strings.HasPrefix(label, "total ") {
				return true
			}
		case word:
			if strings.HasPrefix(strings.ToLower(row.Cell(column)), label) && holdsFigures(typical, column) {
				return true
			}
		case number:
			if addsUp(row, above, column) {
				return true
			}
		}
	}
	return false
}

// addsUp reports whether a cell is the sum of those above it, under either convention.
func addsUp(total Row, above []Row, column int) bool {
	read := func(row Row) (german, american float64) {
		amount, _ := spelling.CutCurrency(row.Cell(column))
		readings := spelling.ReadNumber(amount)
		if stored := row.stored(column).JSON; stored != "" {
			readings = spelling.Readings{German: stored, American: stored}
		}
		german, _ = strconv.ParseFloat(readings.German, 64)
		american, _ = strconv.ParseFloat(readings.American, 64)
		return german, american
	}
	german, american := read(total)
	germanRest, americanRest := german, american
	for _, row := range above {
		g, a := read(row)
		germanRest, americanRest = germanRest-g, americanRest-a
	}
	const rounding = 0.011
	return german != 0 && math.Abs(germanRest) < rounding || american != 0 && math.Abs(americanRest) < rounding
}
