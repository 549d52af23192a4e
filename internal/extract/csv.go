package extract

import (
	"fmt"
	"strings"

	"github.com/werk/werk/internal/grid"
)

// A Grid says where the columns of a CSV file or a sheet are.
type Grid struct {
	sheet *grid.Sheet // nil for a CSV file, whose text is split again when its rows are asked for

	// Of a CSV file, by line numbers:
	tables []csvTable
	joined []lineRange // rows with line breaks in their values
}

type lineRange struct{ first, last int }

type csvTable struct {
	headers []lineRange // several for tables side by side
	body    lineRange
}

// csv keeps the text as it is, since a model reads it best so. The columns only
// tell which header goes with a line.
func (r *reading) csv(text string) (*Document, error) {
	for _, separator := range []string{",", ";", "\t", "|"} {
		if strings.Count(text, separator) > maxCells {
			return nil, errTooManyCells
		}
	}
	doc, layout := textDocument(text), &Grid{}
	doc.Parts[0].Grid = layout
	sheet, err := grid.ReadCSV(text, "")
	if err != nil {
		doc.Notes = []string{fmt.Sprintf("Its columns are not clear: %v.", err)}
		return doc, nil
	}
	for _, row := range sheet.Rows {
		if row.Breaks > 0 {
			layout.joined = append(layout.joined, lineRange{row.Line, row.LastLine()})
		}
	}
	blocks, err := sheet.Blocks()
	layout.tables, doc.Notes = csvTables(blocks), doubts("", blocks)
	return doc, err
}

// csvTables returns the lines of the blocks in their order. Blocks that share lines become one table.
func csvTables(blocks []grid.Block) []csvTable {
	var tables []csvTable
	for _, b := range grid.TopDown(blocks) {
		if len(b.Header) == 0 || len(b.Body) == 0 {
			continue
		}
		header := lineRange{b.Header[0].Line, b.Header[len(b.Header)-1].LastLine()}
		table := csvTable{[]lineRange{header}, lineRange{header.last + 1, b.Body[len(b.Body)-1].LastLine()}}
		if len(tables) > 0 && tables[len(tables)-1].body.last >= header.first {
			beside := &tables[len(tables)-1]
			table.body.last = max(table.body.last, beside.body.last)
			if beside.headers[0] != header {
				table.headers = []lineRange{beside.headers[0], header}
			}
			beside.body.last = header.last
		}
		tables = append(tables, table)
	}
	return tables
}

// csvLines gives each row one Line, however many lines it takes, with the header of its table.
func (g *Grid) csvLines(texts []string) []Line {
	textOf := func(r lineRange) string {
		return strings.Join(texts[min(r.first-1, len(texts)):min(r.last, len(texts))], "\n")
	}
	lines := make([]Line, 0, len(texts))
	tables, joined, header := g.tables, g.joined, ""
	for number := 1; number <= len(texts); number++ {
		line := Line{Text: texts[number-1], Number: number}
		for len(tables) > 0 && tables[0].body.last < number {
			tables, header = tables[1:], ""
		}
		if len(tables) > 0 && tables[0].body.first == number {
			for _, part := range tables[0].headers {
				header = strings.TrimPrefix(header+"\n"+textOf(part), "\n")
			}
		}
		if len(joined) > 0 && joined[0].first == number {
			line.Text, number, joined = textOf(joined[0]), joined[0].last, joined[1:]
		}
		line.Header = header
		lines = append(lines, line)
	}
	return lines
}

// Cells returns the cells of a part that has a Grid. A separator, if given, is that of a CSV file.
func (p Part) Cells(separator string) (*grid.Sheet, error) {
	if p.Grid.sheet != nil {
		return p.Grid.sheet, nil
	}
	return grid.ReadCSV(p.Text, separator)
}

// Bytes is about the memory that a grid holds. It may be nil.
func (g *Grid) Bytes() int {
	const perRange, perRow, perCell, perStored = 64, 96, 16, 32
	if g == nil {
		return 0
	}
	size := perRange * (len(g.tables) + len(g.joined))
	if g.sheet == nil {
		return size
	}
	for _, row := range g.sheet.Rows {
		size += perRow + perCell*cap(row.Cells) + perStored*cap(row.Stored)
		for _, cell := range row.Cells {
			size += len(cell)
		}
	}
	return size + perRange*len(g.sheet.Merged)
}
