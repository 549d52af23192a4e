package files

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
)

const (
	readBytes     = 20_000 // in one result for a model
	sourceBytes   = 100    // that the heading of a source takes
	maxPictures   = 4
	maxInnerShown = 10
	logoBytes     = 10_000           // a picture inside a file that is smaller is only named
	excerptTime   = 45 * time.Second // after which no further scan or inner file is begun
)

// An excerpt is as much of a file as one result for a model holds.
type excerpt struct {
	werk.Result
	notes []string
	left  int // bytes
	until time.Time
}

// readForModel shows the files inside a document after it, unless a range of it is asked for.
func readForModel(ctx context.Context, o opened, in readInput) (werk.Result, error) {
	e := &excerpt{left: readBytes, until: time.Now().Add(excerptTime)}
	e.note(outline(o.file, o.doc))
	e.noteContents(o)
	if o.doc.InvoiceFile != "" && in.beginsAtFirstPage() {
		e.addInvoice(o)
	}
	isComplete, err := e.add(ctx, o, in)
	if err != nil {
		return werk.Result{}, err
	}
	if in.isAll() && isComplete {
		e.addContents(ctx, o)
	}
	if len(e.Sources) == 0 && len(o.doc.Files) == 0 {
		e.note("There is no text here.")
	}
	e.Text = strings.Join(e.notes, "\n")
	return e.Result, ctx.Err()
}

func (e *excerpt) note(sentences ...string) { e.notes = append(e.notes, sentences...) }

func (e *excerpt) cite(source werk.Source) {
	if source.Text != "" {
		e.Sources = append(e.Sources, source)
		e.left -= len(source.Text) + sourceBytes
	}
}

// addInvoice puts the XML of a PDF before its pages, since the XML is what counts.
func (e *excerpt) addInvoice(o opened) {
	xml := o.invoiceFile()
	lines := extract.Part{Text: o.doc.Invoice.Text()}.Lines()
	fitting, next := extract.Fit(lines, e.left*2/3)
	e.cite(werk.Source{Title: xml.Path, Document: xml.document, Text: extract.Join(fitting)})
	if next > 0 {
		e.note(fmt.Sprintf("Only the beginning of %s is shown.", xml.Path))
	}
}

// add shows what fits of a document, and reports whether that is all that was asked for.
func (e *excerpt) add(ctx context.Context, o opened, in readInput) (isComplete bool, err error) {
	sel, err := newSelection(o.doc, in)
	if err != nil {
		return false, err
	}
	o.doc = extract.Recognise(ctx, o.content, o.doc, firstScans(sel.parts), e.until)
	e.note(o.doc.NotesForReader()...)
	sel, err = newSelection(o.doc, in)
	if err != nil {
		return false, err
	}
	var drawn []extract.Part
	isComplete = true
	for i, part := range sel.parts {
		lines := sel.linesOf(part)
		fitting, next := extract.Fit(lines, e.left)
		if i == 0 && (part.Page > 0 || part.Scanned) {
			fitting, next = lines, 0 // a page is read whole
		}
		draw := part.Scanned || in.Images && o.doc.Kind == extract.PDF
		images := len(e.Media) + len(drawn)
		if i > 0 && (next > 0 || draw && images >= maxPictures) {
			e.note(readOn(part, 0))
			isComplete = false
			break
		}
		source := o.source(o.doc, part, fitting)
		if draw {
			drawn = append(drawn, part)
			source.Text = strings.TrimSpace(fmt.Sprintf("%s\n(image %d)", source.Text, images+1))
		}
		e.cite(source)
		if next > 0 {
			e.note(readOn(part, next))
			isComplete = false
			break
		}
	}
	images, err := extract.Render(ctx, o.content.Data, drawn)
	e.Media = append(e.Media, images...)
	return isComplete, err
}

// firstScans returns the scans that one result can show. It is never nil.
func firstScans(parts []extract.Part) []extract.Part {
	scans := []extract.Part{}
	for _, part := range parts {
		if part.Scanned && len(scans) < maxPictures {
			scans = append(scans, part)
		}
	}
	return scans
}

// addContents shows each of the first files inside a document that fits whole.
func (e *excerpt) addContents(ctx context.Context, outer opened) {
	count := 0
	for o := range outer.contents(ctx) {
		count++
		switch {
		case count > maxInnerShown || time.Now().After(e.until):
			e.note(fmt.Sprintf("%s and the files after it are not shown; read each by its path.", o.Path))
			return
		case o.err != nil:
			e.note(fmt.Sprintf("%s was not read: %v.", o.Path, o.err))
		case o.isCarriedInvoice:
			e.noteContents(o)
		case o.doc.Kind == extract.Image && o.Size < logoBytes:
			e.note(fmt.Sprintf("%s is a small picture, and is not shown here.", o.Path))
		default:
			e.addWhole(ctx, o)
		}
	}
}

func (e *excerpt) noteContents(o opened) {
	if len(o.doc.Files) > 0 {
		e.note(o.contentsNote())
	}
}

// addWhole shows all of an inner file or nothing, since the way to read on would be that of the outer file.
func (e *excerpt) addWhole(ctx context.Context, o opened) {
	e.noteContents(o)
	trial := excerpt{Result: werk.Result{Media: e.Media}, left: e.left, until: e.until}
	if o.doc.InvoiceFile != "" {
		trial.addInvoice(o)
	}
	isComplete, err := trial.add(ctx, o, readInput{})
	switch {
	case err != nil:
		e.note(fmt.Sprintf("%s was not read: %v.", o.Path, err))
	case !isComplete || trial.left < 0 || len(trial.Media) > maxPictures:
		e.note(fmt.Sprintf("%s is not shown here; read it by its path.", o.Path))
	default:
		e.Sources, e.Media, e.left = append(e.Sources, trial.Sources...), trial.Media, trial.left
		for _, note := range trial.notes {
			e.note(o.Path + ": " + note)
		}
	}
}

func readOn(part extract.Part, line int) string {
	var arguments []string
	if part.Page > 0 {
		arguments = append(arguments, fmt.Sprintf(`pages "%d-"`, part.Page))
	}
	if part.Sheet != "" {
		arguments = append(arguments, fmt.Sprintf("sheet %q", part.Sheet))
	}
	if line > 0 {
		arguments = append(arguments, fmt.Sprintf(`lines "%d-"`, line))
	}
	return "This is only a part. Read on with " + strings.Join(arguments, " and ") + "."
}
