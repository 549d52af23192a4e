// Package files lets an agent list, read and search the attachments of its
// thread and the documents in one folder.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/extract"
	"github.com/werk/werk/internal/filenames"
	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/reason"
)

// What [werk.Source.Document] begins with: before a path in the folder, and
// before the ID of a file of the thread.
const (
	FolderPrefix     = "files/"
	AttachmentPrefix = "attachments/"
)

// Tools returns file_list, file_read and file_search. They see the thread's
// files and those below dir, which may be empty or missing. No path or link
// leads out of dir, and hidden files do not exist for them.
func Tools(dir string) []werk.Tool {
	f := folder(dir)
	tools := []werk.Tool{f.listTool(), f.readTool(), f.searchTool()}
	for i := range tools {
		tools[i].Family, tools[i].Evidence, tools[i].Timeout = "files", true, 4*time.Minute
	}
	return tools
}

type folder string

// A file is an attachment or a file in the folder.
type file struct {
	Path     string         `json:"path"` // as the model names it
	Size     int64          `json:"size"`
	Attached bool           `json:"attached,omitempty"`
	document string         // for citations
	inner    *extract.Inner // set for a file inside a file
}

// A shelf is the files that one call can see.
type shelf struct {
	call     *werk.Call
	root     *os.Root // nil without a folder
	attached []file
	closed   []string // a sentence on each folder that all could not enter
}

func (f folder) open(ctx context.Context) (*shelf, error) {
	s := &shelf{call: werk.CallFrom(ctx)}
	taken := filenames.Taken{}
	files := s.call.Files()
	for i := len(files) - 1; i >= 0; i-- { // the newest of a name keeps it
		s.attached = append(s.attached, file{
			Path: taken.Take(files[i].Name), Size: int64(files[i].Size),
			Attached: true, document: AttachmentPrefix + files[i].ID,
		})
	}
	if f == "" {
		return s, nil
	}
	var err error
	s.root, err = os.OpenRoot(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder of files cannot be opened: %w", errors.Unwrap(err))
	}
	return s, nil
}

func (s *shelf) close() {
	if s.root != nil {
		s.root.Close()
	}
}

func (s *shelf) inFolder(name string, size int64) file {
	f := file{Path: name, Size: size, document: FolderPrefix + name}
	if slices.ContainsFunc(s.attached, func(a file) bool { return a.Path == name }) {
		f.Path = f.document
	}
	return f
}

func (s *shelf) all() ([]file, error) {
	files := slices.Clone(s.attached)
	s.closed = nil
	if s.root == nil {
		return files, nil
	}
	err := extract.Walk(s.root.FS(), ".", func(name string, info fs.FileInfo, problem error) {
		if problem == nil && info.Mode().IsRegular() {
			files = append(files, s.inFolder(name, info.Size()))
		} else if errors.Is(problem, fs.ErrPermission) {
			s.closed = append(s.closed, name+" cannot be opened: permission denied.")
		}
	})
	return files, err
}

// below returns the files in a folder, or the one file of that name. An empty name means all.
func (s *shelf) below(ctx context.Context, name string) ([]file, error) {
	files, err := s.all()
	name = cleanPath(name)
	if err != nil || name == "" {
		return files, err
	}
	files = slices.DeleteFunc(files, func(f file) bool {
		return !strings.HasPrefix(evenOut(f.Path), evenOut(name)+"/") && !strings.HasPrefix(f.document, name+"/")
	})
	if len(files) > 0 {
		return files, nil
	}
	if files, _, err := s.findInside(ctx, name); err != nil || len(files) > 0 {
		return files, err
	}
	f, err := s.find(ctx, name)
	return []file{f}, err
}

func cleanPath(name string) string {
	name = strings.Trim(path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/")), "/")
	if name == "." {
		return ""
	}
	return name
}

// evenOut ignores letter case, and the way in which macOS stores umlauts.
func evenOut(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// stored returns the attachment or the file in the folder that has exactly this path.
func (s *shelf) stored(name string) (file, bool) {
	if i := slices.IndexFunc(s.attached, func(a file) bool { return a.Path == name }); i >= 0 {
		return s.attached[i], true
	}
	for _, candidate := range []string{name, strings.TrimPrefix(name, FolderPrefix)} {
		if s.root != nil && !extract.Hidden(candidate) {
			if info, err := fs.Stat(s.root.FS(), candidate); err == nil && info.Mode().IsRegular() {
				return s.inFolder(candidate, info.Size()), true
			}
		}
	}
	return file{}, false
}

func (s *shelf) find(ctx context.Context, name string) (file, error) {
	name = cleanPath(name)
	if f, ok := s.stored(name); ok {
		return f, nil
	}
	inner, isFolder, err := s.findInside(ctx, name)
	switch {
	case isFolder:
		return file{}, fmt.Errorf("%s is a folder; file_list shows its files", name)
	case err != nil || len(inner) > 0:
		return cmp.Or(inner...), err
	}
	files, err := s.all()
	var names []string
	var alike []file
	for _, f := range files {
		names = append(names, f.Path)
		if evenOut(f.Path) == evenOut(name) || evenOut(path.Base(f.Path)) == evenOut(name) {
			alike = append(alike, f)
		}
	}
	if len(alike) == 1 || err != nil {
		return cmp.Or(alike...), err
	}
	missing := fmt.Errorf("file_list shows no file %q%s", name, nearest.Hint(name, names))
	return file{}, reason.With(missing, "file_missing")
}

func (s *shelf) load(ctx context.Context, f file) (extract.File, error) {
	if f.inner != nil {
		return f.inner.Open()
	}
	if id, ok := strings.CutPrefix(f.document, AttachmentPrefix); ok {
		data, err := s.call.ReadFile(ctx, id)
		return extract.File{Name: f.Path, Data: data}, err
	}
	return extract.Load(s.root.FS(), strings.TrimPrefix(f.document, FolderPrefix))
}

func (f file) source(doc *extract.Document, part extract.Part, lines []extract.Line) werk.Source {
	return werk.Source{
		Title: f.Path, Document: f.document, Location: doc.Locate(part, lines),
		Page: part.Page, Text: extract.Join(lines),
	}
}
