package sql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/werk/werk/tools/integrations"
)

var postgresDialect = dialect{
	name:   "PostgreSQL",
	tokens: tokenizer(`[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$(?:[\pL_]\w*)?\$|--[^\n]*`),
	placeholder: func(n int, nullTest bool) string {
		if nullTest { // PostgreSQL can infer no type from IS NULL
			return "$" + strconv.Itoa(n) + "::text"
		}
		return "$" + strconv.Itoa(n)
	},
	connector: func(dsn, _ string, _ bool) (driver.Connector, error) {
		config, err := pgx.ParseConfig(dsn)
		if err != nil {
			return nil, integrations.ErrBadURL
		}
		// One round trip and no prepared statements, so poolers and schema changes do no harm.
		config.DefaultQueryExecMode = pgx.QueryExecModeExec
		config.RuntimeParams["client_encoding"] = "UTF8" // else the server sends and expects the database's own
		if config.ConnectTimeout == 0 {
			config.ConnectTimeout = integrations.ConnectTimeout
		}
		return stdlib.GetConnector(*config, stdlib.OptionAfterConnect(askForISODates)), nil
	},
	number: func(n json.Number) any { return n.String() },
	confine: func(ctx context.Context, conn *sql.Conn, timeout time.Duration) error {
		// LOCAL, or a pooler would hand the setting on to its other clients.
		_, err := conn.ExecContext(ctx, fmt.Sprintf("SET LOCAL statement_timeout = %d", timeout.Milliseconds()))
		return err
	},
	exact: asWritten,
	tally: tallyPostgres,
	refusedCommit: func(err error) bool {
		// A proxy or a cluster that has lost track of the commit answers with one of these.
		inDoubt := []string{"08", "40003", "57", "58", "XX"}
		failure, ok := errors.AsType[*pgconn.PgError](err)
		return ok && failure.SeverityUnlocalized == "ERROR" && !slices.ContainsFunc(inDoubt, func(code string) bool { return strings.HasPrefix(failure.Code, code) })
	},
	columns: `SELECT CASE WHEN table_schema = current_schema() THEN table_name ELSE table_schema || '.' || table_name END, column_name, udt_name,
			EXISTS (SELECT 1 FROM pg_index WHERE indisprimary AND indrelid = to_regclass(format('%I.%I', table_schema, table_name)) AND ordinal_position::int2 = ANY (indkey))
		FROM information_schema.columns WHERE has_schema_privilege(table_schema, 'USAGE') AND table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, ordinal_position`,
	privileged: `SELECT 1 FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')
		AND (rolsuper OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))`,
}

// askForISODates sets the only style that pgx reads. Unlike a startup parameter,
// it keeps the order in which the database reads a date such as 01.02.2027.
func askForISODates(ctx context.Context, conn *pgx.Conn) (err error) {
	if !strings.HasPrefix(conn.PgConn().ParameterStatus("DateStyle"), "ISO") {
		_, err = conn.Exec(ctx, "SET DateStyle = ISO")
	}
	return err
}

// serversReason keeps, of a failed connection to PostgreSQL, what the server
// said. The driver lists before it an attempt with TLS, which is not the cause.
func serversReason(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal
	}
	return err
}

func tallyPostgres(ctx context.Context, conn *sql.Conn) (tally, error) {
	counter := func() (rows int64, err error) {
		err = conn.QueryRowContext(ctx, `SELECT coalesce(sum(pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid)), 0)::bigint
			FROM pg_class WHERE relkind = 'r' AND relnamespace <> 'pg_catalog'::regnamespace`).Scan(&rows)
		return rows, err
	}
	since, err := sinceNow(counter)
	return func() (int64, error) {
		if _, err := conn.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil { // runs the deferred triggers
			return 0, err
		}
		return since()
	}, err
}
