package sql

import (
	"context"
	"fmt"
	"strings"

	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/tools/integrations"
)

const (
	// maxSchemaBytes bounds the tables and columns in a tool's description.
	maxSchemaBytes  = 12_000
	maxCommentBytes = 200
)

// Table is a table or view of a database.
type Table struct {
	Name    string // with its schema, unless that is the current one
	Comment string
	Columns []Column
}

// Column is a column of a [Table].
type Column struct {
	Name, Type string
	Key        bool   // it is part of the primary key
	References string // the table and column of its foreign key, as in "orders.id"
	Comment    string
}

// Tables lists what the account of a DSN, as in [Config], can see, sorted by name.
func Tables(ctx context.Context, env integrations.Env, dsn string) ([]Table, error) {
	db, err := openDatabase(dsn, env)
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.close() }()
	var tables []Table
	err = db.withSession(ctx, db.reads, nil, func(s *session) (err error) {
		tables, err = s.tables(ctx)
		return err
	})
	return tables, err
}

func (s *session) tables(ctx context.Context) ([]Table, error) {
	rows, err := s.conn.QueryContext(ctx, s.columns)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var tables []Table
	for rows.Next() {
		var table Table
		var c Column
		err := rows.Scan(&table.Name, &table.Comment, &c.Name, &c.Type, &c.Key, &c.References, &c.Comment)
		if err != nil {
			return nil, err
		}
		if len(tables) == 0 || tables[len(tables)-1].Name != table.Name {
			tables = append(tables, table)
		}
		last := &tables[len(tables)-1]
		last.Columns = append(last.Columns, c)
	}
	return tables, rows.Err()
}

// describeTables tells a model of the tables. Where that is too long, it leaves
// out first the comments, then the keys, and then the columns.
func (db *database) describeTables(tables []Table) string {
	opening := "\nThe database is " + db.name
	if db.zone != nil {
		opening = "\n" + fmt.Sprintf(db.zoneNote, zoneName(db.zone)) + opening
	}
	for _, detail := range []tableDetail{withComments, withKeys, withTypes} {
		var list strings.Builder
		for _, table := range tables {
			list.WriteString("\n" + table.describe(detail))
		}
		if list.Len() <= maxSchemaBytes {
			return opening + ", with these tables:" + list.String()
		}
	}
	var names []string
	for _, table := range tables {
		names = append(names, table.Name)
	}
	return fmt.Sprintf("%s; query its catalogue for the columns of these %d tables: %s",
		opening, len(tables), clip.To(strings.Join(names, ", "), maxSchemaBytes))
}

type tableDetail int

const (
	withTypes tableDetail = iota
	withKeys
	withComments
)

func (t Table) describe(detail tableDetail) string {
	comment := func(text string) string {
		if text == "" || detail < withComments {
			return ""
		}
		return " /* " + clip.To(strings.Join(strings.Fields(text), " "), maxCommentBytes) + " */"
	}
	var columns []string
	for _, column := range t.Columns {
		text := strings.TrimSpace(column.Name + " " + column.Type)
		if column.Key && detail >= withKeys {
			text += " primary key"
		}
		if column.References != "" && detail >= withKeys {
			text += " references " + column.References
		}
		columns = append(columns, text+comment(column.Comment))
	}
	return t.Name + "(" + strings.Join(columns, ", ") + ")" + comment(t.Comment)
}
