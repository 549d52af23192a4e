package grid

import (
	"errors"
	"slices"
)

// A Span is a range of cells, by row number and column position. It includes its ends.
type Span struct{ Top, Left, Bottom, Right int }

const maxMergeWork = 20_000_000 // cells

// errTooManyMerged says that repeating the values of merged cells would take too long.
var errTooManyMerged = errors.New("its merged cells cover more than 20 million others")

// A merger applies the merged cells of a sheet to its blocks.
type merger struct {
	spans []Span
	work  int
}

// between returns the spans that begin on the lines from first to last.
func (m *merger) between(first, last int) []Span {
	byTop := func(s Span, line int) int { return s.Top - line }
	from, _ := slices.BinarySearchFunc(m.spans, first, byTop)
	to, _ := slices.BinarySearchFunc(m.spans, last+1, byTop)
	return m.spans[from:to]
}

// headerRows widens the header to two rows where merged cells group columns.
func (m *merger) headerRows(rows []Row, header, left int) (top, bottom int) {
	switch {
	case m.groups(rows, header-1, left):
		return header - 1, header
	case m.groups(rows, header, left) && isNames(rows, header+1):
		return header, header + 1
	}
	return header, header
}

// groups reports whether a row has a merged cell above some, but not all, names of the next.
func (m *merger) groups(rows []Row, at, left int) bool {
	if at < 0 || at+1 >= len(rows) || !rows[at+1].follows(rows[at]) {
		return false
	}
	row, below := rows[at], rows[at+1]
	return slices.ContainsFunc(m.between(row.Line, row.Line), func(s Span) bool {
		from, to := s.Left-left, s.Right-left
		isTitle := row.filled() == 1 && from <= below.start() && to+1 >= len(below.Cells)
		return s.Bottom == s.Top && to > from && !isTitle && row.Cell(from) != "" && below.Cell(from+1) != ""
	})
}

// fill repeats merged values in copies of a block's rows.
func (m *merger) fill(b *Block) error {
	if len(m.spans) == 0 || len(b.Header)+len(b.Body) == 0 {
		return nil
	}
	rows, width := slices.Concat(b.Header, b.Body), b.Width()
	b.Header, b.Body = rows[:len(b.Header)], rows[len(b.Header):]
	copied := make([]bool, len(rows))
	for _, s := range m.between(rows[0].Line, rows[len(rows)-1].Line) {
		m.work++
		first, found := findLine(rows, s.Top)
		left, right := s.Left-b.Left, min(s.Right-b.Left+1, width)
		if !found || rows[first].Cell(left) == "" {
			continue
		}
		value, repeated := rows[first].Cell(left), rows[first].stored(left)
		if repeated.JSON != "" && !repeated.IsText && left > rows[first].start() {
			repeated.JSON = "null" // An amount counts once in a sum; a number in front names its rows.
		}
		for i := first; i < len(rows) && rows[i].Line <= s.Bottom; i++ {
			m.work += width
			if m.work > maxMergeWork {
				return errTooManyMerged
			}
			row := &rows[i]
			if !copied[i] {
				row.Cells, row.Stored, copied[i] = slices.Clone(row.Cells), slices.Clone(row.Stored), true
			}
			row.Cells = append(row.Cells, make([]string, max(0, right-len(row.Cells)))...)
			row.Stored = append(row.Stored, make([]Stored, max(0, right-len(row.Stored)))...)
			for column := left; column < right; column++ {
				if i > first || column > left {
					row.Cells[column], row.Stored[column] = value, repeated
				}
			}
		}
	}
	return nil
}
