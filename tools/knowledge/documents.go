package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/atomicfile"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/nested"
)

type file struct {
	path       string // valid UTF-8
	size       int64
	modified   int64
	problem    error
	canImprove bool // it is read again, even if it is the same
}

// A folder holds the documents of a source: its files, and its uploads in the database.
type folder struct {
	*os.Root
	store *store
	folderCopy
}

func (b *Base) folder(src Source) (folder, error) {
	root, err := os.OpenRoot(src.Dir)
	if err != nil {
		return folder{}, fmt.Errorf("knowledge source %q: %w", src.Name, err)
	}
	return folder{root, b.store, copyOf(src)}, nil
}

// scan lists the documents by path. A file hides an upload of the same name.
func (d folder) scan(ctx context.Context) (map[string]file, error) {
	files, err := d.store.uploads(ctx, d.source)
	if err != nil {
		return nil, err
	}
	err = extract.Walk(d.FS(), ".", func(name string, info fs.FileInfo, problem error) {
		f := file{path: strings.ToValidUTF8(name, "\ufffd"), problem: problem}
		if f.path != name {
			f.problem = fmt.Errorf("%w: its name is not UTF-8", extract.ErrUnsupported)
		} else if problem == nil {
			f.size, f.modified = info.Size(), info.ModTime().UnixNano()
		}
		files[f.path] = f
	})
	if err != nil {
		return nil, fmt.Errorf("knowledge source %q: %w", d.source, err)
	}
	return files, nil
}

func (d folder) load(ctx context.Context, name string) (extract.File, error) {
	content, err := extract.Load(d.FS(), name)
	if errors.Is(err, fs.ErrNotExist) {
		content.Name = name
		content.Data, err = d.store.upload(ctx, d.source, name)
	}
	return content, err
}

func checkPath(name string) error {
	const longest = 250 // bytes of one part, as most file systems allow
	valid := fs.ValidPath(name) && name != "." && !extract.Hidden(name) && len(name) <= 4*longest &&
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == '\\' })
	for part := range strings.SplitSeq(name, "/") {
		valid = valid && len(part) <= longest
	}
	if !valid {
		return fmt.Errorf("%w path %.300q: it must lie inside the source, "+
			"and no part of it may begin with a dot or be longer than %d bytes", werk.ErrInvalid, name, longest)
	}
	return nil
}

func (b *Base) withDocument(src Source, name string, use func(folder) error) error {
	if err := checkPath(name); err != nil {
		return err
	}
	d, err := b.folder(src)
	if err != nil {
		return err
	}
	defer d.Close()
	err = use(d)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("document %q: %w", name, werk.ErrNotFound)
	}
	return err
}

// Read returns a document as it is stored, or a file inside one, such as "post.eml/scan.pdf".
func (b *Base) Read(ctx context.Context, src Source, name string) (data []byte, err error) {
	err = b.withDocument(src, name, func(d folder) error {
		load := func(name string) ([]byte, error) {
			content, err := d.load(ctx, name)
			if _, inFolder := errors.AsType[*fs.PathError](err); inFolder || extract.IsFileFault(err) {
				return nil, fs.ErrNotExist // such as a folder, or a link that leads out
			}
			return content.Data, err
		}
		data, err = nested.Open(ctx, name, load, extract.Unpack)
		return err
	})
	return data, err
}

// Add stores a document whole or not at all, and returns its path. Unless
// replace is set, a name that is taken is an fs.ErrExist. It does not index.
func (b *Base) Add(ctx context.Context, src Source, name string, data []byte, replace bool) (string, error) {
	name = norm.NFC.String(name)
	return name, b.withDocument(src, name, func(d folder) error {
		info, err := d.Lstat(name)
		switch exists := err == nil; {
		case exists && (!replace || info.IsDir()):
			return fmt.Errorf("document %q: %w", name, fs.ErrExist)
		case exists && src.Shared:
			return errInFolder(name)
		case src.Shared:
			return d.store.addUpload(ctx, src.Name, name, data, replace)
		}
		if err := d.MkdirAll(path.Dir(name), 0o755); err != nil {
			return fmt.Errorf("%w folder %q: %w", werk.ErrInvalid, path.Dir(name), errors.Unwrap(err))
		}
		return atomicfile.Replace(d.Root, name, func(draft string) error { return d.WriteFile(draft, data, 0o644) })
	})
}

// Remove deletes a document, and takes it out of the index at once.
func (b *Base) Remove(ctx context.Context, src Source, name string) error {
	return b.withDocument(src, name, func(d folder) error {
		info, err := d.Lstat(name)
		switch {
		case err != nil:
			err = d.store.removeUpload(ctx, src.Name, name)
		case info.IsDir():
			err = fs.ErrNotExist
		case src.Shared:
			err = errInFolder(name)
		default:
			err = d.Remove(name)
		}
		if err != nil {
			return err
		}
		return d.store.change(ctx, d.folderCopy, func(c *change) { c.removeEverywhere(name) })
	})
}

func errInFolder(name string) error {
	return fmt.Errorf("%w change: %q is in the folder of each machine, and must be changed there",
		werk.ErrInvalid, name)
}
