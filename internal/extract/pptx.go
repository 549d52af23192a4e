package extract

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

func (a *archive) pptx(main string) (*Document, error) {
	links, err := a.links(main)
	if err != nil {
		return nil, err
	}
	root, err := a.tree(main)
	if err != nil {
		return nil, err
	}
	doc := &Document{Kind: Slides}
	for id := range root.at("sldIdLst").all("sldId") {
		if len(doc.Parts) == maxPages {
			return nil, fmt.Errorf("%w: more than %d slides", errTooLarge, maxPages)
		}
		text, err := a.slide(links[id.ref()].target)
		if err != nil {
			return nil, err
		}
		if err := a.spend(len(text)); err != nil {
			return nil, err
		}
		doc.Parts = append(doc.Parts, Part{Page: len(doc.Parts) + 1, Text: text})
	}
	return doc, nil
}

func (a *archive) slide(part string) (string, error) {
	links, err := a.links(part)
	if err != nil {
		return "", err
	}
	var title, hidden string
	var blocks []string
	err = a.each(part, func(slide *element) error {
		if show := slide.attr("show"); show != "" && !slide.flag("show") {
			hidden = "(This slide is hidden in the show.)\n\n"
		}
		for shape := range slide.all("sp", "pic", "graphicFrame") {
			text, err := a.shape(shape, links)
			if err != nil {
				return err
			}
			switch role := shape.first("ph").attr("type"); {
			case text == "" || role == "sldNum":
			case title == "" && (role == "title" || role == "ctrTitle"):
				title = "# " + oneLine(text) + "\n\n"
			default:
				blocks = append(blocks, text)
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	notes, err := a.tree(links.ofType("notesSlide"))
	for shape := range notes.all("sp") {
		if text := paragraphs(shape); text != "" && shape.first("ph").attr("type") == "body" {
			blocks = append(blocks, "Speaker's notes: "+text)
		}
	}
	comments, commentsErr := a.tree(links.ofType("comments"))
	for c := range comments.all("cm") {
		blocks = append(blocks, comment("", oneLine(c.at("text").text()+paragraphs(c))))
	}
	return title + hidden + strings.Join(blocks, "\n\n"), cmp.Or(err, commentsErr)
}

func (a *archive) shape(shape *element, links links) (string, error) {
	if shape.name == "pic" {
		properties := shape.first("cNvPr")
		ext := strings.Replace(path.Ext(links[shape.first("blip").attr("embed")].target), "jpeg", "jpg", 1)
		return imageMark(properties.attr("descr"), strings.ReplaceAll(properties.attr("name"), " ", "")+ext), nil
	}
	if table := shape.first("tbl"); table != nil {
		return a.slideTable(table)
	}
	if chart := shape.first("chart"); chart != nil {
		return a.figure(links[chart.ref()])
	}
	if diagram := shape.first("relIds"); diagram != nil {
		return a.figure(links[diagram.attr("dm")])
	}
	return paragraphs(shape), nil
}

func paragraphs(e *element) string {
	var lines []string
	var counts [listLevels]int
	for p := range e.all("p") {
		text, level := strings.TrimSpace(p.runText()), clampLevel(p.at("pPr").number("lvl"))
		if text == "" {
			continue
		}
		if numbered := p.at("pPr", "buAutoNum"); numbered != nil {
			format := map[string]string{
				"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman",
			}[fmt.Sprintf("%.7s", numbered.attr("type"))]
			text = formatNumber(max(numbered.number("startAt"), 1)+counts[level], format) + ". " + text
			counts[level]++
			clear(counts[level+1:])
		} else {
			clear(counts[level:])
		}
		lines = append(lines, strings.Repeat("  ", level)+text)
	}
	return strings.Join(lines, "\n")
}

func (a *archive) slideTable(table *element) (string, error) {
	var rows [][]string
	var above []string
	for tr := range table.all("tr") {
		var row []string
		for tc := range tr.all("tc") {
			text := paragraphs(tc)
			if tc.flag("vMerge") && len(row) < len(above) {
				text = above[len(row)]
			} else if tc.flag("hMerge") && len(row) > 0 {
				text = row[len(row)-1]
			}
			row = append(row, text)
		}
		rows, above = append(rows, row), row
	}
	return a.textTable(rows)
}
