package sql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var sqliteLexer = newLexer(`--[^\n]*`, `'[^']*'?|"[^"]*"?|\x60[^\x60]*\x60?|\[[^\]]*\]?`, false)

var sqliteDialect = dialect{
	name:        "SQLite",
	lexer:       sqliteLexer,
	connector:   connectSQLite,
	placeholder: questionMark,
	number:      sqliteNumber,
	explain:     explainSQLite,

	inZone:   sqliteInZone,
	zoneNote: "'now' is in UTC, and the modifier 'localtime' converts to %s.",

	exact:         exactSQLite,
	confine:       confineSQLite,
	columns:       sqliteColumns,
	checkTarget:   checkSQLiteTarget,
	tally:         tallySQLite,
	refusedCommit: func(err error) bool { return hasResult(err, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CONSTRAINT) },
}

// sqliteMemory is shared out among the values that a query holds at once, since SQLite runs in this process.
const sqliteMemory = 128 << 20

const sqliteColumns = `
SELECT t.name, '', c.name, c.type, c.pk > 0,
	coalesce((SELECT min(k."table" || coalesce('.' || k."to", '')) FROM pragma_foreign_key_list(t.name) k
		WHERE k."from" = c.name), ''), ''
FROM sqlite_schema t, pragma_table_xinfo(t.name) c
WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\' AND c.hidden <> 1
ORDER BY t.name, c.cid`

func hasResult(err error, codes ...int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, failure.Code()&0xff)
}

func connectSQLite(db *database, readOnly bool) (driver.Connector, error) {
	path := strings.TrimPrefix(db.dsn[len("sqlite:"):], "//")
	if !filepath.IsAbs(path) {
		path = filepath.Join(db.dir, path)
	}
	options := "mode=rw&_txlock=immediate&_pragma=foreign_keys(1)"
	if readOnly {
		options = "mode=ro&_pragma=query_only(1)"
	}
	escaped := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	return sqliteFile{path, "file:" + escaped + "?_pragma=busy_timeout(10000)&" + options}, nil
}

// A sqliteFile connects to a file. It names one that is missing, which SQLite itself does not.
type sqliteFile struct{ path, dsn string }

func (f sqliteFile) Driver() driver.Driver { return zonedDriver() }

func (f sqliteFile) Connect(context.Context) (driver.Conn, error) {
	if _, err := os.Stat(f.path); err != nil {
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	return f.Driver().Open(f.dsn)
}

// sqliteNumber keeps a number that a double would round as text, unless it is calculated with or compared.
func sqliteNumber(digits string, alone bool) (any, string, error) {
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return whole, "", nil
	}
	double, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return digits, "", nil
	}
	written, _ := new(big.Rat).SetString(digits)
	kept, _ := new(big.Rat).SetString(fmt.Sprint(double))
	if alone && kept.Cmp(written) != 0 {
		return digits, "", nil
	}
	return double, "", nil
}

func explainSQLite(err error) error {
	if hasResult(err, sqlite3.SQLITE_TOOBIG) {
		return errors.New("a value is too large for a query of this many values; ask for fewer or shorter columns")
	}
	return err
}

// confineSQLite shares the memory out among the steps of the query's program that can make a long value.
func confineSQLite(ctx context.Context, conn *sql.Conn, text string, _ time.Duration) error {
	const maxSteps = 100_000
	_, attachErr := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_ATTACHED, 0)
	_, stepsErr := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_VDBE_OP, maxSteps)
	steps, err := queryTexts(ctx, conn, "EXPLAIN "+text)
	if err := errors.Join(attachErr, stepsErr, err); err != nil {
		return err
	}
	makers := []string{"Function", "PureFunc", "Concat", "AggStep", "Column", "VColumn", "Copy", "MakeRecord"}
	values := 1
	for _, step := range steps {
		if slices.Contains(makers, step[1]) {
			values++
		}
	}
	_, err = sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_LENGTH, min(maxResultBytes, sqliteMemory/values))
	return err
}

// limitComputedColumns shares the memory out among the columns that a declared
// query computes. It leaves the tighter limit of a confined connection alone.
func limitComputedColumns(conn *sql.Conn, columns []sqlite.ColumnInfo) error {
	attachable, err := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_ATTACHED, -1)
	if err != nil || attachable == 0 {
		return err
	}
	computed := 1
	for _, column := range columns {
		if column.TableName == "" {
			computed++
		}
	}
	_, err = sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_LENGTH, min(maxResultBytes, sqliteMemory/computed))
	return err
}

func exactSQLite(conn *sql.Conn, text string, returning bool) (string, error) {
	type describer interface {
		ColumnInfo(string) ([]sqlite.ColumnInfo, error)
	}
	var columns []sqlite.ColumnInfo
	err := conn.Raw(func(raw any) (err error) {
		columns, err = raw.(describer).ColumnInfo(text)
		return err
	})
	if err == nil && !returning {
		err = limitComputedColumns(conn, columns)
	}
	return keepDates(text, columns, returning), err
}

// keepDates hides the declared types of date columns behind a unary plus.
// The driver would parse their text, and lose its spelling and its time zone.
// A query is wrapped; a RETURNING clause cannot be, and gets a stand-in for each.
func keepDates(text string, columns []sqlite.ColumnInfo, returning bool) string {
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	var inner, outer, standIns []string
	for i, column := range columns {
		inner = append(inner, "c"+strconv.Itoa(i))
		outer = append(outer, fmt.Sprintf("+c%d AS %s", i, quote(column.Name)))
		if slices.Contains([]string{"DATE", "DATETIME", "TIMESTAMP"}, strings.ToUpper(column.DeclType)) {
			standIns = append(standIns, fmt.Sprintf("+%s AS %s%d", quote(column.OriginName), standInPrefix, i))
		}
	}
	switch {
	case len(standIns) == 0:
		return text
	case returning:
		return text + "\n, " + strings.Join(standIns, ", ")
	}
	return fmt.Sprintf("WITH werk_rows(%s) AS (%s\n) SELECT %s FROM werk_rows",
		strings.Join(inner, ","), text, strings.Join(outer, ","))
}

func checkSQLiteTarget(ctx context.Context, conn *sql.Conn, s statement, _ rowLimits) error {
	view, err := namedTable(ctx, conn, `SELECT name FROM sqlite_schema
		WHERE type = 'view' AND instr(lower(?), ',' || lower(name) || ',')`, s)
	if view != "" && !s.returning {
		return fmt.Errorf("SQLite counts no rows in a view such as %s, so max_rows cannot hold; "+
			"end the statement with RETURNING and a column", view)
	}
	return err
}

// tallySQLite uses the hook, since total_changes() cannot tell inserts apart.
// The tables behind a full-text index do not count.
func tallySQLite(ctx context.Context, conn *sql.Conn) (tally, error) {
	var shadows string
	const query = `SELECT coalesce(group_concat(name), '') FROM pragma_table_list WHERE type = 'shadow'`
	err := conn.QueryRowContext(ctx, query).Scan(&shadows)
	if err != nil {
		return nil, err
	}
	var rows int64
	hidden := strings.Split(shadows, ",")
	return func() (int64, error) { return rows, nil }, conn.Raw(func(raw any) error {
		raw.(sqlite.HookRegisterer).RegisterPreUpdateHook(func(row sqlite.SQLitePreUpdateData) {
			if row.Op != sqlite3.SQLITE_INSERT && !slices.Contains(hidden, row.TableName) {
				rows++
			}
		})
		return nil
	})
}
