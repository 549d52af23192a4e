package knowledge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/werk/werk/internal/extract"
)

type file struct {
	path     string // valid UTF-8
	size     int64
	modified int64
	problem  error
}

// scan lists the files of a source by path.
func scan(src Source) (map[string]file, error) {
	root, err := os.OpenRoot(src.Dir)
	if err != nil {
		return nil, fmt.Errorf("knowledge source %q: %w", src.Name, err)
	}
	defer root.Close()
	files := map[string]file{}
	err = extract.Walk(root.FS(), ".", func(name string, info fs.FileInfo, problem error) {
		f := file{path: strings.ToValidUTF8(name, "\ufffd"), problem: problem}
		if !utf8.ValidString(name) {
			f.problem = errors.New("its name is not UTF-8; rename it")
		} else if problem == nil {
			f.size, f.modified = info.Size(), info.ModTime().UnixNano()
		}
		files[f.path] = f
	})
	if err != nil {
		return nil, fmt.Errorf("knowledge source %q: %w", src.Name, err)
	}
	return files, nil
}
