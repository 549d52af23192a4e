package cli

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/werk/werk/app"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/testenv"
)

// suiteFits checks that a drafted suite names real tools, with arguments that they accept.
func (o *testOffice) suiteFits(name string) {
	o.t.Helper()
	a, err := app.Open(o.dir, app.AllowUnsetVariables())
	o.must(err)
	defer a.Close()
	suite, err := a.Evals().ReadSuite(filepath.Join(o.dir, "evals", name+".yaml"))
	o.must(err)
	_, err = a.Evals().Prepare(o.t.Context(), suite, ops.EvalRequest{})
	if o.must(err); len(suite.Cases) < 2 {
		o.t.Errorf("the suite has %d cases", len(suite.Cases))
	}
}

func TestInitStartsAProjectAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	source := newOffice(t, "{provider: anthropic}")
	o := &testOffice{t: t, dir: t.TempDir()}
	o.write(".gitignore", "bin")
	o.write(".env", "ANTHROPIC_API_KEY=none")
	o.werk(0, "init").has("agents/assistant.yaml", "werk chat assistant", "werk serve")
	o.werk(0, "check").has("✓ agent assistant")
	o.werk(2, "init").has("already a project")
	o.werk(2, "init", "--name", "assistant").has("already exists")
	o.werk(2, "init", "--from", "missing.db").has("--from takes")
	if ignored, _ := os.ReadFile(filepath.Join(o.dir, ".gitignore")); string(ignored) != "bin\n.env\n.werk/\n" {
		t.Errorf(".gitignore is %q", ignored)
	}

	o.werk(0, "init", "--from", filepath.Join(source.dir, "data", "office.db"))
	o.werk(0, "call", "office", "find_invoices", `{"customer_id":1,"search":"OPEN"}`).has("R-2026-0142", "R-2026-0163").lacks("R-2026-0098")
	o.werk(0, "call", "office", "query_office", `{"query":"SELECT count(*) AS n FROM customers"}`).has(`"n":`)
	o.werk(0, "tools", "office").has("references customers").lacks("for totals")
	o.werk(0, "lint").has("0 errors, 0 warnings")
	o.suiteFits("office")

	source.write("shop.json", `{"openapi":"3.0.0","info":{"title":"Shop","version":"1"},"paths":{"/orders":{
		"get":{"operationId":"listOrders","summary":"List orders","responses":{}},"post":{"operationId":"createOrder","responses":{}}}}}`)
	o.werk(0, "init", "--from", filepath.Join(source.dir, "shop.json"))
	o.werk(0, "tools", "shop").has("listOrders").lacks("createOrder")
	o.suiteFits("shop")

	o.werk(0, "init", "--from", "mcp:env WERK_TEST_AS_MAIN=1 "+os.Args[0]+" -C "+source.dir+" mcp office")
	o.werk(0, "call", "remote", "remote_find_customers", `{"name":"Schulz"}`).has("Leipzig")
	o.werk(0, "tools", "remote").lacks("remote_send_reminder")
}

func TestInitFromADatabaseServer(t *testing.T) {
	for name, start := range map[string]func(testing.TB) string{"pgx": testenv.Postgres, "mysql": testenv.MariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn := start(t)
			native, quote := dsn, `"`
			if name == "mysql" {
				native, quote = strings.NewReplacer("mysql://root@", "root@tcp(", "/werk", ")/werk").Replace(dsn), "`"
			}
			o := &testOffice{t: t, dir: t.TempDir()}
			db, _ := sql.Open(name, native)
			defer db.Close()
			for _, statement := range []string{
				`CREATE TABLE "Order Lines" (id INT PRIMARY KEY, "order" VARCHAR(20), user_id BIGINT, password_hash TEXT)`,
				`CREATE TABLE schema_migrations (version INT)`,
				`INSERT INTO "Order Lines" VALUES (1, 'Größe M', 7, 'hidden')`,
			} {
				_, err := db.Exec(strings.ReplaceAll(statement, `"`, quote))
				o.must(err)
			}
			o.write(".env", "ANTHROPIC_API_KEY=none")
			o.werk(2, "init", "--from", regexp.MustCompile(`(:\d+/)`).ReplaceAllString(dsn, "${1}no_")).has("no_").lacks("TLS")
			o.werk(0, "init", "--from", strings.Replace(dsn, "://", "+driver://", 1), "--name", "shop").
				has("add query_shop: {free_query: true}", "reach the server's files")
			o.werk(0, "lint").has("0 errors, 0 warnings")
			o.werk(0, "tools", "shop").lacks("migrations")
			o.werk(0, "call", "shop", "find_order_lines", `{"user_id":7,"search":"größe"}`).has(`{"rows":[{"id":1,"order":"Größe M","user_id":7}]}`)
			o.suiteFits("shop")
			if file, _ := os.ReadFile(filepath.Join(o.dir, "integrations", "shop.yaml")); strings.Contains(string(file), "127.0.0.1") {
				t.Errorf("the DSN is in a file that is committed:\n%s", file)
			}
		})
	}
}

func TestInitAsksForWhatOnlyTheUserKnows(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"known":%t}`, r.Header.Get("X-Key") == "letmein")
	}))
	defer api.Close()
	o := &testOffice{t: t, dir: t.TempDir()}
	o.write("werk.yaml", "models: {local: {provider: anthropic, base_url: 'http://127.0.0.1:1'}}")
	o.write("agents/first.yaml", "model: local")
	o.write("pets.yaml", `openapi: 3.0.0
servers: [{url: /v1}]
security: [{key: []}]
components: {securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}}
paths: {/pets: {get: {operationId: listPets, summary: Lists pets, all of them, parameters: [{$ref: "parts/query.yaml#/limit"}]}}}`)
	o.write("parts/query.yaml", "limit: {name: limit, in: query, schema: {type: integer}}")
	o.werk(2, "init", "--from", api.URL+"/openapi.json").has("Save an OpenAPI description as a file")
	o.werk(0, "init", "--from", filepath.Join(o.dir, "pets.yaml")).has("PETS_URL=", "PETS_KEY=").lacks("ANTHROPIC_API_KEY")
	o.werk(0, "lint", "integrations/pets.yaml").has("integrations/pets.yaml:8: warning: listPets: parameter limit has no description")
	o.werk(2, "check").has("pets.yaml:5: PETS_URL is not set")
	o.write(".env", "PETS_KEY=letmein\nPETS_URL="+api.URL)
	o.werk(0, "check").has("agent pets: local")
	o.werk(0, "call", "pets", "listPets").has(`{"known":true}`)
	o.werk(0, "init", "--name", "second", "--model", "qwen").has("add the model qwen to werk.yaml")
}
