// Package desk gathers what a person needs in order to decide a request: its
// documents, the evidence for its values, and what has come of it.
package desk

import (
	"context"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/journal"
)

const (
	// keptDocuments is enough for those that a few approvers have open.
	keptDocuments = 16
	// maxKeptBytes keeps a large document from staying in memory.
	maxKeptBytes = 4 << 20
	// recognitionTime bounds the wait for scanned pages that no tool has read.
	recognitionTime = 5 * time.Second
)

// A Desk reads a journal. It is safe for concurrent use.
type Desk struct {
	store     *journal.Store
	documents *lru.Cache[string, *extract.Document] // by the key of their file
}

// New returns a Desk.
func New(store *journal.Store) *Desk {
	documents, _ := lru.New[string, *extract.Document](keptDocuments) // it fails only for a size below one
	return &Desk{store: store, documents: documents}
}

// Files returns what whoever may decide a request may open: what its tool shows, and what came in with its run.
func Files(request *werk.Request) []werk.ShownFile {
	var files []werk.ShownFile
	if request.Action != nil {
		files = slices.Clone(request.Action.Files)
	}
	if request.Decision != nil && request.Decision.Action != nil {
		files = append(files, request.Decision.Action.Files...)
	}
	for _, file := range request.Incoming {
		files = append(files, werk.ShownFile{Name: file.Name, ID: file.ID})
	}
	var distinct []werk.ShownFile
	for _, file := range files {
		if indexOf(distinct, file) < 0 {
			distinct = append(distinct, file)
		}
	}
	return distinct
}

func indexOf(files []werk.ShownFile, wanted werk.ShownFile) int {
	return slices.IndexFunc(files, func(file werk.ShownFile) bool {
		return file.ID == wanted.ID && file.Inner == wanted.Inner
	})
}

// Open returns the content of the file at an index of [Files].
func (d *Desk) Open(ctx context.Context, request *werk.Request, index int) (extract.File, error) {
	files := Files(request)
	if index < 0 || index >= len(files) {
		return extract.File{}, fmt.Errorf("file %d of request %s: %w", index, request.ID, werk.ErrNotFound)
	}
	return d.open(ctx, request.Thread, files[index])
}

func (d *Desk) open(ctx context.Context, thread string, file werk.ShownFile) (extract.File, error) {
	stored, err := d.store.File(ctx, file.ID)
	switch {
	case err != nil:
		return extract.File{}, err
	case stored.Thread != thread:
		return extract.File{}, fmt.Errorf("file %s: %w", file.ID, werk.ErrNotFound)
	case file.Inner == "":
		return extract.File{Name: stored.Name, Data: stored.Data, Type: stored.MediaType}, nil
	}
	data, err := extract.Unpack(ctx, stored.Name, stored.Data, file.Inner)
	if err != nil {
		return extract.File{}, fmt.Errorf("file %s: %w: %w", file.Name, werk.ErrNotFound, err)
	}
	return extract.File{Name: file.Inner, Data: data}, nil
}

// Read returns a file's text, with that of its scans.
func (d *Desk) Read(ctx context.Context, file extract.File) (*extract.Document, error) {
	key := file.Key()
	if document, ok := d.documents.Get(key); ok {
		return document, nil
	}
	document, err := extract.Read(ctx, file)
	if err != nil {
		return nil, err
	}
	if document.HasUnreadScans() {
		document = extract.Recognise(ctx, file, document, nil, time.Now().Add(recognitionTime))
	}
	if document.Bytes() <= maxKeptBytes && !document.HasUnreadScans() {
		d.documents.Add(key, document)
	}
	return document, nil
}
