package integrations

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const connectTimeout = 10 * time.Second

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
	// confine sets the limits for a query that the model wrote, on a connection that is not used again.
	confine func(ctx context.Context, conn *sql.Conn, timeout time.Duration) error
	// refusedCommit reports whether an error from COMMIT proves a rollback.
	refusedCommit func(error) bool
	// keptChanges, if set, reports whether the rollback just made has left changes behind.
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

// errBadURL stands in for a parser's own error, which would repeat the password.
var errBadURL = errors.New("this is not a valid URL; special characters in a password must be percent-encoded")

var sqliteDialect = dialect{
	name:        "SQLite",
	tokens:      tokenizer(`'[^']*'|"[^"]*"|\x60[^\x60]*\x60|\[[^\]]*\]|--[^\n]*`),
	placeholder: questionMark,
	connector: func(dsn, dir string, readOnly bool) (driver.Connector, error) {
		path := strings.TrimPrefix(dsn[len("sqlite:"):], "//")
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		options := "mode=rw&_txlock=immediate&_pragma=foreign_keys(1)"
		if readOnly {
			options = "mode=ro&_pragma=query_only(1)"
		}
		escaped := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
		connector, err := sqlite.NewConnector("file:" + escaped + "?_pragma=busy_timeout(10000)&" + options)
		return existingFile{connector, path}, err
	},
	number: func(n json.Number) any {
		if whole, err := n.Int64(); err == nil {
			return whole
		}
		// A number that a double would round stays text.
		double, err := n.Float64()
		if written, ok := new(big.Rat).SetString(n.String()); err == nil && ok {
			if kept, _ := new(big.Rat).SetString(fmt.Sprint(double)); kept.Cmp(written) == 0 {
				return double
			}
		}
		return n.String()
	},
	exact: keepSQLiteDates,
	confine: func(_ context.Context, conn *sql.Conn, _ time.Duration) error {
		_, attachErr := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_ATTACHED, 0)
		_, lengthErr := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_LENGTH, maxRowBytes)
		return errors.Join(attachErr, lengthErr)
	},
	refusedCommit: func(err error) bool {
		failure, ok := errors.AsType[*sqlite.Error](err)
		return ok && (failure.Code()&0xff == sqlite3.SQLITE_BUSY || failure.Code()&0xff == sqlite3.SQLITE_CONSTRAINT)
	},
	columns: `SELECT t.name, c.name, c.type, c.pk > 0 FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY t.name, c.cid`,
}

// keepSQLiteDates hides the declared types of date columns behind a unary plus.
// The driver would parse their text, and lose its spelling and its time zone.
// A query is wrapped; a RETURNING clause cannot be, and gets a stand-in for each.
func keepSQLiteDates(conn *sql.Conn, text string, returning bool) (string, error) {
	var columns []sqlite.ColumnInfo
	err := conn.Raw(func(raw any) (err error) {
		columns, err = raw.(interface {
			ColumnInfo(string) ([]sqlite.ColumnInfo, error)
		}).ColumnInfo(text)
		return err
	})
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	var inner, outer, standIns []string
	for i, column := range columns {
		inner, outer = append(inner, "c"+strconv.Itoa(i)), append(outer, fmt.Sprintf("+c%d AS %s", i, quote(column.Name)))
		if declared := strings.ToUpper(column.DeclType); declared == "DATE" || declared == "DATETIME" || declared == "TIMESTAMP" {
			standIns = append(standIns, fmt.Sprintf("+%s AS %s%d", quote(column.OriginName), standInPrefix, i))
		}
	}
	switch {
	case len(standIns) == 0:
		return text, err
	case returning:
		return text + "\n, " + strings.Join(standIns, ", "), nil
	}
	return fmt.Sprintf("WITH werk_rows(%s) AS (%s\n) SELECT %s FROM werk_rows", strings.Join(inner, ","), text, strings.Join(outer, ",")), nil
}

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
			return nil, errBadURL
		}
		// One round trip and no prepared statements, so poolers and schema changes do no harm.
		config.DefaultQueryExecMode = pgx.QueryExecModeExec
		if config.ConnectTimeout == 0 {
			config.ConnectTimeout = connectTimeout
		}
		return stdlib.GetConnector(*config), nil
	},
	number: func(n json.Number) any { return n.String() },
	confine: func(ctx context.Context, conn *sql.Conn, timeout time.Duration) error {
		_, err := conn.ExecContext(ctx, fmt.Sprintf("SET statement_timeout = %d", timeout.Milliseconds()))
		return err
	},
	exact: asWritten,
	refusedCommit: func(err error) bool {
		failure, ok := errors.AsType[*pgconn.PgError](err)
		return ok && failure.SeverityUnlocalized == "ERROR"
	},
	columns: `SELECT CASE WHEN table_schema = current_schema() THEN table_name ELSE table_schema || '.' || table_name END, column_name, udt_name,
			EXISTS (SELECT 1 FROM pg_index WHERE indisprimary AND indrelid = to_regclass(format('%I.%I', table_schema, table_name)) AND ordinal_position::int2 = ANY (indkey))
		FROM information_schema.columns WHERE has_schema_privilege(table_schema, 'USAGE') AND table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, ordinal_position`,
	privileged: `SELECT 1 FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')
		AND (rolsuper OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))`,
}

var mysqlDialect = dialect{
	name:        "MySQL",
	tokens:      tokenizer(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\x60[^\x60]*\x60|--[ \t][^\n]*|#[^\n]*`),
	placeholder: questionMark,
	connector: func(dsn, _ string, readOnly bool) (driver.Connector, error) {
		address, err := url.Parse(dsn)
		if err != nil {
			return nil, errBadURL
		}
		config, err := mysql.ParseDSN("tcp(" + address.Host + ")/" + strings.TrimPrefix(address.EscapedPath(), "/") + "?" + address.RawQuery)
		if err != nil {
			return nil, err
		}
		config.User = address.User.Username()
		config.Passwd, _ = address.User.Password()
		config.ClientFoundRows, config.ParseTime, config.MultiStatements = true, false, false
		config.Timeout, config.Logger = connectTimeout, &mysql.NopLogger{}
		connector, err := mysql.NewConnector(config)
		if readOnly {
			connector = readOnlySession{connector}
		}
		return connector, err
	},
	number: func(n json.Number) any {
		if whole, err := n.Int64(); err == nil {
			return whole
		}
		return n.String()
	},
	exact: asWritten,
	confine: func(ctx context.Context, conn *sql.Conn, timeout time.Duration) error {
		// Only MariaDB reads a /*M! comment, and it passes over one that needs version 5.7.8.
		_, err := conn.ExecContext(ctx, fmt.Sprintf("SET /*M! max_statement_time = %f */ /*!50708 max_execution_time = %d */", timeout.Seconds(), timeout.Milliseconds()))
		return err
	},
	refusedCommit: func(err error) bool {
		const deadlock = 1213
		failure, ok := errors.AsType[*mysql.MySQLError](err)
		return ok && failure.Number == deadlock
	},
	keptChanges: func(ctx context.Context, conn *sql.Conn) bool {
		const incompleteRollback = 1196
		var level, message string
		var code int
		return conn.QueryRowContext(ctx, "SHOW WARNINGS").Scan(&level, &code, &message) == nil && code == incompleteRollback
	},
	columns: `SELECT table_name, column_name, column_type, column_key = 'PRI' FROM information_schema.columns
		WHERE table_schema = DATABASE() ORDER BY table_name, ordinal_position`,
	privileged: `SELECT 1 FROM information_schema.user_privileges WHERE privilege_type = 'FILE'
		AND REPLACE(grantee, '''', '') = CURRENT_USER()`,
}

// existingFile names a missing SQLite file, which SQLite itself does not.
type existingFile struct {
	driver.Connector
	path string
}

func (f existingFile) Connect(ctx context.Context) (driver.Conn, error) {
	if _, err := os.Stat(f.path); err != nil {
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	return f.Connector.Connect(ctx)
}

// readOnlySession holds a whole MySQL session to reading. A read-only
// transaction alone would let DROP TABLE commit it and then run.
type readOnlySession struct{ driver.Connector }

func (s readOnlySession) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY", nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
