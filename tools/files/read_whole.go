package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/einvoice"
	"github.com/werk/werk/internal/extract"
)

// wholeTime leaves the page that is under way time to end before the call does.
const wholeTime = 3 * time.Minute

// An innerFile is what a program learns of a file inside the one that it reads.
type innerFile struct {
	Path    string            `json:"path"`
	Size    int64             `json:"size"`
	Invoice *einvoice.Invoice `json:"invoice"`
	Problem string            `json:"problem"` // why its text is missing, or not whole
}

// A whole is all the text of a file and of those inside it.
type whole struct {
	werk.Result
	texts      []string
	notes      []string
	files      []innerFile
	recognised bool
	until      time.Time
}

// readWhole is for a workflow, a lookup or a program, which get no images and cannot read on.
func readWhole(ctx context.Context, o opened, in readInput) (werk.Result, error) {
	w := &whole{files: []innerFile{}, until: time.Now().Add(wholeTime)}
	sel, err := newSelection(o.doc, in)
	if err != nil {
		return werk.Result{}, err
	}
	o.doc = extract.Recognise(ctx, o.content, o.doc, sel.parts, w.until)
	sel, err = newSelection(o.doc, in)
	if err != nil {
		return werk.Result{}, err
	}
	w.add(o, sel)
	w.notes = append([]string{outline(o.file, o.doc)}, o.doc.NotesForReader()...)
	w.Partial = o.doc.Lacking || o.doc.Unrecognised != nil && o.doc.Invoice == nil
	if in.isAll() {
		w.addContents(ctx, o)
	}
	if w.Partial {
		return werk.Result{}, fmt.Errorf("it cannot be read whole. %s", strings.Join(w.notes[1:], " "))
	}
	value := map[string]any{
		"path": o.Path, "text": strings.Join(w.texts, "\n\n"),
		"invoice": o.doc.Invoice, "files": w.files, "recognised": w.recognised,
	}
	if err := addRows(value, sel, in.Table); err != nil {
		return werk.Result{}, err
	}
	w.Text = strings.Join(w.notes, "\n")
	w.Value, err = json.Marshal(value)
	return w.Result, cmp.Or(err, ctx.Err())
}

func (w *whole) add(o opened, sel selection) {
	for _, part := range sel.parts {
		source := o.source(o.doc, part, sel.linesOf(part))
		if source.Text != "" {
			w.Sources, w.texts = append(w.Sources, source), append(w.texts, source.Text)
			w.recognised = w.recognised || part.Recognised
		}
	}
}

func (w *whole) addContents(ctx context.Context, outer opened) {
	for o := range outer.contents(ctx) {
		entry, problem := innerFile{Path: o.Path, Size: o.Size}, o.err
		if o.err == nil {
			o.doc = extract.Recognise(ctx, o.content, o.doc, nil, w.until)
			problem = o.doc.Unrecognised
			if o.doc.Lacking {
				problem = errors.New(strings.TrimSuffix(strings.Join(o.doc.Notes, " "), "."))
			}
			if !o.isCarriedInvoice { // a loop over the files must meet each invoice once
				entry.Invoice = o.doc.Invoice
			}
			if o.doc.HasText() {
				w.texts = append(w.texts, "# Attachment: "+strings.TrimPrefix(o.Path, outer.Path+"/"))
				w.add(o, selection{parts: o.doc.Parts})
			}
		}
		if problem != nil {
			entry.Problem = problem.Error()
			w.notes = append(w.notes, fmt.Sprintf("%s was not read in full: %v.", o.Path, problem))
			// A signature or a drawing in a mail is no reason to fail.
			w.Partial = w.Partial || !errors.Is(problem, extract.ErrUnsupported)
		}
		w.files = append(w.files, entry)
	}
}
