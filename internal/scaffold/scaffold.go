// Package scaffold writes the first files of a project, and drafts tools from
// a database, an OpenAPI description or an MCP server.
package scaffold

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamledit"
)

// SchemaFolder holds the JSON Schemas that the files' first lines point at.
const SchemaFolder = ".schemas"

// maxCases bounds a drafted eval suite.
const maxCases = 8

// Options say what to start.
type Options struct {
	Dir   string
	From  string // what to draft tools from; empty for an agent without tools
	Name  string // of the agent and its tools' source; by default taken from From
	Model string // by default that of the project's first agent, or else Claude
}

// A Plan is the files to write, by their slash-separated path in the project.
type Plan struct {
	Agent   string
	Todo    []string // what the user must still fill in
	dir     string
	created map[string]string // must not exist yet
	changed map[string]string // replace what they were made from
	cases   []string
}

// Draft works out the files of a new project or, in an existing one, of a further agent. It writes nothing.
func Draft(ctx context.Context, options Options) (*Plan, error) {
	p := &Plan{dir: options.Dir, created: map[string]string{}, changed: map[string]string{}}
	dir, _ := filepath.Abs(options.Dir)
	if project.IsFolder(filepath.Base(dir)) && project.Above(dir) == filepath.Dir(dir) {
		return nil, fmt.Errorf("%s is a folder of a project; go there, or add -C %s", dir, filepath.Dir(dir))
	}
	if !p.exists(project.SettingsFile) {
		p.created[project.SettingsFile] = linked("werk", settings)
	} else if options.From == "" && options.Name == "" {
		return nil, fmt.Errorf("%s is already a project; add to it with --from or --name", options.Dir)
	}
	err := errors.Join(p.addLine(".gitignore", ".env"), p.addLine(".gitignore", ".werk/"))
	if err != nil {
		return nil, err
	}
	if !p.exists(".env") {
		p.created[".env"] = "# Secrets. Never commit this file. The real environment wins over it.\n" +
			"ANTHROPIC_API_KEY=\n"
	}
	source := sourceOf(options.From)
	p.Agent = options.Name
	if p.Agent == "" {
		p.Agent = source.name
	} else if p.Agent != LegalName(p.Agent) {
		return nil, fmt.Errorf("the name %q may have only small letters from a to z, digits and _", p.Agent)
	}
	switches, err := source.draft(ctx, p)
	if err != nil {
		return nil, err
	}
	p.created["agents/"+p.Agent+".yaml"] = AgentFile(p.chooseModel(options.Model), switches)
	if len(p.cases) > 0 {
		p.created["evals/"+p.Agent+".yaml"] = linked("evals", fmt.Sprintf(suite, p.Agent, strings.Join(p.cases, "")))
	}
	for name := range p.created {
		if p.exists(name) {
			return nil, fmt.Errorf("%s already exists; choose another name with --name", name)
		}
	}
	return p, nil
}

// chooseModel returns the new agent's model, and notes what that still needs.
func (p *Plan) chooseModel(name string) string {
	existing, err := project.Load(p.dir, project.Options{AllowUnset: true})
	if err == nil { // otherwise the folder is new, or has mistakes that werk check will name
		defer existing.Close()
		if name == "" && len(existing.Agents) > 0 {
			name = existing.Agents[0].Model
		}
	}
	name = cmp.Or(name, project.DefaultModel)
	switch {
	case err == nil && slices.Contains(existing.ModelNames(), name):
	case !strings.HasPrefix(name, "claude-"):
		p.Todo = append(p.Todo, fmt.Sprintf("add the model %s to %s", name, project.SettingsFile))
	case os.Getenv("ANTHROPIC_API_KEY") == "" && (err != nil || existing.Env("ANTHROPIC_API_KEY") == ""):
		const advice = "put your ANTHROPIC_API_KEY into .env; or add another model to %s, and name it in agents/%s.yaml"
		p.Todo = append(p.Todo, fmt.Sprintf(advice, project.SettingsFile, p.Agent))
	}
	return name
}

const settings = `# timezone: Europe/Berlin    # by default the machine's
# locale: de                 # for money() and date()
# daily_budget: {project_usd: 20}
# models:                    # a name that starts with claude- needs no entry
#   local: {provider: anthropic, base_url: "http://127.0.0.1:8080", context: 8192}
`

const agent = `description: Answers questions.
model: %s
instructions: |
  Answer in the user's language. Take facts from your tools, and say so when you do not know.
tools:
  programs: true             # JavaScript that calls the other tools, for work on many rows
%s
`

const suite = `# A draft. Replace these questions with ones that people really ask.
agent: %s
cases:
%s  - ask: Thanks, that is all.
    calls: []
`

// linked begins a file with the comment by which editors find its schema.
func linked(schema, text string) string {
	up := "../"
	if schema == "werk" {
		up = ""
	}
	return fmt.Sprintf("# yaml-language-server: $schema=%s%s/%s.json\n%s", up, SchemaFolder, schema, text)
}

func (p *Plan) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(p.dir, name))
	return !errors.Is(err, fs.ErrNotExist)
}

// edit changes a file that is planned, or else one on disk, which may be missing.
func (p *Plan) edit(name string, change func(text string) (string, error)) (err error) {
	for _, planned := range []map[string]string{p.created, p.changed} {
		if text, ok := planned[name]; ok {
			planned[name], err = change(text)
			return err
		}
	}
	file, err := yamledit.Read(p.dir, name)
	if err != nil {
		return err
	}
	text, err := change(file.Text)
	if text != file.Text {
		p.changed[name] = text
	}
	return err
}

func (p *Plan) addLine(name, line string) error {
	return p.edit(name, func(text string) (string, error) {
		if slices.Contains(strings.Split(strings.ReplaceAll(text, "\r", ""), "\n"), line) {
			return text, nil
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		return text + line + "\n", nil
	})
}

// addIntegration plans the file of the agent's integration, and returns the agent's switch for it.
func (p *Plan) addIntegration(head string, tools []Tool) string {
	p.created["integrations/"+p.Agent+".yaml"] = IntegrationFile(head, tools)
	p.addCases(tools)
	return "  integrations: [" + p.Agent + "]"
}

func (p *Plan) addCases(tools []Tool) {
	for _, tool := range Chosen(tools) {
		p.cases = append(p.cases, tool.cases...)
	}
	p.cases = p.cases[:min(len(p.cases), maxCases)]
}

// AgentFile returns the text of a first agent. Its switches are lines of YAML, indented by two spaces.
func AgentFile(model, switches string) string {
	return linked("agents", fmt.Sprintf(agent, model, switches))
}

// Write writes the files and returns their names.
func (p *Plan) Write() ([]string, error) {
	files := maps.Clone(p.created)
	maps.Copy(files, p.changed)
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		mode := fs.FileMode(0o666)
		if name == ".env" {
			mode = 0o600
		}
		if err := write(p.dir, name, []byte(files[name]), mode); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// WriteSchemas writes or renews a project's schemas, and returns their names.
func WriteSchemas(dir string, schemas map[string]json.RawMessage) (names []string, err error) {
	for _, schema := range slices.Sorted(maps.Keys(schemas)) {
		names = append(names, path.Join(SchemaFolder, schema+".json"))
		if err := write(dir, names[len(names)-1], schemas[schema], 0o666); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func write(dir, name string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), data, mode)
}
