// Package spreadsheet writes tables in which text stays text: no cell becomes a formula.
package spreadsheet

import (
	"bytes"
	"encoding/csv"
	"strings"

	"github.com/tidwall/gjson"
)

// A Sheet is rows of JSON values. The first row is the header.
type Sheet struct {
	Name string
	Rows [][]gjson.Result
}

// CSV returns a sheet with commas, after a byte order mark by which spreadsheets know UTF-8.
func CSV(sheet Sheet) []byte {
	out := bytes.NewBufferString("\ufeff")
	writer := csv.NewWriter(out)
	for _, row := range sheet.Rows {
		record := make([]string, len(row))
		for i, value := range row {
			record[i] = Text(value)
			if value.Type != gjson.Number {
				record[i] = CSVText(record[i])
			}
		}
		_ = writer.Write(record) // A buffer takes everything.
	}
	writer.Flush()
	return out.Bytes()
}

// Text returns a value as a cell shows it: a text without quotes, and nothing for null.
func Text(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}

// CSVText puts an apostrophe wherever a spreadsheet could begin a formula: at the
// start, and after each character at which another locale's spreadsheet splits a line.
func CSVText(text string) string {
	var out strings.Builder
	atStart := true
	for _, r := range text {
		if atStart && strings.ContainsRune("=+-@", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || atStart && (r == ' ' || r == '"')
	}
	return out.String()
}
