package extract

import (
	"cmp"
	"slices"
	"strings"
)

// odtBlocks are the elements of a text that are read one by one. What tracked
// changes have deleted is kept under tracked-changes, and so is left out.
var odtBlocks = []string{"p", "h", "list", "table", "section", "frame", "forms", "automatic-styles", "tracked-changes"}

type odtFile struct {
	*odfFile
	blocks   []string
	counts   map[string]*[listLevels]int // by list style: the items so far at each level
	byID     map[string]*[listLevels]int // the same by list, for one that continues another
	headings [listLevels]int
}

// An odtList is the place of an item in a list.
type odtList struct {
	style  *element
	level  int
	counts *[listLevels]int
}

func (f *odfFile) odt() (*Document, error) {
	t := &odtFile{odfFile: f, counts: map[string]*[listLevels]int{}, byID: map[string]*[listLevels]int{}}
	if err := f.each("content.xml", t.block, odtBlocks...); err != nil {
		return nil, err
	}
	var margins []string
	for margin := range f.master.all("header", "header-first", "header-left", "footer", "footer-first", "footer-left") {
		text := oneLine(f.flat(margin))
		if text != "" && margin.attr("display") != "false" {
			margins = append(margins, text)
		}
	}
	margins = append(f.notes, slices.Compact(margins)...)
	if len(margins) > 0 {
		t.blocks = append(append(t.blocks, "# Notes, headers and footers"), margins...)
	}
	return textDocument(strings.Join(t.blocks, "\n\n")), nil
}

func (t *odtFile) add(text string) error {
	const perParagraph = 32 // bytes of memory besides its text
	if strings.TrimSpace(text) != "" {
		t.blocks = append(t.blocks, text)
	}
	return t.spend(len(text) + perParagraph)
}

func (t *odtFile) block(e *element) error {
	switch e.name {
	case "automatic-styles":
		t.addStyles(e)
	case "forms":
		for box := range e.all("checkbox", "radio") {
			t.boxes[box.attr("id")] = box.attr("current-state") == "checked" || box.flag("current-selected")
		}
	case "p":
		text, style := t.paragraph(e), e.attr("style-name")
		if text != "" && (style == "Title" || t.property("paragraph", style, "parent-style-name") == "Title") {
			text = "# " + oneLine(text)
		}
		return t.add(text)
	case "h":
		return t.heading(e, "")
	case "frame":
		return t.add(strings.TrimSpace(t.drawing(e)))
	case "list":
		return t.list(e, t.beginList(e))
	case "table":
		return t.odtTable(e)
	case "section":
		for inner := range e.all(odtBlocks...) {
			if e.attr("display") == "none" {
				break
			}
			if err := t.block(inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// heading takes its number from a list that it is in, or else from the outline of the text.
func (t *odtFile) heading(h *element, label string) error {
	level, text := clampLevel(h.number("outline-level")-1), oneLine(t.paragraph(h))
	if text == "" {
		return nil
	}
	if label == "" && !h.flag("is-list-header") {
		label = odtList{t.styles[odfStyleKey{family: "outline"}], level, &t.headings}.next(h)
	}
	return t.add(strings.Repeat("#", min(level+1, 6)) + " " + strings.TrimLeft(label+" "+text, " "))
}

func (t *odtFile) beginList(list *element) odtList {
	name := cmp.Or(list.attr("style-name"),
		t.property("paragraph", list.first("p").attr("style-name"), "list-style-name"))
	counts := t.byID[list.attr("continue-list")]
	if counts == nil && list.flag("continue-numbering") {
		counts = t.counts[name]
	}
	if counts == nil {
		counts = new([listLevels]int)
	}
	t.counts[name] = counts
	if id := list.attr("id"); id != "" {
		t.byID[id] = counts
	}
	return odtList{style: t.styles[odfStyleKey{"list", name}], counts: counts}
}

func (t *odtFile) list(e *element, l odtList) error {
	for _, item := range e.children {
		for i, content := range item.children {
			label := ""
			if i == 0 && item.name == "list-item" && content.name != "list" {
				label = l.next(item)
			}
			if err := t.listContent(content, l, label); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *odtFile) listContent(content *element, l odtList, label string) error {
	switch content.name {
	case "list":
		l.level = clampLevel(l.level + 1)
		return t.list(content, l)
	case "h":
		return t.heading(content, label)
	case "p":
		if text := t.paragraph(content); text != "" {
			return t.add(strings.Repeat("  ", l.level) + strings.TrimLeft(label+" "+text, " "))
		}
	}
	return nil
}

// next counts an item, and returns its label, such as "§ 2.1".
func (l odtList) next(item *element) string {
	var levels [listLevels]*element
	for level := range l.style.all("list-level-style-number", "outline-level-style") {
		if n := level.number("level"); 1 <= n && n <= listLevels {
			levels[n-1] = level
		}
	}
	start := func(i int) int { return cmp.Or(levels[i].number("start-value"), 1) }
	l.counts[l.level]++
	if item.attr("start-value") != "" {
		l.counts[l.level] = item.number("start-value") - start(l.level) + 1
	}
	clear(l.counts[l.level+1:])
	own := levels[l.level]
	if own == nil && item.name == "list-item" {
		return "-"
	}
	if own.attr("num-format") == "" {
		return ""
	}
	formats := map[string]string{"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
	var numbers []string
	for i := l.level + 1 - repeats(own, "display-levels", l.level+1); i <= l.level; i++ {
		numbers = append(numbers, formatNumber(start(i)+max(l.counts[i], 1)-1, formats[levels[i].attr("num-format")]))
	}
	return own.attr("num-prefix") + strings.Join(numbers, ".") + own.attr("num-suffix")
}

func (t *odtFile) odtTable(table *element) error {
	var rows [][]string
	var above odtRow
	for tr := range table.all("table-row") {
		for range repeats(tr, "number-rows-repeated", maxSpan) {
			above = t.row(tr, above)
			if err := t.spend(16 * len(above.texts)); err != nil {
				return err
			}
			// A row that a tracked change has deleted stays as an empty one.
			if slices.ContainsFunc(above.texts, func(text string) bool { return text != "" }) {
				rows = append(rows, above.texts)
			}
		}
	}
	text, err := t.textTable(rows)
	if err != nil {
		return err
	}
	return t.add(text)
}

// An odtRow has for each column its text, and how many rows below that covers too.
type odtRow struct {
	texts []string
	reach []int
}

func (t *odtFile) row(tr *element, above odtRow) (row odtRow) {
	for _, cell := range tr.children {
		text, reach := oneLine(t.flat(cell)), cell.number("number-rows-spanned")-1
		for range repeats(cell, "number-columns-repeated", min(maxSpan, maxColumns-len(row.texts))) {
			switch column := len(row.texts); {
			case cell.name != "covered-table-cell":
			case column < len(above.texts) && above.reach[column] > 0:
				text, reach = above.texts[column], above.reach[column]-1
			case column > 0:
				text, reach = row.texts[column-1], row.reach[column-1]
			}
			row.texts, row.reach = append(row.texts, text), append(row.reach, reach)
		}
	}
	return row
}
