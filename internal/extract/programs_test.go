package extract_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/werk/werk/internal/extract"
	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/internal/extract/scantest"
	"github.com/werk/werk/internal/picture"
)

var letter = []string{"Rechnung RE-2026-0815", "Wir berechnen Ihnen die Montage der Regale.", "Gesamtbetrag 1.190,12 EUR"}

func recognise(t *testing.T, data []byte, within time.Duration) *extract.Document {
	t.Helper()
	file := extract.File{Name: "scan", Data: data}
	doc, err := extract.Read(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	return extract.Recognise(t.Context(), file, doc, nil, time.Now().Add(within))
}

func TestAScanIsTurnedUprightAndRecognisedOnce(t *testing.T) {
	photo := scantest.Photo(t, 1, letter...)
	scantest.Need(t, "tesseract")
	scantest.WithoutPrograms(t, func(t *testing.T) {
		doc := recognise(t, photo, time.Minute)
		if !doc.HasUnreadScans() || !strings.Contains(strings.Join(doc.Notes, ""), "apt-get install tesseract-ocr") {
			t.Errorf("notes: %q", doc.Notes)
		}
	})
	if doc := recognise(t, photo, 0); doc.Unrecognised == nil || extract.IsFileFault(doc.Unrecognised) {
		t.Errorf("without time: got %v", doc.Unrecognised)
	}
	doc := recognise(t, photo, time.Minute)
	if doc.Text() != strings.Join(letter, "\n") || doc.Locate(doc.Parts[0], nil) != "recognised text" {
		t.Fatalf("got %q with the notes %q", doc.Text(), doc.Notes)
	}
	drawn, err := extract.Render(t.Context(), photo, doc.Parts)
	if err != nil {
		t.Fatal(err)
	}
	if size, _, _ := image.DecodeConfig(bytes.NewReader(drawn[0].Data)); size.Width >= size.Height {
		t.Errorf("the model sees %d by %d pixels", size.Width, size.Height)
	}
	scantest.WithoutPrograms(t, func(t *testing.T) {
		if again := recognise(t, photo, 0); again.Text() != doc.Text() {
			t.Errorf("the stored result is %q", again.Text())
		}
	})
	stored, _ := filepath.Glob(filepath.Join(os.Getenv("XDG_CACHE_HOME"), "werk", "documents", "*"))
	if len(stored) != 1 {
		t.Fatalf("stored: %q", stored)
	}
	if content, _ := os.ReadFile(stored[0]); bytes.Contains(content, []byte("Rechnung")) {
		t.Error("the stored result can be read without the file")
	}
}

func TestAScanWithAFooterIsAScanAndStationeryIsNot(t *testing.T) {
	const archived = "Dieses Dokument wurde elektronisch archiviert, am Arbeitsplatz der Poststelle."
	photo := scantest.Photo(t, 0, letter...)
	scantest.Need(t, "tesseract")
	footer := made.Text(40, 60, 9, archived) + made.Text(40, 45, 9, archived) + made.Text(40, 30, 9, archived)
	text := recognise(t, scantest.PDF(t, photo, footer), time.Minute).Text()
	if !strings.Contains(text, "RE-2026-0815") || strings.Count(text, "Poststelle") != 3 {
		t.Errorf("got %q", text)
	}
	body := made.Page(slices.Repeat([]string{archived}, 20)...)
	if doc := recognise(t, scantest.PDF(t, photo, body), 0); doc.Parts[0].Scanned {
		t.Error("a letter on stationery counts as a scan")
	}
}

func TestGrainAndShadowAreNoText(t *testing.T) {
	page, _, err := picture.Decode(scantest.Photo(t, 0, letter...), 1)
	if err != nil {
		t.Fatal(err)
	}
	scantest.Need(t, "tesseract")
	random := rand.New(rand.NewPCG(1, 1))
	shaded, blank := picture.Grey(page, 1700), image.NewGray(image.Rect(0, 0, 1200, 1700))
	for i := range shaded.Pix {
		light := 0.35 + 0.65*float64(i%shaded.Stride)/float64(shaded.Stride)
		shaded.Pix[i] = uint8(light * float64(shaded.Pix[i]))
	}
	for i := range blank.Pix {
		blank.Pix[i] = uint8(225 + random.IntN(30))
	}
	doc := recognise(t, tiffOf(blank, shaded), time.Minute)
	if len(doc.Parts) != 2 || doc.HasUnreadScans() || doc.Parts[0].Text != "" || !strings.Contains(doc.Parts[1].Text, "RE-2026-0815") {
		t.Errorf("got %+v", doc)
	}
}

// tiffOf makes a file of several pages, which the encoder of x/image cannot.
func tiffOf(pages ...*image.Gray) []byte {
	const long, entries = 4, 7
	data := []byte("II*\x00")
	for _, page := range pages {
		directory := len(data) + 4 + len(page.Pix)
		data = append(binary.LittleEndian.AppendUint32(data, uint32(directory)), page.Pix...)
		data = binary.LittleEndian.AppendUint16(data, entries)
		for _, entry := range [entries][2]int{
			{256, page.Rect.Dx()}, {257, page.Rect.Dy()}, {258, 8}, {262, 1},
			{273, directory - len(page.Pix)}, {278, page.Rect.Dy()}, {279, len(page.Pix)},
		} {
			data, _ = binary.Append(data, binary.LittleEndian, []uint32{uint32(entry[0]) | long<<16, 1, uint32(entry[1])})
		}
	}
	return append(data, 0, 0, 0, 0)
}

func TestRTFIsConvertedOnce(t *testing.T) {
	scantest.Need(t, "soffice")
	file := extract.File{Name: "brief.doc", Data: []byte(`{\rtf1\ansi Gr\'fc\'dfe aus Bonn\par}`)}
	scantest.WithoutPrograms(t, func(t *testing.T) {
		_, err := extract.Read(t.Context(), file)
		if !errors.Is(err, extract.ErrUnsupported) || !strings.Contains(err.Error(), "apt-get install libreoffice") {
			t.Errorf("got %v", err)
		}
	})
	read := func(t *testing.T) {
		doc, err := extract.Read(t.Context(), file)
		if err != nil || doc.Text() != "Grüße aus Bonn" {
			t.Errorf("got %+v, %v", doc, err)
		}
	}
	read(t)
	scantest.WithoutPrograms(t, read)
}
