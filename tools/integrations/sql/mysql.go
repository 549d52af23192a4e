package sql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/werk/werk/tools/integrations"
)

var mysqlDialect = dialect{
	name:        "MySQL",
	tokens:      tokenizer(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\x60[^\x60]*\x60|--[ \t][^\n]*|#[^\n]*`),
	placeholder: questionMark,
	connector: func(dsn, _ string, readOnly bool) (driver.Connector, error) {
		address, err := url.Parse(dsn)
		if err != nil {
			return nil, integrations.ErrBadURL
		}
		config, err := mysql.ParseDSN("tcp(" + address.Host + ")/" + strings.TrimPrefix(address.EscapedPath(), "/") + "?" + withTLS(address.Query()).Encode())
		if err != nil {
			return nil, err
		}
		config.User = address.User.Username()
		config.Passwd, _ = address.User.Password()
		config.ClientFoundRows, config.ParseTime, config.MultiStatements = true, false, false
		config.Timeout, config.Logger = integrations.ConnectTimeout, &mysql.NopLogger{}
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
	exact:   asWritten,
	tally:   tallyMySQL,
	foresee: foreseeMySQL,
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
	checkTarget: func(ctx context.Context, conn *sql.Conn, s statement) error {
		table, err := namedTable(ctx, conn, `SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND FIND_IN_SET(table_name, ?)
			AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions = 'NO')`, s)
		if table != "" {
			return fmt.Errorf("the table %s has no transactions, so a write could not be rolled back; convert it with ALTER TABLE %[1]s ENGINE = InnoDB", table)
		}
		return cmp.Or(err, checkForeseeable(ctx, conn, s))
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

// withTLS encrypts where the server can, as MySQL's own client does and the driver
// does not. It also reads that client's ssl-mode, which hosting services put in their URLs.
func withTLS(options url.Values) url.Values {
	mode := strings.ToLower(options.Get("ssl-mode"))
	known := map[string]string{"": "preferred", "preferred": "preferred", "disabled": "false", "required": "skip-verify"}
	options.Del("ssl-mode")
	options.Set("tls", cmp.Or(options.Get("tls"), known[mode], "true"))
	return options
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
