package sql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"
)

// dialect is everything in which the databases differ.
type dialect struct {
	name string
	// connector reads a DSN. It opens no connection.
	connector func(dsn, dir string, readOnly bool) (driver.Connector, error)
	// tokens matches the next word, :name, string, quoted name, comment or other character.
	tokens      func() *regexp.Regexp
	placeholder func(n int, nullTest bool) string
	number      func(json.Number) any
	// exact returns the text to run so that the rows of a query, or of a RETURNING clause, arrive unchanged.
	exact func(conn *sql.Conn, text string, returning bool) (string, error)
	// confine sets the limits for a query that the model wrote, in its transaction, on a connection that is not used again.
	confine func(ctx context.Context, conn *sql.Conn, timeout time.Duration) error
	// checkTarget, if set, refuses a write to a table in which max_rows cannot hold.
	checkTarget func(context.Context, *sql.Conn, statement) error
	// tally begins to count for max_cascade, in a write's transaction.
	tally func(context.Context, *sql.Conn) (tally, error)
	// foresee, if set, counts before a statement runs the rows that tally may miss, up to a little over limit.
	foresee func(ctx context.Context, conn *sql.Conn, s statement, args []any, limit int64) (int64, error)
	// refusedCommit reports whether an error from COMMIT proves a rollback.
	refusedCommit func(error) bool
	// keptChanges, if set, reports whether the rollback just made has left changes behind, as a trigger's can be.
	keptChanges func(context.Context, *sql.Conn) bool
	// columns selects the table, name and type of every column, and whether it is in the primary key.
	columns string
	// privileged selects a row if the account can reach beyond the database.
	privileged string
}

func dialectOf(dsn string) (*dialect, error) {
	switch scheme, _, _ := strings.Cut(dsn, ":"); strings.ToLower(scheme) {
	case "sqlite":
		return &sqliteDialect, nil
	case "postgres", "postgresql":
		return &postgresDialect, nil
	case "mysql", "mariadb":
		return &mysqlDialect, nil
	}
	return nil, errors.New("write it as sqlite:FILE, postgres://user:password@host/database or mysql://user:password@host/database")
}

func tokenizer(quoted string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(?:` + quoted + `|/\*.*?\*/|::|:[\pL_][\pL\d_]*(?:\.[\pL_][\pL\d_]*)*|[\pL\d_][\pL\d_$]*|\s+|.)`)
	})
}

func questionMark(int, bool) string { return "?" }

func asWritten(_ *sql.Conn, text string, _ bool) (string, error) { return text, nil }

// namedTable returns the table that a query finds among a statement's targets, or "".
func namedTable(ctx context.Context, conn *sql.Conn, query string, s statement) (name string, _ error) {
	err := conn.QueryRowContext(ctx, query, ","+strings.Join(s.targets, ",")+",").Scan(&name)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return name, err
}
