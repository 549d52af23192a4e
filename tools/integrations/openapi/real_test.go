package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/internal/toolschema"
	"github.com/werk/werk/model"
	"github.com/werk/werk/model/anthropic"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
	"github.com/werk/werk/werktest"
)

var realSpecs = map[string]int{"netlify.swagger-2.0.yml": 174, "discord.openapi-3.1.json": 242}

// listingAll returns a configuration that lists every operation of a published description.
func listingAll(t testing.TB, file, base string) (Config, map[string]route) {
	config := Config{integrations.Endpoint{BaseURL: base}, filepath.Join(testenv.Data(t, "openapi"), file), map[string]Tool{}}
	s, err := readSpec(integrations.Env{}, config.Spec)
	if err != nil {
		t.Fatal(err)
	}
	routes := map[string]route{}
	for _, r := range s.routes() {
		config.Tools[r.id], routes[r.id] = Tool{ToolConfig: integrations.ToolConfig{Approval: integrations.ApprovalRules{{By: "none"}}}}, r
	}
	return config, routes
}

func toolsOf(t testing.TB, env integrations.Env, config Config) []werk.Tool {
	in, err := New(env, config)
	if err != nil {
		t.Fatal(err)
	}
	tools, err := in.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

func TestEveryPublishedOperationIsAcceptedByTheModelAPI(t *testing.T) {
	for file, count := range realSpecs {
		config, _ := listingAll(t, file, "http://127.0.0.1")
		strict := werktest.NewServer(t, werktest.ServerConfig{Replies: []werktest.ServerReply{{Text: "Fine."}}})
		claude, _ := anthropic.Open("claude-sonnet-5-6", model.Config{BaseURL: strict.URL})
		agent := werk.Agent{Model: claude, Tools: toolsOf(t, integrations.Env{}, config), Limits: werk.Limits{ToolTokens: -1, ResultBytes: -1, CostUSD: 100}}
		if _, err := agent.Run(t.Context(), "Hello"); err != nil || len(strict.Requests()[0].Tools) != count {
			t.Errorf("%s: %v; want %d tools", file, err, count)
		}
	}
}

// Each operation is called with its required arguments, and again with all of
// them. The mock checks the request with another implementation of OpenAPI.
func TestPublishedOperationsMakeValidRequests(t *testing.T) {
	for file := range realSpecs {
		var current route
		var document *openapi3.T
		m := gatetest.NewMockAPI(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			if err := validateRequest(document, current, r); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
		})
		config, routes := listingAll(t, file, m.URL)
		document = loadDocument(t, config.Spec)
		agent := &werk.Agent{Tools: toolsOf(t, specFolder(t, "files/a.txt", "text"), config)}
		g := &gatetest.Gate{T: t, Agent: agent, Runner: werk.NewRunner(werk.Config{Agents: werk.Agents(agent)})}
		for _, tool := range agent.Tools {
			current = routes[tool.Name]
			for _, depth := range []int{0, 2} {
				schema := gjson.ParseBytes(tool.InputSchema)
				input := sampleOf(schema, schema, depth)
				if got := g.Ask(tool.Name, input); got.Status != werk.Completed {
					t.Errorf("%s %s: %s", tool.Name, clip.To(input, 300), clip.To(got.Text, 500))
				}
			}
		}
		t.Logf("%s: %d requests", file, len(m.Seen()))
	}
}

func loadDocument(t *testing.T, file string) (document *openapi3.T) {
	text, err := readAsJSON(integrations.Env{}, file)
	if old := new(openapi2.T); err == nil && gjson.Get(text, "swagger").Exists() {
		if err = json.Unmarshal([]byte(text), old); err == nil {
			document, err = openapi2conv.ToV3(old)
		}
	} else if err == nil {
		document, err = openapi3.NewLoader().LoadFromData([]byte(text))
	}
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func validateRequest(document *openapi3.T, r route, request *http.Request) error {
	want, got, values := strings.Split(r.path, "/"), strings.Split(request.URL.Path, "/"), map[string]string{}
	if len(want) != len(got) || request.Method != r.method {
		return fmt.Errorf("%s %s is not %s", request.Method, request.URL.Path, r)
	}
	for i, segment := range want {
		if strings.HasPrefix(segment, "{") {
			values[strings.Trim(segment, "{}")] = got[i]
		} else if segment != got[i] {
			return fmt.Errorf("%s is not %s", request.URL.Path, r.path)
		}
	}
	item := document.Paths.Value(r.path)
	return openapi3filter.ValidateRequest(request.Context(), &openapi3filter.RequestValidationInput{
		Request: request, PathParams: values, Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
		Route: &routers.Route{Spec: document, Path: r.path, PathItem: item, Method: r.method, Operation: item.GetOperation(r.method)},
	})
}

// sampleOf makes up a value for a schema, with optional properties down to a depth.
func sampleOf(root, schema gjson.Result, depth int) string {
	get := toolschema.ParseObject(schema).Get
	if ref := get("$ref").Str; ref != "" {
		return sampleOf(root, toolschema.Resolve(root, ref), depth)
	}
	if fixed := cmp.Or(get("const").Raw, get("enum").Get("0").Raw); fixed != "" {
		return fixed
	}
	for _, option := range append(append(get("oneOf").Array(), get("anyOf").Array()...), get("allOf").Array()...) {
		if option.Get("type").Str != "null" {
			return sampleOf(root, option, depth)
		}
	}
	switch cmp.Or(get("type").Get("0").Str, get("type").Str) {
	case "integer", "number":
		return cmp.Or(get("minimum").Raw, "1")
	case "boolean":
		return "true"
	case "null":
		return "null"
	case "array":
		if get("minItems").Int() == 0 && (depth < -1 || get("maxItems").Raw == "0" || get("items").Get("oneOf").Raw == "[]") {
			return "[]"
		}
		item := sampleOf(root, get("items"), depth-1)
		if get("minItems").Int() > 1 {
			item += "," + strings.ReplaceAll(item, "1", "2")
		}
		return "[" + item + "]"
	case "string":
		if strings.Contains(get("description").Str, fileNote) {
			return `"files/a.txt"`
		}
		byFormat := map[string]string{"uri": "https://example.com/a", "date-time": "2027-01-31T14:30:00Z"}
		return `"` + cmp.Or(byFormat[get("format").Str], strings.Repeat("1", max(int(get("minLength").Int()), 1))) + `"`
	}
	object := &toolschema.Object{}
	for name, property := range get("properties").ForEach {
		// The validator cannot decode a list of alternatives in a query.
		awkward := property.Get("items.$ref").Exists() || property.Get("items.oneOf").Exists() || property.Get("minProperties").Exists()
		if depth > 0 && !awkward || strings.Contains(get("required").Raw, name.Raw) {
			object.Set(name.Str, sampleOf(root, property, depth-1))
		}
	}
	return object.String()
}

// BenchmarkOpenAPI loads every operation, as each command does.
func BenchmarkOpenAPI(b *testing.B) {
	for file := range realSpecs {
		b.Run(file, func(b *testing.B) {
			config, _ := listingAll(b, file, "http://127.0.0.1")
			defer testenv.ReportCPU(b)()
			for b.Loop() {
				toolsOf(b, integrations.Env{}, config)
			}
		})
	}
}
