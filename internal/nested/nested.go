// Package nested opens paths that may lead into a file, such as
// "post.eml/scan.pdf". It links no document reader: the caller brings one.
package nested

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/filenames"
)

// Unpack returns the file at the path inner inside the file with this name and content.
type Unpack = func(ctx context.Context, name string, data []byte, inner string) ([]byte, error)

// Load returns a stored file. Its error is fs.ErrNotExist if no file has that name.
type Load = func(name string) ([]byte, error)

// Open returns the stored file at path, or else the file inside the stored one
// with which path begins. Its error is fs.ErrNotExist if there is neither.
func Open(ctx context.Context, path string, load Load, unpack Unpack) ([]byte, error) {
	for outer, inner := range Splits(path) {
		data, err := load(outer)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil || inner == "":
			return data, err
		case unpack == nil:
			return nil, fmt.Errorf("this program cannot open the files inside %s; give it files.Unpack", outer)
		}
		return unpack(ctx, outer, data, inner)
	}
	return nil, fs.ErrNotExist
}

// Splits yields each way to divide a path into a file and a path inside it,
// the shortest file first. The last is the whole path, with nothing inside.
func Splits(path string) iter.Seq2[string, string] {
	return func(yield func(outer, inner string) bool) {
		for i := 1; i < len(path)-1; i++ {
			if path[i] == '/' && !yield(path[:i], path[i+1:]) {
				return
			}
		}
		yield(path, "")
	}
}

// InThread loads a thread's files, given oldest first, by their ID or by the
// name that file_list shows. The newest of a name keeps it.
func InThread(ctx context.Context, files []werk.File, read func(context.Context, string) ([]byte, error)) Load {
	return func(name string) ([]byte, error) {
		file, found := named(files, name)
		if !found {
			return nil, fs.ErrNotExist
		}
		return read(ctx, file.ID)
	}
}

func named(files []werk.File, name string) (werk.File, bool) {
	taken := filenames.Taken{}
	for _, file := range slices.Backward(files) {
		if taken.Take(file.Name) == name || file.Name == name || file.ID == name {
			return file, true
		}
	}
	return werk.File{}, false
}

// Locate finds the file of a thread with which a path begins. It does not look inside it.
func Locate(files []werk.File, name string) (werk.ShownFile, bool) {
	for outer, inner := range Splits(name) {
		if file, found := named(files, outer); found {
			return werk.ShownFile{Name: path.Join(filenames.Clean(file.Name), inner), ID: file.ID, Inner: inner}, true
		}
	}
	return werk.ShownFile{}, false
}

// InFolder loads the regular files of a folder, up to the size of an attachment.
func InFolder(fsys fs.FS) Load {
	return func(name string) ([]byte, error) {
		info, err := fs.Stat(fsys, name)
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil, err
		case err != nil || !info.Mode().IsRegular():
			return nil, fs.ErrNotExist
		case info.Size() > werk.MaxFileBytes:
			return nil, fmt.Errorf("%s is larger than %d MB", name, werk.MaxFileBytes>>20)
		}
		return fs.ReadFile(fsys, name)
	}
}
