package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
)

const (
	maxPictures     = 4
	recognitionTime = 20 * time.Second
	// convertingBytes bounds the files that the process converts at once, since
	// a page takes many times its size meanwhile. A larger file counts as half.
	convertingBytes = 8 << 20
)

var converting = semaphore.NewWeighted(convertingBytes)

// read turns a downloaded file into a result. With whole, it is for a plan and not for a model.
func read(ctx context.Context, file extract.File, whole bool) (werk.Result, error) {
	weight := int64(min(len(file.Data), convertingBytes/2))
	if err := converting.Acquire(ctx, weight); err != nil {
		return werk.Result{}, err
	}
	defer converting.Release(weight)
	doc, err := extract.Read(ctx, file)
	if err != nil {
		return werk.Result{}, err
	}
	page := werk.Source{
		Title: cmp.Or(doc.Title, file.URL.Host+strings.TrimSuffix(file.URL.Path, "/")),
		URL:   file.URL.String(),
	}
	r := &reading{whole: whole, until: time.Now().Add(recognitionTime)}
	if err := r.add(ctx, page, "", file, doc); err != nil {
		return werk.Result{}, err
	}
	for found := range doc.Inside(ctx, extract.Read) {
		err := found.Err
		if err == nil {
			err = r.add(ctx, page, found.Path, found.File, found.Doc)
		}
		if err != nil {
			r.notes = append(r.notes, fmt.Sprintf("%s was not read: %v.", found.Path, err))
			r.Partial = r.Partial || !errors.Is(err, extract.ErrUnsupported)
		}
	}
	r.Text = strings.Join(r.notes, "\n")
	if len(r.Sources) == 0 && !r.Partial && len(doc.Files) == 0 {
		return r.Result, errors.New("it has no text; perhaps it needs scripts to show any")
	}
	if whole {
		text := strings.Join(r.texts, "\n\n")
		r.Value, err = json.Marshal(map[string]string{"url": page.URL, "title": page.Title, "text": text})
	}
	return r.Result, err
}

// A reading gathers the result for a file and the files inside it.
type reading struct {
	werk.Result
	whole bool
	until time.Time // after which no further scan is recognised
	notes []string
	texts []string
}

// add takes the downloaded file itself if inner is empty.
func (r *reading) add(
	ctx context.Context, page werk.Source, inner string, file extract.File, doc *extract.Document,
) error {
	doc = extract.Recognise(ctx, file, doc, nil, r.until)
	for _, note := range doc.NotesForReader() {
		r.notes = append(r.notes, strings.TrimPrefix(inner+": "+note, ": "))
	}
	r.Partial = r.Partial || doc.Lacking || doc.Kind == extract.PDF && doc.HasUnreadScans()
	if inner != "" {
		page.Title += "/" + inner
		r.texts = append(r.texts, "# Attachment: "+inner)
	}
	r.texts = append(r.texts, doc.Text())
	var scans []extract.Part
	for _, part := range doc.Parts {
		source := page
		source.Text, source.Page = part.Text, part.Page
		if doc.Kind != extract.Text {
			source.Location = doc.Locate(part, nil)
		}
		if shown := len(r.Media) + len(scans); part.Scanned && shown < maxPictures && !r.whole {
			scans = append(scans, part)
			source.Text = strings.TrimSpace(fmt.Sprintf("%s\n(image %d)", source.Text, shown+1))
		}
		if source.Text != "" {
			r.Sources = append(r.Sources, source)
		}
	}
	images, err := extract.Render(ctx, file.Data, scans)
	r.Media = append(r.Media, images...)
	return err
}
