package sql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/tools/integrations"
)

const (
	freeQueryRows    = 200
	freeQueryTimeout = 15 * time.Second
	// maxSchemaBytes bounds the tables and columns in the tool's description.
	maxSchemaBytes = 12_000
)

// freeQuery runs SELECTs that the model writes.
type freeQuery struct {
	db      *database
	maxRows int

	mu     sync.Mutex
	schema string
}

func declareFreeQuery(in *integrations.Integration, db *database, name string, config Tool, where string) {
	q := &freeQuery{db: db, maxRows: cmp.Or(config.MaxRows, freeQueryRows)}
	shared := config.ToolConfig
	shared.Effect, shared.Timeout = "read", cmp.Or(shared.Timeout, freeQueryTimeout)
	shared.InputSchema = json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","minLength":1,"description":"One SELECT statement"}},"required":["query"]}`)
	shared.Description = strings.TrimSpace(fmt.Sprintf("%s Runs one SQL SELECT on the %s database and returns its rows. "+
		"Use it when no other tool answers the question, and let SQL do the counting and adding. "+
		"Do not use it to change data, which the database refuses. It does not return more than %d rows, and says when there were more.",
		strings.TrimSpace(config.Description), in.Env().Name, q.maxRows))
	d := in.Declare(name, name, shared)
	d.CheckDefinition()
	if config.Query != "" || config.InputSchema != nil || config.Columns != nil || config.Bind != nil || config.Effect == "write" {
		d.Fail(errors.New("it is always a read, and takes no query, input_schema, columns or bind"), "free_query")
	}
	d.Detail = q.describeSchema
	d.Implement(nil, q.run, config, where)
}

// describeSchema lists the tables once, so that the definition stays the same.
func (q *freeQuery) describeSchema(ctx context.Context) (string, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.schema != "" {
		return q.schema, nil
	}
	if err := q.checkAccount(ctx); err != nil {
		return "", err
	}
	tables, err := q.db.tables(ctx)
	if err != nil {
		return "", err
	}
	var list strings.Builder
	var tableNames []string
	for _, table := range tables {
		var columns []string
		for _, column := range table.Columns {
			columns = append(columns, strings.TrimSpace(column.Name+" "+column.Type))
		}
		tableNames = append(tableNames, table.Name)
		fmt.Fprintf(&list, "\n%s(%s)", table.Name, strings.Join(columns, ", "))
	}
	q.schema = fmt.Sprintf("\nThe database is %s, with these tables:%s", q.db.name, &list)
	if list.Len() > maxSchemaBytes {
		names := strings.Join(tableNames, ", ")
		if len(names) > maxSchemaBytes {
			names = strings.ToValidUTF8(names[:maxSchemaBytes], "") + "…"
		}
		q.schema = fmt.Sprintf("\nThe database is %s; query its catalogue for the columns of these %d tables: %s", q.db.name, len(tables), names)
	}
	return q.schema, nil
}

// checkAccount refuses an account for which even a SELECT can reach the server's files.
func (q *freeQuery) checkAccount(ctx context.Context) error {
	if q.db.privileged == "" {
		return nil
	}
	return q.db.read(ctx, q.db.privileged, nil, func(rows *sql.Rows) error {
		if rows.Next() {
			return errors.New("free_query needs a database user that cannot reach the server's files; give dsn one that may only SELECT")
		}
		return rows.Err()
	})
}

func (q *freeQuery) run(ctx context.Context, call *werk.Call) (werk.Result, error) {
	var input map[string]any
	if err := json.Unmarshal(call.Input, &input); err != nil {
		return werk.Result{}, err
	}
	text, _ := input["query"].(string)
	statements := parseStatements(q.db.dialect, text)
	if len(statements) != 1 {
		return werk.Result{}, errors.New("send exactly one SELECT statement")
	}
	if _, err := q.describeSchema(ctx); err != nil {
		return werk.Result{}, err
	}
	conn, err := q.db.reads.Conn(ctx)
	if err != nil {
		return werk.Result{}, err
	}
	// A query can leave locks and settings behind, so its connection is not used again.
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	deadline, _ := ctx.Deadline()
	limit := max(time.Until(deadline), time.Second)
	// Only a query can stand in a subquery. The database's own grammar thus keeps
	// out what a read-only transaction lets pass, such as SET, COPY and ATTACH.
	query := statements[0].source
	if err := q.db.readOn(ctx, conn, limit, "SELECT 1 WHERE 0 = 1 AND EXISTS (\n"+query+"\n)", nil, (*sql.Rows).Close); err != nil {
		return werk.Result{}, fmt.Errorf("this is not a valid SELECT: %w", err)
	}
	rows := &rowSet{limit: q.maxRows}
	if err := q.db.readOn(ctx, conn, limit, query, nil, rows.read); err != nil {
		return werk.Result{}, err
	}
	return rows.result(), nil
}
