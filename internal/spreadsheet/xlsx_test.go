package spreadsheet_test

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"io/fs"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/spreadsheet"
)

func sheet(name string, rows ...string) spreadsheet.Sheet {
	s := spreadsheet.Sheet{Name: name}
	for _, row := range rows {
		s.Rows = append(s.Rows, gjson.Parse(row).Array())
	}
	return s
}

func TestCellsKeepTheirMeaning(t *testing.T) {
	const text = ` t="inlineStr"><is><t xml:space="preserve">`
	for value, want := range map[string]string{
		`"=1+1"`:                 text + "=1+1<",
		`"01067"`:                text + "01067<",
		`" a<b\u0001_x0041_"`:    text + " a&lt;b_x0001__x005F_x0041_<",
		`9007199254740993`:       text + "9007199254740993<",
		`0.12345678901234567891`: text + "0.12345678901234567891<",
		`"2026-02-30"`:           text + "2026-02-30<",
		`"2026-03-02"`:           `s="3"><v>46083<`,
		`4006381333931`:          `s="4"><v>4006381333931<`,
		`-12.50`:                 `"A2"><v>-12.50<`,
		`true`:                   `t="b"><v>1<`,
		`null`:                   `<row r="2"></row>`,
	} {
		data, err := spreadsheet.XLSX([]spreadsheet.Sheet{sheet("A & B", `["name"]`, "["+value+"]")})
		if err != nil {
			t.Fatal(err)
		}
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.File {
			part, _ := fs.ReadFile(archive, file.Name)
			if err := xml.Unmarshal(part, new(struct{})); err != nil {
				t.Errorf("%s: %v", file.Name, err)
			}
			if strings.HasSuffix(file.Name, "sheet1.xml") && !strings.Contains(string(part), want) {
				t.Errorf("%s gave %s", value, part)
			}
		}
	}
}

func TestWhatExcelCannotHoldIsRefused(t *testing.T) {
	for want, sheets := range map[string][]spreadsheet.Sheet{
		`"a/b" cannot name`: {sheet("a/b")},
		`"A" cannot name`:   {sheet("a"), sheet("A")},
		"cell B1 has more":  {sheet("a", `[1,"`+strings.Repeat("x", 40_000)+`"]`)},
	} {
		if _, err := spreadsheet.XLSX(sheets); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
