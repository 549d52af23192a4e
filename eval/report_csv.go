package eval

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/werk/werk/internal/spreadsheet"
)

// WriteCSV writes a row for each case of the results, with a column for each
// field: the share of its values that were right, or nothing if the case names none.
func WriteCSV(w io.Writer, results ...*Result) error {
	all := fieldTally{}
	for _, r := range results {
		all.add(r.Fields)
	}
	fields := all.sorted()
	header := []string{"agent", "model", "case", "status", "passed", "failed", "errors", "reasons"}
	for _, score := range fields {
		header = append(header, score.Field)
	}
	rows := [][]string{header}
	for _, r := range results {
		for i := range r.Cases {
			rows = append(rows, caseRow(r, &r.Cases[i], fields))
		}
	}
	for _, row := range rows {
		for i := range row {
			row[i] = spreadsheet.CSVText(row[i])
		}
	}
	if _, err := io.WriteString(w, "\ufeff"); err != nil { // Excel reads UTF-8 only after this mark.
		return err
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func caseRow(r *Result, c *CaseResult, fields []FieldScore) []string {
	row := []string{
		r.Agent, r.Model, c.Name, string(c.Status),
		strconv.Itoa(c.Passed), strconv.Itoa(c.Failed), strconv.Itoa(c.Errors), strings.Join(c.reasons(), "\n"),
	}
	own := fieldTally{}
	own.addCase(c)
	for _, column := range fields {
		share := ""
		if score, named := own[column.Field]; named {
			share = strconv.FormatFloat(score.share(), 'g', 4, 64)
		}
		row = append(row, share)
	}
	return row
}
