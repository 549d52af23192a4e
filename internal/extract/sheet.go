package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/werk/werk/internal/grid"
)

const maxCells = 10_000_000

var errTooManyCells = fmt.Errorf("%w: more than %d million cells", errTooLarge, maxCells/1_000_000)

// A book gathers the sheets of a spreadsheet, whatever its format.
type book struct {
	doc   Document
	cells int
}

// A rawSheet is a sheet as it was read.
type rawSheet struct {
	grid.Sheet
	name          string
	hidden        bool
	hiddenRows    []int
	hiddenColumns []int
	remarks       []string // what is written over the cells: comments and text boxes
}

// A sheetCell is a cell as it is shown and stored.
type sheetCell struct {
	text   string
	stored grid.Stored
	bold   bool
}

func (c sheetCell) crossedOut() sheetCell {
	c.text, c.stored.IsText = struck(c.text), true
	return c
}

// put sets a cell of a row that is being read. Columns past the last one are ignored.
func put(row *grid.Row, column int, cell sheetCell) {
	if strings.ContainsFunc(cell.text, mayNeedTidying) {
		cell.text = tidy(cell.text)
	}
	text := strings.TrimSpace(cell.text)
	if text == "" || column < 0 || column >= maxColumns {
		return
	}
	row.Bold = cell.bold && (row.Bold || len(row.Cells) == 0)
	row.Cells = append(row.Cells, make([]string, max(0, column+1-len(row.Cells)))...)
	row.Cells[column] = text
	if cell.stored.JSON != "" {
		row.Stored = slices.Grow(row.Stored, cap(row.Cells)-len(row.Stored))
		row.Stored = row.Stored[:max(len(row.Stored), column+1)]
		row.Stored[column] = cell.stored
	}
}

// mayNeedTidying is false for ASCII and the letters of Latin scripts, so that most cells skip tidy.
func mayNeedTidying(r rune) bool { return r < ' ' || '~' < r && r < 'À' || r >= '\u0300' }

func (b *book) count(cells int) error {
	b.cells += cells
	if b.cells > maxCells {
		return errTooManyCells
	}
	return nil
}

// addRow adds a row to a sheet, unless it is empty.
func (b *book) addRow(s *rawSheet, row grid.Row, hidden bool) error {
	if len(row.Cells) == 0 {
		return nil
	}
	s.Rows = append(s.Rows, row)
	if hidden {
		s.hiddenRows = append(s.hiddenRows, row.Line)
	}
	return b.count(max(len(row.Cells), maxCells/maxLines))
}

// addSheet writes the titles of a sheet as text and the rest as tables, with a note on what is hidden.
func (b *book) addSheet(r *reading, s *rawSheet) error {
	slices.SortStableFunc(s.Rows, func(x, y grid.Row) int { return cmp.Compare(x.Line, y.Line) })
	slices.SortFunc(s.Merged, func(x, y grid.Span) int { return cmp.Compare(x.Top, y.Top) })
	blocks, err := s.Blocks()
	if err != nil {
		return fmt.Errorf("%w: %w", errTooLarge, err)
	}
	var w sheetWriter
	w.add("## "+oneLine(s.name), 0)
	for _, block := range blocks {
		if err := w.block(r, block); err != nil {
			return err
		}
	}
	if len(s.remarks) > 0 {
		w.add("", 0)
	}
	for _, remark := range s.remarks {
		w.add(remark, 0)
	}
	part := Part{Sheet: s.name, Text: strings.Join(w.texts, "\n"), Rows: w.rows, Grid: &Grid{sheet: &s.Sheet}}
	b.doc.Parts = append(b.doc.Parts, part)
	b.doc.Notes = append(append(b.doc.Notes, s.hiddenNotes()...), doubts(s.name, blocks)...)
	return nil
}

func (b *book) document() (*Document, error) {
	if len(b.doc.Parts) == 0 {
		return nil, fmt.Errorf("%w: the workbook has no sheet", errDamaged)
	}
	doc := b.doc
	doc.Kind = Sheets
	return &doc, nil
}

// doubts returns a note on the first block that could be read in another way.
func doubts(sheet string, blocks []grid.Block) []string {
	at := slices.IndexFunc(blocks, func(b grid.Block) bool { return b.Doubt != "" })
	switch {
	case at < 0:
		return nil
	case sheet == "":
		return []string{fmt.Sprintf("In this file, %s.", blocks[at].Doubt)}
	}
	return []string{fmt.Sprintf("In the sheet %q, %s.", sheet, blocks[at].Doubt)}
}

func (s *rawSheet) hiddenNotes() (notes []string) {
	if len(s.hiddenRows) > 0 {
		notes = append(notes, fmt.Sprintf("The sheet %q has %d hidden or filtered row(s): %.200s.",
			s.name, len(s.hiddenRows), numberRanges(s.hiddenRows)))
	}
	if names := columnNames(s.Rows, s.hiddenColumns); len(names) > 0 {
		notes = append(notes, fmt.Sprintf("The sheet %q has %d hidden column(s): %.200s.",
			s.name, len(names), strings.Join(names, ", ")))
	}
	if s.hidden {
		notes = append(notes, fmt.Sprintf("The sheet %q is hidden in the workbook.", s.name))
	}
	return notes
}

// columnNames names columns by their first cell, and leaves out empty ones.
func columnNames(rows []grid.Row, columns []int) (names []string) {
	const rowsToCheck = 100
	rows = rows[:min(len(rows), rowsToCheck)]
	for _, column := range columns {
		i := slices.IndexFunc(rows, func(row grid.Row) bool { return row.Cell(column) != "" })
		if i >= 0 {
			names = append(names, strconv.Quote(rows[i].Cell(column)))
		}
	}
	return names
}

// A sheetWriter gathers Markdown, and for each of its lines the row that it shows, or 0.
type sheetWriter struct {
	texts []string
	rows  []int
}

func (w *sheetWriter) add(text string, rows ...int) {
	w.texts, w.rows = append(w.texts, text), append(w.rows, rows...)
}

func (w *sheetWriter) block(r *reading, b grid.Block) error {
	w.add("", 0)
	for i, row := range b.Above {
		cells := row.Cells
		if i < len(b.Above)-1 || !isGrouping(row, b) {
			// Empty cells matter only directly above the header, where they assign groups to columns.
			cells = slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
		}
		text := oneLine(strings.Join(cells, " | "))
		if err := r.spend(len(text)); err != nil {
			return err
		}
		w.add(text, row.Line)
	}
	if len(b.Above) > 0 {
		w.add("", 0)
	}
	cells, numbers := [][]string{b.Names()}, []int{0, 0}
	if len(b.Header) > 0 {
		numbers[0] = b.Header[len(b.Header)-1].Line
	}
	for _, row := range b.Body {
		cells, numbers = append(cells, row.Cells), append(numbers, row.Line)
	}
	used := usedColumns(cells)
	if len(b.Header) == 0 { // The letters stand in for it, so that no row of data does.
		for column := range used {
			cells[0] = append(cells[0], grid.ColumnName(b.Left+column))
		}
	}
	if b.Doubt == "" {
		cells = onlyColumns(cells, used)
	}
	table, err := r.table(cells)
	w.add(table, numbers...)
	return err
}

func usedColumns(rows [][]string) []bool {
	var used []bool
	for _, row := range rows {
		used = append(used, make([]bool, max(0, len(row)-len(used)))...)
		for i, cell := range row {
			used[i] = used[i] || cell != ""
		}
	}
	return used
}

func onlyColumns(rows [][]string, used []bool) [][]string {
	if !slices.Contains(used, false) {
		return rows
	}
	kept := make([][]string, len(rows))
	for n, row := range rows {
		for i, cell := range row {
			if used[i] {
				kept[n] = append(kept[n], cell)
			}
		}
	}
	return kept
}

// isGrouping reports whether a row has several values directly above a block's header.
func isGrouping(row grid.Row, b grid.Block) bool {
	several := slices.ContainsFunc(row.Cells[:len(row.Cells)-1], func(cell string) bool { return cell != "" })
	return several && len(b.Header) > 0 && row.Line+1 == b.Header[0].Line
}
