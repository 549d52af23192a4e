package extract

import (
	"slices"
	"strings"

	"github.com/werk/werk/internal/grid"
)

const maxColumns = 16384 // as in Excel

// table writes rows as a Markdown table whose header is the first row.
func (r *reading) table(rows [][]string) (string, error) {
	width, size := 0, 0
	for _, row := range rows {
		width = max(width, len(row))
		for _, cell := range row {
			size += len(cell)
		}
	}
	if width == 0 {
		return "", nil
	}
	size += (len(rows) + 2) * (3*width + 2)
	if err := r.spend(size); err != nil {
		return "", err
	}
	var b strings.Builder
	b.Grow(size)
	for i, row := range rows {
		if i > 0 {
			b.WriteByte('\n')
		}
		b.WriteByte('|')
		for column := range width {
			b.WriteByte(' ')
			if column < len(row) {
				b.WriteString(tableCell(row[column]))
			}
			b.WriteString(" |")
		}
		if i == 0 {
			b.WriteString("\n|" + strings.Repeat(" --- |", width))
		}
	}
	return b.String(), nil
}

// textTable is table for rows in which merged cells are repeated. It makes one
// header of two rows where the upper groups the lower, and text of a title row.
func (r *reading) textTable(rows [][]string) (string, error) {
	title := ""
	if len(rows) > 2 && len(rows[0]) > 1 && rows[0][0] != "" && groups(rows[0]) == 1 {
		title, rows = rows[0][0]+"\n\n", rows[1:]
	}
	if len(rows) > 2 && isGroupRow(rows[0], rows[1]) {
		rows[1] = grid.JoinNames(grid.Row{Cells: rows[0]}, grid.Row{Cells: rows[1]})
		rows = rows[1:]
	}
	table, err := r.table(rows)
	return title + table, err
}

// groups counts the cells of a row, with neighbours that are the same as one.
func groups(row []string) int { return len(slices.Compact(slices.Clone(row))) }

func isGroupRow(upper, lower []string) bool {
	if len(lower) == 0 || groups(upper) >= min(groups(lower), len(upper)) {
		return false
	}
	return lower[0] == "" || lower[0] == upper[0]
}

func tableCell(text string) string {
	for i := range len(text) {
		if text[i] == '|' || text[i] < ' ' {
			return strings.ReplaceAll(oneLine(text), "|", `\|`)
		}
	}
	return strings.TrimSpace(text)
}

const maxSpan = 64 // columns that one cell of a text document's table covers

func clampSpan(columns int) int { return min(max(columns, 1), maxSpan) }
