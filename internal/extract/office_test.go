package extract

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// zipOf packs parts, given as name and content in turn.
func zipOf(parts ...string) []byte {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i := 0; i < len(parts); i += 2 {
		w, _ := z.Create(parts[i])
		_, _ = w.Write([]byte(parts[i+1]))
	}
	z.Close()
	return out.Bytes()
}

// rels lists relationships, given as type and target in turn. The type is also the id.
func rels(links ...string) string {
	text := "<Relationships>"
	for i := 0; i < len(links); i += 2 {
		text += fmt.Sprintf(`<Relationship Id=%q Type="x/%[1]s" Target=%q/>`, links[i], links[i+1])
	}
	return text + "</Relationships>"
}

func docxOf(body string) []byte {
	return zipOf("_rels/.rels", rels("officeDocument", "word/document.xml"),
		"word/_rels/document.xml.rels", rels("styles", "styles.xml", "numbering", "numbering.xml", "footnotes", "footnotes.xml"),
		"word/document.xml", "<w:document><w:body>"+body+"</w:body></w:document>",
		"word/styles.xml", `<styles><style styleId="berschrift1"><name val="heading 1"/><pPr><numPr><numId val="1"/></numPr></pPr></style>
			<style styleId="Old"><rPr><strike/></rPr></style><style styleId="Secret"><rPr><vanish/></rPr></style><style styleId="Draft"><basedOn val="Secret"/></style></styles>`,
		"word/numbering.xml", `<numbering><abstractNum abstractNumId="0">
			<lvl ilvl="0"><start val="1"/><numFmt val="decimal"/><lvlText val="§ %1"/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1%2)"/></lvl>
			</abstractNum><num numId="1"><abstractNumId val="0"/></num></numbering>`,
		"word/footnotes.xml", `<footnotes><footnote id="0"/><footnote id="2"><p><t>Net of tax.</t></p></footnote></footnotes>`)
}

func xlsxOf(sheet string, more ...string) []byte {
	return zipOf(append(more, "_rels/.rels", rels("officeDocument", "/xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels", rels("worksheet", "s.xml", "styles", "styles.xml", "sharedStrings", "strings.xml"),
		"xl/workbook.xml", `<workbook><sheets><sheet name="Sales" r:id="worksheet"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`,
		"xl/strings.xml", `<sst><si><r><t>No</t></r><r><t>rth</t></r><rPh><t>x</t></rPh></si></sst>`,
		"xl/styles.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/><numFmt numFmtId="165" formatCode="#,##0\ [$€-407];[Red]0"/>
			<numFmt numFmtId="166" formatCode="dd\.mm\.yyyy hh:mm"/><numFmt numFmtId="167" formatCode="0 &quot;days&quot;"/></numFmts>
			<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="10"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="46"/><xf numFmtId="167"/></cellXfs></styleSheet>`,
		"xl/s.xml", "<worksheet>"+sheet+"</worksheet>")...)
}

func TestDOCX(t *testing.T) {
	const heading, item = `<pPr><pStyle val="berschrift1"/></pPr>`, `<pPr><numPr><ilvl val="1"/><numId val="1"/></numPr></pPr>`
	cell := func(properties, text string) string {
		return "<tc><tcPr>" + properties + "</tcPr><p><t>" + text + "</t></p></tc>"
	}
	doc := mustRead(t, "a.docx", docxOf(`<p>`+heading+`<t>Scope</t></p><p>`+heading+`<t>Rent</t></p>
		<p>`+item+`<r><t>It is </t></r><del><r><delText>800</delText></r></del><ins><r><t>900</t></r></ins><footnoteReference id="2"/></p>
		<p>`+item+`<AlternateContent><Choice><t>Once</t></Choice><Fallback><t>Once</t></Fallback></AlternateContent></p>
		<tbl><tr>`+cell("", "Unit")+cell(`<gridSpan val="2"/>`, "Size")+`</tr>
		<tr>`+cell(`<vMerge val="restart"/>`, "A")+cell("", "1")+cell("", "2")+`</tr><tr>`+cell("<vMerge/>", "")+cell("", "3")+cell("", "4")+`</tr></tbl>`))
	wantText(t, doc, "# § 1 Scope\n\n# § 2 Rent\n\n  2a) It is 900[^1]\n\n  2b) Once\n\n"+
		"| Unit | Size | Size |\n| --- | --- | --- |\n| A | 1 | 2 |\n| A | 3 | 4 |\n\n# Notes, headers and footers\n\n[^1]: Net of tax.")
}

func TestXLSXRepeatsMergedLabels(t *testing.T) {
	text := func(ref, value string) string {
		return `<c r="` + ref + `" t="inlineStr"><is><t>` + value + `</t></is></c>`
	}
	doc := mustRead(t, "a.xlsx", xlsxOf(`<row r="1">`+text("B1", "Report")+`</row>
		<row r="2">`+text("B2", "Region")+text("C2", "2026")+`</row><row r="3">`+text("C3", "Q1")+text("D3", "Q2")+`</row>
		<row r="4"><c r="B4" t="s"><v>0</v></c><c><v>1</v></c><c><v>2</v></c></row><row r="6"><c r="D6"><v>4</v></c></row>
		<mergeCells><mergeCell ref="B1:D1"/><mergeCell ref="B2:B3"/><mergeCell ref="C2:D2"/><mergeCell ref="B4:B1048576"/></mergeCells>`))
	wantText(t, doc, "## Sales\n\nReport\n\n| Region | 2026 Q1 | 2026 Q2 |\n| --- | --- | --- |\n| North | 1 | 2 |\n| North |  | 4 |")
	if got := doc.Locate(doc.Parts[0], doc.Parts[0].Lines()[6:]); got != "sheet Sales, rows 4-6" {
		t.Errorf("the data is at %q", got)
	}
}

func TestXLSXValues(t *testing.T) {
	for cell, want := range map[string]string{
		`<c><v>0.30000000000000004</v></c>`: "0.3",
		`<c><v>9007199254740993</v></c>`:    "9007199254740993",
		`<c><v>1.5E+3</v></c>`:              "1500",
		`<c s="1"><v>46082</v></c>`:         "2026-03-01",
		`<c s="2"><v>0.07</v></c>`:          "7%",
		`<c s="3"><v>1067</v></c>`:          "01067",
		`<c s="4"><v>-1234.56</v></c>`:      "-1234.56 €",
		`<c s="5"><v>46082.5</v></c>`:       "2026-03-01 12:00:00",
		`<c s="6"><v>1.5</v></c>`:           "36:00",
		`<c s="7"><v>30</v></c>`:            "30 days",
		`<c t="b"><v>1</v></c>`:             "TRUE",
		`<c t="e"><v>#DIV/0!</v></c>`:       "#DIV/0!",
		`<c><f>A1*2</f><v>8</v></c>`:        "8",
		`<c><f>A1*3</f><v>0</v></c>`:        "=A1*3",
		`<c><f>A1*2</f></c>`:                "=A1*2",
	} {
		wantText(t, mustRead(t, "a.xlsx", xlsxOf(`<row><c t="str"><v>A</v></c></row><row>`+cell+"</row>")), "## Sales\n\n| A |\n| --- |\n| "+want+" |")
	}
}

func TestPPTXFollowsTheOrderOfTheShow(t *testing.T) {
	slide := func(title string) string {
		return `<sld><sp><p><t>Body</t></p></sp><sp><ph type="title"/><p><t>` + title + `</t></p></sp></sld>`
	}
	doc := mustRead(t, "a.pptx", zipOf("_rels/.rels", rels("officeDocument", "ppt/p.xml"),
		"ppt/p.xml", `<p><sldIdLst><sldId id="1" r:id="b"/><sldId id="2" r:id="a"/></sldIdLst></p>`,
		"ppt/_rels/p.xml.rels", rels("a", "1.xml", "b", "2.xml"), "ppt/1.xml", slide("Last"), "ppt/2.xml", slide("First"),
		"ppt/_rels/1.xml.rels", rels("notesSlide", "n.xml"), "ppt/n.xml", `<n><sp><ph type="body"/><p><t>Smile</t></p></sp></n>`))
	wantText(t, doc, "# First\n\nBody\n\n# Last\n\nBody\n\nSpeaker's notes: Smile")
}

func TestOfficeRefusals(t *testing.T) {
	good := docxOf("<p><t>Hello</t></p>")
	wantRefusal(t, "cut.docx", good[:len(good)/2], errDamaged)
	wantRefusal(t, "unclosed.docx", docxOf("<p><t>Hello"), errDamaged)
	wantRefusal(t, "deep.docx", docxOf(strings.Repeat("<p>", 1000)), errTooLarge)
	wantRefusal(t, "compressed.docx", docxOf(strings.Repeat(" ", 9<<20)), errTooLarge)
	wantRefusal(t, "attributes.docx", docxOf("<p "+strings.Repeat(`a="`+strings.Repeat("x", 100)+`" `, 45_000)+"/>"), errTooLarge)
	wantRefusal(t, "wide.xlsx", xlsxOf(strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 1000)), errTooLarge)
}

func TestFormattingThatChangesTheMeaning(t *testing.T) {
	run := func(properties, text string) string { return "<r><rPr>" + properties + "</rPr><t>" + text + "</t></r>" }
	runs := run("", "10") + run(`<vertAlign val="superscript"/>`, "6") + run("<strike/>", " or 800 ") + run(`<strike val="0"/>`, "950") + run("<vanish/>", " internal")
	wantText(t, mustRead(t, "a.docx", docxOf("<p>"+runs+"<f><num><t>1</t></num><den><t>2</t></den></f></p>")), "10⁶ ~~or 800~~ 950(1)/(2)")
	wantText(t, mustRead(t, "a.xlsx", xlsxOf(`<row><c t="inlineStr"><is>`+runs+`</is></c></row>`)), "## Sales\n\n| 10⁶ ~~or 800~~ 950 |\n| --- |")
	wantText(t, mustRead(t, "a.html", []byte(`10<sup>-6</sup>, 1<sup>st</sup>, 950<sup><b>1</b></sup>`)), "10⁻⁶, 1st, 950**¹**")
	wantText(t, mustRead(t, "a.pptx", zipOf("_rels/.rels", rels("officeDocument", "ppt/p.xml"),
		"ppt/p.xml", `<p><sldIdLst><sldId r:id="a"/></sldIdLst></p>`, "ppt/_rels/p.xml.rels", rels("a", "1.xml"),
		"ppt/1.xml", `<sld show="0"><sp><p><r><rPr strike="sngStrike"/><t>10</t></r><r><rPr baseline="30000" strike="noStrike"/><t>6</t></r></p></sp></sld>`)),
		"(This slide is hidden in the show.)\n\n~~10~~⁶")
}

func TestXLSXNamesHiddenRowsAndKeepsComments(t *testing.T) {
	doc := mustRead(t, "a.xlsx", xlsxOf(`<row><c><v>1</v></c></row><row hidden="true"><c><v>2</v></c></row>`,
		"xl/_rels/s.xml.rels", rels("comments", "c.xml"), "xl/c.xml", `<c><comment ref="A1"><t>Net</t></comment></c>`))
	if wantText(t, doc, "## Sales\n\n| A |\n| --- |\n| 1 |\n| 2 |\n\nComment on A1: Net"); len(doc.Notes) != 1 || !strings.HasSuffix(doc.Notes[0], "row(s): 2.") {
		t.Errorf("notes: %q", doc.Notes)
	}
}

func TestDOCXReadsWhatItOnlyImplies(t *testing.T) {
	for body, want := range map[string]string{
		`<r><rPr><rStyle val="Old"/></rPr><t>800</t></r>`:                                                                       "~~800~~",
		`<pPr><pStyle val="Draft"/></pPr><r><t>a</t></r><r><rPr><vanish val="0"/></rPr><t>b</t></r>`:                            "b",
		`<t>5 </t><sym font="Symbol" char="F06D"/><t>g </t><sym font="Wingdings" char="F0FE"/><sym font="Symbol" char="F0D4"/>`: "5 µg ☒™",
		`<ddList><result val="1"/><listEntry val="red"/><listEntry val="blue"/></ddList>`:                                       "blue",
		`<t>2</t><d><e><t>a+</t><rad><deg/><e><t>b</t></e></rad></e></d>`:                                                       "2(a+√(b))",
		`<t>Rent</t><del><footnoteReference id="2"/></del>`:                                                                     "Rent",
	} {
		wantText(t, mustRead(t, "a.docx", docxOf("<p>"+body+"</p>")), want)
	}
}

func TestXLSXNamesHiddenColumnsAndKeepsTextBoxes(t *testing.T) {
	doc := mustRead(t, "a.xlsx", xlsxOf(`<cols><col min="2" max="9" hidden="1"/></cols><row><c><v>1</v></c><c t="s"><v>0</v></c></row>`,
		"xl/_rels/s.xml.rels", rels("drawing", "d.xml"), "xl/d.xml", `<d><txBody><p><t>Until March</t></p></txBody></d>`))
	if wantText(t, doc, "## Sales\n\n| A | B |\n| --- | --- |\n| 1 | North |\n\nText box: Until March"); len(doc.Notes) != 1 || !strings.HasSuffix(doc.Notes[0], `column(s): "North".`) {
		t.Errorf("notes: %q", doc.Notes)
	}
}

func TestPPTXKeepsNumbersChartsAndComments(t *testing.T) {
	point := func(i int, value string) string { return fmt.Sprintf(`<pt idx="%d"><v>%s</v></pt>`, i, value) }
	const item = `<p><pPr><buAutoNum type="alphaLcParenR"/></pPr><t>Step</t></p>`
	doc := mustRead(t, "a.pptx", zipOf("_rels/.rels", rels("officeDocument", "ppt/p.xml"),
		"ppt/p.xml", `<p><sldIdLst><sldId r:id="a"/></sldIdLst></p>`, "ppt/_rels/p.xml.rels", rels("a", "1.xml"),
		"ppt/1.xml", `<sld><sp>`+item+item+`</sp><graphicFrame><chart r:id="chart"/></graphicFrame></sld>`,
		"ppt/_rels/1.xml.rels", rels("chart", "c.xml", "comments", "n.xml"), "ppt/n.xml", `<n><cm><text>Check</text></cm></n>`,
		"ppt/c.xml", `<c><ser><tx><v>Share</v></tx><cat><lvl>`+point(0, "Q1")+point(1, "Q2")+`</lvl><lvl>`+point(0, "2026")+`</lvl></cat>
			<val><formatCode>0%</formatCode>`+point(0, "0.25")+point(1, "0.4")+`</val></ser></c>`))
	wantText(t, doc, "a. Step\nb. Step\n\nChart: \n\n| Category | Share |\n| --- | --- |\n| 2026 Q1 | 25% |\n| 2026 Q2 | 40% |\n\nComment: Check")
}
