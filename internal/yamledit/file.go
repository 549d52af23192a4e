package yamledit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/werk/werk/internal/atomicfile"
	"github.com/werk/werk/internal/textfile"
)

// Errors of [File.Save].
var (
	ErrConflict = errors.New("the file has been changed since it was read; reload it and make the change again")
	ErrReadOnly = errors.New("the file cannot be written")
)

// A File is a file of a folder as it was when it was read.
type File struct {
	Dir, Name string
	Text      string
	// Version changes with the file's content.
	Version string
}

// Read reads a file. A missing one is empty.
func Read(dir, name string) (File, error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{}, err
	}
	text, err := textfile.Decode(data)
	return File{Dir: dir, Name: name, Text: text, Version: VersionOf(data)}, err
}

// VersionOf returns the Version of a file with this content.
func VersionOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// Diff returns the unified diff that turns the file into text.
func (f File) Diff(text string) string {
	return udiff.Unified("a/"+f.Name, "b/"+f.Name, f.Text, text)
}

var saving sync.Mutex

// Save replaces the file whole or not at all, unless it has changed since it
// was read. A link stays a link, and the permissions are kept.
func (f File) Save(text string) error {
	saving.Lock()
	defer saving.Unlock()
	path, mode := filepath.Join(f.Dir, f.Name), fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if mode&0o200 == 0 {
		return ErrReadOnly
	}
	if !Writable(filepath.Dir(path)) {
		return ErrReadOnly
	}
	return atomicfile.ReplacePath(path, func(draft string) error {
		err := errors.Join(os.WriteFile(draft, []byte(text), 0o600), os.Chmod(draft, mode))
		if err != nil {
			return err
		}
		if now, err := Read(f.Dir, f.Name); err != nil || now.Version != f.Version {
			return ErrConflict
		}
		return nil
	})
}

// Writable reports whether files can be saved in a folder.
func Writable(dir string) bool {
	probe, err := os.CreateTemp(dir, ".edit-*")
	if err == nil {
		probe.Close()
		os.Remove(probe.Name())
	}
	return err == nil
}
