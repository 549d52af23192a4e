package spreadsheet

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// The limits of Excel.
const (
	maxRows        = 1 << 20
	maxColumns     = 1 << 14
	maxCellLength  = 32_767
	maxNameLength  = 31
	maxExactDigits = 15
)

const (
	mainSpace     = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	packageSpace  = "http://schemas.openxmlformats.org/package/2006/"
	relationSpace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	contentType   = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	// XLSXType is the media type of a workbook.
	XLSXType = contentType + "sheet"
)

// The positions of the cell formats in styles.
const (
	styleText = iota + 1
	styleHeader
	styleDate
	styleInteger
)

const styles = `<styleSheet xmlns="` + mainSpace + `">` +
	`<fonts><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
	`<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
	`<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/>` +
	`<xf numFmtId="49" applyNumberFormat="1"/><xf numFmtId="49" fontId="1" applyNumberFormat="1" applyFont="1"/>` +
	`<xf numFmtId="14" applyNumberFormat="1"/><xf numFmtId="1" applyNumberFormat="1"/></cellXfs>` +
	`<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`

// XLSX returns a workbook. A text of the form 2026-03-02 becomes a date, and a number
// with more digits than Excel keeps becomes text. It is written by hand because
// excelize would add over a millisecond to each start of the program.
func XLSX(sheets []Sheet) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	part := func(name string) io.Writer {
		w, _ := archive.Create(name) // A buffer takes everything.
		_, _ = io.WriteString(w, xml.Header)
		return w
	}
	const relation = `<Relationship Id="%s" Type="` + relationSpace + `/%s" Target="%s"/>`
	const override = `<Override PartName="/xl/%s" ContentType="` + contentType + `%s+xml"/>`
	list := ""
	relations := fmt.Sprintf(relation, "styles", "styles", "styles.xml")
	types := fmt.Sprintf(override+override, "workbook.xml", "sheet.main", "styles.xml", "styles")
	names := map[string]bool{}
	for i, sheet := range sheets {
		if !isSheetName(sheet.Name) || names[strings.ToLower(sheet.Name)] {
			return nil, fmt.Errorf(`%q cannot name a sheet: use up to %d characters, none of []:*?/\', and each name once`,
				sheet.Name, maxNameLength)
		}
		names[strings.ToLower(sheet.Name)] = true
		id := "sheet" + strconv.Itoa(i+1)
		path := "worksheets/" + id + ".xml"
		content, err := sheetXML(sheet.Rows)
		if err != nil {
			return nil, err
		}
		_, _ = part("xl/" + path).Write(content)
		list += fmt.Sprintf(`<sheet name="%s" sheetId="%d" r:id="%s"/>`, escape(sheet.Name), i+1, id)
		relations += fmt.Sprintf(relation, id, "worksheet", path)
		types += fmt.Sprintf(override, path, "worksheet")
	}
	const relationList = `<Relationships xmlns="` + packageSpace + `relationships">%s</Relationships>`
	fmt.Fprintf(part("[Content_Types].xml"), `<Types xmlns="%scontent-types"><Default Extension="rels" `+
		`ContentType="application/vnd.openxmlformats-package.relationships+xml"/>%s</Types>`, packageSpace, types)
	fmt.Fprintf(part("_rels/.rels"), relationList, fmt.Sprintf(relation, "book", "officeDocument", "xl/workbook.xml"))
	fmt.Fprintf(part("xl/_rels/workbook.xml.rels"), relationList, relations)
	fmt.Fprintf(part("xl/workbook.xml"), `<workbook xmlns="%s" xmlns:r="%s"><sheets>%s</sheets></workbook>`,
		mainSpace, relationSpace, list)
	fmt.Fprint(part("xl/styles.xml"), styles)
	err := archive.Close()
	return out.Bytes(), err
}

func isSheetName(name string) bool {
	return name != "" && length(name) <= maxNameLength && !strings.ContainsAny(name, `[]:*?/\'`)
}

func sheetXML(rows [][]gjson.Result) ([]byte, error) {
	const narrowest, widest = 10, 60
	var cells bytes.Buffer
	var widths []int
	for y, row := range rows {
		if y == maxRows || len(row) > maxColumns {
			return nil, fmt.Errorf("a sheet holds %d rows and %d columns", maxRows, maxColumns)
		}
		fmt.Fprintf(&cells, `<row r="%d">`, y+1)
		for x, value := range row {
			if x == len(widths) {
				widths = append(widths, narrowest)
			}
			text := Text(value)
			if len(text) > maxCellLength && length(text) > maxCellLength {
				return nil, fmt.Errorf("cell %s%d has more than %d characters", columnName(x), y+1, maxCellLength)
			}
			widths[x] = min(max(widths[x], utf8.RuneCountInString(text)+2), widest)
			if value.Type != gjson.Null {
				fmt.Fprintf(&cells, `<c r="%s%d"%s</c>`, columnName(x), y+1, cellXML(value, y == 0))
			}
		}
		cells.WriteString(`</row>`)
	}
	out := []byte(`<worksheet xmlns="` + mainSpace + `"><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	if len(widths) > 0 {
		out = append(out, `<cols>`...)
		for x, width := range widths {
			out = fmt.Appendf(out, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, x+1, width)
		}
		out = append(out, `</cols>`...)
	}
	return fmt.Appendf(out, `<sheetData>%s</sheetData></worksheet>`, cells.Bytes()), nil
}

// cellXML returns a cell from its attributes to the end of its content.
func cellXML(value gjson.Result, inHeader bool) string {
	const generalDigits = 11 // Excel's general format shows a longer integer as 1.2E+11.
	style := styleText
	day, isDate := serialDay(value.Str)
	switch {
	case inHeader:
		style = styleHeader
	case isDate:
		return fmt.Sprintf(` s="%d"><v>%d</v>`, styleDate, day)
	case value.Type == gjson.True:
		return ` t="b"><v>1</v>`
	case value.Type == gjson.False:
		return ` t="b"><v>0</v>`
	case value.Type == gjson.Number && !strings.ContainsAny(value.Raw, ".eE"):
		digits := len(strings.TrimPrefix(value.Raw, "-"))
		if digits <= generalDigits {
			return `><v>` + value.Raw + `</v>`
		}
		if digits <= maxExactDigits {
			return fmt.Sprintf(` s="%d"><v>%s</v>`, styleInteger, value.Raw)
		}
	case value.Type == gjson.Number && fitsFloat(value):
		return `><v>` + value.Raw + `</v>`
	}
	return fmt.Sprintf(` s="%d" t="inlineStr"><is><t xml:space="preserve">%s</t></is>`, style, escape(Text(value)))
}

// fitsFloat reports whether a decimal loses no digits as a float64.
func fitsFloat(value gjson.Result) bool {
	digits := func(text string) string {
		mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
		return strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0")
	}
	return digits(value.Raw) == digits(strconv.FormatFloat(value.Num, 'e', -1, 64))
}

// serialDay returns the number by which a workbook knows a date.
func serialDay(text string) (int64, bool) {
	const firstYear, dayOf1970 = 1901, 25569
	if len(text) != len(time.DateOnly) {
		return 0, false
	}
	date, err := time.Parse(time.DateOnly, text)
	return date.Unix()/(24*60*60) + dayOf1970, err == nil && date.Year() >= firstYear
}

func columnName(x int) string {
	letter := string(rune('A' + x%26))
	if x < 26 {
		return letter
	}
	return columnName(x/26-1) + letter
}

// length counts as Excel does.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

// escape also spells control characters as a workbook does, _x0001_, and so guards text of that form.
func escape(text string) string {
	var spelled, out strings.Builder
	for i, r := range text {
		looksSpelled := strings.HasPrefix(text[i:], "_x") && len(text) > i+6 && text[i+6] == '_'
		if looksSpelled || r < ' ' && r != '\n' && r != '\t' {
			fmt.Fprintf(&spelled, "_x%04X_", r)
		} else {
			spelled.WriteRune(r)
		}
	}
	_ = xml.EscapeText(&out, []byte(spelled.String())) // A builder takes everything.
	return out.String()
}
