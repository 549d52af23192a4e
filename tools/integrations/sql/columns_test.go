package sql

import (
	"strings"
	"testing"
)

func TestColumnNames(t *testing.T) {
	for query, want := range map[string]string{
		`SELECT DISTINCT i.Number, c.name AS "Customer", due FROM invoices i`:                   "number Customer due",
		`WITH a AS (SELECT x FROM b) SELECT coalesce(x, 0) AS y, count(*), a.*, 1 + a.z FROM a`: "y … … …",
		`SELECT extract(year FROM due) AS year UNION SELECT 1`:                                  "year",
		`UPDATE a SET x = (SELECT y FROM b) RETURNING id, x`:                                    "id x",
		`DELETE FROM a WHERE x IN (SELECT y FROM b)`:                                            "",
	} {
		s := parseStatements(&postgresDialect, query)[0]
		if got := strings.Join(s.columnNames(s.first != "SELECT" && s.first != "WITH", true), " "); got != want {
			t.Errorf("%s gave %q", query, got)
		}
	}
}
