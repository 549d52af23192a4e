package ops

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/lint"
)

// Lint checks tools of the project that a model sees together, such as an
// agent's. A finding about a tool from a file has that file and its line.
func Lint(p *project.Project, tools []werk.Tool, elsewhere ...string) []lint.Finding {
	return lintAt(definitionPlaces(p), tools, elsewhere...)
}

func lintAt(places map[string]definitionPlace, tools []werk.Tool, elsewhere ...string) []lint.Finding {
	findings := lint.Check(tools, elsewhere...)
	if len(findings) == 0 {
		return findings
	}
	byName := make(map[string]*werk.Tool, len(tools))
	for i := range tools {
		if !tools[i].Internal {
			byName[tools[i].Name] = &tools[i]
		}
	}
	for i := range findings {
		tool := byName[findings[i].Tool]
		if place, ok := places[placeKey(tool)]; ok {
			locate(&findings[i], place.node)
		} else if source, ok := places[tool.Family+"/"+tool.Source]; ok {
			findings[i].File, findings[i].Line = source.node.File(), source.node.Line()
		}
	}
	return findings
}

// LintProject checks each agent's tools, and those of integrations that no
// agent has. It returns each finding once, and the tools by agent. It connects
// to the MCP servers that agents use.
func LintProject(ctx context.Context, p *project.Project) ([]lint.Finding, map[string][]werk.Tool, error) {
	places := definitionPlaces(p)
	all, byAgent := []lint.Finding{}, map[string][]werk.Tool{}
	seen, granted := map[string]bool{}, map[string]bool{}
	add := func(findings []lint.Finding) {
		for _, f := range findings {
			if key := f.String(); !seen[key] {
				seen[key], all = true, append(all, f)
			}
		}
	}
	for _, file := range p.Agents {
		agent, err := p.Agent(ctx, file.Name, project.Operator)
		if err != nil {
			return nil, nil, err
		}
		byAgent[file.Name] = slices.DeleteFunc(slices.Clone(agent.Tools), func(t werk.Tool) bool { return t.Internal })
		add(lintAt(places, agent.Tools))
		for _, name := range file.Switches["integrations"] {
			granted[name] = true
		}
	}
	options := p.Family("integrations").Options
	var names []string
	for _, option := range options {
		names = append(names, option.Tools...)
	}
	for _, option := range options {
		if granted[option.Name] {
			continue
		}
		tools, err := p.Integrations.ToolsOf(ctx, option.Name)
		if err != nil {
			return nil, nil, err
		}
		for i := range tools {
			tools[i].Family = "integrations"
		}
		add(lintAt(places, tools, names...))
	}
	return all, byAgent, nil
}

// LintFiles checks the definitions that are written out in the integrations of
// a project, without loading it: an error in one keeps a project from loading.
func LintFiles(dir string) []lint.Finding {
	var all []lint.Finding
	entries, _ := os.ReadDir(filepath.Join(dir, "integrations")) // loading reports what cannot be read
	for _, entry := range entries {
		name := path.Join("integrations", entry.Name())
		data, _ := os.ReadFile(filepath.Join(dir, name))
		root, _ := yamldoc.Parse(name, data)
		for name, node := range root.At("tools").Entries() {
			if !node.At("input_schema").Exists() {
				continue
			}
			tool := werk.Tool{Definition: werk.Definition{Name: name, InputSchema: node.At("input_schema").JSON()}}
			_ = json.Unmarshal(node.At("input_examples").JSON(), &tool.InputExamples) // likewise
			for _, f := range lint.Check([]werk.Tool{tool}) {
				if f.Severity == lint.Error {
					locate(&f, node)
					all = append(all, f)
				}
			}
		}
	}
	return all
}

// definitionPlace is where a tool's description, input_schema and input_examples are written.
type definitionPlace struct {
	node yamldoc.Node
	path []string // from the root of its file
}

func placeKey(tool *werk.Tool) string {
	if tool.Family == "integrations" {
		return tool.QualifiedName()
	}
	return tool.Family + ":" + tool.Name
}

// definitionPlaces holds the tools that the project's own files define, by placeKey,
// and as FAMILY/SOURCE the entries that bring in others.
func definitionPlaces(p *project.Project) map[string]definitionPlace {
	places := map[string]definitionPlace{}
	for name, node := range p.Node.At("mcp").Entries() {
		places["mcp/"+name] = definitionPlace{node: node}
	}
	for _, file := range p.Integrations.Files {
		places["integrations/"+file.Name] = definitionPlace{node: file.Node.At("spec")}
		for key, node := range file.Node.At("tools").Entries() {
			name := key
			if renamed := node.At("name"); renamed.Exists() {
				name = renamed.Text()
			}
			places[file.Name+"."+name] = definitionPlace{node, []string{"tools", key}}
		}
	}
	for _, file := range p.Workflows.Files {
		places["workflows:workflow_"+file.Name] = definitionPlace{node: file.Node}
	}
	return places
}

func locate(f *lint.Finding, definition yamldoc.Node) {
	for _, step := range strings.Split(f.Path, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && definition.IsList() {
			definition = definition.At(i)
		} else {
			definition = definition.At(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	f.File, f.Line = definition.File(), definition.Line()
}
