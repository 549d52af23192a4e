package sql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/werk/werk/internal/pgconfig"
	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
	"github.com/werk/werk/tools/integrations/internal/gatetest"
)

// onEachDatabase runs a test on three databases of its own.
func onEachDatabase(t *testing.T, test func(t *testing.T, kind, dsn string)) {
	t.Parallel()
	open := map[string]func(testing.TB) string{"sqlite": sqliteDSN, "postgres": testenv.Postgres, "mysql": testenv.MariaDB}
	for kind, open := range open {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, kind, open(t))
		})
	}
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind, dsn string) {
		t.Run("numbers", func(t *testing.T) { testNumbers(t, kind, dsn) })
		t.Run("no commit without the lease", func(t *testing.T) { testLostLease(t, dsn) })
		t.Run("times", map[string]func(*testing.T){
			"sqlite":   func(t *testing.T) { testSQLiteTimes(t, dsn) },
			"postgres": func(t *testing.T) { testPostgresTimes(t, dsn) },
			"mysql":    func(t *testing.T) { testMySQLTimes(t, dsn) },
		}[kind])
	})
}

func testNumbers(t *testing.T, kind, dsn string) {
	runSQL(t, dsn, `CREATE TABLE stock (id BIGINT, quantity INT, price DECIMAL(12, 2), code VARCHAR(40));
		INSERT INTO stock VALUES (7, 3, 12.50, '7'), (9007199254740992, 1, 0, 'a'), (9007199254740993, 1, 0, 'b')`)
	among := map[string]string{
		"sqlite":   "id IN (SELECT value FROM json_each(:a, '$.ids'))",
		"postgres": "id IN (SELECT jsonb_array_elements_text(:a::jsonb->'ids')::numeric)",
		"mysql":    "id IN (SELECT n FROM JSON_TABLE(:a, '$.ids[*]' COLUMNS (n DECIMAL(30) PATH '$')) j)",
	}[kind]
	g := sqlGate(t, dsn, `
tools:
  by_id: {effect: read, input_schema: &s {type: object, properties: {a: {}, b: {}}}, query: "SELECT code FROM stock WHERE id = :a"}
  by_code: {effect: read, input_schema: *s, query: "SELECT id FROM stock WHERE code = :a"}
  by_price: {effect: read, input_schema: *s, query: "SELECT id FROM stock WHERE price = :a"}
  less: {effect: read, input_schema: *s, query: "SELECT id FROM stock WHERE id = 7 AND :a < :b"}
  total: {effect: read, input_schema: *s, query: "SELECT quantity * :a AS total FROM stock WHERE id = 7"}
  count: {input_schema: *s, query: "UPDATE stock SET quantity = :a WHERE id = 7"}
  among: {effect: read, input_schema: *s, query: "SELECT code FROM stock WHERE `+among+` ORDER BY id"}`)
	const seven = `{"rows":[{"id":7}]}`
	for _, spelling := range []string{"7", "7.0", "7e0", "70e-1"} {
		g.Gives("by_id", `{"a":`+spelling+`}`, `{"rows":[{"code":"7"}]}`)
	}
	g.Gives("by_id", `{"a":9007199254740993}`, `{"rows":[{"code":"b"}]}`)
	g.Gives("by_code", `{"a":7}`, seven)
	g.Gives("by_price", `{"a":12.50}`, seven)
	g.Gives("less", `{"a":9,"b":10}`, seven)
	g.Gives("less", `{"a":9.5,"b":10.25}`, seven)
	g.Gives("less", `{"a":-0.12345678901234567890123,"b":5}`, seven)
	g.Gives("among", `{"a":{"ids":[7.0,9007199254740993]}}`, `{"rows":[{"code":"7"},{"code":"b"}]}`)
	if kind == "sqlite" {
		g.Gives("total", `{"a":12.50}`, `{"rows":[{"total":37.5}]}`)
	} else {
		g.Gives("total", `{"a":0.10}`, `{"rows":[{"total":0.30}]}`)
		g.Gives("total", `{"a":12345678901234567890}`, `{"rows":[{"total":37037036703703703670}]}`)
	}
	if kind == "postgres" {
		g.Fails("count", `{"a":7.5}`, "integer")
	}
	g.Gives("count", `{"a":2.0}`, `{"changed":1,"rows":[]}`)
	g.Gives("total", `{"a":1}`, `{"rows":[{"total":2}]}`)
}

func testLostLease(t *testing.T, dsn string) {
	runSQL(t, dsn, "CREATE TABLE paid (n INT); INSERT INTO paid VALUES (0)")
	g := sqlGate(t, dsn, "\ntools: {pay: {approval: none, query: UPDATE paid SET n = 1}, paid: {effect: read, query: SELECT n FROM paid}}")
	db, _ := openDatabase(dsn, integrations.Env{})
	defer db.close()
	inTheWay, err := db.writes.Begin()
	if err == nil {
		_, err = inTheWay.Exec("UPDATE paid SET n = 2")
	}
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(gatetest.Stall+200*time.Millisecond, func() { _ = inTheWay.Rollback() })
	g.CallWithoutRenewal("pay", `{}`)
	g.Gives("paid", `{}`, `{"rows":[{"n":0}]}`)
}

func berlinGate(t *testing.T, dsn, tools string) *gatetest.Gate {
	t.Helper()
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return gatetest.New(t, New, integrations.Env{Location: berlin}, fmt.Sprintf("dsn: %q%s", dsn, tools))
}

const changedOne = `{"changed":1,"rows":[]}`

func testSQLiteTimes(t *testing.T, dsn string) {
	g := berlinGate(t, dsn, `
tools:
  query: {free_query: true}
  convert:
    effect: read
    input_schema: {type: object, properties: {at: {}}}
    query: |
      SELECT datetime(:at, 'localtime') AS here, datetime(:at, 'utc') AS utc, date(NULL, 'localtime') AS none,
        strftime('%d %H', coalesce(:at, 'utc'), '+1 day', 'LOCALTIME', 'start of day', 'utc') AS midnight`)
	g.Gives("convert", `{"at":"2026-07-01 22:30"}`,
		`{"rows":[{"here":"2026-07-02 00:30:00","utc":"2026-07-01 20:30:00","none":null,"midnight":"02 22"}]}`)
	g.Gives("query", `{"query":"SELECT time(1767225600, 'unixepoch', 'localtime') AS t"}`, `{"rows":[{"t":"01:00:00"}]}`)
}

func testPostgresTimes(t *testing.T, dsn string) {
	runSQL(t, dsn, "CREATE TABLE visits (starts timestamptz, plain timestamp)")
	const tools = `
tools:
  book: {input_schema: {type: object, properties: {at: {}}}, query: "INSERT INTO visits VALUES (:at, :at)"}
  move: {input_schema: {type: object, properties: {at: {format: date-time}}}, query: "UPDATE visits SET starts = :at, plain = :at"}
  day: {effect: read, query: "SELECT starts, plain FROM visits WHERE starts::date = '2026-07-01'"}`
	g := berlinGate(t, dsn, tools)
	g.Gives("book", `{"at":"2026-07-01T00:30"}`, changedOne)
	const booked = `{"rows":[{"starts":"2026-07-01T00:30:00+02:00","plain":"2026-07-01T00:30:00"}]}`
	g.Gives("day", `{}`, booked)
	g.Gives("move", `{"at":"2026-06-30T22:30:00Z"}`, changedOne)
	berlinGate(t, testenv.PgBouncer(t, dsn, "transaction"), tools).Gives("day", `{}`, booked)
	berlinGate(t, dsn+"&timezone=UTC", tools).Gives("day", `{}`, `{"rows":[]}`)
}

func testMySQLTimes(t *testing.T, dsn string) {
	runSQL(t, dsn, `CREATE TABLE visits (id INT, starts TIMESTAMP NULL, plain DATETIME);
		INSERT INTO visits VALUES (1, '2026-01-01 08:00', NULL), (2, '2026-06-30 22:30', NULL)`)
	const tools = `
tools:
  all: {effect: read, query: "SELECT v.starts FROM visits v WHERE starts IS NOT NULL ORDER BY starts"}
  offset: {effect: read, query: "SELECT TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW()) * 60 AS seconds"}
  day: {effect: read, query: "SELECT id FROM visits WHERE DATE(starts) = '2026-07-01'"}
  book: {query: "INSERT INTO visits VALUES (3, '2026-08-01 09:00', NULL)"}
  note: {input_schema: {type: object, properties: {at: {format: date-time}}}, query: "UPDATE visits SET plain = :at WHERE id = 1"}
  noted: {effect: read, query: "SELECT plain FROM visits WHERE id = 1"}`
	g := berlinGate(t, dsn, tools)
	berlin, _ := time.LoadLocation("Europe/Berlin")
	inBothCases := func() {
		_, offset := time.Now().In(berlin).Zone()
		g.Gives("offset", `{}`, fmt.Sprintf(`{"rows":[{"seconds":%d}]}`, offset))
		g.Gives("all", `{}`, `{"rows":[{"starts":"2026-01-01 09:00:00"},{"starts":"2026-07-01 00:30:00"}]}`)
		g.Gives("note", `{"at":"2026-07-01T07:00:00Z"}`, changedOne)
		g.Gives("noted", `{}`, `{"rows":[{"plain":"2026-07-01 09:00:00"}]}`)
	}
	inBothCases()
	if g.Ask("day", `{}`).Text != `{"rows":[{"id":2}]}` { // It is right without tables on a machine in Berlin.
		g.Fails("day", `{}`, "mysql_tzinfo_to_sql")
		g.Fails("book", `{}`, "visits.starts would be an hour off")
	}
	berlinGate(t, dsn+"?time_zone=SYSTEM", tools).Gives("noted", `{}`, `{"rows":[{"plain":"2026-07-01 09:00:00"}]}`)

	runSQL(t, dsn, `INSERT INTO mysql.time_zone VALUES (1, 'N'); INSERT INTO mysql.time_zone_name VALUES ('Europe/Berlin', 1);
		INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST')`)
	_, change := time.Date(2025, 7, 1, 0, 0, 0, 0, berlin).ZoneBounds()
	for ; change.Before(time.Now().AddDate(1, 0, 0)); _, change = change.Add(48 * time.Hour).ZoneBounds() {
		runSQL(t, dsn, fmt.Sprintf("INSERT IGNORE INTO mysql.time_zone_transition VALUES (1, %d, %t)", change.Unix(), change.IsDST()))
	}
	inBothCases()
	g.Gives("day", `{}`, `{"rows":[{"id":2}]}`)
	g.Gives("book", `{}`, changedOne)
	sqlGate(t, dsn, "\ntools: {utc: {effect: read, query: SELECT starts FROM visits WHERE id = 3}}").
		Gives("utc", `{}`, `{"rows":[{"starts":"2026-08-01 07:00:00"}]}`)
}

func TestFreeQueriesKnowTheSchemaAndKeepTheirLimits(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, kind, dsn string) {
		runSQL(t, dsn, `CREATE TABLE orders (id INT PRIMARY KEY, total INT);
			CREATE TABLE items (of_order INT, FOREIGN KEY (of_order) REFERENCES orders (id))`)
		wants, long, reader := []string{"primary key", "references orders.id"}, "zeroblob(30000000)", dsn
		switch kind {
		case "postgres":
			runSQL(t, dsn, `CREATE MATERIALIZED VIEW sales AS SELECT sum(total) FROM orders;
				COMMENT ON COLUMN orders.total IS 'In cents'; COMMENT ON TABLE orders IS 'Paid ones';
				CREATE ROLE reader LOGIN; GRANT SELECT ON orders, items, sales TO reader`)
			wants = append(wants, "sales(sum int8)", "/* In cents */) /* Paid ones */")
			long, reader = "repeat('x', 15000000)", strings.Replace(dsn, "werk@", "reader@", 1)
		case "mysql":
			runSQL(t, dsn, `ALTER TABLE orders MODIFY total INT COMMENT 'In cents', COMMENT 'Paid ones';
				CREATE USER reader@localhost; GRANT SELECT ON werk.* TO reader@localhost;
				CREATE ROLE filer; GRANT FILE ON *.* TO filer; CREATE USER clerk@localhost; GRANT filer TO clerk@localhost;
				GRANT DELETE ON orders TO clerk@localhost; SET DEFAULT ROLE filer FOR clerk@localhost`)
			clerk := strings.Replace(dsn, "root@", "clerk@", 1)
			refusesFreeQueries(t, clerk)
			sqlGate(t, clerk, "\ntools: {delete: {query: DELETE FROM orders}}").Fails("delete", `{}`, "cannot see which foreign keys")
			wants = append(wants, "/* In cents */) /* Paid ones */")
			long, reader = "repeat('x', 15000000)", strings.Replace(dsn, "root@", "reader@", 1)
		}
		wide := "SELECT " + strings.Repeat(long+", ", 5) + long
		g := sqlGate(t, reader, fmt.Sprintf("\ntools: {query: {free_query: true, timeout: 1m}, wide: {effect: read, query: %q}}", wide))
		for _, want := range wants {
			if description := g.Agent.Tools[0].Description; !strings.Contains(description, want) {
				t.Errorf("%q is missing in %s", want, description)
			}
		}
		g.Fails("query", fmt.Sprintf(`{"query":%q}`, wide), "ask for fewer")
		g.Fails("wide", `{}`, "ask for fewer")
		g.Gives("query", `{"query":"SELECT count(*) AS n FROM orders"}`, `{"rows":[{"n":0}]}`)
		switch kind {
		case "sqlite":
			g.Fails("query", `{"query":"SELECT 1 WHERE max(`+strings.Repeat("randomblob(30000000), ", 50)+`1)"}`, "too large")
		case "postgres":
			g.Fails("query", `{"query":"SELECT totl FROM orders"}`, `HINT: Perhaps you meant to reference the column "orders.total"`)
			runSQL(t, dsn, `CREATE FUNCTION wipe() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN TRUNCATE items; RETURN NULL; END';
				CREATE TABLE switches (id INT); CREATE TRIGGER wipe AFTER INSERT ON switches EXECUTE FUNCTION wipe()`)
			g = sqlGate(t, dsn, "\ntools: {flip: {query: &q INSERT INTO switches VALUES (1)}, wipe: {allow_cascade: true, query: *q}}")
			g.Fails("flip", `{}`, "a trigger empties the table items")
			g.Gives("wipe", `{}`, changedOne)
		}
	})
}

func TestADatabaseThatIsDownTakesOnlyItsFreeQueryAway(t *testing.T) {
	config := fmt.Sprintf("dsn: postgres://u@127.0.0.1:%d/d\ntools: {ask: {free_query: true}, get: {effect: read, query: SELECT 1}}",
		testenv.FreePort(t))
	in, _ := gatetest.FromYAML(t, New, integrations.Env{}, config)
	tools, err := in.Tools(t.Context())
	missing, ok := errors.AsType[*integrations.LeftOut](err)
	if len(tools) != 1 || !tools[0].Trusted || !ok || missing.Tool != "ask" {
		t.Errorf("got %d tools and %v", len(tools), err)
	}
}

func TestAnUnavailableConnectionKeepsItsToolsAndSaysWhy(t *testing.T) {
	env := integrations.Env{Unavailable: func(context.Context) error { return errors.New("DSN is not set") }}
	g := gatetest.New(t, New, env, "dsn: ${DSN}\ntools: {ask: {free_query: true}, wipe: {query: DELETE FROM a}}")
	g.Fails("ask", `{"query":"SELECT 1"}`, "DSN is not set")
	g.Fails("wipe", `{}`, "DSN is not set")
}

func TestAPasswordGoesToAnotherMachineOnlyWithACheckedCertificate(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	for rest, want := range map[string]bool{
		"u:p@db.example.com/d": true, "u:p@10.0.0.5/d?x=1": true, "u:p@db/d": true,
		"u:p@localhost/d": false, "u:p@127.0.0.1/d": false, "u:p@[::1]:5/d": false,
		"u:p@db/d?sslmode=prefer&tls=preferred": false,
	} {
		postgres, postgresErr := pgconn.ParseConfig(pgconfig.Secure("postgres://" + rest))
		my, myErr := mysqlConfig("mysql://" + rest)
		if err := errors.Join(postgresErr, myErr); err != nil {
			t.Fatal(err)
		}
		if got := !postgres.TLSConfig.InsecureSkipVerify && len(postgres.Fallbacks) == 0; got != want {
			t.Errorf("postgres://%s is checked: %t", rest, got)
		}
		if got := !my.TLS.InsecureSkipVerify && !my.AllowFallbackToPlaintext; got != want {
			t.Errorf("mysql://%s is checked: %t", rest, got)
		}
	}
}
