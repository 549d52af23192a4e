package sql

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/werk/werk/internal/dial"
	"github.com/werk/werk/internal/httpclient"
	"github.com/werk/werk/tools/integrations"
)

var mysqlDialect = dialect{
	name: "MySQL",
	lexer: newLexer(`--(?:[ \t\r][^\n]*|\n|$)|#[^\n]*`,
		`'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|\x60[^\x60]*\x60?`, false),
	connector:   connectMySQL,
	placeholder: questionMark,
	number:      mysqlNumber,
	explain:     explainMySQL,

	zoneOption:   "time_zone",
	momentLayout: "2006-01-02 15:04:05.999999",
	enterZone:    enterMySQLZone,
	zoneNote:     "The session's time zone is %s.",

	confine:       confineMySQL,
	reachesFiles:  mysqlReachesFiles,
	columns:       mysqlColumns,
	checkTarget:   checkMySQLTarget,
	tally:         tallyMySQL,
	refusedCommit: func(err error) bool { return hasCode(err, deadlock) },
	keptChanges:   mysqlKeptChanges,
}

// MySQL's numbers for errors and warnings.
const (
	incompleteRollback = 1196
	deadlock           = 1213
	unknownTimeZone    = 1298
)

const mysqlColumns = `
SELECT c.table_name, IF(t.table_type = 'VIEW', '', t.table_comment), c.column_name, c.column_type,
	c.column_key = 'PRI', COALESCE(k.target, ''), c.column_comment
FROM information_schema.columns c
	JOIN information_schema.tables t ON t.table_schema = DATABASE() AND BINARY t.table_name = c.table_name
	LEFT JOIN (SELECT table_name, column_name, MIN(CONCAT(referenced_table_name, '.', referenced_column_name)) AS target
		FROM information_schema.key_column_usage WHERE table_schema = DATABASE() GROUP BY table_name, column_name) k
		ON k.table_name = c.table_name AND k.column_name = c.column_name
WHERE c.table_schema = DATABASE() ORDER BY c.table_name, c.ordinal_position`

func hasCode(err error, code uint16) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && failure.Number == code
}

func connectMySQL(db *database, readOnly bool) (driver.Connector, error) {
	config, err := mysqlConfig(db.dsn)
	if err != nil {
		return nil, err
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial.Context(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &boundedConn{TCPConn: conn.(*net.TCPConn), floods: &db.floods}, nil
	}
	connector, err := mysql.NewConnector(config)
	if readOnly {
		connector = readOnlySession{connector}
	}
	return connector, err
}

func mysqlConfig(dsn string) (*mysql.Config, error) {
	address, err := url.Parse(dsn)
	if err != nil {
		return nil, integrations.ErrBadURL
	}
	options := address.Query()
	password, _ := address.User.Password()
	remote := address.Hostname() != "" && !httpclient.IsLoopback(address.Hostname())
	if password != "" && remote && options.Get("ssl-mode")+options.Get("tls") == "" {
		options.Set("tls", "true")
	}
	name := strings.TrimPrefix(address.EscapedPath(), "/")
	config, err := mysql.ParseDSN("tcp(" + address.Host + ")/" + name + "?" + withTLS(options).Encode())
	if err != nil {
		return nil, err
	}
	config.User, config.Passwd = address.User.Username(), password
	config.ClientFoundRows = true
	config.ParseTime = false
	config.MultiStatements = false
	config.Timeout = integrations.ConnectTimeout
	config.Logger = &mysql.NopLogger{}
	// The driver would unpack an answer of any size.
	return config, config.Apply(mysql.EnableCompression(false))
}

// withTLS encrypts where the server can, as MySQL's own client does and the driver
// does not. It also reads that client's ssl-mode, which hosting services put in their URLs.
func withTLS(options url.Values) url.Values {
	mode := strings.ToLower(options.Get("ssl-mode"))
	known := map[string]string{
		"":          "preferred",
		"preferred": "preferred",
		"disabled":  "false",
		"required":  "skip-verify",
	}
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
	_, err = conn.(driver.ExecerContext).ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY", nil)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// A boundedConn breaks off an answer that is far larger than a result may be.
// The driver would hold a row of any size in memory.
type boundedConn struct {
	*net.TCPConn
	received atomic.Int64 // since the last request
	floods   *atomic.Int64
}

func (c *boundedConn) Write(data []byte) (int, error) {
	c.received.Store(0)
	return c.TCPConn.Write(data)
}

func (c *boundedConn) Read(buffer []byte) (int, error) {
	if c.received.Load() > 2*maxResultBytes {
		c.floods.Add(1)
		return 0, errTooLarge
	}
	n, err := c.TCPConn.Read(buffer)
	c.received.Add(int64(n))
	return n, err
}

// mysqlNumber casts what is no integer, since MySQL would calculate with its text as a double.
func mysqlNumber(digits string, _ bool) (any, string, error) {
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return whole, "", nil
	}
	const maxDigits, maxPlaces = 65, 30
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(digits, "-"), ".")
	if len(fraction) > maxPlaces || len(whole)+len(fraction) > maxDigits {
		return digits, "", nil // No DECIMAL holds it, so it is a double or a text.
	}
	return digits, fmt.Sprintf("DECIMAL(%d, %d)", len(whole)+len(fraction), len(fraction)), nil
}

func explainMySQL(err error) error {
	_, unchecked := errors.AsType[*tls.CertificateVerificationError](err)
	if unchecked || errors.Is(err, mysql.ErrNoTLS) {
		return fmt.Errorf("%w; a password goes to another machine only over TLS with a checked certificate; "+
			"name its authority in SSL_CERT_FILE, or on a network that you trust, add tls=preferred to the URL", err)
	}
	return err
}

func confineMySQL(ctx context.Context, conn *sql.Conn, _ string, timeout time.Duration) error {
	// Only MariaDB reads a /*M! comment, and it passes over one that needs version 5.7.8.
	const limit = "SET /*M! max_statement_time = %f */ /*!50708 max_execution_time = %d */"
	_, err := conn.ExecContext(ctx, fmt.Sprintf(limit, timeout.Seconds(), timeout.Milliseconds()))
	return err
}

func mysqlReachesFiles(ctx context.Context, conn *sql.Conn) (bool, error) {
	return isGranted(ctx, conn, "FILE", "")
}

// isGranted reports whether the account or one of its roles has a privilege on all databases, or on all of one.
func isGranted(ctx context.Context, conn *sql.Conn, privilege, database string) (bool, error) {
	grants, err := queryTexts(ctx, conn, "SHOW GRANTS")
	for _, grant := range grants {
		list, rest, _ := strings.Cut(strings.TrimPrefix(grant[0], "GRANT "), " ON ")
		scope, _, _ := strings.Cut(rest, " TO ")
		scope = strings.NewReplacer("`", "", `"`, "", `\`, "").Replace(scope)
		listed := list == "ALL PRIVILEGES" || slices.Contains(strings.Split(list, ", "), privilege)
		if listed && (scope == "*.*" || scope == database+".*") {
			return true, nil
		}
	}
	return false, err
}
