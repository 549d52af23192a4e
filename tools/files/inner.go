package files

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/nested"
)

// Unpack returns the file at the path inner inside the file with the given
// name and content, such as "scan.pdf" in "post.eml". Its error is
// fs.ErrNotExist if there is no such file. With it, tools of other packages
// open the paths that file_read shows.
func Unpack(ctx context.Context, name string, data []byte, inner string) ([]byte, error) {
	return extract.Unpack(ctx, name, data, inner)
}

// inside returns the file at a path in f. It can be cited, but not loaded.
func (f file) inside(path string, size int64) file {
	return file{Path: f.Path + "/" + path, Size: size, Attached: f.Attached, document: f.document + "/" + path}
}

func (f file) holding(inner []extract.Inner) []file {
	files := make([]file, len(inner))
	for i := range inner {
		files[i] = f.inside(inner[i].Path, inner[i].Size)
		files[i].inner = &inner[i]
	}
	return files
}

// findInside returns the file at a path that leads into a stored file, or the
// files in such a folder. It returns none if the path begins with no stored file.
func (s *shelf) findInside(ctx context.Context, name string) (files []file, isFolder bool, err error) {
	for outerName, innerName := range nested.Splits(name) {
		outer, ok := s.stored(outerName)
		if !ok || innerName == "" {
			continue
		}
		content, err := s.load(ctx, outer)
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", outer.Path, err)
		}
		inner, isFolder, err := extract.Find(ctx, content, innerName, extractCached)
		if err != nil {
			return nil, false, fmt.Errorf("%s: %w", name, err)
		}
		return outer.holding(inner), isFolder, nil
	}
	return nil, false, nil
}

// An opened is a file with its document, or with why it gives none.
type opened struct {
	file
	content extract.File
	doc     *extract.Document
	err     error
	// isCarriedInvoice says that it is the XML of a PDF, and so the same invoice as that.
	isCarriedInvoice bool
}

func (o opened) invoiceFile() file { return o.inside(o.doc.InvoiceFile, 0) }

func (s *shelf) openFile(ctx context.Context, f file) opened {
	o := opened{file: f}
	o.content, o.err = s.load(ctx, f)
	if o.err == nil {
		o.doc, o.err = extractCached(ctx, o.content)
	}
	return o
}

// contents opens the files inside a document, at any depth.
func (o opened) contents(ctx context.Context) iter.Seq[opened] {
	return func(yield func(opened) bool) {
		for found := range o.doc.Inside(ctx, extractCached) {
			if !yield(opened{o.inside(found.Path, found.Size), found.File, found.Doc, found.Err, found.IsCarriedInvoice}) {
				return
			}
		}
	}
}

// contentsNote names the files directly inside a document.
func (o opened) contentsNote() string {
	const mostNamed = 50
	var names []string
	for _, inner := range o.doc.Files[:min(len(o.doc.Files), mostNamed)] {
		names = append(names, fmt.Sprintf("%s/%s (%d bytes)", o.Path, inner.Path, inner.Size))
	}
	if more := len(o.doc.Files) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more, which file_list shows with the folder %q", more, o.Path))
	}
	return fmt.Sprintf("Files inside %s: %s.", o.Path, strings.Join(names, ", "))
}
