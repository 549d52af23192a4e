package integrations

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/expr"
	"github.com/werk/werk/internal/nested"
)

// MaxFileBytes bounds the files of one mail or request together.
const MaxFileBytes = 25 << 20

// A File is one that a tool sends.
type File struct {
	Path string // where it was found
	Name string // what its recipient sees
	Data []byte
}

// String is what an approval shows of the file.
func (f File) String() string { return fmt.Sprintf("%s (%d bytes)", f.Path, len(f.Data)) }

// ReadFile reads from the project's files/, and nowhere else on disk, or from
// the thread. The name may lead into a file, as post.eml/scan.pdf does.
func (d *Declaration) ReadFile(ctx context.Context, call *werk.Call, name string) (File, error) {
	for _, file := range call.Files() {
		if file.ID == name { // The recipient gets the file's name, never its ID.
			data, err := call.ReadFile(ctx, file.ID)
			return File{Path: file.Name, Name: path.Base(file.Name), Data: data}, err
		}
	}
	data, err := readFile(ctx, d.in.env, call, name)
	if err == nil && len(data) > MaxFileBytes {
		err = fmt.Errorf("it is larger than %d MB", MaxFileBytes>>20)
	}
	if err != nil {
		return File{}, fmt.Errorf("the file %q: %w", clip.To(name, 100), err)
	}
	return File{Path: name, Name: path.Base(name), Data: data}, nil
}

func readFile(ctx context.Context, env Env, call *werk.Call, name string) ([]byte, error) {
	inside, inProject := strings.CutPrefix(name, "files/")
	if !inProject {
		data, err := nested.Open(ctx, name, nested.InThread(ctx, call.Files(), call.ReadFile), env.Unpack)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("it is neither a file in this thread nor a path that begins with files/")
		}
		return data, err
	}
	var data []byte
	root, err := os.OpenRoot(filepath.Join(env.Dir, "files"))
	if err == nil {
		defer root.Close()
		data, err = nested.Open(ctx, path.Clean(inside), nested.InFolder(root.FS()), env.Unpack)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file under files/")
	}
	return data, err
}

// shownFiles finds the files that the templates under show name. An empty name shows nothing.
func shownFiles(call *werk.Call, show []*expr.Template, vars expr.Vars) ([]werk.ShownFile, error) {
	if len(show) == 0 {
		return nil, nil
	}
	files := call.Files()
	var shown []werk.ShownFile
	for _, template := range slices.DeleteFunc(slices.Clone(show), func(t *expr.Template) bool { return t == nil }) {
		names, err := template.Strings(vars)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
			file, found := nested.Locate(files, name)
			if !found {
				return nil, fmt.Errorf("the file %q is not in this thread, so it cannot be shown to whoever approves",
					clip.To(name, 100))
			}
			shown = append(shown, file)
		}
	}
	return shown, nil
}
