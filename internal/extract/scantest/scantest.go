// Package scantest makes scans for tests, and gives each test results of its own.
package scantest

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"testing"

	"github.com/werk/werk/internal/extract"
	made "github.com/werk/werk/internal/extract/extracttest"
	"github.com/werk/werk/internal/picture"
	"github.com/werk/werk/internal/testenv"
)

// Photo returns a JPEG of a page with these lines, after clockwise quarter turns.
func Photo(t *testing.T, turns int, lines ...string) []byte {
	t.Helper()
	drawn, err := extract.Render(t.Context(), made.PDF(made.Page(lines...)), []extract.Part{{Page: 1}})
	must(t, err)
	page, _, err := picture.Decode(drawn[0].Data, 1)
	must(t, err)
	var out bytes.Buffer
	must(t, jpeg.Encode(&out, picture.Turn(picture.Grey(page, picture.Side), turns), nil))
	return out.Bytes()
}

// PDF makes a page of a grey JPEG, with further content on top of it.
func PDF(t *testing.T, photo []byte, content string) []byte {
	t.Helper()
	size, _, err := image.DecodeConfig(bytes.NewReader(photo))
	must(t, err)
	width, height := 595, 842
	if size.Width > size.Height {
		width, height = height, width
	}
	const entries = "/Subtype /Image /Width %d /Height %d " +
		"/ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /DCTDecode"
	const resources = "/XObject << /I 5 0 R >> /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
	return made.Objects("", "<< /Type /Catalog /Pages 2 0 R >>", "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
		fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 %d %d] /Contents 4 0 R /Resources << %s >> >>",
			width, height, resources),
		made.Stream("", fmt.Sprintf("q %d 0 0 %d 0 0 cm /I Do Q\n%s", width, height, content)),
		made.Stream(fmt.Sprintf(entries, size.Width, size.Height), string(photo)))
}

// Need skips a test without the command, and lets it begin with no stored results.
// Call it after the first PDF is read, or PDFium is compiled again for the new cache folder.
func Need(t *testing.T, command string) {
	t.Helper()
	testenv.Need(t, "bwrap", "apt-get install bubblewrap")
	testenv.Need(t, command, "see .ci/setup.d/documents.sh")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

// WithoutPrograms runs a function as on a machine that has neither Tesseract nor LibreOffice.
func WithoutPrograms(t *testing.T, run func(*testing.T)) {
	t.Run("without programs", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		run(t)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
