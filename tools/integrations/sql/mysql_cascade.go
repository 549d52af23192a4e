package sql

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// tallyMySQL misses what foreign keys do inside InnoDB.
func tallyMySQL(ctx context.Context, conn *sql.Conn) (tally, error) {
	return sinceNow(func() (int64, error) {
		rows, err := queryTexts(ctx, conn, `SHOW SESSION STATUS WHERE variable_name IN ('Handler_delete', 'Handler_tmp_update', 'Handler_update')`)
		if err != nil {
			return 0, err
		}
		counters := map[string]int64{}
		for _, row := range rows {
			counters[row[0]], _ = strconv.ParseInt(row[1], 10, 64)
		}
		if _, apart := counters["Handler_tmp_update"]; !apart { // only MariaDB keeps a GROUP BY's own updates apart
			return counters["Handler_delete"], nil
		}
		return counters["Handler_delete"] + counters["Handler_update"], nil
	})
}

type foreignKey struct{ parent, parentColumns, child, childColumns, onDelete string }

var deleteRule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`CONSTRAINT .(.+). FOREIGN KEY .* ON DELETE (CASCADE|SET NULL)`)
})

// keysTo returns the foreign keys that act on a delete in any of the tables. The rules come from SHOW CREATE
// TABLE, since MariaDB hides referential_constraints from an account whose rights are for single tables.
func keysTo(ctx context.Context, conn *sql.Conn, tables ...string) (keys []foreignKey, _ error) {
	rows, err := queryTexts(ctx, conn, `SELECT referenced_table_name, GROUP_CONCAT(referenced_column_name ORDER BY ordinal_position),
			table_name, GROUP_CONCAT(column_name ORDER BY ordinal_position), constraint_name
		FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE() AND FIND_IN_SET(referenced_table_name, ?)
		GROUP BY constraint_name, referenced_table_name, table_name`, strings.Join(tables, ","))
	for _, row := range rows {
		created, err := queryTexts(ctx, conn, "SHOW CREATE TABLE "+quoteNames(row[2]))
		if err != nil {
			return nil, err
		}
		for _, rule := range deleteRule().FindAllStringSubmatch(created[0][1], -1) {
			if rule[1] == row[4] {
				keys = append(keys, foreignKey{row[0], row[1], row[2], row[3], rule[2]})
			}
		}
	}
	return keys, err
}

func quoteNames(list string) string {
	return "`" + strings.NewReplacer("`", "``", ",", "`, `").Replace(list) + "`"
}

// A cascade finds the rows that MySQL's foreign keys will delete or set to NULL.
type cascade struct {
	conn  *sql.Conn
	args  []any
	limit int64
	seen  map[string]int64 // by table and content; a table without a key can have a row many times
	rows  int64
}

// foreseeMySQL counts those rows for a statement that has not run yet, and stops past limit.
func foreseeMySQL(ctx context.Context, conn *sql.Conn, s statement, args []any, limit int64) (int64, error) {
	if s.doomed == nil {
		return 0, nil
	}
	c := cascade{conn: conn, args: args[:len(s.doomed.params)], limit: limit, seen: map[string]int64{}}
	keys, err := keysTo(ctx, conn, s.targets...)
	if err == nil {
		err = c.follow(ctx, keys, s.doomed.text)
	}
	if err != nil {
		return 0, fmt.Errorf("counting the rows that foreign keys would take along: %w", err)
	}
	return c.rows, nil
}

// checkForeseeable refuses a statement that deletes rows which no query selects beforehand, if that could cascade.
func checkForeseeable(ctx context.Context, conn *sql.Conn, s statement) error {
	if s.doomed != nil || s.first != "REPLACE" && !s.names("DELETE") {
		return nil
	}
	keys, err := keysTo(ctx, conn, s.targets...)
	if len(keys) > 0 {
		return fmt.Errorf("the rows that foreign keys would take along with %s cannot be held to max_cascade; write DELETE FROM %[1]s WHERE …, or in place of REPLACE, INSERT … ON DUPLICATE KEY UPDATE", keys[0].parent)
	}
	return err
}

// follow counts what the keys take along with the rows that a query selects.
func (c *cascade) follow(ctx context.Context, keys []foreignKey, query string) error {
	for _, key := range keys {
		if c.rows > c.limit {
			break
		}
		children := fmt.Sprintf("SELECT * FROM %s WHERE (%s) IN (SELECT %s FROM (%s\n) parent)", quoteNames(key.child), quoteNames(key.childColumns), quoteNames(key.parentColumns), query)
		rows, err := queryTexts(ctx, c.conn, fmt.Sprintf("%s LIMIT %d", children, c.limit+1), c.args...)
		before, copies := c.rows, map[string]int64{}
		for _, row := range rows {
			name := fmt.Sprintf("%s%q", key.child, row)
			if copies[name]++; copies[name] > c.seen[name] {
				c.seen[name], c.rows = copies[name], c.rows+1
			}
		}
		if err == nil && c.rows > before && key.onDelete == "CASCADE" {
			var below []foreignKey
			if below, err = keysTo(ctx, c.conn, key.child); err == nil {
				err = c.follow(ctx, below, children)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func queryTexts(ctx context.Context, conn *sql.Conn, query string, args ...any) (all [][]string, _ error) {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, _ := rows.Columns() // fails only on closed rows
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
