// Package openapi makes tools from the operations of a Swagger or OpenAPI description.
package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/internal/nearest"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

// maxCheckedAtLoad is the number of tools up to which their schemas are compiled
// when the project is loaded. More would slow every command, so they are left to
// werk check and to the first run.
const maxCheckedAtLoad = 20

// Config makes tools of the operations in a Swagger 2.0 or OpenAPI 3 description.
type Config struct {
	integrations.Endpoint
	Spec  string          `json:"spec" werk:"required" jsonschema:"The description's file, in JSON or YAML"`
	Tools map[string]Tool `json:"tools,omitempty" jsonschema:"The operations to take, by operationId or as GET /path; without this, every GET"`
}

// Tool is what a project says about an operation beyond its description.
type Tool struct {
	integrations.ToolConfig
	integrations.ResponseConfig
	Name string `json:"name,omitempty" jsonschema:"By default the operationId"`
}

// New returns one tool for each operation. With mistakes it returns them
// all, and an integration that is good only for checking references.
func New(env integrations.Env, config Config) (*integrations.Integration, error) {
	in := integrations.New(env)
	s, err := readSpec(env, config.Spec)
	in.Fail(err, "spec")
	if err != nil {
		return in.Done()
	}
	routes := s.routes()
	in.Fail(errors.Join(s.errs...), "spec")
	chosen := chooseRoutes(in, routes, config.Tools)
	if config.BaseURL == "" {
		config.BaseURL = s.serverURL()
		dropRoutesElsewhere(in, chosen, config)
	}
	a := rest.Open(in, config.Endpoint, "base_url")
	c := &connection{API: a, chosen: len(chosen), described: len(routes)}
	in.Use(c)
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		d := declareOperation(in, s, a, key, chosen[key], config.Tools[key])
		if d == nil {
			continue
		}
		c.tools = append(c.tools, d)
		if len(chosen) <= maxCheckedAtLoad {
			d.CheckDefinition()
		}
	}
	in.RefuseTemplates(config)
	return in.Done()
}

// A connection is an API whose check also compiles the tools' schemas.
type connection struct {
	*rest.API
	tools             []*integrations.Declaration
	chosen, described int
}

func (c *connection) Check(ctx context.Context) (string, error) {
	host, err := c.API.Check(ctx)
	for _, d := range c.tools {
		if broken := d.Tool.Check(); broken != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", d.Tool.Name, broken))
		}
	}
	return fmt.Sprintf("%d of %d operations, at %s", c.chosen, c.described, host), err
}

// chooseRoutes returns the listed operations by their keys, or else every GET.
func chooseRoutes(in *integrations.Integration, routes []route, listed map[string]Tool) map[string]route {
	byKey, names := map[string][]route{}, map[string]int{}
	for _, r := range routes {
		byKey[r.id] = append(byKey[r.id], r)
		byKey[r.String()] = []route{r}
		names[toolschema.LegalName(r.id)]++
	}
	chosen := map[string]route{}
	for _, r := range routes {
		if listed != nil || r.method != http.MethodGet {
			continue
		}
		if names[toolschema.LegalName(r.id)] > 1 {
			r.id += "_" + toolschema.DistinctName(r.String())
		}
		chosen[r.id] = r
	}
	if len(chosen)+len(listed) == 0 {
		in.Fail(errors.New("no operation is chosen: list some under tools, or leave tools out for every GET"), "tools")
	}
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		switch found := byKey[key]; len(found) {
		case 0:
			hint := nearest.Hint(key, slices.Collect(maps.Keys(byKey)))
			in.Fail(fmt.Errorf("the description has no such operation%s", hint), "tools", key)
		case 1:
			chosen[key] = found[0]
		default:
			in.Fail(fmt.Errorf("several operations have this ID; write %q or %q in its place", found[0], found[1]),
				"tools", key)
		}
	}
	return chosen
}

// dropRoutesElsewhere takes out the operations that another server serves, since
// the credentials are for one. It is a mistake to have listed one.
func dropRoutesElsewhere(in *integrations.Integration, chosen map[string]route, config Config) {
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		server := chosen[key].server
		if server == "" || strings.TrimSuffix(server, "/") == strings.TrimSuffix(config.BaseURL, "/") {
			continue
		}
		delete(chosen, key)
		if config.Tools != nil {
			in.Fail(fmt.Errorf("it is served at %s; give it an integration with that base_url", server), "tools", key)
		}
	}
}

func declareOperation(
	in *integrations.Integration, s *spec, a *rest.API, key string, r route, tool Tool,
) *integrations.Declaration {
	sig, sigErr := s.signature(r, a)
	bound := toolschema.Keys(gjson.ParseBytes(tool.Bind))
	schema, schemaErr := sig.inputSchema(bound)
	if err := errors.Join(sigErr, schemaErr); err != nil {
		in.Fail(fmt.Errorf("%s: %s", r, strings.Split(err.Error(), "\n")[0]), "tools", key)
		return nil
	}
	config := tool.ToolConfig
	if config.InputSchema == nil {
		config.InputSchema = schema
	}
	if r.method == http.MethodGet || r.method == http.MethodHead {
		config.Effect = cmp.Or(config.Effect, "read")
	}
	config.Description = cmp.Or(config.Description, s.describe(r))
	d := in.Declare(key, cmp.Or(tool.Name, toolschema.LegalName(r.id)), config)
	var keys []string
	for _, argument := range sig.arguments {
		keys = append(keys, argument.key)
		if argument.required && !slices.Contains(d.Inputs, argument.key) {
			d.Fail(fmt.Errorf("%s needs the argument %q; add it here or under bind", r, argument.key), "input_schema")
		}
	}
	for _, name := range d.Inputs {
		if !slices.Contains(keys, name) {
			d.Fail(fmt.Errorf("%s has no argument %q%s", r, name, nearest.Hint(name, keys)))
		}
	}
	d.Tool.TakesFiles = sig.bodyIsFile || strings.HasPrefix(sig.mediaType, rest.MultipartType)
	a.Implement(d, tool.ResponseConfig, (&openAPITool{sig, a, d}).build, tool, r.String(), string(schema))
	return d
}

// describe words what an operation does, from its ID if the description says nothing.
func (s *spec) describe(r route) string {
	text := joinSentences(r.members.Get("summary").Str, r.members.Get("description").Str)
	if id := r.members.Get("operationId").Str; text == "" && id != "" {
		var words []rune
		for i, c := range id {
			switch {
			case i == 0:
				c = unicode.ToUpper(c)
			case !unicode.IsLetter(c) && !unicode.IsDigit(c):
				c = ' '
			case unicode.IsUpper(c) && unicode.IsLower(rune(id[i-1])):
				words, c = append(words, ' '), unicode.ToLower(c)
			}
			words = append(words, c)
		}
		text = string(words)
	}
	deprecated := ""
	if r.members.Get("deprecated").Bool() {
		deprecated = "It is deprecated"
	}
	return joinSentences(text, fmt.Sprintf("Calls %s in %s", r, cmp.Or(s.root.Get("info").Get("title").Str, "the API")),
		deprecated)
}
