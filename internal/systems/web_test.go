package systems

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/project"
	"github.com/werk/werk/internal/testenv"
)

const token = "tok-3f9a-77c1-key"

const pets = `{"openapi":"3.0.0","info":{"title":"Pets"},"servers":[{"url":%q}],
"components":{"securitySchemes":{"key":{"type":"apiKey","in":"header","name":"X-Key"}}},
"paths":{
"/pets":{"get":{"operationId":"listPets","summary":"Lists ${HOME} {{ user.id }} with ` + token + `"},"post":{"operationId":"addPet"}},
"/reset":{"get":{"operationId":"resetPets"}},
"/odd":{"get":{"operationId":"${HOME}"}},
"/broken":{"get":{"operationId":"broken","parameters":[{"$ref":"#/nowhere"}]}},
"/far":{"get":{"operationId":"far","servers":[{"url":"http://127.0.0.1:1"}]}}}}`

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// bystander is a server that must get no request.
func bystander(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server was asked for %s", r.URL) })
}

func TestAnAPIFromItsURL(t *testing.T) {
	t.Parallel()
	o := newOffice(t, nil)
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/openapi.json":
			fmt.Fprintf(w, pets, "/v1")
		case r.URL.Path != "/v1/pets" || r.Header.Get("X-Key") != token:
			http.Error(w, "not with "+r.Header.Get("X-Key"), http.StatusUnauthorized)
		}
	})
	form := Form{Kind: "api", Name: "pets", URL: api + "/openapi.json", Secret: "mistyped-key-1"}
	if caution := o.try(form).Caution; caution == nil || caution.Code != "system_probe_refused" {
		t.Errorf("a wrong key gives %+v", caution)
	}
	form.Secret = token
	offer := o.try(form)
	for _, key := range []string{"${HOME}", "broken", "far", "unknown"} {
		if err := offer.Add(change.New(o.folder), Choice{Tools: []string{key}}); codeOf(err) != "system_tool_gone" {
			t.Errorf("choosing %s gives %v", key, err)
		}
	}
	o.contains(o.add(form).Diff, `auth: {header: {"X-Key": "${SYSTEM_PETS_TOKEN}"}}`, `check: "/pets"`, api+"/v1")
	o.hasTools("listPets")
	o.choose(o.system("integrations", "pets"), "listPets", "addPet", "resetPets")
	o.hasTools("addPet! listPets resetPets!")
	if err := o.setSecret("SYSTEM_PETS_TOKEN", "mistyped"); codeOf(err) != loginRefused {
		t.Errorf("a wrong key gives %v", err)
	}
	o.apply(func(set *change.Set) error { return Remove(set, o.system("integrations", "pets")) })
	if left := o.read("specs/pets.json") + o.read(".env"); left != "" {
		t.Errorf("%q is left", left)
	}
}

func TestADescriptionLeadsNowhereElse(t *testing.T) {
	t.Parallel()
	o := newOffice(t, map[string]string{"specs/other.yaml": "a: {name: a, in: query}"})
	other := bystander(t)
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/elsewhere":
			fmt.Fprintf(w, pets, other)
		case "/variable":
			fmt.Fprintf(w, pets, "http://127.0.0.1:1/${HOME}")
		case "/large":
			fmt.Fprint(w, strings.Repeat(" ", MaxDocumentBytes+1))
		case "/page":
			fmt.Fprint(w, "<html>internal")
		case "/locked":
			if r.Header.Get("X-Key") == "" {
				w.WriteHeader(http.StatusUnauthorized)
			} else {
				http.Redirect(w, r, other, http.StatusFound)
			}
		default:
			http.NotFound(w, r)
		}
	})
	for path, code := range map[string]string{
		"/elsewhere": "system_confirm_base_url", "/variable": "system_needs_base_url", "/locked": "system_redirected",
		"/large": "system_document_too_large", "/page": "system_not_openapi", "/missing": "system_not_there",
	} {
		o.fails(Form{Kind: "api", Name: "pets", URL: api + path, Header: "X-Key", Secret: token}, code)
	}
	// The secret is for the API, and not for the host of its description.
	o.fails(Form{Kind: "api", Name: "pets", URL: api + "/locked", BaseURL: other, Header: "X-Key", Secret: token}, loginRefused)
	o.fails(Form{Kind: "api", Name: "pets", URL: strings.Replace(api, "http", "https", 1)}, "system_without_tls")
	for _, reference := range []string{
		`"$ref":"other.yaml#/a"`, `"$ref":"../.env"`, `"\u0024ref":"other.yaml#/a"`, `"$ref":"` + other + `"`,
		`"$ref":"other.yaml#/a","$ref":"#/a"`,
	} {
		document := `{"openapi":"3.0.0","paths":{"/a":{"get":{"parameters":[{` + reference + `}]}}}}`
		o.fails(Form{Kind: "api", Name: "pets", Document: document, BaseURL: other}, "system_outside_reference")
	}
}

func TestRealDescriptions(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(testenv.Data(t, "openapi"), "*.*.*"))
	for _, file := range files {
		o := newOffice(t, nil)
		document, err := os.ReadFile(file)
		o.must(err)
		api := serve(t, func(http.ResponseWriter, *http.Request) {})
		o.add(Form{Kind: "api", Name: "real", Document: string(document), BaseURL: api, Secret: token})
		tools, _ := o.tools()
		o.hasTools(tools)
		if strings.Contains(tools, "!") || strings.Count(tools, " ") < 50 {
			t.Errorf("%s gives %s", file, tools)
		}
	}
}

func serveWiki(t *testing.T, wanted *atomic.Value) string {
	wiki := sdk.NewServer(&sdk.Implementation{Name: "wiki"}, nil)
	for name, reads := range map[string]bool{"search": true, "edit": false, "${HOME}": true} {
		tool := &sdk.Tool{Name: name, Description: "Does it with " + token, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: reads}}
		tool.InputSchema = map[string]any{"type": "object", "description": "For " + token}
		sdk.AddTool(wiki, tool, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
			return nil, nil, nil
		})
	}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return wiki }, &sdk.StreamableHTTPOptions{Stateless: true})
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/mcp":
			http.NotFound(w, r)
		case r.Header.Get("Authorization") != "Bearer "+wanted.Load().(string):
			http.Error(w, "no", http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, r)
		}
	})
}

func TestAnMCPServer(t *testing.T) {
	t.Parallel()
	var wanted atomic.Value
	wanted.Store(token)
	wiki, other := serveWiki(t, &wanted), bystander(t)
	o := newOffice(t, nil)
	moved := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusTemporaryRedirect) })
	o.fails(Form{Kind: "mcp", Name: "wiki", URL: moved, Secret: token}, "system_redirected")
	o.fails(Form{Kind: "mcp", Name: "wiki", URL: wiki + "/mcp"}, loginRefused)
	o.fails(Form{Kind: "mcp", Name: "wiki", URL: wiki + "/mcp", Secret: "mistyped-key-1"}, loginRefused)
	o.fails(Form{Kind: "mcp", Name: "wiki", URL: wiki, Secret: token}, "system_not_there")
	outcome := o.add(Form{Kind: "mcp", Name: "wiki", URL: wiki + "/mcp?k=in-the-address", Secret: token})
	o.showsNo("in-the-address", outcome, List(o.folder.Project()))
	o.hasTools("wiki_search")
	desk, err := o.folder.Agent(t.Context(), "desk", project.Operator)
	o.must(err)
	o.showsNo(token, desk.Tools[0].Definition)
	o.choose(o.system("mcp", "wiki"), "edit", "search")
	o.hasTools("wiki_edit! wiki_search")

	wanted.Store("a-newer-token-2")
	if failure := Test(t.Context(), o.folder.Project(), o.system("mcp", "wiki")); failure == nil {
		t.Error("the old token still passes the test")
	}
	o.must(o.setSecret("SYSTEM_WIKI_TOKEN", "a-newer-token-2"))
	o.hasTools("wiki_edit! wiki_search")
	if err := o.setSecret("SYSTEM_WIKI_URL", other); codeOf(err) != "system_not_a_secret" {
		t.Errorf("setting the address gives %v", err)
	}
}

func TestOfTwoAdminsWhoChooseOneNameTheSecondIsRefused(t *testing.T) {
	t.Parallel()
	var wanted atomic.Value
	wanted.Store(token)
	o := newOffice(t, nil)
	slower := o.try(Form{Kind: "mcp", Name: "wiki", URL: serveWiki(t, &wanted) + "/mcp", Secret: token})
	o.add(Form{Kind: "mcp", Name: "wiki", URL: serveWiki(t, &wanted) + "/mcp", Secret: token})
	err := slower.Add(change.New(o.folder), Choice{Tools: chosenKeys(slower)})
	if codeOf(err) != "system_name_taken" {
		t.Errorf("got %v", err)
	}
}

func TestAnAPIWithoutAUsableOperationSaysSo(t *testing.T) {
	const document = `{"openapi":"3.0.0","paths":{"/a":{"get":{"operationId":"${A}"}}}}`
	newOffice(t, nil).fails(Form{Kind: "api", Name: "a", Document: document, BaseURL: bystander(t)}, "system_no_tools")
}

func TestWithPersonalAccountsTheLoginOfTheTestIsNotKept(t *testing.T) {
	t.Parallel()
	var wanted atomic.Value
	wanted.Store(token)
	wiki, api := serveWiki(t, &wanted)+"/mcp", serve(t, func(http.ResponseWriter, *http.Request) {})
	mailbox := testenv.Dovecot(t, testenv.DovecotOptions{Relay: testenv.Mailpit(t)})
	o := newOffice(t, nil)
	const document = `{"openapi":"3.0.0","paths":{"/a":{"get":{}}}}`
	for want, form := range map[string]Form{
		"personal: bearer":         {Kind: "mcp", Name: "wiki", URL: wiki, Secret: token},
		"personal: true":           {Kind: "mcp", Name: "tracker", URL: wiki},
		"auth: {personal: bearer}": {Kind: "api", Name: "crm", Document: document, BaseURL: api, Secret: token},
		"auth: {personal: basic}":  {Kind: "mailbox", Name: "post", URL: mailbox.URL, SendURL: mailbox.SMTP},
	} {
		form.Personal = true
		o.contains(o.add(form).Diff, want, "agents/desk.yaml")
	}
	if kept := o.read(".env"); kept != "" {
		t.Errorf(".env is %q", kept)
	}
	o.fails(Form{Kind: "api", Name: "pets", Document: fmt.Sprintf(pets, ""), BaseURL: api, Personal: true}, "system_personal_unfit")
}
