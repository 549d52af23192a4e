package integrations

import (
	"testing"

	"github.com/werk/werk/internal/testenv"
)

func TestAWriteThatMariaDBCannotRollBackHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	dsn := testenv.MariaDB(t)
	runSQL(t, dsn, "CREATE TABLE old (n INT) ENGINE = MyISAM; INSERT INTO old VALUES (1), (2)")
	g := sqlGate(t, dsn, "\ntools:\n  all: {query: UPDATE old SET n = n + 1}\n  none: {query: UPDATE old SET n = 0 WHERE n < 0}")
	g.isUnknown("all", `{}`)
	g.fails("none", `{}`, "no row matched")
}
