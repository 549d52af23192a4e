package extract

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/werk/werk/internal/picture"
)

// recognitionSide is the longer side of a page for Tesseract: that of A4 at 250 dpi.
const recognitionSide = 2923

var errNoTimeLeft = errors.New("time ran out; another try goes on from there")

// Recognise returns a copy of the document of f in which scanned pages and
// pictures have the text that Tesseract finds. It takes those among pages, or
// all if that is nil, and begins none after the given time. A page that any
// process has recognised before costs no more than reading a small file.
// What cannot be recognised gets a note.
func Recognise(ctx context.Context, f File, doc *Document, pages []Part, until time.Time) *Document {
	if !doc.HasUnreadScans() {
		return doc
	}
	recognised := *doc
	recognised.Parts, recognised.Notes = slices.Clone(doc.Parts), slices.Clone(doc.Notes)
	s := scanner{ctx: ctx, data: f.Data, digest: sha256.Sum256(f.Data), until: until}
	problems := make([]error, len(doc.Parts))
	var workers errgroup.Group
	workers.SetLimit(cap(programSlots))
	for i, part := range doc.Parts {
		isWanted := pages == nil || slices.ContainsFunc(pages, func(p Part) bool { return p.Page == part.Page })
		if part.Scanned && isWanted {
			workers.Go(func() error {
				problems[i] = s.fill(&recognised.Parts[i])
				return nil
			})
		}
	}
	_ = workers.Wait()
	recognised.noteRecognition(problems)
	return &recognised
}

// A scanner recognises the pages of one file.
type scanner struct {
	ctx    context.Context
	data   []byte
	digest [sha256.Size]byte
	until  time.Time
}

func (s scanner) fill(part *Part) error {
	// The method's number changes whenever the same page gives other text.
	key := resultKey{job: fmt.Sprintf("recognise page %d, method 4", part.Page), source: s.digest}
	stored, err := once(s.ctx, key, func() ([]byte, error) { return s.recognise(part.Page) })
	if err != nil {
		return err
	}
	var page recognition
	if err := json.Unmarshal(stored, &page); err != nil {
		return err
	}
	part.Text, part.Recognised, part.turns = withPrinted(tidy(page.Text), part.Text), true, page.Turns
	return nil
}

// drawingSlots bounds the memory of decoded pages, however many calls recognise text at once.
var drawingSlots = make(chan struct{}, cap(programSlots))

func (s scanner) recognise(number int) (stored []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			stored, err = nil, fmt.Errorf("%w: %v", errDamaged, p)
		}
	}()
	if err := Tesseract.Check(s.ctx); err != nil {
		return nil, err
	}
	select {
	case drawingSlots <- struct{}{}:
		defer func() { <-drawingSlots }()
	case <-s.ctx.Done():
		return nil, context.Cause(s.ctx)
	}
	if time.Now().After(s.until) {
		return nil, errNoTimeLeft
	}
	var grey *image.Gray
	err = withDrawing(s.ctx, s.data, number, recognitionSide, func(drawing image.Image, turns int) error {
		grey = picture.Turn(picture.Grey(drawing, 2*recognitionSide), turns)
		return nil
	})
	if err != nil {
		return nil, err
	}
	page, err := recogniseUpright(s.ctx, grey)
	if err != nil {
		return nil, err
	}
	return json.Marshal(page)
}

// withPrinted adds what the page has as real text, which is exact, in place of its recognised copy.
func withPrinted(recognised, printed string) string {
	if printed == "" {
		return recognised
	}
	known := map[string]bool{}
	for line := range strings.Lines(printed) {
		known[oneLine(strings.Trim(line, "# \n"))] = true
	}
	lines := slices.DeleteFunc(strings.Split(recognised, "\n"), func(line string) bool {
		return line != "" && known[oneLine(line)]
	})
	return strings.TrimSpace(strings.TrimSpace(strings.Join(lines, "\n")) + "\n\n" + printed)
}

// noteRecognition names the scans that have no text, and why. The problems go by part.
func (d *Document) noteRecognition(problems []error) {
	var empty []int
	failed := map[string][]int{}
	for i, part := range d.Parts {
		switch err := problems[i]; {
		case err != nil:
			failed[err.Error()] = append(failed[err.Error()], part.Page)
			d.Unrecognised = cmp.Or(d.Unrecognised, err)
		case part.Recognised && part.Text == "" && d.Kind != Image:
			empty = append(empty, part.Page)
		}
	}
	if len(empty) > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("No text was found in %s.", d.nameScans(empty)))
	}
	for _, cause := range slices.Sorted(maps.Keys(failed)) {
		d.Notes = append(d.Notes,
			fmt.Sprintf("The text of %s was not recognised: %s.", d.nameScans(failed[cause]), cause))
	}
}

// NotesForReader returns the Notes, and a warning if some text was recognised.
func (d *Document) NotesForReader() []string {
	var pages []int
	for _, part := range d.Parts {
		if part.Recognised && part.Text != "" {
			pages = append(pages, part.Page)
		}
	}
	if len(pages) == 0 {
		return d.Notes
	}
	const warning = "The text of %s was recognised by a program, and may have errors and gaps."
	return append(slices.Clone(d.Notes), fmt.Sprintf(warning, d.nameScans(pages)))
}

func (d *Document) nameScans(pages []int) string {
	if d.Kind == Image {
		return "the picture"
	}
	return "the scans or pictures on page(s) " + numberRanges(pages)
}
