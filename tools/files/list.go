package files

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/shape"
)

const maxListed = 500

type listInput struct {
	Folder string `json:"folder,omitempty" jsonschema:"Lists only this folder, such as contracts/2026, or the files inside one file, such as a.zip. Omit it for all files."`
}

func (f folder) listTool() werk.Tool {
	tool := werk.NewTool("file_list",
		"Lists the files that the user has attached and the documents in the project's folder, with path and size. "+
			"Use it when you need a document and do not know its path. "+
			"Do not use it to look for words in files; file_search does that. It does not return any content.",
		werk.Read, f.list)
	tool.OutputSchema = shape.Rows("path", "size")
	return tool
}

func (f folder) list(ctx context.Context, in listInput) (werk.Result, error) {
	s, err := f.open(ctx)
	if err != nil {
		return werk.Result{}, err
	}
	defer s.close()
	files, err := s.list(ctx, in.Folder)
	if err != nil {
		return werk.Result{}, err
	}
	var text strings.Builder
	if len(files) == 0 {
		text.WriteString("There are no files.")
	} else if len(files) > maxListed && !s.call.Whole {
		fmt.Fprintf(&text, "The first %d of %d files. %s\n",
			maxListed, len(files), folderSummary(files, cleanPath(in.Folder)))
		files = files[:maxListed]
	}
	for _, file := range files {
		if file.Attached {
			fmt.Fprintf(&text, "%s (attached, %d bytes)\n", file.Path, file.Size)
		} else {
			fmt.Fprintf(&text, "%s (%d bytes)\n", file.Path, file.Size)
		}
	}
	if in.Folder == "" {
		text.WriteString("\n" + strings.Join(s.closed[:min(len(s.closed), maxNotes)], "\n"))
	}
	value, err := json.Marshal(map[string][]file{"rows": append([]file{}, files...)})
	return werk.Result{Text: strings.TrimSpace(text.String()), Value: value}, err
}

// list takes a file that holds others for a folder.
func (s *shelf) list(ctx context.Context, name string) ([]file, error) {
	files, err := s.below(ctx, name)
	if err != nil || len(files) != 1 || evenOut(files[0].Path) != evenOut(cleanPath(name)) {
		return files, err
	}
	o := s.openFile(ctx, files[0])
	if o.err != nil {
		return nil, fmt.Errorf("%s: %w", o.Path, o.err)
	}
	if len(o.doc.Files) == 0 {
		return files, nil
	}
	return o.holding(o.doc.Files), nil
}

// folderSummary names the folders directly below parent.
func folderSummary(files []file, parent string) string {
	var folders []string
	for _, f := range files {
		name, _, inFolder := strings.Cut(strings.TrimPrefix(f.Path, parent+"/"), "/")
		name = path.Join(parent, name)
		if inFolder && (len(folders) == 0 || folders[len(folders)-1] != name) {
			folders = append(folders, name)
		}
	}
	if len(folders) == 0 {
		return "file_search finds the others by name or content."
	}
	return "Name one of these folders for more: " + strings.Join(folders[:min(len(folders), maxListed)], ", ") + "."
}
