package files

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/werk/werk"
	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/internal/extract/scantest"
)

// wholeValue returns what a workflow gets of a file in dir.
func wholeValue(t *testing.T, dir, path string) (string, *werk.Outcome) {
	t.Helper()
	var got *werk.Outcome
	input, _ := json.Marshal(readInput{Path: path})
	agent := &werk.Agent{Tools: Tools(dir), Plan: func(_ context.Context, p werk.Progress) (werk.Move, error) {
		if got = p.Outcome("read"); got != nil {
			return werk.Move{Output: json.RawMessage("1")}, nil
		}
		return werk.Move{Calls: []werk.Block{{ID: "read", Name: "file_read", Input: input}}}, nil
	}}
	_, err := agent.Run(t.Context(), "go")
	must(t, err)
	return string(got.Value), got
}

func TestEveryToolReachesFilesInsideFiles(t *testing.T) {
	mail := made.Mail("See these.", "a.zip", made.ZIP("2026/rent.txt", "The rent is 900.", "2026/stock.csv", longTable()),
		"broken.pdf", "x")
	result, _ := call(t, "", "file_read", `{"path":"post.eml"}`, "post.eml", mail)
	want(t, result, false, "See these.", "post.eml/a.zip/2026/rent.txt, line 1\nThe rent", "not part-1",
		"post.eml/a.zip/2026/stock.csv is not shown here", "post.eml/broken.pdf was not read: the file is damaged")

	result, summary := call(t, "", "file_read", `{"path":"post.eml/a.zip/2026/stock.csv","lines":"3003"}`, "post.eml", mail)
	want(t, result, false, "part-2999")
	if document := summary.Sources[0].Document; !strings.HasSuffix(document, "/a.zip/2026/stock.csv") {
		t.Errorf("cited %s", document)
	}

	dir := newFolder(t, "in/post.eml", mail)
	for _, path := range []string{"", "in/post.eml", "in/post.eml/a.zip", "in/post.eml/a.zip/2026"} {
		result, _ = call(t, dir, "file_search", `{"query":"rent is","path":"`+path+`"}`)
		want(t, result, false, "1 match(es)", "[1] in/post.eml/a.zip/2026/rent.txt, line 1")
	}
	result, _ = call(t, dir, "file_list", `{"folder":"in/post.eml/a.zip"}`)
	want(t, result, false, "in/post.eml/a.zip/2026/rent.txt (16 bytes)", "not broken")
	result, _ = call(t, dir, "file_read", `{"path":"in/post.eml/b.zip"}`)
	want(t, result, true, "only a.zip, broken.pdf")
	if _, outcome := wholeValue(t, dir, "in/post.eml"); outcome.Status == werk.CallDone {
		t.Error("a plan takes a mail with a damaged attachment for whole")
	}
	if value, _ := wholeValue(t, dir, "in/post.eml/a.zip"); !strings.Contains(value, "part-2999") {
		t.Errorf("a plan gets %.200s", value)
	}
}

func TestAnInvoiceInAPDFComesFirstAndOnce(t *testing.T) {
	pdf := string(made.PDFWith(made.Page("Summe 99,00"), "factur-x.xml", made.Invoice))
	dir := newFolder(t, "r.pdf", pdf, "post.eml", made.Mail("Hello", "r.pdf", pdf))
	result, _ := call(t, dir, "file_read", `{"path":"r.pdf"}`)
	want(t, result, false, "[1] r.pdf/factur-x.xml\n# Invoice R-77", "Warning: The XML's total", "[2] r.pdf, page 1", "not [3]")
	for _, path := range []string{"r.pdf", "post.eml"} {
		value, _ := wholeValue(t, dir, path)
		if strings.Count(value, `"net":1000.10,"tax":190.02`) != 1 || !strings.Contains(value, `"total_on_pages":false`) ||
			!strings.Contains(value, `\nWarning: The XML`) {
			t.Errorf("%s: got %s", path, value)
		}
	}
}

func TestAScanInsideAMailIsShownAndFound(t *testing.T) {
	scan := string(scantest.PDF(t, scantest.Photo(t, 0, "Lieferschein LS-4711 vom Montag"), ""))
	scantest.Need(t, "tesseract")
	dir := newFolder(t, "post.eml", made.Mail("Hello", "scan.pdf", scan))
	scantest.WithoutPrograms(t, func(t *testing.T) {
		result, _ := call(t, dir, "file_search", `{"query":"LS-4711"}`)
		want(t, result, false, "0 match(es)", "post.eml/scan.pdf is or holds a scan", "apt-get install tesseract-ocr")
		_, outcome := wholeValue(t, dir, "post.eml/scan.pdf")
		if outcome.Status == werk.CallDone || !strings.Contains(outcome.Content(), "apt-get install") {
			t.Errorf("a plan gets %+v", outcome)
		}
	})
	result, _ := call(t, dir, "file_search", `{"query":"LS-4711"}`)
	want(t, result, false, "[1] post.eml/scan.pdf, page 1 (recognised text)")
	result, _ = call(t, dir, "file_read", `{"path":"post.eml"}`)
	if want(t, result, false, "LS-4711 vom Montag\n(image 1)", "recognised by a program"); len(result.Media) != 1 {
		t.Errorf("%d images", len(result.Media))
	}
	if value, _ := wholeValue(t, dir, "post.eml/scan.pdf"); !strings.Contains(value, `"recognised":true`) {
		t.Errorf("a plan gets %s", value)
	}
}
