package extract

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

const maxTableColumns, maxTableRows = 40, 500

// joinWrappedCells makes one line of each row of a table in which a cell has
// several: the page draws them all before it goes back up for the next cell.
func joinWrappedCells(lines []line) []line {
	var out []line
	for len(lines) > 0 {
		row, used := wrappedRow(lines, 3)
		out, lines = append(out, row), lines[used:]
	}
	return out
}

// wrappedRow returns the first line as it is, unless it begins a row of enough cells.
func wrappedRow(lines []line, fewestCells int) (row line, used int) {
	const maxWrapped, maxRise = 16, 4 // lines
	row = slices.Clone(lines[0])
	size := row[0].size
	first := [2]float32{row[0].bottom, row[0].bottom} // the first cell's highest and lowest line
	low, high, wrapped := row[0].bottom, row[0].bottom, 0
	for used = 1; used < len(lines) && wrapped < maxWrapped; used++ {
		last, next := &row[len(row)-1], lines[used][0]
		drop := last.endBottom - next.bottom
		if len(lines[used]) == 1 && drop > size/2 && drop < 1.5*size && overlaps(row, next) == 1 &&
			overlap(*last, next) && strings.ContainsFunc(next.text, unicode.IsLetter) {
			last.text += " " + next.text
			last.left, last.right, last.endBottom = min(last.left, next.left), max(last.right, next.right), next.bottom
			low, wrapped = min(low, next.bottom), wrapped+1
			if len(row) == 1 {
				first[1] = next.bottom
			}
			continue
		}
		gap := size / 2
		if wrapped > 0 { // a wrapped line may fill its cell
			gap = 0
		}
		// A higher cell that is centred begins above the row's other cells.
		if next.left < last.right+gap || next.bottom < low-size/4 ||
			next.bottom > high+maxRise*size || abs(next.size-size) > size/5 {
			break
		}
		if len(row) == 1 && next.bottom < (first[0]+first[1])/2-size/4 {
			break // what went before is text above the table
		}
		row, wrapped = append(row, lines[used]...), 0
		high = max(high, next.bottom)
	}
	if len(row) < fewestCells || wrapped == maxWrapped {
		return lines[0], 1
	}
	return row, used
}

// isSpread reports whether a line has a gap that is more than a space of
// justified or typewritten text, and no dots that lead to a page number.
func isSpread(ln line) bool {
	var widest, before float32
	for i := 1; i < len(ln); i++ {
		gap := ln[i].left - ln[i-1].right
		if abs(gap-before) < gap/50 && unicode.IsLower([]rune(ln[i-1].text)[0]) && ln[i].text != ln[i-1].text {
			return false
		}
		widest, before = max(widest, gap), gap
	}
	return widest > 1.5*ln[0].size && !strings.Contains(ln.text(), ". . . .")
}

// wideTableAt returns the table of three columns or more that begins with the first line, or nil. Names on
// the left of their columns over amounts on the right are put in their order.
func wideTableAt(lines []line) []line {
	n := tableLength(lines)
	if len(lines) < 3 || len(lines[0]) < 2 {
		return lines[:n]
	}
	head, row := slices.Clone(lines[0]), lines[1]
	drop := head[0].bottom - row[0].bottom
	below := tableLength(lines[1:])
	if below >= n && below > 0 && drop > 0 && drop < 2.5*head[0].size &&
		slices.ContainsFunc(row, isAmount) && isSpread(head) {
		if len(head) == len(row) && !slices.ContainsFunc(head, isAmount) {
			for i := range head {
				head[i].left, head[i].right = row[i].left, row[i].right
			}
		} else if len(head) != len(row)-1 || slices.ContainsFunc(head, func(c cell) bool { return overlaps(row[1:], c) != 1 }) { // else the corner is empty
			return lines[:n]
		}
		return slices.Concat([]line{head}, lines[1:1+below])
	}
	return lines[:n]
}

// tableLength returns how many lines from the first form a table, or 0. A
// table begins with three cells or more, and its cells stand below each other.
func tableLength(lines []line) int {
	head := lines[0]
	if len(head) < 3 || len(head) > maxTableColumns {
		return 0
	}
	length, full := 1, 0
	for n := 1; n < min(len(lines), maxTableRows); n++ {
		above, ln := lines[n-1][0], lines[n]
		drop := above.bottom - ln[0].bottom
		if len(ln) > maxTableColumns || drop < 0 || above.endBottom-ln[0].bottom > 8*above.size ||
			len(ln) == 1 && ln[0].size > larger*larger*head[0].size {
			break
		}
		aligned := 0
		for _, c := range ln {
			if overlaps(head, c) == 1 {
				aligned++
			}
		}
		if len(ln) == 1 && (aligned == 0 || n > length+1 || strings.HasSuffix(ln[0].text, ":")) ||
			len(ln) > 1 && 2*aligned < len(ln) {
			break
		}
		if len(ln) > 1 {
			length = n + 1
		}
		if aligned >= 2 && len(ln) >= 3 && isSpread(ln) {
			full++
		}
	}
	letters, spread := 0, 0
	for _, ln := range lines[:length] {
		letters += len(ln.text()) - 2*len(ln)
		if isSpread(ln) {
			spread++
		}
	}
	if full == 0 || 2*spread <= length || letters <= 0 { // the last are only symbols, as in a formula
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
func columns(lines []line) (rows [][]string) {
	var spans line
	if !slices.ContainsFunc(lines, func(ln line) bool { return len(ln) != 2 }) {
		for _, ln := range lines {
			rows = append(rows, []string{ln[0].text, ln[1].text})
		}
		return rows
	}
	for _, ln := range slices.SortedStableFunc(slices.Values(lines), func(a, b line) int { return len(b) - len(a) }) {
		for _, c := range ln {
			if n := overlaps(spans, c); n == 0 {
				spans = append(spans, c)
			} else if n == 1 && len(ln) > 1 {
				span := &spans[slices.IndexFunc(spans, func(span cell) bool { return overlap(span, c) })]
				span.left, span.right = min(span.left, c.left), max(span.right, c.right)
			}
		}
	}
	slices.SortFunc(spans, func(a, b cell) int { return cmp.Compare(a.left, b.left) })
	rows = make([][]string, len(lines))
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
