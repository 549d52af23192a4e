package extract

import (
	"cmp"
	"fmt"
	"strings"
)

// A Line is a line of a part, with what is needed to understand it alone.
type Line struct {
	Text   string
	Number int    // its row in a sheet or CSV file, else its line, from 1; 0 for what a sheet does not have
	Level  int    // of a heading, else 0
	Header string // of the table in whose body it is: two lines
}

// Lines splits a part.
func (p Part) Lines() []Line {
	if p.Text == "" {
		return nil
	}
	texts := strings.Split(p.Text, "\n")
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
		case i > 0 && strings.Contains(texts[i-1], "|") && strings.Contains(text, "|") && strings.Contains(text, "-") && strings.Trim(text, "|-: ") == "":
			header = texts[i-1] + "\n" + text
		case strings.HasPrefix(rest, " ") && len(text)-len(rest) <= 6 && len(rest) < 300:
			ln.Level = len(text) - len(rest)
		}
		lines[i] = ln
	}
	return lines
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
			first, last = cmp.Or(first, ln.Number), ln.Number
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

// Join returns lines as text. Where they begin inside a table, its header comes first.
func Join(lines []Line) string {
	var b strings.Builder
	for i, ln := range lines {
		if i == 0 && ln.Header != "" {
			b.WriteString(ln.Header + "\n")
		}
		b.WriteString(ln.Text)
		b.WriteByte('\n')
	}
	return strings.Trim(b.String(), "\n")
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
