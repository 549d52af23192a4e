// Package docs checks the manual's examples.
package docs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/app"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/yamldoc"
)

var (
	yamlBlock = regexp.MustCompile("(?ms)^```ya?ml\n(.*?)^```")
	fileName  = regexp.MustCompile(`^# ([\w./-]+\.yaml)\b`)
	variable  = regexp.MustCompile(`\$\{(\w+)\}`)
)

// TestYAMLExamples loads each block that begins with a file's name, as that
// file, in the office example with the other blocks of its page. Any other
// block must at least be YAML.
func TestYAMLExamples(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	readmes, _ := filepath.Glob("../examples/*/README.md")
	top, _ := filepath.Glob("../*.md")
	schemas, err := project.Schemas()
	check(t, err)
	for _, page := range append(append(pages, readmes...), top...) {
		text, err := os.ReadFile(page)
		check(t, err)
		var blocks []example
		for _, match := range yamlBlock.FindAllSubmatch(text, -1) {
			name := fileName.FindSubmatch(match[1])
			node, err := yamldoc.Parse(page, match[1])
			if err != nil {
				t.Errorf("%v in:\n%s", err, match[1])
			} else if name != nil {
				blocks = append(blocks, example{string(name[1]), match[1], node})
			}
		}
		for _, block := range blocks {
			t.Run(path.Base(page)+" "+block.name, func(t *testing.T) {
				block.load(t, blocks)
				block.validate(t, schemas)
			})
		}
	}
}

func TestTheExampleProjectsFitTheSchemas(t *testing.T) {
	schemas, err := project.Schemas()
	check(t, err)
	files, _ := filepath.Glob("../examples/*/*/*.yaml")
	settings, _ := filepath.Glob("../examples/*/werk.yaml")
	for _, file := range append(files, settings...) {
		text, err := os.ReadFile(file)
		check(t, err)
		node, err := yamldoc.Parse(file, text)
		check(t, err)
		example{strings.SplitN(filepath.ToSlash(file), "/", 4)[3], text, node}.validate(t, schemas)
	}
	for schema, wrong := range map[string]string{
		"werk": `{"pools":{"a":{"timeout":"soon"}}}`, "agents": `{"model":"m","tools":{"webb":true}}`,
		"integrations": `{"type":"sql","dsn":"d","tools":{"a":{"effect":"raed"}}}`,
		"workflows":    `{"steps":[{"id":"a","steps":[{"idd":"b"}]}]}`, "evals": `{"cases":[{"calls":[]}]}`,
	} {
		if _, refused := errors.AsType[*werk.ValidationError](werk.Validate(schemas[schema], []byte(wrong))); !refused {
			t.Errorf("the schema of %s does not refuse %s", schema, wrong)
		}
	}
}

func TestTheSchemasKnowTheWaysToConnect(t *testing.T) {
	schemas, err := project.Schemas()
	check(t, err)
	for schema, file := range map[string]string{
		"werk":         `{"mcp":{"a":{"url":"https://example.com","personal":%q}}}`,
		"integrations": `{"type":"imap","url":"imaps://example.com","auth":{"personal":%q}}`,
	} {
		check(t, werk.Validate(schemas[schema], fmt.Appendf(nil, file, "bearer")))
		if werk.Validate(schemas[schema], fmt.Appendf(nil, file, "baerer")) == nil {
			t.Errorf("the schema of %s takes a misspelt way", schema)
		}
	}
}

type example struct {
	name string
	text []byte
	node yamldoc.Node
}

func (e example) validate(t *testing.T, schemas map[string]json.RawMessage) {
	folder, _, _ := strings.Cut(strings.TrimSuffix(e.name, ".yaml"), "/")
	if schema := schemas[folder]; schema != nil {
		if err := werk.Validate(schema, e.node.JSON()); err != nil {
			t.Errorf("%s breaks its schema: %v", e.node.File(), err)
		}
	}
}

func (e example) load(t *testing.T, page []example) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("../examples/office")))
	write := func(name string, text []byte) {
		check(t, os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	var env strings.Builder
	settings := map[string]yamldoc.Node{}
	for _, block := range append(page[:len(page):len(page)], e) {
		write(block.name, block.text)
		if block.name == project.SettingsFile {
			maps.Insert(settings, block.node.Entries())
		}
		for _, match := range variable.FindAllSubmatch(block.text, -1) {
			fmt.Fprintf(&env, "%s=%s\n", match[1], standIn(string(match[1])))
		}
		for _, source := range block.node.At("tools", "knowledge").Items() {
			write("knowledge/"+source.Text()+"/a.md", nil)
		}
		for source := range block.node.At("knowledge", "sources").Entries() {
			write("knowledge/"+source+"/a.md", nil)
		}
		if spec := block.node.At("spec").Text(); spec != "" {
			write(spec, specFor(block.node.At("tools")))
		}
	}
	merged, err := json.MarshalIndent(settings, "", " ")
	check(t, err)
	write(project.SettingsFile, merged)
	write(".env", []byte(env.String()))

	a, err := app.Open(dir)
	if err == nil {
		check(t, a.Close())
	}
	if err != nil {
		t.Error(err)
	}
	if strings.HasPrefix(e.name, "evals/") {
		_, err := eval.ReadSuite(filepath.Join(dir, e.name))
		check(t, err)
	}
}

// standIn returns a value of the kind that a variable's name asks for. Nothing connects to it.
func standIn(name string) string {
	switch {
	case strings.Contains(name, "SMTP"):
		return "smtp://127.0.0.1:1025"
	case strings.Contains(name, "DSN"), strings.Contains(name, "DATABASE"):
		return "postgres://127.0.0.1/example"
	case strings.Contains(name, "URL"), strings.Contains(name, "WEBHOOK"):
		return "https://example.com"
	}
	return "example"
}

// specFor returns an OpenAPI description that has the operations which tools names.
func specFor(tools yamldoc.Node) []byte {
	paths := []string{`"/": {"get": {"operationId": "list", "responses": {}}}`}
	for name := range tools.Entries() {
		method := map[bool]string{true: "get", false: "post"}[strings.HasPrefix(name, "get") || strings.HasPrefix(name, "list")]
		paths = append(paths, fmt.Sprintf(`"/%s/{id}": {%q: {"operationId": %[1]q, "responses": {},
			"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}]}}`, name, method))
	}
	return []byte(`{"openapi": "3.0.0", "info": {"title": "Example", "version": "1"}, "servers": [{"url": "https://example.com"}], "paths": {` + strings.Join(paths, ",") + `}}`)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
