package sql

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
)

// tallyMySQL misses what foreign keys do inside InnoDB.
func tallyMySQL(ctx context.Context, conn *sql.Conn) (tally, error) {
	return sinceNow(func() (int64, error) {
		rows, err := queryTexts(ctx, conn, `SHOW SESSION STATUS
			WHERE variable_name IN ('Handler_delete', 'Handler_tmp_update', 'Handler_update')`)
		if err != nil {
			return 0, err
		}
		counters := map[string]int64{}
		for _, row := range rows {
			counters[row[0]], _ = strconv.ParseInt(row[1], 10, 64)
		}
		// Only MariaDB keeps a GROUP BY's own updates apart.
		if _, apart := counters["Handler_tmp_update"]; !apart {
			return counters["Handler_delete"], nil
		}
		return counters["Handler_delete"] + counters["Handler_update"], nil
	})
}

func mysqlKeptChanges(ctx context.Context, conn *sql.Conn) bool {
	var level, message string
	var code int
	err := conn.QueryRowContext(ctx, "SHOW WARNINGS").Scan(&level, &code, &message)
	return err == nil && code == incompleteRollback
}

func checkMySQLTarget(ctx context.Context, conn *sql.Conn, s statement, limits rowLimits) error {
	table, err := namedTable(ctx, conn, `SELECT table_name FROM information_schema.tables
		WHERE table_schema = DATABASE() AND FIND_IN_SET(table_name, ?)
			AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions = 'NO')`, s)
	if table != "" {
		return fmt.Errorf("the table %s has no transactions, so a write could not be rolled back; "+
			"convert it with ALTER TABLE %[1]s ENGINE = InnoDB", table)
	}
	if err != nil || !s.deletes() || limits.allowUncounted {
		return err
	}
	risk, err := cascadeRisk(ctx, conn, s)
	if risk == "" {
		return err
	}
	if s.first == "REPLACE" {
		return fmt.Errorf("%s, so %w, or write INSERT … ON DUPLICATE KEY UPDATE", risk, errUncounted)
	}
	return fmt.Errorf("%s, so %w", risk, errUncounted)
}

// cascadeRisk says why a delete may take other rows along, which InnoDB does not count. It returns "" if it cannot.
func cascadeRisk(ctx context.Context, conn *sql.Conn, s statement) (string, error) {
	view, err := namedTable(ctx, conn, `SELECT table_name FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_type = 'VIEW' AND FIND_IN_SET(table_name, ?)`, s)
	if view != "" {
		return "foreign keys may follow a delete through the view " + view, nil
	}
	if err != nil {
		return "", err
	}
	var database sql.NullString
	if err := conn.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&database); err != nil {
		return "", err
	}
	seesAll, err := isGranted(ctx, conn, "SELECT", database.String)
	if err != nil {
		return "", err
	}
	if !seesAll {
		return "the account has no SELECT on the whole database, and cannot see which foreign keys follow a delete", nil
	}
	keys, err := queryTexts(ctx, conn, `SELECT DISTINCT table_schema, table_name, constraint_name, referenced_table_name
		FROM information_schema.key_column_usage WHERE FIND_IN_SET(referenced_table_name, ?)
			AND (referenced_table_schema = DATABASE() OR FIND_IN_SET(referenced_table_schema, ?))`,
		strings.Join(s.targets, ","), strings.Join(s.targets, ","))
	for _, key := range keys {
		schema, child, name, parent := key[0], key[1], key[2], key[3]
		// MariaDB hides referential_constraints from an account that may only SELECT from the child.
		created, err := queryTexts(ctx, conn, "SHOW CREATE TABLE "+quoteName(schema)+"."+quoteName(child))
		if err != nil {
			return "", err
		}
		if followsDeletes(created[0][1], name) {
			return fmt.Sprintf("a delete in %s takes rows of %s along, which MySQL does not count", parent, child), nil
		}
	}
	return "", err
}

// followsDeletes reports whether a table's definition gives a foreign key an action on delete.
func followsDeletes(definition, key string) bool {
	for line := range strings.Lines(definition) {
		acts := strings.Contains(line, " ON DELETE CASCADE") || strings.Contains(line, " ON DELETE SET ")
		if acts && strings.Contains(line, key) {
			return true
		}
	}
	return false
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
