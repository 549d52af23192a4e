package extract

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	made "github.com/werk/werk/internal/extract/extracttest"
)

// wantInside takes for each inner file its path, a colon, and a part of its text or error.
func wantInside(t *testing.T, doc *Document, want ...string) {
	t.Helper()
	var got []string
	for found := range doc.Inside(t.Context(), Read) {
		if found.Err != nil {
			got = append(got, found.Path+": "+found.Err.Error())
		} else {
			got = append(got, found.Path+": "+found.Doc.Text())
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %.200q, want %q", got, want)
	}
	for i := range want {
		name, part, _ := strings.Cut(want[i], ": ")
		if text, ok := strings.CutPrefix(got[i], name+": "); !ok || !strings.Contains(text, part) {
			t.Errorf("got %.300q, want %q", got[i], want[i])
		}
	}
}

func TestFilesInsideFilesHavePaths(t *testing.T) {
	pdf := string(made.PDFWith(made.Page("Cover"), "hours.txt", "Eight hours"))
	mail := made.Mail("See these.", "a.zip", made.ZIP("2026/", "", "2026/b.pdf", pdf), "n.txt", "one", "N.txt", "two")
	doc := mustRead(t, "post.eml", []byte(mail))
	wantInside(t, doc, "a.zip: ", "a.zip/2026/b.pdf: Cover", "a.zip/2026/b.pdf/hours.txt: Eight", "n.txt: one", "N (2).txt: two")
	for path, want := range map[string]string{"a.zip/2026/b.pdf": pdf, "A.zip/2026/b.pdf/hours.txt": "Eight hours", "N (2).txt": "two"} {
		if got, err := Unpack(t.Context(), "post.eml", []byte(mail), path); string(got) != want || err != nil {
			t.Errorf("%s: got %.40q, %v", path, got, err)
		}
	}
	for _, path := range []string{"a.zip/2026", "a.zip/b.pdf", "n.txt/x", "../post.eml"} {
		if _, err := Unpack(t.Context(), "post.eml", []byte(mail), path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestNamesInAnArchiveAreCleanAndApart(t *testing.T) {
	doc := mustRead(t, "a.zip", zipOf("../up.txt", "1", `dir\b.txt`, "2", "M\x81ller.txt", "3", "a (2).txt", "4", "a.txt", "5",
		"a.txt", "6", "two\nlines.txt", "7", "__MACOSX/._a.txt", "x"))
	wantInside(t, doc, "file/up.txt: 1", "dir/b.txt: 2", "Müller.txt: 3", "a (2).txt: 4", "a.txt: 5", "a (3).txt: 6", "two lines.txt: 7")
	if len(doc.Notes) != 1 || !strings.HasPrefix(doc.Notes[0], "1 hidden") {
		t.Errorf("notes: %q", doc.Notes)
	}
}

func TestAttachmentsKeepTheirBytes(t *testing.T) {
	mail := []byte("Content-Type: multipart/mixed; boundary=a\n\n" +
		"--a\nContent-Type: text/plain; charset=koi8-r; name=a.txt\n\n\xe4\xc1\n" +
		"--a\nContent-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n=?=?\n" +
		"--a\nContent-Type: message/rfc822\n\nSubject: Inner\n\nForwarded\n--a--\n")
	wantInside(t, mustRead(t, "a.eml", mail), "a.txt: Да", "attachment.pdf: damaged", "mail.eml: Forwarded")
	if got, err := Unpack(t.Context(), "a.eml", mail, "a.txt"); string(got) != "\xe4\xc1" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLimitsOfFilesInsideFiles(t *testing.T) {
	deep, path := "bottom", "a.txt"
	for name := "a.txt"; strings.Count(path, "/") <= maxInnerDepth; name = "a.zip" {
		deep, path = made.ZIP(name, deep), "a.zip/"+path
	}
	var last Found
	for last = range mustRead(t, "a.zip", []byte(deep)).Inside(t.Context(), Read) {
	}
	_, err := Unpack(t.Context(), "a.zip", []byte(deep), strings.TrimPrefix(path, "a.zip/"))
	if !errors.Is(last.Err, errTooDeep) || !errors.Is(err, errTooDeep) {
		t.Errorf("too deep: got %v and %v", last.Err, err)
	}

	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for _, header := range []zip.FileHeader{
		{Name: "huge.txt", UncompressedSize64: 1 << 40},
		{Name: "dense.txt", UncompressedSize64: 50 << 20},
		{Name: "secret.txt", Flags: 1},
		{Name: "odd.txt", Method: 9},
	} {
		_, _ = z.CreateRaw(&header)
	}
	z.Close()
	wantInside(t, mustRead(t, "a.zip", out.Bytes()),
		"huge.txt: more than 100 MB", "dense.txt: 250 times", "secret.txt: password", "odd.txt: Deflate")

	out.Reset()
	z = zip.NewWriter(&out)
	for range maxInnerFiles + 1 {
		_, _ = z.CreateRaw(&zip.FileHeader{Name: "same.txt"})
	}
	z.Close()
	wantRefusal(t, "a.zip", out.Bytes(), errTooManyFiles)
}

func TestAWalkEndsAtItsLimitWithAnError(t *testing.T) {
	doc, data := &Document{}, make([]byte, maxFileBytes)
	for i := range 10 {
		doc.attach(fmt.Sprint(i), "", data)
	}
	var errs []error
	for found := range doc.Inside(t.Context(), readNothing) {
		errs = append(errs, found.Err)
	}
	if len(errs) != 4 || !errors.Is(errs[3], errTooLarge) {
		t.Errorf("got %v", errs)
	}
}

func TestEmbeddedObjectsAreFiles(t *testing.T) {
	sized := func(field string) string {
		return string(binary.LittleEndian.AppendUint32(nil, uint32(len(field)))) + field
	}
	packaged := sized("\x02\x00Ma\xdfe.txt\x00C:\\Ma\xdfe.txt\x00\x00\x00\x03\x00" + sized("C:\\tmp\x00") + sized("80 cm"))
	doc := mustRead(t, "a.docx", zipOf("_rels/.rels", rels("officeDocument", "word/document.xml"),
		"word/document.xml", "<document><p><t>Offer</t></p></document>",
		"word/_rels/document.xml.rels", rels("package", "embeddings/Prices.xlsx", "oleObject", "embeddings/o1.bin",
			"aFChunk", "chunk.html", "image", "media/logo.png"),
		"word/embeddings/Prices.xlsx", string(xlsxOf(`<row><c><v>4711</v></c></row>`)),
		"word/embeddings/o1.bin", string(compoundOf(map[string]string{"\x01Ole10Native": packaged})),
		"word/chunk.html", "<p>Terms", "word/media/logo.png", "x"))
	wantInside(t, doc, "chunk.html: Terms", "Maße.txt: 80 cm", "Prices.xlsx: 4711")

	name, data := unwrapObject("o2.bin", compoundOf(map[string]string{"CONTENTS": "%PDF-1.4"}))
	if name != "o2.pdf" || string(data) != "%PDF-1.4" {
		t.Errorf("got %s with %q", name, data)
	}
}

func TestAFilePinnedToAPage(t *testing.T) {
	doc := mustRead(t, "a.pdf", made.Objects("", "<< /Type /Catalog /Pages 2 0 R >>", "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Annots [<< /Subtype /FileAttachment /Rect [0 0 9 9] "+
			"/FS << /Type /Filespec /F (pin.txt) /EF << /F 4 0 R >> >> >>] >>", made.Stream("", "Pinned")))
	wantInside(t, doc, "pin.txt: Pinned")
}

func TestAnAttachmentThatUnpacksTooFarCostsNoPage(t *testing.T) {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(make([]byte, 2*smallUnpacked))
	w.Close()
	// The filter takes the place of an entry of the same length, which keeps the offsets.
	pdf := bytes.Replace(made.PDFWith(made.Page("Cover"), "big.txt", packed.String()),
		[]byte("/Type /EmbeddedFile"), []byte("/Filter/FlateDecode"), 1)
	doc := mustRead(t, "a.pdf", pdf)
	wantText(t, doc, "Cover")
	wantInside(t, doc, "big.txt: cannot be unpacked")
}

func readNothing(context.Context, File) (*Document, error) { return &Document{}, nil }
