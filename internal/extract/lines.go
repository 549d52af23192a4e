package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Line is a line of a part, with what is needed to understand it alone. A row
// of a CSV file is one Line, even if its values have line breaks.
type Line struct {
	Text   string
	Number int    // its row in a sheet, else its line, from 1; 0 for what a sheet does not have
	Level  int    // of a heading, else 0
	Header string // of the table in whose body it is
}

// Lines splits a part.
func (p Part) Lines() []Line {
	if p.Text == "" {
		return nil
	}
	texts := strings.Split(p.Text, "\n")
	if p.Grid != nil && p.Grid.sheet == nil {
		return p.Grid.csvLines(texts)
	}
	lines := make([]Line, len(texts))
	header, inCode := "", false
	for i, text := range texts {
		ln := Line{Text: text, Number: i + 1}
		if i < len(p.Rows) {
			ln.Number = p.Rows[i]
		}
		if !strings.Contains(text, "|") {
			header = ""
		}
		switch rest := strings.TrimLeft(text, "#"); {
		case strings.HasPrefix(text, "```"):
			inCode = !inCode
		case inCode:
		case header != "":
			ln.Header = header
		case i > 0 && strings.Contains(texts[i-1], "|") && isTableRule(text):
			header = texts[i-1] + "\n" + text
		case strings.HasPrefix(rest, " ") && len(text)-len(rest) <= 6 && len(rest) < 300:
			ln.Level = len(text) - len(rest)
		}
		lines[i] = ln
	}
	return lines
}

// isTableRule reports whether a line is the one under the header of a Markdown table.
func isTableRule(text string) bool {
	return strings.Contains(text, "|") && strings.Contains(text, "-") && strings.Trim(text, "|-: ") == ""
}

// places returns the number of each line. One that has none goes with the line
// before it; between two tables side by side, with the line after it.
func places(lines []Line) []int {
	numbers := make([]int, len(lines))
	previous := 0
	for i, line := range lines {
		numbers[i] = cmp.Or(line.Number, previous)
		for back := i - 1; numbers[i] < previous && back >= 0 && lines[back].Number == 0; back-- {
			numbers[back] = numbers[i]
		}
		previous = numbers[i]
	}
	return numbers
}

// Between returns the lines from one number to another. Tables that stand side
// by side follow each other in the text, so these need not be neighbours.
func Between(lines []Line, first, last int) []Line {
	var within []Line
	for i, place := range places(lines) {
		if first <= place && place <= last {
			within = append(within, lines[i])
		}
	}
	return within
}

// Fit returns the lines with the lowest numbers that fit in some bytes, at
// least those of one number, and the number at which to read on, or 0.
func Fit(lines []Line, bytes int) (fitting []Line, next int) {
	numbers := places(lines)
	order := make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return numbers[a] - numbers[b] })
	last := 0
	for _, i := range order {
		bytes -= len(lines[i].Text) + 1
		if bytes < 0 && last > 0 && numbers[i] > last {
			return Between(lines, 0, last), numbers[i]
		}
		last = numbers[i]
	}
	return lines, 0
}

// Locate names the place of some lines of a part, as a reader would look it
// up: "page 3", "sheet Prices, rows 2-40" or "lines 10-12".
func (d *Document) Locate(p Part, lines []Line) string {
	if p.Recognised && p.Text != "" {
		if d.Kind == Image {
			return "recognised text"
		}
		return fmt.Sprintf("page %d (recognised text)", p.Page)
	}
	first, last := 0, 0
	for _, ln := range lines {
		if ln.Number > 0 && ln.Text != "" {
			first, last = min(cmp.Or(first, ln.Number), ln.Number), max(last, ln.Number)
		}
	}
	unit := "line"
	if p.Rows != nil {
		unit = "row"
	}
	place := fmt.Sprintf("%ss %d-%d", unit, first, last)
	if first == last {
		place = fmt.Sprintf("%s %d", unit, first)
	}
	switch {
	case d.Kind == PDF:
		return fmt.Sprintf("page %d", p.Page)
	case d.Kind == Slides:
		return fmt.Sprintf("slide %d", p.Page)
	case d.Kind == Sheets && first == 0:
		return "sheet " + p.Sheet
	case d.Kind == Sheets:
		return "sheet " + p.Sheet + ", " + place
	case first == 0:
		return ""
	}
	return place
}

// Join returns lines as text. Where they enter a table below its header, that comes first.
func Join(lines []Line) string {
	var b strings.Builder
	for i, ln := range lines {
		switch {
		case ln.Header == "":
		case i == 0:
			b.WriteString(ln.Header + "\n")
		case !ln.continues(lines[i-1]):
			if lines[i-1].Text != "" {
				b.WriteByte('\n')
			}
			b.WriteString(ln.Header + "\n")
		}
		b.WriteString(ln.Text)
		b.WriteByte('\n')
	}
	return strings.Trim(b.String(), "\n")
}

// continues reports whether a line follows its header, or another line of its table.
func (ln Line) continues(above Line) bool {
	return above.Header == ln.Header || above.Text == ln.Header || strings.HasSuffix(ln.Header, "\n"+above.Text)
}

// HasText reports whether a document says anything, besides the names of its
// sheets and the marks for its pictures.
func (d *Document) HasText() bool {
	for _, part := range d.Parts {
		for text := range strings.Lines(part.Text) {
			text = strings.TrimSpace(text)
			if text != "" && !strings.HasPrefix(text, "![](") && (part.Sheet == "" || text != "## "+part.Sheet) {
				return true
			}
		}
	}
	return false
}
