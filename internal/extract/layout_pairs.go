package extract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// pairsAt returns the rows of two cells that stand below each other from the
// first line on, with a gutter between them, and how many lines they take.
func pairsAt(lines []line) (rows []line, used int) {
	var gutter cell
	var spacing float32
	for taken, filled := 0, 0; taken < len(lines) && len(rows) < maxTableRows; {
		row, length := wrappedRow(lines[taken:], 2)
		isFull := len(row) == 2
		if len(rows) == 0 && isFull {
			gutter = cell{left: row[0].right, right: row[1].left}
		} else if len(rows) == 0 || len(row) > 2 || !isFull && filled < len(rows) {
			break
		} else {
			above := rows[len(rows)-1]
			if !isFull { // the right cell is empty
				row = line{row[0], {
					left: above[1].left, right: above[1].right, size: above[1].size,
					bottom: row[0].bottom, endBottom: row[0].bottom,
				}}
			}
			drop := min(above[0].endBottom, above[1].endBottom) - max(row[0].bottom, row[1].bottom)
			gutter = cell{left: max(gutter.left, row[0].right), right: min(gutter.right, row[1].left)}
			// The header may be centred over columns that are not.
			leaves := !inColumns(above, row) && (len(rows) > 1 || !namesColumns(above)) ||
				len(rows) > 1 && drop > 1.3*spacing && (namesColumns(row) || !isFull)
			spacing = drop
			if leaves || drop < 0 || drop > 3*row[0].size || gutter.left >= gutter.right {
				break
			}
		}
		rows, taken = append(rows, row), taken+length
		if isFull {
			filled, used = len(rows), taken
		}
	}
	if n := len(rows); n > 0 && rows[n-1][1].text == "" {
		return rows[:n-1], used
	}
	return rows, used
}

// inColumns reports whether each cell shares an edge or its middle with the one above.
func inColumns(above, row line) bool {
	return slices.EqualFunc(above, row, func(a, b cell) bool {
		return min(abs(a.left-b.left), abs(a.right-b.right), abs(a.left+a.right-b.left-b.right)/2) < a.size/4
	})
}

// isProse reports whether rows are the lines of two equally wide columns of
// running text, in which sentences go on from one line to the next.
func isProse(rows []line) bool {
	const fewWords = 3
	var widths [2]float32
	var runOn [2]int
	for _, row := range rows {
		for i, c := range row {
			if c.text == "" || c.bottom != c.endBottom {
				return false
			}
			first, _ := utf8.DecodeRuneInString(c.text)
			widths[i] = max(widths[i], c.right-c.left)
			if unicode.IsLower(first) && strings.Count(c.text, " ") >= fewWords {
				runOn[i]++
			}
		}
	}
	return 4*min(runOn[0], runOn[1]) >= len(rows) && abs(widths[0]-widths[1]) < widths[0]/4
}

// byColumn reorders prose that is drawn across its two columns, line by line.
func byColumn(lines []line) []line {
	const fewLines = 3
	var out []line
	for len(lines) > 0 {
		rows, n := pairsAt(lines)
		if n > fewLines && n == len(rows) && isProse(rows) {
			for column := range 2 {
				for _, row := range rows {
					out = append(out, row[column:column+1])
				}
			}
		} else {
			n = max(n, 1)
			out = append(out, lines[:n]...)
		}
		lines = lines[n:]
	}
	return out
}

// namesColumns reports whether a row can be a header, unlike an item of a list, or a label with its value.
func namesColumns(row line) bool {
	const mostWords = 4
	for i, c := range row {
		text := []rune(c.text)
		isYear := i > 0 && len(text) == 4 && strings.HasPrefix(c.text, "20") && isAmount(c)
		isName := len(text) > 1 && unicode.IsUpper(text[0]) &&
			unicode.IsLetter(text[1]) && strings.Count(c.text, " ") < mostWords &&
			!strings.ContainsAny(c.text, "0123456789:;,=_") && (len(text) < 6 || !strings.HasSuffix(c.text, "."))
		if !isYear && !isName {
			return false
		}
	}
	return true
}
