package extract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

func isPDF(data []byte, ext string) bool {
	const mark = "%PDF-"
	return bytes.HasPrefix(data, []byte(mark)) ||
		ext == ".pdf" && bytes.Contains(data[:min(len(data), 1024)], []byte(mark))
}

// A pageFault says why a page has no text. It completes a sentence.
type pageFault string

const (
	pageScanned pageFault = "that are scans or pictures" // which Recognise reports
	pageBlank   pageFault = "without text, which are blank"
	pageDamaged pageFault = "that are damaged"
	pageHeavy   pageFault = "that need too much memory, and were not read"
)

// pdfPages gathers the pages of a document.
type pdfPages struct {
	*reading
	count    int
	lines    [][]line
	comments map[int][]string // by the index of a page
	faults   map[pageFault][]int

	pinned        []int // the pages to which a file is pinned
	attachments   []pdfAttachment
	attachmentErr error
}

func (r *reading) pdf(data []byte) (*Document, error) {
	const maxHeavyPages = 2
	p := &pdfPages{reading: r, comments: map[int][]string{}, faults: map[pageFault][]int{}}
	for {
		err := withPDF(r.ctx, data, pageMemory, p.readOn)
		if p.count > 0 && len(p.lines) == p.count && IsFileFault(err) {
			p.attachmentErr = err
			return p.document()
		}
		// A drawing that is too much for one instance must not cost the other pages.
		if errors.Is(err, errPDFMemory) && p.count > max(1, len(p.lines)) &&
			len(p.faults[pageHeavy]) < min(maxHeavyPages, p.count-1) {
			p.add(nil, pageHeavy)
		} else if err != nil {
			return nil, err
		}
		if len(p.lines) == p.count {
			return p.document()
		}
	}
}

func (p *pdfPages) add(lines []line, fault pageFault) {
	p.lines = append(p.lines, lines)
	if fault != "" {
		p.faults[fault] = append(p.faults[fault], len(p.lines))
	}
}

// readOn reads the pages that are still missing.
func (p *pdfPages) readOn(f *pdfFile) error {
	p.count = f.pages
	for began, done := time.Now(), 0; len(p.lines) < p.count; done++ {
		if isHopeless(time.Since(began), done, p.count) {
			return errSlow
		}
		var lines []line
		var fault pageFault
		err := f.withPage(len(p.lines)+1, func(page requests.Page, marks []annotation) (err error) {
			lines, err = f.lines(page, marks)
			if err != nil {
				return err
			}
			for _, mark := range marks {
				if mark.comment != "" {
					p.comments[len(p.lines)] = append(p.comments[len(p.lines)], mark.comment)
					err = cmp.Or(err, p.spend(len(mark.comment)))
				}
			}
			if slices.ContainsFunc(marks, func(a annotation) bool { return a.isFile }) {
				p.pinned = append(p.pinned, len(p.lines)+1)
			}
			letters := 0
			for _, l := range lines {
				letters += len(l.text())
			}
			if f.isScan(page, letters) {
				fault = pageScanned
			} else if letters == 0 {
				fault = pageBlank
			}
			return cmp.Or(err, p.spend(letters))
		})
		switch {
		case f.memory.exhausted:
			return errPDFMemory
		case errors.Is(err, pdferrors.ErrPage):
			fault = pageDamaged
		case err != nil:
			return err
		}
		p.add(lines, fault)
	}
	return p.readAttachments(f)
}

func (p *pdfPages) document() (*Document, error) {
	if len(p.faults[pageDamaged]) == p.count {
		return nil, fmt.Errorf("%w: none of its pages opens", errDamaged)
	}
	doc := &Document{Kind: PDF, Lacking: len(p.faults[pageDamaged])+len(p.faults[pageHeavy]) > 0}
	l := layout{reading: p.reading, bodySize: commonSize(p.lines)}
	for i, lines := range p.lines {
		text, err := l.page(lines)
		if err != nil {
			return nil, err
		}
		text = strings.Join(append([]string{text}, p.comments[i]...), "\n\n")
		doc.Parts = append(doc.Parts,
			Part{Page: i + 1, Text: text, Scanned: slices.Contains(p.faults[pageScanned], i+1)})
	}
	for _, fault := range []pageFault{pageBlank, pageDamaged, pageHeavy} {
		if numbers := p.faults[fault]; len(numbers) > 0 {
			doc.Notes = append(doc.Notes, fmt.Sprintf("Pages %s: %s.", fault, numberRanges(numbers)))
		}
	}
	p.attachTo(doc)
	findInvoice(doc)
	return doc, nil
}

// isHopeless reports whether the pages so far show that the whole would take far too long.
func isHopeless(spent time.Duration, done, pages int) bool {
	const enoughPages, enoughTime = 10, 3 * time.Second
	return done >= enoughPages && spent > enoughTime && spent/time.Duration(done)*time.Duration(pages) > 4*maxDuration
}
