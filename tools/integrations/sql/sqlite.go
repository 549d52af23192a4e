package sql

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
	"slices"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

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
	tally: tallySQLite,
	confine: func(_ context.Context, conn *sql.Conn, _ time.Duration) error {
		_, attachErr := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_ATTACHED, 0)
		_, lengthErr := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_LENGTH, maxRowBytes)
		return errors.Join(attachErr, lengthErr)
	},
	checkTarget: func(ctx context.Context, conn *sql.Conn, s statement) error {
		view, err := namedTable(ctx, conn, `SELECT name FROM sqlite_schema WHERE type = 'view' AND instr(lower(?), ',' || lower(name) || ',')`, s)
		if view != "" && !s.returning {
			return fmt.Errorf("SQLite counts no rows in a view such as %s, so max_rows cannot hold; end the statement with RETURNING and a column", view)
		}
		return err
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

// tallySQLite uses the hook, since total_changes() cannot tell inserts apart.
// The tables behind a full-text index do not count.
func tallySQLite(ctx context.Context, conn *sql.Conn) (tally, error) {
	var shadows string
	err := conn.QueryRowContext(ctx, `SELECT coalesce(group_concat(name), '') FROM pragma_table_list WHERE type = 'shadow'`).Scan(&shadows)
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
