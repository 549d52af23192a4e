package sql

import (
	"context"
	"database/sql"

	"github.com/werk/werk/tools/integrations"
)

// Table is a table or view of a database.
type Table struct {
	Name    string // with its schema, unless that is the current one
	Columns []Column
}

// Column is a column of a [Table].
type Column struct {
	Name, Type string
	Key        bool // it is part of the primary key
}

// Tables lists what the account of a DSN, as in [Config], can see, sorted by name.
func Tables(ctx context.Context, env integrations.Env, dsn string) ([]Table, error) {
	db, err := openDatabase(dsn, env.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.close() }()
	tables, err := db.tables(ctx)
	return tables, serversReason(err)
}

func (db *database) tables(ctx context.Context) (tables []Table, err error) {
	err = db.read(ctx, db.columns, nil, func(rows *sql.Rows) error {
		for rows.Next() {
			var table string
			var column Column
			if err := rows.Scan(&table, &column.Name, &column.Type, &column.Key); err != nil {
				return err
			}
			if len(tables) == 0 || tables[len(tables)-1].Name != table {
				tables = append(tables, Table{Name: table})
			}
			last := &tables[len(tables)-1]
			last.Columns = append(last.Columns, column)
		}
		return rows.Err()
	})
	return tables, err
}
