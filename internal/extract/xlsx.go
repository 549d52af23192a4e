package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/werk/werk/internal/grid"
)

// A workbook is an XLSX file, which is read in one pass over each sheet.
type workbook struct {
	*archive
	book
	strings  []string
	styles   []cellStyle
	from1904 bool
	stale    bool // a program has written the file, and left its formulas to be calculated
}

// A cellStyle holds what the look of a cell says.
type cellStyle struct {
	format       *numberFormat
	struck, bold bool
}

func (a *archive) xlsx(main string) (*Document, error) {
	links, err := a.links(main)
	if err != nil {
		return nil, err
	}
	root, err := a.tree(main)
	if err != nil {
		return nil, err
	}
	styles, err := a.tree(links.ofType("styles"))
	if err != nil {
		return nil, err
	}
	w := &workbook{
		archive: a, styles: cellStylesOf(styles),
		from1904: root.at("workbookPr").flag("date1904"), stale: root.at("calcPr").flag("fullCalcOnLoad"),
	}
	if shared := links.ofType("sharedStrings"); shared != "" {
		err := a.each(shared, func(e *element) error {
			w.strings = append(w.strings, unescapeCell(e.runText()))
			w.spare.put(e)
			return w.count(1)
		}, "si")
		if err != nil {
			return nil, err
		}
	}
	for entry := range root.all("sheet") {
		link := links[entry.ref()]
		if link.kind != "worksheet" {
			continue
		}
		hidden := strings.HasSuffix(strings.ToLower(entry.attr("state")), "hidden")
		err := w.worksheet(&rawSheet{name: entry.attr("name"), hidden: hidden}, link.target)
		if err != nil {
			return nil, err
		}
	}
	return w.document()
}

func cellStylesOf(styles *element) []cellStyle {
	codes := map[int]string{9: "0%", 10: "0%", 22: "d h", 32: "h", 33: "h", 45: "h", 46: "[h]", 47: "h"}
	for _, id := range []int{14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58} {
		codes[id] = "d"
	}
	for id := 18; id <= 21; id++ {
		codes[id] = "h"
	}
	for format := range styles.at("numFmts").all("numFmt") {
		codes[format.number("numFmtId")] = format.attr("formatCode")
	}
	fonts := slices.Collect(styles.at("fonts").all("font"))
	formats := map[int]*numberFormat{}
	var all []cellStyle
	for xf := range styles.at("cellXfs").all("xf") {
		id := xf.number("numFmtId")
		if formats[id] == nil {
			formats[id] = parseFormat(codes[id])
		}
		style := cellStyle{format: formats[id]}
		if font := xf.number("fontId"); font >= 0 && font < len(fonts) {
			style.struck, style.bold = fonts[font].at("strike").isOn(), fonts[font].at("b").isOn()
		}
		all = append(all, style)
	}
	return all
}

func (w *workbook) worksheet(sheet *rawSheet, part string) error {
	line := 0
	err := w.each(part, func(e *element) error {
		defer w.spare.put(e)
		switch e.name {
		case "mergeCell":
			from, to, _ := strings.Cut(e.attr("ref"), ":")
			var s grid.Span
			s.Left, s.Top = grid.Position(from)
			s.Right, s.Bottom = grid.Position(to)
			sheet.Merged = append(sheet.Merged, s)
			return w.count(1)
		case "col":
			if e.flag("hidden") {
				sheet.hideColumns(max(e.number("min"), 1)-1, e.number("max"))
			}
			return nil
		}
		line = cmp.Or(e.number("r"), line+1)
		return w.addRow(sheet, w.row(e, line), e.flag("hidden"))
	}, "row", "mergeCell", "col")
	if err != nil {
		return err
	}
	sheet.remarks, err = w.comments(part)
	if err != nil {
		return err
	}
	return w.addSheet(w.reading, sheet)
}

// hideColumns notes the columns from first up to, but without, end.
func (s *rawSheet) hideColumns(first, end int) {
	for column := first; column < end && len(s.hiddenColumns) < maxColumns; column++ {
		s.hiddenColumns = append(s.hiddenColumns, column)
	}
}

func (w *workbook) row(e *element, line int) grid.Row {
	const usualWidth = 64 // A row may list thousands of cells that have only a style.
	row := grid.Row{Line: line, Cells: make([]string, 0, min(len(e.children), usualWidth))}
	column := -1
	for _, c := range e.children {
		column++
		if reference := c.attr("r"); reference != "" {
			column, _ = grid.Position(reference)
		}
		var style cellStyle
		if i := c.number("s"); i >= 0 && i < len(w.styles) {
			style = w.styles[i]
		}
		put(&row, column, style.apply(w.cell(c, style.format)))
	}
	return row
}

func (s cellStyle) apply(cell sheetCell) sheetCell {
	cell.bold = s.bold
	if s.struck {
		return cell.crossedOut()
	}
	return cell
}

// comments returns what is written over a sheet: comments and text boxes.
func (w *workbook) comments(sheet string) (comments []string, err error) {
	links, err := w.links(sheet)
	if err != nil {
		return nil, err
	}
	root, err := w.tree(links.ofType("comments"))
	for comment := range root.all("comment") {
		comments = append(comments, "Comment on "+oneLine(comment.attr("ref")+": "+comment.runText()))
	}
	drawing, drawingErr := w.tree(links.ofType("drawing"))
	for box := range drawing.all("txBody") {
		if text := oneLine(paragraphs(box)); text != "" {
			comments = append(comments, "Text box: "+text)
		}
	}
	return comments, cmp.Or(err, drawingErr)
}

func (w *workbook) cell(c *element, format *numberFormat) sheetCell {
	stored, kind := c.at("v").text(), c.attr("t")
	uncalculated := stored == "" && kind != "str" || stored == "0" && w.stale
	switch {
	case kind == "inlineStr":
		return format.textCell(unescapeCell(c.at("is").runText()))
	case uncalculated && c.at("f").text() != "":
		return sheetCell{text: "=" + c.at("f").text()}
	case kind == "s":
		if i, err := strconv.Atoi(stored); err == nil && i >= 0 && i < len(w.strings) {
			return format.textCell(w.strings[i])
		}
		return sheetCell{}
	case kind == "b":
		return truthCell(stored == "1")
	case kind == "d":
		return dateCell(stored)
	case kind != "" && kind != "n":
		return sheetCell{text: unescapeCell(stored)}
	}
	return format.numberCell(stored, w.from1904)
}

func truthCell(value bool) sheetCell {
	stored := strconv.FormatBool(value)
	return sheetCell{text: strings.ToUpper(stored), stored: grid.Stored{JSON: stored}}
}

// dateCell takes a date of ISO 8601, with or without a time.
func dateCell(stored string) sheetCell {
	stored = strings.TrimSuffix(strings.TrimSuffix(stored, "Z"), "T00:00:00")
	return sheetCell{text: strings.Replace(stored, "T", " ", 1)}
}

var cellEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

func unescapeCell(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return cellEscape().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}
