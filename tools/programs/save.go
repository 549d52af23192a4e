package programs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/rowtable"
	"github.com/werk/werk/internal/spreadsheet"
)

// saveName is the name in the journal of a call of save.
const saveName = "program.save"

// maxCells bounds a saved table, whose rows could each bring columns of their own.
const maxCells = 2_000_000

// saveTool makes a file that the plan has stored a file of the thread, which later
// calls can attach. Its input is the file's reference, so the rows are stored only once.
func saveTool() werk.Tool {
	tool := werk.Tool{
		Definition: werk.Definition{Name: "save", InputSchema: json.RawMessage(`{"type":"object"}`)},
		Source:     "program", Family: family, Effect: werk.Read, Internal: true, Public: true, Trusted: true,
	}
	tool.Run = werk.Typed(func(_ context.Context, file werk.File) (werk.Result, error) {
		name, err := json.Marshal(file.Name)
		return werk.Result{Value: name, Files: []werk.File{file}}, err
	})
	return tool
}

type format struct {
	mediaType string
	encode    func(data gjson.Result) ([]byte, error)
}

func formats() map[string]format {
	return map[string]format{
		".xlsx": {spreadsheet.XLSXType, encodeXLSX},
		".csv":  {"text/csv; charset=utf-8", encodeCSV},
		".json": {"application/json", encodeJSON},
		".md":   {"text/markdown; charset=utf-8", encodeMarkdown},
		".txt":  {"text/plain; charset=utf-8", encodeText},
	}
}

// encodeFile returns data in the format that the name's ending asks for.
func encodeFile(name string, data json.RawMessage) (content []byte, mediaType string, err error) {
	all := formats()
	chosen, known := all[strings.ToLower(path.Ext(name))]
	if !known {
		return nil, "", fmt.Errorf("the name must end in one of %s", strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	content, err = chosen.encode(gjson.ParseBytes(data))
	return content, chosen.mediaType, err
}

// sheetOf takes a list of objects, or a list of lists of which the first is the header.
func sheetOf(name string, data gjson.Result) (spreadsheet.Sheet, error) {
	sheet := spreadsheet.Sheet{Name: name}
	errNoRows := errors.New(`it takes a list of rows, such as [{"number": "R-1", "total": 12.5}]`)
	if !data.IsArray() {
		return sheet, errNoRows
	}
	rows := data.Array()
	columns, allObjects := rowtable.Columns(rows)
	if len(rows)*len(columns) > maxCells {
		return sheet, fmt.Errorf("it takes at most %d cells", maxCells)
	}
	if allObjects {
		sheet.Rows = append([][]gjson.Result{columns}, rowtable.Cells(rows, columns)...)
		return sheet, nil
	}
	for _, row := range rows {
		if !row.IsArray() {
			return sheet, errNoRows
		}
		sheet.Rows = append(sheet.Rows, row.Array())
	}
	return sheet, nil
}

// encodeXLSX also takes an object, with a sheet for each field.
func encodeXLSX(data gjson.Result) ([]byte, error) {
	if !data.IsObject() || data.Raw == "{}" {
		sheet, err := sheetOf("Sheet1", data)
		if err != nil {
			return nil, err
		}
		return spreadsheet.XLSX([]spreadsheet.Sheet{sheet})
	}
	var sheets []spreadsheet.Sheet
	for name, rows := range data.ForEach {
		sheet, err := sheetOf(name.Str, rows)
		if err != nil {
			return nil, fmt.Errorf("the sheet %q: %w", name.Str, err)
		}
		sheets = append(sheets, sheet)
	}
	return spreadsheet.XLSX(sheets)
}

func encodeCSV(data gjson.Result) ([]byte, error) {
	sheet, err := sheetOf("", data)
	return spreadsheet.CSV(sheet), err
}

// encodeJSON takes a text that is JSON already as it is.
func encodeJSON(data gjson.Result) ([]byte, error) {
	if data.Type == gjson.String && gjson.Valid(data.Str) {
		return []byte(data.Str), nil
	}
	return pretty.Pretty([]byte(data.Raw)), nil
}

func encodeText(data gjson.Result) ([]byte, error) {
	if data.Type != gjson.String {
		return nil, errors.New("it takes a text")
	}
	return []byte(data.Str), nil
}

// encodeMarkdown takes a text, or rows for a table.
func encodeMarkdown(data gjson.Result) ([]byte, error) {
	if data.Type == gjson.String {
		return encodeText(data)
	}
	sheet, err := sheetOf("", data)
	escapes := []string{"\r\n", "<br>", "\n", "<br>", "\r", "<br>"}
	for _, mark := range "\\|*_`[]<>~&" {
		escapes = append(escapes, string(mark), `\`+string(mark))
	}
	escaper := strings.NewReplacer(escapes...)
	var out []byte
	for i, row := range sheet.Rows {
		for _, value := range row {
			out = fmt.Appendf(out, "| %s ", escaper.Replace(spreadsheet.Text(value)))
		}
		out = append(out, "|\n"...)
		if i == 0 {
			out = append(out, strings.Repeat("|---", len(row))+"|\n"...)
		}
	}
	return out, err
}
