package grid

import (
	"fmt"
	"slices"
)

// A strip is the columns between two empty ones.
type strip struct {
	left, right int   // right is the first column after it
	rows        []Row // that have a value in it
}

// sideBySide cuts an undivided block at each empty column that stands between
// two tables. One that only spaces out the columns of a table is left alone.
func sideBySide(whole Block) []Block {
	strips := stripsOf(whole.Body)
	if len(strips) < 2 {
		return []Block{whole}
	}
	tables := []strip{strips[0]}
	for _, next := range strips[1:] {
		last := &tables[len(tables)-1]
		apart, unsure := standApart(*last, next)
		if apart {
			tables = append(tables, next)
			continue
		}
		if unsure {
			whole.Doubt = fmt.Sprintf("the empty column %s could part two tables", ColumnName(whole.Left+next.left-1))
		}
		if len(last.table()) == 0 { // A column of labels or titles cannot be compared with the next strip.
			last.rows = next.rows
		}
		last.right = next.right
	}
	if len(tables) == 1 {
		return []Block{whole}
	}
	cut(whole.Body, tables)
	blocks := make([]Block, len(tables))
	for i, table := range tables {
		blocks[i] = Block{Left: whole.Left + table.left, Body: table.rows, Doubt: whole.Doubt}
	}
	return blocks
}

func stripsOf(rows []Row) []strip {
	used := make([]bool, widthOf(rows))
	for _, row := range rows {
		for column, cell := range row.Cells {
			used[column] = used[column] || cell != ""
		}
	}
	var strips []strip
	for column := range used {
		if used[column] && (column == 0 || !used[column-1]) {
			strips = append(strips, strip{left: column})
		}
		if used[column] {
			strips[len(strips)-1].right = column + 1
		}
	}
	// More are the columns of one table that are seldom used, as in a DATEV export.
	const maxStrips = 12
	if len(strips) < 2 || len(strips) > maxStrips {
		return nil
	}
	cut(rows, strips)
	return strips
}

// cut gives each strip its rows.
func cut(rows []Row, strips []strip) {
	for i := range strips {
		s := &strips[i]
		s.rows = nil
		for _, row := range rows {
			if part := row.slice(s.left, s.right); len(part.Cells) > 0 {
				s.rows = append(s.rows, part)
			}
		}
	}
}

// table returns the rows from the first to the last that has several values.
func (s strip) table() []Row {
	rows := s.rows
	for len(rows) > 0 && rows[0].filled() < 2 {
		rows = rows[1:]
	}
	for len(rows) > 0 && rows[len(rows)-1].filled() < 2 {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// standApart reports whether two strips are tables of their own, or else whether they could be.
func standApart(leftStrip, rightStrip strip) (apart, unsure bool) {
	left, right := leftStrip.table(), rightStrip.table()
	if len(left) < 2 || len(right) < 2 {
		return false, false
	}
	leftBody, rightBody := firstRows(left[1:], nearby), firstRows(right[1:], nearby)
	hasLabels := kindBelow(rightBody, 0) != number
	sameRows := slices.EqualFunc(left, right, func(a, b Row) bool { return a.Line == b.Line })
	hasFigures := headsFigures(right[0].slice(1, len(right[0].Cells)), shifted(rightBody))
	switch {
	case left[0].Line != right[0].Line, right[len(right)-1].Line > leftStrip.rows[len(leftStrip.rows)-1].Line:
		return hasLabels || !isWithin(right, leftStrip.rows), false
	case left[0].Cell(0) != "" && left[0].Cell(0) == right[0].Cell(0):
		return true, false
	case !sameRows && !isStartOf(right, leftStrip.rows):
		return false, false // The right one has values for some rows of the left one.
	case hasLabels && headsFigures(left[0], leftBody) && hasFigures:
		return true, false
	case !sameRows:
		return hasLabels, !hasLabels && !headsOnlyFigures(right[0], rightBody)
	}
	return false, !headsOnlyFigures(right[0], rightBody)
}

// shifted returns rows without their first column.
func shifted(rows []Row) []Row {
	rest := make([]Row, len(rows))
	for i, row := range rows {
		rest[i] = row.slice(1, len(row.Cells))
	}
	return rest
}

func headsOnlyFigures(header Row, body []Row) bool {
	for column := range header.Cells {
		if !holdsFigures(body, column) {
			return false
		}
	}
	return true
}

// isWithin reports whether each of some rows has one of others on its line.
func isWithin(rows, others []Row) bool {
	return !slices.ContainsFunc(rows, func(row Row) bool {
		_, found := findLine(others, row.Line)
		return !found
	})
}

// isStartOf reports whether rows stand beside the others without leaving one out, up to where they end.
func isStartOf(rows, others []Row) bool {
	first, _ := findLine(others, rows[0].Line)
	last, _ := findLine(others, rows[len(rows)-1].Line)
	return last-first < len(rows)
}

func findLine(rows []Row, line int) (at int, found bool) {
	return slices.BinarySearchFunc(rows, line, func(row Row, line int) int { return row.Line - line })
}
