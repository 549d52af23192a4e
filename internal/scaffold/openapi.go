package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/yamldoc"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/openapi"
)

const openAPIFile = `type: openapi
spec: %s
%s
%s
# Every GET is a tool. To take fewer, or a write, list the operations by operationId or as "POST /path":
# tools: {getOrder: {}, refundOrder: {}}
`

func (p *Plan) draftOpenAPI(ctx context.Context, name string) (string, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	env := integrations.Env{Name: p.Agent, Dir: filepath.Dir(name)}
	config := openapi.Config{Spec: filepath.Base(name)}
	baseURL := "# base_url: https://…   # by default the description's server"
	in, err := openapi.New(env, config)
	if err != nil { // as with a description that names no server
		_ = in.Close()
		config.BaseURL = "http://127.0.0.1" // only to read the operations
		baseURL = "base_url: " + p.askFor("URL", "the API's address")
		in, err = openapi.New(env, config)
	}
	defer in.Close()
	var tools []werk.Tool
	if err == nil {
		tools, err = in.Tools(ctx)
	}
	if err != nil {
		return "", err
	}
	spec := path.Join("specs", filepath.Base(name))
	if err := p.copySpec(name, spec, map[string]bool{}); err != nil {
		return "", err
	}
	p.created["integrations/"+p.Agent+".yaml"] = linked("integrations", fmt.Sprintf(openAPIFile, quoted(spec), baseURL, p.draftAuth(data)))
	for _, tool := range tools {
		p.addCaseFor(tool)
	}
	return "  integrations: [" + p.Agent + "]", nil
}

var fileReference = regexp.MustCompile(`\$ref["']?\s*:\s*["']?([^#"'\s,}]+)`)

// copySpec plans a copy of a description, and of the files beside it that it refers to.
func (p *Plan) copySpec(from, to string, copied map[string]bool) error {
	data, err := os.ReadFile(from)
	if err != nil || copied[to] {
		return err
	}
	copied[to] = true
	if there, _ := os.ReadFile(filepath.Join(p.dir, to)); !bytes.Equal(there, data) {
		p.created[to] = string(data)
	}
	for _, match := range fileReference.FindAllSubmatch(data, -1) {
		source, target := filepath.Join(filepath.Dir(from), string(match[1])), path.Join(path.Dir(to), string(match[1]))
		if info, err := os.Stat(source); err != nil || info.IsDir() || !strings.HasPrefix(target, "specs/") {
			continue // it is only an example, or no operation needs it
		}
		if err := p.copySpec(source, target, copied); err != nil {
			return err
		}
	}
	return nil
}

// askFor returns a reference to a variable that the user must set.
func (p *Plan) askFor(suffix, what string) string {
	name := strings.ToUpper(p.Agent) + "_" + suffix
	if name[0] <= '9' {
		name = "WERK_" + name
	}
	p.Todo = append(p.Todo, fmt.Sprintf("put %s into .env, as %s=…", what, name))
	return quoted("${" + name + "}")
}

// draftAuth words the auth key for the scheme that a description requires of all its operations.
func (p *Plan) draftAuth(description []byte) string {
	root, _ := yamldoc.Parse("", description) // what only a JSON parser reads gets the comment
	for name := range root.At("security", 0).Entries() {
		scheme := root.At("components", "securitySchemes", name)
		if !scheme.Exists() {
			scheme = root.At("securityDefinitions", name)
		}
		place := scheme.At("in").Text()
		switch kind := strings.ToLower(cmp.Or(scheme.At("scheme").Text(), scheme.At("type").Text())); {
		case kind == "apikey" && (place == "header" || place == "query"):
			return fmt.Sprintf("auth: {%s: {%s: %s}}", place, quoted(scheme.At("name").Text()), p.askFor("KEY", "the API's key"))
		case kind == "basic":
			return fmt.Sprintf("auth: {basic: {username: %s, password: %s}}", p.askFor("USER", "the API's user"), p.askFor("PASSWORD", "that user's password"))
		case kind == "bearer", kind == "oauth2", kind == "openidconnect":
			return fmt.Sprintf("auth: {bearer: %s}", p.askFor("TOKEN", "the API's token"))
		}
	}
	return fmt.Sprintf(`# auth: {bearer: "${%s_TOKEN}"}`, strings.ToUpper(p.Agent))
}
