package extract

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// A cell is a stretch of text on a PDF page with no wide gap in it. Positions
// are in points, and grow to the right and upwards.
type cell struct {
	text              string
	left, right       float32
	bottom, endBottom float32 // of the first and the last letter, which differ in a hyphenated word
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
	const cellGap, longestCell = 0.75, 2000 // in heights of a letter; in bytes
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
	case !afterBreak && (level || gap > -2*size) && len(last.text) < longestCell:
		last.text += " " + word.text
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
	return float32(slices.MaxFunc(slices.Sorted(maps.Keys(letters)), func(a, b int) int { return letters[a] - letters[b] })) / 2
}

const larger = 1.12 // the least by which a heading stands out

// A layout finds the headings, paragraphs and tables that a PDF only draws.
type layout struct {
	*reading
	bodySize float32
	header   []string // of the last table, which may go on on the next page
}

func (l *layout) page(lines []line) (string, error) {
	lines = l.raiseHeadings(joinWrappedCells(lines))
	var b strings.Builder
	firstTable := true
	for i := 0; i < len(lines); i++ {
		if n := tableLength(lines[i:]); n > 0 {
			rows := columns(lines[i : i+n])
			if firstTable && len(rows[0]) == len(l.header) && hasAmount(rows[0]) && !hasAmount(l.header) {
				rows = slices.Insert(rows, 0, l.header)
			}
			table, err := l.table(rows)
			if err != nil {
				return "", err
			}
			b.WriteString("\n\n" + table + "\n")
			l.header, firstTable = rows[0], false
			i += n - 1
			continue
		}
		first, mark := lines[i][0], l.headingMark(lines[i])
		if i > 0 && (mark != "" || abs(lines[i-1][0].endBottom-first.bottom) > 1.6*max(first.size, l.bodySize)) {
			b.WriteByte('\n')
		}
		b.WriteString("\n" + mark + lines[i].text())
	}
	if firstTable {
		l.header = nil
	}
	return strings.ReplaceAll(strings.TrimSpace(b.String()), "\n\n\n", "\n\n"), nil
}

func hasAmount(row []string) bool {
	return slices.ContainsFunc(row, func(text string) bool {
		return strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter)
	})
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
	if len(ln) > 2 || len(ln) == 2 && !numbered || len(text) > longestHeading || letters < 4 || 2*letters < len(text) || !unicode.IsUpper(first) && !numbered {
		return ""
	}
	switch ratio := ln[0].size / (l.bodySize + 0.5); {
	case ratio >= 1.5:
		return "# "
	case ratio >= larger:
		return "## "
	}
	return ""
}

// joinWrappedCells repairs the rows of a table in which a cell has several
// lines: the page draws them all before it goes back up for the next cell.
func joinWrappedCells(lines []line) []line {
	const maxWrapped = 6
	var out []line
	for _, ln := range lines {
		row := -1
		for i := len(out) - 2; i >= max(0, len(out)-1-maxWrapped) && row < 0 && len(out[i+1]) == 1; i-- {
			last, below := out[i][len(out[i])-1], out[i+1][0]
			wrapped := below.bottom < last.bottom-last.size/2 && below.bottom > last.bottom-1.6*last.size && overlap(below, last)
			inTable := len(out[i])+len(ln) > 2 || i > 0 && len(out[i-1]) > 2
			if inTable && abs(last.bottom-ln[0].bottom) < last.size/2 && ln[0].left > last.right && wrapped {
				row = i
			}
		}
		if row < 0 {
			out = append(out, ln)
			continue
		}
		for _, wrapped := range out[row+1:] {
			out[row][len(out[row])-1].text += " " + wrapped.text()
		}
		out = append(out[:row], append(out[row], ln...))
	}
	return out
}

// raiseHeadings moves large text that is drawn late, as from a text box,
// before the first line that stands well below it.
func (l *layout) raiseHeadings(lines []line) []line {
	const maxSorted = 1000 // more lines make a drawing, not a text
	if len(lines) > maxSorted {
		return lines
	}
	extent := func(ln line) cell { return cell{left: ln[0].left, right: ln[len(ln)-1].right} }
	var out []line
	for i, ln := range lines {
		at := -1
		leadsBlock := i+1 < len(lines) && abs(ln[0].bottom-ln[0].size-lines[i+1][0].bottom) < ln[0].size/2
		if l.headingMark(ln[:1]) != "" && !leadsBlock {
			at = slices.IndexFunc(out, func(other line) bool {
				return other[0].bottom+other[0].size < ln[0].bottom && overlap(extent(other), extent(ln))
			})
		}
		if at < 0 {
			at = len(out)
		}
		out = slices.Insert(out, at, ln)
	}
	return out
}

// tableLength returns how many lines from the first form a table, or 0. A
// table begins with three cells or more, and its cells stand below each other.
func tableLength(lines []line) int {
	const maxTableColumns, maxTableRows = 40, 500
	head := lines[0]
	if len(head) < 3 || len(head) > maxTableColumns {
		return 0
	}
	length, full := 1, 0
	for n := 1; n < min(len(lines), maxTableRows); n++ {
		above, ln := lines[n-1][0], lines[n]
		drop := above.bottom - ln[0].bottom
		if len(ln) > maxTableColumns || drop < 0 || drop > 8*above.size || len(ln) == 1 && ln[0].size > larger*larger*head[0].size {
			break
		}
		aligned := 0
		for _, c := range ln {
			if overlaps(head, c) == 1 {
				aligned++
			}
		}
		if len(ln) == 1 && (aligned == 0 || n > length+1) || len(ln) > 1 && 2*aligned < len(ln) {
			break
		}
		if len(ln) > 1 {
			length = n + 1
		}
		if aligned >= 2 && len(ln) >= 3 {
			full++
		}
	}
	letters := 0
	for _, ln := range lines[:length] {
		letters += len(ln.text()) - 2*len(ln)
	}
	if full == 0 || letters <= 0 { // only symbols, as in a formula or a figure
		return 0
	}
	return length
}

func overlap(a, b cell) bool { return a.left < b.right && b.left < a.right }

func overlaps(ln line, c cell) int {
	n := 0
	for _, other := range ln {
		if overlap(other, c) {
			n++
		}
	}
	return n
}

// columns puts each cell under its header, so that an empty cell stays empty.
func columns(lines []line) [][]string {
	var spans line
	for _, ln := range slices.SortedStableFunc(slices.Values(lines), func(a, b line) int { return len(b) - len(a) }) {
		for _, c := range ln {
			if overlaps(spans, c) == 0 {
				spans = append(spans, c)
			}
		}
	}
	slices.SortFunc(spans, func(a, b cell) int { return cmp.Compare(a.left, b.left) })
	rows := make([][]string, len(lines))
	for i, ln := range lines {
		rows[i] = make([]string, len(spans))
		for _, c := range ln {
			column := slices.IndexFunc(spans, func(span cell) bool { return overlap(span, c) || span == c })
			rows[i][column] = strings.TrimSpace(rows[i][column] + " " + c.text)
		}
	}
	// A header on the left over numbers on the right looks like two columns.
	for column := len(spans) - 1; column > 0; column-- {
		shared := slices.ContainsFunc(rows, func(row []string) bool { return row[column-1] != "" && row[column] != "" })
		if !shared && (rows[0][column-1] == "" || rows[0][column] == "") {
			for i, row := range rows {
				row[column-1] += row[column]
				rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
	return rows
}
