package sql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/internal/pgconfig"
	"github.com/werk/werk/tools/integrations"
)

var postgresDialect = dialect{
	name:        "PostgreSQL",
	lexer:       newLexer(`--[^\r\n]*`, `[eE]'(?:[^'\\]|\\.|'')*'?|'[^']*'?|"[^"]*"?|\$(?:[\pL_][\pL\d_]*)?\$`, true),
	connector:   connectPostgres,
	placeholder: postgresPlaceholder,
	number:      postgresNumber,
	explain:     explainPostgres,

	zoneOption:   "timezone",
	momentLayout: time.RFC3339Nano,
	zoneNote:     "The session's time zone is %s.",

	confine:       confinePostgres,
	reachesFiles:  postgresReachesFiles,
	columns:       postgresColumns,
	tally:         tallyPostgres,
	refusedCommit: postgresRefusedCommit,
}

// postgresColumns reads the catalogue itself, since information_schema has no materialized views.
const postgresColumns = `
SELECT CASE WHEN n.nspname = current_schema() THEN c.relname::text ELSE n.nspname || '.' || c.relname END,
	coalesce(obj_description(c.oid, 'pg_class'), ''), a.attname, coalesce(base.typname, t.typname),
	EXISTS (SELECT 1 FROM pg_index WHERE indisprimary AND indrelid = c.oid AND a.attnum = ANY (indkey)),
	coalesce((SELECT min(k.confrelid::regclass::text || '.' || r.attname)
		FROM pg_constraint k JOIN pg_attribute r
			ON r.attrelid = k.confrelid AND r.attnum = k.confkey[array_position(k.conkey, a.attnum)]
		WHERE k.contype = 'f' AND k.conrelid = c.oid), ''),
	coalesce(col_description(c.oid, a.attnum), '')
FROM pg_class c
	JOIN pg_namespace n ON n.oid = c.relnamespace
	JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
	JOIN pg_type t ON t.oid = a.atttypid
	LEFT JOIN pg_type base ON base.oid = t.typbasetype
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
	AND (NOT c.relispartition OR NOT has_any_column_privilege(pg_partition_root(c.oid), 'SELECT'))
	AND n.nspname NOT IN ('pg_catalog', 'information_schema')
	AND has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
ORDER BY 1, a.attnum`

func connectPostgres(db *database, _ bool) (driver.Connector, error) {
	config, err := pgx.ParseConfig(pgconfig.Secure(db.dsn))
	if err != nil {
		return nil, integrations.ErrBadURL
	}
	// With one round trip and no prepared statements, poolers and schema changes do no harm.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	// Without this, the server sends and expects the database's own encoding.
	config.RuntimeParams["client_encoding"] = "UTF8"
	if db.zone != nil {
		config.RuntimeParams["timezone"] = zoneName(db.zone)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, integrations.ConnectTimeout)
	config.DialFunc = dial.Context
	config.MaxProtocolMessageBodyLen = 2 * maxResultBytes // Bytes arrive in hexadecimal.
	return stdlib.GetConnector(*config, stdlib.OptionAfterConnect(askForISODates)), nil
}

// zoneName returns a zone's name in the IANA database, also for the machine's own.
func zoneName(zone *time.Location) string {
	if zone != time.Local {
		return zone.String()
	}
	link, _ := os.Readlink("/etc/localtime")
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	return cmp.Or(strings.TrimPrefix(os.Getenv("TZ"), ":"), linked, "UTC")
}

// askForISODates sets the only style that pgx reads. Unlike a startup parameter,
// it keeps the order in which the database reads a date such as 01.02.2027.
func askForISODates(ctx context.Context, conn *pgx.Conn) (err error) {
	if !strings.HasPrefix(conn.PgConn().ParameterStatus("DateStyle"), "ISO") {
		_, err = conn.Exec(ctx, "SET DateStyle = ISO")
	}
	return err
}

func postgresPlaceholder(n int, nullTest bool) string {
	if nullTest { // PostgreSQL can infer no type from IS NULL.
		return "$" + strconv.Itoa(n) + "::text"
	}
	return "$" + strconv.Itoa(n)
}

// postgresNumber gives a number the type that it has as a literal. One that stands
// alone takes its column's type, so that 7.5 is refused for an integer, not rounded.
func postgresNumber(digits string, alone bool) (any, string, error) {
	_, fraction, hasPoint := strings.Cut(digits, ".")
	wholeWithPoint := hasPoint && strings.Trim(fraction, "0") == ""
	if alone && !wholeWithPoint {
		return digits, "", nil
	}
	if _, err := strconv.ParseInt(digits, 10, 32); err == nil {
		return digits, "integer", nil
	}
	if _, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return digits, "bigint", nil
	}
	return digits, "numeric", nil
}

func explainPostgres(err error) error {
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return errTooLarge
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return pgconfig.Explain(err)
	}
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		err = refusal // The driver lists before it an attempt with TLS, which is not the cause.
	}
	// DETAIL is left out, since it can show a row that the tool does not return.
	if refusal.Hint != "" {
		return fmt.Errorf("%w. HINT: %s", err, refusal.Hint)
	}
	return err
}

func confinePostgres(ctx context.Context, conn *sql.Conn, _ string, timeout time.Duration) error {
	// Without LOCAL, a pooler would hand the setting on to its other clients.
	_, err := conn.ExecContext(ctx, fmt.Sprintf("SET LOCAL statement_timeout = %d", timeout.Milliseconds()))
	return err
}

func postgresReachesFiles(ctx context.Context, conn *sql.Conn) (bool, error) {
	roles, err := queryTexts(ctx, conn, `SELECT rolname FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')
		AND (rolsuper OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))`)
	return len(roles) > 0, err
}

func postgresRefusedCommit(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || failure.SeverityUnlocalized != "ERROR" {
		return false
	}
	// A proxy or a cluster that has lost track of the commit answers with one of these.
	inDoubt := []string{"08", "40003", "57", "58", "XX"}
	return !slices.ContainsFunc(inDoubt, func(code string) bool { return strings.HasPrefix(failure.Code, code) })
}

// postgresCounts selects the rows that were changed, whether the server counts them, and a table
// that the transaction has emptied. Such a table is locked, and has a new file.
const postgresCounts = `
SELECT coalesce(sum(pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid)), 0)::bigint,
	current_setting('track_counts')::bool,
	coalesce(min(relname::text) FILTER (WHERE relpersistence <> 't' AND relfilenode <> oid
		AND oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock')), '')
FROM pg_class WHERE relkind = 'r' AND relnamespace <> 'pg_catalog'::regnamespace`

func tallyPostgres(ctx context.Context, conn *sql.Conn) (tally, error) {
	var counting bool
	var emptied string
	since, err := sinceNow(func() (rows int64, err error) {
		err = conn.QueryRowContext(ctx, postgresCounts).Scan(&rows, &counting, &emptied)
		return rows, err
	})
	return func() (int64, error) {
		// This runs the deferred triggers.
		if _, err := conn.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
			return 0, err
		}
		rows, err := since()
		switch {
		case err != nil:
			return 0, err
		case !counting:
			return rows, fmt.Errorf("the server has track_counts off, so %w", errUncounted)
		case emptied != "":
			return rows, fmt.Errorf("a trigger empties the table %s, so %w", emptied, errUncounted)
		}
		return rows, nil
	}, err
}
