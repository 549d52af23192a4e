package project

import (
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamldoc"
)

// A DefinitionPlace is the entry of a file that holds, or would hold, a tool's
// description, input_schema and input_examples.
type DefinitionPlace struct {
	File string
	Path []string // from the root of the file
	// Node is the tool's entry. If the tool has none, Node is the entry that
	// brings the tool in, or at least has that entry's line.
	Node yamldoc.Node
	// Unlisted is set if the file takes all tools without listing them. It returns all their keys,
	// because listing only the edited tool would take the others away.
	Unlisted func() []string
}

// PlaceOf returns where a tool of one of the project's agents is defined.
// A tool of werk itself or of a Go program has no place.
func (p *Project) PlaceOf(tool *werk.Tool) (DefinitionPlace, bool) {
	switch tool.Family {
	case "integrations":
		return p.Integrations.placeOf(tool)
	case "mcp":
		name := p.MCP.remoteName(tool)
		return placeIn(p.Node, "mcp", tool.Source, "overrides", name), name != ""
	case "workflows":
		for _, file := range p.Workflows.Files {
			if "workflow_"+file.Name == tool.Name {
				return placeIn(file.Node), true
			}
		}
	}
	return DefinitionPlace{}, false
}

func placeIn(root yamldoc.Node, path ...string) DefinitionPlace {
	place := DefinitionPlace{File: root.File(), Path: path, Node: root}
	for _, key := range path {
		place.Node = place.Node.At(key)
	}
	return place
}

func (s *Integrations) placeOf(tool *werk.Tool) (DefinitionPlace, bool) {
	at := slices.IndexFunc(s.Files, func(file File[yamldoc.Node]) bool { return file.Name == tool.Source })
	if at < 0 {
		return DefinitionPlace{}, false
	}
	root, in := s.Files[at].Node, s.byName[tool.Source]
	place := placeIn(root, "tools", in.Key(tool.Name))
	if !root.At("tools").Exists() {
		place.Node = root.At("spec")
		place.Unlisted = func() (keys []string) {
			for _, name := range in.Names() {
				keys = append(keys, in.Key(name))
			}
			return keys
		}
	}
	return place, true
}

// IsFreeQuery reports whether the tool runs SQL that its caller writes.
func (place DefinitionPlace) IsFreeQuery() bool {
	var free bool
	_ = place.Node.At("free_query").Decode(&free) // The project has loaded, so it is a boolean or absent.
	return free
}

// FreeQueries returns each name by which a model or a workflow may know a free query. It connects to nothing.
func (p *Project) FreeQueries() (names []string) {
	for _, file := range p.Integrations.Files {
		for name := range file.Node.At("tools").Entries() {
			if placeIn(file.Node, "tools", name).IsFreeQuery() {
				names = append(names, name, file.Name+"."+name, nameWithSource(file.Name, name))
			}
		}
	}
	return names
}
