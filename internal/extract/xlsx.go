package extract

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk/internal/textfile"
)

// A workbook is read in one pass over each sheet. Values come as they are
// stored, not as they are displayed: numbers are not rounded, and dates are
// written as 2026-03-01 whatever the locale of the author.
type workbook struct {
	*archive
	strings  []string
	formats  []numberFormat // by cell style
	from1904 bool
	cells    int
}

const maxCells = 10_000_000

var errTooManyCells = fmt.Errorf("%w: more than %d million cells", ErrTooLarge, maxCells/1_000_000)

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
	date1904 := root.at("workbookPr").attr("date1904")
	w := &workbook{archive: a, formats: formatsOf(styles), from1904: date1904 == "1" || date1904 == "true"}
	if shared := links.ofType("sharedStrings"); shared != "" {
		err := a.each(shared, func(e *element) error {
			w.strings = append(w.strings, unescapeCell(e.runText()))
			return w.count(1)
		}, "si")
		if err != nil {
			return nil, err
		}
	}
	doc := &Document{Kind: Sheets}
	for sheet := range root.all("sheet") {
		if link := links[sheet.ref()]; link.kind == "worksheet" {
			part, err := w.worksheet(sheet.attr("name"), link.target)
			if err != nil {
				return nil, err
			}
			doc.Parts = append(doc.Parts, part)
			if strings.HasSuffix(strings.ToLower(sheet.attr("state")), "hidden") {
				doc.Notes = append(doc.Notes, fmt.Sprintf("The sheet %q is hidden in the workbook.", part.Sheet))
			}
		}
	}
	if len(doc.Parts) == 0 {
		return nil, fmt.Errorf("%w: the workbook has no sheet", ErrDamaged)
	}
	return doc, nil
}

func (w *workbook) count(cells int) error {
	if w.cells += cells; w.cells > maxCells {
		return errTooManyCells
	}
	return nil
}

func (w *workbook) worksheet(name, part string) (Part, error) {
	var rows []textfile.Row
	var merged []span
	line := 0
	err := w.each(part, func(e *element) error {
		if e.name == "mergeCell" {
			from, to, _ := strings.Cut(e.attr("ref"), ":")
			var s span
			s.left, s.top = cellPosition(from)
			s.right, s.bottom = cellPosition(to)
			merged = append(merged, s)
			return w.count(1)
		}
		line = cmp.Or(e.number("r"), line+1)
		cells := make([]string, 0, len(e.children))
		column := -1
		for _, c := range e.children {
			if column++; c.attr("r") != "" {
				column, _ = cellPosition(c.attr("r"))
			}
			if value := w.value(c); value != "" && column >= 0 && column < maxColumns {
				cells = append(cells, make([]string, max(0, column+1-len(cells)))...)
				cells[column] = value
			}
		}
		if row := textfile.NewRow(line, cells); len(row.Cells) > 0 {
			rows = append(rows, row)
			return w.count(max(len(cells), maxCells/maxLines))
		}
		return nil
	}, "row", "mergeCell")
	if err != nil {
		return Part{}, err
	}
	slices.SortStableFunc(rows, func(a, b textfile.Row) int { return cmp.Compare(a.Line, b.Line) })
	return w.sheet(name, rows, merged)
}

// cellPosition turns "C12" into column 2 and row 12.
func cellPosition(ref string) (column, row int) {
	digits := strings.TrimLeftFunc(ref, func(r rune) bool { return 'A' <= r && r <= 'Z' })
	for _, letter := range ref[:min(len(ref)-len(digits), 4)] {
		column = column*26 + int(letter-'A') + 1
	}
	row, _ = strconv.Atoi(digits)
	return column - 1, row
}

func (w *workbook) value(c *element) string {
	stored := c.at("v").text()
	switch kind := c.attr("t"); {
	case kind == "inlineStr":
		return unescapeCell(c.at("is").runText())
	case stored == "" && kind != "str" && c.at("f").text() != "": // written by a program, and never calculated
		return "=" + c.at("f").text()
	case kind == "s":
		if i, err := strconv.Atoi(stored); err == nil && i >= 0 && i < len(w.strings) {
			return w.strings[i]
		}
		return ""
	case kind == "b" && stored == "1":
		return "TRUE"
	case kind == "b":
		return "FALSE"
	case kind == "d":
		return strings.Replace(strings.TrimSuffix(strings.TrimSuffix(stored, "Z"), "T00:00:00"), "T", " ", 1)
	case kind != "" && kind != "n":
		return unescapeCell(stored)
	}
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	var format numberFormat
	if style := c.number("s"); style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	return format.write(number, stored, w.from1904)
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

// A numberFormat holds what a cell's format adds to the meaning of its number.
type numberFormat struct {
	date, clock, duration, percent bool
	digits                         int    // a code, such as a postcode, with zeros in front
	unit                           string // currency or unit
}

func formatsOf(styles *element) []numberFormat {
	codes := map[int]string{9: "%", 10: "%", 22: "d h", 45: "h", 46: "[h]", 47: "h"}
	for id := 14; id <= 17; id++ {
		codes[id], codes[id+4] = "d", "h"
	}
	for format := range styles.at("numFmts").all("numFmt") {
		codes[format.number("numFmtId")] = format.attr("formatCode")
	}
	var formats []numberFormat
	for style := range styles.at("cellXfs").all("xf") {
		formats = append(formats, parseFormat(codes[style.number("numFmtId")]))
	}
	return formats
}

var formatLiteral = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\\(.)|([$€£¥])|[_*].|\[[^\]]*\]|(?i:general)`)
})

func parseFormat(code string) numberFormat {
	code, _, _ = strings.Cut(code[:min(len(code), 255)], ";")
	var f numberFormat
	for _, literal := range formatLiteral().FindAllStringSubmatch(code, -1) {
		f.unit += strings.Join(literal[1:], "")
	}
	f.unit = strings.Trim(f.unit, " -+().,/")
	bare := strings.ToLower(formatLiteral().ReplaceAllString(code, ""))
	f.duration = strings.Contains(strings.ToLower(code), "[h") || strings.Contains(code, "[m")
	f.clock = strings.ContainsAny(bare, "hs")
	f.date = strings.ContainsAny(bare, "dy") || !f.clock && strings.Contains(bare, "m")
	f.percent = strings.Contains(bare, "%")
	if strings.HasSuffix(strings.TrimSpace(bare), ",") {
		f.unit = "" // it belongs to the number in thousands
	}
	if strings.Trim(bare, "0") == "" {
		f.digits = len(bare)
	}
	return f
}

func (f numberFormat) write(number float64, stored string, from1904 bool) string {
	const lastDate, day = 2958465, 24 * 60 * 60
	if (f.date || f.clock || f.duration) && number >= 0 && number <= lastDate {
		seconds := int64(math.Round(number * day))
		if f.duration || !f.date && number < 1 {
			return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), ":00")
		}
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if from1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		return strings.TrimSuffix(time.Unix(epoch.Unix()+seconds, 0).UTC().Format(time.DateTime), " 00:00:00")
	}
	if f.percent {
		return decimal(number*100) + "%"
	}
	if strings.ContainsAny(stored, "eE") || strings.Contains(stored, ".") && (len(stored) > 15 || strings.HasSuffix(stored, "0")) {
		stored = decimal(number)
	}
	if number >= 0 && number == math.Trunc(number) {
		stored = strings.Repeat("0", max(0, f.digits-len(stored))) + stored
	}
	if f.unit != "" {
		return stored + " " + f.unit
	}
	return stored
}

// decimal writes the 15 digits that a spreadsheet keeps, so that 0.1+0.2 is 0.3.
func decimal(number float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	if size := math.Abs(rounded); size != 0 && (size < 1e-9 || size >= 1e21) {
		return strconv.FormatFloat(rounded, 'g', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
