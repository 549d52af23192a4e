package sql

import (
	"testing"

	"github.com/werk/werk/internal/testenv"
	"github.com/werk/werk/tools/integrations"
)

// BenchmarkSQLRead compares a query through database/sql with the same query as
// a whole run: started, validated, journalled in memory and ended.
func BenchmarkSQLRead(b *testing.B) {
	for name, open := range map[string]func(testing.TB) string{"sqlite": sqliteDSN, "postgres": testenv.Postgres, "mariadb": testenv.MariaDB} {
		b.Run(name, func(b *testing.B) {
			dsn := open(b)
			runSQL(b, dsn, invoiceTable)
			const query = "SELECT id, customer, amount, due FROM invoices WHERE id = :id"
			b.Run("direct", func(b *testing.B) {
				db, _ := openDatabase(dsn, integrations.Env{})
				defer db.close()
				bound, _ := db.bind(parseStatements(db.dialect, query)[0], nil)
				defer testenv.ReportCPU(b)()
				for b.Loop() {
					var id, customer, amount, due any
					if err := db.reads.QueryRow(bound.text, 1).Scan(&id, &customer, &amount, &due); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.Run("gate", func(b *testing.B) {
				g := sqlGate(b, dsn, "\ntools:\n  get:\n    effect: read\n    input_schema: {type: object, properties: {id: {type: integer}}}\n    query: "+query)
				defer testenv.ReportCPU(b)()
				for b.Loop() {
					g.Gives("get", `{"id":2}`, `{"rows":[{"id":2,"customer":"Meyer","amount":0.15,"due":null}]}`)
				}
			})
		})
	}
}
