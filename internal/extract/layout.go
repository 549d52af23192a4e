package extract

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/werk/werk/internal/grid"
)

// A cell is a stretch of text on a PDF page with no wide gap in it. Positions
// are in points, and grow to the right and upwards.
type cell struct {
	text              string
	left, right       float32
	bottom, endBottom float32 // the baselines of the first and the last letter, which differ in a hyphenated word
	size              float32
}

// A line is the cells that stand side by side.
type line []cell

func (l line) text() string {
	if len(l) == 1 {
		return l[0].text
	}
	texts := make([]string, len(l))
	for i, c := range l {
		texts[i] = c.text
	}
	return strings.Join(texts, " ")
}

func abs(x float32) float32 { return max(x, -x) }

func addWord(lines []line, word cell, afterBreak bool) []line {
	const cellGap, longestCell = 0.55, 2000 // in heights of a letter; in bytes
	if word.text == "" {
		return lines
	}
	if len(lines) == 0 {
		return []line{{word}}
	}
	current := &lines[len(lines)-1]
	last := &(*current)[len(*current)-1]
	size := max(word.size, last.size)
	level := abs(word.bottom-last.endBottom) < size/2
	switch gap := word.left - last.right; {
	case level && gap > cellGap*size:
		*current = append(*current, word)
	case (level && (!afterBreak || gap > -size/4) || !afterBreak && abs(gap) < 2*size) && len(last.text) < longestCell:
		if !level || abs(gap) > size/20 || !strings.ContainsAny(word.text[:1], ".,;:)") {
			last.text += " "
		}
		if before, ok := strings.CutSuffix(last.text, "~~ "); ok && strings.HasPrefix(word.text, "~~") {
			last.text, word.text = before+" ", word.text[2:]
		}
		last.text += word.text
		last.right, last.endBottom = word.right, word.endBottom
	default:
		return append(lines, line{word})
	}
	return lines
}

// commonSize returns the height of the letters in which most of a document is set.
func commonSize(pages [][]line) float32 {
	letters := map[int]int{0: 0} // by half points
	for _, lines := range pages {
		for _, l := range lines {
			letters[int(2*l[0].size)] += len(l[0].text)
		}
	}
	return float32(slices.MaxFunc(slices.Sorted(maps.Keys(letters)), func(a, b int) int {
		return letters[a] - letters[b]
	})) / 2
}

const larger = 1.12 // the least by which a heading stands out

// A layout finds the headings, paragraphs and tables that a PDF only draws.
type layout struct {
	*reading
	bodySize    float32
	header, row line // of the last table, which may go on on the next page
}

func (l *layout) page(lines []line) (string, error) {
	lines = l.raiseHeadings(byColumn(joinWrappedCells(lines)))
	var b strings.Builder
	const pageHead = 3 // lines
	mayGoOn, lastRow := true, -1
	for i := 0; i < len(lines); {
		rows, n := l.tableAt(lines[i:], mayGoOn && i <= pageHead)
		if rows != nil {
			table, err := l.table(columns(rows))
			if err != nil {
				return "", err
			}
			b.WriteString("\n\n" + table + "\n")
			i += n
			l.header, l.row, mayGoOn, lastRow = rows[0], rows[len(rows)-1], false, i-1
			continue
		}
		for end := i + n; i < end; i++ {
			first, mark := lines[i][0], l.headingMark(lines[i])
			mayGoOn = mayGoOn && mark == ""
			if i > 0 && (mark != "" || abs(lines[i-1][0].endBottom-first.bottom) > 1.6*max(first.size, l.bodySize)) {
				b.WriteByte('\n')
			}
			b.WriteString("\n" + mark + lines[i].text())
		}
	}
	if lastRow < 0 || lastRow < len(lines)-1-2*pageHead {
		l.header = nil
	}
	return strings.ReplaceAll(strings.TrimSpace(b.String()), "\n\n\n", "\n\n"), nil
}

func isAmount(c cell) bool { return grid.IsFigure(c.text) }

// tableAt returns the table that begins with the first line and how many lines it takes, or nil and how
// many lines are none. At the top of a page it may go on from the last, and then gets that one's header.
func (l *layout) tableAt(lines []line, atTop bool) (rows []line, used int) {
	rows = wideTableAt(lines)
	isTable := len(rows) > 0
	used = len(rows)
	if !isTable {
		rows, used = pairsAt(lines)
		isTable = len(rows) > 1 && namesColumns(rows[0]) &&
			(len(rows) > 2 || isAmount(rows[1][1]) || rows[0].text() == l.header.text())
	}
	if used == 0 && len(lines[0]) > 2 { // a table's last row may be alone on its page
		rows, used = lines[:1], 1
	}
	switch {
	case used > 0 && atTop && l.continues(rows[0]):
		return slices.Concat([]line{l.header}, rows), used
	case isTable:
		return rows, used
	}
	return nil, max(used, 1)
}

// continues reports whether a row is data that stands in the columns of the last table.
func (l *layout) continues(row line) bool {
	if len(row) > len(l.header) || len(row) == 2 && len(l.header) > 2 ||
		row.text() == l.header.text() || slices.ContainsFunc(l.header, isAmount) {
		return false
	}
	if !slices.ContainsFunc(row, isAmount) {
		return inColumns(l.row, row) && (!namesColumns(row) || namesColumns(l.row))
	}
	return !slices.ContainsFunc(row, func(c cell) bool { return overlaps(l.header, c) != 1 && overlaps(l.row, c) != 1 })
}

func (l *layout) headingMark(ln line) string {
	const longestHeading = 100
	text, letters := ln.text(), 0
	for _, r := range text {
		if unicode.IsLetter(r) {
			letters++
		}
	}
	first := []rune(text)[0]
	numbered := unicode.IsDigit(first) || first == '§'
	if len(ln) > 2 || len(ln) == 2 && !numbered || len(text) > longestHeading ||
		letters < 4 || 2*letters < len(text) || !unicode.IsUpper(first) && !numbered {
		return ""
	}
	switch ratio := ln[0].size / (l.bodySize + 0.5); {
	case ratio >= 1.4:
		return "# "
	case ratio >= larger:
		return "## "
	}
	return ""
}

// raiseHeadings moves large text that is drawn late, as from a text box,
// before the line that stands directly below it.
func (l *layout) raiseHeadings(lines []line) []line {
	const maxSorted = 1000 // more lines make a drawing, not a text
	if len(lines) > maxSorted {
		return lines
	}
	extent := func(ln line) cell { return cell{left: ln[0].left, right: ln[len(ln)-1].right} }
	var out []line
	for _, ln := range lines {
		at := -1
		if l.headingMark(ln[:1]) != "" {
			at = slices.IndexFunc(out, func(other line) bool {
				return other[0].bottom+other[0].size < ln[0].bottom && overlap(extent(other), extent(ln))
			})
		}
		if at < 0 || ln[0].bottom-out[at][0].bottom > 2.5*ln[0].size {
			at = len(out)
		}
		out = slices.Insert(out, at, ln)
	}
	return out
}
