package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ErrNotEmpty means that a copy would have replaced data.
var ErrNotEmpty = errors.New("the database already holds data")

// Copy copies the journal, and any further tables, from one moment of source
// into s, all or nothing. Source stays in use meanwhile, and the two may be of
// different kinds. Both must have the same migrations, and s must be empty.
// No run of the copy is due, since the source may take it further: see [Store.Hold].
func (s *Store) Copy(ctx context.Context, source *Store, further ...string) (rows int, err error) {
	from, err := source.DB().BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return 0, err
	}
	defer func() { _ = from.Rollback() }()
	to, err := s.DB().BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = to.Rollback() }()

	tables := append([]string{
		"werk_threads", "werk_runs", "werk_requests", "werk_events", "werk_claims", "werk_spend", "werk_files",
	}, further...)
	for _, table := range tables {
		if err := to.QueryRowContext(ctx, `SELECT 1 FROM `+table+` LIMIT 1`).Scan(new(int)); err == nil {
			return 0, fmt.Errorf("%w (in %s)", ErrNotEmpty, table)
		} else if !errors.Is(err, sql.ErrNoRows) {
			return 0, err
		}
	}
	for _, table := range tables {
		copied, err := copyTable(ctx, from, to, table)
		if err != nil {
			return 0, fmt.Errorf("copying %s: %w", table, err)
		}
		rows += copied
	}
	const standStill = `UPDATE werk_threads SET epoch = epoch + 1, leased_until = 0, due = NULL WHERE run <> ''`
	if _, err := to.ExecContext(ctx, standStill); err != nil {
		return 0, err
	}
	// The search index differs between kinds of database, so the copy builds its own.
	if _, err := to.ExecContext(ctx, `UPDATE werk_threads SET indexed = 0, changing = 1`); err != nil {
		return 0, err
	}
	return rows, to.Commit()
}

func copyTable(ctx context.Context, from, to *sql.Tx, table string) (copied int, err error) {
	// SQLite's driver finds each placeholder by a search, so a batch stays small.
	const batchValues, batchBytes = 120, 4 << 20
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	var batch []any
	size, inserts := 0, map[int]*sql.Stmt{}
	flush := func() (err error) {
		if len(batch) == 0 {
			return nil
		}
		if inserts[len(batch)] == nil {
			inserts[len(batch)], err = to.PrepareContext(ctx, insertSQL(table, columns, len(batch)))
			if err != nil {
				return err
			}
		}
		_, err = inserts[len(batch)].ExecContext(ctx, batch...)
		batch, size = batch[:0], 0
		return err
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for ; rows.Next(); copied++ {
		if err := rows.Scan(targets...); err != nil {
			return 0, err
		}
		for i, value := range values {
			switch value := value.(type) {
			case []byte:
				size += len(value)
				if value == nil { // SQLite's driver gives an empty blob as nil
					values[i] = []byte{}
				}
			case int64:
				if columns[i].DatabaseTypeName() == "BOOLEAN" {
					values[i] = value != 0
				}
			}
		}
		batch = append(batch, values...)
		if len(batch) >= batchValues || size >= batchBytes {
			if err := flush(); err != nil {
				return 0, err
			}
		}
	}
	return copied, errors.Join(rows.Err(), flush())
}

func insertSQL(table string, columns []*sql.ColumnType, values int) string {
	names, placeholders := make([]string, len(columns)), make([]string, values)
	for i, column := range columns {
		names[i] = column.Name()
	}
	for i := range placeholders {
		placeholders[i] = "$" + strconv.Itoa(i+1)
	}
	var rows []string
	for row := range slices.Chunk(placeholders, len(columns)) {
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	return `INSERT INTO ` + table + ` (` + strings.Join(names, ", ") + `) VALUES ` + strings.Join(rows, ", ")
}
