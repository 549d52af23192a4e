package rowtable

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/rawjson"
)

// Parse returns the JSON that a whole table stands for, and any other text as it is. It is for scripted models.
func Parse(text string) string {
	parts := regexp.MustCompile(`^(?:\{(.*)\}\n)?(.+) \(\d+\):\n(.+)\n((?s).*)$`).FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	others, name, columns := parts[1], parts[2], parseLine(parts[3])
	var rows []string
	for line := range strings.SplitSeq(parts[4], "\n") {
		var fields []string
		for i, value := range parseLine(line) {
			if value != "" && i < len(columns) {
				fields = append(fields, columns[i]+":"+value)
			}
		}
		rows = append(rows, "{"+strings.Join(fields, ",")+"}")
	}
	list := "[" + strings.Join(rows, ",") + "]"
	if name == listName {
		return list
	}
	return "{" + strings.TrimPrefix(others+",", ",") + parseLine(name)[0] + ":" + list + "}"
}

// parseLine returns each cell as JSON, or nothing for an empty one.
func parseLine(line string) []string {
	var cells []string
	for more := true; more; {
		cell, _, _ := strings.Cut(line, "|")
		if strings.IndexAny(cell, `"[{`) == 0 {
			var value json.RawMessage
			if json.NewDecoder(strings.NewReader(line)).Decode(&value) == nil {
				cell = string(value)
			}
		}
		line, more = strings.CutPrefix(line[len(cell):], "|")
		if cell != "" && !gjson.Valid(cell) {
			cell = rawjson.Quote(cell)
		}
		cells = append(cells, cell)
	}
	return cells
}
