package extract

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/werk/werk/internal/filenames"
)

const (
	maxInnerDepth = 5      // files in files
	maxInnerFiles = 10_000 // at all depths together
)

var (
	errTooDeep      = fmt.Errorf("%w: files lie more than %d deep inside each other", errTooLarge, maxInnerDepth)
	errTooManyFiles = fmt.Errorf("%w: more than %d files inside it", errTooLarge, maxInnerFiles)
)

// An Inner is a file inside a document: an attachment, an embedded object or a member of an archive.
type Inner struct {
	Path string // inside the document, and unique there
	Size int64

	mediaType string
	content   func() ([]byte, error)
}

// Open unpacks the file.
func (i Inner) Open() (File, error) {
	data, err := i.content()
	return File{Name: i.Path, Data: data, Type: i.mediaType}, err
}

// attach adds a file that is unpacked already.
func (d *Document) attach(name, mediaType string, data []byte) {
	d.Files = append(d.Files, Inner{
		Path: filenames.Clean(name), Size: int64(len(data)), mediaType: mediaType,
		content: func() ([]byte, error) { return data, nil },
	})
	d.held += len(data)
}

// attachUnreadable adds a file that cannot be unpacked, so that it is named with the cause.
func (d *Document) attachUnreadable(name string, cause error) {
	d.Files = append(d.Files, Inner{Path: filenames.Clean(name), content: func() ([]byte, error) { return nil, cause }})
}

// nameApart gives each file a clean path of its own. The first of a name keeps it.
func nameApart(files []Inner) {
	uses := map[string]int{}
	for i := range files {
		var elements []string
		for element := range strings.FieldsFuncSeq(files[i].Path, func(r rune) bool { return r == '/' || r == '\\' }) {
			if element != "." {
				elements = append(elements, filenames.Clean(oneLine(tidy(element))))
			}
		}
		name := path.Join(elements...)
		if name == "" {
			name = "file"
		}
		free, extension := name, path.Ext(name)
		for uses[evenOut(free)] > 0 {
			uses[evenOut(name)]++
			free = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, extension), uses[evenOut(name)], extension)
		}
		files[i].Path, uses[evenOut(free)] = free, 1
	}
}

// evenOut ignores letter case, and the way in which macOS stores umlauts.
func evenOut(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// A ReadFunc is [Read], or what stands in for it, such as a cache.
type ReadFunc func(context.Context, File) (*Document, error)

// A Found is a file at any depth inside a document, with what reading it gave.
type Found struct {
	Path string // from the outermost document
	Size int64
	File File
	Doc  *Document // nil if there is an Err
	Err  error
	// IsCarriedInvoice says that it is the InvoiceFile of the document around it.
	IsCarriedInvoice bool
}

// Inside reads the files inside a document, each followed by those inside it.
// It holds only one of each depth in memory. The file at which a limit for all
// of them is passed comes with that error, and is the last.
func (d *Document) Inside(ctx context.Context, read ReadFunc) iter.Seq[Found] {
	return func(yield func(Found) bool) {
		w := &innerWalk{ctx: ctx, read: read, yield: yield}
		w.visit(d, "", 1)
	}
}

// An innerWalk counts what the files inside one document have used up.
type innerWalk struct {
	ctx   context.Context
	read  ReadFunc
	yield func(Found) bool

	files    int
	unpacked int
	text     int
}

// visit reports whether the walk goes on.
func (w *innerWalk) visit(doc *Document, parent string, depth int) bool {
	for _, inner := range doc.Files {
		found := Found{Path: path.Join(parent, inner.Path), Size: inner.Size}
		found.IsCarriedInvoice = inner.Path == doc.InvoiceFile
		if err := w.exhausted(); err != nil {
			found.Err = fmt.Errorf("%w, so this file and those after it are left out", err)
			w.yield(found)
			return false
		}
		found.File, found.Doc, found.Err = w.open(inner, depth)
		if found.IsCarriedInvoice && found.Doc != nil {
			found.Doc = found.Doc.withInvoice(doc.Invoice)
		}
		if !w.yield(found) {
			return false
		}
		if found.Doc != nil && !w.visit(found.Doc, found.Path, depth+1) {
			return false
		}
	}
	return true
}

func (w *innerWalk) exhausted() error {
	switch {
	case w.files >= maxInnerFiles:
		return errTooManyFiles
	case w.unpacked > maxUnpacked:
		return errOver(maxUnpacked, " when unpacked")
	case w.text > maxText:
		return errOver(maxText, " of text")
	}
	return context.Cause(w.ctx)
}

func (w *innerWalk) open(inner Inner, depth int) (File, *Document, error) {
	w.files++
	if depth > maxInnerDepth {
		return File{}, nil, errTooDeep
	}
	file, err := inner.Open()
	w.unpacked += len(file.Data)
	if err != nil {
		return File{}, nil, err
	}
	doc, err := w.read(w.ctx, file)
	if err != nil {
		return file, nil, err
	}
	for _, part := range doc.Parts {
		w.text += len(part.Text)
	}
	return file, doc, nil
}

// Find returns the file at a path inside outer, at any depth. If the path
// names a folder of an archive, it returns the files below that, and isFolder.
// Their paths begin at outer. The error is fs.ErrNotExist if there is neither.
func Find(ctx context.Context, outer File, name string, read ReadFunc) (files []Inner, isFolder bool, err error) {
	parent, rest := "", evenOut(name)
	for range maxInnerDepth {
		doc, err := read(ctx, outer)
		if err != nil {
			return nil, false, err
		}
		var container *Inner
		for _, inner := range doc.Files {
			own := evenOut(inner.Path)
			inner.Path = path.Join(parent, inner.Path)
			switch {
			case own == rest:
				return []Inner{inner}, false, nil
			case strings.HasPrefix(own, rest+"/"):
				files = append(files, inner)
			case strings.HasPrefix(rest, own+"/"):
				container = &inner
			}
		}
		if len(files) > 0 {
			return files, true, nil
		}
		if container == nil {
			return nil, false, errNotInside(outer.Name, rest, doc)
		}
		parent, rest = container.Path, strings.TrimPrefix(evenOut(name), evenOut(container.Path)+"/")
		outer, err = container.Open()
		if err != nil {
			return nil, false, err
		}
	}
	return nil, false, errTooDeep
}

func errNotInside(outer, name string, doc *Document) error {
	const mostNamed = 20
	var names []string
	for _, inner := range doc.Files[:min(len(doc.Files), mostNamed)] {
		names = append(names, inner.Path)
	}
	if len(names) == 0 {
		return fmt.Errorf("%w: %s has no files inside it", fs.ErrNotExist, outer)
	}
	if len(doc.Files) > mostNamed {
		names = append(names, "and more")
	}
	return fmt.Errorf("%w: %s holds no %q, only %s", fs.ErrNotExist, outer, name, strings.Join(names, ", "))
}

// Unpack returns the content of the file at the path inner inside another file.
func Unpack(ctx context.Context, name string, data []byte, inner string) ([]byte, error) {
	files, isFolder, err := Find(ctx, File{Name: name, Data: data}, inner, Read)
	if err != nil {
		return nil, err
	}
	if isFolder {
		return nil, fmt.Errorf("%w: %s in %s is a folder", fs.ErrNotExist, inner, name)
	}
	file, err := files[0].Open()
	return file.Data, err
}

// Key is the same for files that give the same document.
func (f File) Key() string {
	return fmt.Sprintf("%x %s %s", sha256.Sum256(f.Data), strings.ToLower(path.Ext(f.Name)), f.Type)
}

// Bytes is about the memory that a document holds, with the files inside it.
func (d *Document) Bytes() int {
	const perFile = 500
	size := d.held + perFile*len(d.Files)
	for _, part := range d.Parts {
		size += len(part.Text) + 8*len(part.Rows) + part.Grid.Bytes()
	}
	return size
}

// HasUnreadScans reports whether a page or picture may say more than its text does.
func (d *Document) HasUnreadScans() bool {
	return slices.ContainsFunc(d.Parts, func(p Part) bool { return p.Scanned && !p.Recognised })
}
