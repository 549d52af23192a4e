package extract

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// checkRead holds for any input: it gives valid text that can be split and
// located, or a fault of the file that is no recovered panic.
func checkRead(t *testing.T, name string, data []byte) {
	doc, err := Read(t.Context(), File{Name: name, Data: data})
	if err != nil {
		if !IsFileFault(err) || strings.Contains(err.Error(), "runtime error") {
			t.Fatal(err)
		}
		return
	}
	for _, part := range doc.Parts {
		if doc.Locate(part, part.Lines()); !utf8.ValidString(part.Text) || strings.Contains(part.Text, "\x00") {
			t.Fatalf("%q is not text", part.Text)
		}
	}
}

// FuzzOffice changes the XML inside the archive, which random bytes would never reach.
func FuzzOffice(f *testing.F) {
	f.Add(`<row r="1"><c r="A1" s="5"><v>46082</v></c><c r="C1" t="s"><v>0</v></c></row><row r="2"><c r="B2" s="3"><v>7</v></c></row><mergeCell ref="A1:B2"/>`)
	f.Add(`<p><pPr><numPr><ilvl val="1"/><numId val="1"/></numPr></pPr><hyperlink r:id="x"><t>a</t></hyperlink><drawing><blip embed="styles"/></drawing></p>` +
		`<tbl><tr><trPr><gridBefore val="1"/></trPr><tc><tcPr><gridSpan val="2"/><vMerge/></tcPr><p><t>b</t></p></tc></tr></tbl>`)
	f.Add(`<sp><p><pPr lvl="1"/><t>a</t></p></sp><graphicFrame><tbl><tr><tc hMerge="1"/><tc vMerge="1"/></tr></tbl></graphicFrame>` +
		`<graphicFrame><chart r:id="chart"/></graphicFrame><ser><val><pt idx="2"><v>1</v></pt></val></ser><pic/>`)
	f.Add(odsContent)
	f.Add(odtContent)
	f.Fuzz(func(t *testing.T, xml string) {
		checkRead(t, "a.xlsx", xlsxOf(xml))
		checkRead(t, "a.docx", docxOf(xml))
		checkRead(t, "a.ods", odfOf(odfSpreadsheet, xml))
		checkRead(t, "a.odt", odfOf(odfText, xml))
		checkRead(t, "a.pptx", zipOf("_rels/.rels", rels("officeDocument", "ppt/p.xml"), "ppt/p.xml", `<p><sldIdLst><sldId r:id="a"/></sldIdLst></p>`,
			"ppt/_rels/p.xml.rels", rels("a", "1.xml"), "ppt/_rels/1.xml.rels", rels("chart", "1.xml"), "ppt/1.xml", "<sld>"+xml+"</sld>"))
	})
}

func FuzzText(f *testing.F) {
	f.Add([]byte("sep=;\r\nTitle\n\na;;\"b\"\"\"\n1;M\xfcller;3"))
	f.Add([]byte(`<h1><a href="#">#</a></h1><table><caption>c<tr><td rowspan=2 colspan=2>a<tr><td>b</table><ol start=3><li><pre>x</pre>`))
	f.Add([]byte("Subject: =?utf-8?q?a?=\nContent-Type: multipart/alternative; boundary=a\n\n--a\nContent-Type: text/html\n\n<p>a\n--a--\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"a.csv", "a.html", "a.eml", "a.json"} {
			checkRead(t, name, data)
		}
	})
}
