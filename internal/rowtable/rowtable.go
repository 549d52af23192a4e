// Package rowtable writes the rows in a JSON value as a table, which a model
// reads in far fewer tokens, since the names stand only once.
//
//	{"page":1}
//	rows (2):
//	number|note|total
//	R-1|""|12.50
//	R-2|"a|b"|null
//
// A cell is JSON, except that a text goes without quotes where it cannot be taken
// for anything else. A cell is empty only if its row lacks the field.
package rowtable

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// listName heads the table of a value that is itself the list.
const listName = "A list"

// A Table is the text of a value, which ends in one line for each of its rows.
type Table struct {
	Text string
	Rows int
}

// Of returns the table for a list of objects, or for an object with such a list
// among its fields. It reports false for any other value, or if a table saves nothing.
func Of(value json.RawMessage) (Table, bool) {
	whole := gjson.ParseBytes(value)
	name, list := longestList(whole)
	rows := list.Array()
	columns, uniform := Columns(rows)
	// Rows that have little in common would give a table of empty cells.
	if !uniform || len(rows) < 2 || len(columns) == 0 || len(rows)*len(columns) > len(list.Raw) {
		return Table{}, false
	}

	var text strings.Builder
	if whole.IsArray() {
		fmt.Fprintf(&text, "%s (%d):\n", listName, len(rows))
	} else {
		writeOtherFields(&text, whole, name)
		fmt.Fprintf(&text, "%s (%d):\n", cell(name), len(rows))
	}
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = cell(column)
	}
	text.WriteString(strings.Join(cells, "|"))
	for _, row := range Cells(rows, columns) {
		for i, value := range row {
			cells[i] = cell(value)
		}
		text.WriteString("\n" + strings.Join(cells, "|"))
	}
	return Table{Text: text.String(), Rows: len(rows)}, text.Len() < len(value)
}

// Head returns how much of a table's text holds its first whole rows, within a number
// of bytes and, unless that is zero, of rows. It also returns how many rows those are.
func Head(text string, maxBytes, maxRows int) (size, rows int) {
	// Before the rows come any other fields, the count and the header.
	rows = -2
	if strings.HasPrefix(text, "{") {
		rows--
	}
	for line := range strings.Lines(text) {
		if size+len(line) > maxBytes || maxRows > 0 && rows == maxRows {
			break
		}
		size += len(line)
		rows++
	}
	return size, max(rows, 0)
}

// longestList returns the value if it is a list, or else its longest field that is one.
func longestList(whole gjson.Result) (name, list gjson.Result) {
	if !whole.IsObject() {
		return name, whole
	}
	for key, value := range whole.ForEach {
		if value.IsArray() && len(value.Raw) > len(list.Raw) {
			name, list = key, value
		}
	}
	return name, list
}

func writeOtherFields(text *strings.Builder, whole, except gjson.Result) {
	var fields []string
	for key, value := range whole.ForEach {
		if key.Index != except.Index {
			fields = append(fields, key.Raw+":"+value.Raw)
		}
	}
	if len(fields) > 0 {
		fmt.Fprintf(text, "{%s}\n", strings.Join(fields, ","))
	}
}

// Columns returns the names of the rows' fields as they first appear, and whether every row is an object.
func Columns(rows []gjson.Result) (columns []gjson.Result, allObjects bool) {
	seen := map[string]bool{}
	for _, row := range rows {
		if !row.IsObject() {
			return nil, false
		}
		for key := range row.ForEach {
			if !seen[key.Str] {
				seen[key.Str] = true
				columns = append(columns, key)
			}
		}
	}
	return columns, true
}

// Cells returns each row's value for each column. One that a row lacks does not exist.
func Cells(rows, columns []gjson.Result) [][]gjson.Result {
	position := make(map[string]int, len(columns))
	for i, column := range columns {
		position[column.Str] = i
	}
	cells := make([][]gjson.Result, len(rows))
	for i, row := range rows {
		cells[i] = make([]gjson.Result, len(columns))
		for key, value := range row.ForEach {
			cells[i][position[key.Str]] = value
		}
	}
	return cells
}

func cell(value gjson.Result) string {
	if value.Type == gjson.String && isPlain(value.Str) {
		return value.Str
	}
	return value.Raw
}

// isPlain reports whether a text is the same text without its quotes.
func isPlain(text string) bool {
	if text == "" || text != strings.TrimSpace(text) || strings.ContainsAny(text[:1], `"[{`) {
		return false
	}
	breaksTable := func(r rune) bool { return r == '|' || !unicode.IsGraphic(r) }
	return !strings.ContainsFunc(text, breaksTable) && !gjson.Valid(text)
}
