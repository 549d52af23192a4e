package extract

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"slices"
	"strings"
	"testing"
	"time"

	made "github.com/werk/werk/internal/extract/extracttest"
)

func row(y int, cells ...string) (content string) {
	for i, cell := range cells {
		content += made.Text(50+120*i, y, 11, cell)
	}
	return content
}

func TestPDFFindsHeadingsAndTables(t *testing.T) {
	doc := mustRead(t, "a.pdf", made.PDF(
		made.Text(50, 700, 11, "These goods were de-")+made.Text(50, 686, 11, "livered last week.")+
			row(600, "Item", "Ordered", "Missing")+row(585, "Paper", "", "3")+row(570, "Toner", "12", "1")+made.Text(50, 730, 20, "Delivery note"),
		row(780, "Pens", "40", "2")+row(765, "Clips", "9", "0")))
	const header = "| Item | Ordered | Missing |\n| --- | --- | --- |\n"
	wantText(t, doc, "# Delivery note\n\nThese goods were delivered last week.\n\n"+
		header+"| Paper |  | 3 |\n| Toner | 12 | 1 |\n\n"+header+"| Pens | 40 | 2 |\n| Clips | 9 | 0 |")
}

func TestPDFTableGoesOnWithAnEmptyCell(t *testing.T) {
	doc := mustRead(t, "a.pdf", made.PDF(row(100, "No.", "Item", "Count", "Price")+row(85, "1", "Pipe", "4", "120"),
		row(780, "2", "Seal", "", "3")+row(765, "3", "Work", "2", "180")))
	if want := "| No. | Item | Count | Price |\n| --- | --- | --- | --- |\n| 2 | Seal |  | 3 |\n"; !strings.HasPrefix(doc.Parts[1].Text, want) {
		t.Errorf("got %s", doc.Parts[1].Text)
	}
}

func TestPDFJoinsTheLinesOfACell(t *testing.T) {
	doc := mustRead(t, "a.pdf", made.PDF(row(700, "No.", "Item", "Price")+
		made.Text(50, 668, 11, "1")+made.Text(170, 675, 11, "Paper, white,")+made.Text(170, 661, 11, "for printers")+made.Text(290, 668, 11, "24.90")+
		row(640, "2", "Toner,")+made.Text(170, 626, 11, "black")+made.Text(290, 640, 11, "89.00")))
	wantText(t, doc, "| No. | Item | Price |\n| --- | --- | --- |\n| 1 | Paper, white, for printers | 24.90 |\n| 2 | Toner, black | 89.00 |")
}

func TestPDFReportsPagesWithoutText(t *testing.T) {
	data := made.PDF(made.Page("Typed."), made.Scan, made.Scan+made.Page("Scanned by the office"), "")
	doc := mustRead(t, "a.pdf", data)
	want := []string{"Pages without text, which are blank: 4."}
	if !slices.Equal(doc.Notes, want) || doc.Parts[0].Scanned || !doc.Parts[1].Scanned || !doc.Parts[2].Scanned {
		t.Errorf("got %+v", doc)
	}
	pictures, err := Render(t.Context(), data, doc.Parts[1:2])
	if err != nil {
		t.Fatal(err)
	}
	img, _ := jpeg.Decode(bytes.NewReader(pictures[0].Data))
	left, _, _, _ := img.At(50, 50).RGBA()
	right, _, _, _ := img.At(1050, 50).RGBA()
	if left > right/2 {
		t.Errorf("the drawn page is not the chequered scan: %d, %d", left, right)
	}
}

const onePage = "<< /Type /Pages /Count 1 /Kids [3 0 R] >>"

func TestPDFReadsFilledFormsAndComments(t *testing.T) {
	doc := mustRead(t, "a.pdf", made.Objects("", "<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [5 0 R] >> >>", onePage,
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] "+made.Font+" /Contents 4 0 R /Annots [5 0 R 7 0 R 8 0 R 9 0 R 10 0 R] >>",
		made.Stream("", made.Page("Name:", "", "Town:", "", "Train", "Plane")),
		"<< /Type /Annot /Subtype /Widget /FT /Tx /T (name) /V (Meyer) /F 4 /Rect [100 776 200 792] /AP << /N 6 0 R >> >>",
		made.Stream("/Subtype /Form /BBox [0 0 100 16] "+made.Font, made.Text(2, 4, 11, "Meyer")),
		"<< /Type /Annot /Subtype /Widget /FT /Tx /T (town) /V (Ulm) /Rect [100 748 200 764] >>",
		"<< /Type /Annot /Subtype /Widget /FT /Btn /AS /Yes /Rect [35 722 45 732] >>",
		"<< /Type /Annot /Subtype /Widget /FT /Btn /AS /Off /Rect [35 708 45 718] >>",
		"<< /Type /Annot /Subtype /Text /T (Ann) /Contents (Check this) /Rect [300 700 320 720] >>"))
	wantText(t, doc, "Name: Meyer\n\nTown: Ulm\n\n☒ Train\n☐ Plane\n\nComment by Ann: Check this")
}

func TestPDFRefusals(t *testing.T) {
	wantRefusal(t, "cut.pdf", made.PDF(made.Page("Hello"))[:60], errDamaged)
	key := strings.Repeat("ab", 32)
	wantRefusal(t, "locked.pdf", made.Objects("/Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <"+key+"> /U <"+key+"> >> /ID [<ab> <ab>]",
		"<< /Type /Catalog /Pages 2 0 R >>", onePage, "<< /Type /Page /Parent 2 0 R >>"), errEncrypted)
}

func deflate(data string) string {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write([]byte(data))
	w.Close()
	return out.String()
}

// withContent makes a large PDF whose first page has the given content.
func withContent(pages, content string) []byte {
	return made.Objects("", "<< /Type /Catalog /Pages 2 0 R >>", pages, "<< /Type /Page /Parent 2 0 R /Contents 4 0 R >>", content,
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] "+made.Font+" /Contents 6 0 R >>", made.Stream("", made.Page("Hello")),
		made.Stream("", strings.Repeat("x", 1e6)))
}

func TestPDFThatUnfoldsWithoutEndIsTooLarge(t *testing.T) {
	// Each would fit into the memory that the file's size alone might justify.
	spaces := deflate(strings.Repeat(" ", 9<<20))
	for name, bomb := range map[string]string{
		"once":    made.Stream("/Filter /FlateDecode", spaces),
		"twice":   made.Stream("/Filter [/FlateDecode /FlateDecode]", deflate(spaces)),
		"wrapped": made.Stream("/Filter [/ASCIIHexDecode /FlateDecode /FlateDecode]", fmt.Sprintf("%x", deflate(deflate(strings.Repeat(" ", 45<<20))))),
	} {
		wantRefusal(t, name+".pdf", withContent(onePage, bomb), errTooLarge)
		doc := mustRead(t, "a.pdf", withContent("<< /Type /Pages /Count 2 /Kids [3 0 R 5 0 R] >>", bomb))
		if wantText(t, doc, "Hello"); !slices.Equal(doc.Notes, []string{"Pages that need too much memory, and were not read: 1."}) {
			t.Errorf("%s: notes: %q", name, doc.Notes)
		}
	}
}

func TestPDFWithABlankScanIsNoBomb(t *testing.T) {
	doc := mustRead(t, "a.pdf", made.Objects("", "<< /Type /Catalog /Pages 2 0 R >>", onePage,
		"<< /Type /Page /Parent 2 0 R /Resources << /XObject << /I 5 0 R >> >> /Contents 4 0 R >>", made.Stream("", "/I Do"),
		made.Stream("/Subtype /Image /Width 3000 /Height 3000 /BitsPerComponent 8 /ColorSpace /DeviceGray /Filter /FlateDecode", deflate(strings.Repeat("\xff", 9e6)))))
	if !doc.Parts[0].Scanned {
		t.Errorf("notes: %q", doc.Notes)
	}
}

func TestPDFThatWouldTakeTooLongIsGivenUpEarly(t *testing.T) {
	if !isHopeless(4*time.Second, 10, 4000) || isHopeless(4*time.Second, 1, 4000) || isHopeless(4*time.Second, 200, 5000) {
		t.Error("only many slow pages are hopeless")
	}
}

func TestPDFKeepsRaisedDigitsApart(t *testing.T) {
	wantText(t, mustRead(t, "a.pdf", made.PDF("BT /F 12 Tf 50 700 Td (At most 10) Tj /F 7 Tf 4.5 Ts (6) Tj /F 12 Tf 0 Ts (, not 106.) Tj ET")), "At most 10⁶, not 106.")
}

func TestPDFFindsNamesOnTheLeftOverAmountsOnTheRight(t *testing.T) {
	amounts := func(y int, name, a, b string) string {
		return made.Text(50, y, 11, name) + made.Text(250, y, 11, a) + made.Text(370, y, 11, b)
	}
	wantText(t, mustRead(t, "a.pdf", made.PDF(row(700, "Item", "Price", "Stock")+amounts(686, "Pipe", "5", "17")+amounts(672, "Nut", "1", "70"))),
		"| Item | Price | Stock |\n| --- | --- | --- |\n| Pipe | 5 | 17 |\n| Nut | 1 | 70 |")
}

func TestPDFThatTakesForEverCanBeStopped(t *testing.T) {
	mustRead(t, "warm.pdf", made.PDF(made.Page("Hello")))
	form := func(next int) string { return fmt.Sprintf("/Resources << /XObject << /X %d 0 R >> >>", next) }
	tenTimes := strings.Repeat("/X Do ", 10)
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", onePage,
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] " + form(5) + " /Contents 4 0 R >>", made.Stream("", tenTimes)}
	for range 12 {
		objects = append(objects, made.Stream("/Subtype /Form /BBox [0 0 9 9] "+form(len(objects)+2), tenTimes))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	stopped := make(chan error)
	go func() {
		_, err := Read(ctx, File{Name: "a.pdf", Data: made.Objects("", objects...)})
		stopped <- err
	}()
	for ctx.Err() == nil {
		wantText(t, mustRead(t, "beside.pdf", made.PDF(made.Page("Unharmed"))), "Unharmed")
	}
	if err := <-stopped; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	wantText(t, mustRead(t, "next.pdf", made.PDF(made.Page("Still here"))), "Still here")
}

func TestPDFFindsTablesOfTwoColumns(t *testing.T) {
	doc := mustRead(t, "a.pdf", made.PDF(
		row(700, "Country", "Rate")+row(685, "France", "53.00")+row(670, "Malta")+row(655, "Spain", "34.00")+
			row(625, "Term", "Meaning")+row(610, "Trip", "Any journey")+made.Text(170, 597, 11, "for work")+row(582, "Rate", "Paid a day"),
		row(780, "Site", "where one works")))
	const terms = "| Term | Meaning |\n| --- | --- |\n"
	wantText(t, doc, "| Country | Rate |\n| --- | --- |\n| France | 53.00 |\n| Malta |  |\n| Spain | 34.00 |\n\n"+
		terms+"| Trip | Any journey for work |\n| Rate | Paid a day |\n\n"+terms+"| Site | where one works |")
}

func TestPDFMakesNoTableOfProseListsOrLabels(t *testing.T) {
	left := []string{"First Part", "one sentence that goes", "on over some lines and", "ends in the left column."}
	right := []string{"Second Part", "and a second, which is", "drawn beside it, line by", "line, as some drivers do."}
	var prose string
	for i := range left {
		prose += made.Text(50, 700-14*i, 11, left[i]) + made.Text(300, 700-14*i, 11, right[i])
	}
	wantText(t, mustRead(t, "a.pdf", made.PDF(prose)), strings.Join(left, "\n")+"\n\n"+strings.Join(right, "\n"))
	wantText(t, mustRead(t, "a.pdf", made.PDF(row(700, "1.", "Ask")+row(685, "2.", "Go")+row(670, "3.", "Pay"))), "1. Ask\n2. Go\n3. Pay")
	wantText(t, mustRead(t, "a.pdf", made.PDF(row(700, "Order", "17")+row(685, "Town", "Ulm")+row(670, "Sum", "30"))), "Order 17\nTown Ulm\nSum 30")
}

// Chromium draws each letter by itself, and PDFium takes a narrow page of them for vertical writing.
func TestPDFOfSingleLetters(t *testing.T) {
	var content string
	for y := 780; y > 80; y -= 10 {
		for i, digit := range "2027" {
			content += made.Text(50+6*i, y, 11, string(digit))
		}
	}
	wantText(t, mustRead(t, "a.pdf", made.PDF(content+made.Text(500, 60, 11, "9"))), strings.Repeat("2027\n", 70)+"\n9")
}

func TestPDFReadsTextThatLiesOnItsSide(t *testing.T) {
	wantText(t, mustRead(t, "a.pdf", made.PDF("0 1 -1 0 595 0 cm "+row(500, "Item", "Count", "Price")+row(485, "Nut", "", "3")+row(470, "Pipe", "4", "120"))),
		"| Item | Count | Price |\n| --- | --- | --- |\n| Nut |  | 3 |\n| Pipe | 4 | 120 |")
}

func TestPDFMarksWhatIsCrossedOut(t *testing.T) {
	const through, under, drawing = "50 783 m 89.7 783 l S ", "50 764 m 70 764 l S ", "20 755 m 200 755 l S "
	wantText(t, mustRead(t, "a.pdf", made.PDF(made.Page("800 900 950", "Link", "Label")+"0.5 w "+through+under+drawing)), "~~800 900~~ 950\nLink\nLabel")
}

func TestPDFKeepsTheHyphenOfAShortenedWord(t *testing.T) {
	wantText(t, mustRead(t, "a.pdf", made.PDF(made.Page("am Ein-", "und Ausgang"))), "am Ein- und Ausgang")
}

func TestPDFJoinsAnAccentThatIsDrawnApart(t *testing.T) {
	wantText(t, mustRead(t, "a.pdf", made.PDF(`BT /F 12 Tf 50 700 Td [(M) -100 (\310) 440 (oller)] TJ ET`)), "Möller")
}

func TestPDFTableGoesOnAfterATallCell(t *testing.T) {
	var tall string
	for i := range 12 {
		tall += made.Text(50, 685-13*i, 11, "Ab")
	}
	doc := mustRead(t, "a.pdf", made.PDF(row(700, "Item", "Count", "Price")+tall+row(685, "", "1", "2")+row(525, "Nut", "3", "4")))
	wantText(t, doc, "| Item | Count | Price |\n| --- | --- | --- |\n| "+strings.Repeat("Ab ", 12)+"| 1 | 2 |\n| Nut | 3 | 4 |")
}
