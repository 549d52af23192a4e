package knowledge

import (
	"strings"
	"testing"

	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/internal/extract/scantest"
)

func TestAFileInsideADocumentIsFoundAndServedByItsPath(t *testing.T) {
	mail := made.Mail("Hello", "a.zip", made.ZIP("lease.txt", "The rent is 900."), "broken.pdf", "x")
	b, src := open(t, newDB(t), nil), newSource(t, "in/post.eml", mail)
	report := syncAll(t, b, src)
	if len(report.Problems) != 1 || !strings.HasPrefix(report.Problems[0].Notes[0], "broken.pdf was not read") {
		t.Errorf("got %+v", report)
	}
	wantFound(t, b, src, "rent", "in/post.eml/a.zip/lease.txt, line 1")
	wantFound(t, b, src, "lease", "in/post.eml/a.zip/lease.txt, line 1")
	if data, err := b.Read(t.Context(), src, "in/post.eml/a.zip/lease.txt"); string(data) != "The rent is 900." {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestScansAreReadAgainOnceTesseractIsInstalled(t *testing.T) {
	photo := string(scantest.Photo(t, 0, "Lieferschein vom Montag"))
	scantest.Need(t, "tesseract")
	b := open(t, newDB(t), nil)
	src := newSource(t, "photo.jpg", photo, "post.eml", made.Mail("Hello", "photo.jpg", photo), "a.txt", "apples")
	scantest.WithoutPrograms(t, func(t *testing.T) {
		syncAll(t, b, src)
		if d := states(t, b, src)["photo.jpg"]; d.State != Unreadable || !strings.Contains(d.Reason, "apt-get install") {
			t.Errorf("got %+v", d)
		}
		if report := syncAll(t, b, src); report.Unchanged != 3 {
			t.Errorf("nothing has changed, but got %+v", report)
		}
	})
	if report := syncAll(t, b, src); report.Indexed != 2 || report.Passages != 4 {
		t.Errorf("got %+v", report)
	}
	found, err := b.Search(t.Context(), "Lieferschein", 5, src)
	if err != nil || len(found.Hits) != 2 || found.Hits[0].Location != "recognised text" {
		t.Errorf("got %+v, %v", found, err)
	}
	if report := syncAll(t, b, src); report.Unchanged != 3 {
		t.Errorf("got %+v", report)
	}
}
