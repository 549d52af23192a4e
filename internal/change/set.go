// Package change is the one way in which the app changes a project's files.
//
// A [Set] collects a change in memory. Its draft is the project as it would be,
// once the guard has found that the change gives no power over the host or over
// secrets. [Apply] shows the change as a patch, and saves it.
package change

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/textfile"
	"github.com/werk/werk/internal/yamledit"
)

// A Set is a change to some of a project's files. Nothing is written until [Apply] saves it.
type Set struct {
	folder    *project.Folder
	project   *project.Project
	files     map[string]*file // all that have been read, by their slash-separated path
	variables map[string]string
}

// A file has its content before and after the change. Nil means that there is no such file.
type file struct {
	name          string
	before, after []byte
	renamedFrom   string
	attached      bool // see [Set.Attach]
}

func (f *file) changed() bool { return !sameContent(f.before, f.after) }

func sameContent(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// New begins a change to the files as they are now.
func New(folder *project.Folder) *Set {
	folder.Refresh(false)
	return &Set{folder: folder, project: folder.Project(), files: map[string]*file{}, variables: map[string]string{}}
}

// Project returns the project without the change.
func (s *Set) Project() *project.Project { return s.project }

// Version returns a text that changes with a file's content. A form sends it back for [Set.Expect].
func Version(dir, name string) (string, error) {
	read, err := yamledit.Read(dir, name)
	return read.Version, err
}

var (
	newName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w-]{0,49}$`) })

	changeable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(werk\.yaml` +
			`|(agents|integrations|workflows)/\w[\w-]*\.(?i:ya?ml)` +
			`|specs/\w[\w.-]*\.(?i:json|ya?ml)` +
			`|evals(/[^./\\:"\pC][^/\\:"\pC]*)+)$`)
	})
)

// CheckName refuses a name that a new agent, integration, workflow or suite cannot have.
func CheckName(name string) error {
	if !newName().MatchString(name) {
		return Refuse("change_bad_name", "a name has up to 50 letters from a to z, digits, _ and -")
	}
	return nil
}

// open returns a file of the set, which it reads when it is first named.
func (s *Set) open(name string) (*file, error) {
	if known := s.files[name]; known != nil {
		return known, nil
	}
	if !changeable().MatchString(name) {
		return nil, Refuse("change_bad_file", fmt.Sprintf("the app cannot change %.100q", name))
	}
	data, err := readInside(s.project.Dir, name)
	if err != nil {
		return nil, err
	}
	s.files[name] = &file{name: name, before: data, after: data}
	return s.files[name], nil
}

// readInside returns nil for a file that is not there. It follows no link out of the project.
func readInside(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	data, err := root.ReadFile(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil && throughLink(root, name):
		return nil, Refuse("change_link", name+" is a link out of the project; edit the file itself", "file", name)
	}
	return data, err
}

// throughLink reports whether a file, or a folder on the way to it, is a link.
func throughLink(root *os.Root, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		info, err := root.Lstat(name)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// Exists reports whether a file is there, with the change so far.
func (s *Set) Exists(name string) bool {
	f, err := s.open(name)
	return err == nil && f.after != nil
}

// Read returns a file's text with the change so far. A missing file is empty.
func (s *Set) Read(name string) (string, error) {
	f, err := s.open(name)
	if err != nil {
		return "", err
	}
	return textfile.Decode(f.after)
}

// ReadBytes is Read with the file's own encoding and line ends.
func (s *Set) ReadBytes(name string) ([]byte, error) {
	f, err := s.open(name)
	if err != nil {
		return nil, err
	}
	return f.after, nil
}

// Expect returns yamledit.ErrConflict unless a file still has the [Version] that a person saw.
func (s *Set) Expect(name, version string) error {
	f, err := s.open(name)
	if err != nil || yamledit.VersionOf(f.before) == version {
		return err
	}
	if _, mistakes := s.folder.State(); len(mistakes) > 0 {
		return listMistakes(filesBroken, mistakes) // Reading the file again would not help.
	}
	return yamledit.ErrConflict
}

// Write makes a file, or replaces it. A file keeps its line ends and its byte order mark.
func (s *Set) Write(name, text string) error {
	f, err := s.open(name)
	if err == nil {
		f.after = append([]byte{}, inStyleOf(string(f.after), text)...)
	}
	return err
}

func inStyleOf(old, text string) string {
	const mark = "\ufeff"
	if strings.Contains(old, "\r\n") && !strings.Contains(text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if strings.HasPrefix(old, mark) && !strings.HasPrefix(text, mark) {
		text = mark + text
	}
	return text
}

// Create makes a file, and refuses a name that is taken.
func (s *Set) Create(name, text string) error {
	if err := s.checkFree(name); err != nil {
		return err
	}
	return s.Write(name, text)
}

// checkFree also refuses a name that differs from another only in case or ending, which
// would be one file on some systems.
func (s *Set) checkFree(name string) error {
	if _, err := s.open(name); err != nil {
		return err
	}
	taken := slices.Collect(maps.Keys(s.files))
	entries, _ := fs.ReadDir(os.DirFS(s.project.Dir), path.Dir(name)) // A missing folder has no files.
	for _, entry := range entries {
		taken = append(taken, path.Join(path.Dir(name), entry.Name()))
	}
	stem := func(name string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".yaml"), ".yml")
	}
	for _, other := range taken {
		known := s.files[other]
		if stem(other) == stem(name) && (known == nil || known.before != nil || known.after != nil) {
			return Refuse("change_name_taken", "there is a file "+other+" already", "file", other)
		}
	}
	return nil
}

// Edit changes values of a YAML file, and keeps its comments. It makes the file if need be.
// What shares an anchor with a changed value gets a copy of the old one.
func (s *Set) Edit(name string, changes ...yamledit.Change) error {
	text, err := s.Read(name)
	if err != nil {
		return err
	}
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Unshare = true
	}
	edited, err := yamledit.Apply(text, changes...)
	switch {
	case errors.Is(err, yamledit.ErrLayout):
		return Refuse("change_layout", name+": "+err.Error(), "file", name)
	case err != nil:
		return Refuse("change_breaks", name+": "+s.project.Redact(err.Error()))
	case edited == text:
		return nil
	}
	return s.Write(name, edited)
}

// Delete removes a file.
func (s *Set) Delete(name string) error {
	f, err := s.open(name)
	if err == nil {
		f.after = nil
	}
	return err
}

// Rename gives a file a name that is free.
func (s *Set) Rename(from, to string) error {
	old, err := s.open(from)
	if err != nil {
		return err
	}
	if old.after == nil {
		return yamledit.ErrConflict
	}
	if err := s.checkFree(to); err != nil {
		return err
	}
	s.files[to].after, old.after = old.after, nil
	if old.before != nil {
		s.files[to].renamedFrom = from
	}
	return nil
}

// SetVariable gives a variable of .env a value, which no diff and no answer shows.
// An empty value removes a variable that nothing names any more.
func (s *Set) SetVariable(name, value string) error {
	if os.Getenv(name) != "" {
		return Refuse("change_variable_fixed",
			name+" is set in the server's environment, and can be changed only there", "name", name)
	}
	s.variables[name] = value
	return nil
}

// changed returns the files that differ from the disk, sorted by name.
func (s *Set) changed() (files []*file) {
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if s.files[name].changed() {
			files = append(files, s.files[name])
		}
	}
	return files
}
