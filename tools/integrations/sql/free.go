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

	"github.com/tidwall/gjson"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/shape"
	"github.com/werk/werk/tools/integrations"
)

const (
	freeQueryRows    = 200
	freeQueryTimeout = 15 * time.Second
	maxQueryBytes    = 100_000
	// retryAfter keeps a database that does not answer from delaying every run.
	retryAfter = 15 * time.Second

	freeQuerySchema = `{"type":"object","properties":` +
		`{"query":{"type":"string","minLength":1,"description":"One SELECT statement"}},"required":["query"]}`
	freeQueryDescription = "%s Runs one SQL SELECT on the %s database and returns its rows. " +
		"Use it when no other tool answers the question, and let SQL do the counting and adding. " +
		"Do not use it to change data, which the database refuses. " +
		"It does not return more than %d rows at once, and says how many there are."
)

// freeQuery runs SELECTs that the model writes.
type freeQuery struct {
	db      *database
	maxRows int

	mu       sync.Mutex // guards what follows, and is held while the tables are read
	schema   string
	failure  error
	failedAt time.Time
}

func declareFreeQuery(in *integrations.Integration, db *database, name string, config Tool, where string) {
	q := &freeQuery{db: db, maxRows: cmp.Or(config.MaxRows, freeQueryRows)}
	shared := config.ToolConfig
	shared.Effect = "read"
	shared.Timeout = cmp.Or(shared.Timeout, freeQueryTimeout)
	shared.InputSchema = json.RawMessage(freeQuerySchema)
	own := strings.TrimSpace(config.Description)
	shared.Description = strings.TrimSpace(fmt.Sprintf(freeQueryDescription, own, in.Env().Name, q.maxRows))
	d := in.Declare(name, name, shared)
	d.Tool.Trusted = true
	d.Tool.OutputSchema = shape.Rows(shape.Other)
	d.CheckDefinition()
	declared := config.Query != "" || config.InputSchema != nil || config.Columns != nil
	if declared || config.Bind != nil || config.Effect == "write" {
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
	if time.Since(q.failedAt) < retryAfter {
		return "", q.failure
	}
	var tables []Table
	err := q.db.withSession(ctx, q.db.reads, nil, func(s *session) (err error) {
		if err := s.checkAccount(ctx); err != nil {
			return err
		}
		tables, err = s.tables(ctx)
		return err
	})
	if err == nil {
		q.schema = q.db.describeTables(tables)
	} else if ctx.Err() == nil {
		q.failure, q.failedAt = err, time.Now()
	}
	return q.schema, err
}

// checkAccount refuses an account for which even a SELECT can reach the server's files.
func (s *session) checkAccount(ctx context.Context) error {
	if s.reachesFiles == nil {
		return nil
	}
	reaches, err := s.reachesFiles(ctx, s.conn)
	if reaches {
		return errors.New("free_query needs a database user that cannot reach the server's files; " +
			"give dsn one that may only SELECT")
	}
	return err
}

func (q *freeQuery) run(ctx context.Context, call *werk.Call) (werk.Result, error) {
	text := gjson.GetBytes(call.Input, "query").Str
	if len(text) > maxQueryBytes {
		return werk.Result{}, fmt.Errorf("the query is longer than %d KB", maxQueryBytes/1000)
	}
	statements := parseStatements(q.db.dialect, text)
	if len(statements) != 1 {
		return werk.Result{}, errors.New("send exactly one SELECT statement")
	}
	if _, err := q.describeSchema(ctx); err != nil {
		return werk.Result{}, err
	}
	rows := &rowSet{limit: q.maxRows}
	if deadline, timed := ctx.Deadline(); timed && (call.Paged || call.Whole) {
		// The limit is for the model's sake. Programs get the rest, unless reading it would risk the first rows.
		rows.spareUntil = time.Now().Add(time.Until(deadline) / 2)
	}
	err := q.db.withSession(ctx, q.db.reads, statements, func(s *session) error {
		// A query can leave locks and settings behind, so its connection is not used again.
		defer func() { _ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) }()
		return s.readConfined(ctx, s.localize(statements[0].source), rows)
	})
	if err != nil {
		return werk.Result{}, err
	}
	result := rows.result()
	result.ShownRows = q.maxRows
	return result, nil
}

func (s *session) readConfined(ctx context.Context, text string, into *rowSet) error {
	deadline, _ := ctx.Deadline()
	timeout := max(time.Until(deadline), time.Second)
	confined := func(text string, into *rowSet) error {
		return s.readOnly(ctx, func(tx *sql.Tx) error {
			if err := s.confine(ctx, s.conn, text, timeout); err != nil {
				return err
			}
			return s.collect(ctx, tx, query{text: text}, false, into)
		})
	}
	// Only a query can stand in a subquery. The database's own grammar thus keeps
	// out what a read-only transaction lets pass, such as SET, COPY and ATTACH.
	if err := confined("SELECT 1 WHERE 0 = 1 AND EXISTS (\n"+text+"\n)", &rowSet{limit: 1}); err != nil {
		return fmt.Errorf("this is not a valid SELECT: %w", err)
	}
	return confined(text, into)
}
