package grid

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxAbove = 40 // rows of titles and export details above a header
	nearby   = 20 // rows by which a table is judged
)

// findHeader returns the position of the row that names the columns, or -1.
// That is the first row of names, unless it is a title or a detail of an export.
func findHeader(rows []Row) int {
	for at := range firstRows(rows, maxAbove) {
		if isTitle(rows, at) || !isNames(rows, at) || isDetail(rows, at) {
			continue
		}
		if continuesData(rows, at) {
			break
		}
		return at
	}
	return -1
}

// isTitle reports whether a row is a single value above rows that have several.
func isTitle(rows []Row, at int) bool {
	if rows[at].filled() > 1 {
		return false
	}
	isWide := func(row Row) bool { return row.filled() > 1 }
	below := firstRows(rows[at+1:], maxAbove)
	wide := slices.IndexFunc(below, isWide)
	if wide < 0 {
		return false
	}
	first := below[wide]
	if wide == 0 && first.filled() == 2 && len(first.Cells) == len(rows[at].Cells) && first.has(figure) {
		return false // It is the header of two columns, with an empty corner.
	}
	return !first.follows(rows[at+wide]) || wide == 0 || most(firstRows(below[wide+1:], nearby), isWide)
}

// isNames reports whether every cell of a row could name its column.
func isNames(rows []Row, at int) bool {
	row, below := rows[at], firstRows(rows[at+1:], nearby)
	if isLabelled(row) {
		return false
	}
	for column, cell := range row.Cells {
		switch own := row.kind(column); {
		case own >= figure && kindBelow(below, column) != number:
			return false
		case own == number && !isYearAbove(below, column, cell) && !isCounting(row, column):
			return false
		case own == word && hasDigit(cell) && repeatsPattern(rows, at, column):
			return false
		}
	}
	return true
}

// isLabelled reports whether a row is like "Account:", "Giro".
func isLabelled(row Row) bool {
	return strings.HasSuffix(row.Cell(row.start()), ":") && !strings.HasSuffix(row.Cell(len(row.Cells)-1), ":")
}

// kindBelow returns the kind of the first value in a column.
func kindBelow(rows []Row, column int) kind {
	for _, row := range rows {
		if row.Cell(column) != "" {
			return row.kind(column)
		}
	}
	return empty
}

func isYear(cell string) bool {
	return len(cell) == 4 && "2010" <= cell && cell < "2050" && isDigits(cell)
}

// isYearAbove reports whether a cell is a recent year above numbers that are none.
func isYearAbove(below []Row, column int, cell string) bool {
	return isYear(cell) && !slices.ContainsFunc(below, func(row Row) bool { return isYear(row.Cell(column)) })
}

// isCounting reports whether a cell is one of four in succession that count up, as days, weeks and years do.
func isCounting(row Row, column int) bool {
	const enough = 4
	own, err := strconv.Atoi(row.Cell(column))
	if err != nil {
		return false
	}
	length := 1
	for _, step := range []int{-1, 1} {
		for offset := step; length < enough; offset += step {
			other, err := strconv.Atoi(row.Cell(column + offset))
			if err != nil || other != own+offset {
				break
			}
			length++
		}
	}
	return length == enough
}

// repeatsPattern reports whether a cell differs only in its digits from one above or below it, as R-7 does from R-12.
func repeatsPattern(rows []Row, at, column int) bool {
	pattern := func(row Row) []string { return strings.FieldsFunc(row.Cell(column), unicode.IsDigit) }
	for _, other := range []int{at - 1, at + 1} {
		if other < 0 || other == len(rows) || rows[other].filled() == 1 && rows[at].filled() > 1 {
			continue
		}
		if hasDigit(rows[other].Cell(column)) && slices.Equal(pattern(rows[at]), pattern(rows[other])) {
			return true
		}
	}
	return false
}

// isDetail reports whether a row of names is a detail of an export, or groups columns, above the real header.
func isDetail(rows []Row, at int) bool {
	row, own := rows[at], paragraph(firstRows(rows[at:], maxAbove))[1:]
	if len(own) > 1 && hasNumberColumn(row, own) {
		return false
	}
	for later := at + 1; later < min(len(rows), at+maxAbove); later++ {
		next := rows[later]
		if next.filled() < max(row.filled(), 2) || !isNames(rows, later) {
			continue
		}
		isNote := func(r Row) bool { return r.filled() < 2 }
		body := slices.DeleteFunc(slices.Clone(firstRows(rows[later+1:], nearby)), isNote)
		apart, wider := later > at+len(own), next.filled() > row.filled()
		heads := headsFigures(next, body) && !hasPlaceholder(next, row, body)
		outgrown := most(body, func(below Row) bool { return len(below.Cells) > len(row.Cells) })
		fuller := most(body, func(below Row) bool { return below.filled() > row.filled() })
		switch {
		case later == at+1 && (heads && groupsColumns(row, next) || next.Bold && !row.Bold):
			return true
		case wider && (outgrown || len(body) == 0 && apart):
			if apart || heads || next.filled() >= 2*row.filled() {
				return true
			}
		case wider && heads && fuller && !anyFits(rows[at+1:later], body):
			return true
		case apart && heads && rows[later+1].follows(next):
			return !slices.ContainsFunc(own, func(below Row) bool { return below.has(figure) && !isLabelled(below) })
		}
	}
	return false
}

// anyFits reports whether one of some rows could belong to a body. A balance with its label in front could not.
func anyFits(rows, body []Row) bool {
	return slices.ContainsFunc(rows, func(row Row) bool {
		return fits(row, body) && (row.kind(0) != word || !holdsFigures(body, 0))
	})
}

// groupsColumns reports whether a row has a few names, with gaps between them, above a row with more.
func groupsColumns(row, below Row) bool {
	return len(row.Cells)-row.start() > row.filled() && 3*row.filled() <= 2*below.filled()
}

// paragraph returns the rows up to the first empty one.
func paragraph(rows []Row) []Row {
	for i := 1; i < len(rows); i++ {
		if !rows[i].follows(rows[i-1]) {
			return rows[:i]
		}
	}
	return rows
}

func hasNumberColumn(header Row, body []Row) bool {
	for column := range header.Cells {
		if !slices.ContainsFunc(body, func(row Row) bool { return row.kind(column) != number }) {
			return true
		}
	}
	return false
}

// headsFigures reports whether a row has a name above a column that goes on with figures.
func headsFigures(row Row, body []Row) bool {
	for column, cell := range row.Cells {
		if cell != "" && holdsFigures(body, column) {
			return true
		}
	}
	return false
}

// holdsFigures reports whether a column has more figures than words.
func holdsFigures(rows []Row, column int) bool {
	lead := 0
	for _, row := range rows {
		if own := row.kind(column); own == word {
			lead--
		} else if own >= figure {
			lead++
		}
	}
	return lead > 0
}

// placeholders stand where a figure is missing.
var placeholders = []string{
	"n/a", "na", "nan", "null", "none", "tbd", "inf", "infinity", "k.a.", "k. a.", "n.v.", "auf anfrage", "on request",
	"offen", "open", "entfällt", "frei", "free", "kostenlos", "gratis", "unbekannt", "unknown",
}

// hasPlaceholder reports whether a row has a word above figures that is no name, judged by the header before it.
func hasPlaceholder(row, header Row, body []Row) bool {
	capitalised := func(r Row, column int) bool {
		initial, _ := utf8.DecodeRuneInString(r.Cell(column))
		return !unicode.IsLower(initial)
	}
	for column, cell := range row.Cells {
		if row.kind(column) != word || !holdsFigures(body, column) {
			continue
		}
		if !capitalised(row, column) && capitalised(header, column) && capitalised(row, row.start()) {
			return true
		}
		if strings.IndexAny(cell, "-–—?#~<>") == 0 || slices.Contains(placeholders, strings.ToLower(cell)) {
			return true
		}
	}
	return false
}

// continuesData reports whether a row of words stands amid rows of one table, which then has no header.
func continuesData(rows []Row, at int) bool {
	if at == 0 || rows[at].Bold {
		return false
	}
	row, above, body := rows[at], rows[at-1], firstRows(rows[at+1:], nearby)
	if above.filled() < min(2, row.filled()) || isLabelled(above) || isNames(rows, at-1) {
		return false
	}
	if !row.follows(above) {
		return hasPlaceholder(row, above, body)
	}
	if !headsFigures(row, body) {
		return len(above.Cells) == len(row.Cells)
	}
	onlyYears := !slices.ContainsFunc(above.Cells, func(cell string) bool { return hasDigit(cell) && !isYear(cell) })
	return len(above.Cells) <= len(row.Cells) && fits(above, body) && !onlyYears
}

// fits reports whether a row has the kinds of figure that some rows have, in the same columns.
func fits(row Row, rows []Row) bool {
	shared := 0
	for column, cell := range row.Cells {
		own := row.kind(column)
		alike := slices.ContainsFunc(rows, func(other Row) bool { return other.kind(column) == own })
		switch {
		case cell == "":
		case !alike && (own >= figure || holdsFigures(rows, column)):
			return false
		case own >= figure:
			shared++
		}
	}
	return shared > 0
}
