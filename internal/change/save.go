package change

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/werk/werk/internal/atomicfile"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/textfile"
	"github.com/werk/werk/internal/yamledit"
)

// writable reports whether every file of the change can be written. One behind a link cannot.
func (s *Set) writable() bool {
	root, err := os.OpenRoot(s.project.Dir)
	if err != nil {
		return false
	}
	defer root.Close()
	var names []string
	if len(s.variables) > 0 {
		names = append(names, project.DotEnvFile)
	}
	for _, f := range s.changed() {
		names = append(names, f.name)
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !canWrite(root, name) })
}

func canWrite(root *os.Root, name string) bool {
	if throughLink(root, name) {
		return false
	}
	// A file without write permission counts as read-only, even if the server runs as root and could write it.
	for ; ; name = path.Dir(name) {
		info, err := root.Stat(name)
		switch {
		case err != nil && name != ".":
		case err != nil || info.Mode()&0o200 == 0:
			return false
		case info.IsDir():
			return yamledit.Writable(filepath.Join(root.Name(), name))
		}
	}
}

// save writes all files or none. What is deleted goes last, so that a crash loses no text.
func (s *Set) save() error {
	root, err := os.OpenRoot(s.project.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var written, deleted []*file
	if len(s.variables) > 0 {
		variables, err := s.editedDotEnv()
		if err != nil {
			return err
		}
		written = append(written, variables)
	}
	for _, f := range s.changed() {
		now, err := readInside(s.project.Dir, f.name)
		if err != nil || !sameContent(now, f.before) {
			return yamledit.ErrConflict
		}
		if f.after == nil {
			deleted = append(deleted, f)
		} else {
			written = append(written, f)
		}
	}
	files := slices.Concat(written, deleted)
	modes := make([]fs.FileMode, len(files))
	for i, f := range files {
		modes[i] = modeOf(root, f)
		err := put(root, f.name, f.after, modes[i])
		if err == nil {
			continue
		}
		var notUndone error
		for j, done := range files[:i] {
			notUndone = errors.Join(notUndone, put(root, done.name, done.before, modes[j]))
		}
		if notUndone != nil {
			return errors.Join(err, notUndone)
		}
		return notWritten(f.name, err)
	}
	return nil
}

func notWritten(name string, cause error) error {
	refusal := Refuse("change_not_written", name+" could not be written, so nothing was saved", "file", name)
	if code, ok := errors.AsType[syscall.Errno](cause); ok { // The rest names the host's paths.
		refusal.Details = []string{code.Error()}
	}
	return refusal
}

func (s *Set) editedDotEnv() (*file, error) {
	before, err := readInside(s.project.Dir, project.DotEnvFile)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(before)
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		text = project.SetInDotEnv(text, name, s.variables[name])
	}
	return &file{name: project.DotEnvFile, before: before, after: append([]byte{}, text...)}, err
}

// modeOf keeps a file's permissions. Only its owner may read .env.
func modeOf(root *os.Root, f *file) fs.FileMode {
	if f.name == project.DotEnvFile {
		return 0o600
	}
	for _, name := range []string{f.name, f.renamedFrom} {
		if info, err := root.Stat(name); err == nil {
			return info.Mode().Perm()
		}
	}
	return 0o644
}

// put replaces a file whole, or removes it if data is nil.
func put(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	if data == nil {
		return root.Remove(name)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return atomicfile.Replace(root, name, func(draft string) error {
		return errors.Join(root.WriteFile(draft, data, 0o600), root.Chmod(draft, mode))
	})
}
