package extract

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/werk/werk/internal/grid"
)

// sheetOf makes a workbook of lines whose cells are separated by semicolons.
func sheetOf(t testing.TB, lines string) *Document {
	var xml strings.Builder
	for line := range strings.SplitSeq(lines, "\n") {
		xml.WriteString("<row>")
		for cell := range strings.SplitSeq(line, ";") {
			if _, err := strconv.ParseFloat(cell, 64); err == nil {
				fmt.Fprintf(&xml, "<c><v>%s</v></c>", cell)
			} else {
				fmt.Fprintf(&xml, `<c t="str"><v>%s</v></c>`, cell)
			}
		}
		xml.WriteString("</row>")
	}
	return mustRead(t, "a.xlsx", xlsxOf(xml.String()))
}

func wantRange(t *testing.T, doc *Document, first, last int, want string) {
	t.Helper()
	if got := Join(Between(doc.Parts[0].Lines(), first, last)); got != want {
		t.Errorf("lines %d-%d are:\n%s\nwant:\n%s", first, last, got, want)
	}
}

func wantRows(t *testing.T, part Part, o grid.Options, want string) {
	t.Helper()
	sheet, err := part.Cells("")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := sheet.Records(o); err != nil || string(got.JSON) != want {
		t.Errorf("got %s, %v\nwant %s", got.JSON, err, want)
	}
}

func TestCSVComesAsItsOwnLines(t *testing.T) {
	const text = "Posten\n\nKunde;Betrag\nMüller;12,50\n;\n\"a|b\n# c\";3\n\nUrlaub\nName;Tage\nAnn;30"
	doc := mustRead(t, "A.CSV", []byte(strings.NewReplacer("\n", "\r\n", "ü", "\xfc").Replace(text)))
	wantText(t, doc, text)
	wantRange(t, doc, 1, 11, text)
	wantRange(t, doc, 6, 6, "Kunde;Betrag\n\"a|b\n# c\";3")
	wantRange(t, doc, 11, 11, "Name;Tage\nAnn;30")
	wantRange(t, mustRead(t, "a.csv", []byte("Ann;1\nBo;2")), 2, 2, "Bo;2")
}

func TestADataRowNeverBecomesAHeader(t *testing.T) {
	const top = "Artikel;Einheit;Netto\nRegal;Stück;80\nHocker;Stück;20\n\n"
	for _, row := range []string{"Schrank;Satz;auf Anfrage", "Schrank;Stück;Sonderpreis", "Schrank;Satz;-", "Schrank;Satz;Verhandelbar"} {
		doc := sheetOf(t, top+row+"\nTisch;Paar;300")
		wantRange(t, doc, 6, 6, "| Artikel | Einheit | Netto |\n| --- | --- | --- |\n| Tisch | Paar | 300 |")
		if inDoubt := strings.Contains(row, "Verhandelbar"); inDoubt != (len(doc.Notes) == 1) {
			t.Errorf("%s: the notes are %q", row, doc.Notes)
		}
	}
	wantRange(t, sheetOf(t, "Regal;80\nTisch;300"), 2, 2, "| A | B |\n| --- | --- |\n| Tisch | 300 |")
}

func TestTablesBelowEachOtherKeepTheirHeaders(t *testing.T) {
	doc := sheetOf(t, "Item;Price\nPipe;5\nNut;1\n\nBolt;2\n\nLeave\nName;Days\nAnn;30")
	wantText(t, doc, "## Sales\n\n| Item | Price |\n| --- | --- |\n| Pipe | 5 |\n| Nut | 1 |\n| Bolt | 2 |\n\n"+
		"Leave\n\n| Name | Days |\n| --- | --- |\n| Ann | 30 |")
	wantRows(t, doc.Parts[0], grid.Options{FirstLine: 8}, `[{"Name":"Ann","Days":30}]`)
}

func TestTablesSideBySideStayApart(t *testing.T) {
	doc := sheetOf(t, "Item;Price;;Name;Days\nPipe;5;;Ann;30\nNut;1;;Bo;28\nBolt;2")
	const left, right = "| Item | Price |\n| --- | --- |\n", "\n\n| Name | Days |\n| --- | --- |\n"
	wantText(t, doc, "## Sales\n\n"+left+"| Pipe | 5 |\n| Nut | 1 |\n| Bolt | 2 |"+right+"| Ann | 30 |\n| Bo | 28 |")
	wantRange(t, doc, 3, 3, left+"| Nut | 1 |"+right+"| Bo | 28 |")
	fitting, next := Fit(doc.Parts[0].Lines(), 100)
	if got := Join(fitting); next != 3 || got != "## Sales\n\n"+left+"| Pipe | 5 |"+right+"| Ann | 30 |" {
		t.Errorf("before row %d fit:\n%s", next, got)
	}
}

func TestRowsOfASheetHoldWhatIsStored(t *testing.T) {
	var header string
	for _, name := range []string{"Tag", "Satz", "PLZ", "Preis", "Zeit", "Ja"} {
		header += `<c t="str"><v>` + name + "</v></c>"
	}
	doc := mustRead(t, "a.xlsx", xlsxOf("<row>"+header+`</row><row><c s="1"><v>46082</v></c><c s="2"><v>0.07</v></c>
		<c s="3"><v>1067</v></c><c s="4"><v>1.234</v></c><c s="6"><v>1.5</v></c><c t="b"><v>1</v></c></row>
		<row><c s="1"><v>46083</v></c></row><mergeCell ref="C2:C3"/><mergeCell ref="D2:D3"/>`))
	wantRows(t, doc.Parts[0], grid.Options{}, `[{"Tag":"2026-03-01","Satz":0.07,"PLZ":"01067","Preis":1.234,"Zeit":"36:00","Ja":true},`+
		`{"Tag":"2026-03-02","Satz":null,"PLZ":"01067","Preis":null,"Zeit":null,"Ja":null}]`)
	wantRows(t, doc.Parts[0], grid.Options{Range: "C1:E2", Numbers: []string{"PLZ", "Zeit"}, Text: []string{"Preis"}},
		`[{"PLZ":1067,"Preis":"1.234 €","Zeit":1.5}]`)
}

func TestAmountsAndDatesThatASheetStoresAsTextAreRead(t *testing.T) {
	doc := sheetOf(t, "Nr;Tag;Betrag\n 17;02.03.2026;1.234,50\n 18;03.03.2026;2.5")
	wantRows(t, doc.Parts[0], grid.Options{}, `[{"Nr":"17","Tag":"2026-03-02","Betrag":1234.50},{"Nr":"18","Tag":"2026-03-03","Betrag":2.5}]`)
}

func TestNumberFormats(t *testing.T) {
	for _, c := range []struct {
		code   string
		number float64
		want   string
		isText bool
	}{
		{`"R-"0000`, 142, "R-0142", true},
		{`\R\-0`, 142, "R-142", true},
		{`0000\-0000`, 12345, "0001-2345", true},
		{`00\.000\.00`, 102003, "01.020.03", true},
		{`0000"/2020"`, 42, "0042/2020", true},
		{`\+49\ 0`, 301234, "+49 301234", true},
		{`0####\ ######`, 3012345678, "03012 345678", true},
		{`000-00-0000`, 123456, "000-12-3456", true},
		{`[<=9999999]###\-####;\(###\)\ ###\-####`, 2125551234, "(212) 555-1234", true},
		{`[<=9999999]###-####;(###) ###-####`, 5551234, "555-1234", true},
		{`00000`, 1.5, "1.5", false},
		{`#\ ###\ ##0`, 1234, "1234", false},
		{`#,##0.00`, 1234.567, "1234.567", false},
		{`#,##0,"k"`, 1234, "1234", false},
		{`0.00E+00`, 1234, "1234", false},
		{`# ?/?`, 2, "2", false},
		{`"$"0`, 5, "5 $", false},
		{`_-* #,##0.00\ [$€-407]_-;\-* #,##0.00\ [$€-407]_-;_-* "-"??\ [$€-407]_-;_-@_-`, -5, "-5 €", false},
		{`0 €;-0 €;"-"`, 0, "0 €", false},
		{`0.00 "S";0.00 "H"`, -50, "-50 H", false},
		{`General" kg"`, 2, "2 kg", false},
		{`"KW "0`, 5, "KW 5", false},
		{`"TRUE";"TRUE";"FALSE"`, 0, "FALSE", false},
		{`"Yes";;"No"`, 1, "Yes", false},
		{`[=1]"Yes";"No"`, 2, "No", false},
		{`[h]:mm`, -0.0625, "-01:30", true},
		{`mm:ss.00`, 83.45 / 86400, "00:01:23.450", true},
		{`hh:mm`, 1, "24:00", true},
		{`[ss]`, 90.0 / 86400, "00:01:30", true},
		{`[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, 46082, "2026-03-01", true},
		{`DD.MM.YY;@`, 46082, "2026-03-01", true},
		{`yyyy-mm-dd`, 15, "1900-01-15", true},
		{`yyyy-mm-dd`, 0, "0", false},
	} {
		if got := parseFormat(c.code).numberCell(fmt.Sprint(c.number), false); got.text != c.want || got.stored.IsText != c.isText {
			t.Errorf("%s: got %+v", c.code, got)
		}
	}
	if got := parseFormat(`"K-"@`).textCell("7a").text; got != "K-7a" {
		t.Errorf("a text is shown as %q", got)
	}
}

func FuzzNumberFormat(f *testing.F) {
	f.Add(`[<=99]"R-"00\.0#;[Red]-#,##0.00 [$€-407];[h]:mm;@`, 12.0)
	f.Fuzz(func(t *testing.T, code string, number float64) {
		parseFormat(code).numberCell(fmt.Sprint(number), false)
		parseFormat(code).textCell("a")
	})
}

func TestHTMLIsReadInTheEncodingThatItDeclares(t *testing.T) {
	head := `<!-- <meta charset="koi8-r"> --><style>` + strings.Repeat("p{}", 5000) + `</style><meta charset="iso-8859-15">`
	wantText(t, mustRead(t, "a.html", []byte(head+"<p>5 \xa4")), "5 €")
}
