package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/openapi"
)

const apiHead = `# To add a write, list it under tools by its operationId or as "POST /path".
type: openapi
spec: %s
base_url: %s
%s`

func (p *Plan) draftOpenAPI(ctx context.Context, name string) (string, error) {
	env := integrations.Env{Name: p.Agent, Dir: filepath.Dir(name)}
	document, err := openapi.ReadDocument(env, filepath.Base(name))
	if err != nil {
		return "", err
	}
	tools, err := APITools(ctx, env, filepath.Base(name), document)
	if err != nil {
		return "", err
	}
	if len(Chosen(tools)) == 0 {
		return "", errors.New("the description has no read; choose among its writes in the app, under Systems")
	}
	spec := path.Join("specs", filepath.Base(name))
	if err := p.copySpec(name, spec, map[string]bool{}); err != nil {
		return "", err
	}
	baseURL := Quoted(document.Server)
	address, err := url.Parse(document.Server)
	if err != nil || address.Host == "" || !IsInert(document.Server) {
		baseURL = p.askFor("URL", "the API's address")
	}
	return p.addIntegration(fmt.Sprintf(apiHead, Quoted(spec), baseURL, p.askForLogin(document.Login)), tools), nil
}

func (p *Plan) askForLogin(scheme openapi.Scheme) string {
	switch scheme.Kind {
	case "":
		return fmt.Sprintf("# auth: {bearer: \"${%s_TOKEN}\"}\n", strings.ToUpper(p.Agent))
	case "basic":
		return AuthLine(scheme, p.askFor("USER", "the API's user"), p.askFor("PASSWORD", "that user's password"))
	case "bearer":
		return AuthLine(scheme, "", p.askFor("TOKEN", "the API's token"))
	}
	return AuthLine(scheme, "", p.askFor("KEY", "the API's key"))
}

// AuthLine returns the key auth of an API's integration. The user and the secret are YAML.
func AuthLine(scheme openapi.Scheme, user, secret string) string {
	switch scheme.Kind {
	case "basic":
		return fmt.Sprintf("auth: {basic: {username: %s, password: %s}}\n", user, secret)
	case "header", "query":
		return fmt.Sprintf("auth: {%s: {%s: %s}}\n", scheme.Kind, Quoted(scheme.Name), secret)
	}
	return fmt.Sprintf("auth: {bearer: %s}\n", secret)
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
		info, err := os.Stat(source)
		if err != nil || info.IsDir() || !strings.HasPrefix(target, "specs/") {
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
	return Quoted("${" + name + "}")
}
