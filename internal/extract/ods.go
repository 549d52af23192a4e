package extract

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk/internal/grid"
)

const maxRows = 1 << 24 // as in LibreOffice

// An odsFile is read in one pass. An empty row or cell may stand for a million
// others, and costs nothing; one with a value counts as often as it is repeated.
type odsFile struct {
	*odfFile
	book
	cellStyles   map[string]cellStyle
	sheet        *rawSheet // the one being read
	line         int
	columnStyles []string
}

func (f *odfFile) ods() (*Document, error) {
	s := &odsFile{odfFile: f, cellStyles: map[string]cellStyle{}}
	// Old values under tracked-changes and copies under dde-links are passed over.
	err := f.each("content.xml", s.visit,
		"automatic-styles", tagOf+"table", "table-column", "table-row", "shapes", "tracked-changes", "dde-links")
	if err == nil {
		err = s.endSheet()
	}
	if err != nil {
		return nil, err
	}
	return s.document()
}

func (s *odsFile) endSheet() error {
	if s.sheet == nil {
		return nil
	}
	s.sheet.remarks, s.notes = append(s.sheet.remarks, s.notes...), nil
	return s.addSheet(s.reading, s.sheet)
}

func (s *odsFile) visit(e *element) error {
	switch {
	case e.name == "automatic-styles":
		s.addStyles(e)
	case e.name == "table":
		if err := s.endSheet(); err != nil {
			return err
		}
		properties := s.styles[odfStyleKey{"table", e.attr("style-name")}].at("table-properties")
		s.sheet = &rawSheet{name: e.attr("name"), hidden: properties.attr("display") == "false"}
		s.line, s.columnStyles = 0, nil
		const perSheet = 1000 // cells whose cost an empty sheet has
		return s.count(perSheet)
	case s.sheet == nil:
	case e.name == "table-column":
		first := len(s.columnStyles)
		for range repeats(e, "number-columns-repeated", maxColumns-first) {
			s.columnStyles = append(s.columnStyles, e.attr("default-cell-style-name"))
		}
		if isCollapsed(e) {
			s.sheet.hideColumns(first, len(s.columnStyles))
		}
	case e.name == "table-row":
		defer s.spare.put(e)
		return s.rows(e)
	case e.name == "shapes":
		for _, shape := range e.children {
			s.addTextBox(shape)
		}
	}
	return nil
}

func isCollapsed(e *element) bool { return cmp.Or(e.attr("visibility"), "visible") != "visible" }

func (s *odsFile) addTextBox(shape *element) {
	if text := oneLine(s.flat(shape)); text != "" {
		s.sheet.remarks = append(s.sheet.remarks, "Text box: "+text)
	}
}

func (s *odsFile) rows(e *element) error {
	row := grid.Row{Line: s.line + 1}
	column := 0
	for _, c := range e.children {
		times := repeats(c, "number-columns-repeated", maxColumns-column)
		if c.name == "table-cell" && times > 0 {
			s.putCells(&row, c, column, times, e.attr("default-cell-style-name"))
		}
		column += times
	}
	times := repeats(e, "number-rows-repeated", maxRows)
	s.line += times
	if len(row.Cells) == 0 {
		return nil
	}
	if s.cells+times*max(len(row.Cells), maxCells/maxLines) > maxCells {
		return errTooManyCells
	}
	for range times {
		if err := s.addRow(s.sheet, row, isCollapsed(e)); err != nil {
			return err
		}
		row.Line++
	}
	return nil
}

func (s *odsFile) putCells(row *grid.Row, c *element, column, times int, rowStyle string) {
	var lines []string
	for _, child := range c.children {
		switch child.name {
		case "p", "h":
			lines = append(lines, s.paragraph(child))
		case "annotation":
			remark := fmt.Sprintf("Comment on %s%d: %s", grid.ColumnName(column), row.Line, oneLine(s.flat(child)))
			s.sheet.remarks = append(s.sheet.remarks, remark)
		default:
			s.addTextBox(child)
		}
	}
	if len(lines) == 0 && c.attr("value-type") == "" && c.attr("formula") == "" {
		return
	}
	name := cmp.Or(c.attr("style-name"), rowStyle)
	if name == "" && column < len(s.columnStyles) {
		name = s.columnStyles[column]
	}
	style := s.cellStyle(name)
	cell := style.apply(odsCell(c, strings.Join(lines, "\n"), style.format))
	for i := range times {
		put(row, column+i, cell)
	}
	across, down := repeats(c, "number-columns-spanned", maxColumns), repeats(c, "number-rows-spanned", maxRows)
	if across > 1 || down > 1 {
		span := grid.Span{Top: row.Line, Left: column, Bottom: row.Line + down - 1, Right: column + across - 1}
		s.sheet.Merged = append(s.sheet.Merged, span)
	}
}

func (s *odsFile) cellStyle(name string) cellStyle {
	const family = "table-cell"
	style, known := s.cellStyles[name]
	if !known {
		style = cellStyle{
			format: parseFormat(s.formatCode(s.property(family, name, "data-style-name"))),
			struck: s.isStruck(family, name),
			bold:   s.property(family, name, "font-weight") == "bold",
		}
		s.cellStyles[name] = style
	}
	return style
}

// odsCell shows a cell as the same one of an XLSX file would be, and not in the locale of its author.
func odsCell(c *element, shown string, format *numberFormat) sheetCell {
	switch kind := c.attr("value-type"); kind {
	case "float", "percentage", "currency":
		if format == nil && kind != "float" {
			format = &numberFormat{sections: []section{{percent: kind == "percentage", unit: c.attr("currency")}}}
		}
		cell := format.numberCell(c.attr("value"), false)
		if cell.stored.IsText && strings.ContainsAny(shown, "0123456789") {
			cell.text = shown // A style cannot describe every code, such as one with a single zero in front.
		}
		if cell.text != "" {
			return cell
		}
	case "boolean":
		return truthCell(c.flag("boolean-value"))
	case "date":
		return dateCell(c.attr("date-value"))
	case "time":
		length, err := time.ParseDuration(strings.ToLower(strings.Replace(c.attr("time-value"), "PT", "", 1)))
		if err == nil {
			days := length.Seconds() / secondsPerDay
			return sheetCell{text: clockOf(days), stored: grid.Stored{JSON: decimal(days), IsText: true}}
		}
	case "":
		if _, formula, ok := strings.Cut(c.attr("formula"), "="); ok && len(c.children) == 0 {
			return sheetCell{text: "=" + formula}
		}
	}
	return sheetCell{text: cmp.Or(shown, c.attr("string-value"))}
}
