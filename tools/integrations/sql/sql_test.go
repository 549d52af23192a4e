package sql

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/lint"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
)

const invoiceTable = `
CREATE TABLE invoices (id BIGINT PRIMARY KEY, customer VARCHAR(40) NOT NULL, amount DECIMAL(24, 2), due DATE);
INSERT INTO invoices VALUES (1, 'Müller & Söhne', 1250.55, '2026-03-29'), (2, 'Meyer', 0.15, NULL), (9007199254740993, 'Meyer', 7.25, '2026-10-25');`

const invoiceTools = `
tools:
  get:
    effect: read
    input_schema: &schema {type: object, properties: {id: {type: integer}, customer: {type: string}, amount: {type: number}, fields: {type: array}}}
    columns: "{{ input.fields }}"
    query: |
      -- neither :this nor ; counts
      SELECT id, customer, amount, due FROM invoices /* :nor this; */
      WHERE (:id IS NULL OR id = :id) AND (:customer IS NULL OR customer = :customer) AND customer <> ':x;'
      ORDER BY id DESC;
  first: {effect: read, max_rows: 1, query: "SELECT id, id FROM invoices ORDER BY 1"}
  recursive:
    effect: read
    query: WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT i FROM n
  wordy: {effect: read, query: "SELECT 'update invoices; delete' AS text"}
  delete_as_read: {effect: read, query: DELETE FROM invoices}
  drop_as_read: {effect: read, query: DROP TABLE invoices}
  set_amount: {input_schema: *schema, query: "UPDATE invoices SET amount = :amount WHERE customer = :customer"}
  add_then_set:
    input_schema: *schema
    query: |
      INSERT INTO invoices (id, customer) VALUES (:id, :customer);
      UPDATE invoices SET amount = :amount WHERE customer = :customer
  guarded: {query: "UPDATE invoices SET amount = 0 WHERE id = 99; DELETE FROM invoices WHERE id = 1"}
  add:
    input_schema: *schema
    once: {key: "{{ input.customer }}"}
    query: INSERT INTO invoices (id, customer, amount) VALUES (:id, :customer, :amount)
  add_returning:
    input_schema: *schema
    query: INSERT INTO invoices (id, customer, amount) VALUES (:id, :customer, :amount) RETURNING id, amount
`

func sqliteDSN(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a b?#%.db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return "sqlite:" + path
}

func runSQL(t testing.TB, dsn, script string) {
	t.Helper()
	db, err := openDatabase(dsn, integrations.Env{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.close()
	for _, s := range parseStatements(db.dialect, script) {
		if _, err := db.writes.Exec(s.source); err != nil {
			t.Fatalf("%s: %v", s.source, err)
		}
	}
}

func sqlGate(t testing.TB, dsn, tools string) *gatetest.Gate {
	t.Helper()
	return gatetest.New(t, New, integrations.Env{}, fmt.Sprintf("dsn: %q%s", dsn, tools))
}

// testDatabase is what holds on every database. reader is an account that may only SELECT.
func testDatabase(t *testing.T, dsn string, reader func() string) {
	runSQL(t, dsn, invoiceTable)
	t.Run("reads", func(t *testing.T) {
		g := sqlGate(t, dsn, invoiceTools)
		g.Gives("get", `{"id":1}`, `{"rows":[{"id":1,"customer":"Müller & Söhne","amount":1250.55,"due":"2026-03-29"}]}`)
		g.Gives("get", `{"id":9007199254740993,"fields":["due","id"]}`, `{"rows":[{"id":9007199254740993,"due":"2026-10-25"}]}`)
		g.Gives("get", `{"customer":"Meyer","fields":["due"]}`, `{"rows":[{"due":"2026-10-25"},{"due":null}]}`)
		g.Gives("get", `{"customer":"' OR 1=1 --"}`, `{"rows":[]}`)
		g.Fails("get", `{"fields":["amonut"]}`, `did you mean "amount"?`)
		g.Gives("first", `{}`, `{"cut":"There are more rows than these first 1. Narrow the request.","rows":[{"id":1,"id_2":1}]}`)
	})
	t.Run("a list as an argument", func(t *testing.T) {
		scheme, _, _ := strings.Cut(dsn, ":")
		condition := map[string]string{
			"sqlite":   "customer IN (SELECT value FROM json_each(:names))",
			"postgres": "customer IN (SELECT jsonb_array_elements_text(:names::jsonb))",
			"mysql":    "JSON_CONTAINS(:names, JSON_QUOTE(customer))",
		}[scheme]
		sqlGate(t, dsn, "\ntools:\n  among:\n    effect: read\n    input_schema: {type: object, properties: {names: {}}}\n    query: SELECT id FROM invoices WHERE "+condition).
			Gives("among", `{"names":["Müller & Söhne","Other"]}`, `{"rows":[{"id":1}]}`)
	})
	t.Run("the database says what a read is", func(t *testing.T) {
		g := sqlGate(t, dsn, invoiceTools)
		g.Gives("recursive", `{}`, `{"rows":[{"i":1},{"i":2},{"i":3}]}`)
		g.Gives("wordy", `{}`, `{"rows":[{"text":"update invoices; delete"}]}`)
		g.Fails("delete_as_read", `{}`, "")
		g.Fails("drop_as_read", `{}`, "")
		g.Gives("get", `{"id":2,"fields":["id"]}`, `{"rows":[{"id":2}]}`)
	})
	t.Run("writes", func(t *testing.T) {
		g := sqlGate(t, dsn, invoiceTools)
		g.Fails("set_amount", `{"customer":"Meyer","amount":1}`, "touched 2 rows")
		g.Fails("add_then_set", `{"id":3,"customer":"Meyer","amount":1}`, "touched 3 rows")
		g.Gives("get", `{"customer":"Meyer","fields":["amount"]}`, `{"rows":[{"amount":7.25},{"amount":0.15}]}`)
		g.Fails("set_amount", `{"customer":"Nobody","amount":1}`, "no row matched")
		g.Fails("guarded", `{}`, "no row matched")
		g.Gives("set_amount", `{"customer":"Müller & Söhne","amount":1250.55}`, `{"changed":1,"rows":[]}`)
		g.Fails("add", `{"id":1,"customer":"New"}`, "") // a certain failure gives the once key back
		g.Gives("add", `{"id":4,"customer":"New","amount":19.99}`, `{"changed":1,"rows":[]}`)
		g.Fails("add", `{"id":5,"customer":"New"}`, "already")
	})
	t.Run("check", func(t *testing.T) {
		in, _ := gatetest.FromYAML(t, New, integrations.Env{}, fmt.Sprintf("dsn: %q\ntools:\n  a: {query: UPDATE invoices SET amonut = 1}\n  b: {query: DELETE FROM invoices}", dsn))
		if _, err := in.Check(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "a: ") || strings.Contains(err.Error(), "\nb: ") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("tables", func(t *testing.T) {
		tables, err := Tables(t.Context(), integrations.Env{}, dsn)
		if err != nil || len(tables) != 1 || len(tables[0].Columns) != 4 || !tables[0].Columns[0].Key || tables[0].Columns[1].Key {
			t.Errorf("got %v, %v", tables, err)
		}
	})
	t.Run("max_rows counts the statement's own rows", func(t *testing.T) {
		runSQL(t, dsn, `CREATE TABLE orders (id INT PRIMARY KEY, n INT);
			CREATE TABLE items (id INT PRIMARY KEY, of_order INT, FOREIGN KEY (of_order) REFERENCES orders (id) ON DELETE CASCADE);
			INSERT INTO orders VALUES (1, 0), (2, 0); INSERT INTO items VALUES (1, 1), (2, 1)`)
		orUpdate := "ON CONFLICT (id) DO UPDATE SET n = orders.n + 1"
		if strings.HasPrefix(dsn, "mysql") {
			orUpdate = "ON DUPLICATE KEY UPDATE n = n + 1"
		}
		g := sqlGate(t, dsn, fmt.Sprintf(`
tools:
  one: {query: "INSERT INTO orders (id, n) VALUES (2, (SELECT 1)) %s"}
  two: {query: "INSERT INTO orders VALUES (3, 0), (4, 0) %[1]s"}
  selected: {query: "INSERT INTO orders SELECT id + 4, 0 AS value FROM items WHERE true %[1]s"}
  delete: {allow_cascade: true, query: DELETE FROM orders WHERE id = 1}
  items: {effect: read, query: SELECT id FROM items}`, orUpdate))
		g.Gives("one", `{}`, `{"changed":1,"rows":[]}`)
		g.Fails("two", `{}`, "touched 2 rows")
		g.Fails("selected", `{}`, "touched 2 rows")
		g.Gives("delete", `{}`, `{"changed":1,"rows":[]}`)
		g.Gives("items", `{}`, `{"rows":[]}`)
	})
	t.Run("max_cascade", func(t *testing.T) { testCascades(t, dsn) })
	t.Run("free queries", func(t *testing.T) { testFreeQueries(t, reader()) })
}

func testFreeQueries(t *testing.T, dsn string) {
	g := sqlGate(t, dsn, "\ntools: {query: {free_query: true, max_rows: 2}, hurried: {free_query: true, timeout: 50ms}}")
	lint.Test(t, g.Agent.Tools[1])
	if description := strings.ToLower(g.Agent.Tools[1].Description); !strings.Contains(description, "\ninvoices(id ") || !strings.Contains(description, "due date)") {
		t.Errorf("the tables are not described: %s", description)
	}
	g.Gives("query", `{"query":"WITH m AS (SELECT * FROM invoices WHERE id < 3) SELECT id, due FROM m ORDER BY id DESC; -- done"}`, `{"rows":[{"id":2,"due":null},{"id":1,"due":"2026-03-29"}]}`)
	g.Gives("query", `{"query":"SELECT id FROM invoices ORDER BY id LIMIT 3"}`, `{"cut":"There are more rows than these first 2. Narrow the request.","rows":[{"id":1},{"id":2}]}`)
	outside := filepath.Join(t.TempDir(), "outside")
	for _, query := range []string{
		"DELETE FROM invoices", "SELECT 1; DELETE FROM invoices", "WITH d AS (DELETE FROM invoices RETURNING id) SELECT * FROM d",
		"PRAGMA query_only = 0", "SET search_path = x", "ATTACH '" + outside + "' AS x", "VACUUM INTO '" + outside + "'",
		"SELECT 1 INTO OUTFILE '" + outside + "'", "SELECT 1) OR (SELECT 1",
	} {
		g.Fails("query", fmt.Sprintf(`{"query":%q}`, query), "")
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("a query wrote a file")
	}
	var tables []string
	for i := range 18 {
		tables = append(tables, fmt.Sprint("invoices t", i))
	}
	g.Fails("hurried", `{"query":"SELECT sum(t0.amount + t17.amount) FROM `+strings.Join(tables, ", ")+`"}`, "timed out")
	g.Gives("query", `{"query":"SELECT count(*) AS n FROM invoices"}`, `{"rows":[{"n":4}]}`)
}

func refusesFreeQueries(t *testing.T, dsn string) {
	t.Helper()
	in, _ := gatetest.FromYAML(t, New, integrations.Env{}, fmt.Sprintf("dsn: %q\ntools: {query: {free_query: true}}", dsn))
	if _, err := in.Tools(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot reach the server's files") {
		t.Errorf("an administrator's account got %v", err)
	}
}

func TestADatabaseThatIsNotThereIsACertainFailure(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing.db")
	sqlGate(t, "sqlite:"+missing, invoiceTools).Fails("add", `{"id":1,"customer":"a"}`, "missing.db")
	if _, err := os.Stat(missing); err == nil {
		t.Error("the file was created")
	}
	for _, scheme := range []string{"postgres", "mysql"} {
		sqlGate(t, fmt.Sprintf("%s://u@127.0.0.1:%d/d", scheme, testenv.FreePort(t)), invoiceTools).Fails("add", `{"id":1,"customer":"a"}`, "refused")
	}
}

func TestBindAndLookups(t *testing.T) {
	dsn := sqliteDSN(t)
	runSQL(t, dsn, invoiceTable)
	g := sqlGate(t, dsn, `
tools:
  mine:
    effect: read
    bind: {teams: "{{ user.teams }}"}
    query: SELECT id FROM invoices WHERE customer IN (SELECT value FROM json_each(:teams)) AND id < 5
  get: {effect: read, internal: true, input_schema: &id {type: object, properties: {id: {type: integer}}}, query: "SELECT * FROM invoices WHERE id = :id"}
  copy:
    input_schema: *id
    lookup: [{id: invoice, tool: test.get, input: {id: "{{ input.id }}"}, expect: one, else: There is no such invoice.}]
    summary: "Copy {{ lookup.invoice.customer }}"
    query: INSERT INTO invoices (id, customer, amount) VALUES (:id + 10, :lookup.invoice.customer, :lookup.invoice.amount)
  reprice: {approval: none, query: UPDATE invoices SET amount = amount + 1 WHERE id = 2}`)
	g.Gives("mine", `{"teams":["Meyer"]}`, `{"rows":[]}`)
	g.Task.User = werk.User{ID: "ann", Teams: []string{"Meyer"}}
	g.Gives("mine", `{}`, `{"rows":[{"id":2}]}`)
	g.Fails("get", `{"id":1}`, "no tool")
	g.Fails("copy", `{"id":99}`, "There is no such invoice.")

	waiting := g.Ask("copy", `{"id":2}`)
	action, fields := waiting.Pending[0].Action, []werk.Field{
		{Name: "id", Value: "2"},
		{Name: "lookup.invoice.customer", Value: "Meyer"},
		{Name: "lookup.invoice.amount", Value: "0.15"},
	}
	if action.Title != "Copy Meyer" || !action.Code || !slices.Equal(action.Fields, fields) {
		t.Errorf("the approval shows %+v", action)
	}
	if got := g.Ask("reprice", `{}`); got.Status != werk.Completed {
		t.Fatalf("a waived write is %s", got.Status)
	}
	if got := g.Approve(waiting); !strings.Contains(got.Text, "void") {
		t.Errorf("after the data changed: %s", got.Text)
	}
	g.Gives("copy", `{"id":2}`, `{"changed":1,"rows":[]}`)
}

func TestMistakesInSQLTools(t *testing.T) {
	for tool, want := range map[string]string{
		`{query: "DELETE FROM a WHERE id = ?"}`:  "in place of ? or $1",
		`{query: "DELETE FROM a WHERE id = $1"}`: "in place of ? or $1",
		`{effect: read, input_schema: {type: object, properties: {a: {}}}, query: "SELECT 1 WHERE b LIKE '%:a%'"}`: ":a is only text inside quotes",
		`{effect: read}`:                                            "query: it is missing",
		`{query: SELECT 1}`:                                         "give the tool effect: read",
		`{query: DROP TABLE a}`:                                     "DROP cannot be held to max_rows",
		`{effect: read, query: "SELECT 1; SELECT 2"}`:               "a read is one statement",
		`{effect: read, query: "SELECT '{{ input.a }}'"}`:           "SQL takes no {{ }}",
		`{query: "WITH d AS (DELETE FROM a RETURNING 1) SELECT 1"}`: "cannot count a write inside WITH",
		`{effect: read, input_schema: {type: object, properties: {number: {}}}, query: "SELECT :nubmer"}`:    `:nubmer is not in input_schema or bind; did you mean "number"?`,
		`{effect: read, input_schema: {type: object, properties: {a: {}}}, bind: {a: 1}, query: SELECT 1}`:   "must not see a bound argument",
		`{effect: read, input_schema: {type: objcet}, query: SELECT 1}`:                                      "input_schema: the schema is not valid",
		`{effect: read, input_schema: {type: object, required: [a]}, input_examples: [{}], query: SELECT 1}`: "input_examples: example 1 breaks",
		`{effect: read, once: {key: a}, query: SELECT 1}`:                                                    "only a write can have once",
		`{lock: "{{ lookup.a }}", query: DELETE FROM a}`:                                                     `lock: {{ lookup.a }}: lookup has no "a"`,
		`{free_query: true, query: SELECT 1}`:                                                                "takes no query",
	} {
		_, err := gatetest.FromYAML(t, New, integrations.Env{}, "dsn: sqlite:a.db\ntools:\n  t: "+tool)
		if err == nil || !strings.HasPrefix(err.Error(), "test.yaml:3: tools.t") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", tool, err, want)
		}
	}
	for _, dsn := range []string{"a.db", "postgres://u:hunter2/x@h:port/d", "mysql://u:hunter2/x@h/d"} {
		if _, err := gatetest.FromYAML(t, New, integrations.Env{}, "tools: {}\ndsn: "+dsn); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", dsn, err)
		}
	}
}
