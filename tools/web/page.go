package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/picture"
)

const (
	maxPictures = 4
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
	if doc.Kind == extract.Image {
		image, err := picture.Fit(file.Data)
		page.Text = "(the image)"
		return werk.Result{Media: []werk.Media{image}, Sources: []werk.Source{page}}, err
	}

	result := werk.Result{Text: strings.Join(doc.Notes, "\n"), Partial: doc.Lacking}
	var scans []int
	for _, part := range doc.Parts {
		source := page
		source.Text, source.Page = part.Text, part.Page
		if doc.Kind != extract.Text {
			source.Location = doc.Locate(part, nil)
		}
		result.Partial = result.Partial || part.Scanned
		if part.Scanned && len(scans) < maxPictures && !whole {
			scans = append(scans, part.Page)
			source.Text = strings.TrimSpace(fmt.Sprintf("%s\n(image %d)", source.Text, len(scans)))
		}
		if source.Text != "" {
			result.Sources = append(result.Sources, source)
		}
	}
	if len(result.Sources) == 0 && !result.Partial {
		return result, errors.New("it has no text; perhaps it needs scripts to show any")
	}
	if whole {
		result.Value, err = json.Marshal(map[string]string{"url": page.URL, "title": page.Title, "text": doc.Text()})
	} else {
		result.Media, err = extract.RenderPages(ctx, file.Data, scans)
	}
	return result, err
}
