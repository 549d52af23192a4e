package agentfiles

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/yamledit"
)

// The places at which the files name an agent.

func valueAt(keys ...string) yamledit.Place {
	return func(path []string, isKey bool) bool { return !isKey && slices.Equal(path, keys) }
}

// inStep is the agent of a workflow's step, however deeply that is nested.
func inStep(path []string, isKey bool) bool {
	return valueAt("steps", "agent")(slices.Compact(slices.Clone(path)), isKey)
}

func inCallsByAgent(path []string, isKey bool) bool {
	return isKey && slices.Equal(path, []string{"cases", "calls_by_agent"})
}

// inSuite matches a suite's agent, and an agent to which a case expects a task to be delegated.
func inSuite(path []string, isKey bool) bool {
	delegated := !isKey && len(path) > 2 && slices.Equal(path[len(path)-2:], []string{"delegate", "agent"})
	return delegated || valueAt("agent")(path, isKey) || inCallsByAgent(path, isKey)
}

// suiteFiles returns the suites that can be edited. Those in other formats find an agent by its former name.
func suiteFiles(set *change.Set) (names []string) {
	entries, _ := fs.ReadDir(os.DirFS(set.Project().Dir), "evals") // Without the folder there are none.
	for _, entry := range entries {
		name, ending := "evals/"+entry.Name(), strings.ToLower(path.Ext(entry.Name()))
		if (ending == ".yaml" || ending == ".yml") && set.Exists(name) {
			names = append(names, name)
		}
	}
	return names
}

// mentions reports whether a file has one of the names at a place. One that cannot be read names nothing.
func mentions(set *change.Set, file string, names []string, place yamledit.Place) bool {
	text, _ := set.Read(file)
	return slices.ContainsFunc(names, func(name string) bool {
		found, _ := yamledit.Mentions(text, name, place)
		return found
	})
}

// workflowsUsing returns the files of the workflows that have a step for one of the names.
func workflowsUsing(set *change.Set, names []string) (files []string) {
	for _, workflow := range set.Project().Workflows.Files {
		if mentions(set, workflow.Node.File(), names, inStep) {
			files = append(files, workflow.Node.File())
		}
	}
	return files
}

// renameIn replaces each of the names at a place in a file.
func renameIn(set *change.Set, file string, names []string, to string, place yamledit.Place) error {
	if !mentions(set, file, names, place) {
		return nil
	}
	text, err := set.Read(file)
	for _, name := range names {
		if err == nil && name != to {
			text, err = yamledit.Rename(text, name, to, place)
		}
	}
	if err != nil {
		return change.Refuse("change_layout", file+": "+err.Error(), "file", file)
	}
	return set.Write(file, text)
}
