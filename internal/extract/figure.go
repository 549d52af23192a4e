package extract

import (
	"cmp"
	"fmt"
	"slices"
)

// figure returns the text of a diagram, or the data of a chart as a table with a column for each series.
func (a *archive) figure(part link) (string, error) {
	const maxPoints, maxSeries = 10_000, 255
	root, err := a.tree(part.target)
	if err != nil || part.kind == "diagramData" {
		return paragraphs(root), err
	}
	rows := [][]string{{"Category"}}
	put := func(values *element, column int) {
		code := values.first("formatCode")
		format := parseFormat(code.text())
		levels := slices.Collect(values.all("lvl")) // of categories, the innermost first
		if len(levels) == 0 {
			levels = []*element{values}
		}
		for depth, level := range levels[:min(len(levels), listLevels)] {
			texts := map[int]string{}
			for point := range level.all("pt") {
				text := point.at("v").text()
				if code != nil {
					text = format.numberCell(text, false).text
				}
				if i := point.number("idx") + 1; i > 0 && i <= maxPoints {
					texts[i], rows = text, append(rows, make([][]string, max(0, i+1-len(rows)))...)
				}
			}
			for i, group := 1, ""; i < len(rows) && len(texts) > 0; i++ {
				rows[i] = append(rows[i], make([]string, max(0, column+1-len(rows[i])))...)
				group = cmp.Or(texts[i], group)
				if depth > 0 {
					rows[i][column] = fmt.Sprintf("%.100s %s", group, rows[i][column])
				} else {
					rows[i][column] = cmp.Or(texts[i], rows[i][column])
				}
			}
		}
	}
	for series := range root.all("ser") {
		if len(rows[0]) > maxSeries {
			break
		}
		put(series.at("cat"), 0)
		put(series.at("xVal"), 0)
		put(series.at("val"), len(rows[0]))
		put(series.at("yVal"), len(rows[0]))
		rows[0] = append(rows[0], series.at("tx").first("v").text())
	}
	table, err := a.table(rows)
	return "Chart: " + oneLine(root.at("chart", "title").runText()) + "\n\n" + table, err
}
