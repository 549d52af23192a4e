package project

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/werk/werk/internal/yamldoc"
)

// SettingsFile is the name of a project's own file.
const SettingsFile = "werk.yaml"

var legalName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*$`)

// The folders whose YAML files make up a project.
const (
	agentsFolder       = "agents"
	integrationsFolder = "integrations"
	workflowsFolder    = "workflows"
)

func yamlFolders() []string { return []string{agentsFolder, integrationsFolder, workflowsFolder} }

// File is one YAML file of a folder. If the file has mistakes, Value holds the rest.
type File[T any] struct {
	Name  string // without folder or ending
	Node  yamldoc.Node
	Value T
}

// IsFolder reports whether a project keeps files of its own in a folder of this name.
func IsFolder(name string) bool {
	return slices.Contains(append(yamlFolders(), "evals", "files", "knowledge"), name)
}

// parse reads a file of the project; a missing one is an empty document.
func (l *loader) parse(name string) yamldoc.Node {
	data, readErr := l.ReadFile(name)
	node, err := yamldoc.Parse(name, data)
	if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) {
		err = node.Errorf("%v", readErr)
	}
	l.report(err)
	l.report(node.CheckWhole())
	l.unreadable[name] = err != nil
	l.digest.Write([]byte(name + "\x00"))
	l.digest.Write(append(data[:len(data):len(data)], 0))
	return node
}

func (l *loader) readSettings() {
	l.Node = l.parse(SettingsFile)
	l.checkSettingsName()
	unset, err := l.decode(l.Node, &l.Settings)
	l.unset = unset
	l.report(err)
}

// checkSettingsName refuses settings under a name that is not read, since their
// budgets and policies would not hold.
func (l *loader) checkSettingsName() {
	settings, _ := os.Stat(filepath.Join(l.Dir, SettingsFile))
	for _, name := range []string{"werk.yml", "Werk.yaml", "werk.yaml.txt"} {
		other, err := os.Stat(filepath.Join(l.Dir, name))
		if err == nil && !os.SameFile(settings, other) {
			l.report(
				&yamldoc.Error{
					File:    name,
					Line:    1,
					Message: "this file is not read; the settings belong in " + SettingsFile,
				},
			)
		}
	}
}

// readFolder returns the files of a folder, sorted by name.
func readFolder[T any](l *loader, folder string) []File[T] {
	entries, err := os.ReadDir(filepath.Join(l.Dir, folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.report(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, path.Join(folder, entry.Name()))
	}
	for name := range l.Edits {
		if path.Dir(name) == folder {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	var files []File[T]
	for _, name := range slices.Compact(names) {
		ending, base := path.Ext(name), path.Base(name)
		if !strings.EqualFold(ending, ".yaml") && !strings.EqualFold(ending, ".yml") || base[0] == '.' {
			continue
		}
		if data, edited := l.Edits[name]; edited && data == nil {
			continue
		}
		file := File[T]{Name: strings.TrimSuffix(base, ending), Node: l.parse(name)}
		if !legalName.MatchString(file.Name) {
			l.report(file.Node.Errorf("a file's name may have only letters from a to z, digits, _ and -"))
		}
		if slices.ContainsFunc(files, func(other File[T]) bool { return other.Name == file.Name }) {
			l.report(file.Node.Errorf("another file in %s/ is also called %q", folder, file.Name))
		}
		l.report(file.Node.Decode(&file.Value))
		files = append(files, file)
	}
	return files
}
