package sql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/werk/werk/tools/integrations"
)

// testCascades has customer 1 with 500 notes below one project, 2 with 20 rows
// on two paths, and 3 with 30 visits that are kept without them.
func testCascades(t *testing.T, dsn string) {
	const goes = "ON DELETE CASCADE"
	repeat := func(row string, n int) string { return strings.Repeat(row+",", n-1) + row }
	runSQL(t, dsn, `CREATE TABLE customers (id INT PRIMARY KEY, n INT);
		CREATE TABLE projects (id INT PRIMARY KEY, customer INT, parent INT,
			FOREIGN KEY (customer) REFERENCES customers (id) `+goes+`, FOREIGN KEY (parent) REFERENCES projects (id) `+goes+`);
		CREATE TABLE notes (project INT, customer INT,
			FOREIGN KEY (project) REFERENCES projects (id) `+goes+`, FOREIGN KEY (customer) REFERENCES customers (id) `+goes+`);
		CREATE TABLE visits (customer INT, FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE SET NULL);
		CREATE TABLE audit (n INT);
		CREATE TABLE switches (id INT);
		INSERT INTO customers VALUES (1, 0), (2, 0), (3, 0);
		INSERT INTO projects VALUES (1, 1, NULL), (2, 2, NULL);
		UPDATE projects SET parent = id;
		INSERT INTO notes VALUES `+repeat("(1, NULL)", 500)+","+repeat("(2, 2)", 19)+`;
		INSERT INTO visits VALUES `+repeat("(3)", 30)+`;
		INSERT INTO switches VALUES (1)`)
	db, _ := openDatabase(dsn, integrations.Env{})
	defer db.close()
	trigger := func(name, when, action string) {
		create := fmt.Sprintf("CREATE TRIGGER %s AFTER %s FOR EACH ROW BEGIN %s; END", name, when, action)
		if db.dialect == &postgresDialect {
			create = fmt.Sprintf(`CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN %[3]s; RETURN NULL; END';
				CREATE CONSTRAINT TRIGGER %[1]s AFTER %[2]s INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION %[1]s()`, name, when, action)
		}
		if _, err := db.writes.Exec(create); err != nil {
			t.Fatal(err)
		}
	}
	trigger("audited", "UPDATE ON customers", "INSERT INTO audit SELECT project FROM notes")
	trigger("wipes", "UPDATE ON switches", "DELETE FROM audit")
	if db.dialect == &sqliteDialect {
		runSQL(t, dsn, "CREATE VIRTUAL TABLE words USING fts5(text); INSERT INTO words VALUES "+repeat("('word')", 50))
		trigger("indexed", "UPDATE ON customers", "UPDATE words SET text = 'other'")
	}
	if db.dialect == &mysqlDialect { // an account with rights for single tables sees less of the schema
		runSQL(t, dsn, "CREATE USER clerk@localhost; GRANT SELECT ON werk.* TO clerk@localhost; GRANT UPDATE, DELETE ON customers TO clerk@localhost; GRANT UPDATE ON switches TO clerk@localhost")
		dsn = strings.Replace(dsn, "root@", "clerk@", 1)
	}

	g := sqlGate(t, dsn, `
tools:
  delete:
    input_schema: {type: object, properties: {id: {type: integer}}}
    query: &delete |
      /* FROM here */ DELETE FROM customers WHERE id = :id -- and no other
  erase: {max_cascade: 600, allow_cascade: true, input_schema: {type: object, properties: {id: {type: integer}}}, query: *delete}
  update: {query: UPDATE customers SET n = n + 1 WHERE id = 1}
  flip: {query: UPDATE switches SET id = id + 1}
  left: {effect: read, query: "SELECT (SELECT count(*) FROM notes) AS notes, (SELECT count(*) FROM audit) AS audit"}`)
	const one = `{"changed":1,"rows":[]}`
	refusal, small := "max_cascade allows 20", "delete"
	if db.dialect == &mysqlDialect { // InnoDB counts no cascades, so even a small one needs the tool's consent.
		refusal, small = "allow_cascade: true", "erase"
		g.Fails("delete", `{"id":2}`, refusal)
	}
	g.Fails("delete", `{"id":1}`, refusal)
	g.Fails("delete", `{"id":3}`, refusal)
	g.Gives("update", `{}`, one)
	g.Fails("flip", `{}`, "max_cascade allows 20")
	g.Gives("left", `{}`, `{"rows":[{"notes":519,"audit":519}]}`)
	g.Gives(small, `{"id":2}`, one)
	g.Gives("erase", `{"id":1}`, one)
	g.Gives("left", `{}`, `{"rows":[{"notes":0,"audit":519}]}`)
}
