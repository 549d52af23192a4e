// Package grid finds the tables in a CSV file or a sheet, and turns them into
// records. Where a file allows two readings, it says so and does not choose.
package grid

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/spelling"
)

// A Row is a row that has at least one value.
type Row struct {
	Line   int      // where it starts, from 1
	Cells  []string // as they are shown, trimmed, and without the empty ones at the end
	Stored []Stored // in a sheet, by column; it may be shorter than Cells
	Bold   bool     // in a sheet: every value is set in bold
	Breaks int      // in a CSV file: the line breaks inside its values
	fields int      // in a CSV file: its cells, with the empty ones at the end
}

// Stored is the number or truth value behind a cell of a sheet.
type Stored struct {
	JSON string
	// IsText says that the cell means what it shows: a date, a code, or a value that is crossed out.
	IsText bool
}

// newRow trims cells in place and drops the empty ones at the end.
func newRow(line int, cells []string) Row {
	end := 0
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
		if cells[i] != "" {
			end = i + 1
		}
	}
	return Row{Line: line, Cells: cells[:end], fields: len(cells)}
}

// Cell returns the cell in a column, or "" where the row is shorter or column is negative.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

func (r Row) stored(column int) Stored {
	if column >= len(r.Stored) {
		return Stored{}
	}
	return r.Stored[column]
}

// LastLine returns the line on which the row ends.
func (r Row) LastLine() int { return r.Line + r.Breaks }

func (r Row) follows(above Row) bool { return above.LastLine()+1 == r.Line }

func (r Row) filled() int {
	n := 0
	for _, cell := range r.Cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// start returns the first column that has a value.
func (r Row) start() int {
	return slices.IndexFunc(r.Cells, func(cell string) bool { return cell != "" })
}

// slice returns the columns from left up to, but without, right. It shares the cells.
func (r Row) slice(left, right int) Row {
	r.Cells = r.Cells[min(left, len(r.Cells)):min(right, len(r.Cells))]
	r.Stored = r.Stored[min(left, len(r.Stored)):min(right, len(r.Stored))]
	for len(r.Cells) > 0 && r.Cells[len(r.Cells)-1] == "" {
		r.Cells = r.Cells[:len(r.Cells)-1]
	}
	return r
}

// A kind is what a cell looks like. Those from figure on are figures.
type kind int

const (
	empty  kind = iota
	word        // anything with a letter or without a digit
	figure      // other digits and signs, such as 0-30, 19% or a phone number
	number
	date
)

func (r Row) kind(column int) kind {
	cell := r.Cell(column)
	if cell == "" {
		return empty
	}
	if !hasDigit(cell) {
		return word
	}
	day, _ := cutClock(cell)
	amount, _ := spelling.CutCurrency(cell)
	stored := r.stored(column)
	switch {
	case strings.HasSuffix(cell, "%") && IsFigure(cell):
		return figure
	case stored.JSON != "" && !stored.IsText, isDigits(cell), spelling.ReadNumber(amount).Valid():
		return number
	case spelling.ReadDate(day).Valid():
		return date
	case IsFigure(cell):
		return figure
	}
	return word
}

// has reports whether a row has a cell of a kind from least on.
func (r Row) has(least kind) bool {
	for column := range r.Cells {
		if r.kind(column) >= least {
			return true
		}
	}
	return false
}

// IsFigure reports whether a cell is an amount, a date or the like: digits without letters.
func IsFigure(cell string) bool {
	return hasDigit(cell) && !strings.ContainsFunc(cell, unicode.IsLetter)
}

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }

func isDigits(cell string) bool { return cell != "" && strings.TrimLeft(cell, "0123456789") == "" }

// cutClock parts "02.03.2026 14:30" into the date and " 14:30".
func cutClock(cell string) (day, clock string) {
	colon := strings.IndexByte(cell, ':')
	space := strings.LastIndexAny(cell[:max(colon, 0)], " T")
	if space < 0 {
		return cell, ""
	}
	return strings.TrimSuffix(cell[:space], ","), cell[space:]
}

// ColumnName returns the letters by which a spreadsheet calls a column, counted from 0.
func ColumnName(column int) string {
	name := string(rune('A' + column%26))
	if column < 26 {
		return name
	}
	return ColumnName(column/26-1) + name
}

// Position turns "C12" into column 2 and row 12. Without letters the column is -1, and without digits the row is 0.
func Position(reference string) (column, row int) {
	digits := strings.TrimLeftFunc(reference, func(r rune) bool { return 'A' <= r && r <= 'Z' })
	for _, letter := range reference[:min(len(reference)-len(digits), 4)] {
		column = column*26 + int(letter-'A') + 1
	}
	row, _ = strconv.Atoi(digits)
	return column - 1, row
}

func firstRows(rows []Row, n int) []Row { return rows[:min(len(rows), n)] }

func lastRows(rows []Row, n int) []Row { return rows[max(0, len(rows)-n):] }

// most reports whether more than half of the rows pass a test.
func most(rows []Row, test func(Row) bool) bool {
	passed := 0
	for _, row := range rows {
		if test(row) {
			passed++
		}
	}
	return 2*passed > len(rows)
}
