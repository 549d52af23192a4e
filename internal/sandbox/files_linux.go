//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"unicode/utf8"
)

const maxDepth = 40

// errFull says that files are larger than the disk, as sparse or hard-linked ones can be.
var errFull = errors.New("the files exceed the disk limit")

// place writes a job's files, and closes the folders that are not its to write in.
func place(root *os.Root, files []File) error {
	files = slices.Concat(systemFiles, files)
	var parent *os.Root
	var parentPath string
	defer func() {
		if parent != nil {
			parent.Close()
		}
	}()
	for _, file := range files {
		folder, name := path.Split(file.Path)
		if folder != parentPath {
			if err := root.MkdirAll("."+folder, 0o755); err != nil {
				return err
			}
			next, err := root.OpenRoot("." + folder)
			if err != nil {
				return err
			}
			if parent != nil {
				parent.Close()
			}
			parent, parentPath = next, folder
		}
		if err := write(parent, name, file); err != nil {
			return err
		}
	}
	for _, file := range append(files, File{Path: "/etc", Mode: readOnlyDir},
		File{Path: "/usr", Mode: readOnlyDir}, File{Path: "/", Mode: readOnlyDir}) {
		if file.Mode.IsDir() {
			if err := root.Chmod("."+file.Path, file.Mode.Perm()); err != nil {
				return err
			}
		}
	}
	return nil
}

const readOnlyDir = fs.ModeDir | 0o555

func write(parent *os.Root, name string, file File) error {
	switch file.Mode.Type() {
	case fs.ModeDir:
		return parent.MkdirAll(name, 0o755)
	case fs.ModeSymlink:
		return parent.Symlink(string(file.Data), name)
	}
	if err := parent.WriteFile(name, file.Data, file.Mode.Perm()); err != nil || file.ModTime.IsZero() {
		return err
	}
	return parent.Chtimes(name, file.ModTime, file.ModTime)
}

// collect reads folders of a sandbox in which nothing runs any more.
func collect(root *os.Root, job Job, budget int64, result *Result) error {
	c := collector{result, budget, map[string][]byte{}, make([]byte, 64<<10)}
	for _, file := range job.Files {
		c.placed[file.Path] = file.Data
	}
	for _, folder := range job.Collect {
		if info, err := root.Lstat("." + folder); err != nil || !info.IsDir() {
			continue
		}
		if err := c.folder(root, "."+folder, folder, 0); err != nil {
			return err
		}
	}
	return nil
}

type collector struct {
	result *Result
	budget int64
	placed map[string][]byte // by path
	buffer []byte
}

func (c *collector) folder(parent *os.Root, name, fullPath string, depth int) error {
	if err := parent.Chmod(name, 0o700); err != nil {
		return err
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := fs.ReadDir(folder.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := c.entry(folder, entry, fullPath+"/"+entry.Name(), depth); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) entry(folder *os.Root, entry fs.DirEntry, fullPath string, depth int) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	name, kind := entry.Name(), info.Mode().Type()
	if kind&^(fs.ModeDir|fs.ModeSymlink) != 0 || !utf8.ValidString(name) || depth >= maxDepth {
		c.result.Skipped = append(c.result.Skipped, fullPath)
		return nil
	}
	file := File{Path: fullPath, Mode: kind | info.Mode().Perm()}
	switch kind {
	case fs.ModeDir:
		file.Mode |= 0o700
		c.result.Files = append(c.result.Files, file)
		return c.folder(folder, name, fullPath, depth+1)
	case fs.ModeSymlink:
		var target string
		target, err = folder.Readlink(name)
		file.Data = []byte(target)
	default:
		c.budget -= info.Size()
		if c.budget < 0 {
			return errFull
		}
		file.ModTime = info.ModTime()
		file.Data, err = c.read(folder, info, c.placed[fullPath])
	}
	c.result.Files = append(c.result.Files, file)
	return err
}

// read returns what was placed if the file still holds that, so that it takes no
// memory again. Times cannot tell: a write through a mapping leaves them alone.
func (c *collector) read(folder *os.Root, info fs.FileInfo, placed []byte) ([]byte, error) {
	if info.Mode()&0o400 == 0 {
		if err := folder.Chmod(info.Name(), 0o400); err != nil {
			return nil, err
		}
	}
	file, err := folder.Open(info.Name())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if int64(len(placed)) == info.Size() && c.holds(file, placed) {
		return placed, nil
	}
	data := make([]byte, info.Size())
	_, err = file.ReadAt(data, 0)
	return data, err
}

func (c *collector) holds(file io.Reader, data []byte) bool {
	for want := range slices.Chunk(data, len(c.buffer)) {
		if n, _ := io.ReadFull(file, c.buffer[:len(want)]); !bytes.Equal(c.buffer[:n], want) {
			return false
		}
	}
	return true
}
