package project

import (
	"io/fs"
	"os"
	"path/filepath"
)

// LoadDraft loads the project as it would be with other files; see Options.Edits. The caller closes it.
func (f *Folder) LoadDraft(edits map[string][]byte) (*Project, error) {
	options := f.options
	options.Edits = edits
	return Load(f.Project().Dir, options)
}

// ReadFile reads a file by its slash-separated path in the project, with Options.Edits laid over the disk.
func (p *Project) ReadFile(name string) ([]byte, error) {
	data, edited := p.Edits[name]
	if !edited {
		return os.ReadFile(filepath.Join(p.Dir, name))
	}
	if data == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return data, nil
}

// VariablesIn returns the names that a connection field refers to as ${NAME}.
func VariablesIn(text string) (names []string) {
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// ReplaceVariables returns a connection field with these values in place of its ${NAME}s.
func ReplaceVariables(text string, values map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string { return values[VariablesIn(found)[0]] })
}

// IsCredential reports whether a value in a place for credentials, such as a header, is one.
func IsCredential(key, value string) bool { return isSecret(key, value, true) }
