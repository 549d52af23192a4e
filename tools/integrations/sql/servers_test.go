package sql

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
)

func TestSQLite(t *testing.T) {
	t.Parallel()
	dsn := sqliteDSN(t)
	testDatabase(t, dsn, func() string { return dsn })
	runSQL(t, dsn, `CREATE TABLE v (a DATETIME, b TIMESTAMP, c DATE, d TEXT);
		INSERT INTO v VALUES ('2026-03-29 02:30:00', '2026-03-29T02:30:00Z', '29.03.2026', NULL)`)
	g := sqlGate(t, dsn, `
tools:
  get: {effect: read, query: SELECT * FROM v}
  set: {input_schema: {type: object, properties: {d: {}}}, query: "UPDATE v SET d = :d RETURNING d"}
  move: {query: "UPDATE v SET a = '2026-03-29T02:30:00+02:00' RETURNING a, b"}`)
	g.Gives("get", `{}`, `{"rows":[{"a":"2026-03-29 02:30:00","b":"2026-03-29T02:30:00Z","c":"29.03.2026","d":null}]}`)
	g.Gives("move", `{}`, `{"changed":1,"rows":[{"a":"2026-03-29T02:30:00+02:00","b":"2026-03-29T02:30:00Z"}]}`)
	g.Gives("set", `{"d":12345678901234567890.12}`, `{"changed":1,"rows":[{"d":"12345678901234567890.12"}]}`)
	g.Gives("set", `{"d":["a",1.10]}`, `{"changed":1,"rows":[{"d":"[\"a\",1.10]"}]}`)

	runSQL(t, dsn, "CREATE VIEW Open AS SELECT id, amount FROM invoices")
	db, _ := openDatabase(dsn, integrations.Env{})
	defer db.close()
	if _, err := db.writes.Exec("CREATE TRIGGER through INSTEAD OF UPDATE ON Open BEGIN UPDATE invoices SET amount = NEW.amount WHERE id = OLD.id; END"); err != nil {
		t.Fatal(err)
	}
	g = sqlGate(t, dsn, `
tools:
  uncounted: {query: 'UPDATE v SET d = 1; UPDATE "open" SET amount = 0'}
  all: {query: UPDATE open SET amount = 0 RETURNING id}
  one: {query: UPDATE open SET amount = 0 WHERE id = 2 RETURNING id}`)
	g.Fails("uncounted", `{}`, "end the statement with RETURNING")
	g.Fails("all", `{}`, "touched 4 rows")
	g.Gives("one", `{}`, `{"changed":1,"rows":[{"id":2}]}`)
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	dsn := testenv.Postgres(t)
	testDatabase(t, dsn, func() string {
		runSQL(t, dsn, "CREATE ROLE reader LOGIN; GRANT SELECT ON invoices TO reader")
		return strings.Replace(dsn, "werk@", "reader@", 1)
	})
	refusesFreeQueries(t, dsn)
	sqlGate(t, strings.Replace(dsn, "=disable", "=verify-full", 1), invoiceTools).Fails("get", `{}`, "sslrootcert=FILE")
	g := sqlGate(t, dsn, invoiceTools+`
  types:
    effect: read
    input_schema: {type: object, properties: {tags: {type: array}}}
    query: |
      SELECT '2026-03-29 02:30:00.5'::timestamp a, '2026-03-29 02:30+02'::timestamptz b, '14:30'::time c, :tags::jsonb d,
        0.1::real e, true f, 'NaN'::numeric g, $x$ :a; $x$ h, '\x00ff'::bytea i, 'infinity'::date j, E'it\'s :b' k`)
	g.Gives("types", `{"tags":[9007199254740993]}`, `{"rows":[{"a":"2026-03-29T02:30:00.5","b":"2026-03-29T00:30:00Z","c":"14:30:00",`+
		`"d":[9007199254740993],"e":0.1,"f":true,"g":"NaN","h":" :a; ","i":"AP8=","j":"infinity","k":"it's :b"}]}`)
	g.Gives("add_returning", `{"id":6,"customer":"Big","amount":1234567890123456789012.10}`, `{"changed":1,"rows":[{"id":6,"amount":1234567890123456789012.10}]}`)

	t.Run("a refused commit is certain", func(t *testing.T) {
		runSQL(t, dsn, "CREATE TABLE late (id INT UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO late VALUES (1)")
		sqlGate(t, dsn, "\ntools: {add: {query: INSERT INTO late VALUES (1)}}").Fails("add", `{}`, "duplicate key")
	})
	t.Run("a lost connection is certain before the commit, and unknown after it", func(t *testing.T) {
		sqlGate(t, cutAt(t, dsn, "INSERT"), invoiceTools).Fails("add", `{"id":7,"customer":"Cut"}`, "")
		sqlGate(t, cutAt(t, dsn, "commit"), invoiceTools).IsUnknown("add", `{"id":8,"customer":"Cut"}`)
		g.Gives("get", `{"id":7}`, `{"rows":[]}`)
	})
	t.Run("a database with another encoding and another style of dates", func(t *testing.T) {
		runSQL(t, dsn, "CREATE DATABASE old ENCODING 'WIN1252' TEMPLATE template0; ALTER DATABASE old SET DateStyle = German")
		old := strings.Replace(dsn, "/test1", "/old", 1)
		runSQL(t, old, "CREATE TABLE names (name TEXT); INSERT INTO names VALUES (chr(252))")
		g := sqlGate(t, old, `
tools:
  add: {input_schema: {type: object, properties: {name: {}}}, query: "INSERT INTO names VALUES (:name)"}
  get: {effect: read, query: "SELECT name, length(name) AS n, DATE '29.03.2026' AS day FROM names ORDER BY n"}`)
		g.Gives("add", `{"name":"5 €"}`, `{"changed":1,"rows":[]}`)
		g.Gives("get", `{}`, `{"rows":[{"name":"ü","n":1,"day":"2026-03-29"},{"name":"5 €","n":3,"day":"2026-03-29"}]}`)
	})
	t.Run("a pooler's other clients inherit nothing", func(t *testing.T) {
		pooled := strings.Replace(testenv.PgBouncer(t, dsn, "transaction"), "werk@", "reader@", 1)
		tools := fmt.Sprintf(`dsn: %q
tools:
  query: {free_query: true}
  left: {effect: read, query: "SELECT current_setting('statement_timeout') AS timeout, count(*) AS prepared FROM pg_prepared_statements"}`, pooled)
		in, _ := gatetest.FromYAML(t, New, integrations.Env{}, tools)
		if _, err := in.Check(t.Context()); err != nil {
			t.Error(err)
		}
		g := gatetest.New(t, New, integrations.Env{}, tools)
		g.Gives("query", `{"query":"SELECT id FROM invoices WHERE id = 1"}`, `{"rows":[{"id":1}]}`)
		g.Gives("left", `{}`, `{"rows":[{"timeout":"0","prepared":0}]}`)
	})
}

func TestOnlyTheDatabasesOwnRefusalOfACommitIsCertain(t *testing.T) {
	for code, certain := range map[string]bool{"23505": true, "40001": true, "P0001": true, "08006": false, "08P01": false, "40003": false, "XX000": false} {
		if got := postgresDialect.refusedCommit(&pgconn.PgError{SeverityUnlocalized: "ERROR", Code: code}); got != certain {
			t.Errorf("%s counts as certain: %t", code, got)
		}
	}
}

func TestMySQLConnectionsAreEncryptedWhereTheyCanBe(t *testing.T) {
	for query, want := range map[string]string{
		"": "tls=preferred", "tls=false": "tls=false", "ssl-mode=REQUIRED": "tls=skip-verify", "ssl-mode=VERIFY_IDENTITY&timeout=1s": "timeout=1s&tls=true",
	} {
		if options, _ := url.ParseQuery(query); withTLS(options).Encode() != want {
			t.Errorf("%q became %q", query, options.Encode())
		}
	}
}

func TestMariaDB(t *testing.T) {
	t.Parallel()
	dsn := testenv.MariaDB(t)
	testMySQL(t, dsn)
	sqlGate(t, dsn+"?tls=true", invoiceTools).Fails("get", `{}`, "tls=preferred")
	sqlGate(t, dsn, invoiceTools).Gives("add_returning", `{"id":6,"customer":"Big","amount":1234567890123456789012.10}`, `{"changed":1,"rows":[{"id":6,"amount":1234567890123456789012.10}]}`)
	runSQL(t, dsn, "CREATE TRIGGER copy AFTER UPDATE ON orders FOR EACH ROW INSERT INTO old VALUES (NEW.id)")
	sqlGate(t, dsn, `
tools: {triggering: {query: "UPDATE orders SET n = 9 WHERE id = 2; DELETE FROM invoices"}}`).IsUnknown("triggering", `{}`)
}

func TestMySQL(t *testing.T) {
	address := os.Getenv("WERK_TEST_MYSQL")
	if address == "" {
		t.Skip("set WERK_TEST_MYSQL to the host and port of a new MySQL server whose root has no password")
	}
	runSQL(t, "mysql://root@"+address, "CREATE DATABASE werk")
	testMySQL(t, "mysql://root@"+address+"/werk")
}

func testMySQL(t *testing.T, dsn string) {
	testDatabase(t, dsn, func() string {
		runSQL(t, dsn, "CREATE USER reader@localhost IDENTIFIED BY 'p@ss/1'; GRANT SELECT ON werk.* TO reader@localhost")
		return strings.Replace(dsn, "root@", "reader:p%40ss%2F1@", 1)
	})
	refusesFreeQueries(t, dsn)
	runSQL(t, dsn, `CREATE TABLE v (a DATETIME(1), b TIME, c BIGINT UNSIGNED, d FLOAT, e BIT(1));
		INSERT INTO v VALUES ('2026-03-29 02:30:00.5', '14:30', 18446744073709551615, 0.1, 1)`)
	g := sqlGate(t, dsn, invoiceTools+`
  plain: {effect: read, query: SELECT * FROM v}
  prepared: {effect: read, input_schema: {type: object, properties: {x: {}}}, query: "SELECT * FROM v WHERE :x IS NULL"}`)
	for _, tool := range []string{"plain", "prepared"} {
		g.Gives(tool, `{}`, `{"rows":[{"a":"2026-03-29 02:30:00.5","b":"14:30:00","c":18446744073709551615,"d":0.1,"e":1}]}`)
	}
	sqlGate(t, cutAt(t, dsn, "COMMIT")+"?tls=false", invoiceTools).IsUnknown("add", `{"id":8,"customer":"Cut"}`)

	runSQL(t, dsn, `CREATE TABLE old (n INT) ENGINE = MyISAM; INSERT INTO old VALUES (1), (2)`)
	g = sqlGate(t, dsn, `
tools:
  all: {query: UPDATE old SET n = n + 1}
  sum: {effect: read, query: SELECT sum(n) AS n FROM old}
  replace: {query: "REPLACE INTO items VALUES (2, (SELECT max(n) FROM old))"}
  replace_parent: {query: "REPLACE INTO orders VALUES (2, 0)"}
  delete_joined: {query: "DELETE o FROM orders o JOIN items i ON i.of_order = o.id"}`)
	g.Fails("replace_parent", `{}`, "ON DUPLICATE KEY UPDATE")
	g.Fails("delete_joined", `{}`, "allow_cascade: true")
	g.Fails("all", `{}`, "ALTER TABLE old ENGINE = InnoDB")
	g.Gives("sum", `{}`, `{"rows":[{"n":3}]}`)
	for range 2 {
		g.Gives("replace", `{}`, `{"changed":1,"rows":[]}`)
	}
}

// cutAt returns dsn by way of a proxy that passes a word on to the server, and then hangs up on the client.
func cutAt(t *testing.T, dsn, word string) string {
	address, _ := url.Parse(dsn)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", address.Host)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for buffer := make([]byte, 1<<16); err == nil; {
			var n int
			if n, err = client.Read(buffer); bytes.Contains(buffer[:n], []byte(word)) {
				client.Close()
			}
			_, _ = server.Write(buffer[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return strings.Replace(dsn, address.Host, listener.Addr().String(), 1)
}
