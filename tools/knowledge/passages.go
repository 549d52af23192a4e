package knowledge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/werk/werk/internal/extract"
)

// passageBytes is about 350 tokens, which small embedding models still take whole.
const passageBytes = 1500

const headingSeparator = " > "

// A passage is the unit that is searched and cited. It never crosses a
// heading, a page or a sheet.
type passage struct {
	location string
	page     int
	heading  string // with the headings above it: "Leave > Sick leave"
	text     string
	inner    string // the path of the file inside the document that it is from, if any
}

// place is how the location is stored, after the inner path, which has no line break.
func (p passage) place() string { return p.inner + "\n" + p.location }

func (p *passage) setPlace(place string) {
	p.location = place
	if inner, location, ok := strings.Cut(place, "\n"); ok {
		p.inner, p.location = inner, location
	}
}

func passagesOf(doc *extract.Document) []passage {
	var passages []passage
	var headings [7]string // by level
	for _, part := range doc.Parts {
		if doc.Kind != extract.PDF { // only there does a section go on in the next part
			clear(headings[:])
		}
		for _, section := range sections(part.Lines()) {
			nearest := ""
			for _, line := range section {
				if line.Level > 0 {
					headings[line.Level] = strings.Trim(line.Text, "# ")
					clear(headings[line.Level+1:])
				}
			}
			path := slices.DeleteFunc(slices.Clone(headings[:]), func(h string) bool { return h == "" })
			if len(path) > 0 && doc.Kind != extract.Sheets {
				nearest = path[len(path)-1]
			}
			for _, lines := range divide(section) {
				p := passage{location: doc.Locate(part, lines), page: part.Page, text: extract.Join(lines)}
				p.heading = strings.Join(path, headingSeparator)
				if nearest != "" && doc.Kind == extract.Text {
					p.location = nearest
				} else if nearest != "" {
					p.location += ", " + nearest
				}
				if strings.TrimSpace(p.text) != "" {
					passages = append(passages, p)
				}
			}
		}
	}
	return passages
}

// sections cuts before each heading that follows text.
func sections(lines []extract.Line) [][]extract.Line {
	var all [][]extract.Line
	start, hasText := 0, false
	for i, line := range lines {
		if line.Level > 0 && hasText {
			all, start, hasText = append(all, lines[start:i]), i, false
		}
		hasText = hasText || line.Level == 0 && line.Text != ""
	}
	return append(all, lines[start:])
}

// divide cuts a section into pieces of about the same size, between
// paragraphs or sentences where it can, and never inside a short line.
func divide(section []extract.Line) [][]extract.Line {
	left := 0
	for _, line := range section {
		left += len(line.Text) + 1
	}
	if left <= passageBytes {
		return [][]extract.Line{section}
	}
	var pieces [][]extract.Line
	var piece []extract.Line
	size := 0
	target := func() int { return left / ((left + passageBytes - 1) / passageBytes) }
	cut := func() {
		pieces, left = append(pieces, piece), max(1, left-size)
		piece, size = nil, 0
	}
	for _, line := range section {
		if len(line.Header) > passageBytes { // it would drown each row
			line.Header = ""
		}
		for len(line.Text) > passageBytes || len(line.Text) > passageBytes/2 &&
			line.Header == "" && size+len(line.Text) > passageBytes && size < target()/2 {
			if size >= target()/2 {
				cut()
			}
			head := line
			head.Text, line.Text = splitNear(line.Text, target()-size)
			piece, size = append(piece, head), size+len(head.Text)+1
			cut()
		}
		if size > 0 && size+len(line.Text) > passageBytes {
			cut()
		}
		piece, size = append(piece, line), size+len(line.Text)+1
		atEnd := line.Text == "" || strings.HasSuffix(line.Text, ".")
		if atEnd && size >= target() && left > passageBytes {
			cut()
		}
	}
	return append(pieces, piece)
}

// splitNear cuts text at the end of the sentence, or else of the word, that is nearest to a position.
func splitNear(text string, at int) (head, tail string) {
	const reach = passageBytes / 5
	at = min(max(at, reach+1), len(text)-1)
	for _, ends := range []string{".?!", ""} {
		for distance := range reach {
			for _, i := range [...]int{at - distance, at + distance} {
				if i > 0 && i < min(len(text), passageBytes) && text[i] == ' ' &&
					(ends == "" || strings.IndexByte(ends, text[i-1]) >= 0) {
					return text[:i], text[i+1:]
				}
			}
		}
	}
	for at > 1 && !utf8.RuneStart(text[at]) {
		at--
	}
	return text[:at], text[at:]
}
