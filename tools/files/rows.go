package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/grid"
)

// wholeBytes keeps a result with rows below the 64 MB that the journal takes.
const wholeBytes = 60 << 20

// tableInput settles what a file leaves open about its rows.
type tableInput struct {
	Range     string   `json:"range,omitempty" pattern:"^[A-Za-z]{0,3}[0-9]*(:[A-Za-z]{0,3}[0-9]*)?$" jsonschema:"The cells with their header, such as A5:D40 or A5:D."`
	NoHeader  bool     `json:"no_header,omitempty" jsonschema:"True keys the rows by column letters."`
	Separator string   `json:"separator,omitempty" pattern:"^[\\t -~]$" jsonschema:"The separator of a CSV file."`
	Decimal   string   `json:"decimal,omitempty" pattern:"^[,.]$" jsonschema:"The decimal mark: a comma or a point."`
	Dates     string   `json:"dates,omitempty" pattern:"^(day|month)_first$" jsonschema:"Either day_first or month_first."`
	Text      []string `json:"text,omitempty" jsonschema:"Columns to keep as text."`
	Numbers   []string `json:"numbers,omitempty" jsonschema:"Columns that must be numbers."`
}

type otherRow struct {
	Row   int      `json:"row"`
	Cells []string `json:"cells"`
}

// addRows adds the table of a CSV file or a sheet to the value that a workflow
// or program gets. If that table is not clear, a call with options fails. One
// without them may want only the text, and gets the cause as rows_error.
func addRows(value map[string]any, sel selection, options *tableInput) error {
	parts := slices.DeleteFunc(slices.Clone(sel.parts), func(p extract.Part) bool { return p.Grid == nil })
	if len(parts) == 0 && options != nil {
		return errors.New("it has no rows, since it is neither a CSV file nor a workbook")
	}
	if len(parts) == 0 {
		return nil
	}
	text, _ := value["text"].(string)
	records, err := recordsOf(parts, sel, options, max(1, wholeBytes-2*len(text))) // The sources hold the text too.
	if err != nil && options == nil {
		value["rows_error"] = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	others := make([]otherRow, len(records.Others))
	for i, row := range records.Others {
		others[i] = otherRow{row.Line, row.Cells}
	}
	value["rows"], value["columns"], value["other_rows"] = json.RawMessage(records.JSON), records.Columns, others
	return nil
}

func recordsOf(parts []extract.Part, sel selection, in *tableInput, maxBytes int) (grid.Records, error) {
	if in == nil {
		in = &tableInput{}
	}
	chosen := &grid.Sheet{}
	var filled []string
	for _, part := range parts {
		sheet, err := part.Cells(in.Separator)
		if err != nil {
			return grid.Records{}, err
		}
		if len(sheet.Rows) > 0 {
			chosen, filled = sheet, append(filled, fmt.Sprintf("%q", part.Sheet))
		}
	}
	if len(filled) > 1 {
		return grid.Records{}, fmt.Errorf("it has the sheets %s; name one with sheet", strings.Join(filled, ", "))
	}
	return chosen.Records(grid.Options{
		Range: in.Range, NoHeader: in.NoHeader, Decimal: in.Decimal,
		Dates: in.Dates, Text: in.Text, Numbers: in.Numbers,
		FirstLine: sel.first, LastLine: sel.last, MaxBytes: maxBytes,
	})
}
