package sql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"
)

// A dialect is everything in which the databases differ. A function that says "if set" may be nil.
type dialect struct {
	name  string
	lexer lexer
	// connector reads the database's DSN. It opens no connection.
	connector   func(db *database, readOnly bool) (driver.Connector, error)
	placeholder func(n int, nullTest bool) string
	// number returns the argument for a number's digits, and the type that it must be cast to, if any.
	number func(digits string, alone bool) (value any, cast string, err error)
	// explain adds to a driver's error what its text leaves out.
	explain func(error) error

	// zoneOption is the key with which a DSN names a time zone, which then holds in place of the project's.
	zoneOption string
	// momentLayout spells a time with an offset for the database. If it is empty, the time stays as it is.
	momentLayout string
	// enterZone, if set, puts a session into the project's zone. If it can only
	// give it a fixed offset, it returns that, or refuses the statements.
	enterZone func(context.Context, *sql.Conn, *time.Location, []statement) (*time.Location, error)
	// inZone, if set, rewrites a statement for a database whose sessions have no zone.
	inZone func(text string, zone *time.Location) string
	// zoneNote, with the zone's name, tells a model how the database treats times.
	zoneNote string

	// exact, if set, returns the text to run so that the rows of a query, or of a RETURNING clause, arrive unchanged.
	exact func(conn *sql.Conn, text string, returning bool) (string, error)
	// confine sets the limits for a query that the model wrote, in its
	// transaction, on a connection that is not used again.
	confine func(ctx context.Context, conn *sql.Conn, text string, timeout time.Duration) error
	// reachesFiles, if set, reports whether even a SELECT of the account can reach the server's files.
	reachesFiles func(context.Context, *sql.Conn) (bool, error)
	// columns selects for every column its table, that table's comment, its name and
	// type, whether it is in the primary key, what it refers to, and its comment.
	columns string

	// checkTarget, if set, refuses a write for which max_rows or max_cascade cannot hold.
	checkTarget func(context.Context, *sql.Conn, statement, rowLimits) error
	// tally begins to count for max_cascade, in a write's transaction.
	tally func(context.Context, *sql.Conn) (tally, error)
	// refusedCommit reports whether an error from COMMIT proves a rollback.
	refusedCommit func(error) bool
	// keptChanges, if set, reports whether the rollback just made has left changes behind, as a trigger's can be.
	keptChanges func(context.Context, *sql.Conn) bool
}

func dialectOf(dsn string) (*dialect, error) {
	scheme, _, _ := strings.Cut(dsn, ":")
	switch strings.ToLower(scheme) {
	case "sqlite":
		return &sqliteDialect, nil
	case "postgres", "postgresql":
		return &postgresDialect, nil
	case "mysql", "mariadb":
		return &mysqlDialect, nil
	}
	return nil, errors.New("write it as sqlite:FILE, postgres://user:password@host/database " +
		"or mysql://user:password@host/database")
}

func questionMark(int, bool) string { return "?" }

// namedTable returns the table that a query finds among a statement's targets, or "".
func namedTable(ctx context.Context, conn *sql.Conn, query string, s statement) (string, error) {
	var name string
	err := conn.QueryRowContext(ctx, query, ","+strings.Join(s.targets, ",")+",").Scan(&name)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return name, err
}

func queryTexts(ctx context.Context, conn *sql.Conn, query string, args ...any) (all [][]string, _ error) {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, _ := rows.Columns() // It fails only on closed rows.
	values, targets := make([]sql.RawBytes, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = string(value)
		}
		all = append(all, texts)
	}
	return all, rows.Err()
}
