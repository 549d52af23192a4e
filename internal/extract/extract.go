// Package extract turns documents into Markdown, for the files, knowledge and
// web families alike. It takes every file as untrusted: time, memory and
// output are bounded.
package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/werk/werk/internal/einvoice"
	"github.com/werk/werk/internal/picture"
	"github.com/werk/werk/internal/reason"
	"github.com/werk/werk/internal/textfile"
)

// Version changes whenever the same file gives other text.
const Version = 4

// maxFileBytes is the size of the largest file that is read.
const maxFileBytes = 100 << 20

const (
	maxUnpacked = 256 << 20 // from one file
	maxText     = 64 << 20
	maxLines    = 2_000_000
	maxTitle    = 300
	maxPages    = 5000
	maxDuration = 2 * time.Minute

	maxCompression = 250     // of a part or stream; real ones reach about 30
	smallUnpacked  = 8 << 20 // up to which any compression is accepted
)

// What can be wrong with a file. Any other error is no fault of the file, and
// another try may succeed.
var (
	errDamaged     = reason.With(errors.New("the file is damaged"), "file_damaged")
	errEncrypted   = reason.With(errors.New("the file is protected by a password"), "file_protected")
	errTooLarge    = reason.With(errors.New("the file is too large"), "file_too_long")
	ErrUnsupported = reason.With(errors.New("this kind of file cannot be read"), "file_unsupported")
)

// IsFileFault reports whether err says that the file itself is unreadable.
func IsFileFault(err error) bool {
	return errors.Is(err, errDamaged) || errors.Is(err, errEncrypted) ||
		errors.Is(err, errTooLarge) || errors.Is(err, ErrUnsupported)
}

// A File is a document as it is stored or was downloaded.
type File struct {
	Name string
	Data []byte
	Type string   // a Content-Type, where one is known
	URL  *url.URL // set for a web page, of which only the main content is kept
}

// A Kind says how a document is divided.
type Kind string

// The kinds of document.
const (
	Text    Kind = "text" // one part
	PDF     Kind = "pdf"  // or a TIFF file, which also has pages that can be drawn
	Slides  Kind = "slides"
	Sheets  Kind = "sheets"
	Image   Kind = "image"   // one part, which is a scan
	Archive Kind = "archive" // no parts, only files
)

// A Document is the text of a file.
type Document struct {
	Kind  Kind
	Title string
	Parts []Part
	Notes []string // what could not be read, as sentences
	// Lacking says that the file has text which was not read, such as that of a damaged page.
	Lacking bool
	// Unrecognised is why [Recognise] has left a scan without its text.
	Unrecognised error
	// Files are those directly inside it. Their text is no part of this document; see [Document.Inside].
	Files []Inner
	// Invoice is set for an e-invoice. In a PDF, InvoiceFile is the one of its Files that holds it.
	Invoice     *einvoice.Invoice
	InvoiceFile string

	held int // bytes that Files keep in memory
}

// A Part is a page, a slide, a sheet or a whole text.
type Part struct {
	Page       int    // of a PDF or a presentation, from 1
	Sheet      string // of a workbook
	Text       string // Markdown
	Rows       []int  // of a sheet: for each line of Text its row, or 0
	Grid       *Grid  // of a sheet or CSV file
	Scanned    bool   // a picture, or a page that is one and has little or no text of its own
	Recognised bool   // the text of the scan was added by [Recognise]

	turns int // clockwise quarter turns that make a recognised scan upright
}

// Text returns all parts as one text.
func (d *Document) Text() string {
	var texts []string
	for _, part := range d.Parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

var errSlow = fmt.Errorf("reading it takes more than %v", maxDuration)

var errTooManyLines = fmt.Errorf("%w: more than %d lines", errTooLarge, maxLines)

func errOver(limit int, what string) error {
	return fmt.Errorf("%w: more than %d MB%s", errTooLarge, limit>>20, what)
}

func damaged(cause error) error {
	if IsFileFault(cause) || errors.Is(cause, errSlow) ||
		errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	return fmt.Errorf("%w: %w", errDamaged, cause)
}

// Read extracts the text of a file. The content says what kind of file it is;
// the name and the type only tell kinds of text apart.
func Read(ctx context.Context, f File) (doc *Document, err error) {
	if len(f.Data) > maxFileBytes {
		return nil, errOver(maxFileBytes, "")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxDuration, errSlow)
	defer cancel()
	defer func() {
		if p := recover(); p != nil {
			doc, err = nil, fmt.Errorf("%w: %v", errDamaged, p)
		}
	}()
	r := &reading{ctx: ctx}
	doc, err = r.read(f)
	if err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, err
	}
	size, lines := 0, 0
	for i := range doc.Parts {
		doc.Parts[i].Text = tidy(doc.Parts[i].Text)
		size, lines = size+len(doc.Parts[i].Text), lines+strings.Count(doc.Parts[i].Text, "\n")
	}
	if lines > maxLines {
		return nil, errTooManyLines
	}
	if size > maxText {
		return nil, errOver(maxText, " of text")
	}
	if len(doc.Files) > maxInnerFiles {
		return nil, errTooManyFiles
	}
	nameApart(doc.Files)
	doc.Title = oneLine(tidy(strings.ToValidUTF8(doc.Title[:min(len(doc.Title), maxTitle)], "")))
	return doc, nil
}

// A reading holds what one file has used up.
type reading struct {
	ctx      context.Context
	unpacked uint64
	text     int
}

// spend counts text that a small file can multiply: merged cells, shared strings, pages.
func (r *reading) spend(bytes int) error {
	r.text += bytes
	if r.text > maxText {
		return errOver(maxText, " of text")
	}
	return nil
}

func (r *reading) read(f File) (*Document, error) {
	ext := strings.ToLower(path.Ext(f.Name))
	mediaType, _, _ := mime.ParseMediaType(f.Type)
	isWebPage := mediaType == "text/html"
	switch {
	case isPDF(f.Data, ext):
		return r.pdf(f.Data)
	case isZIP(f.Data):
		return r.office(f.Data)
	case isCompound(f.Data):
		return r.compound(f.Data)
	case picture.Is(f.Data):
		return pictureDocument(f.Data)
	case bytes.HasPrefix(f.Data, []byte(`{\rtf`)):
		return r.rtf(f.Data)
	case !isWebPage && slices.Contains([]string{".pdf", ".docx", ".xlsx", ".pptx", ".zip"}, ext):
		return nil, fmt.Errorf("%w: its %d bytes are not %s", errDamaged, len(f.Data), strings.ToUpper(ext[1:]))
	case !isWebPage && (ext == ".eml" || ext == ".mht") || mediaType == "message/rfc822":
		return r.mail(f.Data)
	}
	return r.plain(f)
}

// plain reads a file that is text of some kind.
func (r *reading) plain(f File) (*Document, error) {
	ext := strings.ToLower(path.Ext(f.Name))
	mediaType, params, _ := mime.ParseMediaType(f.Type)
	sniffed := http.DetectContentType(f.Data)
	isHTML := mediaType == "text/html" || mediaType == "application/xhtml+xml" ||
		mediaType == "" && (ext == ".html" || ext == ".htm" || ext == ".xhtml" ||
			ext != ".md" && ext != ".txt" && strings.HasPrefix(sniffed, "text/html"))
	charset := params["charset"]
	if isHTML && charset == "" {
		charset = declaredCharset(f.Data)
	}
	if len(f.Data) > maxText {
		return nil, errOver(maxText, " of text")
	}
	text, err := textfile.DecodeDeclared(f.Data, charset)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnsupported, err)
	case len(text) > maxText:
		return nil, errOver(maxText, " of text")
	case strings.Count(text, "\n") > maxLines:
		return nil, errTooManyLines
	case einvoice.Is(text):
		return invoiceDocument(text)
	case isHTML:
		return r.html(text, f.URL)
	case ext == ".csv" || ext == ".tsv" || mediaType == "text/csv":
		return r.csv(text)
	case ext == ".json" || strings.HasSuffix(mediaType, "json"):
		return textDocument(spreadJSON(text)), nil
	}
	return textDocument(text), nil
}

func textDocument(text string) *Document {
	return &Document{Kind: Text, Parts: []Part{{Text: text}}}
}

// spreadJSON breaks JSON that is one long line, so that it can be read by range.
func spreadJSON(text string) string {
	const longLine = 2000
	var out bytes.Buffer
	if len(text) < longLine || strings.Count(text, ",") > maxLines/2 ||
		strings.Contains(strings.TrimSpace(text), "\n") || json.Indent(&out, []byte(text), "", "") != nil {
		return text
	}
	return out.String()
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mK]`) })

// tidy removes what no reader wants: control characters, invisible marks and
// accents that are stored apart from their letters. It keeps the number of lines.
func tidy(text string) string {
	if strings.Contains(text, "\x1b[") {
		text = colourCode().ReplaceAllString(text, "")
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\u00a0' || r == '\u202f' || r == '\f' || r == '\v':
			return ' '
		case r < ' ' || 0x7f <= r && r < 0xa0 || r == '\u00ad' || r == '\ufeff' || r == '\u200b':
			return -1
		}
		return r
	}, text)
	return strings.TrimRight(norm.NFC.String(text), " \t\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// numberRanges writes ascending numbers as "1-3, 7".
func numberRanges(numbers []int) string {
	var ranges []string
	for i := 0; i < len(numbers); i++ {
		first := numbers[i]
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if numbers[i] == first {
			ranges = append(ranges, strconv.Itoa(first))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, numbers[i]))
		}
	}
	return strings.Join(ranges, ", ")
}
