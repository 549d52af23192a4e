package extract

import (
	"strings"
	"testing"

	"github.com/werk/werk/internal/grid"
)

func odfOf(mimeType, content string, more ...string) []byte {
	return zipOf(append([]string{"mimetype", mimeType, "content.xml", "<content>" + content + "</content>"}, more...)...)
}

const odsContent = `<automatic-styles>
	<number-style name="N1"><number decimal-places="0" min-integer-digits="8"><embedded-text position="4">-</embedded-text></number></number-style>
	<currency-style name="N2P"><number decimal-places="2" grouping="true"/><text> </text><currency-symbol>€</currency-symbol></currency-style>
	<currency-style name="N2"><text>-</text><number decimal-places="2"/><currency-symbol>€</currency-symbol>
		<map condition="value()&gt;=0" apply-style-name="N2P"/></currency-style>
	<style name="code" family="table-cell" data-style-name="N1"/><style name="euro" family="table-cell" data-style-name="N2"/>
	<style name="off" family="table"><table-properties display="false"/></style>
</automatic-styles>
<tracked-changes><previous><p>Old</p></previous></tracked-changes>
<table name="Liste"><table-column/><table-column default-cell-style-name="code" visibility="collapse"/>
	<table-header-rows><table-row>
		<table-cell><p>Ort</p></table-cell><table-cell><p>Nr</p></table-cell><table-cell><p>Preis</p></table-cell><table-cell><p>Tag</p></table-cell>
		<table-cell number-columns-repeated="16380"/>
	</table-row></table-header-rows>
	<table-row><table-cell number-rows-spanned="3"><annotation><p>Prüfen</p></annotation><p>Bad<s/>Ems</p></table-cell>
		<table-cell value-type="float" value="12345"><p>0001-2345</p></table-cell>
		<table-cell value-type="currency" value="1234.567" style-name="euro"><p>1.234,57 €</p></table-cell>
		<table-cell value-type="date" date-value="2026-03-02"><p>02.03.26</p></table-cell></table-row>
	<table-row number-rows-repeated="2"><covered-table-cell number-columns-repeated="2"/>
		<table-cell value-type="percentage" value="0.19"/><table-cell value-type="time" time-value="PT36H30M00S"/></table-row>
	<table-row number-rows-repeated="1048570"><table-cell number-columns-repeated="16384"/></table-row>
</table><table name="Leer" style-name="off"/>`

func TestODS(t *testing.T) {
	doc := mustRead(t, "a.ods", odfOf(odfSpreadsheet, odsContent))
	wantText(t, doc, "## Liste\n\n| Ort | Nr | Preis | Tag |\n| --- | --- | --- | --- |\n| Bad Ems | 0001-2345 | 1234.567 € | 2026-03-02 |\n"+
		strings.Repeat("| Bad Ems |  | 19% | 36:30 |\n", 2)+"\nComment on A2: Prüfen\n\n## Leer")
	wantRows(t, doc.Parts[0], grid.Options{LastLine: 2}, `[{"Ort":"Bad Ems","Nr":"0001-2345","Preis":1234.567,"Tag":"2026-03-02"}]`)
	if notes := strings.Join(doc.Notes, " "); !strings.Contains(notes, `column(s): "Nr"`) || !strings.Contains(notes, `"Leer" is hidden`) {
		t.Errorf("the notes are %s", notes)
	}
}

const odtContent = `<automatic-styles>
	<style name="T1" family="text"><text-properties text-line-through-style="solid"/></style>
	<style name="T2" family="text"><text-properties text-position="super 58%"/></style>
	<style name="T3" family="text"><text-properties display="none"/></style>
	<list-style name="L"><list-level-style-number level="1" num-format="1" num-prefix="§ "/>
		<list-level-style-number level="2" num-format="a" num-suffix=")" display-levels="2"/></list-style>
</automatic-styles>
<tracked-changes><changed-region><deletion><p>Deleted</p></deletion></changed-region></tracked-changes>
<h outline-level="2">Rent</h>
<p>It is <change/><span style-name="T1">800</span> <change-start/>900<change-end/><note note-class="footnote"><note-citation>1</note-citation>
	<note-body><p>Net.</p></note-body></note> for 5 m<span style-name="T2">2</span><span style-name="T3">Secret</span>,
	see <a href="https://example.com">here</a>.<annotation><creator>Ann</creator><p>Check</p></annotation></p>
<list style-name="L"><list-item><p>One</p><list><list-item><p>Inner</p></list-item></list></list-item></list>
<section display="none"><p>Hidden</p></section>
<section><list style-name="L" continue-numbering="true"><list-item><p>Two</p></list-item></list></section>
<table><table-row><table-cell><p>Unit</p></table-cell><table-cell number-columns-spanned="2"><p>Size</p></table-cell><covered-table-cell/></table-row>
	<table-row><table-cell number-rows-spanned="2"><p>A</p></table-cell><table-cell number-columns-repeated="2"><p>1</p></table-cell></table-row>
	<table-row><covered-table-cell/><table-cell><p>3</p></table-cell><table-cell><p>4</p></table-cell></table-row></table>`

func TestODT(t *testing.T) {
	doc := mustRead(t, "a.odt", odfOf(odfText, odtContent, "styles.xml", `<s><master-styles><footer><p>Muster GmbH</p></footer></master-styles></s>`))
	wantText(t, doc, "## Rent\n\nIt is ~~800~~ 900[^1] for 5 m², see [here](https://example.com).[^c1]\n\n§ 1 One\n\n  1.a) Inner\n\n§ 2 Two\n\n"+
		"| Unit | Size | Size |\n| --- | --- | --- |\n| A | 1 | 1 |\n| A | 3 | 4 |\n\n"+
		"# Notes, headers and footers\n\n[^1]: Net.\n\n[^c1]: Comment by Ann: Check\n\nMuster GmbH")
}

func TestOpenDocumentRefusals(t *testing.T) {
	const endless = `<table><table-row number-rows-repeated="999999999999">
		<table-cell number-columns-repeated="999999999"><p>x</p></table-cell></table-row></table>`
	wantRefusal(t, "a.ods", odfOf(odfSpreadsheet, endless), errTooLarge)
	wantRefusal(t, "a.ods", odfOf(odfSpreadsheet, ""), errDamaged)
	wantRefusal(t, "a.odt", odfOf(odfText, "<p>"), errDamaged)
	wantRefusal(t, "a.odt", odfOf(odfText, "", "META-INF/manifest.xml", "<m><file-entry><encryption-data/></file-entry></m>"), errEncrypted)
}

func TestOpenDocumentObjectsAreFilesInside(t *testing.T) {
	const table = `<table name="T"><table-row><table-cell><p>Regal</p></table-cell></table-row></table>`
	doc := mustRead(t, "a.odt", odfOf(odfText, `<p>See <frame><object href="./Object 1"/></frame></p>`,
		"META-INF/manifest.xml", `<m><file-entry full-path="Object 1/" media-type="`+odfSpreadsheet+`"/>
			<file-entry full-path="Object 2/" media-type="`+odfType+`chart"/></m>`,
		"Object 1/content.xml", "<c>"+table+"</c>", "Object 2/content.xml", "<c><title><p>Sales</p></title>"+table+"</c>"))
	wantText(t, doc, "See (embedded: Object 1)")
	wantInside(t, doc, "Object 1.ods: ## T\n\n| Regal |", "Object 2.md: Sales\n\n| Regal |")
}
