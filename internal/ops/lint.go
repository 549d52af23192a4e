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
	findings := lint.Check(tools, elsewhere...)
	byName := make(map[string]*werk.Tool, len(tools))
	for i := range tools {
		if !tools[i].Internal {
			byName[tools[i].Name] = &tools[i]
		}
	}
	for i := range findings {
		place, inFile := p.PlaceOf(byName[findings[i].Tool])
		if inFile {
			locate(&findings[i], place.Node)
		}
	}
	return findings
}

// LintProject checks each agent's tools, and those of integrations that no
// agent has. It returns each finding once, and the tools by agent. It connects
// to the MCP servers that agents use.
func LintProject(ctx context.Context, p *project.Project) ([]lint.Finding, map[string][]werk.Tool, error) {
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
		add(Lint(p, agent.Tools))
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
		add(Lint(p, tools, names...))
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
