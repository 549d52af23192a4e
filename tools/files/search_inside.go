package files

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
)

// scan searches a file and the files inside it.
func (q *search) scan(ctx context.Context, s *shelf, f file) error {
	outer := s.openFile(ctx, f)
	q.scanOpened(ctx, outer, f.Path)
	if outer.err != nil {
		return outer.err
	}
	for o := range outer.contents(ctx) {
		q.scanOpened(ctx, o, strings.TrimPrefix(o.Path, f.Path))
		if o.err != nil {
			q.notes = append(q.notes, fmt.Sprintf("%s was not searched: %v.", o.Path, o.err))
		}
		if time.Now().After(q.until) {
			q.notes = append(q.notes, fmt.Sprintf("Time ran out after %s. Search again, or narrow the path.", o.Path))
			q.cutShort = true
			break
		}
	}
	return nil
}

func (q *search) scanOpened(ctx context.Context, o opened, name string) {
	if strings.Contains(fold(name), q.phrase) {
		q.add(func() werk.Source {
			return werk.Source{Title: o.Path, Document: o.document, Text: "(the name matches)"}
		})
	}
	if o.err != nil {
		return
	}
	doc := extract.Recognise(ctx, o.content, o.doc, nil, q.until)
	if doc.Unrecognised != nil {
		const wording = "%s is or holds a scan or a picture, which only file_read can show: %v."
		q.notes = append(q.notes, fmt.Sprintf(wording, o.Path, doc.Unrecognised))
		q.cutShort = q.cutShort || time.Now().After(q.until)
	}
	if doc.Lacking {
		q.notes = append(q.notes, o.Path+" was not searched in full. "+strings.Join(doc.Notes, " "))
	}
	q.scanDocument(o.file, doc)
}
