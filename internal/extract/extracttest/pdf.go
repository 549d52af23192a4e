// Package extracttest makes small documents for tests.
package extracttest

import (
	"bytes"
	"fmt"
	"strings"
)

// Scan is the content of a page that is one picture.
const Scan = "q 595 0 0 842 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 00ffff00> EI Q\n"

// Text is content that writes ASCII text at a position, in points from the lower left.
func Text(x, y, size int, text string) string {
	return fmt.Sprintf("BT /F %d Tf %d %d Td (%s) Tj ET\n",
		size, x, y, strings.NewReplacer("(", `\(`, ")", `\)`).Replace(text))
}

// Page is content that writes lines from the top of a page.
func Page(lines ...string) string {
	var content string
	for i, line := range lines {
		content += Text(50, 780-14*i, 11, line)
	}
	return content
}

// Stream is a stream object, with further entries for its dictionary.
func Stream(entries, content string) string {
	return fmt.Sprintf("<< %s /Length %d >>\nstream\n%s\nendstream", entries, len(content), content)
}

// Font is the entry that gives a page or a form the font which Text uses.
const Font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"

// PDF makes a document with the given contents as its pages.
func PDF(pages ...string) []byte {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", ""}
	var kids string
	for _, content := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] %s /Contents %d 0 R >>", Font, len(objects)+2), Stream("", content))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", len(pages), kids)
	return Objects("", objects...)
}

// Objects makes a document of objects that are numbered from 1, the catalogue
// first, with further entries for the trailer.
func Objects(trailer string, objects ...string) []byte {
	out := bytes.NewBufferString("%PDF-1.7\n")
	table := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", out.Len())
		fmt.Fprintf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(out, "%strailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n",
		table, len(objects)+1, trailer, out.Len())
	return out.Bytes()
}
