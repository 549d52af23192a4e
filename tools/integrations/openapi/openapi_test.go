package openapi

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
	"github.com/werk/werk/tools/integrations/internal/rest"
)

const shopSpec = `
openapi: 3.0.3
info: {title: Shop}
paths:
  /orders/{id}:
    parameters:
      - $ref: '#/components/parameters/id'
      - {name: trace, in: header, schema: {type: integer}}
    get:
      operationId: getOrder
      summary: Get an order
      parameters:
        - {name: trace, in: header, schema: {type: string}}
        - {name: Authorization, in: header, required: true, schema: {type: string}}
        - {name: "fields[]", in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: id, in: query, schema: {type: string}}
        - {name: session, in: cookie, schema: {type: string}}
    patch:
      operationId: changeOrder
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: '#/components/schemas/Order'
                - {properties: {note: {type: string, nullable: true}}, required: [note]}
    put:
      operationId: replaceOrder
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {id: {type: string}}}
  /people:
    post:
      requestBody:
        content:
          application/json: {schema: {$ref: 'parts/people.yaml#/Person'}}
  /login:
    post:
      operationId: log.in
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {name: {type: string}, roles: {type: array}}}
  /upload:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {title: {type: string}, file: {type: string, format: binary}}}
  /broken:
    post:
      operationId: broken
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Gone'}}}}
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer, format: int64, maximum: 9223372036854775807}}
  schemas:
    Order:
      type: object
      required: [id, total]
      properties:
        id: {type: integer, readOnly: true}
        total: {type: number, minimum: 0, exclusiveMinimum: true, x-internal: true}
        state: {type: string, enum: [open, paid]}
`

const peopleSpec = `
Person: {type: object, properties: {name: {type: string}, employer: {$ref: '#/Company'}}}
Company: {type: object, required: [boss], properties: {boss: {$ref: '#/Person'}}}
`

const legacySpec = `{"swagger": "2.0", "host": "HOST", "basePath": "/v1", "schemes": ["http"], "paths": {"/pets/{id}": {
  "get": {"operationId": "pets", "parameters": [{"name": "tags", "in": "query", "type": "array", "items": {"type": "string"}}]},
  "post": {"operationId": "rename", "parameters": [{"name": "name", "in": "formData", "type": "string", "required": true}]},
  "put": {"operationId": "list", "parameters": [{"name": "all", "in": "body", "schema": {"type": "array", "items": {"type": "integer"}}}]}}}}`

func specFolder(t testing.TB, files ...string) integrations.Env {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return integrations.Env{Dir: dir}
}

func shopGate(t *testing.T, tools string) (*gatetest.Gate, *gatetest.MockAPI) {
	m := gatetest.NewMockAPI(t, gatetest.Replying(200, `{}`))
	env := specFolder(t, "shop.yaml", shopSpec, "parts/people.yaml", peopleSpec, "files/terms.txt", "Pay soon.")
	return gatetest.New(t, New, env, "spec: shop.yaml\nbase_url: "+m.URL+"\n"+tools), m
}

func TestWithoutAListOnlyTheGETsExist(t *testing.T) {
	g, m := shopGate(t, "")
	if tools := g.Agent.Tools; len(tools) != 1 || tools[0].Description != "Get an order. Calls GET /orders/{id} in Shop." {
		t.Fatalf("tools: %+v", tools)
	}
	g.Gives("getOrder", `{"id":9007199254740993,"trace":"t","fields__":["a","b"],"ids":[1,2],"filter":{"state":"open"},"id_query":"q","session":"a;b"}`, `{}`)
	m.Expect(t, "GET /orders/9007199254740993?fields%5B%5D=a&fields%5B%5D=b&filter%5Bstate%5D=open&id=q&ids=1%2C2")
	if header := m.Last().Header; header.Get("Trace") != "t" || header.Get("Cookie") != "session=a%3Bb" {
		t.Errorf("headers: %v", header)
	}
}

func TestASharedParameterAndAnAllOfBodyEachGoToTheirPlace(t *testing.T) {
	g, m := shopGate(t, "tools: {changeOrder: {}, replaceOrder: }")
	const want = `{"type":"object","properties":{"id":{"type":"integer","maximum":9223372036854775807},"trace":{"type":"integer"},` +
		`"total":{"type":"number","exclusiveMinimum":0},"state":{"type":"string","enum":["open","paid"]},"note":{"type":["string","null"]}},` +
		`"required":["id","total","note"],"additionalProperties":false}`
	if got := string(g.Agent.Tools[0].InputSchema); got != want {
		t.Errorf("schema:\n%s\nwant:\n%s", got, want)
	}
	g.Fails("changeOrder", `{"id":1,"total":0,"state":"lost"}`, "/state: value must be one of")
	g.Gives("changeOrder", `{"id":1,"total":10.50,"note":null}`, `{}`)
	g.Gives("replaceOrder", `{"id":1,"body":{"id":"new"}}`, `{}`)
	m.Expect(t, `PATCH /orders/1 {"total":10.50,"note":null}`, `PUT /orders/1 {"id":"new"}`)
}

func TestSchemasThatReferToEachOtherStayUsable(t *testing.T) {
	g, m := shopGate(t, `tools: {"POST /people": {}}`)
	g.Fails("post_people", `{"employer":{"boss":{"employer":{}}}}`, "/employer/boss/employer: missing property 'boss'")
	g.Gives("post_people", `{"name":"A","employer":{"boss":{"name":"B"}}}`, `{}`)
	m.Expect(t, `POST /people {"name":"A","employer":{"boss":{"name":"B"}}}`)
}

func TestFormAndMultipartBodies(t *testing.T) {
	g, m := shopGate(t, `tools: {log.in: {name: log_in, bind: {name: "{{ user.id }}"}}, upload: {}}`)
	g.Fails("log_in", `{"name":"root"}`, "'name' not allowed")
	g.Gives("log_in", `{"roles":["a&b","c"]}`, `{}`)
	m.Expect(t, "POST /login name=anonymous&roles=a%26b&roles=c")
	g.Fails("upload", `{"file":"files/../shop.yaml"}`, "no such file")
	waiting := g.Ask("upload", `{"title":"Terms","file":"files/terms.txt"}`)
	if shown := waiting.Pending[0].Action.Body; shown != "title: Terms\nfile: files/terms.txt (9 bytes)" {
		t.Errorf("the approval shows %q", shown)
	}
	if g.Approve(waiting); !strings.Contains(m.Last().Line, `filename="terms.txt"`) || !strings.Contains(m.Last().Line, "\r\n\r\nPay soon.\r\n") {
		t.Errorf("upload: %s", m.Last().Line)
	}
}

func TestSwagger(t *testing.T) {
	m := gatetest.NewMockAPI(t, gatetest.Replying(200, `{}`))
	env := specFolder(t, "pets.json", "\ufeff"+strings.Replace(legacySpec, "HOST", m.Listener.Addr().String(), 1))
	g := gatetest.New(t, New, env, "spec: pets.json\ntools: {pets: {}, rename: {}, list: {}}")
	g.Fails("pets", `{"id":".."}`, "cannot be part of a path")
	g.Gives("pets", `{"id":"a/b","tags":["x","y"]}`, `{}`)
	g.Gives("rename", `{"id":"1","name":"Rex"}`, `{}`)
	g.Gives("list", `{"id":"1","body":[1,2]}`, `{}`)
	m.Expect(t, "GET /v1/pets/a%2Fb?tags=x%2Cy", "POST /v1/pets/1 name=Rex", "PUT /v1/pets/1 [1,2]")
}

func TestOpenAPIMistakesAreNamedAtLoad(t *testing.T) {
	env := specFolder(t, "shop.yaml", shopSpec, "other.yaml", "name: x", "cut.json", `{"openapi": "3.1.0", "paths": {`)
	for config, want := range map[string]string{
		"spec: gone.yaml":                                                    "test.yaml:2: spec: open ",
		"spec: other.yaml":                                                   "neither swagger: 2.0 nor openapi: 3.x",
		"spec: cut.json":                                                     "test.yaml:2: spec: cut.json:1: not valid",
		"spec: http://127.0.0.1/api.json":                                    "must be a file",
		"spec: shop.yaml\ntools: {}":                                         "no operation is chosen",
		"spec: shop.yaml\ntools: {getOrders: {}}":                            `test.yaml:3: tools.getOrders: the description has no such operation; did you mean "getOrder"?`,
		"spec: shop.yaml\ntools: {broken: {}}":                               "POST /broken: the reference #/components/schemas/Gone leads nowhere",
		"spec: shop.yaml\ntools: {post_people: {}}":                          "parts/people.yaml#/Person leads nowhere",
		"spec: shop.yaml\ntools: {getOrder: {bind: {tracer: x}}}":            `no argument "tracer"; did you mean "trace"?`,
		"spec: shop.yaml\ntools: {getOrder: {input_schema: {type: object}}}": `needs the argument "id"`,
	} {
		if _, err := gatetest.FromYAML(t, New, env, "base_url: http://127.0.0.1\n"+config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s:\n got %v\nwant %s", config, err, want)
		}
	}
}

func FuzzOpenAPI(f *testing.F) {
	f.Add(shopSpec)
	f.Add(legacySpec)
	f.Add(`{"openapi":"3.1.0","paths":{"/a":{"$ref":"#/paths/~1a"},"/b":{"get":{"parameters":[{"$ref":"#/x/0"}]}}},"x":[{"in":"query","name":"q","schema":{"$ref":"#"}}]}`)
	env := specFolder(f)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") { // a reference may name a file
			t.Skip()
		}
		if err := os.WriteFile(filepath.Join(env.Dir, "spec"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		listed := map[string]Tool{}
		if s, err := readSpec(env, "spec"); err == nil {
			for _, r := range s.routes() {
				listed[r.String()] = Tool{}
			}
		}
		in, _ := New(env, Config{Endpoint: integrations.Endpoint{BaseURL: "http://127.0.0.1"}, Spec: "spec", Tools: listed})
		for _, name := range in.Names() {
			tool, _ := in.Tool(t.Context(), name)
			if !gjson.ValidBytes(tool.InputSchema) {
				t.Errorf("%s has the schema %s", name, tool.InputSchema)
			}
		}
	})
}

func TestAnOperationOfAnotherServerIsNotSentToTheFirst(t *testing.T) {
	env := specFolder(t, "a.yaml", `
openapi: 3.1.0
servers: [{url: "https://example.com/v2"}]
paths:
  /a: {get: {servers: [{url: "https://example.com/v2/"}]}}
  /b: {servers: [{url: "https://uploads.example.com"}], get: {}}`)
	for settings, want := range map[string]string{
		"":                   "[get_a] <nil>",
		"tools: {get_b: {}}": "it is served at https://uploads.example.com",
		"tools: {get_b: {}}\nbase_url: https://uploads.example.com": "[get_b] <nil>",
	} {
		if in, err := gatetest.FromYAML(t, New, env, "spec: a.yaml\n"+settings); !strings.Contains(fmt.Sprint(in.Names(), err), want) {
			t.Errorf("%q: %v, %v", settings, in.Names(), err)
		}
	}
}

func TestAnUploadGoesOutAsMultipartHoweverItIsDescribed(t *testing.T) {
	const form = `{schema: {properties: {file: {type: string, format: binary}}}}`
	m := gatetest.NewMockAPI(t, gatetest.Replying(200, `{}`))
	config := "spec: s.yaml\ntools: {upload: {}}\nbase_url: " + m.URL
	envOf := func(content string) integrations.Env {
		description := "openapi: 3.0.0\npaths: {/a: {post: {operationId: upload, requestBody: {content: {" + content + "}}}}}"
		return specFolder(t, "s.yaml", description, "files/a.txt", "Porto")
	}
	for _, types := range []string{"form-data", "Multipart/Form-Data", rest.FormType, "application/json: " + form + ", multipart/form-data"} {
		gatetest.New(t, New, envOf(types+": "+form), config).Gives("upload", `{"file":"files/a.txt"}`, `{}`)
		last := m.Last()
		if !strings.HasPrefix(last.Header.Get("Content-Type"), "multipart/form-data; boundary=") || !strings.Contains(last.Line, "Porto") {
			t.Errorf("%s went out as %v", types, last)
		}
	}
	if _, err := gatetest.FromYAML(t, New, envOf("multipart/related: "+form), config); !strings.Contains(fmt.Sprint(err), "cannot be sent") {
		t.Errorf("got %v", err)
	}
}
