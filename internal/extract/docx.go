package extract

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type wordFile struct {
	*archive
	links     links
	styles    map[string]*element
	numbering *numbering
	meanings  map[string][]*element        // by style: the properties of its runs that change what they say
	marks     map[string]map[string]string // of notes, by kind and id
}

func (a *archive) docx(main string) (*Document, error) {
	links, err := a.links(main)
	if err != nil {
		return nil, err
	}
	styles, err := a.tree(links.ofType("styles"))
	if err != nil {
		return nil, err
	}
	lists, err := a.tree(links.ofType("numbering"))
	if err != nil {
		return nil, err
	}
	w := &wordFile{
		a, links, map[string]*element{}, newNumbering(lists), map[string][]*element{}, map[string]map[string]string{},
	}
	for style := range styles.all("style") {
		w.styles[style.attr("styleId")] = style
	}
	for id, style := range w.styles {
		for _, name := range []string{"vanish", "vertAlign", "strike", "dstrike"} {
			if found := w.inherited(style, "rPr", name); found != nil {
				w.meanings[id] = append(w.meanings[id], found)
			}
		}
	}
	var blocks []string
	err = a.each(main, func(e *element) error {
		text, err := w.block(e)
		if text != "" {
			blocks = append(blocks, text)
		}
		return err
	}, "p", "tbl")
	if err != nil {
		return nil, err
	}
	margins, err := w.margins()
	if len(margins) > 0 {
		blocks = append(append(blocks, "# Notes, headers and footers"), margins...)
	}
	return textDocument(strings.Join(blocks, "\n\n")), err
}

// margins returns the text around the body: notes, comments, headers, footers and figures.
func (w *wordFile) margins() (texts []string, err error) {
	for _, part := range slices.SortedFunc(maps.Values(w.links),
		func(a, b link) int { return cmp.Compare(a.target, b.target) }) {
		var found []string
		switch part.kind {
		case "chart", "diagramData":
			found = []string{""}
			found[0], err = w.figure(part)
		case "footnotes", "endnotes", "comments", "header", "footer":
			found, err = w.margin(part)
		}
		if err != nil {
			return nil, err
		}
		texts = append(texts, found...)
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	}), nil
}

func (w *wordFile) margin(part link) (texts []string, err error) {
	w.links, err = w.archive.links(part.target)
	if err != nil {
		return nil, err
	}
	root, err := w.tree(part.target)
	if part.kind == "header" || part.kind == "footer" {
		return []string{w.flat(root)}, err
	}
	for note := range root.all("footnote", "endnote", "comment") {
		text, mark := w.flat(note), w.marks[note.name][note.attr("id")]
		if note.name == "comment" {
			text = comment(note.attr("author"), text)
		}
		if mark != "" {
			texts = append(texts, mark+": "+text)
		} else if note.name == "comment" { // any other belongs to deleted text
			texts = append(texts, text)
		}
	}
	return texts, err
}

func (w *wordFile) block(e *element) (string, error) {
	if e.name == "tbl" {
		return w.wordTable(e)
	}
	text := w.paragraph(e)
	if level := w.headingLevel(e); level > 0 && text != "" {
		text = strings.Repeat("#", min(level, 6)) + " " + oneLine(text)
	}
	const perParagraph = 32 // bytes of memory besides its text
	return text, w.spend(len(text) + perParagraph)
}

func (w *wordFile) paragraph(p *element) string {
	text := strings.TrimSpace(w.inline(p, p.at("pPr", "pStyle").attr("val")))
	list := w.property(p, "numPr")
	if text == "" || list == nil {
		return text
	}
	return w.numbering.next(list.at("numId").attr("val"), list.at("ilvl").number("val")) + text
}

// property finds a paragraph's property on itself or in its style.
func (w *wordFile) property(p *element, name string) *element {
	if own := p.at("pPr", name); own != nil {
		return own
	}
	return w.inherited(w.styles[p.at("pPr", "pStyle").attr("val")], "pPr", name)
}

// inherited finds a property in a style or in those that it builds on.
func (w *wordFile) inherited(style *element, path ...string) *element {
	const longestChain = 10
	for range longestChain {
		if found := style.at(path...); found != nil || style == nil {
			return found
		}
		style = w.styles[style.at("basedOn").attr("val")]
	}
	return nil
}

func (w *wordFile) headingLevel(p *element) int {
	const bodyLevel = 9
	// The id of a style is translated, its name is not.
	name := strings.ToLower(w.styles[p.at("pPr", "pStyle").attr("val")].at("name").attr("val"))
	if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil {
		return level
	}
	if outline := w.property(p, "outlineLvl"); outline != nil && outline.number("val") < bodyLevel {
		return outline.number("val") + 1
	}
	if name == "title" {
		return 1
	}
	return 0
}

// flat returns the paragraphs below an element as one line.
func (w *wordFile) flat(e *element) string {
	var texts []string
	for p := range e.all("p") {
		texts = append(texts, w.paragraph(p))
	}
	return oneLine(strings.Join(texts, " "))
}

func (w *wordFile) wordTable(table *element) (string, error) {
	var rows [][]string
	var above []string
	for tr := range table.all("tr") {
		if tr.at("trPr", "del") != nil {
			continue
		}
		row := make([]string, min(max(tr.at("trPr", "gridBefore").number("val"), 0), maxSpan))
		for tc := range tr.all("tc") {
			text := w.flat(tc)
			merge := tc.at("tcPr", "vMerge")
			if merge != nil && merge.attr("val") != "restart" && len(row) < len(above) {
				text = above[len(row)]
			}
			row = append(row, slices.Repeat([]string{text}, clampSpan(tc.at("tcPr", "gridSpan").number("val")))...)
		}
		if err := w.spend(len(row)); err != nil {
			return "", err
		}
		rows, above = append(rows, row), row
	}
	return w.textTable(rows)
}
