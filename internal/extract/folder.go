package extract

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

const maxFiles = 200_000

// Hidden reports whether a path has a part that people do not see as a
// document: a dot file, or a lock or index file of Office or Windows.
func Hidden(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part != "." && strings.HasPrefix(part, ".") || strings.HasPrefix(part, "~$") ||
			part == "Thumbs.db" || part == "desktop.ini" || part == "__MACOSX" {
			return true
		}
	}
	return false
}

// Walk visits the files below dir that are not hidden, in the order of their
// names. A link to a file counts as that file. What cannot be opened, or is no
// file, is visited with its problem and without information.
func Walk(fsys fs.FS, dir string, visit func(name string, info fs.FileInfo, problem error)) error {
	count := 0
	return fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == dir:
			return err
		case Hidden(path.Base(name)) && entry.IsDir():
			return fs.SkipDir
		case Hidden(path.Base(name)) || err == nil && entry.IsDir():
			return nil
		}
		if count++; count > maxFiles {
			return fmt.Errorf("the folder has more than %d files", maxFiles)
		}
		var info fs.FileInfo
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			info, err = fs.Stat(fsys, name)
			if err != nil || info.IsDir() {
				err = fmt.Errorf("%w: it is a link, but not to a file inside the folder", ErrUnsupported)
			}
		} else if err == nil {
			info, err = entry.Info()
		}
		if !errors.Is(err, fs.ErrNotExist) { // else it has just been deleted
			visit(name, info, err)
		}
		return nil
	})
}

// Load reads a file from a folder. It refuses what is too large or is not a regular file.
func Load(fsys fs.FS, name string) (File, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return File{}, err
	}
	if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%w: it is not a regular file", ErrUnsupported)
	}
	if info.Size() > maxFileBytes {
		return File{}, errOver(maxFileBytes, "")
	}
	f, err := fsys.Open(name)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(f, maxFileBytes+1))
	return File{Name: name, Data: data.Bytes()}, err
}
