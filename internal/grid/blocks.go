package grid

import (
	"fmt"
	"slices"
	"strings"
)

// A Sheet is the cells of a CSV file or of one sheet of a workbook. Its methods do not change it.
type Sheet struct {
	Rows      []Row  // in their order
	Merged    []Span // by their first rows
	separator byte   // of a CSV file
}

// A Block is one table of a sheet.
type Block struct {
	Left   int   // the sheet's column at which the cells of its rows begin
	Above  []Row // titles and details of an export
	Header []Row // none, one, or two where merged cells group the columns
	Body   []Row
	Doubt  string // a sentence on another way to read it, if there is one
}

// Blocks returns the tables that stand below and beside each other. Each cell
// is in one of them. The value of merged cells is repeated in each, so that
// every row stands by itself.
func (s *Sheet) Blocks() ([]Block, error) {
	var blocks []Block
	for _, strip := range sideBySide(Block{Body: s.Rows}) {
		for _, stacked := range belowEachOther(strip) {
			for _, block := range sideBySide(stacked) {
				blocks = append(blocks, belowEachOther(block)...)
			}
		}
	}
	merges := merger{spans: s.Merged}
	for i := range blocks {
		blocks[i].divide(&merges)
		if err := merges.fill(&blocks[i]); err != nil {
			return nil, err
		}
	}
	return blocks, nil
}

// divide moves the titles and the header out of the body.
func (b *Block) divide(merges *merger) {
	rows := b.Body
	at := findHeader(rows)
	if at < 0 {
		first := max(0, slices.IndexFunc(firstRows(rows, maxAbove), func(row Row) bool { return row.filled() > 1 }))
		for first > 0 && rows[first-1].has(figure) {
			first--
		}
		b.Above, b.Body = rows[:first], rows[first:]
		return
	}
	top, bottom := merges.headerRows(rows, at, b.Left)
	b.Above, b.Header, b.Body = rows[:top], rows[top:bottom+1], rows[bottom+1:]
	if rival := rivalHeader(rows[bottom:]); rival > 0 && top == bottom {
		b.Doubt = doubtAbout(rows[bottom+rival], "the header")
	}
	if top == bottom && resemblesBody(rows[top], paragraph(firstRows(rows[top:], maxAbove))[1:]) {
		b.Header, b.Body = nil, rows[top:]
	}
}

// resemblesBody reports whether the first row of a table of words is one of its
// records: it has an address, or a value that comes again below it.
func resemblesBody(row Row, body []Row) bool {
	if row.Bold || headsFigures(row, body) {
		return false
	}
	for _, other := range body {
		if slices.Equal(other.Cells, row.Cells) { // The header is repeated.
			continue
		}
		for column, cell := range row.Cells {
			below := other.Cell(column)
			recurs := cell != "" && cell == below && row.filled() > 1
			if recurs || isAddress(cell) && isAddress(below) {
				return true
			}
		}
	}
	return false
}

func isAddress(cell string) bool {
	return strings.Index(cell, "@") > 0 && !strings.Contains(cell, " ") || strings.Contains(cell, "://")
}

// rivalHeader returns the position of a row under a header that is as much like one, or 0.
func rivalHeader(rows []Row) int {
	header := rows[0]
	for at := 1; at < min(len(rows), maxAbove); at++ {
		row, body := rows[at], firstRows(rows[at+1:], nearby)
		if row.filled() < max(2, header.filled()) || header.Bold && !row.Bold || !isNames(rows, at) {
			continue
		}
		if sharesValue(row, header) || repeatsValue(row, body) || hasPlaceholder(row, header, body) {
			continue
		}
		if headsFigures(row, body) && !anyFits(rows[1:at], body) || at == 1 && groupsColumns(header, row) {
			return at
		}
	}
	return 0
}

func doubtAbout(row Row, role string) string {
	return fmt.Sprintf("row %d (%.100s) could be data or %s", row.Line, strings.Join(row.Cells, ", "), role)
}

// belowEachOther cuts an undivided block at each empty row after which another table begins.
func belowEachOther(whole Block) []Block {
	var blocks []Block
	for rest := whole.Body; len(rest) > 0; {
		block := Block{Left: whole.Left, Body: rest, Doubt: whole.Doubt}
		var header Row
		at := findHeader(rest)
		if at >= 0 {
			header = rest[at]
		}
		for i := at + 2; i < len(rest); i++ {
			if rest[i].follows(rest[i-1]) {
				continue
			}
			begins, doubt := beginsTable(rest[i:], header, lastRows(rest[at+1:i], nearby))
			if begins {
				block.Body = rest[:i]
				break
			}
			if block.Doubt == "" {
				block.Doubt = doubt
			}
		}
		blocks, rest = append(blocks, block), rest[len(block.Body):]
	}
	return blocks
}

// beginsTable judges the rows after an empty one by the header and the last rows of the table before them.
func beginsTable(rows []Row, header Row, before []Row) (begins bool, doubt string) {
	const maxTitles = 3
	at := slices.IndexFunc(firstRows(rows, maxTitles+1), func(row Row) bool { return row.filled() > 1 })
	if at < 0 || at+1 == len(rows) || !rows[at+1].follows(rows[at]) || !isNames(rows, at) {
		return false, ""
	}
	row, body, hasTitle := rows[at], paragraph(firstRows(rows[at+1:], nearby)), at > 0
	if len(body) > 1 && !body[0].has(figure) { // The header may have two rows.
		body = body[1:]
	}
	otherWidth := len(row.Cells) != len(header.Cells) && len(row.Cells) == len(body[0].Cells)
	switch {
	case row.Bold && !body[0].Bold, sharesValue(row, header):
		return true, ""
	case hasPlaceholder(row, header, body):
		return false, ""
	case !headsFigures(row, body):
		return hasTitle && otherWidth && !repeatsValue(row, before), ""
	case !fits(body[0], before):
		return !repeatsValue(row, before), ""
	case header.Bold, repeatsValue(row, before), repeatsValue(row, body), hasTwins(row):
		return false, ""
	case hasTitle:
		return true, ""
	}
	return false, doubtAbout(row, "the header of another table")
}

func sharesValue(row, other Row) bool {
	for column, cell := range row.Cells {
		if cell != "" && cell == other.Cell(column) {
			return true
		}
	}
	return false
}

// repeatsValue reports whether a row has a value that one of some rows has in the same column.
func repeatsValue(row Row, rows []Row) bool {
	return slices.ContainsFunc(rows, func(other Row) bool { return sharesValue(row, other) })
}

// hasTwins reports whether two neighbours in a row are the same.
func hasTwins(row Row) bool {
	for column, cell := range row.Cells {
		if cell != "" && cell == row.Cell(column+1) {
			return true
		}
	}
	return false
}

// Names returns the name of each column, which may be empty.
func (b Block) Names() []string { return JoinNames(b.Header...) }

// JoinNames makes one header of several rows, in which merged cells are repeated.
func JoinNames(rows ...Row) []string {
	var names []string
	for i, row := range rows {
		names = append(names, make([]string, max(0, len(row.Cells)-len(names)))...)
		for column, cell := range row.Cells {
			if i == 0 || cell != rows[i-1].Cell(column) {
				names[column] = strings.Join(strings.Fields(names[column]+" "+cell), " ")
			}
		}
	}
	return names
}

// Width returns the number of columns of the header and the body.
func (b Block) Width() int { return max(widthOf(b.Header), widthOf(b.Body)) }

func widthOf(rows []Row) int {
	width := 0
	for _, row := range rows {
		width = max(width, len(row.Cells))
	}
	return width
}

// TopDown returns blocks in the order of the lines on which they begin.
func TopDown(blocks []Block) []Block {
	return slices.SortedStableFunc(slices.Values(blocks), func(a, b Block) int {
		first, _ := a.lines()
		second, _ := b.lines()
		return first - second
	})
}
